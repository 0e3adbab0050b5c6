# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016 # jq has the variables
# For the real amdgpu on the model of a Vega 10.

# The blocks are the common one, memory, interrupts, graphics and the copy engines. The model has no
# display, power management or video; no security processor to load firmware; and no scheduler of
# compute queues. Only a kernel with shared virtual memory needs faults to be retried.
load_amdgpu() {
	local parameters=(ip_block_mask=0x37 fw_load_type=0 sched_policy=2 gpu_recovery=0)
	[ "${series:?}" != newest ] || parameters+=(noretry=0)
	# The kernel looks for firmware outside the guest's own root.
	echo -n "/guest$TOP/build/tests/firmware" >/sys/module/firmware_class/parameters/path
	# Debian's 6.1 gives up at once without this folder.
	mkdir -p /lib/firmware/amdgpu
	modprobe amdgpu "${parameters[@]}"
	ls /sys/bus/pci/drivers/amdgpu/*/drm || { dmesg | tail -n 20 && false; }
}

# As expect_report, with amdgpu.jq, and of a report that lists every job that was charged anything.
expect_of_amdgpu() {
	expect_charges "$(cat "$TOP"/tests/guest/scenarios/{jobs,amdgpu}.jq) lossless | $1" "${@:2}"
}
