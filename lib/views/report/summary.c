// SPDX-License-Identifier: LGPL-2.1
/* Words the summary of a finding, from its cause's words in causes.c. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "views/report/causes.h"
#include "views/report/summary.h"

const char *hfk_compaction_outcome(const struct hfk_paging *paging)
{
	if (!paging->failures)
		return "succeeded";
	return paging->failures >= paging->calls ? "failed" : "mixed";
}

static void tell_driver_detail(struct hfk_long_text *text, const struct hfk_paging *paging)
{
	static const char *const directions[HFK_DIRECTIONS] = {
		[HFK_DIRECTION_TO_DEVICE] = "from system memory to the device",
		[HFK_DIRECTION_TO_HOST] = "from the device to system memory",
	};
	static const char *const triggers[] = {
		[HFK_TRIGGER_SVM] = "queues stopped for SVM",
		[HFK_TRIGGER_USERPTR] = "queues stopped for userptr",
		[HFK_TRIGGER_TTM] = "queues stopped for TTM",
		[HFK_TRIGGER_NOTIFIER_LOCK] = "behind its notifier",
	};

	if (hfk_direction_name(paging))
		hfk_append(text, "%s%s%s%s", text->s[0] ? ", " : "",
			   paging->bytes ? hfk_format_size(paging->bytes).s : "",
			   paging->bytes ? " " : "", directions[paging->detail]);
	else if (paging->bytes)
		hfk_append(text, "%s%s", text->s[0] ? ", " : "", hfk_format_size(paging->bytes).s);
	if (paging->trigger)
		hfk_append(text, "%s%s", text->s[0] ? ", " : "", triggers[paging->trigger]);
}

struct hfk_long_text hfk_cause_detail(const struct hfk_paging *paging)
{
	struct hfk_long_text text = { "" };

	if (paging->cause == HFK_CAUSE_COMPACTION)
		hfk_append(&text, "order %u, %s", paging->detail, hfk_compaction_outcome(paging));
	else if (paging->cause == HFK_CAUSE_PINNING && paging->failures)
		hfk_append(&text, "%s %s", hfk_format_count(paging->failures).s,
			   paging->failures == 1 ? "retry" : "retries");
	else if (paging->cause == HFK_CAUSE_MEMORY_LIMIT && paging->limit)
		hfk_append(&text, "cgroup %s", paging->limit->cgroup);
	else if (paging->origin)
		hfk_append(&text, "%s %s %u",
			   paging->cause == HFK_CAUSE_MMAP_LOCK ? "held by" : "by",
			   paging->culprit->comm, paging->culprit->tid);
	if (hfk_paging_reason(paging))
		hfk_append(&text, "%s%s", text.s[0] ? ", " : "", hfk_paging_reason(paging));
	tell_driver_detail(&text, paging);
	return text;
}

static u64 amount_of(const struct hfk_finding *finding, const struct hfk_capture *capture)
{
	const char *page_size = hfk_capture_fact(capture, HFK_FACT_PAGE_SIZE);
	const struct hfk_paging *worst = &finding->worst.paging;

	if (hfk_cause_words(worst->cause)->page_per_fault && page_size && finding->faults)
		return finding->faults * strtoull(page_size, NULL, 10);
	/* The range is known for the largest charge only. */
	return worst->faults ? mul_div(worst->length, finding->faults, worst->faults) :
			       worst->length;
}

static void tell_what(struct hfk_long_text *text, const struct hfk_finding *finding,
		      const struct hfk_capture *capture)
{
	struct hfk_paging all = finding->worst.paging;
	const struct hfk_cause_words *cause = hfk_cause_words(all.cause);
	const char *faultless = hfk_is_faultless(&all) ? cause->faultless : NULL;
	struct hfk_long_text detail;

	if (cause->before && !faultless && (finding->faults || !cause->without_faults)) {
		hfk_append(text, "%s %s%s %s (%s fault%s%s)", cause->before,
			   finding->faults != all.faults && !cause->page_per_fault ? "about " : "",
			   hfk_format_size(amount_of(finding, capture)).s, cause->after,
			   hfk_format_count(finding->faults).s, hfk_plural(finding->faults),
			   all.via == HFK_VIA_DEVICE ? ", for the device" : "");
		return;
	}
	all.calls = min_u64(finding->calls[min_u64(all.via, HFK_VIA_DRIVER)], UINT32_MAX);
	all.failures = min_u64(finding->failures, UINT32_MAX);
	detail = hfk_cause_detail(&all);
	/* A thread and its job may each wait for one move, so bytes are not summed. */
	hfk_append(text, "%s (%s time%s%s%s%s)", faultless ?: cause->without_faults,
		   hfk_format_count(max_u64(all.calls, 1)).s, all.calls > 1 ? "s" : "",
		   detail.s[0] ? "; " : "",
		   detail.s[0] && (finding->is_mixed ||
				   (all.bytes && all.calls > finding->worst.paging.calls)) ?
			   "at worst " :
			   "",
		   detail.s);
}

