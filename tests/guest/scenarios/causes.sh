# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# Each cause, first off a job's path and then on it.

# KIND MIB HOW
trace_trial() {
	make_cgroup trial
	trace_in_cgroup trial "$1" "$2" "$3"
}

# CAUSE [COUNTER]. The control's paging is in the capture, beside a job in flight, and no job is
# charged it. By COUNTER, the kernel saw such paging both times.
control_is_free() {
	expect_charges "must(all(.stalls[].causes[]; .tid != \$truths[1].tid); \"the control was charged\")
		| given(all(\$truths[]; ${2:-.faults} > 0); \"the kernel counted none: \(\$truths)\") | true"
	expect_fences '[.fences[].faults[] | select(.tid == $truths[1].tid and .cause == $cause)]
		| must(sum(.ns) > 0; "the control had no \($cause): \($truths[1])")
		| "measured: \(sum(.ns) | ms) ms off the path, 0 charged"' --arg cause "$1"
}

# KIND MIB HOW CAUSE PERCENT [MAPPING]
is_charged_on_the_path_only() {
	local via=cpu
	[ "$3" != populate ] || via=pin
	control_is_free "$4"
	stalls "$3" "$1" "$2" "$4" staging $via "$5" "${6:-}"
}

fault_cause() {
	scenario "$1" trace_trial is_charged_on_the_path_only "${@:2}"
}

weights=/run/hfk/disk/weights.bin
fault_cause swap swap 2 touch swap-in 80
fault_cause swap-shared-disk shared-on-disk 2 touch swap-in 80 '/dev/zero (deleted)'
fault_cause file-read cold-file 3 touch file-read 80 $weights
fault_cause userfaultfd served 2 touch userfaultfd 80
fault_cause huge-page huge 8 touch huge-page 80

minor_cause() {
	counted_scenario "$1" trace_trial is_charged_on_the_path_only "${@:2}"
}

minor_cause first-touch untouched 8 populate first-touch 72
minor_cause copy-on-write private-file 4 populate copy-on-write 75 $weights
# The newest kernel serves these two faults sooner, so the exception around them weighs more.
if [ "${series:?}" = newest ]; then
	minor_cause file-map cached-file 8 touch file-map 60 $weights
	minor_cause device-map device 4 touch device-map 40 /dev/dri/card1
else
	minor_cause file-map cached-file 8 touch file-map 70 $weights
	minor_cause device-map device 4 touch device-map 45 /dev/dri/card1
fi

trace_on_zram() {
	modprobe zram
	defer rmmod zram
	echo 64M >/sys/block/zram0/disksize
	mkswap -q /dev/zram0
	swapon --priority 10 /dev/zram0
	defer swapoff /dev/zram0
	trace_trial "$@"
	cat /sys/block/zram0/stat >zram.stat
}

came_from_zram() {
	local reads
	read -r reads _ <zram.stat
	((reads >= $2 * 256))
	is_charged_on_the_path_only "$@"
}
lifecycle_scenario swap-zram trace_on_zram came_from_zram compressed 2 populate swap-in 75

# CAUSE COUNTER REFERENCE [CHECK]. REFERENCE is the true delay, from the truth, and CHECK holds of
# each of the stall's entries for the cause.
measures() {
	control_is_free "$1" "$2"
	expect_report "only_stall | must(.paging_ns <= 1.02 * \$truth.wall_ns; \"more than all: \(.)\")
		| [.causes[] | select(.cause == \$cause)]
		| must(length > 0 and all(.[]; .tid == \$truth.tid and .link == \"staging\" and (${4:-true})); \"\(.)\")
		| \"measured: \(sum(.ns) | share_of(\$truth | $3; 80))\"" --arg cause "$1"
}

# The cgroup's pressure, which the kernel times by itself.
STALLED='.counters.memory_stall_us * 1000'

trace_on_full_node() {
	local kswapd
	kswapd=$(grep -lx kswapd2 /proc/[0-9]*/comm | cut -d / -f 3)
	taskset -p 1 "$kswapd"
	defer taskset -p 3 "$kswapd"
	trace_trial "$@"
}

reclaims() {
	measures reclaim .counters.allocstall "$STALLED"
}
scenario reclaim trace_on_full_node reclaims full-node 20 touch

trace_on_fragmented_node() {
	change_setting /proc/sys/vm/compaction_proactiveness 0
	trace_trial "$@"
}

compacts() {
	measures compaction .counters.compact_stall "$STALLED"
}
scenario compaction trace_on_fragmented_node compacts fragmented 6 touch

# KIND MIB LIMIT BYTES
trace_under_limit() {
	make_cgroup trial
	echo "$4" >"$CGROUP/memory.$3"
	echo 0 >"$CGROUP/memory.swap.max"
	trace_in_cgroup trial "$1" "$2" touch
}

meets_limit() {
	local counter=at_max other=high delay=$STALLED
	[ "$3" = max ] || counter=over_high other=max
	# A preemptible kernel may hold up the throttle between the parts that the pressure counts.
	[[ $3 = max || ! ${HFK_PREEMPT:-$series} =~ ^(full|newest|debug)$ ]] || delay=.wall_ns
	measures memory-limit .counters.$counter "$delay" \
		".limit == {cgroup: \"/trial\", $3: $4, $other: null}"
}
scenario memory-max trace_under_limit meets_limit sparse-file 16 max $((6 << 20))
scenario memory-high trace_under_limit meets_limit past-high 16 high $((16 << 20))

# With the CPUs emulated in turn, a fault may spin on the page table's lock for a whole turn. tracefs
# can tell only the faults that sleep, so their time lies between the sleeps' and the whole delay.
waits_for_migration() {
	if [ -n "${through_tracefs:-}" ]; then
		control_is_free migration .slept_ns
		expect_report 'only_stall | [.causes[] | select(.cause == "migration")]
			| must(length > 0 and all(.[]; .tid == $truth.tid and .link == "staging")
				and sum(.ns) <= 1.02 * $truth.delay_ns; "\(.) for \($truth)")
			| "measured: \([sum(.ns), $truth.slept_ns] | min | share_of($truth.slept_ns; 80))"'
	else
		measures migration .counters.pgmigrate_success .delay_ns
	fi
}
counted_scenario migration trace_trial waits_for_migration moving 2 touch

# The thread did wait, and the report must neither keep silent nor find another cause for it.
is_blind_to_mmap_lock() {
	expect_report 'lossless | must($truth.culprit > 0 and $truth.delay_ns > 10e6; "\($truth)")
		| must(any(.capture.blind_spots[]; test("mmap-lock.* not recorded")); "\(.capture)")
		| ([.stalls[].causes[] | select(.tid == $truth.tid)] | sum(.ns)) as $charged
		| must($charged < $truth.delay_ns / 2; "the wait has another cause: \(.stalls)")
		| "measured: a blind spot; \($charged | ms) of \($truth.delay_ns | ms) ms charged"'
}

waits_for_sibling() {
	if [ "${series:?}" = 5.10 ]; then
		is_blind_to_mmap_lock
		return
	fi
	measures mmap-lock .culprit .delay_ns '.by.tid == $truth.culprit'
}
scenario mmap-lock-mprotect trace_trial waits_for_sibling behind-mprotect 256 touch
scenario mmap-lock-populate trace_trial waits_for_sibling behind-populate 2 touch

# Switching it patches the scheduler's code. A scan comes after each 100 ms of running.
start_numa_balancing() {
	local tuning=/sys/kernel/debug/sched/numa_balancing/ setting
	mount_debugfs
	[ -d $tuning ] || tuning=/proc/sys/kernel/numa_balancing_
	for setting in scan_delay_ms scan_period_min_ms scan_period_max_ms; do
		change_setting $tuning$setting 100
	done
	change_setting /proc/sys/kernel/numa_balancing 1
}

trace_balanced() {
	start_numa_balancing
	trace_trial "$@"
}

takes_hint_faults() {
	measures numa .counters.numa_hint_faults .delay_ns
}
counted_scenario numa trace_balanced takes_hint_faults scanned 4 touch

trace_on_device_memory() {
	insmod "$MODULES-test_hmm/test_hmm.ko"
	defer rmmod test_hmm
	trace_trial "$@"
}

fetches_from_device() {
	control_is_free device-migration
	expect_report 'only_stall | matches($truth; "device-migration"; "staging"; "cpu"; 80)'
}
counted_scenario device-migration trace_on_device_memory fetches_from_device on-device 4 touch
