// SPDX-License-Identifier: GPL-2.0
/* hfk_faultless: the paging that a thread does without a fault, in reads, drivers, munmap and fork. */
#include "compat/compat.h"
#include "mm/mapping.h"
#include "mm/unmap.h"
#include "mm/uring.h"
#include "probe/task_work.h"
#include "tracepoints/hfk_trace.h"

/* Puts the call that @traced holds. */
static void begin(struct hfk_traced_faultless *traced)
{
	struct hfk_record_mapping *mapping = &traced->mapping.record;
	struct hfk_faultless *call = &traced->call;
	unsigned long irq_flags;

	local_irq_save(irq_flags);
	if (call->file)
		hfk_file_describe(mapping, HFK_KEPT_NAME_SIZE, call->file);
	else if (call->vma)
		hfk_mapping_describe(mapping, HFK_KEPT_NAME_SIZE, call->vma, 0);
	else if (!call->described)
		memset(&traced->mapping, 0, sizeof(traced->mapping));
	hfk_traced_begin(&traced->timing, NULL);
	local_irq_restore(irq_flags);
	hfk_faultless_put(call);
}

static void end(struct hfk_traced_faultless *traced, unsigned long result)
{
	struct hfk_faultless *call = &traced->call;
	unsigned long irq_flags;

	if (!hfk_faultless_end(call->ending, result, hfk_now() - traced->timing.begin,
			       &call->length))
		return;
	local_irq_save(irq_flags);
	hfk_traced_end(&traced->timing, &hfk_event_faultless);
	trace_hfk_faultless(traced);
	local_irq_restore(irq_flags);
}

/* Returns what an entry handler does: 0 to time the call. */
static int begin_step(struct kretprobe_instance *instance, struct pt_regs *regs,
		      hfk_faultless_step *step)
{
	struct hfk_traced_faultless *traced = (struct hfk_traced_faultless *)instance->data;

	traced->call = (struct hfk_faultless){};
	if (!in_task() || !step(&traced->call, regs))
		return 1;
	begin(traced);
	return 0;
}

#define HANDLER(step, source)                                                                  \
	static int hfk_trace_##step(struct kretprobe_instance *instance, struct pt_regs *regs) \
	{                                                                                      \
		return begin_step(instance, regs, hfk_##step);                                 \
	}

HFK_FOR_EACH_FAULTLESS_STEP(HANDLER)

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	end((void *)instance->data, regs_return_value(regs));
	return 0;
}

static void end_unmap(void *traced)
{
	end(traced, 0);
}

static void on_unmap(unsigned long function, unsigned long caller, struct ftrace_ops *ops,
		     struct ftrace_regs *regs)
{
	struct hfk_traced_faultless traced;
	unsigned long start, length;

	if (!hfk_unmap_range(&start, &length))
		return;
	hfk_unmap_describe(&traced.call, start, length);
	begin(&traced);
	if (!hfk_task_work_add_late(end_unmap, traced))
		atomic_inc(&hfk_event_faultless.set.misses);
}

#ifdef HFK_SEES_URING

static struct hfk_uring_waits *waits;

static int on_uring_enter(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return !hfk_uring_enter(waits, &hfk_event_faultless.set.misses);
}

static void on_uring_link(void *data, struct io_kiocb *request, struct io_kiocb *next)
{
	hfk_uring_link(waits);
}

static void on_uring_completion(HFK_URING_COMPLETION(request))
{
	hfk_uring_complete(waits, request);
}

static int on_uring_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct hfk_traced_faultless traced;
	u64 since = hfk_uring_return(waits, &traced.call, &traced.mapping);

	if (since) {
		begin(&traced);
		traced.timing.begin = since;
		/* It slept before that. */
		traced.timing.switches--;
		end(&traced, 0);
	}
	return 0;
}

#endif

static int prepare(void)
{
	int err = hfk_task_work_prepare();

#ifdef HFK_SEES_URING
	waits = err ? NULL : hfk_uring_waits_new();
	if (!err && !waits) {
		hfk_task_work_release();
		err = -ENOMEM;
	}
#endif
	return err;
}

static void release(void)
{
#ifdef HFK_SEES_URING
	kvfree(waits);
#endif
	hfk_task_work_release();
}

#define PROBE(step, ...) \
	HFK_FAULTLESS_PROBE(trace, step, on_return, struct hfk_traced_faultless, __VA_ARGS__),
#define MODULE_PROBE(step, function, ...)                   \
	{ .kind = HFK_PROBE_TIMED,                          \
	  .name = (function),                               \
	  .on_call = hfk_trace_##step,                      \
	  .on_return = on_return,                           \
	  .call_size = sizeof(struct hfk_traced_faultless), \
	  .in_module = true },

/* clang-format off */
static struct hfk_probe probes[] = {
	HFK_READ_PROBES(PROBE)
	HFK_SHARED_SWAP_PROBES(PROBE)
	HFK_FORK_PROBES(PROBE)
	HFK_UNMAP_PROBE(on_unmap),
#ifdef HFK_SEES_URING
	HFK_URING_PROBES
#endif
	HFK_UDMABUF_PROBES(MODULE_PROBE)
	HFK_FUSE_PROBES(MODULE_PROBE)
	HFK_NFS_PROBES(MODULE_PROBE)
	HFK_DRM_PROBES(MODULE_PROBE)
	HFK_I915_PROBES(MODULE_PROBE)
	HFK_TTM_PROBES(MODULE_PROBE, "")
	HFK_TTM_PROBES(MODULE_PROBE, "amd")
};

/* clang-format on */

struct hfk_event_producer hfk_event_faultless = {
	.set.log_name = "hfk_faultless",
	HFK_PROBES(probes),
	.set.optional_count = ARRAY_SIZE(probes) - 1,
	.set.prepare = prepare,
	.set.release = release,
};
