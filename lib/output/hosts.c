// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>
#include <string.h>

#include "output/hosts.h"
#include "output/verdict.h"

static void set_keys(struct hfk_ranked *item, enum hfk_list list)
{
	const struct hfk_report *report = item->host->report;
	size_t i = item->index;
	u64 *keys = item->keys;

	switch (list) {
	case HFK_LIST_STALLS:
		keys[0] = hfk_rank_of(&report->stalls[i].path);
		keys[1] = report->stalls[i].path.paging_ns;
		keys[2] = report->stalls[i].path.inherited_ns;
		break;
	case HFK_LIST_FINDINGS:
		keys[0] = report->findings.proven.items[i]->fix_gain.least;
		keys[1] = report->findings.proven.items[i]->fix_gain.most;
		keys[2] = report->findings.proven.items[i]->fix_ns;
		break;
	case HFK_LIST_POSSIBLE:
		keys[0] = report->findings.possible.items[i]->fix_gain.most;
		break;
	case HFK_LIST_UNCHARGED:
		keys[0] = report->findings.uncharged.items[i]->ns;
		break;
	case HFK_LIST_GAPS:
		keys[0] = hfk_gap_ns(report->gaps.items[i]);
		break;
	case HFK_LIST_COPIES:
		keys[0] = report->copies[i].ns;
		break;
	case HFK_LIST_FAR_BUFFERS:
		keys[0] = report->far_buffers.items[i].bytes;
		break;
	case HFK_LIST_LABELLED:
		keys[0] = report->labelled.items[i].paging_ns;
		break;
	case HFK_LIST_SLOW:
		keys[0] = report->slow[i].end - report->slow[i].start;
		break;
	case HFK_LIST_UNPROVEN:
		keys[0] = report->unproven[i]->ns;
		break;
	case HFK_LIST_NOTICES:
		keys[0] = ~hfk_capture_at(&report->analysis.capture,
					  report->analysis.model.notices.items[i].time);
		break;
	default:
		break;
	}
}

static int compare_items(const void *first, const void *second)
{
	const struct hfk_ranked *a = first, *b = second;
	int order = 0;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(a->keys) && !order; i++)
		order = descending(a->keys[i], b->keys[i]);
	return order ?: (int)(a->host - b->host) ?: descending(b->index, a->index);
}

struct hfk_ranked *hfk_rank_items(const struct hfk_report *report, enum hfk_list list,
				  size_t *count)
{
	const struct hfk_host_report *host;
	struct hfk_ranked *items;
	size_t total = 0, i;

	hfk_for_each_host(host, report->hosts)
		total += hfk_report_item_count(host->report, list);
	items = hfk_zalloc((total + 1) * sizeof(*items));
	if (!items)
		return NULL;
	*count = 0;
	hfk_for_each_host(host, report->hosts) {
		for (i = 0; i < hfk_report_item_count(host->report, list); i++) {
			items[*count] = (struct hfk_ranked){ .host = host, .index = i };
			set_keys(&items[(*count)++], list);
		}
	}
	qsort(items, total, sizeof(*items), compare_items);
	if (list == HFK_LIST_SLOW)
		*count = min_u64(total, HFK_MAX_SLOW_JOBS);
	return items;
}

bool hfk_hosts_are_incomplete(const struct hfk_report *report)
{
	const struct hfk_host_report *host;

	hfk_for_each_host(host, report->hosts)
		if (!hfk_report_jobs(host->report) || hfk_is_incomplete(&host->report->analysis))
			return true;
	return false;
}

const struct hfk_host_report *hfk_worst_host(const struct hfk_report *report)
{
	const struct hfk_host_report *host, *worst = report->hosts->items;

	hfk_for_each_host(host, report->hosts)
		if (hfk_verdict_is_worse(&host->report->verdict, &worst->report->verdict))
			worst = host;
	return worst;
}

struct hfk_long_text hfk_hosts_verdict(const struct hfk_report *report)
{
	struct hfk_host_names delayed = { 0 }, unjudged = { 0 }, incomplete = { 0 };
	size_t count = report->hosts->count;
	u64 jobs = hfk_report_jobs(report);
	const struct hfk_host_report *host;
	struct hfk_long_text text = { "" };

	hfk_for_each_host(host, report->hosts) {
		if (host->report->verdict.state == HFK_VERDICT_DELAYED)
			hfk_host_names_add(&delayed, host->member->name);
		if (!hfk_report_jobs(host->report))
			hfk_host_names_add(&unjudged, host->member->name);
		else if (hfk_is_incomplete(&host->report->analysis))
			hfk_host_names_add(&incomplete, host->member->name);
	}
	if (!jobs) {
		hfk_append(&text,
			   "No job could be judged on any host. This is not a clean result.");
		return text;
	}
	text = hfk_cost_text(report, hfk_worst_host(report)->member->name);
	if (delayed.count > 1)
		hfk_append(&text, " It delayed %zu of %zu hosts: %s.", delayed.count, count,
			   hfk_host_names_text(&delayed).s);
	if (unjudged.count)
		hfk_append(&text, " No job could be judged on %s.",
			   hfk_host_names_text(&unjudged).s);
	if (incomplete.count)
		hfk_append(&text, " The capture is incomplete on %s.",
			   hfk_host_names_text(&incomplete).s);
	return text;
}

/* Empty if a host before @first has the same sentence. */
static struct hfk_long_text shared_spot(const struct hfk_hosts *hosts,
					const struct hfk_host_report *first, const char *sentence)
{
	struct hfk_host_names names = { 0 };
	const struct hfk_host_report *host;
	struct hfk_long_text text = { "" };

	hfk_for_each_host(host, hosts) {
		if (!hfk_has_blind_spot(&host->report->blind_spots, sentence))
			continue;
		if (host < first)
			return text;
		hfk_host_names_add(&names, host->member->name);
	}
	hfk_append(&text, "On %s: %s",
		   names.count == hosts->count ? "every host" : hfk_host_names_text(&names).s,
		   sentence);
	return text;
}

void hfk_each_hosts_spot(const struct hfk_report *report,
			 void (*take)(void *owner, const char *sentence), void *owner)
{
	const struct hfk_host_report *host;
	struct hfk_long_text text;
	size_t i;

	take(owner, HFK_NO_COLLECTIVES);
	hfk_for_each_host(host, report->hosts) {
		for (i = 0; i < host->report->blind_spots.count; i++) {
			text = shared_spot(report->hosts, host,
					   host->report->blind_spots.sentences[i]);
			if (text.s[0])
				take(owner, text.s);
		}
	}
}
