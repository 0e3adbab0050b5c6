// SPDX-License-Identifier: GPL-2.0
#include <linux/ftrace.h>

static __maybe_unused ftrace_func_t probe(void (*handler)(unsigned long, unsigned long,
							  struct ftrace_ops *,
							  struct ftrace_regs *))
{
	return handler;
}
