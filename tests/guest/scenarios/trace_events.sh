# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# hfkmod's own trace events, through the tools that people have, and with no session.

TRACING=/sys/kernel/tracing
FAULT_EVENT=$TRACING/events/hfk/hfk_fault
# What "hfkread report" needs beside hfk's events.
JOB_EVENTS=(-e dma_fence -e gpu_scheduler -e sched:sched_switch -e sched:sched_waking
	-e sched:sched_process_fork -e sched:sched_process_exec -e task:task_newtask
	-e syscalls:sys_enter_ioctl -e syscalls:sys_exit_ioctl)

mount_tracing() {
	mountpoint -q $TRACING || mount -t tracefs tracefs $TRACING
	mount_debugfs
}

# FUNCTION COUNT. It starts no program, which would give a worker time to catch up.
expect_probes() {
	local probe count=0
	while read -r probe; do
		[[ ! $probe =~ $1 ]] || count=$((count + 1))
	done </sys/kernel/debug/kprobes/list
	[ "$count" = "$2" ] || {
		echo "$count probes on '$1', not $2"
		return 1
	}
}

# NAME COMMAND... Leaves NAME.dat and NAME.json. The options of trace-cmd are in $options.
record_events() {
	# shellcheck disable=SC2086 # several words
	trace-cmd record -q -o "/tmp/$1.dat" --compression none ${options--C mono} -e hfk "${JOB_EVENTS[@]}" \
		sh -c 'exec "$@" >"$0"' "$1.json" "${@:2}"
	mv "/tmp/$1.dat" .
	expect_probes . 0
}

# NAME. Applies a filter to hfk's events in NAME.txt or NAME.dat, with NAME.json as the truth.
expect_events() {
	[ ! -f "$1.dat" ] || trace-cmd report -t "$1.dat" >"$1.txt"
	python3 "$TOP/tests/guest/scenarios/read_events.py" <"$1.txt" >events.json
	cp "$1.json" truth.json
	expect_json events.json "$(<"$TOP/tests/guest/scenarios/trace_events.jq") $2" "${@:3}"
}

# NAME FILTER, of the report on NAME.dat. That on its text must have the same stalls.
expect_imported() {
	cp "$1.json" truth.json
	hfkread report --json "$1.dat" >report.json
	trace-cmd report -l -t "$1.dat" | hfkread report --json - >text.json
	diff <(jq '.stalls' report.json) <(jq '.stalls' text.json)
	expect_json report.json "${@:2}"
}

record_staging() {
	mount_tracing
	record_events staging workload staging swap 1
}

finds_staging() {
	expect_events staging '(named("hfk_job_done") | map([.driver, .tgid, .submitter, .inexact])
			| must(. == [range(2) | ["vgem", $truth.pid, "workload", 0]]; "\(.)")) as $_
		| "measured: \(faults_match($truth; "swap-in"; "cpu"; 80))"'
	expect_imported staging 'only_stall | must(.causes[0].mapping == "[anon]"; "\(.causes)")
		| matches($truth; "swap-in"; "staging"; "cpu"; 80)'
}

if [[ ${release:-$(uname -r)} == 6.12.* ]]; then
	lifecycle_scenario trace-events record_staging finds_staging
else
	long lifecycle_scenario trace-events record_staging finds_staging
fi

record_links() {
	mount_tracing
	record_events pin workload pin swap 2
	record_events hmm workload hmm untouched 8
	record_events producer workload producer-thread swap 2
	options='' record_events bystander workload bystander-thread swap 2
	options='' record_events local-clock workload staging cold-file 2
}

