# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# Lockdown cannot be undone, so it has a boot to itself.

record_locked_down() {
	local level
	mount -t securityfs securityfs /sys/kernel/security
	for level in integrity confidentiality; do
		echo $level >/sys/kernel/security/lockdown
		attempt "doctor-$level" hfkread doctor
		in_folder "$level" trace staging swap
		in_folder "$level/calls" trace_calls -- compute at-once untouched
		in_folder "$level/scheduler" trace_jobs queues burst
	done
	attempt unsigned insmod "$MODULES-stress/interrupter.ko"
}

sees_as_much() {
	local level
	for level in integrity confidentiality; do
		expect_text "doctor-$level.out" 'Ready to record'
		in_folder "$level" expect_report \
			'only_stall | matches($truth; "swap-in"; "staging"; "cpu"; 80)' >/dev/null
		in_folder "$level/calls" expect_calls 'sees_all | has_calls({cuMemcpyHtoD_v2: 1}) | true'
		in_folder "$level/scheduler" expect_report 'any(.rings[]; .queue_ns != null)'
	done
	expect_status unsigned 1
	expect_text unsigned.err 'Operation not permitted|Key was rejected'
}
long declare_scenario lockdown lockdown record_locked_down sees_as_much
