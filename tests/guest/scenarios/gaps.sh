# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# The reasons for gaps that only the scheduler knows. A CPU quota patches the kernel's code.

trace_gaps() {
	local rival
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	defer write_setting /sys/fs/cgroup/cgroup.subtree_control -cpu
	make_cgroup gaps
	taskset 1 sh -c 'kill -STOP $$; while :; do :; done' &
	rival=$!
	defer kill -KILL $rival
	trace_in_cgroup taskset 1 gaps $rival "$CGROUP/cpu.max"
}

tells_each_reason() {
	expect_report 'lossless | . as $report | [$truths[] as $turn
		| $report.gaps[] | select(.begin_ns <= $turn.begin_ns and .end_ns >= ($turn | end_ns))
		| [.parts[] | select(.kind == $turn.role)]
		| must(.[0].by.tid == $turn.culprit; "\(.) for \($turn)")
		| must($turn.role != "cpu-quota" or .[0].cgroup == "/gaps"; "\(.)")
		| "\($turn.role) \(.[0].ns | timely(. / $turn.waited_ns | . > 0.8 and . < 1.2;
			"\(.) of \($turn)") | ms) of \($turn.waited_ns | ms) ms"]
		| must(length == 3; "\($report.gaps)") | "measured: \(join(", "))"'
}
lifecycle_scenario gap-reasons trace_gaps tells_each_reason
