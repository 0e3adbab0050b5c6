# SPDX-License-Identifier: GPL-2.0
# Checks of a report against the truths of on_amdgpu, KFD's events, and the model's log.

def sick: jobs("sick")[0];
def control: jobs("control") | min_by(.wall_ns);
def true_delay: sick.wall_ns - control.wall_ns;

# Of a report.
def stalls_during($truth):
	stalls_between($truth.begin_ns; $truth | end_ns) | map(select(.pid == $truth.pid));
def causes_during($truth): [stalls_during($truth)[].causes[]];

# amdgpu walks the pages of registered memory in every submit, and HIP registers pageable memory for
# every copy. That is no fault of a control, which must be charged too little else to be a stall.
def routine: .cause == "pinning" or (.cause == "unmap" and .link == "call");

def is_healthy($role): reduce jobs($role)[] as $truth (.; causes_during($truth) as $causes
	| must($causes | map(select(routine | not)) | sum(.ns) < 1e6; "\($role) was blamed: \($causes)"));

# Yields the figures, as a line for the log. What the control costs too is no part of the delay.
def explains_delay($cause):
	is_healthy("control")
	| causes_during(sick) as $causes
	| (causes_during(control) | sum(.ns)) as $routine_ns
	| must($causes != [] and ($causes | main_cause) == $cause; "not \($cause): \($causes)")
	| given(true_delay > 1e8; "a delay of only \(true_delay | ms) ms")
	| timely(.verdict.delay_ns >= 0.75 * true_delay; "the verdict is \(.verdict)")
	| "measured: \($causes | sum(.ns) - $routine_ns | measures(true_delay)), "
		+ "control \($routine_ns | ms) ms";

# Of a truth: the spans during which one or more of KFD's events $open have had no $close, each with
# the last words of those events. A restore that ends in R has only been put off.
def spans($open; $close):
	[.events | splits(";") | split(" ") | map(select(. != "")) | select(.[0] | IN($open, $close))]
	| reduce .[] as $event ({depth: 0, spans: []}; ($event[1] | tonumber) as $time
		| if $event[0] == $open then
			if .depth == 0 then .spans += [{begin_ns: $time}] else . end
			| .depth += 1 | .spans[-1].details += [$event[-1]]
		elif $event[0] == "a" and $event[-1] == "R" then .
		else .depth -= 1 | .spans[-1] |= (.ns = $time - .begin_ns) end)
	| must(.depth == 0; "KFD's events are not in pairs: \(.)") | .spans;

def evictions: spans("9"; "a") | map(.details[] |= {"0": "svm", "1": "userptr", "2": "ttm"}[.]);
def gpu_faults: spans("7"; "8");
def migrations: spans("5"; "6");

# Of a time that KFD has measured between the same two places as hfk, or nearly.
def agrees($kfd_ns; $slack_ns; $what):
	timely(. - $kfd_ns | fabs <= $kfd_ns / 50 + $slack_ns; "\(ms) ms, and \($what) \($kfd_ns | ms)")
	| "\($what) \($kfd_ns | ms) ms";

# evicted_ms counts ticks of the kernel, and also the time that it takes to start the queues.
def follows_evictions($triggers):
	(sick | evictions) as $stops
	| given(all(jobs("control")[]; evictions == []) and ([$stops[].details[]] | unique) == $triggers;
		"KFD's events are \($truths)")
	| causes_during(sick)
	| must([.[] | select(.trigger) | .trigger] | unique == $triggers; "not \($triggers): \(.)")
	| must(map(select(.trigger)) | sum(.calls) | . >= ($stops | length)
		and . <= ($stops | sum(.details | length)); "KFD's stops are \($stops): \(.)")
	| sum(.ns)
	| "measured: \(agrees($stops | sum(.ns); 1e6; "KFD's events")), "
		+ agrees(sick.evicted_ms * 1e6; 8e6 * ($stops | length); "evicted_ms");

