# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# Calls as jobs, on the stand-in for CUDA and HIP.

# The preloaded library gives way to breakpoints as the program installs its filter.
compute_under_filter() {
	trace_calls -- compute --seccomp "$@"
}

has_paging_inside() {
	expect_calls 'sees_all | has_calls({cuMemcpyHtoD_v2_ptds: 2}) | must(.pageable_copies == []; "\(.)")
		| stall_in(role("copy")) | copies("cuMemcpyHtoD_v2_ptds"; role("copy"); "pageable")
		| must(.driver == "cuda" and (.inexact | not); "\(.)")
		| "measured: inside \(paged("call"; $cause; role("copy"); 70)), "
			+ "before \(paged("staging"; "swap-in"; role("before"); 70))"' --arg cause "$1"
	expect_charges 'all(.stalls[].causes[] | select(.link == "call"); .mapping != "[vdso]")'
	hfkread report capture.hfk >report.txt
	expect_text report.txt '^Host paging cost compute [0-9.,]+ ms of'
	expect_text report.txt 'cuMemcpyHtoD_v2_ptds of 2 MiB took [0-9.,]+ ms; paging: [0-9.,]+ ms inside, [0-9.,]+ ms before'
	hfkread explain 0:2 capture.hfk >explain.txt
	expect_text explain.txt "before the call .* swap-in, .* inside the call .* $1, .* Returned"
}

copy_from_swap() {
	compute_under_filter after-paging swap
	attempt filter compute --seccomp unknown-system-call
}

is_swapped_copy() {
	expect_status filter $((128 + $(kill -l SYS)))
	has_paging_inside swap-in
}
scenario calls-swapped copy_from_swap is_swapped_copy

copy_from_disk() {
	make_model
	trace_calls --calls breakpoints -- compute after-paging model
}
long scenario calls-cold-unfiltered copy_from_disk has_paging_inside file-read

has_no_faults_inside() {
	expect_calls 'sees_all | has_calls({cuMemcpyHtoD_v2: 4, cuMemcpyHtoDAsync_v2_ptsz: 1, cuMemHostRegister_v2: 1})
		| must(all(.rings[]; .inexact == 0); "a copy of pageable memory ends with its call: \(.rings)")
		| (.pageable_copies | must(length == 2 and all(.calls == 1); "pinned memory is listed: \(.)")
			| INDEX(.slowest.call)) as $copies
		| ($copies.cuMemcpyHtoDAsync_v2_ptsz.slowest | is_call(role("async"))) as $_
		| ($copies.cuMemcpyHtoD_v2 | must(.faults_inside == role("copy").faults; "\(.)")
			| .slowest | is_call(role("copy")) | copies("cuMemcpyHtoD_v2"; role("copy"); "pageable")) as $_
		| stall_in(role("copy")) | must(.paging_inside_ns == 0; "\(.)")
		| "measured: before \(paged("staging"; "first-touch"; role("before"); 40))"'
	hfkread report capture.hfk >report.txt
	expect_text report.txt 'in cuMemcpyHtoD_v2 \(0:2\), on 2 MiB of pageable memory: no faults inside; pinned memory avoids the staging copy'
	hfkread events capture.hfk | sed -n 's/.*symbol=cuMemcpyHtoD_v2 .* memory=\([a-z]*\).*/\1/p' >memory.txt
	expect_text memory.txt '^pageable pageable pinned pinned $'
}
scenario calls-just-written compute_under_filter has_no_faults_inside written

synchronise_on_managed_memory() {
	insmod "$MODULES-uvm/nvidia_uvm.ko"
	defer rmmod nvidia_uvm
	compute_under_filter managed
}

# The kernel's faults from before the call are a job of their own.
waits_for_device_faults() {
	expect_calls 'lossless | must(.stalls | sum(.paging_ns) | . > 0.8 * $truth.service_ns; "\(.stalls)")
		| .stalls |= map(select(.call)) | stall_in($truth)
		| must(.call == "cuCtxSynchronize" and .bytes == null and (.inexact | not)
			and all(.causes[] | select(.ns > 1e6 and .cause != "file-map");
				.via == "device" and .link == "execution"); "\(.)")
		| "measured: \(.paging_inside_ns | share_of($truth.kernel_end_ns - $truth.begin_ns; 70))"'
}
lifecycle_scenario calls-managed synchronise_on_managed_memory waits_for_device_faults

