# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# Settings under which a probe attaches, and yet does not fire as it usually does.

FTRACE_SWITCH=/proc/sys/kernel/ftrace_enabled

# The first recording keeps the probes attached, and sees the switch turn.
record_without_ftrace() {
	local recorder
	hfkread record -o during.hfk 2>record.err &
	recorder=$!
	await grep -qs recording record.err
	change_setting $FTRACE_SWITCH 0
	attempt doctor hfkread doctor
	trace staging swap 1
	kill $recorder
	wait $recorder
}

says_it_is_blind() {
	local capture
	expect_refusal doctor 1 kernel.ftrace_enabled
	for capture in capture.hfk during.hfk; do
		hfkread report --json $capture >report.json
		expect_json report.json 'must(.verdict.state == "unknown"; "\(.verdict)")
			| any(.capture.blind_spots[]; test("did not fire.*ftrace_enabled"))'
	done
}
quick_on_6_12 lifecycle_scenario silence-ftrace-off record_without_ftrace says_it_is_blind

mark_through_breakpoint() {
	change_setting /proc/sys/debug/kprobes-optimization 0
	trace_ranged
}
long lifecycle_scenario silence-unoptimised-ranges mark_through_breakpoint labels_jobs
