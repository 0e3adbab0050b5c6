# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016,SC2154
# hfkmod under load, and its guards. workloads/device has most of the assertions.

# Declares a quick form. "make test" spares 6.12, whose scenarios take the longest.
quick() {
	[[ -z $full && $series == 6.12 ]] || "$@"
}

# Declares one of many rounds, which only one kernel has time for.
longest() {
	[ "$series" != 6.12 ] || long "$@"
}

# CHECK [ARGUMENT]. Shorter grace periods make a round cheap, and a missing wait more likely to show.
check_device() {
	[ "$boot" = steady ] || change_setting /sys/kernel/rcu_expedited 1
	device_checks "$@"
}

pass_on_figures() {
	grep '^measured: ' guest.log || true
}

# BOOT NAME CHECK [ARGUMENT]
device_scenario() {
	declare_scenario "$1" "$2" check_device pass_on_figures "${@:3}"
}

load_interrupter() {
	insmod "$MODULES-stress/interrupter.ko"
	defer rmmod interrupter
}

quick device_scenario lifecycle reload reloading 1
longest device_scenario lifecycle reload-long reloading 200

# hfkmod is loaded without the second CPU, too.
plug_cpu() {
	change_setting /sys/devices/system/cpu/cpu1/online 0
	rmmod hfkmod
	insmod "$MODULES/hfkmod.ko"
	check_device cpus "$1"
}
quick lifecycle_scenario hotplug plug_cpu pass_on_figures 2
longest lifecycle_scenario hotplug-long plug_cpu pass_on_figures 100

plug_drivers() {
	defer restore_test_driver
	unload_test_driver
	load_interrupter
	defer rmmod hesitant
	check_device drivers "$1"
	rmmod hesitant
}
quick lifecycle_scenario drivers-come-and-go plug_drivers pass_on_figures 1
longest lifecycle_scenario drivers-come-and-go-long plug_drivers pass_on_figures 20

toggle_trace_events() {
	mountpoint -q /sys/kernel/tracing || mount -t tracefs tracefs /sys/kernel/tracing
	check_device trace-events "$1"
}
long lifecycle_scenario events-come-and-go toggle_trace_events pass_on_figures 1
longest lifecycle_scenario events-come-and-go-long toggle_trace_events pass_on_figures 25

nest_writers() {
	load_interrupter
	check_device nesting "$1"
}
quick lifecycle_scenario nested-writers nest_writers pass_on_figures 100
longest lifecycle_scenario nested-writers-long nest_writers pass_on_figures 2000

# With the recorder that holds the probes, these are eight.
crowd_out_recorder() {
	export -f attempt
	check_device crowd 'attempt ninth hfkread record -o capture.hfk -- touch ran'
}

ninth_is_refused() {
	expect_text guest.log 'measured: 7 more sessions'
	expect_refusal ninth 1 'already has 8 sessions'
	[[ ! -e ran && ! -e capture.hfk ]]
	pass_on_figures
}
quick scenario eight-sessions crowd_out_recorder ninth_is_refused

quick device_scenario steady readers readers 1
longest device_scenario steady readers-long readers 30
longest device_scenario lifecycle readers-alone readers-alone 5

# JOBS, by a process that is not watched, so that there are no other events.
overflow_with_jobs() {
	local recorder
	sleep 1000 &
	kill -STOP $!
	defer kill -KILL $!
	hfkread record -o capture.hfk --ring-size 4K --no-calls -p $! 2>record.err &
	recorder=$!
	await grep -qs recording record.err
	kill -STOP $recorder
	device_checks jobs "$1"
	kill -INT $recorder
	kill -CONT $recorder
	wait $recorder
}

accounts_for_each_event() {
	expect_report '.capture | must(.events + .lost == 3 * $jobs and .lost > .events; "\(.)")
		| "measured: \(.events) written and \(.lost) lost of \(3 * $jobs)"' --argjson jobs "$1"
}
quick scenario loss-is-exact overflow_with_jobs accounts_for_each_event 1000
longest scenario loss-is-exact-long overflow_with_jobs accounts_for_each_event 100000

