// SPDX-License-Identifier: GPL-2.0
/*
 * A task's cgroup2 path. cgroup_path() takes a lock, which the scheduler's probes
 * must not. No lock is needed: cgroup2 folders are never renamed, and RCU keeps them alive.
 */
#include <linux/cgroup.h>
#include <linux/string.h>

#include "core/cgroup_path.h"

#define ELLIPSIS "..."

size_t hfk_cgroup_path(struct task_struct *task, char path[HFK_CGROUP_SIZE])
{
	char *const end = path + HFK_CGROUP_SIZE - 1;
	struct cgroup *cgroup;
	char *start = end;
	size_t length;

	for (cgroup = task_dfl_cgroup(task); cgroup_parent(cgroup);
	     cgroup = cgroup_parent(cgroup)) {
		length = strnlen(cgroup->kn->name, HFK_CGROUP_SIZE);
		if (length + sizeof(ELLIPSIS) > start - path) {
			start -= strlen(ELLIPSIS);
			memcpy(start, ELLIPSIS, strlen(ELLIPSIS));
			break;
		}
		start -= length;
		memcpy(start, cgroup->kn->name, length);
		*--start = '/';
	}
	if (start == end)
		*--start = '/';
	length = end - start;
	memmove(path, start, length);
	memset(path + length, 0, HFK_CGROUP_SIZE - length);
	return length + 1;
}
