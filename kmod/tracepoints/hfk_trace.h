/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events under events/hfk. Scripts and saved traces rely on the fields' names and on the text,
 * in which each value is called as its field is, and a name that may hold spaces comes last.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM hfk

#if !defined(HFK_TRACEPOINTS_HFK_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define HFK_TRACEPOINTS_HFK_TRACE_H

#include <linux/dma-fence.h>
#include <linux/tracepoint.h>

#include "shared/causes.h"
#include "tracepoints/traced.h"

/* clang-format off */

/* So that the format files hold numbers, which trace-cmd and perf can match. */
#define HFK_DEFINE_CAUSE(id, name) TRACE_DEFINE_ENUM(HFK_CAUSE_##id);
HFK_FOR_EACH_TRACED_CAUSE(HFK_DEFINE_CAUSE)
TRACE_DEFINE_ENUM(HFK_VIA_CPU);
TRACE_DEFINE_ENUM(HFK_VIA_PIN);
TRACE_DEFINE_ENUM(HFK_VIA_HMM);
TRACE_DEFINE_ENUM(HFK_VIA_READ);
TRACE_DEFINE_ENUM(HFK_VIA_DRIVER);
TRACE_DEFINE_ENUM(HFK_REASON_UNKNOWN);
TRACE_DEFINE_ENUM(HFK_REASON_UNMAP);
TRACE_DEFINE_ENUM(HFK_REASON_MIGRATION);
TRACE_DEFINE_ENUM(HFK_REASON_RECLAIM);
TRACE_DEFINE_ENUM(HFK_REASON_NUMA);
TRACE_DEFINE_ENUM(HFK_REASON_PROTECTION);
TRACE_DEFINE_ENUM(HFK_REASON_DISCARD);
TRACE_DEFINE_ENUM(HFK_REASON_DEVICE_MIGRATION);

/* The list must be expanded before __print_symbolic() counts its arguments. */
#define hfk_print_symbolic(...) __print_symbolic(__VA_ARGS__)
#define HFK_CAUSE_SYMBOL(id, name) \
, { HFK_CAUSE_##id, name }
#define hfk_show_cause(cause) hfk_print_symbolic(cause HFK_FOR_EACH_TRACED_CAUSE(HFK_CAUSE_SYMBOL))

#define hfk_show_via(via) __print_symbolic(via,			\
	{ HFK_VIA_CPU, "cpu" },					\
	{ HFK_VIA_PIN, "pin" },					\
	{ HFK_VIA_HMM, "hmm" },					\
	{ HFK_VIA_READ, "read" },				\
	{ HFK_VIA_DRIVER, "driver" })

#define hfk_show_reason(reason) __print_symbolic(reason,	\
	{ HFK_REASON_UNKNOWN, "wait" },				\
	{ HFK_REASON_UNMAP, "unmap" },				\
	{ HFK_REASON_MIGRATION, "migration" },			\
	{ HFK_REASON_RECLAIM, "reclaim" },			\
	{ HFK_REASON_NUMA, "numa" },				\
	{ HFK_REASON_PROTECTION, "protection" },		\
	{ HFK_REASON_DISCARD, "discard" },			\
	{ HFK_REASON_DEVICE_MIGRATION, "device-migration" })

/* Not __string(), whose __assign_str() differs between kernels. */
#define HFK_TEXT_FIELD(field, text) __dynamic_array(char, field, strlen(text) + 1)
#define HFK_ASSIGN_TEXT(field, text)						\
	(memcpy(__get_str(field), text, __get_dynamic_array_len(field)),	\
	 hfk_make_printable(__get_str(field)))

#define HFK_TIMING_FIELDS PARAMS(		\
	__field(u64, ns)		\
	__field(int, tgid)		\
	__field(int, owner)		\
	__field(u32, ioctl)		\
	__field(u32, missed))
#define HFK_ASSIGN_TIMING(timing)			\
	(__entry->ns = (timing).ns,		\
	 __entry->tgid = current->tgid,		\
	 __entry->owner = (timing).owner,		\
	 __entry->ioctl = (timing).ioctl,		\
	 __entry->missed = (timing).missed,	\
	 __entry->slept = (timing).slept)
#define HFK_TIMING_FORMAT "ns=%llu slept=%u tgid=%d owner=%d ioctl=0x%x missed=%u"
#define HFK_TIMING_VALUES PARAMS( \
	__entry->ns, __entry->slept, __entry->tgid, __entry->owner, __entry->ioctl, __entry->missed)

