// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>

static bool __maybe_unused probe(const struct task_struct *task)
{
	return task->throttled;
}
