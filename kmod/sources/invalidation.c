// SPDX-License-Identifier: GPL-2.0
/*
 * MMU notifiers, and the work that they queue. A driver that stops its queues in a
 * notifier restarts them from such work, so the two ends of the pause show
 * without any knowledge of the driver.
 */
#include <linux/mmu_notifier.h>
#include <linux/workqueue.h>
#include <trace/events/timer.h>
#include <trace/events/workqueue.h>

#include "compat/syscall.h"
#include "probe/task_storage.h"
#include "sources/invalidation.h"
#include "sources/timed.h"

/* A shorter call that neither slept nor queued work has met no device. */
#define LEAST_NOTIFIER_NS (100 * NSEC_PER_USEC)
#define FOLLOWED_BITS 8
/* In a mark of in_notifier, beside the id. */
#define MET_DEVICE BIT_ULL(63)

/* CPUs race here unlocked. The work is only compared, so at worst a pause goes unseen. */
struct followed_work {
	const struct work_struct *work;
	u64 id;
	u64 begin;
	bool running;
};

struct notifier_call {
	struct hfk_timed timed;
	bool marked;
};

static struct followed_work followed[1 << FOLLOWED_BITS];
static atomic64_t last_work_id;
static struct hfk_marks *in_notifier __read_mostly; /* the id of the work queued, or 0 */
static struct hfk_marks *reasons __read_mostly;

static struct followed_work *place_of(const struct work_struct *work)
{
	return &followed[hash_ptr(work, FOLLOWED_BITS)];
}

static bool follows(const struct followed_work *place, const struct work_struct *work)
{
	return READ_ONCE(place->work) == work;
}

static void note_queued(const struct work_struct *work)
{
	u64 *id = in_task() ? hfk_find_mark(in_notifier) : NULL;
	struct followed_work *place = place_of(work);

	if (follows(place, work) && READ_ONCE(place->running)) {
		/* It has to run again, so the same pause goes on. */
		WRITE_ONCE(place->running, false);
	} else if (id) {
		if (!(*id & ~MET_DEVICE))
			*id |= atomic64_inc_return(&last_work_id);
		WRITE_ONCE(place->id, *id & ~MET_DEVICE);
		WRITE_ONCE(place->running, false);
		WRITE_ONCE(place->work, work);
	} else if (follows(place, work) && in_task()) {
		/* Queued anew before it ran, and not by its timer: it had been cancelled. */
		WRITE_ONCE(place->work, NULL);
	}
}

static void on_queue_work(void *data, HFK_WORK_CPU cpu, struct pool_workqueue *pool,
			  struct work_struct *work)
{
	note_queued(work);
}

static void on_timer_start(void *data, struct timer_list *timer, HFK_TIMER_START_REST)
{
	if (timer->function == delayed_work_timer_fn)
		note_queued(&container_of(timer, struct delayed_work, timer)->work);
}

static void on_work_start(void *data, struct work_struct *work)
{
	struct followed_work *place = place_of(work);

	if (!follows(place, work))
		return;
	WRITE_ONCE(place->begin, hfk_now());
	WRITE_ONCE(place->running, true);
}

static void on_work_end(void *data, struct work_struct *work, work_func_t function)
{
	struct hfk_record_work record = { .header = HFK_HEADER(HFK_RECORD_WORK_DONE, record) };
	struct followed_work *place = place_of(work);
	unsigned long irq_flags;
	unsigned int sessions;

	if (!follows(place, work) || !READ_ONCE(place->running))
		return;
	record.work = READ_ONCE(place->id);
	local_irq_save(irq_flags);
	/* The reader subtracts the two, so they come from one reading of the clock. */
	hfk_close_paging();
	record.header.time = hfk_now();
	record.ns = record.header.time - READ_ONCE(place->begin);
	WRITE_ONCE(place->work, NULL);
	sessions = hfk_listeners(HFK_SOURCE_INVALIDATION);
	if (sessions && in_task())
		hfk_emit_stamped(sessions, &record.header);
	local_irq_restore(irq_flags);
}

/* Migration, reclaim and madvise() all give the same event. */
enum hfk_reason hfk_reason_for(const struct mmu_notifier_range *range, struct hfk_marks *marks)
{
	const u64 *reason = hfk_find_mark(marks);

