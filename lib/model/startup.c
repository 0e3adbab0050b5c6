// SPDX-License-Identifier: LGPL-2.1
/* Decides which paging belongs to a program's start-up. */
#include <string.h>

#include "model/startup.h"

/* Smaller files that a program reads as it starts are its scripts and its settings. */
#define LEAST_DATA_FILE (1 << 20)

/* The loader and the C library map these files for every program. */
static bool is_runtime_data(const char *path)
{
	return strstr(path, "/lib/locale/") || strstr(path, "/share/locale/") ||
	       strstr(path, "/gconv/");
}

/* A library is told by its name, since its data is mapped without the right to execute. */
static bool is_executable_file(const struct hfk_mapping *mapping)
{
	const char *base = strrchr(mapping->name, '/') ?: mapping->name;
	const char *suffix;

	if (mapping->mode & (HFK_MAPPING_EXEC | HFK_MAPPING_PROGRAM) ||
	    is_runtime_data(mapping->name))
		return true;
	for (suffix = strstr(base, ".so"); suffix; suffix = strstr(suffix + 1, ".so"))
		if (!suffix[3] || suffix[3] == '.' || suffix[3] == ' ')
			return true;
	return false;
}

static bool is_startup(const struct hfk_process *process, const struct hfk_paging *paging)
{
	if (!process->startup || process->startup->over)
		return false;
	switch (paging->cause) {
	case HFK_CAUSE_FIRST_TOUCH:
	case HFK_CAUSE_HUGE_PAGE:
	case HFK_CAUSE_DEVICE_MAP: /* the first touch of a driver's memory */
	case HFK_CAUSE_MMAP_LOCK: /* a program's threads map and load side by side */
	case HFK_CAUSE_PINNING:
	case HFK_CAUSE_FORK:
	case HFK_CAUSE_UNMAP:
	case HFK_CAUSE_BUFFER_ALLOC:
		return true;
	case HFK_CAUSE_COPY_ON_WRITE:
	case HFK_CAUSE_FILE_MAP:
	case HFK_CAUSE_FILE_READ:
		return !(paging->mapping->mode & HFK_MAPPING_FILE) ||
		       is_executable_file(paging->mapping) ||
		       (paging->via == HFK_VIA_READ && paging->mapping->end < LEAST_DATA_FILE);
	/* Every other cause counts, even during start-up. */
	default:
		return false;
	}
}

void hfk_mark_startup(const struct hfk_process *process, struct hfk_paging_step *step)
{
	step->startup = is_startup(process, &step->faults);
	step->feeds =
		step->startup && process->has_fed && !is_executable_file(step->faults.mapping);
}
