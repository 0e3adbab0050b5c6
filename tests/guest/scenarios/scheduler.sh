# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# Jobs on the GPU scheduler, judged by what the test driver measured of them.

# SHAPE, of workloads/queues.c.
trace_queues() {
	trace_jobs queues "$1"
}

# Each process's first job is on "dma", and is not in the truth. It is too short to be a maximum,
# and it moves the median by one place.
counts_and_times_jobs() {
	expect_jobs 'def agrees($times): ($times | sort) as $sorted
			| {p50: $sorted[($sorted | length) / 2 | ceil - 1], max: $sorted[-1]} as $true
			| timely(all((.p50 - $true.p50, .max - $true.max); fabs < 5e6); "\(.) for \($true)");
		no_stall($truths | length + 1) | must(.rings | length == 2; "more rings: \(.rings)")
		| [("dma", "gfx") as $name | ($truths | map(select(.ring == $name))) as $jobs
			| (if $name == "dma" then [0] else [] end) as $first | ring($name)
			| must(.jobs == ($jobs + $first | length) and .inexact + .unfinished == 0; "\(.)")
			| (.queue_ns | agrees($first + ($jobs | map(.run_ns - .submit_ns)))) as $queue
			| (.run_ns | agrees($first + ($jobs | map(.done_ns - .run_ns)))) as $run
			| "\($name) at most \($queue.max | ms) ms queued, \($run.max | ms) ms run"]
		| "measured: \(join("; "))"'
}
scenario scheduler-jobs trace_queues counts_and_times_jobs burst

# VIA
blames_pinning() {
	expect_jobs '[stall_of("stalled")] | explain($truth.pin_ns; "pinning submit \($via)")
		| "measured: \(.)"' --arg via "$1"
}
scenario pinning-pin trace_queues blames_pinning pin
scenario pinning-hmm trace_queues blames_pinning hmm

spares_job_beside_pinning() {
	expect_jobs 'no_stall(2)'
	expect_fences 'any(.fences[].faults[]; .cause == "pinning" and .via == "pin")
		and any(.fences[].faults[]; .cause == "pinning" and .via == "hmm")'
}
scenario pinning-control trace_queues spares_job_beside_pinning pin-beside

blames_device_faults() {
	expect_jobs 'job("stalled") as $job | must(.stalls | length == 1; "more stalls: \(.stalls)")
		| stall_of("stalled") | (.causes[0] | lies_in($job)
			| must(.tid != $job.tid; "the worker is not named: \(.)")) as $_
		| [.] | explain($job.fault_ns; "swap-in execution device") | "measured: \(.)"'
}
scenario device-fault trace_queues blames_device_faults device-fault
scenario device-fault-other-ring trace_queues blames_device_faults other-ring
scenario device-fault-other-process trace_queues blames_device_faults other-process

# The draw waits for the upload, and for a job that ends earlier. The rest must get nothing: one
# behind the upload on its ring, one that waits for the draw, and one submitted after the upload.
passes_on_once() {
	expect_jobs 'spares("early") | spares("behind") | spares("readback") | spares("late")
		| job("upload").fault_ns as $true_ns | stall_of("upload") as $upload
		| ([$upload] | explain($true_ns; "swap-in execution device")) as $_
		| must((.findings | sum(.ns)) <= .capture.charged_ns
			and .capture.charged_ns < 1.1 * $true_ns; "counted twice: \(.capture)")
		| stall_of("draw")
		| must(.inherited_ns == $upload.paging_ns and .paging_ns < 1e6
			and (.causes | map(select(.link == "dependency")) | sum(.ns)) == .inherited_ns
			and (.causes | main_cause) == "swap-in dependency device"; "\(.) after \($upload)")
		| "measured: inherited \(.inherited_ns | measures($true_ns))"'
}
for syncobj in binary timeline chain; do
	scenario dependency-$syncobj trace_queues passes_on_once $syncobj
done

# Of two lazy fences, the one that was waited for is exact.
spares_polled_fence() {
	expect_jobs 'no_stall(3) | admits("signalled lazily")
		| must(.capture.uncharged_ns - .capture.startup_ns > 0.1 * $truth.wall_ns;
			"the paging was not recorded: \(.capture)")
		| ring("copy") | must(.jobs == 2 and .inexact == 1 and .run_ns.p50 >= 300e6; "\(.)")'
}
scenario lazy-fence trace_queues spares_polled_fence lazy

# Its staging must not fall to the next job.
leaves_out_dropped_fence() {
	expect_jobs 'no_stall(2) | admits("did not finish")
		| ring("copy") | must(.jobs == 0 and .unfinished == 1; "\(.)")'
}
scenario unsignalled-fence trace_queues leaves_out_dropped_fence unsignalled

