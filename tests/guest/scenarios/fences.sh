# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# The plain views, and the names in them.

# A wait in the driver, one on a binary syncobj, and one on a point of a timeline.
has_waiters() {
	expect_fences '[.fences[] | select(.driver == "timergpu")] as $fences
		| must($fences | map(.waiters[].kind) == ["fence", "syncobj", "syncobj"]; "\($fences)")
		| all(range(3); $fences[.] as $fence | $truths[.] as $wait | $fence.waiters[0]
			| must(.tid == $wait.tid and .waits == 1 and (.unfinished | not)
				and .ns >= 0.8 * $wait.wall_ns and .ns <= $wait.wall_ns
				and $fence.lifetime_ns >= 300e6 and $fence.lifetime_ns <= $wait.wall_ns;
				"\($fence) for \($wait)"))'
	hfkread fences capture.hfk >fences.txt
	expect_text fences.txt 'signalled after 3.. ms, by an interrupt waited .* on a syncobj'
}
scenario waits trace has_waiters waits warm

marks_charged() {
	expect_fences '.fences[1] | .faults | map(select(.cause == "swap-in"))
		| must(all(.charged and .link == "execution"); "\(.)")
		| sum(.faults) == $truth.faults'
	hfkread events capture.hfk >events.txt
	[ "$(grep -c ' fence-init .*driver=vgem timeline=unbound' events.txt)" = 2 ]
	grep -v '^#' events.txt | sort -c -s -n -k1,1
}
scenario fences-charged trace marks_charged signaller-thread swap 4

# By the time of the report, the process has long exited and its file is gone.
trace_odd_names() {
	local file=$'/run/hfk/disk/w\e[1m\n"\xfe é.bin'
	WORKLOAD_FILE=$file trace renamed cold-file 2
	rm "$file"
}

keeps_names() {
	expect_report 'only_stall | must(.comm == "odd \"\u001b[31m\\xff"
		and .causes[0].mapping == "/run/hfk/disk/w\u001b[1m\n\"\\xfe é.bin"; "\(.)")'
	for view in report fences events; do
		hfkread $view capture.hfk >$view.txt
		expect_text $view.txt 'odd "\\x1b\[31m\\xff'
		expect_text $view.txt 'w\\x1b\[1m\\x0a"\\xfe'
		[ "$(grep -c $'\e' $view.txt)" = 0 ]
	done
}
scenario odd-names trace_odd_names keeps_names
