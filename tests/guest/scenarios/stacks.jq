# SPDX-License-Identifier: GPL-2.0
# Checks of stacks against what workloads/callers.c says of itself.

# The stack of the worst cause of the stall that the workload timed as $job.
def stack_of($job):
	[.stalls[] | select(.tid == $job.tid and .submit_ns > $job.begin_ns
		and .submit_ns < $job.end_ns)]
	| must(length == 1; "expected one stall for \($job): \(.)") | .[0].causes[0].stack;

def in_libc: .object // "" | test("/libc[.-]");

# Without libc's debug file, its inner functions have no names.
def has_callers($job):
	map(select(.kernel | not)) as $user
	| ($user | map(.function) | index($job.sites[0].function)) as $first
	| must($first > 0 and ($user[0] | in_libc and (.function // $job.in | contains($job.in)));
		"not in \($job.in) under \($job.sites): \(.)")
	| must(all($job.sites | to_entries[]; .value as $site | $user[$first + .key]
		| .function == $site.function and .line == $site.line
			and (.file | endswith($site.file))); "not under \($job.sites): \(.)")
	| must(all(.[]; .problem == null) and (.[-1] | .function == "_start" or in_libc);
		"not whole: \(.)");

def has_no_names($object; $problem):
	map(select(.object == $object))
	| must(length >= 4 and all(.[]; .problem == $problem and .function == null and .line == null);
		"not all \($problem): \(.)");

# Kernel frames come first, and one of them matches $pattern.
def has_kernel_frame($pattern):
	must(.[0].kernel and any(.[]; .kernel and (.function | test($pattern)));
		"no \($pattern): \(.)")
	| must(all(.[] | select(.kernel); "\(.function) \(.object)" | test("ffff|hfk|rethook") | not);
		"an address or a probe shows: \(.)");

def stacks_for($cause):
	[.stalls[].causes[] | select(.cause == $cause and .ns > 1e6) | .stack]
	| must(length > 0; "no \($cause)");
