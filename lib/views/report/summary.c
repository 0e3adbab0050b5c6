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
		[HFK_TRIGGER_OVERSUBSCRIPTION] = "as the GPU is oversubscribed",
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

/* 0 where a fault may bring any number of pages, so that the amount is unknown. */
static u64 amount_of(const struct hfk_finding *finding, const struct hfk_capture *capture)
{
	const char *page_size = hfk_capture_fact(capture, HFK_FACT_PAGE_SIZE);

	return hfk_cause_words(finding->worst.paging.cause)->after && page_size ?
		       finding->faults * strtoull(page_size, NULL, 10) :
		       0;
}

static void tell_what(struct hfk_long_text *text, const struct hfk_finding *finding,
		      const struct hfk_capture *capture)
{
	struct hfk_paging all = finding->worst.paging;
	const struct hfk_cause_words *cause = hfk_cause_words(all.cause);
	const char *faultless = hfk_is_faultless(&all) ? cause->faultless : NULL;
	struct hfk_long_text detail;

	if (cause->before && !faultless && (finding->faults || !cause->without_faults)) {
		u64 bytes = amount_of(finding, capture);

		hfk_append(text, "%s", cause->before);
		if (cause->after)
			hfk_append(text, " %s %s", bytes ? hfk_format_size(bytes).s : "pages",
				   cause->after);
		hfk_append(text, " (%s fault%s%s)", hfk_format_count(finding->faults).s,
			   hfk_plural(finding->faults),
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

static void tell_who(struct hfk_long_text *text, const struct hfk_finding_group *group)
{
	const struct hfk_task *owner = group->sum.worst.owner;

	hfk_append(text, "%s %u ", owner->process_comm, owner->pid);
	if (owner->inner_pid != owner->pid && owner->cgroup[0])
		hfk_append(text, "(%u in its container, cgroup %s) ", owner->inner_pid,
			   owner->cgroup);
	if (group->has_many_processes)
		hfk_append(text, "and its namesakes ");
}

static bool is_in_and_around_calls(const struct hfk_finding *finding)
{
	return finding->inside_ns > finding->ns / 20 &&
	       finding->inside_ns < finding->ns - finding->ns / 20;
}

static void tell_when(struct hfk_long_text *text, const struct hfk_finding *finding)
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

	if (!finding->engine)
		return;
	if (!finding->engine->call)
		hfk_append(text, " %s", when[finding->worst.link]);
	else
		hfk_append(text, " %s %s",
			   is_in_and_around_calls(finding) ? "in and around" :
							     in_call[finding->worst.link],
			   hfk_engine_symbol(finding->engine));
}

static void tell_where(struct hfk_long_text *text, const struct hfk_finding_group *group)
{
	const struct hfk_paging *paging = &group->sum.worst.paging;
	const struct hfk_mapping *mapping = paging->mapping;

	if (!hfk_is_placeless(mapping) || strcmp(mapping->name, HFK_NO_MAPPING) != 0)
		hfk_append(text, ", in %s%s", mapping->name,
			   group->has_many_mappings ? " and elsewhere" : "");
	if (group->has_many_mappings)
		return;
	if (hfk_has_offset(paging) && paging->cause != HFK_CAUSE_DEVICE_MAP)
		hfk_append(text, " from offset %" PRIu64,
			   min_u64(group->sum.first_offset, hfk_paging_offset(paging)));
	else if (paging->length)
		hfk_append(text, " at 0x%" PRIx64, paging->address);
}

static void tell_why(struct hfk_long_text *text, const struct hfk_finding *finding)
{
	const struct hfk_circumstances *known = &finding->circumstances;
	const struct hfk_paging *paging = &finding->worst.paging;

	if (finding->range)
		hfk_append(text, ", during \"%s\"", finding->range->text);
	hfk_append(text, ".");
	if (hfk_is_refault(paging))
		hfk_append(text, " Those pages had been evicted, and were read again.");
	if (paging->faults && hfk_paging_reason(paging))
		hfk_append(text, " That followed an invalidation %s.", hfk_cause_detail(paging).s);
	if (known->conditions & HFK_IF(EVICTED) && known->limit &&
	    known->cause != HFK_CAUSE_MEMORY_LIMIT && known->cause != HFK_CAUSE_RECLAIM)
		hfk_append(text, " The cgroup %s had reached its memory limit.",
			   known->limit->cgroup);
	if (known->neighbour)
		hfk_append(text, " %s %u took %s of %s memory.", known->neighbour->process_comm,
			   known->neighbour->pid, hfk_format_size(known->neighbour_bytes).s,
			   known->limit ? "that cgroup's" : "the machine's");
}

struct hfk_long_text hfk_bounds_text(struct hfk_bounds ns)
{
	struct hfk_long_text text = { "" };

	if (!hfk_is_wide(ns))
		hfk_append(&text, "%s", hfk_format_duration(ns.least).s);
	else if (ns.least < ns.most / 100)
		hfk_append(&text, "at most %s", hfk_format_duration(ns.most).s);
	else
		hfk_append(&text, "%s to %s", hfk_format_duration(ns.least).s,
			   hfk_format_duration(ns.most).s);
	return text;
}

static void tell_gain(struct hfk_long_text *text, const struct hfk_finding *finding)
{
	if (!finding->gain.most && !finding->starved_ns)
		hfk_append(text,
			   " It was hidden behind a busy ring, so a fix gives the device nothing.");
	else if (!finding->gain.most)
		hfk_append(text, " Other waits hid it, so a fix gives back nothing.");
	else
		hfk_append(text, " A fix gives back %s%s.",
			   finding->gain.most < finding->ns / 10 * 9 &&
					   !hfk_is_wide(finding->gain) ?
				   "only " :
				   "",
			   hfk_bounds_text(finding->gain).s);
}

struct hfk_long_text hfk_finding_summary(const struct hfk_finding *finding,
					 const struct hfk_capture *capture)
{
	const struct hfk_finding_group group = { *finding, .count = 1 };
	struct hfk_long_text text = { "" };

	tell_who(&text, &group);
	tell_what(&text, finding, capture);
	tell_when(&text, finding);
	if (finding->engine)
		hfk_append(&text, ": %s", hfk_format_duration(finding->ns).s);
	if (finding->jobs > 1)
		hfk_append(&text, " over %s jobs", hfk_format_count(finding->jobs).s);
	if (is_in_and_around_calls(finding))
		hfk_append(&text, " (%s inside calls)", hfk_format_duration(finding->inside_ns).s);
	tell_where(&text, &group);
	tell_why(&text, finding);
	tell_gain(&text, finding);
	return text;
}

struct hfk_long_text hfk_group_summary(const struct hfk_finding_group *group,
				       const struct hfk_capture *capture)
{
	struct hfk_long_text text = { "" };

	tell_who(&text, group);
	tell_what(&text, &group->sum, capture);
	tell_when(&text, &group->sum);
	tell_where(&text, group);
	tell_why(&text, &group->sum);
	return text;
}

const char *hfk_doubt_text(enum hfk_doubt doubt)
{
	static const char *const texts[HFK_DOUBTS] = {
		[HFK_DOUBT_NONE] = "The exceptions around faults are not timed.",
		[HFK_DOUBT_SPIN] =
			"That counts only if the thread that feeds the GPU spun or polled for it.",
		[HFK_DOUBT_SLEEP] =
			"A sleep followed, and it counts unless that sleep paces the program.",
		[HFK_DOUBT_DEVICE] =
			"A wait for the GPU followed, and it counts unless the GPU was already at work.",
		[HFK_DOUBT_QUEUE] =
			"It counts unless another thread, or a lock, would have held the program back.",
		[HFK_DOUBT_READS] =
			"The program waited for I/O, and this capture cannot show whether it was reading files.",
		[HFK_DOUBT_UNWATCHED] =
			"The program waited long for a process that was not watched. Record with --all to see its paging.",
		[HFK_DOUBT_MISSING] =
			"Events were lost, or the recording began in the middle of paging.",
	};

	return texts[doubt];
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
		   hfk_without_runtime(slowest->engine->call->text),
		   copies->calls > 1 ? "the slowest is " : "", slowest->context, slowest->seqno,
		   hfk_format_size(copies->bytes).s);
	if (copies->faults_inside)
		hfk_append(&text, "only %s of paging inside",
			   hfk_format_duration(copies->inside_ns).s);
	else
		hfk_append(&text, "no faults inside");
	if (hfk_is_of_runtime(slowest->engine->call->text, HFK_RUNTIME_HIP))
		hfk_append(&text, "; HIP registers such a buffer anew for each copy.");
	else
		hfk_append(&text, "; pinned memory avoids the staging copy.");
	return text;
}
