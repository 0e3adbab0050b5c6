# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# NVIDIA's fault service, on the stand-in module. No job is in flight, so the faults are jobs.

# The module comes and goes while the recorder runs. doctor waits until its hooks are attached.
trace_unified_memory() {
	trace_jobs bash -ec 'insmod "$MODULES-uvm/nvidia_uvm.ko"; trap "rmmod nvidia_uvm" EXIT
		hfkread doctor >/dev/null; unified "$@"' - "$@"
}

charges_fault_service() {
	expect_jobs 'def during($role): job($role) as $job | .stalls
			| map(select(.end_ns >= $job.begin_ns and .submit_ns <= ($job | end_ns)));
		def charged($role; $cause): during($role) | explain(job($role).service_ns; $cause);
		must(all(.stalls[]; .driver == "nvidia_uvm" and .pid == $truth.pid
			and all(.causes[]; .thread == "UVM GPU1 BH")); "wrong stalls: \(.stalls)")
		| must(all(.capture.blind_spots[]; test("In nvidia_uvm") | not); "\(.capture.blind_spots)")
		| must(during("ownerless") == []; "an owner was guessed: \(.stalls)")
		| advises("fault-service"; "cudaMemPrefetchAsync")
		| (during("pageable")[0].causes[0] | must(in_buffer(job("pageable")); "elsewhere: \(.)")) as $_
		| ([.capture.blind_spots[] | capture("^nvidia_uvm spent (?<ms>[0-9.]+) ms").ms]
			| must(length == 1; "the ownerless service is not admitted")
			| (.[0] | tonumber - 0.5) * 1e6 | measures(job("ownerless").service_ns)) as $admitted
		| "measured: managed \(charged("managed"; "fault-service execution device")), pageable "
			+ "\(charged("pageable"; "swap-in execution device")), ownerless \($admitted)"'
}
lifecycle_scenario uvm-service trace_unified_memory charges_fault_service

reports_oversubscription() {
	expect_jobs 'must(all(.capture.blind_spots[]; test("^nvidia_uvm spent") | not); "\(.capture.blind_spots)")
		| advises("fault-service"; "does not fit")
		| [.stalls[].causes[] | select(.trigger == "oversubscription")] | sum(.ns)
		| "measured: \(measures(job("full").evict_ns))"'
}
long lifecycle_scenario uvm-oversubscribed trace_unified_memory reports_oversubscription full

# NVIDIA's own driver, on a stub for nvidia.ko. With no GPU, it serves no GPU's faults.
populate_with_real_uvm() {
	insmod "$MODULES-real-uvm/stub/nvidia.ko"
	defer rmmod nvidia
	insmod "$MODULES-real-uvm/nvidia-uvm.ko"
	defer rmmod nvidia_uvm
	rm -f /dev/nvidia-uvm
	mknod /dev/nvidia-uvm c "$(awk '$2 == "nvidia-uvm" { print $1 }' /proc/devices)" 0
	defer rm /dev/nvidia-uvm
	hfkread doctor >doctor.txt
	trace_jobs populate
}

hooks_the_real_uvm() {
	listed_as doctor.txt attaches | grep ^uvm_ | diff - <(printf 'uvm_%s\n' va_block_evict_chunks va_space_mm_retain \
		gpu_service_{access_counters,non_replayable_fault_buffer,replayable_faults} | sort)
	expect_jobs 'must(all(.capture.blind_spots[]; test("In nvidia_uvm") | not); "\(.capture.blind_spots)")
		| only_stall | matches($truth; "swap-in"; "staging"; "pin"; 80)'
}
long lifecycle_scenario uvm-real populate_with_real_uvm hooks_the_real_uvm
