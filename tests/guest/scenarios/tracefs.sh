# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# Other files' scenarios again, with their own checks, through tracefs. Each attaches its probes.

# GUEST CHECK ARGUMENT...
record_through_tracefs() {
	mkdir -p /tmp/tracefs
	printf '#!/bin/bash\nexec %q "$1" --backend tracefs "${@:2}"\n' "$(command -v hfkread)" \
		>/tmp/tracefs/hfkread
	chmod +x /tmp/tracefs/hfkread
	PATH=/tmp/tracefs:$PATH
	"$1" "${@:3}"
}

judge_as_on_the_module() {
	local through_tracefs=1
	"$2" "${@:3}"
	[ ! -e capture.hfk ] || expect_report '.capture.source == "tracefs"
		and any(.capture.blind_spots[]; test("through tracefs"))'
}

declare_on_tracefs() {
	local declare=lifecycle_scenario when=long
	[ "$boot" != counted ] || declare=counted_scenario
	local action=$outer_action boot=$outer_boot pattern=$outer_pattern
	[[ ! $1 =~ ^(swap-cache|producer-thread|signaller-process|bystander-thread)$ ]] ||
		when=quick_on_6_12
	$when $declare "tracefs-$1" record_through_tracefs judge_as_on_the_module "${@:2}"
}

# FILE PATTERN. It reads FILE as "run" does, and declares each scenario that matches anew.
again_on_tracefs() {
	local outer_action=$action outer_boot=$boot outer_pattern=$pattern
	local action=declare_on_tracefs boot pattern=$2
	for boot in steady lifecycle counted; do
		# shellcheck disable=SC1090
		. "$here/scenarios/$1"
	done
}

again_on_tracefs blame.sh .
# Not mmap-lock, which it does not see, nor memory-max and -high, whose cgroup it cannot name.
again_on_tracefs causes.sh '^(swap.*|file-.*|userfaultfd|huge-page|first-touch|copy-on-write|device-map|reclaim|compaction|migration|numa)$'
again_on_tracefs command.sh '^watch-'
again_on_tracefs containers.sh '^no-such-cgroup$'
again_on_tracefs identity.sh .
again_on_tracefs module.sh '^loss-is-reported$'
# Not the dependencies, whose paging is a worker's.
again_on_tracefs scheduler.sh '^(scheduler-jobs|pinning-.*)$'
again_on_tracefs gl.sh '^gl-(swapped|healthy-fences)$'

# The module's check also wants each container's own pid, cgroup and paths.
finds_both_containers() {
	local name
	for name in early late; do
		cp $name.json truth.json
		expect_report 'lossless | must(.stalls | length == 2; "\(.stalls)")
			| .stalls | map(select(.pid == $pid))[0]
			| matches($truth + {pid: $pid, tid: $pid}; "file-read"; "staging"; "cpu"; 80)' \
			--argjson pid "$(<$name.pid)"
	done
}
long lifecycle_scenario tracefs-cgroup record_through_tracefs judge_as_on_the_module \
	record_from_host finds_both_containers
