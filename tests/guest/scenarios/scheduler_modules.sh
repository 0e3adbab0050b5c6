# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# The scheduler's events are read as its module serializes them, whichever build that is.

restore_test_driver() {
	unload_test_driver 2>/dev/null || true
	load_test_driver
}

keep_event_formats() {
	mountpoint -q /sys/kernel/tracing || mount -t tracefs tracefs /sys/kernel/tracing
	cat /sys/kernel/tracing/events/gpu_scheduler/*/format >formats.txt
}

# VARIANT, of tests/guest/modules/scheduler/build.
trace_other_scheduler() {
	local modules
	modules=$TOP/build/schedulers/$(uname -r)
	defer restore_test_driver
	unload_test_driver
	insmod "$modules/$1/gpu-sched.ko"
	insmod "$modules/reordered/timergpu.ko"
	keep_event_formats
	in_folder jobs trace_queues burst
	in_folder dependency trace_queues binary
}

# VARIANT PATTERN, which shows that the events really were not the stock ones.
reads_other_scheduler() {
	expect_text formats.txt "$2"
	in_folder jobs counts_and_times_jobs >/dev/null
	in_folder dependency passes_on_once
}

# The kernel finds the events of the module that was loaded last.
trace_beside_twin() {
	insmod "$TOP/build/schedulers/$(uname -r)/twin/amd-sched.ko"
	defer rmmod amd_sched
	trace_queues burst
}

trace_after_twin() {
	insmod "$TOP/build/schedulers/$(uname -r)/twin/amd-sched.ko"
	defer rmmod amd_sched
	load_scheduler_while_recording
}

scheduler_is_pinned() {
	[ "$(</sys/module/gpu_sched/refcnt)" -gt 0 ]
}

load_scheduler_and_run() {
	modprobe gpu-sched
	await scheduler_is_pinned
	# The reader has to learn the formats, and its other events may still be attaching.
	sleep 0.5
	load_test_driver
	queues burst
}

load_scheduler_while_recording() {
	defer restore_test_driver
	unload_test_driver
	export -f load_scheduler_and_run scheduler_is_pinned load_test_driver await
	trace_jobs bash -ec load_scheduler_and_run
	unload_test_driver
}
lifecycle_scenario scheduler-loaded-late load_scheduler_while_recording counts_and_times_jobs

# Of Debian 12's two kernels, they are built for one, since its source is a large download.
if [[ ${series:?} != 6.1 ]]; then
	lifecycle_scenario scheduler-reordered trace_other_scheduler reads_other_scheduler \
		reordered 'vendor\[3\]; *.offset:8;'
	lifecycle_scenario scheduler-renamed trace_other_scheduler reads_other_scheduler \
		renamed 'name: drm_sched_job_add_dep .* name: drm_sched_job_queue '
	long lifecycle_scenario scheduler-twin trace_beside_twin counts_and_times_jobs
	long lifecycle_scenario scheduler-twin-first trace_after_twin counts_and_times_jobs
fi
