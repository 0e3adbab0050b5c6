// SPDX-License-Identifier: GPL-2.0
/*
 * MMU notifiers, and the work that they queue. A driver that stops its queues in a
 * notifier restarts them from such work, so the two ends of the pause show
 * without any knowledge of the driver.
 */
#include <linux/workqueue.h>
#include <trace/events/timer.h>
#include <trace/events/workqueue.h>

#include "mm/invalidation.h"
#include "probe/task_storage.h"
#include "sources/invalidation.h"
#include "sources/timed.h"

#define FOLLOWED_BITS 8
/* A flag in a task's word of in_notifier, beside the work's id. */
#define MET_DEVICE BIT_ULL(63)

/* CPUs race here unlocked. The work's address is only compared, so at worst a pause goes unseen. */
struct followed_work {
	const struct work_struct *work;
	u64 id;
	u64 begin;
	bool running;
};

struct notifier_call {
	struct hfk_timed timed;
	bool is_stored;
};

static struct followed_work followed[1 << FOLLOWED_BITS];
static atomic64_t last_work_id;
static struct hfk_task_storage *in_notifier __read_mostly; /* the id of the work queued, or 0 */
static struct hfk_task_storage *reasons __read_mostly;

static struct followed_work *slot_of(const struct work_struct *work)
{
	return &followed[hash_ptr(work, FOLLOWED_BITS)];
}

static bool follows(const struct followed_work *slot, const struct work_struct *work)
{
	return READ_ONCE(slot->work) == work;
}

static void note_queued(const struct work_struct *work)
{
	u64 *id = in_task() ? hfk_task_storage_find(in_notifier) : NULL;
	struct followed_work *slot = slot_of(work);

	if (follows(slot, work) && READ_ONCE(slot->running)) {
		/* The work has to run again, so the same pause goes on. */
		WRITE_ONCE(slot->running, false);
	} else if (id) {
		if (!(*id & ~MET_DEVICE))
			*id |= atomic64_inc_return(&last_work_id);
		WRITE_ONCE(slot->id, *id & ~MET_DEVICE);
		WRITE_ONCE(slot->running, false);
		WRITE_ONCE(slot->work, work);
	} else if (follows(slot, work) && in_task()) {
		/* Queued anew before it ran, and not by its timer: the work was cancelled. */
		WRITE_ONCE(slot->work, NULL);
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
	struct followed_work *slot = slot_of(work);

	if (!follows(slot, work))
		return;
	WRITE_ONCE(slot->begin, hfk_now());
	WRITE_ONCE(slot->running, true);
}

static void on_work_end(void *data, struct work_struct *work, work_func_t function)
{
	struct hfk_record_work record = { .header = HFK_HEADER(HFK_RECORD_WORK_DONE, record) };
	struct followed_work *slot = slot_of(work);
	unsigned long irq_flags;
	unsigned int sessions;

	if (!follows(slot, work) || !READ_ONCE(slot->running))
		return;
	record.work = READ_ONCE(slot->id);
	local_irq_save(irq_flags);
	/* The reader subtracts ns from the time, so both come from one reading of the clock. */
	hfk_close_paging();
	record.header.time = hfk_now();
	record.ns = record.header.time - READ_ONCE(slot->begin);
	WRITE_ONCE(slot->work, NULL);
	sessions = hfk_listeners(HFK_SOURCE_INVALIDATION);
	if (sessions && in_task())
		hfk_emit_stamped(sessions, &record.header);
	local_irq_restore(irq_flags);
}

static int on_notifier(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct mmu_notifier_range *range = hfk_notifier_range(regs);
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
		record->paging.detail = hfk_invalidation_reason(range, reasons);
		call->is_stored = hfk_task_storage_add(in_notifier, 0);
	}
	local_irq_restore(irq_flags);
	return !wanted;
}

bool hfk_notifier_met_device(void)
{
	bool listens = in_task() && hfk_listeners(HFK_SOURCE_INVALIDATION);
	u64 *word = listens ? hfk_task_storage_find(in_notifier) : NULL;

	if (word)
		*word |= MET_DEVICE;
	return word;
}

static int on_notifier_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct notifier_call *call = (struct notifier_call *)instance->data;
	struct hfk_timed *timed = &call->timed;
	u64 word = call->is_stored ? hfk_task_storage_take(in_notifier) : 0;

	timed->record.work = word & ~MET_DEVICE;
	if (word || hfk_timed_slept(timed) || hfk_now() >= timed->begin + HFK_LEAST_NOTIFIER_NS)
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

HFK_DEFINE_REASON_HANDLERS(reasons)

static void release(void)
{
	hfk_task_storage_free(in_notifier);
	hfk_task_storage_free(reasons);
}

static int prepare(void)
{
	memset(followed, 0, sizeof(followed));
	in_notifier = hfk_task_storage_new();
	reasons = hfk_task_storage_new();
	if (in_notifier && reasons)
		return 0;
	release();
	return -ENOMEM;
}

/* clang-format off */
static struct hfk_probe probes[] = {
	HFK_TRACEPOINT(workqueue_execute_end, on_work_end),
	HFK_TRACEPOINT(workqueue_execute_start, on_work_start),
	HFK_TRACEPOINT(workqueue_queue_work, on_queue_work),
	HFK_TRACEPOINT(timer_start, on_timer_start),
	HFK_REASON_PROBES
	HFK_TIMED(HFK_READ_BEGIN_FUNCTION, on_read_begin, on_read_begun, struct hfk_timed),
	HFK_TIMED(HFK_NOTIFIER_FUNCTION, on_notifier, on_notifier_return, struct notifier_call),
};

/* clang-format on */

struct hfk_source hfk_source_invalidation = {
	HFK_PROBES(probes),
	.needs = BIT(HFK_SOURCE_PAGING),
	.set.prepare = prepare,
	.set.release = release,
};