def follows_gpu_faults:
	given(all(jobs("control")[]; gpu_faults == []); "KFD's events are \($truths)")
	| (sick | gpu_faults) as $faults
	| must(stalls_during(sick) | all(.driver == "amdgpu"); "\(stalls_during(sick))")
	| "measured: \($faults | length) faults, "
		+ (causes_during(sick) | sum(.ns) | agrees($faults | sum(.ns); 4e6; "KFD's events"));

# Of the model's log: the jobs between the workload's two looks at the GPU's clock, on the guest's
# clock. The kernel rings a ring's doorbell once for each job.
def modelled_jobs:
	jobs("clock") as [$first, $last]
	| def middle: .begin_ns + .wall_ns / 2;
	def in_guest: (. - $first.gpu_ns) / ($last.gpu_ns - $first.gpu_ns)
		* (($last | middle) - ($first | middle)) + ($first | middle);
	map(select(.begin_ns > $first.gpu_ns and .end_ns < $last.gpu_ns))
	| group_by(.queue) | map(select(any(.event == "job"))
		| [map(select(.event == "doorbell")), map(select(.event == "job"))] | transpose[]
		| must(all(. != null); "a job and its doorbell are not a pair: \(.)")
		| {ring: .[1].queue, own: (.[1].vmid == 0), bytes: .[1].bytes,
			rung_ns: (.[0].begin_ns | in_guest), end_ns: (.[1].end_ns | in_guest)});

def median: sort[length / 2 | floor];

# Of hfk's jobs. A job reaches its ring before the doorbell rings, and is done after the GPU is: the
# emulated CPU takes up to a millisecond for the driver's code at the two ends.
def equal_the_log($log):
	jobs("clock") as [$first, $last]
	| ($first.wall_ns + $last.wall_ns) as $slack_ns
	| ($log | modelled_jobs) as $modelled
	| map(select(.submit_ns > $first.begin_ns and .submit_ns < $last.begin_ns))
	| sort_by(.ring, .handed_over_ns)
	| must(map([.ring, .own == 1]) == ($modelled | map([.ring, .own]));
		"hfk has \(map([.ring, .own])), and the model \($modelled | map([.ring, .own]))")
	| must(map(select(.own == 0 and (.ring | test("^(sdma|page)")))) | sort_by(.submit_ns)
		| [., jobs("submit")] | transpose
		| all(.[0].submit_ns > .[1].begin_ns and .[0].submit_ns < (.[1] | end_ns));
		"a submit lies outside its ioctl: \(.)")
	| [., $modelled] | transpose
	| map(.[1] as $model | .[0] | {
		early_ns: ($model.rung_ns - .handed_over_ns), late_ns: (.end_ns - $model.end_ns),
		queue_ns: (.handed_over_ns - .submit_ns), true_queue_ns: ($model.rung_ns - .submit_ns),
		run_ns: (.end_ns - .handed_over_ns), true_run_ns: ($model.end_ns - $model.rung_ns), own})
	| must(all(.early_ns > -$slack_ns and .late_ns > -$slack_ns); "hfk is ahead of the GPU: \(.)")
	| (map(.early_ns + .late_ns) | median) as $beyond_ns
	| length as $jobs | map(select(.own == 0))
	| (sum(.queue_ns) / sum(.true_queue_ns)) as $queue | (sum(.run_ns) / sum(.true_run_ns)) as $run
	| timely($beyond_ns < 2e6 and ($queue - 1 | fabs) < 0.02 and ($run - 1 | fabs) < 0.02; "\(.)")
	| "measured: \($jobs) jobs, \(length) of them the program's; "
		+ "queued \(sum(.queue_ns) | ms) of \(sum(.true_queue_ns) | ms) ms, "
		+ "ran \(sum(.run_ns) | ms) of \(sum(.true_run_ns) | ms) ms; "
		+ "the median job seems \($beyond_ns | ms) ms longer";
