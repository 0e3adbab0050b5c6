/* SPDX-License-Identifier: GPL-2.0 */
/* amdgpu's events, with only the fields that hfk's rules read. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM amdgpu

#if !defined(HFK_STAND_INS_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define HFK_STAND_INS_EVENTS_H

#include <linux/dma-fence.h>
#include <linux/tracepoint.h>

/* clang-format off */
DECLARE_EVENT_CLASS(stand_in_job,
		    TP_PROTO(const struct dma_fence *finished),
		    TP_ARGS(finished),
		    TP_STRUCT__entry(__field(u32, context) __field(u32, seqno)),
		    TP_fast_assign(__entry->context = finished->context;
				   __entry->seqno = finished->seqno;),
		    TP_printk("%u:%u", __entry->context, __entry->seqno));

DEFINE_EVENT(stand_in_job, amdgpu_cs_ioctl,
	     TP_PROTO(const struct dma_fence *finished), TP_ARGS(finished));

DEFINE_EVENT(stand_in_job, amdgpu_sched_run_job,
	     TP_PROTO(const struct dma_fence *finished), TP_ARGS(finished));

TRACE_EVENT(amdgpu_bo_move,
	    TP_PROTO(u64 size, u32 from, u32 to),
	    TP_ARGS(size, from, to),
	    TP_STRUCT__entry(__field(u64, bo_size) __field(u32, new_placement)
			     __field(u32, old_placement)),
	    TP_fast_assign(__entry->bo_size = size;
			   __entry->new_placement = to;
			   __entry->old_placement = from;),
	    TP_printk("%llu bytes", __entry->bo_size));
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE events
#include <trace/define_trace.h>
