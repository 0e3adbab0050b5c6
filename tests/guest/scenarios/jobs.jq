# SPDX-License-Identifier: GPL-2.0
# Checks of a report against the test driver's own measurements, which are $truths.

def jobs($role): $truths | map(select(.role == $role)) | must(length > 0; "no truth of \($role)");
def job($role): jobs($role)[0];
def key: "\(.context):\(.seqno)";

# Of a report.
def stalls_of($role): (jobs($role) | map(key)) as $keys | .stalls | map(select(key | IN($keys[])));

def stall_of($role): job($role) as $job | . as $report | stalls_of($role)
	| must(length == 1; "no stall for \($job): \($report.stalls)") | .[0]
	| must(.pid == $job.pid and .tid == $job.tid and .driver == "timergpu" and .ring == $job.ring
		and (.inexact | not); "\(.) is not \($job)");

def spares($role): must(stalls_of($role) == []; "\($role) was blamed: \(stalls_of($role))");

def ring($name): . as $report | .rings | map(select(.driver == "timergpu" and .ring == $name))
	| must(length == 1; "no ring \($name): \($report.rings)") | .[0];

def admits($pattern):
	must(any(.capture.blind_spots[]; test($pattern)); "no '\($pattern)': \(.capture.blind_spots)");

def advises($cause; $pattern):
	must(any(.findings[]; .cause == $cause and (.advice | test($pattern; "i")));
		"no advice on \($cause) has '\($pattern)': \(.findings)");

# Of a time. Yields the figures, as text.
def measures($true_ns): share_of($true_ns; 80);

# Of a stall's causes: what holds the most, as "CAUSE LINK VIA".
def main_cause: group_by([.cause, .link, .via]) | max_by(sum(.ns))[0] | "\(.cause) \(.link) \(.via)";

# Of stalls. Yields the figures, as text.
def explain($true_ns; $cause):
	must(all((.causes | sum(.ns)) == .paging_ns + .inherited_ns); "causes do not add up: \(.)")
	| must(map(.causes[]) | main_cause == $cause; "not \($cause): \(.)")
	| sum(.paging_ns) | measures($true_ns);

# Of a cause.
def lies_in($job): (.address | number) as $address
	| must($address >= $job.address and $address + .length <= $job.address + $job.length
		and .length >= $job.length / 2; "\(.) is not the buffer of \($job)");