static void tell_where(struct hfk_long_text *text, const struct hfk_paging *paging)
{
	const struct hfk_mapping *mapping = paging->mapping;

	if (!hfk_is_placeless(mapping) || strcmp(mapping->name, HFK_NO_MAPPING) != 0)
		hfk_append(text, ", in %s", mapping->name);
	if (hfk_has_offset(paging) && paging->cause != HFK_CAUSE_DEVICE_MAP)
		hfk_append(text, " from offset %" PRIu64,
			   mapping->offset + sub_sat(paging->address, mapping->start));
	else if (paging->length)
		hfk_append(text, " at 0x%" PRIx64, paging->address);
	hfk_append(text, ".");
}

static void tell_gain(struct hfk_long_text *text, const struct hfk_finding *finding)
{
	if (finding->starved_ns == HFK_UNKNOWN)
		return;
	if (!finding->starved_ns)
		hfk_append(text,
			   " It was hidden behind a busy ring, so a fix gives the device nothing.");
	else if (finding->starved_ns < finding->ns / 10 * 9)
		hfk_append(text, " The ring had other work, so a fix gives back only %s.",
			   hfk_format_duration(finding->starved_ns).s);
	else
		hfk_append(text, " A fix gives back %s.",
			   hfk_format_duration(finding->starved_ns).s);
}

struct hfk_long_text hfk_finding_summary(const struct hfk_finding *finding,
					 const struct hfk_capture *capture)
{
	static const char *const when[] = {
		[HFK_LINK_SUBMIT] = "inside the submit",
		[HFK_LINK_STAGING] = "before it could submit",
		[HFK_LINK_PRODUCER] = "while the submitter waited for it",
		[HFK_LINK_EXECUTION] = "before the job could finish",
	};
	static const char *const in_call[] = {
		[HFK_LINK_STAGING] = "before it called",
		[HFK_LINK_PRODUCER] = "while a thread waited for it, to call",
		[HFK_LINK_EXECUTION] = "during a wait in",
		[HFK_LINK_CALL] = "inside",
	};
	const struct hfk_charge *worst = &finding->worst;
	const struct hfk_task *owner = worst->owner;
	bool is_mixed = finding->engine->call && finding->inside_ns > finding->ns / 20 &&
			finding->inside_ns < finding->ns - finding->ns / 20;
	struct hfk_long_text text = { "" };

	hfk_append(&text, "%s %u ", owner->process_comm, owner->pid);
	if (owner->inner_pid != owner->pid && owner->cgroup[0])
		hfk_append(&text, "(%u in its container, cgroup %s) ", owner->inner_pid,
			   owner->cgroup);
	tell_what(&text, finding, capture);
	if (is_mixed)
		hfk_append(&text, " in and around %s", hfk_engine_symbol(finding->engine));
	else if (finding->engine->call)
		hfk_append(&text, " %s %s", in_call[worst->link],
			   hfk_engine_symbol(finding->engine));
	else
		hfk_append(&text, " %s", when[worst->link]);
	hfk_append(&text, ": %s", hfk_format_duration(finding->ns).s);
	if (finding->jobs > 1)
		hfk_append(&text, " over %s jobs", hfk_format_count(finding->jobs).s);
	if (is_mixed)
		hfk_append(&text, " (%s inside calls)", hfk_format_duration(finding->inside_ns).s);
	tell_where(&text, &worst->paging);
	if (hfk_is_refault(&worst->paging))
		hfk_append(&text, " Those pages had been evicted, and were read again.");
	if (worst->paging.faults && hfk_paging_reason(&worst->paging))
		hfk_append(&text, " That followed an invalidation %s.",
			   hfk_cause_detail(&worst->paging).s);
	tell_gain(&text, finding);
	return text;
}

struct hfk_long_text hfk_copies_summary(const struct hfk_copies *copies)
{
	const struct hfk_stall *slowest = &copies->slowest;
	struct hfk_long_text text = { "" };

	hfk_append(&text, "%s %u spent %s in ", slowest->task->process_comm, slowest->task->pid,
		   hfk_format_duration(copies->ns).s);
	if (copies->calls > 1)
		hfk_append(&text, "%s calls of ", hfk_format_count(copies->calls).s);
	hfk_append(&text, "%s (%s%" PRIu64 ":%" PRIu64 "), on %s of pageable memory: ",
		   hfk_engine_symbol(slowest->engine), copies->calls > 1 ? "the slowest is " : "",
		   slowest->context, slowest->seqno, hfk_format_size(copies->bytes).s);
	if (copies->faults_inside)
		hfk_append(&text, "only %s of paging inside",
			   hfk_format_duration(copies->inside_ns).s);
	else
		hfk_append(&text, "no faults inside");
	hfk_append(&text, "; pinned memory avoids the staging copy.");
	return text;
}
