# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# Settings under which a probe attaches, and yet does not fire as it usually does.

FTRACE_SWITCH=/proc/sys/kernel/ftrace_enabled

record_without_ftrace() {
	change_setting $FTRACE_SWITCH 0
	attempt doctor hfkread doctor
	attempt tracefs hfkread run --backend tracefs -- true
	trace staging swap 1
}

says_it_is_blind() {
	hfkread report --json capture.hfk >report.json
	expect_json report.json 'must(.verdict.state == "unknown"; "\(.verdict)")
		| any(.capture.blind_spots[]; test("did not fire.*ftrace_enabled"))'
}

all_say_so() {
	expect_refusal doctor 1 kernel.ftrace_enabled
	expect_refusal tracefs 1 kernel.ftrace_enabled
	says_it_is_blind
}
quick_on_6_12 lifecycle_scenario silence-ftrace-off record_without_ftrace all_say_so

# The switch is back on before a probe goes, since the kernel's ftrace would not survive otherwise.
switch_ftrace_off_meanwhile() {
	local recorder
	hfkread record -o capture.hfk 2>record.err &
	recorder=$!
	await grep -qs recording record.err
	echo 0 >$FTRACE_SWITCH
	sleep 2
	echo 1 >$FTRACE_SWITCH
	kill $recorder
	wait $recorder
}
long lifecycle_scenario silence-ftrace-off-meanwhile switch_ftrace_off_meanwhile says_it_is_blind

mark_through_breakpoint() {
	change_setting /proc/sys/debug/kprobes-optimization 0
	trace_ranged
}
long lifecycle_scenario silence-unoptimised-ranges mark_through_breakpoint labels_jobs
