# SPDX-License-Identifier: GPL-2.0
# Of the events that trace_events.sh has read from a tracer's text.

def named($event): map(select(.event == $event));

# With the clock "mono": those of the workload's thread that ended while it measured itself.
def during($truth):
	map(select(.thread == $truth.tid and .time >= $truth.begin_ns - 1000
		and .time <= ($truth | end_ns) + 1000));

def inside($truth): .address >= $truth.address and .address < $truth.address + $truth.length;

# Yields the figures, as words for the log.
def faults_match($truth; $cause; $via; $least_percent):
	named("hfk_fault") | during($truth) | map(select(inside($truth)))
	| must(all(.cause == $cause and .via == $via and .tgid == $truth.pid and .owner == .tgid
		and .start == $truth.address and .end - .start == $truth.length and .missed == 0);
		"not all are \($cause) via \($via) in \($truth): \(unique_by([.cause, .via, .start]))")
	| must(sum(.faults) == $truth.faults and sum(.major) == $truth.major;
		"\(sum(.faults)) faults, \(sum(.major)) major, for \($truth)")
	| must(sum(.retry) == sum(.again); "\(sum(.retry)) asked for a retry, \(sum(.again)) were one")
	| "\(sum(.faults)) of \($truth.faults) faults, \(sum(.ns) | share_of($truth.wall_ns; $least_percent))";
