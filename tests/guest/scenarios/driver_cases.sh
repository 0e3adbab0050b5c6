# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# Stalls that people have hit with real drivers, on the test driver. Where the workload goes on to
# apply a remedy, the advice must name that remedy, and the stall must be gone by both accounts.

# SHAPE, of workloads/driver_cases.c.
trace_driver_case() {
	trace_jobs driver_cases "$1"
}

# SHAPE CAUSE ADVICE MODE. Once cured, the submit still maps and pins the file's cached pages.
cures_pinned_file() {
	expect_jobs 'advises($cause; $advice)
		| (jobs("stalled") | sum(.pin_ns)) as $before | (jobs("cured") | sum(.pin_ns)) as $after
		| must($after < $before / 3; "the remedy took it from \($before) to \($after) ns")
		| (stalls_of("cured") | must(all(.[].causes[]; .cause != $cause)
			and sum(.paging_ns) < $before / 3; "still stalled: \(.)")) as $_
		| stalls_of("stalled")
		| must(all(.[].causes[] | select(.cause == $cause and .link == "submit");
			.mapping == "/run/hfk/disk/weights.bin" and .mode == $mode); "wrong mapping: \(.)")
		| "measured: \(explain($before; "\($cause) submit pin")); \($after | ms) ms once cured"' \
		--arg cause "$2" --arg advice "$3" --arg mode "$4"
}
counted_scenario pinned-private-file trace_driver_case cures_pinned_file private-file copy-on-write read-only rw-p
scenario pinned-paged-out-file trace_driver_case cures_pinned_file paged-out-file file-read MADV_WILLNEED r--p

counts_retries() {
	expect_jobs 'stall_of("stalled") | (.causes | sum(.retries // 0)) as $retries
		| must($retries == $truth.retries and $retries > 0; "not \($truth.retries) retries: \(.)")
		| "measured: \([.] | explain($truth.pin_ns; "pinning submit hmm")), \($retries) retries"'
}
scenario hmm-retries trace_driver_case counts_retries retries

counts_the_missing_page_alone() {
	expect_charges "$(<"$TOP/tests/guest/scenarios/jobs.jq")"'
		stall_of("stalled") | .causes | map(select(.link == "submit"))
		| must(map([.cause, .faults]) | sort == [["first-touch", 1], ["pinning", 0]]; "\(.)") | true'
}
scenario hmm-present-pages trace_driver_case counts_the_missing_page_alone one-page-missing

sums_pauses() {
	expect_jobs 'advises("invalidation"; "staging") | job("cured") as $cured
		| must($cured.pauses == 0 and $cured.wall_ns < $truth.wall_ns / 2; "no cure: \($truths)")
		| must(all(.stalls[]; .begin_ns < $truth.end_ns); "still stalled: \(.stalls)")
		| (.findings | map(select(.cause == "invalidation")) | sum(.ns)) as $found
		| .stalls | explain($truth.paused_ns; "invalidation execution device") as $_
		| map(.causes[] | select(.cause == "invalidation" and .via == "device"))
		| must(all(.reason == "unmap" and .by.pid == $truth.pid); "wrong origin: \(.)")
		| must(sum(.calls) == $truth.pauses; "\(sum(.calls)) pauses, not \($truth.pauses)")
		| "measured: \($found | measures($truth.paused_ns)) in \($truth.pauses) pauses; a tensor "
			+ "takes \($truth.wall_ns | ms) ms, and \($cured.wall_ns | ms) ms once cured"'
}
scenario unmap-pauses-queues trace_driver_case sums_pauses register-and-unmap

names_migrator() {
	expect_jobs 'must(.stalls | length == 1; "more stalls: \(.stalls)") | stall_of("stalled")
		| (.causes[0] | must(.reason == "migration" and .by.pid == job("totals").other_pid
			and .by.comm == "migrator"; "wrong origin: \(.)")) as $_
		| "measured: \([.] | explain($truth.paused_ns; "invalidation execution device"))"'
}
scenario migration-pauses-queues trace_driver_case names_migrator migration-hits

spares_missed_buffer() {
	expect_jobs 'must(job("totals").pauses == 0; "it was hit: \($truths)") | no_stall(2)
		| must(all(.findings[]; .cause != "invalidation"); "blamed: \(.findings)")'
}
scenario migration-pauses-queues-control trace_driver_case spares_missed_buffer migration-misses

# With no job in flight, the faults are jobs themselves, and most are too short to be stalls.
charges_buffer_owner() {
	expect_jobs 'advises("file-read"; "prefetch") | job("cured") as $cured
		| must($cured.faults == 0 and $cured.wall_ns < $truth.wall_ns / 10; "no cure: \($truths)")
		| must(all(.stalls[]; .driver == "[device]" and .pid == $truth.pid
			and .end_ns <= $truth.end_ns + 20e6); "wrong stalls: \(.stalls)")
		| must(.stalls | map(.causes[]) | main_cause == "file-read execution device";
			"wrong cause: \(.stalls)")
		| .findings | map(select(.ns > 0)) | must(all(.pid == $truth.pid); "not the owner: \(.)")
		| "measured: \(sum(.ns) | measures($truth.fault_ns)); \($cured.wall_ns | ms) ms once cured"'
}
scenario device-first-use trace_driver_case charges_buffer_owner first-use

blames_device_not_paging() {
	expect_jobs 'no_stall(2)
		| must(.capture.uncharged_ns - .capture.startup_ns > 50e6;
			"the paging was not recorded: \(.capture)")
		| must(.slow | map(key) == [$truth | key]; "not slow: \(.slow)")
		| "measured: on the device for \(ring("gfx").run_ns.max
			| measures($truth.done_ns - $truth.run_ns))"'
	hfkread report capture.hfk >report.txt
	expect_text report.txt 'Slow, but not host paging'
}
scenario slow-device trace_driver_case blames_device_not_paging slow-device
