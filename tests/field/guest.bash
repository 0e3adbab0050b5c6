# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Makes a guest ready for real programs.

# A stopped recorder keeps the probes attached from before the second CPU starts: see tests/guest/run.
prepare_for_programs() {
	insmod "$MODULES/hfkmod.ko"
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir /sys/fs/cgroup/field /dev/shm
	mount -t tmpfs tmpfs /dev/shm
	mkfifo /tmp/silence
	sleep infinity &
	hfkread record -o /dev/null --ring-size 4K --no-calls -p $! 2>/tmp/holder.err &
	await grep -qs recording /tmp/holder.err
	kill -STOP $!
	echo 1 >/sys/devices/system/cpu/cpu1/online
}
