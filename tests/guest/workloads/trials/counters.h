/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's own counts, as a reference that owes nothing to hfk. */
#ifndef HFK_COUNTERS_H
#define HFK_COUNTERS_H

#include <stddef.h>

#define COUNTERS 14

struct counters {
	long values[COUNTERS];
};

/* The number that follows @key in a file. With an empty key, the number that the file holds. */
long read_number(const char *path, const char *key);
long vmstat(const char *name);
/* The path of a file of this process's cgroup, valid until the next call. */
const char *cgroup_file(const char *name);

void read_counters(struct counters *counters);
/* As a JSON object, valid until the next call. */
const char *describe_increase(const struct counters *before, const struct counters *after);

#endif
