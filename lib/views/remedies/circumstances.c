// SPDX-License-Identifier: LGPL-2.1
#include <string.h>

#include "base/text.h"
#include "event/survey_facts.h"
#include "views/remedies/circumstances.h"
#include "views/remedies/pressure.h"
#include "views/remedies/table.h"

#define WHEN(holds, condition) ((holds) ? HFK_IF(condition) : 0)
#define LARGE_BYTES (4 << 20)

static bool is_remote(const char *type)
{
	static const char *const types[] = { "fuse",   "nfs", "cifs", "smb",	  "ceph",  "lustre",
					     "beegfs", "9p",  "gpfs", "virtiofs", "wekafs" };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(types); i++)
		if (hfk_begins_with(type, types[i]))
			return true;
	return false;
}

static u64 of_file(const struct hfk_paging *paging, const struct hfk_capture *capture)
{
	struct hfk_file_system system;

	if (hfk_is_executable_file(paging->mapping))
		return HFK_IF(CODE);
	if (paging->cause != HFK_CAUSE_FILE_READ ||
	    !hfk_find_file_system(capture, paging->mapping->device, &system))
		return HFK_IF(DATA_FILE) | WHEN(hfk_is_torch_batch(paging->mapping), BATCH);
	return HFK_IF(DATA_FILE) | WHEN(is_remote(system.type), REMOTE) |
	       WHEN(system.bdi[0] && system.read_ahead_kb < HFK_LONG_READ_AHEAD_KB,
		    SHORT_READ_AHEAD);
}

static u64 of_memory(const struct hfk_finding *finding, const struct hfk_capture *capture)
{
	const struct hfk_mapping *mapping = finding->worst.paging.mapping;
	u64 conditions = WHEN(mapping->end - mapping->start >= LARGE_BYTES, LARGE) |
			 WHEN(finding->is_in_allocator, RUNTIME_OWNS);

	if (mapping->mode & HFK_MAPPING_FILE)
		return conditions | of_file(&finding->worst.paging, capture);
	if (hfk_is_placeless(mapping) || mapping->mode & HFK_MAPPING_SHARED)
		return conditions;
	return conditions | HFK_IF(PRIVATE) |
	       WHEN(hfk_begins_with(mapping->name, "[anon"), OWN_MAPPING);
}

static u64 of_holder(const struct hfk_finding *finding)
{
	const struct hfk_task *holder = finding->worst.paging.culprit;

	if (!holder || holder->host_pid == finding->worst.owner->host_pid)
		return 0;
	if (!strcmp(holder->comm, "khugepaged"))
		return HFK_IF(KHUGEPAGED);
	return hfk_begins_with(holder->comm, "kworker/") ||
			       !strcmp(holder->process_comm, "hfkread") ?
		       HFK_IF(KERNEL_WORKER) :
		       HFK_IF(OTHER_PROCESS);
}

static u64 of_paging(const struct hfk_finding *finding)
{
	const struct hfk_paging *paging = &finding->worst.paging;
	bool is_driver = paging->via == HFK_VIA_DRIVER;

	/* hfkmod knows the size of a buffer that comes back from swap, unless it is TTM's. */
	return WHEN(hfk_is_refault(paging), REFAULT) | WHEN(paging->via == HFK_VIA_READ, READ) |
	       WHEN(is_driver, DRIVER) |
	       WHEN(is_driver && (paging->cause == HFK_CAUSE_SWAP_OUT || !paging->bytes), TTM) |
	       WHEN(paging->via == HFK_VIA_DEVICE && !finding->worst.restores &&
			    paging->cause != HFK_CAUSE_INVALIDATION,
		    DEVICE_FAULT) |
	       WHEN(paging->cause == HFK_CAUSE_PINNING && finding->failures, RETRIED) |
	       WHEN(paging->cause == HFK_CAUSE_INVALIDATION && paging->detail == HFK_REASON_UNMAP,
		    UNMAPPED) |
	       WHEN(paging->trigger == HFK_TRIGGER_NOTIFIER_LOCK, BEHIND_NOTIFIER) |
	       WHEN(paging->trigger == HFK_TRIGGER_TTM, QUEUES_STOP) |
	       WHEN(paging->trigger == HFK_TRIGGER_SVM || paging->trigger == HFK_TRIGGER_USERPTR,
		    ROCM) |
	       (paging->cause == HFK_CAUSE_MMAP_LOCK ? of_holder(finding) : 0);
}

/* A capture that does not record unmaps still shows more faults than the mapping has pages. */
static bool is_repeated(const struct hfk_finding *finding, const struct hfk_traits *traits,
			u64 page_size)
{
	const struct hfk_paging *paging = &finding->worst.paging;
	u64 size = paging->mapping->end - paging->mapping->start,
	    bytes = finding->faults * page_size;

	if (finding->is_in_allocator)
		return finding->jobs > 1;
	if (paging->mapping->mode & HFK_MAPPING_FILE)
		return traits->file_unmaps > 1;
	return traits->retaken_bytes >= max_u64(bytes / 3, paging->length / 2 + 1) ||
	       (!traits->retaken_bytes && !traits->freed_bytes && finding->jobs > 1 && size &&
		bytes >= 2 * size);
}

