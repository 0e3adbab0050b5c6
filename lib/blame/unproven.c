// SPDX-License-Identifier: LGPL-2.1
/*
 * Lists the paging of a submitter's sibling threads, which may have delayed a job though no wait
 * shows it.
 */
#include <stdlib.h>

#include "blame/unproven.h"

/*
 * Only so many threads are searched again in a window. That finds no more than the paging of the
 * window's earlier submitters, which their own jobs are mostly charged.
 */
#define MAX_SEARCHED_AGAIN 64

static u64 unproven_key(const struct hfk_thread *thread, u8 cause)
{
	return thread->serial << 8 | cause;
}

static int add_unproven(struct hfk_unproven_list *list, const struct hfk_thread *thread,
			struct hfk_paging_step *step, u64 ns)
{
	u64 key = unproven_key(thread, step->faults.cause);
	struct hfk_unproven *entry = hfk_map_get(&list->entries, key);

	step->unproven_ns += ns;
	list->ns += ns;
	if (!entry && list->entries.count < HFK_MAX_UNPROVEN) {
		entry = hfk_zalloc(sizeof(*entry));
		if (!entry || hfk_map_put(&list->entries, key, entry)) {
			free(entry);
			return -1;
		}
		entry->task = hfk_get(thread->task);
		entry->cause = step->faults.cause;
	}
	if (entry)
		entry->ns += ns;
	return 0;
}

void hfk_unproven_withdraw(struct hfk_unproven_list *list, const struct hfk_thread *thread,
			   struct hfk_paging_step *step, u64 charged_ns)
{
	u64 ns = min_u64(step->unproven_ns, charged_ns);
	struct hfk_unproven *entry;

	if (!ns)
		return;
	step->unproven_ns -= ns;
	list->ns -= ns;
	entry = hfk_map_get(&list->entries, unproven_key(thread, step->faults.cause));
	if (entry)
		entry->ns = sub_sat(entry->ns, ns);
}

static u64 uncharged_ns(const struct hfk_paging_step *step, u64 begin, u64 end)
{
	struct hfk_paging parts[2];

	if (!step->charged_end && begin <= step->faults.begin && end >= step->faults.end)
		return step->faults.ns;
	hfk_uncharged_within(step, begin, end, parts);
	return parts[0].ns + parts[1].ns;
}

static int note_unproven(struct hfk_unproven_list *list, struct hfk_thread *thread, u64 begin,
			 u64 end)
{
	struct hfk_history *history = &thread->history;
	size_t left = hfk_history_before(history, end);

	while (left && history->steps[left - 1].end > begin) {
		struct hfk_step *step = &history->steps[--left];
		u64 ns;

		if (step->kind != HFK_STEP_PAGING || step->paging.startup ||
		    hfk_is_all_charged(&step->paging) ||
		    step->paging.unproven_ns >= step->paging.faults.ns)
			continue;
		ns = min_u64(uncharged_ns(&step->paging, begin, end),
			     sub_sat(uncharged_ns(&step->paging, 0, UINT64_MAX),
				     step->paging.unproven_ns));
		if (ns && add_unproven(list, thread, &step->paging, ns))
			return -1;
	}
	return 0;
}

static void widen_searched(struct hfk_process *process, u64 begin, u64 end)
{
	if (end < process->unproven_begin)
		return;
	if (begin > process->unproven_end || begin < process->unproven_begin)
		process->unproven_begin = begin;
	process->unproven_end = max_u64(process->unproven_end, end);
}

int hfk_unproven_note(struct hfk_unproven_list *list, const struct hfk_thread *submitter, u64 begin,
		      u64 end)
{
	struct hfk_process *process = submitter->process;
	u64 searched = process->unproven_begin <= begin ? process->unproven_end : 0;
	unsigned int again = 0;
	struct hfk_thread *other;

	widen_searched(process, begin, end);
	TAILQ_FOREACH(other, &process->pagers, pager_link) {
		u64 from = begin;

		if (other->last_paging <= begin ||
		    (other->last_paging <= searched && again++ == MAX_SEARCHED_AGAIN))
			break;
		if (other == submitter)
			continue;
		/*
		 * Skip the window that is listed already, or each submitter would go over the same
		 * steps.
		 */
		if (other->unproven_begin <= begin && begin <= other->unproven_end)
			from = other->unproven_end;
		else
			other->unproven_begin = begin;
		if (from < end && note_unproven(list, other, from, end))
			return -1;
		other->unproven_end = max_u64(from, min_u64(end, other->last_paging));
	}
	return 0;
}

static void free_unproven(void *entry)
{
	hfk_put(((struct hfk_unproven *)entry)->task);
	free(entry);
}

void hfk_unproven_release(struct hfk_unproven_list *list)
{
	hfk_map_clear(&list->entries, free_unproven);
}
