# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# A pid or an address that comes to stand for something else while a job is being prepared.

trace_identity() {
	make_model
	hfkread record -o capture.hfk -- identity "$1" >truth.json
}

# The first spell of paging is in the capture, and only the second is charged.
only_the_second_is_charged() {
	expect_charges 'lossless | must($truth.pid == $truths[1].pid; "the pid changed")
		| must(.capture.uncharged_ns >= $truth.wall_ns / 10; "the first paging is missing")
		| [.stalls[] | select(.pid == $truth.pid and .submit_ns > $truths[1].begin_ns)]
		| must(length == 1 and .[0].begin_ns > ($truth | end_ns) and .[0].thread == "second"; "\(.)")
		| [.[0].causes[] | select(in_buffer($truths[1]))]
		| must((sum(.faults) - $truths[1].faults | fabs) <= 4; "\(.) for \($truths[1])")
		| "measured: \(sum(.faults)) of \($truths[1].faults) faults, none of \($truth.faults) before"'
}
scenario reused-pid trace_identity only_the_second_is_charged pid

says_the_path_was_cut() {
	only_the_second_is_charged
	expect_report '.stalls[0].inexact and any(.capture.blind_spots[]; test("led back to an exec"))'
}
scenario exec-on-path trace_identity says_the_path_was_cut exec

# Each entry lies within the range that the buffer had when it faulted.
each_buffer_keeps_its_faults() {
	expect_charges 'lossless | [.stalls[].causes[]] as $causes
		| [$truths, ["[anon]", "[anon]", $file]] | transpose[] as [$spell, $name]
		| $causes | map(select(in_buffer($spell) and .mapping == $name))
		| must((sum(.faults) - $spell.faults | fabs) <= 4 and all(.[]; (.address | number) + .length
			<= $spell.address + $spell.length); "\($causes) for \($spell)") | true' \
		--arg file /run/hfk/disk/weights.bin
}
scenario mremap-on-path trace_identity each_buffer_keeps_its_faults mremap
