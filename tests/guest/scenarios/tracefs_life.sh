# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# The tracefs backend as a guest in a shared place: what it leaves, what it refuses, when it is chosen.

change_probes() {
	echo "$1" >>"$TRACEFS/kprobe_events"
}

# Idle ones, which nothing but their names protects.
add_other_users() {
	local name
	for name in theirs hfkread_0123456789abcdef0; do
		mkdir "$TRACEFS/instances/$name"
		defer rmdir "$TRACEFS/instances/$name"
		change_probes "p:${name}_probes/open chrdev_open"
		defer change_probes "-:${name}_probes/open"
	done
}

# NAME. Sets $recorder.
start_on_tracefs() {
	hfkread record --backend tracefs --ring-size 64K -o "$1.hfk" -p 1 2>"$1.err" &
	recorder=$!
	await grep -qs recording "$1.err"
}

kill_and_record_again() {
	local recorder
	mount_tracefs
	add_other_users
	describe_tracefs >before.txt
	start_on_tracefs killed
	kill -KILL "$recorder"
	wait "$recorder" || true
	describe_tracefs >killed.txt
	start_on_tracefs live
	describe_tracefs >live.txt
	# This one sweeps too, from a namespace in which the live one has no pid.
	unshare --pid --fork --mount-proc hfkread record --no-calls -o module.hfk -- true
	describe_tracefs >swept.txt
	kill -TERM "$recorder"
	wait "$recorder"
	describe_tracefs >after.txt
}

leaves_it_as_it_was() {
	local killed
	killed=$(grep -m 1 -xE 'hfkread_[0-9a-f]{16}' killed.txt)
	grep -q "^kprobe_events:.*$killed.* handle_mm_fault" killed.txt
	grep -qx "instances/$killed/tracing_on:0" killed.txt
	[ "$(grep -c "$killed" live.txt)" = 0 ]
	grep -q '^kprobe_events:r4096:hfkread_.* handle_mm_fault' live.txt
	diff live.txt swept.txt
	diff before.txt after.txt
	hfkread report --json live.hfk | jq -e '.capture | .source == "tracefs" and (.truncated | not)'
	hfkread report --json module.hfk | jq -e '.capture.source == "module"'
}
quick_on_6_12 lifecycle_scenario tracefs-clean-up kill_and_record_again leaves_it_as_it_was

run_without_the_module() {
	rmmod hfkmod
	defer insmod "$MODULES/hfkmod.ko"
	share_hfkread
	cp /proc/mounts before.txt
	attempt doctor hfkread doctor
	attempt run hfkread run --json -- workload staging swap 2
	cp /proc/mounts after.txt
	attempt stacks hfkread record --stacks -- touch ran
	attempt call hfkread record --call libc.so.6:memcpy -- touch ran
	attempt large hfkread record --backend tracefs --ring-size 256M -- touch ran
	attempt nobody as_nobody /usr/local/bin/hfkread record --backend tracefs -o /dev/null -- true
	attempt nobodys-doctor as_nobody /usr/local/bin/hfkread doctor
	attempt namespace unshare --pid --fork --mount-proc hfkread record -- touch ran
	mount_tracefs
	ls "$TRACEFS/instances" >left.txt
	cat "$TRACEFS/kprobe_events" >>left.txt
}

falls_back_or_says_why_not() {
	expect_text doctor.out 'tracefs would record'
	expect_status run 0
	expect_text run.err 'hfkmod is not there, so tracefs stands in'
	grep '^{' run.err >truth.json
	expect_json run.out 'must(.capture.source == "tracefs"; "\(.capture)") | only_stall
		| matches($truth; "swap-in"; "staging"; "cpu"; 80)'
	diff before.txt after.txt
	expect_refusal stacks 1 'modprobe hfkmod.*stacks cannot be recorded through tracefs'
	expect_refusal call 1 'calls cannot be traced through tracefs'
	expect_refusal large 1 'quarter of the memory'
	expect_refusal nobody 1 'no permission to use tracefs'
	expect_text nobodys-doctor.out 'tracefs CANNOT RECORD: no permission'
	expect_refusal namespace 1 "the host's pids"
	[[ ! -e ran && ! -e capture.hfk && ! -s left.txt ]]
}
long lifecycle_scenario tracefs-fallback run_without_the_module falls_back_or_says_why_not
