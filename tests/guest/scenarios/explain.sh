# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# hfkread explain, against the workload's clock, the scheduler's statistics and the test driver.

# FILTER ARGUMENT...: explains a job, checks what holds for all, and applies the filter.
expect_explanation() {
	local filter=$1
	shift
	hfkread explain "$@" capture.hfk >explain.txt
	[ "$(wc -L <explain.txt)" -le 80 ]
	[ "$(wc -l <explain.txt)" -le 24 ]
	hfkread explain --json "$@" capture.hfk >explain.json
	expect_json explain.json '
		def in_state($state): .steps | map(select(.state == $state)) | sum(.ns);
		def total($state): .phases | sum(in_state($state));
		def near($truth; $margin; $what):
			must((. - $truth | fabs) <= $margin; "\($what): \(ms) ms, not \($truth | ms)")
			| "\($what) \(ms) of \($truth | ms) ms";
		lossless
		| must((.phases | sum(.steps | sum(.ns))) == .job.end_ns - .job.begin_ns
			and total("paging") == .job.paging_ns and (.job.estimated | not);
			"the steps do not add up: \(.)")
		| '"$filter"
}

job_in_role() {
	jq -r --arg role "$1" 'select(.role == $role) | "\(.context):\(.seqno)"' truth.json
}

explains_producer() {
	expect_explanation '
		must(.chosen.by == "in-progress"; "wrong choice: \(.chosen)")
		| (.phases | map(select(.tid == $truth.tid))) as $helper
		| must(.job.tid != $truth.tid and $helper[0].end_ns <= .job.submit_ns
			and ($helper | sum(in_state("paging"))) >= 0.8 * $truth.wall_ns
			and (.phases | map(select(.after_submit | not)) | last.tid) == .job.tid;
			"wrong phases: \(.phases)")
		| "measured: " + ($helper | sum(.ns) | near($truth.wall_ns; $truth.wall_ns / 5; "producer"))' \
		--at "$(jq '.begin_ns + .wall_ns / 2 | floor' truth.json)ns"
	expect_text explain.txt 'on CLOCK_MONOTONIC.*\(helper [0-9]+\), which the submitter waited for.* swap-in'
	# By the report's own name for it, and from a pipe.
	hfkread report capture.hfk | awk '/^[0-9]+:[0-9]+ / { print $1 }' >job.txt
	gzip <capture.hfk | gunzip | hfkread explain "$(<job.txt)" - >piped.txt
	tail -n +2 explain.txt | cmp - piped.txt
}
long scenario explain-producer trace explains_producer producer-thread swap 2

trace_contended() {
	WORKLOAD_FILE=/run/hfk/disk/contended.bin hfkread record -o capture.hfk -- contended >truth.json
	rm /run/hfk/disk/contended.bin
}

# The workload's window is not quite the job's, and the difference may have been in any state.
explains_states() {
	expect_explanation '$truths[1] as $kernel | ($kernel.end_ns - $kernel.begin_ns) as $wall
		| ($wall / 20 + .job.begin_ns - $kernel.begin_ns + .job.submit_ns - $kernel.end_ns
			+ .job.paging_ns) as $margin
		| ($wall - $kernel.running_ns - $kernel.runnable_ns) as $asleep
		| must($kernel.runnable_ns > 20e6; "there was no contention: \($kernel)")
		| "measured: " + ([
			(total("running") | near($kernel.running_ns; $margin; "running")),
			(total("runnable") | near($kernel.runnable_ns; $margin; "runnable")),
			(total("asleep") | near($asleep; $margin; "asleep"))] | join(", "))' \
		"$(job_in_role stalled)"
}
scenario explain-states trace_contended explains_states

trace_dependency() {
	hfkread record -o capture.hfk -- queues binary >truth.json
}

explains_queues() {
	local roles='($truths | INDEX(.role)) as {$early, $upload, $draw} | 20e6 as $margin'
	expect_explanation "$roles"'
		| ([$early.done_ns, $upload.run_ns] | max) as $start
		| must(total("paging") | . > $upload.fault_ns / 2 and . <= 1.02 * $upload.fault_ns;
			"wrong device faults for \($upload): \(.phases)")
		| (total("paging") + total("device") | near($upload.done_ns - $start; $margin; "its turn")),
		(total("behind") | near($start - $upload.run_ns; $margin; "behind"))' "$(job_in_role upload)"
	expect_text explain.txt 'swap-in for the device'
	expect_explanation "$roles | $(jq .job.paging_ns explain.json)"' as $paging_ns
		| must(.job.inherited_ns == $paging_ns and .job.dependency.context == $upload.context
			and .job.dependency.seqno == $upload.seqno; "wrong dependency: \(.job)")
		| "measured: " + ([
			(total("dependency") | near($upload.done_ns - $draw.submit_ns; $margin; "dependency")),
			(total("queued") | near($draw.run_ns - $upload.done_ns; $margin; "queued")),
			(total("device") | near($draw.done_ns - $draw.run_ns; $margin; "device"))] | join(", "))' \
		"$(job_in_role draw)"
	expect_text explain.txt "waiting for job $(job_in_role upload) .*on the device.*Inherited: "
}
long_on_6_12 scenario explain-dependency trace_dependency explains_queues
