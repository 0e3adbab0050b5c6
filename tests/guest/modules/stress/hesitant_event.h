/* SPDX-License-Identifier: GPL-2.0 */
/* An event that hfkmod takes from whichever module has it, with all that must not get out. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM gpu_scheduler

#if !defined(HFK_HESITANT_EVENT_H) || defined(TRACE_HEADER_MULTI_READ)
#define HFK_HESITANT_EVENT_H

#include <linux/tracepoint.h>

#include "interrupter.h"

/* clang-format off */
TRACE_EVENT(drm_sched_job_add_dep,
	    TP_PROTO(void *pointer),
	    TP_ARGS(pointer),
	    TP_STRUCT__entry(__field(u8, before_hole) __field(void *, pointer)
			     __array(char, name, 16)),
	    TP_fast_assign(memset((u8 *)__entry + sizeof(struct trace_entry), HESITANT_STALE_BYTE,
				  sizeof(*__entry) - sizeof(struct trace_entry));
			   __entry->before_hole = 1;
			   __entry->pointer = pointer;
			   memcpy(__entry->name, "job", sizeof("job"));),
	    TP_printk("%s", __entry->name));
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE hesitant_event
#include <trace/define_trace.h>