#define HFK_MAPPING_FIELDS(record) PARAMS(	\
	__field(u64, start)		\
	__field(u64, end)		\
	__field(u64, offset)		\
	__field(u64, inode)		\
	__field(u32, device)		\
	__field(u32, mode)		\
	HFK_TEXT_FIELD(name, (record).name))
#define HFK_ASSIGN_MAPPING(record)		\
	(__entry->start = (record).start,	\
	 __entry->end = (record).end,		\
	 __entry->offset = (record).offset,	\
	 __entry->inode = (record).inode,	\
	 __entry->device = (record).device,	\
	 __entry->mode = (record).mode,		\
	 HFK_ASSIGN_TEXT(name, (record).name))
#define HFK_MAPPING_FORMAT \
	"start=0x%llx end=0x%llx offset=0x%llx inode=%llu device=0x%x mode=0x%x name=%s"
#define HFK_MAPPING_VALUES PARAMS(							\
	__entry->start, __entry->end, __entry->offset, __entry->inode, __entry->device,	\
	__entry->mode, __get_str(name))

TRACE_EVENT_FN(hfk_fault,
	TP_PROTO(const struct hfk_traced_fault *call, vm_fault_t result),
	TP_ARGS(call, result),
	TP_STRUCT__entry(
		HFK_TIMING_FIELDS
		__field(u64, address)
		__field(u64, length)
		HFK_MAPPING_FIELDS(call->mapping.record)
		__field(u8, cause)
		__field(u8, via)
		__field(u8, write)
		__field(u8, faults)
		__field(u8, major)
		__field(u8, retry)
		__field(u8, again)
		__field(u8, slept)
		__field(u8, refault)
	),
	TP_fast_assign(
		HFK_ASSIGN_TIMING(call->timing);
		HFK_ASSIGN_MAPPING(call->mapping.record);
		__entry->address = call->fault.address;
		__entry->length = BIT_ULL(call->fault.page_shift);
		__entry->cause = call->fault.cause;
		__entry->via = call->fault.via;
		__entry->write = !!(call->fault.flags & FAULT_FLAG_WRITE);
		__entry->faults = hfk_fault_counts(result);
		__entry->major = hfk_fault_is_major(&call->fault, result);
		__entry->retry = !!(result & VM_FAULT_RETRY);
		__entry->again = call->again;
		__entry->refault = hfk_fault_detail(&call->fault);
	),
	TP_printk("cause=%s via=%s " HFK_TIMING_FORMAT " address=0x%llx length=%llu write=%u faults=%u major=%u retry=%u again=%u refault=%u " HFK_MAPPING_FORMAT,
		  hfk_show_cause(__entry->cause), hfk_show_via(__entry->via), HFK_TIMING_VALUES,
		  __entry->address, __entry->length, __entry->write, __entry->faults,
		  __entry->major, __entry->retry, __entry->again, __entry->refault,
		  HFK_MAPPING_VALUES),
	enable_fault, disable_fault
);

TRACE_EVENT_FN(hfk_pin,
	TP_PROTO(const struct hfk_traced_pin *call, int result),
	TP_ARGS(call, result),
	TP_STRUCT__entry(
		HFK_TIMING_FIELDS
		__field(u64, address)
		__field(u64, length)
		HFK_MAPPING_FIELDS(call->mapping.record)
		__field(int, result)
		__field(u8, via)
		__field(u8, slept)
	),
	TP_fast_assign(
		HFK_ASSIGN_TIMING(call->timing);
		HFK_ASSIGN_MAPPING(call->mapping.record);
		__entry->address = call->address;
		__entry->length = call->length;
		__entry->result = result;
		__entry->via = call->via;
	),
	TP_printk("via=%s " HFK_TIMING_FORMAT " address=0x%llx length=%llu result=%d " HFK_MAPPING_FORMAT,
		  hfk_show_via(__entry->via), HFK_TIMING_VALUES, __entry->address, __entry->length,
		  __entry->result, HFK_MAPPING_VALUES),
	enable_pin, disable_pin
);

