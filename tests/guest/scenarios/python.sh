# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# Python's lines with hfkmod, against the interpreter's own answer.

# RELEASE: the one that "make test-full" has fetched, or "system".
python_of() {
	[ "$1" = system ] && echo python3 || echo "$HFK_CONDA/python-$1/bin/python3"
}

# RELEASE. The recorder attaches to an interpreter that is running.
attach_to_python() {
	local program recorder cue
	exec {cue}> >(PYTHONPATH=$TOP/tools/python exec "$(python_of "$1")" -BS "$TOP/tests/host/preload/lines.py" \
		"$RUNTIME/libcuda.so.1" 4 >truth.json 2>python.err)
	program=$!
	await grep -qs ready python.err
	hfkread record --stacks -o capture.hfk -p $program 2>record.err &
	recorder=$!
	await grep -qs recording record.err
	echo >&"$cue"
	wait $program
	wait $recorder
}

has_each_line() {
	expect_charges '. as $report | must($truths | length == 6; "\($truths)")
		| all($truths[]; . as $own | [$report.stalls[] | select(.tid == $own.tid and .range == $own.gil)]
			| max_by(.paging_ns).causes // [] | map(select(.cause == "first-touch")) | max_by(.ns).stack // []
			| must(map(select(.object == null) | [.function, .file, .line]) == $own.frames
				and (.[0].object | test("libc")); "\(.) for \($own)"))'
	hfkread report capture.hfk >report.txt
	expect_text report.txt 'In [^ ]*füllen_数据 \(lines.py:[0-9]+\)'
}
quick_on_6_12 scenario python-lines attach_to_python has_each_line system
for python in 3.10 3.11 3.12 3.13 3.14; do
	long scenario python-lines-$python attach_to_python has_each_line $python
done

trace_unknown_python() {
	cp "$(realpath "$(command -v python3)")" /tmp/python3.99
	defer rm /tmp/python3.99
	PYTHONHOME=/usr PYTHONPATH=$TOP/tools/python trace_calls --stacks -- /tmp/python3.99 -BS \
		"$TOP/tests/host/preload/lines.py" "$RUNTIME/libcuda.so.1" 1 <<<''
}

has_only_native_frames() {
	expect_charges '[.stalls[].causes[].stack // [] | .[]] as $frames
		| $frames != [] and all($frames[]; .file // "" | test("py$") | not)
		and any(.capture.blind_spots[]; test("CPython 3.10 to 3.14"))'
}
long scenario python-lines-unknown trace_unknown_python has_only_native_frames

sample_python() {
	trace_calls --sample 200 -- "$(python_of "$1")" -BES "$TOP/tests/guest/workloads/busy_lines.py"
}

shares_the_time_out() {
	local job
	job=$(expect_charges '.stalls | max_by(.submit_ns) | "\(.context):\(.seqno)"')
	hfkread explain --json "$job" capture.hfk >explain.json
	expect_json explain.json '.samples.functions as $rows | [$truths[] as $own
		| $rows | map(select(.python.line == $own.line and .python.function == "step")) | sum(.ns)
		| must(. > 0 and . < 1.3 * $own.wall_ns + 10e6; "\(.) for \($own): \($rows)")
		| timely(. > 0.6 * $own.wall_ns; "\(.) for \($own)") | "\(ms) of \($own.wall_ns | ms) ms"]
		| "measured: \(join(", "))"'
	hfkread explain "$job" capture.hfk >explain.txt
	expect_text explain.txt 'step \(busy_lines.py:[0-9]+\)'
}
long lifecycle_scenario python-samples sample_python shares_the_time_out system
long lifecycle_scenario python-samples-3.14 sample_python shares_the_time_out 3.14
