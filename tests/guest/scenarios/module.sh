# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# The device and its rings.

for check in loss poll sessions; do
	lifecycle_scenario device-$check device_checks nothing_more $check
done

probes() {
	cat /sys/kernel/debug/kprobes/list /sys/kernel/debug/tracing/enabled_functions
}

attaches_only_while_recording() {
	mount_debugfs
	probes >before.txt
	hfkread record -o capture.hfk -- cat /sys/kernel/debug/kprobes/list >during.txt
	probes >after.txt
	grep -q handle_mm_fault during.txt
	[ ! -s before.txt ]
	[ ! -s after.txt ]
}
lifecycle_scenario idle-module attaches_only_while_recording nothing_more

# The reader is stopped while the workload fills a tiny ring.
overflow_ring() {
	hfkread record -o capture.hfk --ring-size 8K -- \
		sh -c 'kill -STOP $PPID; workload flood untouched 1 >truth.json; kill -CONT $PPID'
}

owns_up_to_loss() {
	local jobs=$((1 << 14))
	expect_report 'must(.capture.lost + .capture.events >= 3 * $jobs and .capture.lost > 2 * $jobs;
		"\(.capture)") | .stalls == [] and any(.capture.blind_spots[]; test("--ring-size"))' \
		--argjson jobs $jobs
}
scenario loss-is-reported overflow_ring owns_up_to_loss

# Many times what the rings hold, so the reader must be woken by poll.
keeps_up() {
	expect_report 'no_stall($jobs) | "measured: \(.capture.events) events in \($bytes) bytes"' \
		--argjson jobs $(($3 << 14 | 1)) --arg bytes "$(stat -c %s capture.hfk)"
}
scenario flood trace keeps_up flood untouched 6
long scenario flood-long trace keeps_up flood untouched 128
