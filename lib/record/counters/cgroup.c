// SPDX-License-Identifier: LGPL-2.1
/* Counts one cgroup's memory, pressure and block I/O. */
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "record/counters/source.h"
#include "record/host.h"

struct cgroup {
	struct hfk_path_text folder;
	char name[HFK_CGROUP_SIZE];
	bool has_all_devices; /* the last round read every line of io.stat */
};

static const struct hfk_counter_field sizes[] = {
	{ "memory.current", HFK_READS_LEVEL, HFK_UNIT_BYTES, 0, "memory" },
	{ "memory.swap.current", HFK_READS_LEVEL, HFK_UNIT_BYTES, 0, "swap" },
};

/* Why each of sizes[] may be absent. */
static const char *const why_no_size[] = {
	"the cgroup is the root, or has no memory controller",
	"this kernel does not account for swap",
};

static const struct hfk_counter_field statistics[] = {
	{ .key = "anon", .kind = HFK_READS_LEVEL, .unit = HFK_UNIT_BYTES },
	{ .key = "file", .kind = HFK_READS_LEVEL, .unit = HFK_UNIT_BYTES },
	{ .key = "pgfault" },
	{ .key = "pgmajfault" },
	{ .key = "pgscan" },
	{ .key = "pgsteal" },
};

static const struct hfk_counter_field events[] = {
	{ .key = "high", .name = "over_high" },
	{ .key = "max", .name = "at_max" },
	{ .key = "oom_kill" },
};

static const struct hfk_counter_field transfers[] = {
	{ .key = " rbytes=", .unit = HFK_UNIT_BYTES, .name = "read_bytes" },
	{ .key = " wbytes=", .unit = HFK_UNIT_BYTES, .name = "write_bytes" },
	{ .key = " rios=", .name = "reads" },
	{ .key = " wios=", .name = "writes" },
};

/* The watched process's cgroup, or NULL if it has none in the unified hierarchy. */
static const char *cgroup_of(const struct hfk_counted_host *host, char *text, size_t size)
{
	char *line;

	if (!hfk_read_text(hfk_path_text("%s/proc/%d/cgroup", host->root, host->pid).s, text, size))
		return NULL;
	while ((line = strsep(&text, "\n")))
		if (!strncmp(line, "0::", strlen("0::")))
			return line + strlen("0::");
	return NULL;
}

static int open_cgroup(void *state, const struct hfk_counted_host *host, const char *argument)
{
	const char *name = argument ?: host->cgroup[0] ? host->cgroup : NULL;
	struct cgroup *cgroup = state;
	char text[4096];

	if (!name && host->pid)
		name = cgroup_of(host, text, sizeof(text));
	if (!name)
		return hfk_fail("no cgroup2 folder is watched; name one, as in cgroup:PATH");
	if (!strncmp(name, HFK_CGROUP_ROOT, strlen(HFK_CGROUP_ROOT)))
		name += strlen(HFK_CGROUP_ROOT);
	snprintf(cgroup->name, sizeof(cgroup->name), "/%s", name + strspn(name, "/"));
	cgroup->folder = hfk_path_text("%s" HFK_CGROUP_ROOT "/%s", host->root, name);
	if (access(hfk_path_text("%s/cgroup.controllers", cgroup->folder.s).s, F_OK))
		return hfk_fail("%s is no cgroup2 folder under " HFK_CGROUP_ROOT,
				hfk_printable(cgroup->name).s);
	return 0;
}

static void add_sizes(struct hfk_round *round, const struct cgroup *cgroup)
{
	size_t before, i;

	for (i = 0; i < ARRAY_SIZE(sizes); i++) {
		before = round->readings.count;
		hfk_round_add_files(round, cgroup->folder.s, cgroup->name, &sizes[i], 1);
		if (round->readings.count == before && !round->is_cut) {
			hfk_round_lack(round, sizes[i].name, cgroup->name, why_no_size[i]);
			return;
		}
	}
}

static void add_pressure(struct hfk_round *round, const struct cgroup *cgroup, const char *resource)
{
	if (!hfk_round_add_pressure(round,
				    hfk_path_text("%s/%s.pressure", cgroup->folder.s, resource).s,
				    cgroup->name, resource))
		hfk_round_lack(round, "pressure", cgroup->name,
			       "it is switched off, in the kernel or in cgroup.pressure");
}

/*
 * A line for each device, from the cgroup's first I/O on it. They are not summed, since stacked
 * devices count the same bytes.
 */
static void add_transfers(struct hfk_round *round, struct cgroup *cgroup)
{
	FILE *file = fopen(hfk_path_text("%s/io.stat", cgroup->folder.s).s, "re");
	char line[512], of[HFK_CGROUP_SIZE];
	struct hfk_counter_field field;
	const char *at;
	u64 value;
	size_t i;

	if (!file) {
		cgroup->has_all_devices = false;
		hfk_round_lack(round, "io", cgroup->name, "the cgroup has no io controller");
		return;
	}
	while (fgets(line, sizeof(line), file)) {
		snprintf(of, sizeof(of), "%.*s in %s", (int)strcspn(line, " "), line, cgroup->name);
		for (i = 0; i < ARRAY_SIZE(transfers); i++) {
			field = transfers[i];
			if (cgroup->has_all_devices)
				field.kind = HFK_READS_TOTAL_FROM_ZERO;
			at = strstr(line, field.key);
			if (at && hfk_parse_count(at + strlen(field.key), &value))
				hfk_round_add(round, &field, of, value);
		}
	}
	cgroup->has_all_devices = !ferror(file) && !round->is_cut;
	fclose(file);
}

static void read_cgroup(void *state, struct hfk_round *round)
{
	struct cgroup *cgroup = state;
	const char *folder = cgroup->folder.s, *name = cgroup->name;

	add_sizes(round, cgroup);
	hfk_round_add_keys(round, hfk_path_text("%s/memory.stat", folder).s, name, statistics,
			   ARRAY_SIZE(statistics));
	hfk_round_add_keys(round, hfk_path_text("%s/memory.events", folder).s, name, events,
			   ARRAY_SIZE(events));
	add_pressure(round, cgroup, "memory");
	add_pressure(round, cgroup, "io");
	add_transfers(round, cgroup);
}

const struct hfk_counter_source hfk_cgroup_counters = {
	.name = "cgroup",
	.argument = "PATH",
	.state_size = sizeof(struct cgroup),
	.open = open_cgroup,
	.read = read_cgroup,
};