static u64 of_process(const struct hfk_finding *finding, const struct hfk_traits_table *table)
{
	const struct hfk_traits *traits =
		hfk_map_get(&table->by_pid, finding->worst.owner->host_pid);
	const char *call =
		finding->engine && finding->engine->call ? finding->engine->call->text : "";
	u32 flags = traits ? traits->flags : 0;
	bool is_torch = flags & HFK_USES_TORCH;

	return WHEN(flags & HFK_USES_CUDA || hfk_is_of_runtime(call, HFK_RUNTIME_CUDA), CUDA) |
	       WHEN(flags & HFK_USES_ROCM || hfk_is_of_runtime(call, HFK_RUNTIME_HIP), ROCM) |
	       WHEN(is_torch, TORCH) |
	       WHEN(is_torch && flags & (HFK_MAKES_BATCHES | HFK_IS_FORKED), LOADER) |
	       WHEN(is_torch && flags & HFK_READ_CHECKPOINT, CHECKPOINT) |
	       WHEN(flags & HFK_IS_FORKED, CHILD) | WHEN(flags & HFK_HAS_FORKED, PARENT) |
	       WHEN(flags & HFK_HAS_COMPACTED, FRAGMENTED) |
	       WHEN(traits && hfk_children_wrote_to(traits, finding->worst.paging.mapping),
		    CHILDREN_WROTE) |
	       WHEN(traits && is_repeated(finding, traits, table->page_size), REPEATED);
}

static u64 of_other_findings(const struct hfk_finding *finding, const struct hfk_finding_list *list)
{
	size_t i;

	for (i = 0; finding->worst.paging.via == HFK_VIA_DEVICE && i < list->count; i++)
		if (list->items[i]->worst.paging.trigger == HFK_TRIGGER_OVERSUBSCRIPTION &&
		    list->items[i]->worst.owner->host_pid == finding->worst.owner->host_pid)
			return HFK_IF(OVERSUBSCRIBED);
	return 0;
}

static u64 of_host(const struct hfk_capture *capture)
{
	const char *enabled = hfk_capture_fact(capture, HFK_FACT_THP) ?: "always";
	const char *defrag = hfk_capture_fact(capture, HFK_FACT_THP_DEFRAG) ?: "";

	return WHEN(!strcmp(enabled, "never"), THP_NEVER) |
	       WHEN(strcmp(enabled, "always") != 0, THP_RESTRICTED) |
	       WHEN(strcmp(defrag, "defer") != 0 && strcmp(defrag, "never") != 0, DEFRAG_WAITS);
}

static u8 cause_behind(const struct hfk_paging *paging, u64 conditions)
{
	if (paging->cause == HFK_CAUSE_DEVICE_MAP &&
	    !strcmp(paging->mapping->name, "/dev/nvidia-uvm"))
		return HFK_CAUSE_DEVICE_MIGRATION;
	if (paging->cause != HFK_CAUSE_INVALIDATION || conditions & HFK_IF(BEHIND_NOTIFIER))
		return paging->cause;
	switch (paging->detail) {
	case HFK_REASON_MIGRATION:
		return HFK_CAUSE_MIGRATION;
	case HFK_REASON_DEVICE_MIGRATION:
		return HFK_CAUSE_DEVICE_MIGRATION;
	case HFK_REASON_RECLAIM:
		return HFK_CAUSE_SWAP_IN;
	case HFK_REASON_NUMA:
		return HFK_CAUSE_NUMA;
	case HFK_REASON_PROTECTION:
		return conditions & HFK_IF(PARENT) ? HFK_CAUSE_FORK : HFK_CAUSE_INVALIDATION;
	default:
		return HFK_CAUSE_INVALIDATION;
	}
}

static void add_pressure(struct hfk_circumstances *known, const struct hfk_paging *paging,
			 const struct hfk_pressure *pressure)
{
	bool is_limit = known->cause == HFK_CAUSE_MEMORY_LIMIT;
	bool is_evicted = is_limit || known->cause == HFK_CAUSE_SWAP_IN ||
			  known->cause == HFK_CAUSE_RECLAIM || known->conditions & HFK_IF(REFAULT);

	known->limit = hfk_get(is_limit && paging->limit ? paging->limit : pressure->limit);
	known->needed_bytes = pressure->needed_bytes;
	known->conditions |= WHEN(is_limit || known->limit, AT_LIMIT) |
			     WHEN(!is_limit && pressure->has_no_limit, NO_LIMIT) |
			     WHEN(is_evicted, EVICTED);
	if (!is_evicted || !pressure->neighbour)
		return;
	known->conditions |= HFK_IF(NEIGHBOUR);
	known->neighbour = hfk_get(pressure->neighbour->task);
	known->neighbour_bytes = pressure->neighbour->taken_bytes;
}

static int fill_list(const struct hfk_finding_list *list, struct hfk_pressures *pressures)
{
	const struct hfk_analysis *analysis = pressures->analysis;
	u64 host = of_host(&analysis->capture);
	size_t i;

	for (i = 0; i < list->count; i++) {
		struct hfk_finding *finding = list->items[i];
		const struct hfk_pressure *pressure =
			hfk_pressure_of(pressures, finding->worst.owner);
		struct hfk_circumstances *known = &finding->circumstances;

		if (!pressure)
			return -1;
		known->conditions = host | of_memory(finding, &analysis->capture) |
				    of_paging(finding) | of_other_findings(finding, list) |
				    of_process(finding, &analysis->traits);
		known->cause = cause_behind(&finding->worst.paging, known->conditions);
		add_pressure(known, &finding->worst.paging, pressure);
	}
	return 0;
}

int hfk_find_circumstances(struct hfk_findings *findings, const struct hfk_analysis *analysis)
{
	struct hfk_pressures pressures = { .analysis = analysis };
	int result = fill_list(&findings->proven, &pressures) ?:
			     fill_list(&findings->possible, &pressures);

	hfk_pressures_release(&pressures);
	return result;
}
