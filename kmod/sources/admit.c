// SPDX-License-Identifier: GPL-2.0
/* Joins the watch table to the search for libraries, so that the table need not know of that. */
#include "core/watch.h"
#include "sources/admit.h"
#include "sources/calls/libraries.h"

void hfk_admit(const struct task_struct *task, unsigned int sessions)
{
	hfk_libraries_adopt(task, hfk_watch_add(task, sessions));
}
