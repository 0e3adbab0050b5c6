// SPDX-License-Identifier: LGPL-2.1
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "views/report/labelled.h"

/* The labels may come late in a capture, so every process is summed. */
#define MAX_PROCESSES 65536

int hfk_labelled_add_job(struct hfk_labelled_list *list, const struct hfk_task *task, u64 stall_ns)
{
	struct hfk_labelled *sum = list->last;

	if (!sum || sum->pid != task->pid) {
		if (list->by_pid.count == MAX_PROCESSES && !hfk_map_get(&list->by_pid, task->pid))
			return 0;
		sum = hfk_map_get_or_add(&list->by_pid, task->pid, sizeof(*sum));
		if (!sum)
			return -1;
		sum->pid = task->pid;
		memcpy(sum->comm, task->process_comm, sizeof(sum->comm));
		list->last = sum;
	}
	sum->jobs++;
	sum->stalls += !!stall_ns;
	sum->paging_ns += stall_ns;
	return 0;
}

static int compare_labelled(const void *first, const void *second)
{
	const struct hfk_labelled *a = first, *b = second;

	return descending(a->paging_ns, b->paging_ns) ?: descending(b->pid, a->pid);
}

void hfk_labelled_rank(struct hfk_labelled_list *list, const struct hfk_capture *capture)
{
	struct hfk_labelled *sum;
	size_t cursor = 0;

	while (list->count < HFK_MAX_LABELLED && (sum = hfk_map_next(&list->by_pid, &cursor)))
		if (hfk_find_labels(capture, sum->pid, &sum->labels))
			list->items[list->count++] = *sum;
	qsort(list->items, list->count, sizeof(*list->items), compare_labelled);
	hfk_labelled_release(list);
}

void hfk_labelled_release(struct hfk_labelled_list *list)
{
	hfk_map_clear(&list->by_pid, free);
	list->last = NULL;
}

static struct hfk_long_text describe(const struct hfk_labelled *process, const char *host)
{
	const struct hfk_labels *labels = &process->labels;
	struct hfk_long_text text = { "" };

	hfk_append(&text, "%s %u", process->comm, process->pid);
	if (host)
		hfk_append(&text, " on %s", host);
	if (labels->slurm_job != HFK_UNKNOWN)
		hfk_append(&text, ", in Slurm job %" PRIu64, labels->slurm_job);
	if (labels->pod[0])
		hfk_append(&text, ", in the pod %s", labels->pod);
	return text;
}

struct hfk_long_text hfk_labelled_summary(const struct hfk_labelled *worst,
					  const struct hfk_labelled *next, const char *host)
{
	struct hfk_long_text text = { "" };

	if (!worst->paging_ns)
		return text;
	hfk_append(&text, "Of the labelled processes, the most paging (%s) delayed ",
		   hfk_format_duration(worst->paging_ns).s);
	if (worst->labels.rank == HFK_UNKNOWN)
		hfk_append(&text, "%s.", describe(worst, host).s);
	else
		hfk_append(&text, "rank %" PRIu64 " (%s).", worst->labels.rank,
			   describe(worst, host).s);
	if (worst->labels.rank == HFK_UNKNOWN || !next || next->labels.rank == HFK_UNKNOWN)
		return text;
	if (next->paging_ns)
		hfk_append(&text, " Rank %" PRIu64 " came next, with %s.", next->labels.rank,
			   hfk_format_duration(next->paging_ns).s);
	else
		hfk_append(&text, " No other rank had a stall.");
	return text;
}
