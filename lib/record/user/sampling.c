// SPDX-License-Identifier: LGPL-2.1
/*
 * A thread that is found waiting in a fault or a read stands for the time since its last sample. One
 * that runs has paged for as long as its new faults take on this machine. A fault that fills many pages
 * takes far longer, so in a call's own buffer all the time in the kernel counts.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "record/user/naming.h"
#include "record/user/processes.h"
#include "record/user/sampling.h"

#define WHOLE 1000
#define TIMED_PAGES 256
/* A thread that makes no calls is sampled for this long after its latest fault. */
#define BUSY_NS (500 * NS_PER_MS)
/* Fewer faults are not worth the looks that naming them takes. */
#define LEAST_PAGING_NS (20 * NS_PER_US)
/* A fault that fills a huge page may last through many samples. */
#define LONGEST_FAULT_NS (100 * NS_PER_MS)
#define MAX_ENDED 16

struct search {
	struct hfk_user_recording *recording;
	struct hfk_user_process *process;
};

u64 hfk_measure_fault_ns(void)
{
	size_t page = sysconf(_SC_PAGESIZE), size = TIMED_PAGES * page, at;
	char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	u64 least_ns = UINT64_MAX, begin;
	int round;

	if (bytes == MAP_FAILED)
		return 0;
	for (round = 0; round < 3; round++) {
		madvise(bytes, size, MADV_DONTNEED);
		begin = hfk_clock_ns(CLOCK_MONOTONIC);
		for (at = 0; at < size; at += page)
			__atomic_store_n(&bytes[at], 1, __ATOMIC_RELAXED);
		least_ns = min_u64(least_ns, hfk_clock_ns(CLOCK_MONOTONIC) - begin);
	}
	munmap(bytes, size);
	return least_ns / TIMED_PAGES;
}

/* A runtime may copy on a thread of its own while the caller sleeps, but any thread may fault meanwhile. */
static int name_for_caller(struct hfk_user_recording *recording, struct hfk_user_process *process,
			   struct hfk_user_thread **thread, bool waits)
{
	struct hfk_user_thread *caller = *thread;
	int result = hfk_name_buffer_faults(recording, process, caller, waits);
	size_t cursor = 0;

	if (result || caller->has_called || caller->task->tid == process->pid)
		return result;
	while (!result && (caller = hfk_map_next(&process->threads, &cursor)))
		result = caller->sleeps && hfk_buffer_gains_pages(recording, caller) ?
				 hfk_name_buffer_faults(recording, process, caller, waits) :
				 0;
	*thread = caller ?: *thread;
	return result;
}

/* Sets @thread to the one whose paging it is. */
static int name_paging(struct hfk_user_recording *recording, struct hfk_user_process *process,
		       struct hfk_user_thread **thread, char state, u64 faults, u64 major)
{
	enum hfk_blocked_in blocked_in = HFK_IN_UNKNOWN;
	u64 fd = 0;
	int result;

	if (state == 'D')
		blocked_in = hfk_read_blocked_in(process->pid, (*thread)->task->tid, &fd);
	if (blocked_in == HFK_IN_READ)
		return hfk_name_read(recording, process, *thread, fd);
	/* A driver may wait for pages as it pins them, or for anything else. */
	if (blocked_in == HFK_IN_OTHER_CALL && !major &&
	    !hfk_buffer_gains_pages(recording, *thread))
		return 0;
	result = name_for_caller(recording, process, thread, state == 'D' || major);
	/* A wait that ended before it could be told is most likely like the one before it. */
	if (result || (state == 'D' && blocked_in != HFK_IN_FAULT && !major))
		return result ?: blocked_in == HFK_IN_UNKNOWN && (*thread)->was_blocked;
	if (!faults && state != 'D')
		return 0;
	return hfk_name_other_faults(recording, process, *thread, faults, state == 'D' || major);
}

