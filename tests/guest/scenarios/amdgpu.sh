# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# Debian's own amdgpu, on the model of a Vega 10 in tests/vega.

# Reading that file makes the driver run a job on each ring.
test_rings() {
	mount_debugfs
	cat /sys/kernel/debug/dri/1/amdgpu_test_ib >tests.txt
	dmesg | sed -n '/VEGA10/,$p' >dmesg.txt
	grep -qvx 0 /sys/class/kfd/kfd/topology/nodes/*/gpu_id
}

# The graphics ring has only the test at load, without which the driver does not bind.
passes_ring_tests() {
	expect_text tests.txt 'ib ring tests passed'
	! grep -iE '(amdgpu|drm|kfd).*(error|fail|timeout|timed out)' dmesg.txt |
		grep -v 'disabled ip block' || return
	grep -oP 'ring \K(?!kiq|gfx)\S+(?= uses VM)' dmesg.txt | sort >rings.txt
	jq -r 'select(.event == "job" and .queue != "gfx") | .queue' ../vega.log | sort -u | diff rings.txt -
	echo "measured: a job on each of $(wc -l <rings.txt) rings"
}

# CASE [OPTION...]
trace_case() {
	hfkread record "${@:2}" -o capture.hfk -- on_amdgpu "$1" >truth.json
}

trace_through_tracefs() {
	mount_tracefs
	trace_case "$1" --backend tracefs
}

# With no part of hfk, as a user would who sends in ftrace's text. A capture's name does not matter.
trace_with_ftrace() {
	mount_tracefs
	change_setting "$TRACEFS/trace_clock" mono
	write_setting "$TRACEFS/buffer_size_kb" 1024
	defer write_setting "$TRACEFS/set_event" ''
	printf '%s\n' 'dma_fence:*' 'gpu_scheduler:*' amdgpu:amdgpu_{cs_ioctl,sched_run_job} >"$TRACEFS/set_event"
	on_amdgpu "$1" >truth.json
	cat "$TRACEFS/trace" >capture.hfk
}

trace_with_model() {
	make_model
	trace_case "$1"
}

# The driver builds the buffer's page tables anew, and on 6.1 interrupts the other CPU for each.
# On a busy host, the waits for that CPU would outweigh the faults.
trace_on_one_cpu() {
	change_setting /sys/devices/system/cpu/cpu1/online 0
	trace_case "$1"
}

trace_with_ttm_limit() {
	make_cgroup "$1"
	change_setting /sys/module/ttm/parameters/pages_limit 262144
	trace_in_cgroup on_amdgpu "$1"
}

# khugepaged would take the mmap lock for HIP's own memory at any moment, and so delay a control.
use_hip() {
	change_setting /sys/kernel/mm/transparent_hugepage/enabled never
	mount --bind "$HFK_CONDA/hip-runtime-amd-6.3.3" /opt
	defer umount /opt
	export HIP_LIBRARY=/opt/lib/libamdhip64.so.6
}

# CASE XNACK [OPTION...]. With an XNACK of 1, the GPU waits at a fault.
trace_hip() {
	use_hip
	HSA_XNACK=$2 trace_case "$1" "${@:3}"
}

trace_hip_calls() {
	use_hip
	hfkread record --backend user -o capture.hfk -- \
		python3 "$TOP/tests/guest/workloads/hip_copies.py" $HIP_LIBRARY >truth.json
}

# CAUSE [FILTER]
delays() {
	expect_of_amdgpu 'explains_delay($cause)' --arg cause "$1"
	expect_of_amdgpu "${2:-.} | true"
}

sees_all() {
	expect_of_amdgpu 'must(.capture.source != "module" or .capture.blind_spots == [];
		"\(.capture.blind_spots)") | true'
}

equals_the_log() {
	sees_all
	expect_of_amdgpu 'is_healthy("submit") | true'
	hfkread export --format sqlite -o jobs.db capture.hfk
	sqlite3 -json jobs.db 'select * from jobs' >jobs.json
	expect_json jobs.json "$(cat "$TOP"/tests/guest/scenarios/{jobs,amdgpu}.jq)"' equal_the_log($log)' \
		--slurpfile log ../vega.log
}

IN_THE_BUFFER='causes_during(sick) | max_by(.ns) | lies_in(sick)'
FAULTS_ARE_COUNTED='causes_during(sick) | sum(.faults)
	| must(. - sick.faults | fabs <= 8; "\(.) faults, and not \(sick.faults)")'

swaps_in_the_submit() {
	sees_all
	delays 'swap-in submit hmm' "($IN_THE_BUFFER), ($FAULTS_ARE_COUNTED)"
}

touches_in_the_submit() {
	sees_all
	delays 'first-touch submit hmm' "($IN_THE_BUFFER), ($FAULTS_ARE_COUNTED)"
	expect_of_amdgpu 'causes_during(sick)
		| must(any(.cause == "pinning" and .address == null); "the new page tables are missing: \(.)")'
}

reads_in_the_submit() {
	sees_all
	delays 'file-read submit hmm' 'causes_during(sick) | max_by(.ns)
		| must(.mapping == "/run/hfk/disk/model.bin"; "\(.)")'
}

waits_for_both_moves() {
	sees_all
	delays 'buffer-move execution device' 'causes_during(sick) | map(select(.link == "execution"))
		| must(map([.direction, .bytes]) | sort == [["to-device", sick.length], ["to-host", sick.length]];
			"\(.)")'
}

waits_for_the_move() {
	sees_all
	delays 'buffer-move staging cpu' 'causes_during(sick) | max_by(.ns)
		| must(.direction == "to-host"; "\(.)")'
}

swaps_in_ttm() {
	sees_all
	delays 'swap-in submit driver' 'causes_during(sick) | max_by(.ns)
		| must(.bytes == sick.length; "\(.)")'
}

waits_behind_the_notifier() {
	sees_all
	delays 'invalidation submit cpu' 'causes_during(sick) | max_by(.ns)
		| must(.trigger == "notifier-lock" and .by.tid == job("invalidator").tid; "\(.)")'
}

# Both buffers come from swap, and the second attempt then finds one of them empty.
keeps_the_first_attempt() {
	sees_all
	expect_of_amdgpu 'given(sick.faults > 2.9 * sick.length / 4096; "there was no second attempt")'
	delays 'swap-in submit hmm' "(stalls_during(sick) | must(length == 1; \"\(.)\")), ($FAULTS_ARE_COUNTED)"
}

# CAUSE TRIGGER ROLE, where the thread of that role is to blame.
stops_queues() {
	sees_all
	delays "$1 execution device" 'causes_during(sick) | map(select(.trigger))[0]
		| must(.by.tid == job("'"$3"'").tid; "\(.)")'
	expect_of_amdgpu 'follows_evictions([$trigger])' --arg trigger "$2"
}

stops_for_a_discard() {
	stops_queues first-touch userptr sick
}

stops_for_swap() {
	stops_queues swap-in userptr sick
}

stops_for_room() {
	stops_queues buffer-move ttm rival
	expect_of_amdgpu 'causes_during(sick)[0] | must(.bytes == sick.length; "\(.)") | true'
}

stops_for_both() {
	sees_all
	expect_of_amdgpu 'given(sick | evictions | any(.details | length > 1); "no evictions overlapped")'
	delays 'buffer-move execution device'
	expect_of_amdgpu 'follows_evictions(["ttm", "userptr"])'
}

stops_for_shared_memory() {
	stops_queues first-touch svm sick
}

faults_on_swap() {
	sees_all
	delays 'swap-in execution device'
	expect_of_amdgpu follows_gpu_faults
}

faults_and_migrates() {
	sees_all
	delays 'fault-service execution device' 'given(sick | migrations != []; "nothing migrated")'
	expect_of_amdgpu follows_gpu_faults
}

migrates_back() {
	sees_all
	delays 'device-migration staging cpu' 'causes_during(sick)
		| map(select(.cause == "device-migration")) | sum(.faults)
		| must(. == (sick | migrations | length); "\(.) faults for \(sick.events)")'
}

IS_THE_COPY='stalls_during(sick)
	| must(map([.call, (.host_address // "" | number), .bytes]) == [["hipMemcpy", sick.address, sick.length]]; "\(.)")'

swaps_in_the_copy() {
	sees_all
	delays 'swap-in call hmm' "($IS_THE_COPY), ($IN_THE_BUFFER)"
}

estimates_the_copy() {
	delays 'swap-in call cpu' "($IS_THE_COPY), ($IN_THE_BUFFER)"
}

faults_in_the_copy() {
	delays 'swap-in execution device' "$IS_THE_COPY"
}

stops_the_copy() {
	sees_all
	delays 'first-touch execution device' "($IS_THE_COPY)"', (causes_during(sick) | map(select(.trigger))
		| must(map([.reason, .by.tid]) == [["discard", jobs("invalidator")[-1].tid]]; "\(.)"))'
}

counts_each_call_once() {
	hfkread export --format sqlite -o jobs.db capture.hfk
	sqlite3 jobs.db 'select json_array(call, bytes) from jobs order by submit_ns' |
		diff - <(jq -c . truth.json)
}

# CASE CHECK
amdgpu_case() {
	vega_scenario "vega-$1" trace_case "$2" "$1"
}

vega_scenario vega-binds test_rings passes_ring_tests

amdgpu_case bursts equals_the_log
amdgpu_case userptr-swapped swaps_in_the_submit
vega_scenario vega-userptr-untouched trace_on_one_cpu touches_in_the_submit userptr-untouched
vega_scenario vega-userptr-cold-file trace_with_model reads_in_the_submit userptr-cold-file
amdgpu_case gang swaps_in_the_submit
amdgpu_case vram-full waits_for_both_moves
amdgpu_case read-while-moving waits_for_the_move
vega_scenario vega-ttm-swapped trace_with_ttm_limit swaps_in_ttm ttm-swapped
amdgpu_case behind-notifier waits_behind_the_notifier
amdgpu_case submit-again keeps_the_first_attempt

amdgpu_case kfd-userptr-discarded stops_for_a_discard
amdgpu_case kfd-userptr-swapped stops_for_swap
amdgpu_case kfd-vram-full stops_for_room
amdgpu_case kfd-overlapping stops_for_both
vega_scenario vega-hip-pageable trace_hip swaps_in_the_copy hip-pageable 0
vega_scenario vega-hip-registered trace_hip stops_the_copy hip-registered 0

amdgpu_case svm-discarded stops_for_shared_memory
amdgpu_case svm-retry-swapped faults_on_swap
amdgpu_case svm-retry-migrates faults_and_migrates
amdgpu_case svm-migrated-back migrates_back
vega_scenario vega-svm-hip-pageable trace_hip faults_in_the_copy hip-pageable 1

vega_scenario vega-tracefs-bursts trace_through_tracefs equals_the_log bursts
vega_scenario vega-tracefs-userptr trace_through_tracefs swaps_in_the_submit userptr-swapped
vega_scenario vega-ftrace-bursts trace_with_ftrace equals_the_log bursts
vega_scenario vega-breakpoints-hip-pageable trace_hip swaps_in_the_copy hip-pageable 0 --calls breakpoints
vega_scenario vega-user-hip-pageable trace_hip estimates_the_copy hip-pageable 0 --backend user
vega_scenario vega-user-hip-calls trace_hip_calls counts_each_call_once
