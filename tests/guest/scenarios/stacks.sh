# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# Call stacks. The guest records and the host names the frames, as on two machines.

# SHAPE JOBS RING-SIZE. With one CPU and the recorder stopped, no flush renews a stack by chance,
# and every process has exited when its stack is read.
trace_callers() {
	randomise_addresses
	hfkread record --stacks --ring-size "$3" -o capture.hfk -- taskset 1 \
		sh -c 'kill -STOP $PPID; callers "$0"; kill -CONT $PPID' "$1" >truth.json
}

expect_stacks() {
	expect_report "$(<"$TOP/tests/guest/scenarios/stacks.jq") lossless | $1" "${@:2}"
}

# SHAPE JOBS
each_job_has_its_callers() {
	export HFK_SYMBOL_PATH=$TOP/build/tests/bin
	[ "${series:?}" != arm64 ] ||
		HFK_SYMBOL_PATH=$TOP/build/arm64/build/tests/bin:$("$TOP/tests/rig/arm64/fetch-root")
	expect_stacks '[$truths[] as $job | stack_of($job) | has_callers($job)
			| must(any(.[]; .kernel) | not; "a plain fault has kernel frames: \(.)")]
		| must(length == $count; "\(length) jobs") | true' \
		--argjson count "$2"
	hfkread report capture.hfk >report.txt
	# A finding shows the stack of its worst job, and the jobs are equally large.
	expect_text report.txt "$(jq -rs 'map(.sites[0] | "\(.function) at callers.c:\(.line)") | join("|")' truth.json)"
	expect_text report.txt "Fix: .* the buffer that (run_timer_job \(gpu|[a-z_]+ \(callers).c:[0-9]+\) uses"
}
scenario stacks-callers trace_callers each_job_has_its_callers several 6 8M

# As under gdb or "setarch -R": after the exec, the C library lies where the shell had it.
trace_at_fixed_addresses() {
	hfkread record --stacks -o capture.hfk -- setarch -R taskset 1 \
		sh -c 'kill -STOP $PPID; sh -c "exec callers one"; kill -CONT $PPID' >truth.json
}
scenario stacks-fixed-addresses trace_at_fixed_addresses each_job_has_its_callers one 1

# The process runs before the recording, and exits before the recorder reads its stack. This
# shell is not watched, and invalidates the buffer that the process has given to the device.
trace_late() {
	local program recorder
	mkfifo /tmp/stacks-late
	callers late 0<>/tmp/stacks-late >truth.json &
	program=$!
	await test -s truth.json
	hfkread record --stacks -o capture.hfk -p $program 2>record.err &
	recorder=$!
	await grep -qs recording record.err
	kill -STOP $recorder
	echo 4 >/proc/$program/clear_refs
	echo >/tmp/stacks-late
	wait $program
	kill -CONT $recorder
	wait $recorder
}

a_stranger_shows_only_the_kernel() {
	each_job_has_its_callers late 1
	expect_stacks 'all(stacks_for("invalidation")[] | has_kernel_frame("^clear_refs_write") | .[];
		.kernel)'
}
scenario stacks-late-and-stranger trace_late a_stranger_shows_only_the_kernel

# The program exists only in its container, which outlives it.
trace_contained() {
	local container recorder
	mkfifo /tmp/stacks-contained
	unshare -m sh -c 'mount -t tmpfs none /mnt && cp "$0" /mnt && echo && read -r _ &&
		/mnt/callers one >truth.json && echo >ended && read -r _' \
		"$TOP/build/tests/bin/callers" 0<>/tmp/stacks-contained >ready &
	container=$!
	await test -s ready
	hfkread record --stacks -o capture.hfk -p $container 2>record.err &
	recorder=$!
	await grep -qs recording record.err
	kill -STOP $recorder
	echo >/tmp/stacks-contained
	await test -e ended
	kill -CONT $recorder
	kill -INT $recorder
	wait $recorder
	echo >/tmp/stacks-contained
	wait $container
}

only_the_same_build_gives_names() {
	local nameless='stack_of($truths[0]) | has_no_names("/mnt/callers"; $problem) | true'
	expect_stacks "$nameless" --arg problem missing
	mkdir -p root/mnt
	cp "$TOP/build/tests/bin/callers-rebuilt" root/mnt/callers
	export HFK_SYMBOL_PATH=$PWD/root
	expect_stacks "$nameless" --arg problem mismatch
	hfkread report capture.hfk >rebuilt.txt
	expect_text rebuilt.txt '/mnt/callers has another build id'
	each_job_has_its_callers one 1
}
scenario stacks-container-rebuilt trace_contained only_the_same_build_gives_names

# The program offers several rings of stacks.
stacks_give_way() {
	expect_stacks 'stack_of($truths[0]) | must((.[0] | in_libc) and .[-1].problem == "ring-full";
		"not cut short: \(.)") | true'
}
long scenario stacks-flood trace_callers stacks_give_way flood 1 1M

# CAUSE FUNCTION GUEST [ARGUMENT...]. Runs the guest side of another scenario, with --stacks.
with_stacks() {
	# shellcheck disable=SC2317 # that guest side calls it
	hfkread() {
		command hfkread "$1" --stacks "${@:2}"
	}
	"${@:3}"
}

has_both_stacks() {
	export HFK_SYMBOL_PATH=$TOP/build/tests/bin
	expect_stacks 'all(stacks_for($cause)[] | has_kernel_frame($function);
		.[-1].function == "_start")' --arg cause "$1" --arg function "$2"
}

both_stacks() {
	scenario "stacks-$1" with_stacks has_both_stacks "$@"
}
both_stacks memory-limit '^try_charge_memcg' trace_under_limit sparse-file 10 max $((6 << 20))
long both_stacks reclaim '^__alloc_pages' trace_on_full_node full-node 20 touch
long both_stacks invalidation '^migrate_pages' trace_driver_case migration-hits

# The guest has printed the report, from the recorded paths.
leads_through_mesa() {
	export HFK_SYMBOL_PATH=$TOP/build/tests/bin
	expect_stacks 'stacks_for($cause)[0] | must(any(.[]; .object | test($library)) and all(.[]; .object | test("preload") | not)
		and any(.[]; .function == "main" and (.file | endswith("/upload.c"))); "\(.)") | true' \
		--arg cause "$1" --arg library "$2"
	expect_text report.txt ' main at upload.c:[0-9]+ '
}
long scenario stacks-gl with_stacks leads_through_mesa swap-in 'dri|gallium' run_upload swap

trace_without_stacks() {
	hfkread record -o capture.hfk -- callers one >truth.json
}

has_no_stacks() {
	expect_stacks 'stack_of($truths[0]) == null and all(.stalls[].causes[]; .stack == null)'
}
scenario stacks-off trace_without_stacks has_no_stacks
