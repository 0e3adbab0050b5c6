# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# top and monitor while they record. tests/host has all that a replay can show.
# shellcheck source=tests/guest/scenarios/monitor.bash
. "$TOP/tests/guest/scenarios/monitor.bash"

# NAME COMMAND: in a terminal of 80 by 24.
start_terminal() {
	tmux -f /dev/null new-session -d -s "$1" -x 80 -y 24 "trap : INT; $2; echo status \$?; sleep 100"
	defer tmux kill-session -t "$1"
}

# NAME PATTERN: keeps the screen in NAME.txt.
screen_shows() {
	tmux capture-pane -p >"$1.txt"
	grep -qE -- "$2" "$1.txt"
}

# MS, of the workload's own time.
expect_most_of_truth() {
	expect_json truth.json '$ms * 1e6 | share_of($truth.wall_ns; 80)' \
		--argjson ms "${1//,/}"
}

monitor_a_stall() {
	mkdir captures
	start_monitor hfkread monitor --dir captures --trigger 50ms --after 0
	workload staging swap 2 >truth.json
	await has_metric 'hfk_captures_total{result="saved"} 1'
	stop_monitor
}

monitor_saw_the_stall() {
	local seconds
	seconds=$(sed -n 's/^hfk_paging_seconds_total{process="workload",cgroup="\/",cause="swap-in"} //p' metrics.txt)
	cp captures/hfk-*.hfk capture.hfk
	expect_report '(.findings | map(select(.cause == "swap-in")) | sum(.ns)) as $ns
		| must($ns == ($seconds * 1e9 | round); "\($ns) ns were saved, and \($seconds) s served")
		| only_stall | matches($truth; "swap-in"; "staging"; "cpu"; 80)' --argjson seconds "$seconds"
	expect_text metrics.txt 'hfk_lost_events_total 0 .*hfk_source_attached\{source="paging"\} 1'
}

served_and_saved() {
	expect_text monitor.err 'serving http://127.0.0.1:9471/metrics hfkread: saved'
	expect_capabilities 200000 # CAP_SYS_ADMIN
	monitor_saw_the_stall
}
quick_on_6_12 scenario monitor monitor_a_stall served_and_saved

# With no privilege left, and with a folder that is full and then gone.
monitor_through_trouble() {
	local folder=/tmp/small
	mkdir -p $folder
	mount -t tmpfs -o size=256k,uid=nobody tmpfs $folder
	start_monitor hfkread monitor --user nobody --no-calls --dir $folder --after 0 --spacing 0
	attempt twice hfkread monitor
	cat /dev/zero >$folder/filler || true
	kill -USR1 $monitor
	await has_metric 'hfk_captures_total{result="failed"} 1'
	[ "$(ls $folder)" = filler ]
	rm $folder/filler
	workload staging swap 2 >truth.json
	kill -USR1 $monitor
	await has_metric 'hfk_captures_total{result="saved"} 1'
	stat -c '%U %a' $folder/* >owner.txt
	cp -r $folder captures
	umount $folder
	rmdir $folder
	kill -USR1 $monitor
	await has_metric 'hfk_captures_total{result="failed"} 2'
	stop_monitor
}

went_on_recording() {
	monitor_saw_the_stall
	expect_capabilities 0
	expect_text status.txt 'Uid:.65534.65534.65534'
	[ "$(<owner.txt)" = 'nobody 600' ]
	expect_refusal twice 1 '127.0.0.1:9471: Address already in use'
	expect_text monitor.err 'No space left on device; make room.*saved.*No such file or directory'
}
long scenario monitor-trouble monitor_through_trouble went_on_recording

# A library that is loaded after the monitor has given up all but one capability.
monitor_calls() {
	start_monitor hfkread monitor --user nobody
	upload swap >truth.json
	await has_metric 'hfk_paging_seconds_total{process="upload",.*cause="swap-in"} [1-9]'
	stop_monitor
}

served_the_call() {
	local seconds
	seconds=$(sed -n 's/^hfk_paging_seconds_total{process="upload",.*cause="swap-in"} //p' metrics.txt)
	expect_text metrics.txt 'hfk_job_latency_seconds_count\{driver="gl"[^}]*\} 6 '
	expect_json truth.json '$seconds * 1e9 | "measured: \(share_of($truths[5].wall_ns; 80))"' \
		--null-input --argjson seconds "$seconds"
}
long lifecycle_scenario monitor-calls monitor_calls served_the_call

monitor_through_tracefs() {
	install -d -o nobody /tmp/captures
	start_monitor hfkread monitor --backend tracefs --user nobody --dir /tmp/captures \
		--trigger 50ms --after 0
	workload staging swap 2 >truth.json
	await has_metric 'hfk_captures_total{result="saved"} 1'
	stop_monitor
	cp -r /tmp/captures .
	mkdir /tmp/tracing
	mount -t tracefs tracefs /tmp/tracing
	defer umount /tmp/tracing
	cat /tmp/tracing/kprobe_events >left.txt
	ls /tmp/tracing/instances >>left.txt
}

tracefs_served() {
	expect_capabilities 80002 # CAP_SYS_PTRACE and CAP_DAC_OVERRIDE
	[ ! -s left.txt ]
	expect_text metrics.txt 'backend="tracefs"'
	cp captures/hfk-*.hfk capture.hfk
	expect_report 'must(.capture.source == "tracefs"; "\(.capture)")
		| only_stall | matches($truth; "swap-in"; "staging"; "cpu"; 80)'
	expect_most_of_truth "$(awk '/^hfk_host_paging.*swap-in/ { print $2 * 1000 }' metrics.txt)"
}
long lifecycle_scenario monitor-tracefs monitor_through_tracefs tracefs_served

top_on_a_stall() {
	start_terminal top 'hfkread top --interval 250ms'
	await screen_shows idle 'no GPU work'
	workload staging swap 2 >truth.json
	await screen_shows processes 'swap-in +workload'
	tmux send-keys Enter
	await screen_shows stalls 'swap-in, staging'
	tmux send-keys q
	await screen_shows end '^status 0'
}

top_showed_it() {
	expect_most_of_truth "$(awk -v pid="$(jq .pid truth.json)" '$1 == pid { print $5 }' processes.txt)"
	expect_text stalls.txt 'workload [0-9]+ has had 1 stall.* in \[anon\] 0x[0-9a-f]+, 2 MiB'
}
long scenario top top_on_a_stall top_showed_it

lines_and_progress() {
	local top
	start_terminal record 'hfkread record -o capture.hfk'
	hfkread top --interval 250ms >lines.txt &
	top=$!
	await grep -qs '^At' lines.txt
	workload staging swap 2 >truth.json
	await grep -q 'swap-in *workload' lines.txt
	kill $top
	wait $top
	await screen_shows during '^hfkread: [0-9]+ s, [1-9][0-9]* events, 0 lost$'
	tmux send-keys C-c
	await screen_shows after 'saved [0-9]+ events'
}

lines_and_progress_show() {
	expect_most_of_truth "$(awk '/swap-in +workload/ { print $5 }' lines.txt)"
	[ "$(grep -c ' s, ' after.txt)" = 0 ]
}
long scenario top-lines lines_and_progress lines_and_progress_show
