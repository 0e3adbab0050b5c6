# SPDX-License-Identifier: GPL-2.0
# What scenarios share.

# $1 is the function, and $2 its log. Sets $result, since testing a status disarms "set -e".
run_logged() {
	local function=$1 log=$2
	shift 2
	set +e
	(
		set -eE
		trap 'echo "failed: $BASH_COMMAND" >&2' ERR
		"$function" "$@"
	) >"$log" 2>&1
	result=$?
	set -e
}

# NAME LOG, after run_logged. A line "measured: ..." in the log joins the verdict.
# "part: ok NAME" and "part: FAIL NAME" are results of their own.
print_result() {
	sed -n -e "s|^part: ok |ok   $1/|p" -e "s|^part: FAIL |FAIL $1/|p" "$2"
	if [ "$result" = 0 ]; then
		echo "ok   $1$(sed -n 's/^measured: /; /p' "$2" | tr -d '\n' | sed 's/^;/:/')"
	else
		echo "FAIL $1, in ${PWD#"$TOP"/}"
		tail -n 25 "$2" | cut -c 1-600 | sed 's/^/     /'
	fi
}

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

# In the guest: runs a command that may fail, and keeps NAME.out, NAME.err and NAME.status.
attempt() {
	local name=$1 status=0
	shift
	"$@" >"$name.out" 2>"$name.err" || status=$?
	echo $status >"$name.status"
}

# In the guest: waits until a command succeeds.
await() {
	local tries
	for ((tries = 0; tries < 300; tries++)); do
		if "$@"; then
			return
		fi
		sleep 0.1
	done
	return 1
}

# Applies a jq filter to FILE, with expect.jq, the first line of the truth as $truth and all of it
# as $truths. A result of false fails too.
expect_json() {
	local file=$1 filter=$2 truth=truth.json
	shift 2
	[ -f $truth ] || truth=/dev/null
	jq -er -L "$TOP/tests/support" -L "$TOP/tests/guest/scenarios" --slurpfile truths $truth "$@" \
		"include \"expect\"; \$truths[0] as \$truth | $filter" "$file"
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

# Of a paragraph, wherever its lines break.
expect_text() {
	if ! tr -s '\n ' ' ' <"$1" | grep -qE -- "$2"; then
		echo "$1 lacks '$2':"
		cat "$1"
		return 1
	fi
}

expect_status() {
	if [ "$(<"$1.status")" != "$2" ]; then
		echo "$1 exited with $(<"$1.status"), not $2:"
		cat "$1.err"
		return 1
	fi
}

# NAME STATUS PATTERN: one line on stderr, with the cause and then a next step.
expect_refusal() {
	expect_status "$1" "$2"
	expect_text "$1.err" "^hfkread: .*$3"
	expect_text "$1.err" '; .'
	[ "$(wc -l <"$1.err")" = 1 ]
}

# For a scenario whose guest side holds the assertions.
nothing_more() {
	:
}