knows_hip() {
	# Only the last copy goes to the host.
	[ "$(hfkread events capture.hfk | grep -o 'symbol=hipMemcpy .*' | grep -n 'flags=0x[26]' | cut -d : -f 1)" = 4 ]
	expect_calls 'sees_all | has_calls({hipMemcpy: 4, hipHostMalloc: 1, hipHostRegister: 1, hipMemcpyAsync_spt: 1})
		| must(.pageable_copies | map(.slowest.call) == ["hipMemcpyAsync_spt"]
			and (.[0].advice | test("hipHostMalloc")); "\(.pageable_copies)")
		| stall_in($truth) | copies("hipMemcpy"; $truth; "pageable")
		| "measured: \(paged("call"; "swap-in"; $truth; 70))"'
}
scenario calls-hip compute_under_filter knows_hip hip

# The library lies in an overlay's lower layer, and the container starts during the recording.
compute_in_container() {
	local image=/run/hfk/disk/compute-image
	randomise_addresses
	mkdir -p $image/opt/lib
	cp "$RUNTIME/libcuda.so.1" $image/opt/lib
	make_cgroup pod
	LD_LIBRARY_PATH=/opt/lib hfkread record -o capture.hfk -- \
		contain "$CGROUP" $image compute --seccomp at-once untouched >truth.json 3>pid
}

# Start-up would hide such paging anywhere else. Most of a first call's time goes into placing its
# breakpoint, so the workload's clock gives the paging no floor, and only its faults are judged.
# On a fast machine they take less than the least stall.
has_first_call() {
	expect_charges "$(<"$TOP/tests/guest/scenarios/calls.jq")"' sees_all | has_calls({cuMemcpyHtoD_v2: 1})
		| stall_in($truth) | must(.inner_pid == $truth.pid and .paging_before_ns < 1e6; "\(.)")
		| must(.causes | map(select(in_buffer($truth))) | sum(.faults) > 0; "no fault: \(.)")
		| "measured: \(paged("call"; "first-touch"; $truth; 0))"'
}
scenario calls-container compute_in_container has_first_call

trace_chosen_call() {
	trace_calls --call libcuda.so.1:standInVisit --call compute:open_drm -- compute --seccomp chosen
}

has_only_the_outer_call() {
	expect_calls 'lossless | has_calls({standInVisit: 1}) | admits("seen to call compute:open_drm")
		| stall_in($truth) | must(.driver == "call" and .call == "standInVisit" and .bytes == null; "\(.)")
		| "measured: \(paged("call"; "swap-in"; $truth; 70))"'
}
scenario calls-chosen trace_chosen_call has_only_the_outer_call

leave_calls_awkwardly() {
	trace_calls --call awkward:traced -- awkward
}

counts_each_way_out() {
	expect_calls 'lossless | admits("\($truth.left) calls went unjudged")
		| must(all(.capture.blind_spots[]; test("probed late") | not); "\(.capture.blind_spots)")
		| must(.rings | map([.jobs, .unfinished]) == [[$truth.returned, $truth.left]]; "\(.rings): \($truth)")
		| true'
}
scenario calls-exceptions leave_calls_awkwardly counts_each_way_out

# NAME. Starts the shape "on-cue" as the process $started, with its cues on the descriptor $cues.
start_on_cue() {
	mkfifo "/tmp/$1"
	exec {cues}<>"/tmp/$1"
	rm "/tmp/$1"
	LD_LIBRARY_PATH=/tmp/runtime compute --seccomp on-cue untouched <&$cues >"$1.json" 2>"$1.err" &
	started=$!
	await test -s "$1.err"
}

has_lines() {
	[ "$(wc -l <"$1")" -ge "$2" ]
}

copy_runtime() {
	mkdir /tmp/runtime
	defer rm -r /tmp/runtime
	cp "$RUNTIME/libcuda.so.1" /tmp/runtime
}

# Its library has been deleted, another process shares it, and the recording ends inside a call.
attach_to_running() {
	local recorder other other_cues
	copy_runtime
	start_on_cue other
	other=$started other_cues=$cues
	start_on_cue truth
	rm /tmp/runtime/libcuda.so.1
	hfkread record -o capture.hfk -p "$started" --call libcuda.so.1:standInVisit 2>record.err &
	recorder=$!
	await grep -qs recording record.err
	printf '123' >&"$other_cues"
	wait "$other"
	printf 1 >&"$cues"
	await has_lines truth.err 2
	kill -INT $recorder
	wait $recorder
	printf 23 >&"$cues"
	wait "$started"
}

leaves_no_breakpoint() {
	expect_text other.err '^unprobed unprobed unprobed $'
	expect_text truth.err '^unprobed probed unprobed $'
	# On a fast machine, the copy's first touches take less than the millisecond of a stall.
	expect_charges "$(<"$TOP/tests/guest/scenarios/calls.jq")"'lossless | has_calls({cuMemcpyHtoD_v2: 1})
		| admits("under way as recording began") | admits("1 call went unjudged")
		| stall_in($truth) | .causes | sum(.faults) >= $truth.length / 16384'
}
scenario calls-running attach_to_running leaves_no_breakpoint

