# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# Counters, against the kernel's own figures from before and after the recording.

# NAME KEY FILE [COLUMN]: a line of JSON, with that column of the line that begins with KEY.
print_figure() {
	local words
	while read -ra words; do
		[[ -n $2 && ${words[0]} != "$2" ]] || echo "{\"$1\": ${words[${4:-1}]#*=}}"
	done <"$3"
}

print_figures() {
	print_figure vmstat.pswpin pswpin /proc/vmstat
	print_figure vmstat.pswpout pswpout /proc/vmstat
	print_figure block.reads '' /sys/block/vda/stat 0
	print_figure block.read_bytes '' /sys/block/vda/stat 2
	print_figure cgroup.pgmajfault pgmajfault "$CGROUP/memory.stat"
	print_figure cgroup.io_some some "$CGROUP/io.pressure" 4
	print_figure net.tx_bytes '' /sys/class/net/lo/statistics/tx_bytes 0
}

count_swap_in() {
	local list=all,cgroup:counted,net:lo,pmu:major-faults,pmu:msr/tsc
	make_cgroup counted
	busybox ip link set lo up
	print_figures >before.json
	hfkread record -o capture.hfk --counters $list --every 200ms -- bash -c \
		'echo $$ >"$0/cgroup.procs" && echo >/dev/udp/127.0.0.1/9 && exec workload staging swap 2' \
		"$CGROUP" >truth.json 2>record.err
	print_figures >after.json
}

# Leaves the samples in counters.db. Gives the sum of each, by its name, for those scopes.
sum_counters() {
	hfkread export --format sqlite -o counters.db capture.hfk
	sqlite3 counters.db "SELECT json_group_object(name, total) FROM (SELECT name, sum(value) AS total
		FROM counters WHERE scope IS NULL OR scope IN ($1) GROUP BY name)" >sums.json
}

# FILTER: which gets the sums, and $kernel with the same from the kernel's files.
expect_sums() {
	expect_json sums.json '($before | add) as $old
		| ($after | add | with_entries(.value -= $old[.key])) as $kernel | '"$1" \
		--slurpfile before before.json --slurpfile after after.json
}

# perf also takes a fault that was retried for a major one, which vmstat does not.
counts_as_the_kernel() {
	sum_counters "'vda', 'lo', '/counted'"
	expect_sums '($kernel | .["block.read_bytes"] *= 512 | .["cgroup.io_some"] *= 1000) as $kernel
		| . as $sums | must($kernel | to_entries | all(.value > 0 and .value == $sums[.key]);
			"\($sums) is not \($kernel)")
		| must(.["pmu.major-faults"] >= $truth.major and .["pmu.major-faults"] <= 2 * .["vmstat.pgmajfault"]
			and .["pmu.msr/tsc"] > 0 and .["pressure.io_some"] > 0; "perf or pressure: \(.)")
		| "measured: \($kernel | length) sums equal the kernel'\''s"'
	expect_report 'only_stall | must(.causes[0].cause == "swap-in"; "wrong cause: \(.)")'
	hfkread explain --json "$(jq -r '.stalls[0] | "\(.context):\(.seqno)"' report.json)" capture.hfk >explain.json
	expect_json explain.json '(.counters[] | select(.name == "vmstat.pswpin")) as $in
		| must($in.increase >= $truth.length / 4096 and $in.begin_ns <= .job.begin_ns
			and $in.end_ns >= .job.end_ns; "not around the job: \($in)")
		| must(["pmu:cycles", "nvml", "hwmon", "rdma", "drm"] - [.absent_counters[].name] == [];
			"not named as absent: \(.absent_counters)")'
	expect_text record.err 'absent: .*pmu:cycles'
}
# The first software event of perf patches the kernel's code.
lifecycle_scenario counters count_swap_in counts_as_the_kernel
