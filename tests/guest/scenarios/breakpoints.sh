# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# The bounds on what breakpoints do to a program and to its neighbours.
# shellcheck source=tests/guest/scenarios/monitor.bash
. "$TOP/tests/guest/scenarios/monitor.bash"

neighbour() {
	LD_LIBRARY_PATH=${LD_LIBRARY_PATH:-$RUNTIME} neighbours "$@"
}

# OPTION... for the recorders. During the pin a program starts, and so does another recording.
fork_beside_pin() {
	local pinner bystander cue
	start_monitor hfkread monitor "$@"
	exec {cue}> >(neighbour pin 40 >truth.json)
	pinner=$!
	await test -e ready
	echo >&"$cue"
	await test -e pinning
	neighbour forks >forks.json &
	bystander=$!
	neighbour start 1 >start.json
	test -e pinning
	hfkread record -o capture.hfk -p $pinner -d 1s "$@"
	wait $bystander $pinner
	stop_monitor
}

fork_with_and_without_calls() {
	in_folder control fork_beside_pin --no-calls
	fork_beside_pin --calls auto
}

forks_go_on() {
	expect_json start.json '.was_probed == 1'
	expect_json forks.json 'given($truth.call_ns > 2e9 and .forks > 10; "a short pin: \($truth)")
		| must(.slowest_ns < $truth.call_ns / 4; "a fork waited for the pin: \(.)")
		| timely(.slowest_ns <= 3 * $control[0].slowest_ns + 100e6; "\(.) against \($control)")
		| "measured: \(.slowest_ns | ms) ms against \($control[0].slowest_ns | ms), beside a pin of \($truth.call_ns | ms)"' \
		--slurpfile control control/forks.json
}
long scenario breakpoints-beside-pin fork_with_and_without_calls forks_go_on

# The kernel's own function tells of each time that it stops the machine's forks.
start_under_monitor() {
	mount_tracefs
	neighbour start >/dev/null
	neighbour start 1 >alone.json
	start_monitor hfkread monitor
	neighbour start 1 >first.json
	echo 'p:barrier register_for_each_vma' >>"$TRACEFS/kprobe_events"
	echo 1 >"$TRACEFS/events/kprobes/barrier/enable"
	neighbour start 1 >truth.json
	echo 0 >"$TRACEFS/events/kprobes/barrier/enable"
	awk '$1 == "barrier" { print $2 }' "$TRACEFS/kprobe_profile" >barriers.txt
	echo '-:barrier' >>"$TRACEFS/kprobe_events"
	: >"$TRACEFS/trace"
	await has_metric 'hfk_job_latency_seconds_count{driver="cuda".*} 2$'
	stop_monitor
}

takes_no_barrier() {
	[ "$(<barriers.txt)" = 0 ]
	expect_json truth.json 'must(.was_probed == 1; "\(.)")
		| timely(.open_ns < $alone[0].open_ns + 20e6; "\(.) against \($alone)")
		| "measured: opening \(.open_ns | ms) ms against \($alone[0].open_ns | ms), loading \(.load_ns | ms) against \($alone[0].load_ns | ms)"' \
		--slurpfile alone alone.json
}
quick_on_6_12 lifecycle_scenario breakpoints-second-start start_under_monitor takes_no_barrier

call_beside_pin() {
	trace_calls --calls breakpoints -- neighbours call-beside-pin 8
}

# Newer kernels find a breakpoint without the lock, and the call then waits for nothing.
blames_the_tracer() {
	expect_calls 'lossless | $truths[1].slowest_call_ns as $ns
		| must(all(.stalls[]; .call == null) and all(.findings[]; .cause != "mmap-lock"); "\(.stalls)")
		| (.gaps | map(.parts[] | select(.kind == "tracer")) | sum(.ns)) as $tracer
		| must($ns < 100e6 or $tracer > 0.8 * $ns; "\($tracer) of \($ns) ns: \(.gaps)")
		| "measured: \($tracer | ms) ms for a call of \($ns | ms)"'
}
quick_on_6_12 scenario breakpoints-own-delay call_beside_pin blames_the_tracer

call_too_often() {
	change_setting /sys/module/hfkmod/parameters/call_rate_limit 50
	trace_calls --calls breakpoints -- neighbours start 5000
}

lets_the_process_go() {
	expect_calls 'must($truth.was_probed == 1 and $truth.is_probed == 0; "\($truth)")
		| must(.capture.watched_calls | . >= 50 and . < 500; "\(.capture)") | admits("called so often") | true'
}
scenario breakpoints-rate call_too_often lets_the_process_go

# The service's own options.
serve_without_breakpoints() {
	local options
	options=$(sed -n 's/^ExecStart=.* monitor \(.*\) --dir .*/\1/p' "$INSTALLED"/usr/lib/systemd/system/hfk-monitor.service)
	# shellcheck disable=SC2086 # several options
	start_monitor hfkread monitor $options
	neighbour start 3 >truth.json
	LD_PRELOAD=$INSTALLED/usr/lib/hfk/libhfk-preload.so neighbour start 2 >>truth.json
	await has_metric 'hfk_job_latency_seconds_count{driver="cuda"'
	stop_monitor
}

counts_what_it_cannot_see() {
	expect_json truth.json '.was_probed == 0'
	expect_text metrics.txt 'hfk_job_latency_seconds_count\{driver="cuda"[^}]*\} 2 .*reason="no-preload"\} 1 '
	expect_capabilities 0
}
quick_on_6_12 scenario breakpoints-none-in-service serve_without_breakpoints counts_what_it_cannot_see

run_debugged() {
	start_monitor hfkread monitor
	neighbour start 1 >truth.json
	export LD_LIBRARY_PATH=$RUNTIME
	valgrind -q --tool=none neighbours start 1 >valgrind.json
	strace -f -o /dev/null neighbours start 1 >strace.json
	gdb -nx -batch -ex 'set breakpoint pending on' -ex 'break *cuCtxSynchronize' -ex 'break cuCtxSynchronize' \
		-ex run -ex continue --args neighbours start 1 >gdb.txt 2>&1 || true
	await has_metric 'hfk_untraced_processes_total{reason="debugged"} 3'
	stop_monitor
}

leaves_them_alone() {
	expect_json truth.json '.was_probed == 1'
	expect_json valgrind.json '.was_probed == 0'
	expect_json strace.json '.was_probed == 0'
	expect_text gdb.txt 'Breakpoint 1, .*cuCtxSynchronize.*exited normally'
}
long scenario breakpoints-debugged run_debugged leaves_them_alone

use_a_mounted_image() {
	mkdir /tmp/image
	defer rmdir /tmp/image
	mount -t tmpfs tmpfs /tmp/image
	cp "$RUNTIME/libcuda.so.1" /tmp/image
	start_monitor hfkread monitor
	LD_LIBRARY_PATH=/tmp/image neighbour start 1 >truth.json
	await umount /tmp/image
	stop_monitor
}

was_probed() {
	expect_json truth.json '.was_probed == 1'
}
long scenario breakpoints-release use_a_mounted_image was_probed

use_many_images() {
	trace_calls --calls breakpoints -- neighbours images 1000 <"$RUNTIME/libcuda.so.1"
}

traces_each_image() {
	expect_calls 'sees_all | has_calls({cuCtxSynchronize: 1000}) | true'
}
long scenario breakpoints-images use_many_images traces_each_image
