// SPDX-License-Identifier: LGPL-2.1
/* Decides which paging belongs to a program's start-up. */
#include "model/startup.h"

/* Smaller files that a program reads as it starts are its scripts and its settings. */
#define LEAST_DATA_FILE (1 << 20)

/*
 * A driver's first jobs may come before the program has loaded its first scene, and a runtime may
 * compile its own kernels in its first copy. Either runs much code for the first time.
 */
#define EARLY_JOBS 16
#define NEW_CODE_FAULTS 16

bool hfk_is_startup(const struct hfk_process *process, const struct hfk_paging *paging)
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
		       hfk_is_executable_file(paging->mapping) ||
		       (paging->via == HFK_VIA_READ && paging->mapping->end < LEAST_DATA_FILE);
	/* Every other cause counts, even during start-up. */
	default:
		return false;
	}
}

void hfk_mark_startup(const struct hfk_process *process, struct hfk_paging_step *step)
{
	step->startup = hfk_is_startup(process, &step->faults);
	step->feeds =
		step->startup && process->has_fed && !hfk_is_executable_file(step->faults.mapping);
}

bool hfk_resumes_startup(struct hfk_process *process, const struct hfk_paging *paging)
{
	if (!process->startup || !process->startup->over || !process->submits ||
	    process->submits > EARLY_JOBS || !(paging->mapping->mode & HFK_MAPPING_EXEC) ||
	    (paging->cause != HFK_CAUSE_FILE_MAP && paging->cause != HFK_CAUSE_FILE_READ) ||
	    hfk_is_refault(paging))
		return false;
	process->code_faults += paging->faults;
	return process->code_faults >= NEW_CODE_FAULTS;
}