static int note_paging(struct hfk_user_recording *recording, struct hfk_user_process *process,
		       struct hfk_user_thread *thread, const struct hfk_task_status *status)
{
	u64 major = sub_sat(status->major_faults, thread->major_faults);
	u64 faults = sub_sat(status->minor_faults, thread->minor_faults) + major;
	u64 span_ns = recording->now - thread->sampled_at, ns = faults * recording->fault_ns;
	struct hfk_user_thread *owner = thread;
	u64 kernel_ns;
	int result;

	process->unexplained_faults = sub_sat(process->unexplained_faults, faults);
	if (faults || status->state == 'D')
		thread->faulted_at = recording->now;
	kernel_ns = sub_sat(status->kernel_ns, thread->explained_ns);
	if (status->state != 'D' && !major && ns < LEAST_PAGING_NS &&
	    !(kernel_ns && (faults || thread->paging.length)))
		return 0;
	result = name_paging(recording, process, &owner, status->state, faults, major);
	if (result <= 0)
		return result;
	ns = min_u64(owner->paging.length && owner->call_begin ? max_u64(ns, kernel_ns) : ns,
		     span_ns);
	thread->explained_ns += status->state == 'D' ? 0 : ns;
	/* Threads that page side by side for one call are not summed. */
	owner->is_blocked |= status->state == 'D';
	owner->share = max_u64(owner->share, mul_div(ns, WHOLE, span_ns));
	owner->untold_faults += faults;
	owner->untold_major += major;
	return hfk_name_stack(recording, process, owner);
}

static bool is_due(const struct hfk_user_recording *recording, const struct hfk_user_thread *thread)
{
	return thread->has_called || thread->task->tid == thread->task->pid ||
	       recording->now - thread->faulted_at < BUSY_NS;
}

/* A runtime's own thread works for any thread's call. */
static bool is_in_call(const struct hfk_user_process *process, const struct hfk_user_thread *thread)
{
	size_t cursor = 0;

	if (thread->has_called || thread->task->tid == process->pid)
		return thread->call_begin;
	while ((thread = hfk_map_next(&process->threads, &cursor)))
		if (thread->call_begin)
			return true;
	return false;
}

/* Returns 1 if the thread has ended. */
static int sample(struct hfk_user_recording *recording, struct hfk_user_process *process,
		  struct hfk_user_thread *thread)
{
	struct hfk_task_status status;

	if (!hfk_read_task_status(process->pid, thread->task->tid, &status))
		return thread->task->tid != process->pid;
	thread->sleeps = status.state != 'R';
	if (note_paging(recording, process, thread, &status))
		return -1;
	/* The tick under way may be mostly from before a call's faults. */
	if (recording->now - thread->faulted_at > LONGEST_FAULT_NS || !is_in_call(process, thread))
		thread->explained_ns = status.kernel_ns + HFK_PROC_TICK_NS;
	thread->minor_faults = status.minor_faults;
	thread->major_faults = status.major_faults;
	thread->sampled_at = recording->now;
	return 0;
}

static bool has_ended(const struct hfk_user_thread *thread)
{
	struct hfk_task_status status;

	return !hfk_read_task_status(thread->task->pid, thread->task->tid, &status);
}

static int wake_if_faulting(void *owner, u32 tid)
{
	const struct search *search = owner;
	struct hfk_task_status status;
	struct hfk_user_thread *thread;

	if (hfk_user_find_thread(search->recording, search->process, tid, &thread))
		return -1;
	if (!thread || is_due(search->recording, thread) ||
	    !hfk_read_task_status(search->process->pid, tid, &status) ||
	    (status.state != 'D' && status.minor_faults + status.major_faults ==
					    thread->minor_faults + thread->major_faults))
		return 0;
	thread->faulted_at = search->recording->now;
	thread->sampled_at = search->recording->previous;
	thread->told_until = search->recording->previous;
	return 0;
}

