# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# libhfk-preload.so, on the stand-in for CUDA: with hfkmod, and with no privilege.

record_as_nobody() {
	local buffer
	share_hfkread
	install -Dm644 -t /usr/local/lib/hfk "$INSTALLED/usr/lib/hfk/libhfk-preload.so"
	make_model
	chmod 644 "$MODEL"
	for buffer in swap model warm; do
		as_nobody /usr/local/bin/hfkread record -o "/tmp/$buffer.hfk" -- launcher copy $buffer 4 >$buffer.json
		mv "/tmp/$buffer.hfk" .
	done
}

# BUFFER CAUSE MAPPING. Prints the share.
is_charged_to() {
	cp "$1.hfk" capture.hfk
	cp "$1.json" truth.json
	expect_report 'must(.capture.source == "user"; "\(.capture)")
		| (.findings[0] | must(.cause == $cause and (.mapping | test($mapping)); "\(.)")) as $_
		| only_stall | must(.inexact and .call == "cuMemcpyHtoD_v2"; "\(.)")
		| "measured: \($cause) \(.paging_ns | share_of($truth.wall_ns; 70))"' --arg cause "$2" --arg mapping "$3"
}

needs_no_root() {
	is_charged_to swap swap-in '^\[anon\]$'
	is_charged_to model file-read "/${MODEL##*/}$"
	cp warm.hfk capture.hfk
	expect_report 'must(.stalls == [] and any(.rings[]; .ring == "cuMemcpyHtoD_v2" and .jobs == 1); "\(.)")
		| must(.verdict.state != "delayed"; "\(.verdict)") | true'
}
scenario preload-no-root record_as_nobody needs_no_root

record_launches() {
	local shape
	for shape in before-launch after-launch; do
		hfkread record --calls preload -o $shape.hfk -- launcher $shape swap 1 >$shape.json
	done
	hfkread record -o both.hfk -- env LD_PRELOAD="$INSTALLED/usr/lib/hfk/libhfk-preload.so" \
		launcher copy swap 1 >both.json
}

# NAME EXPRESSION
expect_of() {
	cp "$1.hfk" capture.hfk
	cp "$1.json" truth.json
	expect_calls "$2"
}

launches_tell_who_waited() {
	local from
	expect_of after-launch 'lossless | has_calls({cuCtxSynchronize: 2}) | must(.stalls == []; "\(.stalls)") | true'
	# The set-up pages too, before the first synchronise.
	from=$(jq -s '(.[0].begin_ns - .[1].capture.begin_ns) / 1e9' truth.json report.json)
	hfkread report --json --from "$from" capture.hfk >report.json
	expect_json report.json 'must(.rings[0].jobs == 1 and .verdict.delay_max_ns < $truth.wall_ns / 4; "\(.verdict)") | true'
	expect_of both 'lossless | has_calls({cuCtxSynchronize: 1, cuMemcpyHtoD_v2: 1})
		| only_stall | copies("cuMemcpyHtoD_v2"; $truth; "pageable") | true'
	expect_of before-launch 'lossless | in_state("delayed") | only_stall
		| must(.call == "cuCtxSynchronize" and .starved_ns == .paging_ns; "\(.)")
		| "measured: \(paged("staging"; "swap-in"; $truth; 70))"'
}
scenario preload-launches record_launches launches_tell_who_waited

# The second process has lost the library, and says whether its code has a breakpoint.
record_by_default() {
	trace_calls -- sh -c 'neighbours start 2; LD_PRELOAD= neighbours start 3; neighbours start 4'
}

falls_back_on_breakpoints() {
	expect_calls 'sees_all | has_calls({cuCtxSynchronize: 9}) | true'
	expect_json truth.json '$truths[1].was_probed == 1'
	[ "$(hfkread events capture.hfk | grep -cE ' call .*flags=0x1?8')" = 6 ]
	# Each call of the third would otherwise have come twice.
	[ "$(hfkread events capture.hfk | grep -c ' call ')" = 9 ]
}
scenario preload-by-default record_by_default falls_back_on_breakpoints

# With no GPU each call fails, and is seen all the same.
call_real_cuda() {
	local way
	set -- python3 -BES "$TOP/tests/guest/workloads/real_cuda.py" "$HFK_CONDA/cuda-compat-impl-595.45.04/cuda-compat/libcuda.so.1"
	"$@" >truth.json
	for way in preload breakpoints; do
		hfkread record --calls $way -o $way.hfk -- "$@" >$way.json
	done
}

sees_each_real_call() {
	local way
	for way in preload breakpoints; do
		diff truth.json $way.json
		hfkread export --format sqlite -o $way.db $way.hfk
		sqlite3 $way.db 'select json_array(call, bytes) from jobs order by submit_ns' | diff - <(jq -c '.[:2]' truth.json)
	done
	echo "measured: $(wc -l <truth.json) calls"
}
long scenario preload-real-cuda call_real_cuda sees_each_real_call
