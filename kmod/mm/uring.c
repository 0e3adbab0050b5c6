// SPDX-License-Identifier: GPL-2.0
/* Follows each wait in io_uring_enter() through the completions of its thread's requests. */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "mm/refault.h"
#include "mm/uring.h"
#include "probe/helpers.h"

#ifdef HFK_SEES_URING

/* A thread that waits on for longer than this after a read was waiting for something else. */
#define MAX_WAKE_UP_NS (10 * NSEC_PER_MSEC)

struct wait {
	spinlock_t lock; /* guards all but @linker */
	struct task_struct *thread; /* NULL for a free slot */
	pid_t linker; /* the latest thread of this slot to link requests */
	u64 entered;
	u64 begin; /* of the call, or of the latest completion of anything but a read */
	u64 completed;
	unsigned long switches; /* of the thread, at @begin */
	bool is_read; /* the latest completion, which the rest describes */
	bool is_refault;
	/* A reference would keep the file's locks and its mount for as long as the wait lasts. */
	union hfk_named_mapping file;
};

struct hfk_uring_waits {
	struct wait slots[512];
};

static struct wait *slot_of(struct hfk_uring_waits *waits, const struct task_struct *thread)
{
	return &waits->slots[(u32)thread->pid % ARRAY_SIZE(waits->slots)];
}

struct hfk_uring_waits *hfk_uring_waits_new(void)
{
	struct hfk_uring_waits *waits = kvzalloc(sizeof(*waits), GFP_KERNEL);
	size_t i;

	for (i = 0; waits && i < ARRAY_SIZE(waits->slots); i++)
		spin_lock_init(&waits->slots[i].lock);
	return waits;
}

bool hfk_uring_enter(struct hfk_uring_waits *waits, atomic_t *misses)
{
	struct wait *wait = slot_of(waits, current);
	unsigned long arguments[6], irq_flags;
	bool is_free;

	syscall_get_arguments(current, task_pt_regs(current), arguments);
	if (!(u32)arguments[2] || !(arguments[3] & IORING_ENTER_GETEVENTS))
		return false;
	spin_lock_irqsave(&wait->lock, irq_flags);
	is_free = !wait->thread;
	if (is_free) {
		WRITE_ONCE(wait->thread, current);
		wait->entered = hfk_now();
		wait->begin = wait->entered;
		wait->switches = current->nvcsw;
		wait->is_read = false;
	}
	spin_unlock_irqrestore(&wait->lock, irq_flags);
	if (!is_free)
		atomic_inc(misses);
	return is_free;
}

/* A linked read may first wait for anything, and nothing shows when it starts. */
void hfk_uring_link(struct hfk_uring_waits *waits)
{
	WRITE_ONCE(slot_of(waits, current)->linker, current->pid);
}

static bool is_read_of_a_file(const struct io_kiocb *request)
{
	umode_t mode;

	if (request->opcode != IORING_OP_READ && request->opcode != IORING_OP_READV &&
	    request->opcode != IORING_OP_READ_FIXED)
		return false;
	/* A request that failed may have no file. */
	if (request->cqe.res <= 0 || !request->file)
		return false;
	mode = file_inode(request->file)->i_mode;
	return S_ISREG(mode) || S_ISBLK(mode);
}

/*
 * A read of cached pages completes as it is submitted, unless it is handed to a worker, which then
 * counts its references. The thread sleeps while such a worker only copies.
 */
static bool waited_for_io(const struct wait *wait, const struct io_kiocb *request)
{
	if (wait->thread == current && current->nvcsw == wait->switches && !wait->is_read)
		return false;
	return request->file->f_flags & O_DIRECT || !(request->flags & REQ_F_REFCOUNT) ||
	       hfk_missed_a_page_since(request->file->f_mapping, wait->entered);
}

static void note_completion(struct wait *wait, const struct io_kiocb *request)
{
	struct file *file = request->file;

	wait->completed = hfk_now();
	/* Only the thread and its workers see the file under the program's own name. */
	wait->is_read = in_task() && same_thread_group(current, wait->thread) && current->fs &&
			READ_ONCE(wait->linker) != wait->thread->pid &&
			is_read_of_a_file(request) && waited_for_io(wait, request);
	if (wait->is_read) {
		wait->is_refault = !(file->f_flags & O_DIRECT) && hfk_is_refault(file->f_mapping);
		hfk_file_describe(&wait->file.record, HFK_KEPT_NAME_SIZE, file);
	} else {
		wait->begin = wait->completed;
		wait->switches = READ_ONCE(wait->thread->nvcsw);
	}
}

void hfk_uring_complete(struct hfk_uring_waits *waits, const struct io_kiocb *request)
{
	struct task_struct *thread = request ? hfk_uring_submitter(request) : NULL;
	struct wait *wait = thread ? slot_of(waits, thread) : NULL;
	unsigned long irq_flags;

	if (!wait || READ_ONCE(wait->thread) != thread)
		return;
	spin_lock_irqsave(&wait->lock, irq_flags);
	if (wait->thread == thread)
		note_completion(wait, request);
	spin_unlock_irqrestore(&wait->lock, irq_flags);
}

u64 hfk_uring_return(struct hfk_uring_waits *waits, struct hfk_faultless *call,
		     union hfk_named_mapping *file)
{
	struct wait *wait = slot_of(waits, current);
	unsigned long irq_flags;
	u64 begin = 0;

	*call = (struct hfk_faultless){ .cause = HFK_CAUSE_FILE_READ, .via = HFK_VIA_READ };
	spin_lock_irqsave(&wait->lock, irq_flags);
	if (wait->is_read && hfk_now() <= wait->completed + MAX_WAKE_UP_NS) {
		begin = wait->begin;
		*file = wait->file;
		call->described = &file->record;
		call->detail = wait->is_refault ? HFK_READ_REFAULT : 0;
	}
	WRITE_ONCE(wait->thread, NULL);
	spin_unlock_irqrestore(&wait->lock, irq_flags);
	return begin;
}

#endif