int hfk_sample_threads(struct hfk_user_recording *recording, struct hfk_user_process *process)
{
	struct search search = { recording, process };
	size_t cursor = 0, ended_count = 0;
	struct hfk_user_thread *thread;
	bool has_ended_ones = process->threads.count > process->status.threads;
	u32 ended[MAX_ENDED];

	if (process->unexplained_faults > 1 && process->status.threads > 1 &&
	    hfk_each_thread(process->pid, wake_if_faulting, &search))
		return -1;
	while ((thread = hfk_map_next(&process->threads, &cursor))) {
		int result = is_due(recording, thread) ? sample(recording, process, thread) :
							 has_ended_ones && has_ended(thread);

		if (result < 0)
			return -1;
		if (result && ended_count < MAX_ENDED && thread->heard_at != recording->now)
			ended[ended_count++] = thread->task->tid;
	}
	/* What is left is of threads that have ended, or from before a thread was found. */
	process->unexplained_faults = 0;
	while (ended_count)
		if (hfk_user_end_thread(recording, process, ended[--ended_count]))
			return -1;
	return 0;
}

static int tell_paging(struct hfk_user_recording *recording, struct hfk_user_thread *thread,
		       u64 time, u64 share)
{
	struct hfk_event event = { time, .type = HFK_RECORD_PAGING, .task = thread->task,
				   .paging = thread->paging };

	event.paging.begin = thread->told_until;
	event.paging.end = time;
	event.paging.ns = mul_div(sub_sat(time, thread->told_until), share, WHOLE);
	thread->told_until = max_u64(thread->told_until, time);
	if (!event.paging.ns || !event.paging.mapping)
		return 0;
	if (event.paging.via == HFK_VIA_READ) {
		event.paging.calls = !thread->was_blocked;
	} else {
		event.paging.faults = min_u64(thread->untold_faults, UINT32_MAX);
		event.paging.major = min_u64(thread->untold_major, UINT32_MAX);
	}
	thread->untold_faults = 0;
	thread->untold_major = 0;
	return hfk_user_queue(recording, event);
}

static int wake(struct hfk_user_recording *recording, struct hfk_user_thread *thread, u64 time)
{
	if (!thread->is_asleep)
		return 0;
	thread->is_asleep = false;
	return hfk_user_queue(recording, (struct hfk_event){ time, .type = HFK_RECORD_WAKE, .target = thread->task }) ?:
		       hfk_user_queue_plain(recording, HFK_RECORD_RUN, thread->task, time);
}

int hfk_tell_until_message(struct hfk_user_recording *recording, struct hfk_user_thread *thread,
			   u64 time)
{
	bool was_blocked = thread->was_blocked;
	u64 share = was_blocked ? WHOLE : thread->share;

	thread->was_blocked = false;
	return wake(recording, thread, share ? thread->told_until : time) ?:
		       tell_paging(recording, thread, time, share);
}

static int tell_sample(struct hfk_user_recording *recording, struct hfk_user_thread *thread)
{
	u64 share = thread->is_blocked ? WHOLE : thread->share;
	bool sleeps = thread->sleeps && !share;

	if ((!sleeps && wake(recording, thread, share ? thread->told_until : recording->now)) ||
	    tell_paging(recording, thread, recording->now, share))
		return -1;
	thread->was_blocked = thread->is_blocked;
	thread->is_blocked = false;
	thread->share = 0;
	if (!sleeps || thread->is_asleep)
		return 0;
	thread->is_asleep = true;
	return hfk_user_queue_plain(recording, HFK_RECORD_SLEEP, thread->task, recording->now);
}

int hfk_tell_samples(struct hfk_user_recording *recording, struct hfk_user_process *process)
{
	struct hfk_user_thread *thread;
	size_t cursor = 0;

	while ((thread = hfk_map_next(&process->threads, &cursor)))
		if (thread->sampled_at == recording->now && tell_sample(recording, thread))
			return -1;
	return 0;
}