	if (reason)
		return *reason;
	if (current->flags & PF_MEMALLOC)
		return HFK_REASON_RECLAIM;
	switch (range->event) {
	case MMU_NOTIFY_UNMAP:
	case MMU_NOTIFY_RELEASE:
		return HFK_REASON_UNMAP;
	case MMU_NOTIFY_MIGRATE:
		return HFK_REASON_MIGRATION;
	case MMU_NOTIFY_CLEAR:
		/* khugepaged and KSM move the data to other pages, and a fault copies after a fork. */
		if (hfk_in_worker())
			return HFK_REASON_MIGRATION;
		return hfk_outside_syscall() ? HFK_REASON_PROTECTION : HFK_REASON_DISCARD;
	default:
		return HFK_REASON_PROTECTION;
	}
}

static int on_notifier(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct mmu_notifier_range *range = (void *)regs_get_kernel_argument(regs, 0);
	struct notifier_call *call = (struct notifier_call *)instance->data;
	struct hfk_record_long_paging *record = &call->timed.record;
	unsigned long irq_flags;
	bool wanted;

	local_irq_save(irq_flags);
	wanted = hfk_timed_begin(&call->timed, HFK_SOURCE_INVALIDATION, HFK_CAUSE_INVALIDATION,
				 range->mm);
	if (wanted) {
		record->owner_tgid = hfk_owner_of(range->mm)->tgid;
		record->paging.address = range->start;
		record->paging.length = range->end - range->start;
		record->paging.detail = hfk_reason_for(range, reasons);
		call->marked = hfk_mark(in_notifier, 0);
	}
	local_irq_restore(irq_flags);
	return !wanted;
}

bool hfk_notifier_met_device(void)
{
	bool listens = in_task() && hfk_listeners(HFK_SOURCE_INVALIDATION);
	u64 *mark = listens ? hfk_find_mark(in_notifier) : NULL;

	if (mark)
		*mark |= MET_DEVICE;
	return mark;
}

static int on_notifier_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct notifier_call *call = (struct notifier_call *)instance->data;
	struct hfk_timed *timed = &call->timed;
	u64 mark = call->marked ? hfk_unmark(in_notifier) : 0;

	timed->record.work = mark & ~MET_DEVICE;
	if (mark || hfk_timed_slept(timed) || hfk_now() >= timed->begin + LEAST_NOTIFIER_NS)
		hfk_timed_end(timed);
	return 0;
}

static int on_read_begin(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	unsigned long irq_flags;
	bool wanted;

	local_irq_save(irq_flags);
	wanted = hfk_timed_begin(hfk_timed_of(instance), HFK_SOURCE_INVALIDATION,
				 HFK_CAUSE_INVALIDATION, NULL);
	local_irq_restore(irq_flags);
	return !wanted;
}

static int on_read_begun(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return hfk_timed_slept(hfk_timed_of(instance)) ? hfk_timed_return(instance, regs) : 0;
}

static __maybe_unused int on_migrate(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return !hfk_mark(reasons, HFK_REASON_MIGRATION);
}

static __maybe_unused int on_numa_scan(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return !hfk_mark(reasons, HFK_REASON_NUMA);
}

static __maybe_unused int end_reason(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	hfk_unmark(reasons);
	return 0;
}

static void release(void)
{
	hfk_marks_free(in_notifier);
	hfk_marks_free(reasons);
}

static int prepare(void)
{
	memset(followed, 0, sizeof(followed));
	in_notifier = hfk_marks_new();
	reasons = hfk_marks_new();
	if (in_notifier && reasons)
		return 0;
	release();
	return -ENOMEM;
}

static struct hfk_probe probes[] = {
	HFK_TRACEPOINT(workqueue_execute_end, on_work_end),
	HFK_TRACEPOINT(workqueue_execute_start, on_work_start),
	HFK_TRACEPOINT(workqueue_queue_work, on_queue_work),
	HFK_TRACEPOINT(timer_start, on_timer_start),
#ifdef CONFIG_MIGRATION
	HFK_TIMED(migrate_pages, on_migrate, end_reason, char),
#endif
#ifdef CONFIG_NUMA_BALANCING
	HFK_TIMED(task_numa_work, on_numa_scan, end_reason, char),
#endif
	HFK_TIMED(mmu_interval_read_begin, on_read_begin, on_read_begun, struct hfk_timed),
	HFK_TIMED(__mmu_notifier_invalidate_range_start, on_notifier, on_notifier_return,
		  struct notifier_call),
};

struct hfk_source hfk_source_invalidation = {
	.name = "invalidation",
	.probes = probes,
	.probe_count = ARRAY_SIZE(probes),
	.needs = BIT(HFK_SOURCE_PAGING),
	.prepare = prepare,
	.release = release,
};
