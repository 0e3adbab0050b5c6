# SPDX-License-Identifier: GPL-2.0
# Checks of a report against a workload's own measurements. Each passes its input on, or fails.

def must(condition; $message): if condition then . else error($message) end;

# A doubt leaves a test inconclusive, unless a check fails. tests/guest/run then runs it again.
def doubt($message): ($message | debug) as $_ | .;

# Only for a share of time, which a host that takes the guest's CPUs away can spoil. The checks after
# it still run. The debug kernel's checkers spoil such shares too, so they are not judged there.
def timely(condition; $message):
	if $ENV.HFK_UNTIMED or condition then . else doubt("a share of time: \($message)") end;

# Only for what the workload set out to arrange, by its own account: $condition is to come from the
# truth alone. It ends the test, so checks of wrong blame that hold regardless go before it.
def given($condition; $message):
	if $condition then . else doubt("not set up: \($message)") | halt end;

def number: ltrimstr("0x") | explode | map(if . > 57 then . - 87 else . - 48 end)
	| reduce .[] as $digit (0; . * 16 + $digit);

def sum(f): map(f) | add // 0;
def ms: . / 1e5 | round / 10;
def percent($whole): . * 1000 / $whole | round / 10;

def lossless:
	must(.capture.lost == 0 and (.capture.truncated | not); "the capture has gaps: \(.capture)");

def only_stall:
	lossless | must(.stalls | length == 1; "expected one stall: \(.stalls)") | .stalls[0];

def no_stall($jobs):
	lossless
	| must(.stalls == []; "a healthy job was blamed: \(.stalls)")
	| must(.rings | sum(.jobs) == $jobs; "expected \($jobs) jobs: \(.rings)");

def in_buffer($truth):
	.address != null and (.address | number | . >= $truth.address
		and . < $truth.address + $truth.length);

# Of a list of stalls: what they were charged for that workload's buffer.
def charged_for($truth): [.[].causes[] | select(in_buffer($truth))] | sum(.ns);

def end_ns: .begin_ns + .wall_ns;

# Of two truths.
def overlap($other): ([end_ns, ($other | end_ns)] | min) - ([.begin_ns, $other.begin_ns] | max)
	| [., 0] | max;

# Of a report: the stalls that were submitted between two times.
def stalls_between($begin; $last): [.stalls[] | select(.submit_ns >= $begin and .submit_ns < $last)];

# Of nanoseconds that hfk measured. Yields the figures, as words for the log.
def share_of($true_ns; $least_percent):
	percent($true_ns) as $share
	| "\(ms) of \($true_ns | ms) ms (\($share)%)"
	| must($share <= 102; "hfk measured \(.)")
	| timely($share >= $least_percent; "hfk measured \(.)");

# Of causes or findings, the one that was charged most.
# What pinning adds to the faults is no rival to their cause.
def leading($cause): map(select(.cause != "pinning" or $cause == "pinning"))
	| sort_by(-.ns)[0];

# Some faults of such a copy rightly have a second cause, since the page was read ahead.
def companion: {"file-read": "file-map"}[.];

# Of a stall. What was blamed is judged by counts, which a busy host cannot change, and by where most
# of the time went. Yields the figures, as a line for the log.
def matches($truth; $cause; $link; $via; $least_percent):
	def near($count): (. - $count | fabs) <= $count / 100 + 8;
	. as $stall
	| (.paging_ns | percent($truth.wall_ns)) as $share
	| (.causes | map(select(.link == $link and .via == $via))) as $on_link
	| ($on_link | map(select(.cause == $cause))) as $right
	| (.causes | map(select(.cause == "pinning" and $cause != "pinning")) | sum(.ns)) as $pinning
	| ($right | sum(.ns) | percent([$stall.paging_ns - $pinning, 1] | max)) as $right_share
	| (.causes | sum(.faults)) as $faults
	| (.causes | leading($cause)) as $first
	| must($right_share > 50 and any($right[]; . == $first);
		"it is not \($cause), \($link), via \($via): \(.causes)")
	| must((.causes | sum(.ns)) == .paging_ns; "the causes do not add up: \(.)")
	| must($share <= 102; "paging is \($share)% of \($truth): \(.)")
	| must($faults | near($truth.faults); "\($faults) faults, not \($truth.faults)")
	| must($on_link | map(select(.cause | IN($cause, ($cause | companion)))) | sum(.faults)
		| near($truth.faults); "some faults are not \($cause), \($link), via \($via): \(.causes)")
	| ($first.address | number) as $address
	| must($address >= $truth.address
		and $address + $first.length <= $truth.address + $truth.length
		and $first.length >= $truth.length / 2; "\($first) is not the buffer: \($truth)")
	| must($first.pid == $truth.pid and $first.tid == $truth.tid;
		"another thread paged: \($truth)")
	| must(.begin_ns <= $truth.begin_ns + $truth.wall_ns and .end_ns >= $truth.begin_ns;
		"the job is not on the workload's clock: \(.)")
	| timely($right_share >= 90; "\($cause) holds only \($right_share)%: \(.causes)")
	| timely($share >= $least_percent; "paging is \($share)% of \($truth.wall_ns | ms) ms")
	| "measured: \(.paging_ns | ms) of \($truth.wall_ns | ms) ms (\($share)%), "
		+ "\($faults) of \($truth.faults) faults, \($right_share)% \($cause)";

# Of a report. For each batch of a loader: how long its load took, the loop's wait for it, the part
# of the wait during the load, and what the job that followed was charged for the data.
def batches($truths; $epoch):
	. as $report
	| ($truths | map(select(.role == "load" + $epoch))) as $loads
	| ($truths | map(select(.role == "wait" + $epoch))) as $waits
	| [range($waits | length) as $i | $waits[$i] as $wait | {
		load_ns: $loads[$i].wall_ns,
		wait_ns: $wait.wall_ns,
		waited_ns: ($loads[$i] | overlap($wait)),
		charged_ns: ([$report.stalls[] | select(.submit_ns >= ($wait | end_ns)
				and .submit_ns < ($waits[$i + 1].begin_ns // ($wait | end_ns + 1e9)))]
			| charged_for($wait)),
	}];

# Of batches, most of which must have been ready in time.
def none_but_waited_for:
	map(select(.waited_ns == 0)) as $ready
	| must($ready | sum(.charged_ns) == 0; "a batch that was ready was charged: \(.)")
	| given(($ready | length) > length / 2; "the loader fell behind: \(.)")
	| "\($ready | length) batches were ready after \($ready | sum(.load_ns) | ms) ms, 0 ms charged";

# These three are of a report.
def in_state($state): must(.verdict.state == $state; "expected \($state): \(.verdict)");

def leads(list; $cause; $mapping):
	must(list[0] | .cause == $cause and (.mapping | contains($mapping));
		"\($cause) in \($mapping) is not first: \(list[0])");

# The one figure that a reader takes from a verdict.
def figure: if .state == "possible" then .delay_max_ns else (.delay_ns + .delay_max_ns) / 2 end;

def costs($true_ns):
	.verdict | "\(.delay_ns | ms) to \(.delay_max_ns | ms) ms, of \($true_ns | ms)" as $words
	| must(figure / $true_ns | . >= 0.75 and . <= 1.25; $words) | $words;
