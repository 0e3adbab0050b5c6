# SPDX-License-Identifier: GPL-2.0
# Scenarios on the test driver.

load_test_driver() {
	modprobe gpu-sched
	insmod "$MODULES-driver/timergpu.ko"
}

unload_test_driver() {
	rmmod timergpu gpu_sched
}

# In the guest: records a program that prints the driver's truth.
trace_jobs() {
	hfkread record -o capture.hfk -- "$@" >truth.json
}

# As expect_report, with jobs.jq, and of a capture that has no gaps.
expect_jobs() {
	expect_report "$(<"$TOP/tests/guest/scenarios/jobs.jq") lossless | $1" "${@:2}"
}
