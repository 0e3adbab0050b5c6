# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# Programs that submit in a loop: frames, and batches from a loader.

# A frame that slept for less time than it paged has no time to spare, and may be charged.
spare_time_hides_paging() {
	expect_charges 'lossless | . as $report
		| [range($truths | length) as $i | $truths[$i] | select(.slept_ns > .wall_ns)
			| . as $frame | $report
			| stalls_between($frame.begin_ns; $truths[$i + 1].begin_ns // infinite)
			| charged_for($frame)]
		| must(all(. == 0); "frames with time to spare were charged \(.) ns")
		| given(length >= ($truths | length) / 2; "only \(length) frames were on time")
		| must($report.capture.uncharged_ns - $report.capture.startup_ns > 1e6; "nothing paged")
		| "measured: \(length) frames on time, 0 ms charged"'
}

each_frame_is_charged() {
	expect_charges 'lossless | . as $report
		| [range($truths | length) as $i | $truths[$i] as $frame | $report
			| stalls_between($frame.begin_ns; $truths[$i + 1].begin_ns // infinite)
			| [.[].causes[] | select(in_buffer($frame) and .link == "staging")]
			| must(sum(.faults) == $frame.faults and sum(.ns) <= $frame.wall_ns;
				"\(.) for \($frame)") | sum(.ns)]
		| "measured: \(add | share_of($truths | sum(.wall_ns); 65)) in \(length) frames"'
}

for rate in 60hz 144hz; do
	scenario allocate-after-$rate trace spare_time_hides_paging after-$rate untouched 4
	counted_scenario allocate-before-$rate trace each_frame_is_charged before-$rate untouched 4
done

keeps_ahead() {
	expect_charges 'lossless | batches($truths; "")
		| must(.[0].charged_ns > 0; "the first batch was not charged: \(.)")
		| .[1:] | none_but_waited_for | "measured: \(.)"'
}

falls_behind() {
	expect_charges 'lossless | batches($truths; "") | . as $batches
		| must(all(.[]; .charged_ns <= 1.02 * .waited_ns + 1e6); "too much was charged: \(.)")
		| given(sum(.waited_ns) < 0.9 * sum(.load_ns); "the jobs hid nothing: \(.)")
		| "measured: \(sum(.charged_ns) | share_of($batches | sum(.waited_ns); 80))"'
}

scenario prefetch-ahead trace keeps_ahead prefetch-ahead swap 2
scenario prefetch-behind trace falls_behind prefetch-behind swap 3

trace_data_loader() {
	make_model 16
	defer rm "$MODEL"
	mkdir -p /dev/shm
	mount -t tmpfs tmpfs /dev/shm
	defer umount /dev/shm
	hfkread record -o capture.hfk --ring-size 32M -- \
		python3 -B "$TOP/tests/guest/workloads/data_loader.py" >truth.json
}

# Batches arrive out of order, and each wakes the loop. Only the wait since the last such wake-up is
# sure to be traced to the worker that the loop needed, so the share is less than elsewhere.
charges_what_the_loop_waited_for() {
	expect_charges 'lossless | batches($truths; " behind") as $behind
		| must(all($behind[]; .charged_ns <= .wait_ns); "too much was charged: \($behind)")
		| ($behind | sum([.charged_ns, .waited_ns] | min) | share_of($behind | sum(.waited_ns); 50))
			as $share
		| "measured: behind, \($share); ahead, \(batches($truths; " ahead")[4:] | none_but_waited_for)"'
}
long scenario data-loader trace_data_loader charges_what_the_loop_waited_for
