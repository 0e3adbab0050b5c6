# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# Real libibverbs on Soft-RoCE, over a link that leads nowhere.

start_soft_roce() {
	# Older kernels ask for this one themselves, but cannot reach the guest's modprobe.
	modprobe -q crc32_generic || true
	modprobe -a dummy rdma_rxe ib_uverbs
	defer modprobe -r rdma_rxe ib_uverbs dummy
	ip link add nowhere up type dummy
	defer ip link delete nowhere
	ip address add 192.0.2.1/32 dev nowhere
	rdma link add soft type rxe netdev nowhere
	defer rdma link delete soft
}

# SHAPE, of workloads/verbs.c.
trace_verbs() {
	start_soft_roce
	trace_jobs verbs "$1"
}

charges_registration() {
	expect_jobs 'def during($job): .stalls | map(select(.submit_ns >= $job.begin_ns
			and .end_ns <= ($job | end_ns)));
		def pinning_ns: .causes | map(select(.cause == "pinning")) | sum(.ns);
		(during(job("warm"))
			| must(all(.paging_inside_ns <= pinning_ns); "paged inside the call: \(.)")) as $_
		| during($truth) | must(length == 1 and .[0].pid == $truth.pid
			and (.[0].call | test("^ibv_reg_mr")); "no stall for \($truth): \(.)")
		| (.[0].causes | must(any(.cause == "pinning" and .via == "pin"); "no pinning: \(.)")
			| .[0] | lies_in($truth)) as $_
		| "measured: \(explain($truth.wall_ns; "swap-in call pin"))"'
}
lifecycle_scenario rdma-register trace_verbs charges_registration register

# The warm transfer shows what the others take with no fault.
charges_nic_faults() {
	expect_jobs 'def during($role): job($role) as $job | .stalls | map(select(.driver == "rdma"
			and .end_ns >= $job.begin_ns and .submit_ns <= ($job | end_ns)));
		must(all(.stalls[]; (.driver == "rdma") == any(.causes[]; .via == "device"));
			"a GPU job was charged for the NIC: \(.stalls)")
		| must(all(.stalls[]; .pid == $truth.pid); "not the owner: \(.stalls)")
		| must([during("warm", "prefetch", "prefetched")[]] == []; "blamed: \(.stalls)")
		| must(.capture.uncharged_ns - .capture.startup_ns > job("prefetch").wall_ns / 2;
			"the prefetch was not recorded: \(.capture)")
		| must(all(.capture.blind_spots[]; test("Kernel workers|serving|In ib_uverbs") | not);
			"not accounted for: \(.capture.blind_spots)")
		| (during("discarded") | map(.causes[]) | must(any(.cause == "invalidation")
			and all(.reason == "discard" and .by.tid == job("discarded").other_tid
				and .by.thread == "discarder" and .via == "device"); "wrong origin: \(.)")
			| sum(.ns) | must(. < job("discarded").wall_ns; "\(.) ns is too long")) as $refaults
		| during("swapped")
		| (map(.causes[]) | must(all(.by == null and in_buffer($truth)); "wrong causes: \(.)")
			| must(main_cause == "swap-in execution device"; "not swap-in: \(.)")
			| must(sum(.faults) | . >= 500 and . <= $truth.length / 4096; "wrong count: \(.)")) as $_
		| sum(.paging_ns) | must(. >= ($truth.wall_ns - job("warm").wall_ns) / 2;
			"\(.) ns explains too little of \($truths)")
		| "measured: \(share_of($truth.wall_ns; 0)), of which a warm transfer takes "
			+ "\(job("warm").wall_ns | ms); \($refaults | ms) of "
			+ "\(job("discarded").wall_ns | ms) ms after a discard"'
}

# Soft-RoCE has on-demand paging only on the newest kernel.
if [[ ${release:-$(uname -r)} != 6.* ]]; then
	lifecycle_scenario rdma-on-demand trace_verbs charges_nic_faults on-demand
fi

# For the scenario real-drivers, in which fire_mlx5_core.c has made up two of each.
lists_device_events() {
	expect_report 'must(any(.capture.blind_spots[]; test("firmware dropped")); "\(.capture)")
		| .capture as $capture | .device_events | map(select(.driver == "mlx5_core"))
		| must(all(.time_ns > $capture.begin_ns and .time_ns < $capture.end_ns); "times: \(.)")
		| must(map([.kind, .device, .by.comm, .text]) == [
			["command-failure", null, "insmod", "CREATE_MKEY (0x200, modifier 0x0) failed: "
				+ "bad parameter (0x3), syndrome 0x8e2f51, error -22"],
			["firmware", "0000:3b:00.1", null, "link 1 retrained"],
			["command-failure", null, "insmod", "MANAGE_PAGES (0xf108, modifier 0x8002) failed: "
				+ "limits exceeded (0x88), syndrome 0xfedcba98, error -12"],
			["firmware", "0000:3b:00.1", null, "queue 0x2f is full"]]; "wrong events: \(.)")' >/dev/null
	hfkread report capture.hfk >report.txt
	expect_text report.txt 'Devices reported: [0-9.]+ s mlx5_core: CREATE_MKEY .* retrained .* MANAGE_PAGES .* and 1 more'
}

print_port_figures() {
	local name
	for name in sent_pkts rcvd_pkts; do
		print_figure rdma.$name '' /sys/class/infiniband/soft/ports/1/hw_counters/$name 0
	done
}

count_transfer() {
	start_soft_roce
	ip link set lo up
	print_port_figures >before.json
	hfkread record -o capture.hfk --backend tracefs --counters rdma -- bash -c 'ibv_rc_pingpong -g 1 -n 20 &
		for _ in {1..40}; do ibv_rc_pingpong -g 1 -n 20 127.0.0.1 && break; sleep 0.5; done; wait' >pingpong.log
	print_port_figures >after.json
}

counts_packets() {
	sum_counters "'soft/1'"
	expect_sums '. as $sums | must($kernel | to_entries | all(.value >= 40 and .value == $sums[.key]);
		"\($sums) is not \($kernel)") | "measured: \(.["rdma.sent_pkts"]) packets"'
}
long lifecycle_scenario rdma-counters count_transfer counts_packets