# The second process maps a library that already has probes.
record_gpu_users() {
	local recorder
	hfkread record -o capture.hfk 2>record.err &
	recorder=$!
	await grep -qs recording record.err
	LD_LIBRARY_PATH=$RUNTIME compute opens-gpu untouched >truth.json
	LD_LIBRARY_PATH=$RUNTIME compute opens-gpu untouched >>truth.json
	kill -INT $recorder
	wait $recorder
}

has_both_first_calls() {
	expect_calls 'sees_all | has_calls({cuMemcpyHtoD_v2: 2}) | stall_in($truths[]) | true'
}
long scenario calls-unannounced record_gpu_users has_both_first_calls

# One copy has no section headers, and one is overwritten by other code once it has been probed.
use_bad_libraries() {
	copy_runtime
	mkdir /tmp/runtime/stripped
	cp "$RUNTIME/libcuda.so.1" /tmp/runtime/stripped
	dd if=/dev/zero of=/tmp/runtime/stripped/libcuda.so.1 bs=1 seek=60 count=4 conv=notrunc status=none
	trace_calls --calls breakpoints -- bash -ec 'compute silent
		LD_LIBRARY_PATH=/tmp/runtime/stripped compute at-once untouched
		export LD_LIBRARY_PATH=/tmp/runtime
		compute at-once untouched
		cp "$0/shifted/libcuda.so.1" /tmp/runtime
		compute at-once untouched' "$RUNTIME"
}

names_each_gap() {
	expect_calls 'lossless | has_calls({cuMemcpyHtoD_v2: 1})
		| admits("libcuda.so.1.2.3, in compute [0-9]+, was traced, but no call came")
		| admits("libnccl.so.2, .* collectives, which spin")
		| admits("in compute \($truths[0].pid), lacks the symbols")
		| admits("in compute \($truths[2].pid), was replaced in place") | true'
}
long_on_6_12 scenario calls-bad-libraries use_bad_libraries names_each_gap

choose_badly() {
	local name call
	while read -r name call; do
		attempt "$name" trace_calls --call "$call" -- touch ran
	done <<-EOF
		library libnothing.so:copy
		symbol libcuda.so.1:cuNothing
		text /etc/passwd:main
		indirect libc.so.6:strlen
	EOF
	share_hfkread
	cp "$TOP/build/tests/bin/compute" "$RUNTIME/libcuda.so.1" /usr/local/bin
	install -d -o nobody /tmp/perfmon
	defer rm -r /tmp/perfmon
	set -- as_nobody --inh-caps=+perfmon --ambient-caps=+perfmon env LD_LIBRARY_PATH=/usr/local/bin \
		/usr/local/bin/hfkread record -o /tmp/perfmon/capture.hfk
	attempt perfmon "$@" --call libc.so.6:getpid -- true
	[[ ! -e capture.hfk && ! -e ran && ! -e /tmp/perfmon/capture.hfk ]]
	"$@" -- /usr/local/bin/compute at-once untouched >truth.json
	cp /tmp/perfmon/capture.hfk .
}

refuses_each_choice() {
	expect_refusal library 1 'found no .* libnothing.so'
	expect_refusal symbol 1 'no function cuNothing'
	expect_refusal text 1 'found no .* /etc/passwd'
	expect_refusal indirect 1 'strlen: it is an IFUNC'
	expect_refusal perfmon 1 CAP_SYS_ADMIN
	expect_calls '.capture.watched_jobs == 0 and admits("libcuda.so.1, .* takes CAP_SYS_ADMIN")'
}
long_on_6_12 scenario calls-refused choose_badly refuses_each_choice

# The command stops its own recorder, which then cannot place the probes.
outlast_recorder() {
	trace_calls --calls breakpoints -- bash -c 'kill -STOP $PPID; compute at-once untouched; kill -CONT $PPID'
}

goes_on_and_says_so() {
	expect_calls '$truth.faults > 0 and admits("was probed late")'
}
long scenario calls-recorder-stopped outlast_recorder goes_on_and_says_so

# Two sessions share the probes, and each has its own breakpoint.
trace_twice() {
	trace_calls --calls breakpoints -- hfkread record --calls breakpoints -o inner.hfk -- compute many
}

counts_each_once() {
	expect_calls 'lossless | has_calls({cuCtxSynchronize: 2000}) | true'
	cp inner.hfk capture.hfk
	expect_calls 'lossless | has_calls({cuCtxSynchronize: 2000}) | true'
}
long scenario calls-two-sessions trace_twice counts_each_once