finds_links() {
	local via
	for via in pin hmm; do
		expect_events $via 'named("hfk_pin") | during($truth)
			| must(length == 1 and (.[0] | .via == $via and .address == $truth.address
				and .length == $truth.length and .start == .address and .name == "[anon]"
				and .ioctl > 0 and .result == {pin: (.length / 4096), hmm: 0}[$via]); "\(.)")
			| "measured: \($via) \(.[0].ns | share_of($truth.wall_ns; 80))"' --arg via $via
	done
	expect_events pin '"measured: \(faults_match($truth; "swap-in"; "pin"; 80))"'
	expect_imported pin 'only_stall | matches($truth; "swap-in"; "submit"; "pin"; 80)'
	expect_imported hmm 'only_stall | matches($truth; "first-touch"; "submit"; "hmm"; 80)'
	expect_imported producer 'only_stall | matches($truth; "swap-in"; "producer"; "cpu"; 80)'
	expect_imported bystander 'no_stall(2)
		| must(.capture.uncharged_ns - .capture.startup_ns > 0.8 * $truth.wall_ns;
			"the paging was not read: \(.capture)")
		| "measured: \($truth.faults) faults off the path, \(.capture.charged_ns | ms) ms charged"'
	expect_imported local-clock 'only_stall | must(.causes[0] | .cause == "file-read"
			and .mapping == "/run/hfk/disk/weights.bin"; "\(.causes)")
		| "measured: on the default clock, \(.paging_ns | share_of($truth.wall_ns; 80))"'
}
long lifecycle_scenario trace-events-links record_links finds_links

# NAME KIND MIB
record_trial() {
	record_events "$1" sh -c 'echo $$ >"$0/cgroup.procs" && exec trial "$@" alone' "$CGROUP" "${@:2}"
}

record_faultless() {
	mount_tracing
	make_model
	make_cgroup trial
	record_trial read read 3
	record_trial uring uring 3
	record_trial unmap munmap-shared 16
	record_trial buffer virtio-gpu-new 16
}

# NAME CAUSE VIA MAPPING
imports_faultless() {
	expect_imported "$1" 'only_stall | .causes[0] | must([.cause, .via, .mapping] == $expected; "\(.)")
		| must(.via != "driver" or .bytes == $truth.length; "\(.)")
		| "measured: \(.cause) \(.ns | share_of($truth.wall_ns; 80))"' \
		--argjson expected "$(jq -nc '$ARGS.positional' --args "${@:2}")"
}

finds_faultless() {
	imports_faultless read file-read read "$MODEL"
	imports_faultless uring file-read read "$MODEL"
	imports_faultless unmap unmap cpu '/dev/zero (deleted)'
	imports_faultless buffer buffer-alloc driver '[none]'
}
long lifecycle_scenario trace-events-faultless record_faultless finds_faultless

# NAME COMMAND... Reads the events that are enabled from the top buffer.
trace_by_hand() {
	: >$TRACING/trace
	"${@:2}" >"$1.json"
	cat $TRACING/trace >"$1.txt"
}

start_by_hand() {
	mount_tracing
	change_setting $TRACING/trace_clock mono
	echo 4096 >$TRACING/buffer_size_kb
	change_setting $TRACING/tracing_on 1
	defer write_setting $TRACING/events/hfk/enable 0
}

trace_jobs_done() {
	start_by_hand
	echo 1 >$TRACING/events/hfk/hfk_job_done/enable
	expect_probes . 0
	trace_by_hand burst queues burst
	trace_by_hand chain queues chain
	trace_by_hand lazy queues lazy
	trace_by_hand backlog queues backlog
	trace_by_hand flood workload flood untouched 1
	echo 1 >$TRACING/events/dma_fence/dma_fence_emit/enable
	defer write_setting $TRACING/events/dma_fence/enable 0
	trace_by_hand gl upload healthy
}

# Each job once: not its scheduled and hardware fences, nor a chain. The first job is in no truth.
times_each_job_once() {
	local name
	for name in burst chain; do
		expect_events $name 'must(length == ($truths | length) + 1; "\(length) jobs: \(.)")
			| INDEX("\(.context):\(.seqno)") as $done
			| [$truths[] | . as $job | $done["\(.context):\(.seqno)"]
				| must(.tgid == $job.pid and .timeline == $job.ring; "\(.) for \($job)")
				| .ns - ($job.done_ns - $job.submit_ns) | fabs] | max
			| timely(. < 5e6; "a job is \(ms) ms off")
			| "measured: \($truths | length) jobs within \(ms) ms"'
	done
	expect_events lazy 'map(select(.timeline == "copy") | .inexact) | must(sort == [0, 1]; "\(.)") | true'
	expect_events backlog 'must(length + sum(.missed) == $truth.jobs and length <= 8192 + 1;
			"\(length) jobs and \(sum(.missed)) missed, of \($truth.jobs)")
		| "measured: of \($truth.jobs) in flight, \(sum(.missed)) are reported as missed"'
	# Twice what the table holds, one after another.
	expect_events flood 'must(length == 16385 and sum(.missed) == 0; "\(length) jobs") | true'
	expect_events gl 'map(select(.driver == "virtio_gpu") | .seqno)
		| must(length >= 6 and . == $emitted; "\(.), not \($emitted)")
		| "measured: \(length) virtio-gpu jobs"' --argjson emitted \
		"$(sed -n 's/.*dma_fence_emit: driver=virtio_gpu.* seqno=//p' gl.txt | jq -s .)"
}
long lifecycle_scenario trace-events-jobs trace_jobs_done times_each_job_once

