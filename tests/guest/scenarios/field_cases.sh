# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# Stalls from public reports that arise on the host alone. Each is recorded, and then again in the
# folder "fixed", with the advice taken.

in_fixed() {
	mkdir -p fixed
	cd fixed || return
	"$@"
	cd ..
}

# CAUSE PATTERN: of a remedy in each finding of that cause.
advises() {
	expect_report '[.findings[] | select(.cause == $cause) | [.remedies[].text] | join(" ")]
		| must(length > 0 and all(.[]; test($pattern)); "the advice lacks \($pattern): \(.)")' \
		--arg cause "$1" --arg pattern "$2" >/dev/null
}

# JOBS. By hfk, and by the workload's own clock.
stall_is_gone() {
	in_fixed expect_report 'no_stall($jobs) | $before[0].wall_ns as $slow
		| timely($truth.wall_ns < $slow / 3; "still \($truth.wall_ns | ms) of \($slow | ms) ms")
		| "measured: with the advice, from \($slow | ms) to \($truth.wall_ns | ms) ms"' \
		--argjson jobs "$1" --slurpfile before "$PWD/truth.json"
}

# A model loads through a mapping of a cold file.
load_model() {
	make_model
	trace staging model 4
	in_fixed trace read-ahead model 4
}

names_file_and_offsets() {
	stalls staging model 4 file-read staging cpu 80 "$MODEL"
	expect_report '.stalls[0].causes[0]
		| .offset == ($mib - 4) * 1048576 + (.address | number) - $truth.address' \
		--argjson mib "$MODEL_MIB"
	advises file-read MADV_WILLNEED
	stall_is_gone 2
}
scenario cold-model-file load_model names_file_and_offsets

# A buffer of huge pages is allocated after memory has become fragmented.
allocate_when_fragmented() {
	change_setting /sys/kernel/mm/transparent_hugepage/defrag defer+madvise
	trace_on_fragmented_node fragmented 6 alone
	echo never >/sys/kernel/mm/transparent_hugepage/defrag
	in_fixed trace_in_cgroup trial fragmented 6 alone
}

# Without compaction the buffer is still new memory, so only that cause goes.
gives_order_and_outcome() {
	expect_report '$truth.counters as $kernel | only_stall
		| [.causes[] | select(.cause == "compaction")]
		| (map(.outcome) | unique | if length == 1 then .[0] else "mixed" end) as $outcome
		| must(length > 0 and all(.[]; .order == 9) and sum(.calls) >= $kernel.compact_stall
			and $outcome == if $kernel.compact_fail == 0 then "succeeded"
				elif $kernel.compact_success == 0 then "failed" else "mixed" end;
			"\(.) for \($kernel)")
		| "measured: \(sum(.ns) | ms) ms, order 9, \($outcome)"'
	advises compaction 'defrag is defer\+madvise'
	# The count is the whole machine's, and the pressure is the workload's own.
	in_fixed expect_charges 'must(all(.findings[]; .cause != "compaction")
		and ($truth.counters | .compact_stall == 0 or .memory_stall_us == 0);
		"still compacting: \($truth)")'
}
scenario huge-page-compaction allocate_when_fragmented gives_order_and_outcome

# NUMA balancing scans a process whose jobs touch next to none of its memory.
dispatch_while_balanced() {
	start_numa_balancing
	trace dispatch warm 32
	echo 0 >/proc/sys/kernel/numa_balancing
	in_fixed trace dispatch warm 32
}

# Each scan is one pause on the workload's clock, which also holds a timer's interrupt.
time_is_in_the_scan() {
	expect_charges 'lossless | . as $report
		| [$truths[1:][] as $pause | $report | stalls_between($pause | end_ns; infinite)
			| min_by(.submit_ns).causes | map(select(.cause == "numa" and .faults == 0))
			| {ns: sum(.ns), pause_ns: $pause.wall_ns}]
		| must(length == 3 and all(.[]; .ns > 0); "not three scans: \(.)")
		| map(select(.ns <= 1.02 * .pause_ns)) | max_by(.ns / .pause_ns) as $scan
		| "measured: a scan, \($scan.ns | share_of($scan.pause_ns; 50))"'
	advises numa 'kernel.numa_balancing=0.*kernel.numa_balancing is 1'
	[ "$(wc -l <fixed/truth.json)" = 1 ]
	stall_is_gone 2
}
lifecycle_scenario numa-scan dispatch_while_balanced time_is_in_the_scan

# A loader's data is larger than its container's limit.
thrash_under_limit() {
	make_model
	make_cgroup loader
	echo 0 >"$CGROUP/memory.swap.max"
	echo 3M >"$CGROUP/memory.max"
	trace_in_cgroup workload second-epoch model 4
	cp "$CGROUP/memory.events" "$CGROUP/memory.stat" .
	echo 64M >"$CGROUP/memory.max"
	in_fixed trace_in_cgroup workload second-epoch model 4
}

names_cgroup_and_limit() {
	grep -q '^max [1-9]' memory.events
	grep -q '^workingset_refault_file [1-9]' memory.stat
	expect_report 'only_stall | (.paging_ns | share_of($truth.wall_ns; 80)) as $share
		| (.causes | map(select(.cause == "memory-limit"))) as $limit
		| (.causes | map(select(.cause == "file-read" and .mapping == $model))) as $refaults
		| must($limit != [] and all($limit[]; .limit.cgroup == "/loader" and .limit.max == 3145728)
			and ($refaults | sum(.major_faults)) >= 0.9 * $truth.major; "\(.causes) for \($truth)")
		| "measured: \($share): \($limit | sum(.ns) | ms) ms memory-limit, "
			+ "\($refaults | sum(.ns) | ms) ms file-read"' --arg model "$MODEL"
	advises memory-limit '/loader.* 3 MiB|3 MiB.*/loader'
	stall_is_gone 2
}
scenario thrash-under-limit thrash_under_limit names_cgroup_and_limit
