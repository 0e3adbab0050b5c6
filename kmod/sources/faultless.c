// SPDX-License-Identifier: GPL-2.0
/* The paging that a watched thread does without a fault: in reads, drivers, munmap and fork. */
#include "mm/unmap.h"
#include "mm/uring.h"
#include "probe/task_work.h"
#include "sources/faultless.h"
#include "sources/mapping_name.h"

/* Puts @call. False if no session wants it. */
static bool begin(struct hfk_timed_faultless *state, enum hfk_source_id source,
		  const struct hfk_faultless *call)
{
	struct hfk_timed *timed = &state->timed;
	struct hfk_record_paging *paging = &timed->record.paging;
	unsigned long irq_flags;
	bool wanted;

	local_irq_save(irq_flags);
	wanted = hfk_timed_begin(timed, source, call->cause, NULL);
	if (wanted) {
		state->ending = call->ending;
		paging->address = call->address;
		paging->length = call->length;
		paging->via = call->via;
		paging->detail = call->detail;
		if (call->file)
			paging->mapping = hfk_file_name(timed->sessions, call->file);
		else if (call->described)
			paging->mapping = hfk_described_file_name(timed->sessions, call->described);
		else if (call->vma)
			paging->mapping =
				hfk_mapping_name(timed->sessions, call->vma, current->tgid);
		timed->begin = hfk_now();
	}
	local_irq_restore(irq_flags);
	hfk_faultless_put(call);
	return wanted;
}

static void end(struct hfk_timed_faultless *state, unsigned long result)
{
	struct hfk_timed *timed = &state->timed;

	if (hfk_faultless_end(state->ending, result, hfk_now() - timed->begin,
			      &timed->record.paging.length))
		hfk_timed_end(timed);
}

static noinline bool begin_step(struct kretprobe_instance *instance, struct pt_regs *regs,
				enum hfk_source_id source, hfk_faultless_step *step)
{
	struct hfk_faultless call = {};

	return in_task() && step(&call, regs) && begin((void *)instance->data, source, &call);
}

#define RECORDER(step, source)                                                           \
	int hfk_record_##step(struct kretprobe_instance *instance, struct pt_regs *regs) \
	{                                                                                \
		return !hfk_watchers(current) ||                                         \
		       !begin_step(instance, regs, HFK_SOURCE_##source, hfk_##step);     \
	}

HFK_FOR_EACH_FAULTLESS_STEP(RECORDER)

int hfk_record_faultless_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	end((void *)instance->data, regs_return_value(regs));
	return 0;
}

#define PROBE(step, ...)                                                                           \
	HFK_FAULTLESS_PROBE(record, step, hfk_record_faultless_return, struct hfk_timed_faultless, \
			    __VA_ARGS__),

static struct hfk_probe read_probes[] = { HFK_READ_PROBES(PROBE) };
static struct hfk_probe shared_swap_probes[] = { HFK_SHARED_SWAP_PROBES(PROBE) };
static struct hfk_probe fork_probes[] = { HFK_FORK_PROBES(PROBE) };
static struct hfk_probe buffer_probes[] = { HFK_UDMABUF_PROBES(PROBE) };

struct hfk_source hfk_source_reads = {
	HFK_PROBES(read_probes),
	.set.optional_count = 1,
	.needs = BIT(HFK_SOURCE_PAGING),
};

struct hfk_source hfk_source_shared_swap = {
	HFK_PROBES(shared_swap_probes),
	.needs = BIT(HFK_SOURCE_PAGING),
};

struct hfk_source hfk_source_fork = {
	HFK_PROBES(fork_probes),
	.needs = BIT(HFK_SOURCE_PAGING),
};

/* Its other probes are hooks, since they come and go with their modules. */
struct hfk_source hfk_source_buffers = {
	HFK_PROBES(buffer_probes),
	.set.optional_count = 1,
	.needs = BIT(HFK_SOURCE_PAGING) | BIT(HFK_SOURCE_MODULES),
};

static void end_unmap(void *state)
{
	end(state, 0);
}

static noinline void begin_unmap(unsigned long start, unsigned long length)
{
	struct hfk_timed_faultless state;
	struct hfk_faultless call;

	hfk_unmap_describe(&call, start, length);
	if (begin(&state, HFK_SOURCE_UNMAP, &call) && !hfk_task_work_add_late(end_unmap, state))
		atomic_inc(&hfk_source_unmap.set.misses);
}

static void on_unmap(unsigned long function, unsigned long caller, struct ftrace_ops *ops,
		     struct ftrace_regs *regs)
{
	unsigned long start, length;
	bool is_watched;

	if (!hfk_unmap_range(&start, &length))
		return;
	/* If ftrace could not remove this callback, it runs on after the last session. */
	rcu_read_lock();
	is_watched = hfk_listeners(HFK_SOURCE_UNMAP) && hfk_watchers(current);
	rcu_read_unlock();
	if (is_watched)
		begin_unmap(start, length);
}

static struct hfk_probe unmap_probes[] = { HFK_UNMAP_PROBE(on_unmap) };

struct hfk_source hfk_source_unmap = {
	HFK_PROBES(unmap_probes),
	.needs = BIT(HFK_SOURCE_PAGING),
	.set.prepare = hfk_task_work_prepare,
	.set.release = hfk_task_work_release,
};

#ifdef HFK_SEES_URING

static struct hfk_uring_waits *waits;

static int on_uring_enter(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return !hfk_watchers(current) || !hfk_uring_enter(waits, &hfk_source_io_uring.set.misses);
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
	struct hfk_timed_faultless state;
	struct hfk_faultless call;
	union hfk_named_mapping file;
	u64 since = hfk_uring_return(waits, &call, &file);

	if (since && begin(&state, HFK_SOURCE_IO_URING, &call)) {
		state.timed.begin = since;
		end(&state, 0);
	}
	return 0;
}

static struct hfk_probe uring_probes[] = { HFK_URING_PROBES };

static int prepare_uring(void)
{
	waits = hfk_uring_waits_new();
	return waits ? 0 : -ENOMEM;
}

static void release_uring(void)
{
	kvfree(waits);
}

struct hfk_source hfk_source_io_uring = {
	HFK_PROBES(uring_probes),
	.needs = BIT(HFK_SOURCE_PAGING) | BIT(HFK_SOURCE_READS),
	.set.prepare = prepare_uring,
	.set.release = release_uring,
};

#else

/* A kernel that has io_uring, but hides its requests, has a blind spot. */
static int prepare_uring(void)
{
	return IS_ENABLED(CONFIG_IO_URING) ? -EOPNOTSUPP : 0;
}

struct hfk_source hfk_source_io_uring = { .set.prepare = prepare_uring };

#endif