trace_other_paging() {
	local trial=(sh -c 'echo $$ >/sys/fs/cgroup/trial/cgroup.procs && exec trial "$@"' sh)
	start_by_hand
	echo hfk:hfk_invalidation hfk:hfk_pressure >$TRACING/set_event
	trace_by_hand migration driver_cases migration-hits
	make_cgroup trial
	trace_by_hand lock "${trial[@]}" behind-mprotect 256 touch
	echo 0 >$TRACING/events/hfk/enable
	echo $((6 << 20)) >"$CGROUP/memory.max"
	echo 0 >"$CGROUP/memory.swap.max"
	options='-C mono -b 8192' record_events limit "${trial[@]}" sparse-file 16 touch
}

names_other_paging() {
	expect_events migration '($truths[] | select(.role == "totals")) as $totals
		| named("hfk_invalidation") | map(select(.tgid == $totals.other_pid))
		| must(length > 0 and all(.reason == "migration" and .owner == $totals.pid); "\(.[:3])")
		| "measured: \(length) invalidations by the migrator"'
	expect_events lock 'during($truth) | map(select(.cause == "mmap-lock"))
		| "measured: mmap-lock \(sum(.ns) | share_of($truth.delay_ns; 80))"'
	expect_imported limit 'only_stall | [.causes[] | select(.cause == "memory-limit")]
		| must(all(.limit == {cgroup: "/trial", max: (6 * 1024 * 1024), high: null}); "\(.)")
		| "measured: memory-limit \(sum(.ns) | share_of($truth.counters.memory_stall_us * 1000; 80))"'
}
long lifecycle_scenario trace-events-other-paging trace_other_paging names_other_paging

filter_and_trigger() {
	start_by_hand
	echo 'cause == 0 && ns > 1000000' >$FAULT_EVENT/filter
	defer write_setting $FAULT_EVENT/filter 0
	echo 1 >$FAULT_EVENT/enable
	trace_by_hand filter workload staging swap 1

	echo 'name ~ "*odd?name*"' >$FAULT_EVENT/filter
	cp /bin/true $'/tmp/odd\nname'
	trace_by_hand name $'/tmp/odd\nname'

	echo 0 >$FAULT_EVENT/enable
	echo 'traceoff if major == 1 && cause == 0' >$FAULT_EVENT/trigger
	defer write_setting $FAULT_EVENT/trigger '!traceoff'
	workload staging untouched 1
	[ "$(<$TRACING/tracing_on)" = 1 ]
	workload staging swap 1
	[ "$(<$TRACING/tracing_on)" = 0 ]
}

lets_through_the_chosen() {
	expect_events filter 'must(all(.cause == "swap-in" and .ns > 1e6); "\(unique_by(.cause))")
		| during($truth) | must(length > 0; "none passed")
		| "measured: \(length) slow swap-ins hold \(sum(.ns) | share_of($truth.wall_ns; 60))"'
	expect_events name 'must(length > 0 and all(.name == "/tmp/odd?name"); "\(.)") | true'
}
long lifecycle_scenario trace-events-filter filter_and_trigger lets_through_the_chosen

make_histogram() {
	local trigger='hist:keys=tgid,start,cause:vals=faults,ns'
	mount_tracing
	echo $trigger >$FAULT_EVENT/trigger
	defer write_setting $FAULT_EVENT/trigger "!$trigger"
	workload staging untouched 4 >truth.json
	cat $FAULT_EVENT/hist >hist.txt
}