quick device_scenario steady misses misses

for check in opening mappings arguments; do
	quick device_scenario steady access-$check $check
done
quick device_scenario steady access-tails tails 200
longest device_scenario steady access-tails-long tails 5000
quick device_scenario steady access-drawn-arguments drawn-arguments 3
longest device_scenario steady access-drawn-arguments-long drawn-arguments 100
long device_scenario steady access-share share

start_under_limit() {
	make_cgroup opener
	echo 16M >"$CGROUP/memory.max"
	echo 0 >"$CGROUP/memory.swap.max"
	check_device charge "$CGROUP"
}
quick scenario access-charge start_under_limit pass_on_figures

# WORKLOADS TYPE..., where the types are those that must have been vetted.
vet_records() {
	make_cgroup vetted
	echo 6M >"$CGROUP/memory.max"
	echo 0 >"$CGROUP/memory.swap.max"
	export CGROUP
	check_device leaks "$1"
}

vetted_each_type() {
	local type
	for type in "${@:2}"; do
		grep -q "^types:.* $(sed -n "s/^\tHFK_RECORD_$type = \([0-9]*\).*/\1/p" \
			"$TOP/include/uapi/hfk_records.h")\\b" guest.log
	done
	pass_on_figures
}
quick scenario access-leaks vet_records vetted_each_type 'queues device-fault' \
	TASK MAPPING TIMELINE FENCE_{INIT,SIGNAL} PAGING WAKE FORK SERVICE MODULE FORMAT STACK \
	CALL RETURN LIBRARY
long scenario access-leaks-long vet_records vetted_each_type \
	'queues chain && driver_cases migration-hits && workload waits warm &&
		echo $$ >$CGROUP/cgroup.procs && trial sparse-file 16 touch' \
	FENCE_MEMBER {WAIT,SYNCOBJ}_{BEGIN,END} WORK_DONE LIMIT

list_descriptors() {
	ls /proc/self/fd >alone.txt
	hfkread run -o capture.hfk --call libc.so.6:getpid -- ls /proc/self/fd >recorded.txt
}

inherits_nothing() {
	grep -xE '[0-9]+' recorded.txt | diff alone.txt -
}
quick scenario access-descriptors list_descriptors inherits_nothing

meet_other_interface() {
	attempt other env LD_PRELOAD="$TOP/build/tests/bin/libother_interface.so" \
		hfkread record -o capture.hfk -- touch ran
}

refuses_other_interface() {
	expect_refusal other 1 'hfkmod has interface 2, and this hfk needs 1'
	[[ ! -e ran && ! -e capture.hfk ]]
}
quick scenario other-interface meet_other_interface refuses_other_interface

# Each of this tree's halves with the other half of the first release, which stress.mk builds.
RELEASED=$TOP/build/released
mix_releases() {
	PATH=$RELEASED/build/bin:$PATH in_folder old-reader trace staging swap
	defer insmod "$MODULES/hfkmod.ko"
	rmmod hfkmod
	insmod "$RELEASED/build/kmod/$(uname -r)/hfkmod.ko"
	defer rmmod hfkmod
	in_folder old-module trace staging swap
}

each_mix_works() {
	local mix
	for mix in old-reader old-module; do
		in_folder $mix expect_report 'lossless | only_stall | matches($truth; "swap-in"; "staging"; "cpu"; 80)'
	done
}
[ -f "$RELEASED/build/kmod/${release:-$(uname -r)}/hfkmod.ko" ] ||
	skips+=('.* other-release # it takes the history, and a kernel that the first release builds for')
long lifecycle_scenario other-release mix_releases each_mix_works

long device_scenario steady probes probes /tmp
long device_scenario lifecycle probes-spreading spreading /tmp

probe_on_fuse() {
	modprobe fuse
	mkdir /tmp/served /tmp/fuse
	bindfs /tmp/served /tmp/fuse
	defer umount /tmp/fuse
	check_device fuse /tmp/fuse
}
long lifecycle_scenario probes-on-fuse probe_on_fuse pass_on_figures
