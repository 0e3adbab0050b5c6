# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# Programs that are hard on a tracer give the same results with a monitor as without.
# shellcheck source=tests/guest/scenarios/monitor.bash
. "$TOP/tests/guest/scenarios/monitor.bash"

harm_stress-ng() {
	local stressor
	for stressor in fault fork vfork mmap mremap madvise mprotect mlock userfaultfd pthread sigsegv dynlib; do
		stress-ng --temp-path /tmp --verify --$stressor 1 --$stressor-ops 4 --timeout 4 2>&1 |
			grep -oE '(un)?successful run completed|fail:.*'
	done
}

harm_valgrind() {
	valgrind --error-exitcode=9 --undef-value-errors=no neighbours start 3 2>&1 |
		grep -oE 'ERROR SUMMARY: [0-9]+ errors|"was_probed": *[01]'
}

harm_gdb() {
	gdb -nx -batch -ex 'set breakpoint pending on' -ex 'break cuCtxSynchronize' -ex run -ex finish \
		-ex 'hbreak cuCtxSynchronize' -ex 'delete 1' -ex continue -ex 'delete 2' -ex continue \
		--args neighbours start 3 2>&1 | grep -oE '^Breakpoint [0-9],|^Value returned.*|exited normally|SIG[A-Z]+'
}

harm_strace() {
	strace -f -e trace=%file,%process,%signal neighbours start 3 2>&1 >/dev/null | grep -oE '^(\w+\(|[-+]{3} .*)'
}

# Go moves its stacks, and preempts with signals.
harm_go() {
	gofmt "$(dirname "$(realpath "$(command -v gofmt)")")"/../src/net/http/server.go | sha256sum
}

# The guest has no other process that is worth killing.
harm_oom-killer() {
	local status=0
	swapoff -a
	(
		echo 1000 >/proc/self/oom_score_adj
		exec tail /dev/zero
	) || status=$?
	echo "ended by $(kill -l $status)"
	neighbours start 1 >/dev/null && echo 'the next program runs'
}

with_and_without_monitor() {
	export LD_LIBRARY_PATH=$RUNTIME
	"harm_$1" >alone.txt
	start_monitor hfkread monitor --all
	"harm_$1" >monitored.txt
	scrape
	stop_monitor
}

# NAME PATTERN, which shows that the program did its work.
has_same_results() {
	expect_text alone.txt "$2"
	diff alone.txt monitored.txt
	expect_text metrics.txt 'hfk_events_total [1-9]'
}
long declare_scenario harm harm-stress-ng with_and_without_monitor has_same_results stress-ng '^(successful run completed ){12}$'
long declare_scenario harm harm-valgrind with_and_without_monitor has_same_results valgrind 'was_probed.*SUMMARY: 0 errors'
long declare_scenario harm harm-gdb with_and_without_monitor has_same_results gdb 'Breakpoint 1,.*Breakpoint 2, exited normally'
long declare_scenario harm harm-strace with_and_without_monitor has_same_results strace 'execve.*exited with 0'
long declare_scenario harm harm-go with_and_without_monitor has_same_results go '^[0-9a-f]{64}'
long declare_scenario harm harm-oom-killer with_and_without_monitor has_same_results oom-killer 'ended by KILL the next'
