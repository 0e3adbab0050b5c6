# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016,SC2154
# Causes, links, and the shapes of program that must not be blamed. On vgem and the test driver.

# A remedy that each cause must have. remedies.sh applies them.
declare -gA REMEDIES=(
	[swap-in]=lock [file-read]=read-ahead [file-map]=map-ahead [first-touch]=touch-ahead
	[copy-on-write]='fork-first|map-read-only' [huge-page]=small-pages
	[device-map]=reuse-gpu-buffers [userfaultfd]=serve-more
)

# SHAPE BUFFER MIB CAUSE LINK VIA PERCENT MAPPING. Where faults wait for I/O, paging must come to
# 80% of the copy's time. A minor fault is so short that its exception and the probe, which lie
# outside it, weigh more. Its floor is a tenth below what it gets, and tracefs's dearer probes take
# a third off that.
stalls() {
	local percent=$7
	[[ $boot != counted || -z ${through_tracefs:-} ]] || percent=$((percent * 2 / 3))
	expect_report '(.findings | leading($cause) | must(.cause == $cause and .mapping == $mapping
			and .pid == $truth.pid and any(.remedies[]; .id | test("^(\($remedy))$")); "wrong finding: \(.)")
			| must(.gain_max_ns >= 0.9 * .ns; "a fix gives back too little: \(.)")) as $_
		| only_stall | must(.causes[0].mapping == $mapping; "wrong mapping: \(.causes[0])")
		| matches($truth; $cause; $link; $via; $percent)' --arg cause "$4" --arg link "$5" \
		--arg via "$6" --argjson percent "$percent" --arg mapping "${8:-[anon]}" \
		--arg remedy "${REMEDIES[$4]}"
}

stall() {
	scenario "$1" trace stalls "${@:2}"
}

minor_stall() {
	counted_scenario "$1" trace stalls "${@:2}"
}

file=/run/hfk/disk/weights.bin
minor_stall swap-cache staging swap-cache 4 swap-in staging cpu 55
long minor_stall huge-after-read staging huge-after-read 8 first-touch staging cpu 72
minor_stall after-fork staging forked 8 copy-on-write staging cpu 40
stall gup populate swap 2 swap-in staging pin 80
long stall submit-pin pin swap 2 swap-in submit pin 80
stall submit-hmm hmm swap 2 swap-in submit hmm 80
minor_stall submit-private-file pin private-file 4 copy-on-write submit pin 80 $file
minor_stall submit-untouched hmm untouched 8 first-touch submit hmm 80
minor_stall submit-cached-file pin cached-file 16 file-map submit pin 80 $file
stall producer-thread producer-thread swap 2 swap-in producer cpu 80
long stall producer-process producer-process swap 2 swap-in producer cpu 80
long stall signaller-thread signaller-thread swap 2 swap-in execution cpu 80
stall signaller-process signaller-process swap 2 swap-in execution cpu 80
stall under-mutex under-mutex swap 2 swap-in producer cpu 80
stall back-off back-off swap 2 swap-in staging cpu 80
stall fsync fsync swap 2 swap-in staging cpu 80
stall own-then-mutex own-then-mutex swap 2 swap-in staging cpu 80
stall producer-chain chain swap 2 swap-in producer cpu 80
stall producer-pipe pipe swap 3 swap-in producer cpu 80
stall hand-over hand-over swap 2 swap-in producer cpu 80

trace_throttled_writes() {
	local ratio
	ratio=$(</proc/sys/vm/dirty_ratio)
	echo $((1 << 20)) >/proc/sys/vm/dirty_bytes
	trace staging shared-file 16
	echo "$ratio" >/proc/sys/vm/dirty_ratio
}

# The faults that were not throttled are file-map, so writeback need not hold 90%.
blames_writeback() {
	expect_report 'only_stall | must(all(.causes[]; .cause != "file-read"); "\(.causes)")
		| must(any(.causes[]; .cause == "file-write" and .ns > 10e6); "\(.causes)")
		| "measured: \(.paging_ns | share_of($truth.wall_ns; 55))"'
}
scenario file-write trace_throttled_writes blames_writeback

# SHAPE BUFFER MIB JOBS. The paging must be in the capture, or the silence would prove nothing.
no_stalls() {
	expect_report 'no_stall($jobs)
		| must($truth.faults == 0 or .capture.uncharged_ns - .capture.startup_ns > 1e6;
			"the paging was not recorded: \(.capture)")
		| "measured: \($truth.faults) faults off the path, \(.capture.charged_ns | ms) ms charged"' \
		--argjson jobs "$4"
}

scenario warm trace no_stalls staging warm 4 2
scenario idle-then-warm trace no_stalls idle untouched 4 2
scenario before-mutex-3 trace no_stalls before-mutex-3 untouched 4 3
scenario before-mutex-30 trace no_stalls before-mutex-30 untouched 4 3
scenario hidden-by-worker trace no_stalls hidden-by-worker untouched 4 2

slow_but_not_paging() {
	no_stalls "$@"
	expect_report 'must(all(.findings[]; .cause != "swap-in" or .gain_ns < 10e6); "\(.findings)")
		| .slow | length == 1 and .[0].end_ns - .[0].submit_ns >= 300e6'
	hfkread report capture.hfk >report.txt
	expect_text report.txt 'Slow, but not host paging'
	expect_fences '.fences[1] | must(.paging_ns < 1e6; "charged: \(.)")
		| any(.faults[]; (.charged | not) and .tid == $truth.tid and .ns > 10e6)'
}

scenario bystander-thread trace slow_but_not_paging bystander-thread swap 2 2
long scenario bystander-process trace slow_but_not_paging bystander-process swap 2 2
scenario interrupt trace slow_but_not_paging interrupt untouched 4 3

trace_with_model() {
	make_model
	trace "$@"
}

# The disk's interrupt wakes the reader from the pager's CPU time, which makes the pager no waker.
is_charged_only_its_reads() {
	expect_report 'lossless | must(.rings | sum(.jobs) == 9; "\(.rings)")
		| must(all(.stalls[].causes[]; .pid != $truth.pid); "the pager was blamed: \(.stalls)")
		| must(.capture.uncharged_ns - .capture.startup_ns > 1e6; "no paging: \(.capture)")
		| must(all(.stalls[]; .causes[0] | .via == "read" and .mapping == $model); "\(.stalls)")
		| "measured: \($truth.faults) faults off the path, 0 ms of them charged"' --arg model "$MODEL"
}
scenario disk-interrupt trace_with_model is_charged_only_its_reads disk-interrupt untouched 4

is_unproven() {
	expect_report 'no_stall(2) | in_state("possible") | leads(.possible; "swap-in"; "[anon]")
		| must(.possible[0].reason == "spin"; "\(.possible)") | .unproven[0]
		| must(.tid == $truth.tid and .cause == "swap-in"; "\(.) for \($truth)")
		| "measured: \(.ns | share_of($truth.wall_ns; 80)) unproven"'
}
scenario spinning-submitter trace is_unproven spin swap 2
scenario poll-1 trace is_unproven poll-1 swap 2
scenario poll-20 trace is_unproven poll-20 swap 2

ring_was_busy() {
	expect_report 'given($truth.wall_ns < 1.9e9; "the paging outlasted the long job")
		| only_stall | must(.starved_ns == 0; "the ring was idle: \(.)")
		| "measured: \(.paging_ns | share_of($truth.wall_ns; 80)), all behind a busy ring"'
}
scenario busy-ring trace ring_was_busy busy-ring swap 1
