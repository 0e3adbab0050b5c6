// SPDX-License-Identifier: GPL-2.0
/* Reaching user memory, through GUP or HMM. */
#include <linux/hmm.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "driver.h"

#define MAX_LENGTH SZ_512M

bool timergpu_valid_range(u64 address, u64 length)
{
	return PAGE_ALIGNED(address | length) && length && length <= MAX_LENGTH &&
	       address < TASK_SIZE_MAX;
}

static int pin_buffer(const struct timergpu_submit *submit, struct timergpu_job_truth *truth)
{
	unsigned int flags = submit->access == TIMERGPU_PIN_WRITE ? FOLL_WRITE : 0;
	int count = submit->length >> PAGE_SHIFT, pinned;
	struct page **pages = kvcalloc(count, sizeof(struct page *), GFP_KERNEL);
	u64 begin = ktime_get_ns();

	if (!pages)
		return -ENOMEM;
	pinned = pin_user_pages_fast(submit->address, count, flags, pages);
	truth->pin_ns = ktime_get_ns() - begin;
	if (pinned > 0)
		unpin_user_pages(pages, pinned);
	kvfree(pages);
	return pinned == count ? 0 : -EFAULT;
}

static int init_range(struct hmm_range *range, struct mmu_interval_notifier *notifier,
		      unsigned long start, unsigned long length, bool write)
{
	*range = (struct hmm_range){
		.notifier = notifier,
		.start = start,
		.end = start + length,
		.default_flags = HMM_PFN_REQ_FAULT | (write ? HMM_PFN_REQ_WRITE : 0),
		.hmm_pfns = kvcalloc(length >> PAGE_SHIFT, sizeof(unsigned long), GFP_KERNEL),
	};
	return range->hmm_pfns ? 0 : -ENOMEM;
}

static int attempt(struct hmm_range *range, struct timergpu_job_truth *truth)
{
	struct mm_struct *mm = range->notifier->mm;
	unsigned long sleeps = current->nvcsw;
	u64 begin = ktime_get_ns();
	int err;

	if (fatal_signal_pending(current))
		return -EINTR;
	range->notifier_seq = mmu_interval_read_begin(range->notifier);
	/* Time also passes here if the thread, or the guest, loses its CPU. */
	if (current->nvcsw != sleeps)
		truth->blocked_ns += ktime_get_ns() - begin;
	mmap_read_lock(mm);
	err = hmm_range_fault(range);
	mmap_read_unlock(mm);
	truth->retries += err == -EBUSY;
	return err;
}

static int fault_range(struct hmm_range *range, struct timergpu_job_truth *truth)
{
	int err;

	do {
		err = attempt(range, truth);
	} while (err == -EBUSY);
	return err;
}

/* From any thread. Fails with -ESRCH once the process has exited. */
int timergpu_mirror(struct mmu_interval_notifier *notifier, unsigned long start,
		    unsigned long length, bool write)
{
	struct timergpu_job_truth unused = { 0 };
	struct hmm_range range;
	int err;

	if (!mmget_not_zero(notifier->mm))
		return -ESRCH;
	err = init_range(&range, notifier, start, length, write) ?: fault_range(&range, &unused);
	kvfree(range.hmm_pfns);
	mmput(notifier->mm);
	return err;
}

/* @range spans the buffer and the spare pages, and is left spanning the buffer. */
static void provoke_retries(struct hmm_range *range, const struct timergpu_submit *submit,
			    struct timergpu_job_truth *truth)
{
	u64 deadline = ktime_get_ns() + submit->retry_ns;
	unsigned long last = range->end;

	range->end = range->start + submit->length;
	while (range->end < last && ktime_get_ns() < deadline) {
		range->end += PAGE_SIZE;
		if (attempt(range, truth) != -EBUSY)
			break;
	}
	range->end = range->start + submit->length;
}

static bool invalidate(struct mmu_interval_notifier *notifier,
		       const struct mmu_notifier_range *range, unsigned long sequence)
{
	mmu_interval_set_seq(notifier, sequence);
	return true;
}

static const struct mmu_interval_notifier_ops notifier_ops = { .invalidate = invalidate };

static int mirror_buffer(const struct timergpu_submit *submit, struct timergpu_job_truth *truth)
{
	u64 length = submit->length + submit->spare_length;
	struct mmu_interval_notifier notifier;
	struct hmm_range range;
	int err;

	if (submit->spare_length > MAX_LENGTH || !timergpu_valid_range(submit->address, length))
		return -EINVAL;
	err = init_range(&range, &notifier, submit->address, length,
			 submit->access == TIMERGPU_HMM_WRITE);
	if (!err)
		err = mmu_interval_notifier_insert(&notifier, current->mm, submit->address, length,
						   &notifier_ops);
	if (!err) {
		u64 begin = ktime_get_ns();

		provoke_retries(&range, submit, truth);
		err = fault_range(&range, truth);
		truth->pin_ns = ktime_get_ns() - begin;
		mmu_interval_notifier_remove(&notifier);
	}
	kvfree(range.hmm_pfns);
	return err;
}

int timergpu_reach_buffer(const struct timergpu_submit *submit, struct timergpu_job_truth *truth)
{
	if (submit->access == TIMERGPU_NO_BUFFER)
		return 0;
	if (submit->access > TIMERGPU_HMM_WRITE ||
	    !timergpu_valid_range(submit->address, submit->length))
		return -EINVAL;
	return submit->access >= TIMERGPU_HMM ? mirror_buffer(submit, truth) :
						pin_buffer(submit, truth);
}