# The killed jobs signal without ever having run, so they have no times to give.
leaves_out_killed_jobs() {
	expect_jobs 'must(all(jobs("killed")[]; .run_ns == 0); "they ran: \($truths)")
		| (job("healthy") | .done_ns - .run_ns) as $longest | (jobs("killed") | length) as $killed
		| must(.stalls == []; "blamed: \(.stalls)") | admits("did not finish|never ran|killed")
		| ring("gfx") | must(.jobs - .inexact == 2 and .inexact + .unfinished == $killed
			and .run_ns.p50 > $longest / 2; "\(.)")'
}
scenario killed-with-jobs-queued trace_queues leaves_out_killed_jobs killed

join_jobs_under_way() {
	local workload recorder
	mkfifo /tmp/under-way
	exec 3<>/tmp/under-way
	rm /tmp/under-way
	queues under-way <&3 >truth.json 2>ready.txt &
	workload=$!
	await test -s ready.txt
	hfkread record -o capture.hfk -p $workload 2>record.err &
	recorder=$!
	await grep -qs recording record.err
	echo >&3
	wait $workload
	kill -INT $recorder 2>/dev/null || true
	wait $recorder
}

leaves_out_jobs_under_way() {
	expect_jobs 'spares("running") | spares("queued") | admits("under way as recording began")
		| must((.rings | sum(.jobs)) == 1 and (.rings | sum(.unfinished)) == 0; "\(.rings)")
		| [stall_of("stalled")] | explain(job("stalled").pin_ns; "first-touch submit pin")
		| "measured: the next job, \(.)"'
}
scenario capture-starts-mid-job join_jobs_under_way leaves_out_jobs_under_way

# SEED THREADS
trace_mixed_run() {
	make_cgroup throttled
	echo 0 >"$CGROUP/memory.swap.max"
	trace_jobs mixed "$1" "$2" "$CGROUP"
}

# Every stalled job is charged its own cause, and no job a cause that it did not have. Among a job's
# true causes, a busy host can change which takes longest. A pause that ends before the submit is a
# job of its own, and no other stall may lack a truth. Paging need not have delayed a job whose submit
# then waited long for the driver's lock, as most do on the debug kernel.
judges_mixed_run() {
	expect_charges "$(<"$TOP/tests/guest/scenarios/jobs.jq")"'
		def true_causes: ., sub("^[^ ]+"; "pinning"),
			(select(test("submit (hmm|cpu)")) | "first-touch submit hmm", "pinning submit hmm",
				"invalidation submit cpu"),
			(select(. == "fork producer cpu") | "copy-on-write producer cpu"),
			(select(. == "memory-limit producer cpu") | "first-touch producer cpu"),
			(select(. == "unmap staging cpu") | "invalidation staging cpu"),
			(select(. == "invalidation execution device") | "first-touch execution device",
				"invalidation staging cpu");
		def listed: map("\(key) \(.role), \(.true_ns | ms) ms: \(.charged)");
		lossless | (.stalls | INDEX(key)) as $stalls | ($truths | INDEX(key)) as $jobs
		| ($truths | map(.true_ns = .waited_ns + .pin_ns + .fault_ns + .paused_ns
			| ($stalls[key].causes // []) as $causes | .main = ($causes | main_cause)
			| .charged = ($causes | map("\(.cause) \(.link) \(.via)") | unique))) as $all
		| ($all | map(select(.role == "healthy"))) as $healthy
		| ($all | map(select(.role != "healthy" and .true_ns > 0 and .call_ns - .pin_ns < 10e6))) as $stalled
		| ($stalled | map(select(.true_ns > 5e6))) as $long
		| ($all | map(select(.charged - [.role | true_causes] != []))) as $wrong
		| ($stalled | map(select(.role as $role | .charged | index($role) | not))) as $missed
		| ($long | map(select(.main != .role))) as $outweighed
		| must($wrong == []; "charged with a cause that they did not have: \($wrong | listed)")
		| must($missed == []; "not charged with their cause: \($missed | listed)")
		| must(all(.stalls[]; $jobs[key] or .driver == "[device]" or .paging_ns < 1e6);
			"a stall is of no job")
		| must(($all | length) == 1000 and all($healthy[]; .true_ns == 0); "a wrong truth")
		| given(($healthy | length) >= 300
			and ($stalled | length) >= if $ENV.HFK_UNTIMED then 100 else 300 end;
			"\($healthy | length) healthy, \($stalled | length) stalled")
		| timely(($outweighed | length) * 100 <= ($long | length);
			"another true cause took longer: \($outweighed | listed)")
		| "measured: all \($stalled | length) stalls have their cause, of "
			+ "\($stalled | unique_by(.role) | length) kinds, and it leads in "
			+ "\(($long | length) - ($outweighed | length)) of the \($long | length) over 5 ms; "
			+ "0 of \($healthy | length) healthy jobs are blamed"'
}
scenario mixed-run trace_mixed_run judges_mixed_run 1 1
long scenario mixed-run-40-threads trace_mixed_run judges_mixed_run 2 10
