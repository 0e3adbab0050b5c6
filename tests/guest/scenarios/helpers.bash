# SPDX-License-Identifier: GPL-2.0
# What scenarios share.
# shellcheck source=tests/support/checks.bash
. "$TOP/tests/support/checks.bash"

# In the guest: records a workload, which prints its ground truth.
trace() {
	hfkread record -o capture.hfk -- workload "$1" "$2" "${3:-4}" >truth.json
}

# In the guest: runs a command when the scenario ends, however it does. The latest runs first.
defer() {
	deferred="$(printf '%q ' "$@") || true; ${deferred:-}"
	# shellcheck disable=SC2064 # the list as it is now
	trap "$deferred" EXIT
}

# FOLDER COMMAND...
in_folder() {
	mkdir -p "$1"
	(cd "$1" && "${@:2}")
}

write_setting() {
	echo "$2" >"$1"
}

# Of a file that lists choices, the one in brackets.
read_setting() {
	local value
	value=$(<"$1")
	value=${value#*[}
	echo "${value%]*}"
}

# In the guest: FILE VALUE, until the scenario ends.
change_setting() {
	defer write_setting "$1" "$(read_setting "$1")"
	write_setting "$@"
}

# In the guest, which otherwise loads each program at the same addresses.
randomise_addresses() {
	change_setting /proc/sys/kernel/randomize_va_space 2
}

# In the guest: the file that the buffer "model" maps, of at least that many MiB.
MODEL=/run/hfk/disk/model.bin
MODEL_MIB=6
make_model() {
	local mib=${1:-$MODEL_MIB}
	[[ -f $MODEL && $# = 0 ]] || dd if=/dev/zero of=$MODEL bs=1M count="$mib" conv=fsync status=none
}

# In the guest: makes the cgroup NAME for this scenario, and sets $CGROUP to its folder.
make_cgroup() {
	CGROUP=/sys/fs/cgroup/$1
	mkdir "$CGROUP"
	defer rmdir "$CGROUP"
}

# In the guest: records a command, which runs in $CGROUP.
trace_in_cgroup() {
	# shellcheck disable=SC2016 # for the inner shell
	hfkread record -o capture.hfk -- sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$CGROUP" "$@" \
		>truth.json
}

TRACEFS=/sys/kernel/tracing

mount_tracefs() {
	mountpoint -q $TRACEFS && return
	mount -t tracefs tracefs $TRACEFS
	defer umount $TRACEFS
}

# perf and trace-cmd may have mounted it, and leave it so.
mount_debugfs() {
	mountpoint -q /sys/kernel/debug && return
	mount -t debugfs debugfs /sys/kernel/debug
	defer umount -l /sys/kernel/debug
}

describe_tracefs() (
	cd $TRACEFS || return
	shopt -s nullglob
	ls instances
	grep '' /dev/null kprobe_events error_log set_event set_event_pid tracing_on trace_clock \
		trace_options instances/*/{set_event,tracing_on,buffer_size_kb}
)

as_nobody() {
	setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"
}

# In the guest: a copy that every user may run, wherever the checkout lies.
share_hfkread() {
	install -m 755 "$INSTALLED/usr/bin/hfkread" /usr/local/bin
}

expect_report() {
	hfkread report --json capture.hfk >report.json
	expect_json report.json "$@"
}

# Of a report that lists every job that was charged anything.
expect_charges() {
	hfkread report --json --min-stall 1ns capture.hfk >charges.json
	expect_json charges.json "$@"
}

expect_fences() {
	hfkread fences --json capture.hfk >fences.json
	expect_json fences.json "$@"
}

# For a scenario whose guest side holds the assertions.
nothing_more() {
	:
}
