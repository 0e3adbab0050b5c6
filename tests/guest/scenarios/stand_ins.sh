# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# Stand-ins with the names of amdgpu's and nouveau's probed functions. They are quick, and have other
# builds' arguments and a suspend. amdgpu.sh shows which calls the real amdgpu makes.

# [ARGUMENTS], of kfd_process_evict_queues.
trace_stand_ins() {
	insmod "$MODULES-stand-ins${1:+-$1}/amdgpu.ko"
	defer rmmod amdgpu
	insmod "$MODULES-stand-ins/nouveau.ko"
	defer rmmod nouveau
	trace_jobs on_stand_ins
}

# charges(ROLE; CONDITION) is what the stalls of that role's process were charged for such causes.
STAND_IN_CHECKS='def stalls_by($role): job($role).pid as $pid | .stalls | map(select(.pid == $pid));
	def causes_of($role; f): [stalls_by($role)[].causes[] | select(f)];
	def charges($role; f; $key): causes_of($role; f) | sum(.ns) | measures(job($role)[$key])
		| "measured: \($role) \(.)";
	def rings($driver): .rings | map(select(.driver == $driver and .ring != "paging")
		| [.ring, .copy, .jobs]) | sort; '

expect_of_stand_ins() {
	expect_jobs "$STAND_IN_CHECKS $1"
}

follows_graphics() {
	expect_of_stand_ins 'must(rings("amdgpu") == [["gfx_0.0.0", false, 6], ["sdma0", true, 8]];
			"\(.rings)")
		| must(stalls_by("userptr") | map(key) == [job("userptr") | key]; "\(.stalls)")
		| charges("userptr"; .link == "submit" and .via == "hmm"; "fault_ns")'
	expect_of_stand_ins 'def is_move: .cause == "buffer-move" and .direction == "to-device"
			and .bytes == job("move").bytes and .calls == 1;
		advises("buffer-move"; "do not fit")
		| charges("move"; is_move and .link == "submit"; "move_call_ns"),
			charges("move"; is_move and .link == "execution"; "move_wait_ns")'
	expect_of_stand_ins 'given(job("behind").lock_ns > 2e7; "the submit missed the notifier")
		| charges("behind"; .cause == "invalidation" and .trigger == "notifier-lock"
			and .link == "submit" and .by.pid == job("invalidator").pid; "lock_ns")'
}

follows_compute() {
	expect_of_stand_ins 'must(causes_of("kfd-userptr"; .via == "device")
			| map(select(.cause == "invalidation") | [.trigger, .reason, .calls, .by.pid])
			== [["userptr", "discard", 1, job("kfd-userptr").pid]]; "\(.stalls)")
		| must(stalls_by("kfd-userptr") | all(.driver == "[device]" or all(.causes[]; .via != "device"));
			"a job with a fence was blamed: \(.stalls)")
		| charges("kfd-userptr"; .via == "device"; "stopped_ns")'
	expect_of_stand_ins 'must(stalls_by("suspend") == []; "a suspend was blamed: \(.stalls)")
		| charges("kfd-ttm"; .cause == "buffer-move" and .trigger == "ttm"
			and .bytes == job("kfd-ttm").bytes; "stopped_ns")'
}

follows_stand_ins() {
	follows_graphics
	follows_compute
	expect_of_stand_ins 'must(rings("nouveau") == [["copy engine channel", true, 1], ["program[1]", false, 1]];
			"\(.rings)")
		| must(stalls_by("nouveau") | map([key, .inexact]) == [[(job("nouveau") | key), true]]; "\(.stalls)")
		| must(all(.capture.blind_spots[]; test("signalled lazily|part of the path")); "\(.capture)")
		| charges("nouveau"; .cause == "buffer-move" and .link == "submit"; "move_call_ns")'
}

lifecycle_scenario amdgpu-nouveau-stand-ins trace_stand_ins follows_stand_ins
long lifecycle_scenario amdgpu-one-argument trace_stand_ins follows_compute 1
long lifecycle_scenario amdgpu-dkms-arguments trace_stand_ins follows_compute 3
