# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# The real i915, from its ioctls to its interrupts, on the mock engines of its selftests.

load_mock_i915() {
	modprobe ttm
	insmod "$MODULES-i915/i915.ko" "$@"
	defer rmmod i915
}

# COMMAND...: records it, and leaves ftrace's text of the same requests in ftrace.txt.
trace_requests() {
	local tracing=/sys/kernel/tracing
	mountpoint -q $tracing || mount -t tracefs tracefs $tracing
	change_setting $tracing/trace_clock mono
	defer write_setting $tracing/set_event ''
	printf 'i915:i915_request_%s\n' add in >$tracing/set_event
	hfkread record -o capture.hfk --ring-size 8M -- "$@" >truth.json
	cat $tracing/trace >ftrace.txt
}

# EVENT, and a pattern for its fields.
count_in_ftrace() {
	grep -c "i915_request_$1: .*${2:-}" ftrace.txt
}

# MODE [PARAMETER...], of the workload and of the module.
run_batches() {
	load_mock_i915 "${@:2}"
	trace_requests i915_batches "$1"
}

pins_in_the_submit() {
	expect_report 'only_stall | must(.driver == "i915" and .ring == "rcs0" and (.inexact | not); "\(.)")
		| must(.submit_ns / 1e9 - $added | fabs < 0.005; "\(.) was not submitted at \($added)")
		| matches($truth; "swap-in"; "submit"; "pin"; 80)' \
		--argjson added "$(grep -oP '[0-9.]+(?=: i915_request_add)' ftrace.txt | sed -n 2p)"
}

allocates_in_the_submit() {
	expect_report '.stalls = stalls_between($truth.begin_ns; infinite) | only_stall | .causes[0]
		| must([.cause, .via, .link, .bytes] == ["buffer-alloc", "driver", "submit", $truth.length]; "\(.)")
		| "measured: \(.ns | share_of($truth.wall_ns; 80))"'
}

times_each_engine() {
	expect_report 'lossless
		| must((.rings | map([.driver, .ring, .copy, .jobs, .inexact, .unfinished]))
			== [["i915", "rcs0", false, $render, 3, 0], ["i915", "bcs0", true, $copy, 0, 0]];
			"\(.rings)")
		| must(.capture.watched_jobs == 9; "\(.capture)")
		| must(.capture.blind_spots | length == 1 and (.[0] | test("^3 jobs signalled lazily"));
			"\(.capture)")
		| .rings | map(. as $ring | ($truths | map(select(.ring == $ring.ring))) as $batches
			| must((.queue_ns != null) == $started; "\(.)")
			| must(.run_ns.p50 >= $batches[0].batch_ns - 5e6
				and .run_ns.max <= ($batches | map(.wall_ns) | max); "\(.) for \($batches)")
			| "\(.ring) \(.jobs) jobs, \(.run_ns.p50 | ms) ms for \($batches[0].batch_ns | ms)")
		| "measured: " + join("; ")' \
		--argjson render "$(count_in_ftrace add engine=0:0)" \
		--argjson copy "$(count_in_ftrace add engine=1:0)" \
		--argjson started "$(count_in_ftrace in >/dev/null && echo true || echo false)"
}

run_selftests() {
	load_mock_i915 st_timeout=200
	trace_requests sh -c 'echo 1 >/sys/module/i915/parameters/selftest'
	dmesg | grep -oP 'Completed \d+ waits for \K\d+' | tail -n 1 >completed.txt
}

# The four small selftests add five requests between them, and the last one counts its own.
counts_every_request() {
	expect_report 'lossless | must(.rings | length == 1; "\(.rings)") | .rings[0]
		| must($added == $completed + 5; "ftrace saw \($added), the selftest \($completed)")
		| must(.driver == "i915" and .ring == "rcs0" and .jobs == $added and .unfinished == 0;
			"\(.) for \($added) requests")
		| "measured: \(.jobs) of \($added) requests, \(.inexact) inexact"' \
		--argjson added "$(count_in_ftrace add)" --argjson completed "$(<completed.txt)"
}

# Of Debian 12's two kernels, it is built for one.
if [[ ${series:?} != 6.12 ]]; then
	long lifecycle_scenario i915-userptr run_batches pins_in_the_submit userptr
	long lifecycle_scenario i915-new-buffer run_batches allocates_in_the_submit new
	long lifecycle_scenario i915-engines run_batches times_each_engine engines
	long lifecycle_scenario i915-low-level run_batches times_each_engine engines report_start=1
	long lifecycle_scenario i915-selftests run_selftests counts_every_request
fi
