# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# Shapes that take a real runtime: OpenMP and Python.

trace_openmp() {
	OMP_WAIT_POLICY=passive hfkread record -o capture.hfk -- openmp "$1" >truth.json
}

# SLOWER LINK
only_the_slower_thread() {
	expect_report 'given($truth | overlap($truths[1]) > $truth.wall_ns / 4; "not side by side")
		| only_stall | matches($truth; "swap-in"; $link; "cpu"; 80)' --arg link "$2"
}
scenario openmp-first-slower trace_openmp only_the_slower_thread 0 staging
long scenario openmp-second-slower trace_openmp only_the_slower_thread 1 producer

trace_python() {
	make_model
	hfkread record -o capture.hfk -- \
		python3 -BES "$TOP/tests/guest/workloads/python_shapes.py" "$1" >truth.json
}

is_start_up() {
	expect_report 'no_stall(1) | .capture | must(.startup_ns > 10e6; "no start-up: \(.)")
		| "measured: \(.startup_ns | ms) ms of start-up, \(.charged_ns | ms) ms charged"'
}
scenario python-start-up trace_python is_start_up start-up

# The copy's destination is new memory, which is start-up.
model_is_no_start_up() {
	expect_report 'must(.capture.startup_ns > 10e6; "no start-up: \(.capture)") | only_stall
		| must(.causes[0] | .cause == "file-read" and .mapping == $model; "\(.causes)")
		| "measured: \(.paging_ns | share_of($truth.wall_ns; 80))"' --arg model "$MODEL"
}
scenario python-model trace_python model_is_no_start_up model

only_with_the_gil() {
	expect_charges 'lossless | .stalls
		| must(charged_for($truths[1]) == 0 and $truths[1].major > 0; "charged without the GIL")
		| "measured: \(charged_for($truth) | share_of($truth.wall_ns; 80)) with the GIL, "
			+ "0 of \($truths[1].wall_ns | ms) ms without"'
}
scenario python-gil trace_python only_with_the_gil gil
