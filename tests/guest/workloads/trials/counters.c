// SPDX-License-Identifier: GPL-2.0
/* Reads /proc/vmstat and the files of a cgroup. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../common/common.h"
#include "counters.h"

#define VMSTAT "/proc/vmstat"

static const struct {
	const char *name;
	const char *cgroup_file; /* or else it is in vmstat; those come first */
	const char *key;
} sources[COUNTERS] = {
	{ "pswpin", NULL, "\npswpin " },
	{ "pgpgin", NULL, "\npgpgin " },
	{ "refaults", NULL, "\nworkingset_refault_file " },
	{ "pgscan_direct", NULL, "\npgscan_direct " },
	{ "allocstall", NULL, "\nallocstall_movable " },
	{ "compact_stall", NULL, "\ncompact_stall " },
	{ "compact_success", NULL, "\ncompact_success " },
	{ "compact_fail", NULL, "\ncompact_fail " },
	{ "numa_hint_faults", NULL, "\nnuma_hint_faults " },
	{ "pgmigrate_success", NULL, "\npgmigrate_success " },
	{ "thp_fault_alloc", NULL, "\nthp_fault_alloc " },
	{ "over_high", "memory.events", "\nhigh " },
	{ "at_max", "memory.events", "\nmax " },
	{ "memory_stall_us", "memory.pressure", "total=" },
};

/* Valid until the next call. */
static char *read_text(const char *path)
{
	static char text[16384];
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t length = 0;
	ssize_t got;

	REQUIRE(fd >= 0);
	while ((got = read(fd, text + length, sizeof(text) - 1 - length)) > 0)
		length += got;
	close(fd);
	text[length] = '\0';
	return text;
}

static long number_after(const char *text, const char *key)
{
	const char *found = strstr(text, key);

	REQUIRE(found);
	return found ? strtol(found + strlen(key), NULL, 10) : 0;
}

long read_number(const char *path, const char *key)
{
	return number_after(read_text(path), key);
}

long vmstat(const char *name)
{
	char key[64];

	snprintf(key, sizeof(key), "\n%s ", name);
	return read_number(VMSTAT, key);
}

const char *cgroup_file(const char *name)
{
	static char path[PATH_MAX];
	const char *cgroup = read_text("/proc/self/cgroup") + strlen("0::");

	snprintf(path, sizeof(path), "/sys/fs/cgroup%.*s/%s", (int)strcspn(cgroup, "\n"), cgroup,
		 name);
	return path;
}

void read_counters(struct counters *counters)
{
	const char *text = read_text(VMSTAT);
	size_t i;

	for (i = 0; i < COUNTERS; i++) {
		if (sources[i].cgroup_file)
			text = read_text(cgroup_file(sources[i].cgroup_file));
		counters->values[i] = number_after(text, sources[i].key);
	}
}

const char *describe_increase(const struct counters *before, const struct counters *after)
{
	static char text[COUNTERS * 64];
	size_t length = 0, i;

	for (i = 0; i < COUNTERS; i++)
		length +=
			sprintf(text + length, "%s\"%s\": %ld%s", i ? ", " : "{", sources[i].name,
				after->values[i] - before->values[i], i + 1 < COUNTERS ? "" : "}");
	return text;
}
