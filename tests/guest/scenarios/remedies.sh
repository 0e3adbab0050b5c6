# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# Each remedy is applied to a job that has earned it. Where its text has a command, that command is
# run as it stands. The job must survive, and be quicker by half of the gain that hfk stated.

THP=/sys/kernel/mm/transparent_hugepage

# The remedy ID of the fix that gives back the most of CAUSE, with that finding. The first read of
# a file that is then evicted takes about as long as the second, and has other remedies.
FIND_REMEDY='[.findings[] | select(.cause == $cause and (.refault or $shape != "evicted-file"))][0] as $finding
	| first($finding.remedies[]? | select(.id == $id)) // error("no \($id) in \($finding)")'

# STATE SHAPE [REMEDY], under the words in $prefix.
run_patient() {
	LD_LIBRARY_PATH=$TOP/build/tests/runtime trace_in_cgroup "${prefix[@]}" patient "${@:2}"
	mv capture.hfk "$1.hfk"
	mv truth.json "$1.json"
}

# Calls a function for the shape, if there is one.
for_shape() {
	! declare -F "$1_${2//-/_}" >/dev/null || "$1_${2//-/_}"
}

# ID CAUSE SHAPE RANK
follow_remedy() {
	local prefix=() models=0 text command
	make_cgroup remedy
	echo +memory >"$CGROUP/cgroup.subtree_control"
	make_cgroup remedy/job
	change_setting $THP/enabled madvise
	for_shape set_up "$3"
	for_shape reset "$3"
	run_patient sick "$3"
	text=$(hfkread report --json sick.hfk | jq -r --arg id "$1" --arg cause "$2" --arg shape "$3" "$FIND_REMEDY | .text")
	for_shape reset "$3"
	if [[ $text != *'`'* ]]; then
		run_patient cured "$3" "$1"
		return
	fi
	command=${text#*\`}
	command=${command%%\`*}
	echo "$command" >command.txt
	if [[ $command =~ ^([A-Z_]+=|numactl) ]]; then
		read -ra prefix <<<"env $command"
	elif [[ $3 =~ fragmented|full-node ]]; then
		export PATIENT_COMMAND="{ $command; } >&2"
	else
		eval "$command"
	fi
	run_patient cured "$3"
}

# The remedies that would kill the job of a shape.
declare -gA DEADLY=([over-limit]='lock|no-swap|allocate-pinned' [counting-workers]=dont-fork)

# ID CAUSE SHAPE RANK
is_cured() {
	hfkread report --json sick.hfk >report.json
	expect_json report.json 'lossless
		| must(all(.findings[].remedies[].id; test("^(\($deadly))$") | not); "deadly: \(.findings)")
		| '"$FIND_REMEDY"' | $finding
		| must($rank != "first" or .remedies[0].id == $id; "\($id) is not first: \(.remedies)")
		| must($shape != "out-of-order" or .fix_gain_ns > $sick[0].wall_ns / 2; "not the reads: \(.)")
		| must(.advice == .remedies[0].text and .fix_gain_ns > 1e6; "\(.)")
		| ($sick[0].wall_ns - $cured[0].wall_ns) as $saved
		| "saved \($saved | ms) of \($sick[0].wall_ns | ms) ms, for a gain of \(.fix_gain_ns | ms) ms"
		| timely($saved >= $finding.fix_gain_ns / 2; .) | "measured: \(.)"' \
		--arg id "$1" --arg cause "$2" --arg deadly "${DEADLY[$3]:-}" --arg shape "$3" --arg rank "$4" \
		--slurpfile sick sick.json --slurpfile cured cured.json
}

limit_job() {
	echo "$1" >"$CGROUP/memory.max"
}

set_up_over_limit() {
	limit_job 8M
}

set_up_evicted_file() {
	make_own_model 6
	echo 0 >"$CGROUP/memory.swap.max"
	limit_job 4M
}

set_up_crowded() {
	set_up_evicted_file
	limit_job 12M
}

set_up_full_node() {
	local kswapd
	kswapd=$(grep -lx kswapd2 /proc/[0-9]*/comm | cut -d / -f 3)
	taskset -p 1 "$kswapd"
	defer taskset -p 3 "$kswapd"
	change_setting /proc/sys/vm/watermark_scale_factor 10
}

set_up_fragmented() {
	change_setting /proc/sys/vm/compaction_proactiveness 0
	change_setting $THP/defrag madvise
}

# MIB. The other scenarios expect a model of their own size.
make_own_model() {
	make_model "$1"
	defer rm "$MODEL"
}

reset_cold_mapped() {
	make_own_model 4
	dd if="$MODEL" iflag=nocache count=0 status=none
}

reset_cold_read() {
	reset_cold_mapped
}

# MILLISECONDS for each seek.
mount_slow_files() {
	modprobe fuse
	mkdir -p /tmp/slow
	python3 -B "$TOP/tests/guest/workloads/remedies/slow_files.py" /tmp/slow "$1" &
	await mountpoint -q /tmp/slow
	defer umount /tmp/slow
}

set_up_out_of_order() {
	mount_slow_files 30
}

# Its read-ahead is synchronous, and so waits in faults on pages that are cached.
reset_out_of_order() {
	export WORKLOAD_FILE=/tmp/slow/model$((++models)).bin
}

set_up_remapped() {
	make_own_model 16
}

set_up_cached() {
	make_own_model 48
}

set_up_new_code() {
	set_up_cached
}

set_up_pinned_private() {
	set_up_remapped
}

# QEMU's own first touch of the guest's memory costs more than the guest's, and huge pages tend to be
# the ones that it has never touched.
reset_untouched_pool() {
	patient untouched-pool huge-pages >/dev/null
}

set_up_throttled_writes() {
	defer write_setting /proc/sys/vm/dirty_ratio "$(</proc/sys/vm/dirty_ratio)"
	echo $((1 << 20)) >/proc/sys/vm/dirty_bytes
}

set_up_balanced() {
	start_numa_balancing
}

set_up_many_ttm_buffers() {
	modprobe qxl
	change_setting /sys/module/ttm/parameters/pages_limit 2560
}

# ID CAUSE SHAPE RANK [DECLARE]. These test hfkread's words, so one kernel is enough.
remedy() {
	[ "${series:?}" != 6.12 ] || "${5:-scenario}" "remedy-$1-$3" follow_remedy is_cured "${@:1:4}"
}

remedy raise-limit file-read evicted-file first
long remedy raise-limit swap-in over-limit first
long remedy stream swap-in over-limit any
long remedy read-once file-read evicted-file any
long remedy move-neighbour file-read crowded any
long remedy lock swap-in swapped first
long remedy allocate-pinned swap-in swapped any
long remedy no-swap swap-in swapped any
long remedy protect-memory swap-in swapped any
long remedy reclaim-sooner reclaim full-node any counted_scenario
long remedy compact-first compaction fragmented first

long remedy read-ahead file-read cold-mapped first
long remedy cache-file file-read cold-mapped any
long remedy read-on-thread file-read cold-read first
long remedy read-whole file-read out-of-order first lifecycle_scenario
long remedy raise-read-ahead file-read out-of-order any lifecycle_scenario
long remedy keep-mapped file-map remapped first
long remedy map-ahead file-map cached first
long remedy warm-up file-map new-code first
long remedy map-read-only copy-on-write pinned-private first
long remedy write-later file-write throttled-writes first
long remedy raise-dirty-limit file-write throttled-writes any

long remedy spawn-workers copy-on-write counting-workers first
long remedy write-elsewhere copy-on-write counting-workers any
long remedy spawn fork forking first
long remedy fork-first fork forking any
long remedy dont-fork fork forking any

long remedy keep-freed-memory first-touch malloc-each-step first
long remedy reuse first-touch malloc-each-step any
long remedy huge-pages first-touch untouched-pool first
long remedy touch-ahead first-touch untouched-pool any
long remedy huge-pages-for-all first-touch untouched-pool any
long remedy small-pages huge-page sparse-table any
long remedy free-elsewhere unmap large-free first
long remedy serve-more userfaultfd served first
long remedy reuse-pinned first-touch pinned-each-step first
long remedy allocate-early first-touch pinned-once first
long remedy register-once pinning register-each-step first

long remedy no-balancing numa balanced first counted_scenario
long remedy bind-memory numa balanced any counted_scenario
long remedy stop-reading-maps mmap-lock monitored first
long remedy fewer-mappings mmap-lock busy-sibling first

long remedy reuse-gpu-buffers buffer-alloc new-gpu-buffers first
long remedy raise-ttm-limit swap-out many-ttm-buffers first counted_scenario
long remedy fewer-buffers swap-out many-ttm-buffers any counted_scenario
long remedy prefetch-to-device file-read device-faults first
long remedy keep-registered invalidation register-and-unmap first

# ID:CAUSE...
follow_in_torch() {
	mount_slow_files 400
	mkdir -p /dev/shm
	mount -t tmpfs tmpfs /dev/shm
	defer umount /dev/shm
	OMP_NUM_THREADS=1 PYTHONPATH=$TOP/tests/guest/workloads \
		python3 -B "$TOP/tests/guest/workloads/remedies/loaders.py" /tmp/slow "${@%:*}"
}

are_cured_in_torch() {
	local each
	for each; do
		in_folder "${each%:*}" is_cured "${each%:*}" "${each#*:}" loader first
	done
}

remedy_in_torch() {
	[ "$series" != 6.12 ] || scenario remedy-torch follow_in_torch are_cured_in_torch "$@"
}
long remedy_in_torch persistent-workers:copy-on-write more-workers:file-read smaller-batches:first-touch

copy_from_far_and_near() {
	local prefix=()
	make_cgroup copies
	run_patient far pinned-copy
	run_patient near pinned-copy near
}

notes_only_the_far_buffer() {
	hfkread report --json far.hfk >far.json
	hfkread report --json near.hfk >near.json
	expect_json far.json '.far_buffers | must(map([.node, .bytes, .far_from_thread]) == [[1, 1048576, true]]; "\(.)") | true'
	expect_json near.json 'must(.far_buffers == [] and .capture.watched_calls == 2; "\(.)") | true'
}
scenario far-pinned-buffer copy_from_far_and_near notes_only_the_far_buffer
