// SPDX-License-Identifier: LGPL-2.1
/* The whole machine's paging. The keys with "nr_" are levels, in pages. */
#include "record/counters/source.h"

static const struct hfk_counter_field fields[] = {
	{ .key = "pgfault" },
	{ .key = "pgmajfault" },
	{ .key = "pswpin" },
	{ .key = "pswpout" },
	{ .key = "pgscan_direct" },
	{ .key = "pgscan_kswapd" },
	{ .key = "pgsteal_direct" },
	{ .key = "pgsteal_kswapd" },
	{ .key = "workingset_refault_anon" },
	{ .key = "workingset_refault_file" },
	{ .key = "compact_stall" },
	{ .key = "compact_fail" },
	{ .key = "thp_fault_alloc" },
	{ .key = "thp_fault_fallback" },
	{ .key = "numa_hint_faults" },
	{ .key = "pgmigrate_success" },
	{ .key = "oom_kill" },
	{ .key = "nr_free_pages", .kind = HFK_READS_LEVEL },
	{ .key = "nr_dirty", .kind = HFK_READS_LEVEL },
};

static void read_vmstat(void *state, struct hfk_round *round)
{
	(void)state;
	hfk_round_add_keys(round, hfk_path_text("%s/proc/vmstat", round->root).s, "", fields,
			   ARRAY_SIZE(fields));
}

const struct hfk_counter_source hfk_vmstat_counters = {
	.name = "vmstat",
	.if_empty = "/proc/vmstat cannot be read",
	.read = read_vmstat,
};