counts_in_histogram() {
	local key
	key=$(jq -r '"tgid: \(.pid), start: \(.address), cause: 3 } hitcount: [0-9]+ faults: \(.faults) "' truth.json)
	expect_text hist.txt "$key"
}
long lifecycle_scenario trace-events-histogram make_histogram counts_in_histogram

record_with_perf() {
	mount_tracing
	perf record -q -o /tmp/perf.data -k mono -m 1024 --no-buildid --no-bpf-event -e 'hfk:*' \
		-- sh -c 'exec workload staging swap 1 >perf.json'
	expect_probes . 0
	mv /tmp/perf.data .
}

perf_has_the_faults() {
	perf script -f -i perf.data --ns -F comm,tid,cpu,time,event,trace >perf.txt
	expect_events perf 'must(named("hfk_job_done") | length == 2; "no jobs")
		| "measured: \(faults_match($truth; "swap-in"; "cpu"; 80))"'
}
long lifecycle_scenario trace-events-perf record_with_perf perf_has_the_faults

count_with_bpftrace() {
	mount_tracing
	echo 'exec workload staging untouched 4 >truth.json' >/tmp/command
	bpftrace -f json -c '/bin/sh /tmp/command' -e 'tracepoint:hfk:hfk_fault /args->cause == 3/ {
		@faults[args->tgid, args->start, str(args->name)] = sum(args->faults); }' >maps.json
	expect_probes . 0
}

bpftrace_has_the_count() {
	expect_json maps.json 'map(.data["@faults"] // empty)[0]["\($truth.pid),\($truth.address),[anon]"]
		| must(. == $truth.faults; "\(.) faults for \($truth)")
		| "measured: \(.) of \($truth.faults) faults"' --slurp
}
long lifecycle_scenario trace-events-bpftrace count_with_bpftrace bpftrace_has_the_count

# The event's probe is there from its first user to its last. A session has one of its own.
share_an_event() {
	local instance=$TRACING/instances/second round
	start_by_hand
	expect_probes . 0
	echo 1 >$FAULT_EVENT/enable
	expect_probes . 1
	mkdir $instance
	echo mono >$instance/trace_clock
	echo 1 >$instance/events/hfk/hfk_fault/enable
	trace_by_hand top perf stat -x , -o perf.csv -e hfk:hfk_fault -- \
		hfkread record -o capture.hfk -- workload staging swap 1
	cat $instance/trace >second.txt
	cp top.json second.json
	echo 0 >$FAULT_EVENT/enable
	expect_probes handle_mm_fault 1
	attempt enabled rmmod hfkmod
	rmdir $instance
	expect_probes . 0

	echo traceon >$FAULT_EVENT/trigger
	attempt triggered rmmod hfkmod
	echo '!traceon' >$FAULT_EVENT/trigger

	workload flood untouched 1024 >/dev/null &
	defer kill $!
	for ((round = 0; round < 3; round++)); do
		echo 1 >$TRACING/events/hfk/enable
		hfkread record -o /dev/null -- sh -c "echo 0 >$TRACING/events/hfk/enable"
		rmmod hfkmod
		expect_probes . 0
		insmod "$MODULES/hfkmod.ko"
	done
}

each_user_has_it_all() {
	local name
	for name in enabled triggered; do
		expect_status $name 1
		expect_text $name.err 'in use'
	done
	for name in top second; do
		expect_events $name 'faults_match($truth; "swap-in"; "cpu"; 80)'
	done
	(($(grep hfk_fault perf.csv | cut -d , -f 1) > $(jq .faults truth.json)))
	expect_report 'only_stall | matches($truth; "swap-in"; "staging"; "cpu"; 80)'
}
long lifecycle_scenario trace-events-shared share_an_event each_user_has_it_all

# Removing such a trigger disables the event under a lock that detaching its probe takes.
trigger_from_a_function() {
	local trigger=kernel_halt:enable_event:hfk:hfk_fault
	mount_tracing
	echo $trigger >>$TRACING/set_ftrace_filter
	cp /sys/kernel/debug/kprobes/list with.txt
	echo "!$trigger" >>$TRACING/set_ftrace_filter
	await expect_probes . 0
}

had_its_probe() {
	expect_text with.txt handle_mm_fault
}
long lifecycle_scenario trace-events-function-trigger trigger_from_a_function had_its_probe
