# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# Guests with 16 CPUs, and with 2 of 256.

copy_on_each_cpu() {
	[ "$(nproc)" = 16 ]
	trace_calls --calls breakpoints -- bash -c \
		'for cpu in {0..15}; do taskset -c $cpu neighbours start 20 & done; wait'
	in_folder swap trace staging swap
}

sees_each_cpu() {
	expect_calls 'lossless | must(($truths | length) == 16 and .capture.watched_calls == 16 * 20; "\(.capture)") | true'
	[ "$(hfkread events capture.hfk | awk '/cuCtxSynchronize/ { print $2 }' | sort -u | wc -l)" = 16 ]
	in_folder swap expect_report 'only_stall | matches($truth; "swap-in"; "staging"; "cpu"; 70)'
}
long declare_scenario many-cpus many-cpus copy_on_each_cpu sees_each_cpu

free_kib() {
	awk '$1 == "MemAvailable:" { print $2 }' /proc/meminfo
}

record_with_offline_cpus() {
	local recorder before
	[ "$(</sys/devices/system/cpu/possible)" = 0-255 ]
	before=$(free_kib)
	hfkread record -o idle.hfk 2>record.err &
	recorder=$!
	await grep -qs recording record.err
	echo $(((before - $(free_kib)) / 1024)) >taken.txt
	kill $recorder
	wait $recorder
	trace staging swap
}

# Default rings for all would take a gigabyte.
takes_little_memory() {
	echo "measured: $(<taken.txt) MiB"
	[ "$(<taken.txt)" -lt 64 ]
	expect_report 'only_stall | matches($truth; "swap-in"; "staging"; "cpu"; 70)'
}
long declare_scenario possible-cpus possible-cpus record_with_offline_cpus takes_little_memory