TRACE_EVENT_FN(hfk_faultless,
	TP_PROTO(const struct hfk_traced_faultless *traced),
	TP_ARGS(traced),
	TP_STRUCT__entry(
		HFK_TIMING_FIELDS
		__field(u64, address)
		__field(u64, length)
		HFK_MAPPING_FIELDS(traced->mapping.record)
		__field(u8, cause)
		__field(u8, via)
		__field(u8, refault)
		__field(u8, slept)
	),
	TP_fast_assign(
		HFK_ASSIGN_TIMING(traced->timing);
		HFK_ASSIGN_MAPPING(traced->mapping.record);
		__entry->address = traced->call.address;
		__entry->length = traced->call.length;
		__entry->cause = traced->call.cause;
		__entry->via = traced->call.via;
		__entry->refault = traced->call.detail;
	),
	TP_printk("cause=%s via=%s " HFK_TIMING_FORMAT " address=0x%llx length=%llu refault=%u " HFK_MAPPING_FORMAT,
		  hfk_show_cause(__entry->cause), hfk_show_via(__entry->via), HFK_TIMING_VALUES,
		  __entry->address, __entry->length, __entry->refault, HFK_MAPPING_VALUES),
	enable_faultless, disable_faultless
);

TRACE_EVENT_FN(hfk_invalidation,
	TP_PROTO(const struct hfk_traced_invalidation *call),
	TP_ARGS(call),
	TP_STRUCT__entry(
		HFK_TIMING_FIELDS
		__field(u64, address)
		__field(u64, length)
		__field(u8, reason)
		__field(u8, slept)
	),
	TP_fast_assign(
		HFK_ASSIGN_TIMING(call->timing);
		__entry->address = call->address;
		__entry->length = call->length;
		__entry->reason = call->reason;
	),
	TP_printk("reason=%s " HFK_TIMING_FORMAT " address=0x%llx length=%llu",
		  hfk_show_reason(__entry->reason), HFK_TIMING_VALUES, __entry->address,
		  __entry->length),
	enable_invalidation, disable_invalidation
);

TRACE_EVENT_FN(hfk_pressure,
	TP_PROTO(const struct hfk_traced_pressure *call),
	TP_ARGS(call),
	TP_STRUCT__entry(
		HFK_TIMING_FIELDS
		__field(u64, max)
		__field(u64, high)
		HFK_TEXT_FIELD(cgroup, call->cgroup)
		__field(u8, cause)
		__field(u8, order)
		__field(u8, failed)
		__field(u8, slept)
	),
	TP_fast_assign(
		HFK_ASSIGN_TIMING(call->timing);
		HFK_ASSIGN_TEXT(cgroup, call->cgroup);
		__entry->max = call->max;
		__entry->high = call->high;
		__entry->cause = call->cause;
		__entry->order = call->order;
		__entry->failed = call->failed;
	),
	TP_printk("cause=%s " HFK_TIMING_FORMAT " order=%u failed=%u max=%llu high=%llu cgroup=%s",
		  hfk_show_cause(__entry->cause), HFK_TIMING_VALUES, __entry->order,
		  __entry->failed, __entry->max, __entry->high, __get_str(cgroup)),
	enable_pressure, disable_pressure
);

TRACE_EVENT_FN(hfk_job_done,
	TP_PROTO(const struct hfk_traced_job *job, const struct dma_fence *fence, u64 ns,
		 bool inexact, unsigned int missed),
	TP_ARGS(job, fence, ns, inexact, missed),
	TP_STRUCT__entry(
		__field(u64, ns)
		__field(u64, context)
		__field(u64, seqno)
		__field(int, tgid)
		__field(int, tid)
		__field(u32, ioctl)
		__field(u32, missed)
		__field(int, error)
		__array(char, driver, HFK_FENCE_NAME_SIZE)
		__array(char, timeline, HFK_FENCE_NAME_SIZE)
		__array(char, submitter, HFK_COMM_SIZE)
		__field(u8, inexact)
	),
	TP_fast_assign(
		__entry->ns = ns;
		__entry->context = fence->context;
		__entry->seqno = fence->seqno;
		__entry->tgid = job->tgid;
		__entry->tid = job->tid;
		__entry->ioctl = job->ioctl;
		__entry->missed = missed;
		__entry->error = fence->error;
		memcpy(__entry->driver, job->driver, sizeof(job->driver));
		memcpy(__entry->timeline, job->timeline, sizeof(job->timeline));
		memcpy(__entry->submitter, job->comm, sizeof(job->comm));
		__entry->inexact = inexact;
	),
	TP_printk("driver=%s timeline=%s context=%llu seqno=%llu ns=%llu inexact=%u error=%d tgid=%d tid=%d ioctl=0x%x missed=%u submitter=%s",
		  __entry->driver, __entry->timeline, __entry->context, __entry->seqno,
		  __entry->ns, __entry->inexact, __entry->error, __entry->tgid, __entry->tid,
		  __entry->ioctl, __entry->missed, __entry->submitter),
	enable_job_done, disable_job_done
);

/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH tracepoints
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE hfk_trace
#include <trace/define_trace.h>
