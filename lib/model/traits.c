// SPDX-License-Identifier: LGPL-2.1
/* Notes each process's runtimes, its forks, and the memory that it takes and frees. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "model/traits.h"

#define INHERITED (HFK_USES_CUDA | HFK_USES_ROCM | HFK_USES_TORCH)
/* For a capture that does not say. */
#define USUAL_PAGE_SIZE 4096

bool hfk_is_torch_batch(const struct hfk_mapping *mapping)
{
	return hfk_begins_with(mapping->name, "/dev/shm/torch_");
}

static u32 runtime_of_file(const char *file)
{
	if (!hfk_begins_with(file, "lib"))
		return 0;
	if (hfk_begins_with(file, "libtorch"))
		return HFK_USES_TORCH;
	if (hfk_begins_with(file, "libamdhip64") || hfk_begins_with(file, "libhsa-runtime"))
		return HFK_USES_ROCM;
	return hfk_begins_with(file, "libcuda.so") ? HFK_USES_CUDA : 0;
}

static bool is_checkpoint(const char *file)
{
	const char *suffix = strrchr(file, '.') ?: "";

	return !strcmp(suffix, ".pt") || !strcmp(suffix, ".pth") || !strcmp(suffix, ".ckpt") ||
	       hfk_begins_with(file, "pytorch_model");
}

static u32 flags_of_file(const struct hfk_paging *paging)
{
	const char *file = basename(paging->mapping->name);

	if (hfk_is_torch_batch(paging->mapping))
		return HFK_USES_TORCH |
		       (paging->cause == HFK_CAUSE_FIRST_TOUCH ? HFK_MAKES_BATCHES : 0);
	if (paging->via == HFK_VIA_READ)
		return is_checkpoint(file) ? HFK_READ_CHECKPOINT : 0;
	return runtime_of_file(file);
}

static void take(struct hfk_traits *traits, u64 bytes)
{
	u64 again = min_u64(bytes, traits->freed_bytes);

	traits->taken_bytes += bytes;
	traits->freed_bytes -= again;
	traits->retaken_bytes += again;
}

static bool overlaps(const struct hfk_address_range *range, const struct hfk_mapping *mapping)
{
	return range->start < mapping->end && mapping->start < range->end;
}

static void note_written(struct hfk_traits *parent, const struct hfk_mapping *mapping)
{
	struct hfk_address_range *range = parent->written;

	while (range < parent->written + HFK_WRITTEN_RANGES - 1 && range->end &&
	       !overlaps(range, mapping))
		range++;
	range->start = range->end ? min_u64(range->start, mapping->start) : mapping->start;
	range->end = max_u64(range->end, mapping->end);
}

bool hfk_children_wrote_to(const struct hfk_traits *traits, const struct hfk_mapping *mapping)
{
	size_t i;

	for (i = 0; i < HFK_WRITTEN_RANGES; i++)
		if (overlaps(&traits->written[i], mapping))
			return true;
	return false;
}

static void add_paging(const struct hfk_traits_table *table, struct hfk_traits *traits,
		       const struct hfk_paging *paging)
{
	bool is_file = paging->mapping->mode & HFK_MAPPING_FILE;
	struct hfk_traits *parent;

	if (is_file)
		traits->flags |= flags_of_file(paging);
	switch (paging->cause) {
	case HFK_CAUSE_FIRST_TOUCH:
		take(traits, paging->faults * table->page_size);
		break;
	case HFK_CAUSE_HUGE_PAGE:
		/* A page table maps a huge page with entries of 8 bytes. */
		take(traits, paging->faults * (table->page_size / 8) * table->page_size);
		break;
	case HFK_CAUSE_FILE_READ:
		traits->taken_bytes += hfk_is_refault(paging) ? 0 : paging->length;
		break;
	case HFK_CAUSE_UNMAP:
		traits->freed_bytes += paging->length;
		traits->file_unmaps += is_file ? paging->calls : 0;
		break;
	case HFK_CAUSE_COPY_ON_WRITE:
		parent = hfk_map_get(&table->by_pid, traits->parent);
		if (parent && traits->flags & HFK_IS_FORKED &&
		    !strcmp(paging->mapping->name, "[anon]"))
			note_written(parent, paging->mapping);
		break;
	case HFK_CAUSE_COMPACTION:
		traits->flags |= HFK_HAS_COMPACTED;
		break;
	case HFK_CAUSE_MEMORY_LIMIT:
		/* A write to memory.reclaim is timed too, and needs no limit. */
		if (paging->limit && hfk_lower_limit(paging->limit) != HFK_UNKNOWN) {
			hfk_get(paging->limit);
			hfk_put(traits->limit);
			traits->limit = paging->limit;
		}
		break;
	default:
		break;
	}
}

/* Sets @traits to NULL past the limit. */
static int find(struct hfk_traits_table *table, struct hfk_task *task, struct hfk_traits **traits)
{
	*traits = hfk_map_get(&table->by_pid, task->host_pid);
	if (unlikely(!*traits)) {
		if (table->by_pid.count == HFK_MAX_TRAITS)
			return 0;
		*traits = hfk_map_get_or_add(&table->by_pid, task->host_pid, sizeof(**traits));
		if (!*traits)
			return -1;
	}
	if ((*traits)->task != task) {
		hfk_put((*traits)->task);
		(*traits)->task = hfk_get(task);
	}
	return 0;
}

static int add_fork(struct hfk_traits_table *table, struct hfk_traits *parent,
		    struct hfk_task *task)
{
	struct hfk_traits *child;

	if (task->host_pid == parent->task->host_pid)
		return 0;
	parent->flags |= HFK_HAS_FORKED;
	if (find(table, task, &child))
		return -1;
	if (child) {
		child->flags = (parent->flags & INHERITED) | HFK_IS_FORKED;
		child->parent = parent->task->host_pid;
	}
	return 0;
}

int hfk_traits_add(struct hfk_traits_table *table, const struct hfk_capture *capture,
		   const struct hfk_event *event)
{
	struct hfk_task *task =
		event->type == HFK_RECORD_LIBRARY ? event->library.process : event->task;
	struct hfk_traits *traits = NULL;

	if (unlikely(!table->page_size))
		table->page_size =
			strtoull(hfk_capture_fact(capture, HFK_FACT_PAGE_SIZE) ?: "", NULL, 10) ?:
				USUAL_PAGE_SIZE;
	if (task && find(table, task, &traits))
		return -1;
	if (!traits)
		return 0;
	if (event->type == HFK_RECORD_PAGING)
		add_paging(table, traits, &event->paging);
	else if (event->type == HFK_RECORD_FORK)
		return add_fork(table, traits, event->target);
	else if (event->type == HFK_RECORD_EXEC)
		traits->flags = 0;
	else if (event->library.name)
		traits->flags |= runtime_of_file(hfk_without_runtime(event->library.name->text));
	return 0;
}

static void free_traits(void *value)
{
	struct hfk_traits *traits = value;

	hfk_put(traits->task);
	hfk_put(traits->limit);
	free(traits);
}

void hfk_traits_release(struct hfk_traits_table *table)
{
	hfk_map_clear(&table->by_pid, free_traits);
}
