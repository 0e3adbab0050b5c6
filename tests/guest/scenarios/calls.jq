# SPDX-License-Identifier: GPL-2.0
# Checks of traced calls against a workload's own measurements, which are $truths.

def role($name): $truths | map(select(.role == $name)) | must(length == 1; "no truth \($name)") | .[0];

def is_call($truth):
	must(.submit_ns >= $truth.begin_ns and .end_ns <= ($truth | end_ns); "\(.) is not \($truth)")
	| timely(.end_ns - .submit_ns >= $truth.wall_ns * 0.8 - 5e6; "\(.) is short of \($truth)");

# Of a report.
def stall_in($truth): . as $report
	| .stalls | map(select(.end_ns > $truth.begin_ns and .end_ns <= ($truth | end_ns)))
	| must(length == 1; "no stall in \($truth): \($report.stalls)") | .[0] | is_call($truth)
	| must(.starved_ns == null and .paging_inside_ns + .paging_before_ns == .paging_ns; "\(.)");

def has_calls($counts): (.rings | map(select(.jobs > 0) | {(.ring): .jobs}) | add) as $seen
	| must($seen == $counts; "the calls are \($seen)");

def admits($pattern):
	must(any(.capture.blind_spots[]; test($pattern)); "no '\($pattern)': \(.capture.blind_spots)");

def sees_all:
	lossless | must(all(.capture.blind_spots[]; $ENV.series == "5.10" and test("mmap-lock|io-uring"));
		"\(.capture.blind_spots)");

def copies($symbol; $truth; $memory):
	must(.call == $symbol and .bytes == $truth.length and .host_memory == $memory
		and (.host_address | number) == $truth.address; "\(.) is not \($truth)");

# Of a stall. Yields the figures, as text.
def paged($link; $cause; $truth; $least_percent):
	[.causes[] | select(in_buffer($truth))]
	| must(all(.link == $link); "not all \($link): \(.)")
	| must((map(select(.cause == $cause)) | sum(.ns)) > 0.8 * sum(.ns); "not \($cause): \(.)")
	| must((sum(.faults) - $truth.faults | fabs) <= $truth.faults / 100 + 16; "\(.): \($truth)")
	| sum(.ns) | share_of($truth.wall_ns; $least_percent);
