// SPDX-License-Identifier: LGPL-2.1
/* Sums the walk's charges into findings, and joins them with the replay's gains. */
#include <stdlib.h>
#include <string.h>

#include "views/report/calls.h"
#include "views/report/findings.h"

static void free_finding(void *value)
{
	struct hfk_finding *finding = value;

	hfk_charge_drop(&finding->worst);
	hfk_put(finding->range);
	hfk_circumstances_drop(&finding->circumstances);
	free(finding);
}

static void set_worst(struct hfk_finding *finding, const struct hfk_charge *charge,
		      const struct hfk_job *job)
{
	const struct hfk_paging *paging = &charge->paging;

	hfk_charge_hold(charge);
	hfk_charge_drop(&finding->worst);
	finding->worst = *charge;
	finding->engine = job->engine;
	hfk_get(job->range);
	hfk_put(finding->range);
	finding->range = job->range;
	finding->is_in_allocator =
		job->call.kind == HFK_CALL_ALLOCATE && hfk_is_after_submit(charge);
	finding->is_passed = job->engine->call && job->call.kind != HFK_CALL_ALLOCATE &&
			     job->call.bytes != HFK_UNKNOWN && hfk_has_address(paging) &&
			     charge->owner->host_pid == job->task->host_pid &&
			     paging->address < job->call.address + job->call.bytes &&
			     job->call.address < paging->address + paging->length;
}

int hfk_findings_add(struct hfk_findings *findings, const struct hfk_charge *charge,
		     const struct hfk_job *job, bool sees_idleness, u64 job_number)
{
	const struct hfk_paging *paging = &charge->paging;
	u64 key = hfk_suspect_key(charge->owner, paging);
	struct hfk_finding *finding = hfk_map_get(&findings->by_key, key);

	if (!finding && findings->by_key.count == HFK_MAX_FINDINGS) {
		findings->unlisted_ns += paging->ns;
		return 0;
	}
	if (!finding) {
		finding = hfk_map_get_or_add(&findings->by_key, key, sizeof(*finding));
		if (!finding)
			return -1;
		finding->fix = key;
		finding->first_offset = UINT64_MAX;
	}
	finding->is_mixed |= finding->ns && paging->via == finding->worst.paging.via &&
			     !hfk_same_cause(paging, &finding->worst.paging);
	if (paging->ns > finding->worst.paging.ns)
		set_worst(finding, charge, job);
	if (hfk_has_offset(paging))
		finding->first_offset = min_u64(finding->first_offset, hfk_paging_offset(paging));
	finding->ns += paging->ns;
	if (job->engine->call && hfk_is_after_submit(charge))
		finding->inside_ns += paging->ns;
	finding->faults += paging->faults;
	finding->major += paging->major;
	finding->calls[min_u64(paging->via, HFK_VIA_DRIVER)] += paging->calls;
	finding->failures += paging->failures;
	finding->rank_ns += sees_idleness ? charge->starved_ns : paging->ns;
	finding->starved_ns = sees_idleness && finding->starved_ns != HFK_UNKNOWN ?
				      finding->rank_ns :
				      HFK_UNKNOWN;
	finding->jobs += finding->last_job != job_number;
	finding->last_job = job_number;
	return 0;
}

static int append(struct hfk_finding_list *list, struct hfk_finding *finding)
{
	if (hfk_grow(&list->items, &list->capacity, list->count, sizeof(void *)))
		return -1;
	list->items[list->count++] = finding;
	return 0;
}

static void add_gain(struct hfk_finding *finding, const struct hfk_suspect *suspect)
{
	const struct hfk_fix *fix = suspect->fix;

	finding->gain = hfk_suspect_gain(suspect);
	finding->doubt = hfk_main_doubt(&fix->gain);
	finding->fix = fix->key;
	finding->fix_gain = fix->gain.ns;
	finding->fix_ns = fix->charged_ns;
}

/* Adds a finding for all of the suspect's paging, whether or not a walk has met it. */
static int append_suspect(struct hfk_finding_list *list, const struct hfk_suspect *suspect, u64 ns)
{
	struct hfk_finding *finding = hfk_zalloc(sizeof(*finding));

	if (!finding || append(list, finding)) {
		free(finding);
		return -1;
	}
	finding->worst = (struct hfk_charge){ suspect->worst, suspect->task, suspect->task,
					      .link = HFK_LINK_PRODUCER };
	hfk_charge_hold(&finding->worst);
	finding->ns = ns;
	finding->starved_ns = HFK_UNKNOWN;
	finding->faults = suspect->faults;
	finding->calls[min_u64(suspect->worst.via, HFK_VIA_DRIVER)] = suspect->calls;
	finding->first_offset = suspect->first_offset;
	add_gain(finding, suspect);
	return 0;
}

static int place_suspect(struct hfk_findings *findings, const struct hfk_suspect *suspect,
			 u64 least_ns)
{
	struct hfk_finding *charged = hfk_map_get(&findings->by_key, suspect->key);
	const struct hfk_gain *of_fix = &suspect->fix->gain;
	struct hfk_bounds gain = hfk_suspect_gain(suspect);
	enum hfk_doubt doubt = hfk_main_doubt(of_fix);
	u64 left_ns = sub_sat(suspect->ns, max_u64(suspect->charged_ns, gain.least));

	if (charged)
		add_gain(charged, suspect);
	else if (gain.least && of_fix->ns.least >= suspect->fix->charged_ns + least_ns &&
		 append_suspect(&findings->proven, suspect, 0))
		return -1;
	if (hfk_doubt_name(doubt) && of_fix->doubt_ns[doubt] >= least_ns &&
	    hfk_is_wide(of_fix->ns) && gain.most > gain.least)
		return append_suspect(&findings->possible, suspect, suspect->charged_ns);
	return left_ns >= least_ns ? append_suspect(&findings->uncharged, suspect, left_ns) : 0;
}

static int compare_within_fix(const struct hfk_finding *a, const struct hfk_finding *b)
{
	int order = descending(a->fix_ns, b->fix_ns) ?: descending(a->fix, b->fix);

	order = order ?: descending(a->gain.least, b->gain.least);
	order = order ?: descending(a->gain.most, b->gain.most);
	order = order ?: descending(a->rank_ns, b->rank_ns);
	return order ?: descending(a->ns, b->ns);
}

static int compare_proven(const void *first, const void *second)
{
	const struct hfk_finding *a = *(void *const *)first, *b = *(void *const *)second;
	int order = descending(a->fix_gain.least, b->fix_gain.least);

	return order ?: descending(a->fix_gain.most, b->fix_gain.most) ?: compare_within_fix(a, b);
}

static int compare_possible(const void *first, const void *second)
{
	const struct hfk_finding *a = *(void *const *)first, *b = *(void *const *)second;

	return descending(a->fix_gain.most - a->fix_gain.least, b->fix_gain.most - b->fix_gain.least) ?:
		       compare_within_fix(a, b);
}

static int compare_uncharged(const void *first, const void *second)
{
	const struct hfk_finding *a = *(void *const *)first, *b = *(void *const *)second;

	return descending(a->ns, b->ns) ?: compare_within_fix(a, b);
}

void hfk_finding_list_trim(struct hfk_finding_list *list, size_t count)
{
	while (list->count > count)
		free_finding(list->items[--list->count]);
}

static void rank(struct hfk_finding_list *list, int (*compare)(const void *, const void *),
		 size_t most)
{
	if (list->count > 1)
		qsort(list->items, list->count, sizeof(void *), compare);
	hfk_finding_list_trim(list, most);
}

int hfk_findings_rank(struct hfk_findings *findings, const struct hfk_fixes *fixes, u64 least_ns)
{
	const struct hfk_suspect *suspect;
	struct hfk_finding *finding;
	size_t cursor = 0, uncharged;

	while ((suspect = hfk_map_next(&fixes->suspects, &cursor)))
		if (place_suspect(findings, suspect, max_u64(least_ns, 1)))
			return -1;
	uncharged = findings->proven.count;
	for (cursor = 0; (finding = hfk_map_next(&findings->by_key, &cursor));) {
		if (append(&findings->proven, finding)) {
			findings->proven.count = uncharged;
			return -1;
		}
	}
	hfk_map_clear(&findings->by_key, NULL);
	rank(&findings->proven, compare_proven, SIZE_MAX);
	rank(&findings->possible, compare_possible, HFK_MAX_POSSIBLE);
	rank(&findings->uncharged, compare_uncharged, HFK_MAX_UNCHARGED);
	return 0;
}

static void release_list(struct hfk_finding_list *list)
{
	hfk_finding_list_trim(list, 0);
	free(list->items);
}

void hfk_findings_release(struct hfk_findings *findings)
{
	hfk_map_clear(&findings->by_key, free_finding);
	release_list(&findings->proven);
	release_list(&findings->possible);
	release_list(&findings->uncharged);
}

struct hfk_finding_group hfk_finding_group_at(const struct hfk_finding_list *list, size_t first)
{
	struct hfk_finding_group group = { *list->items[first], .count = 1 };
	struct hfk_finding *sum = &group.sum;
	size_t via;

	for (; first + group.count < list->count; group.count++) {
		const struct hfk_finding *next = list->items[first + group.count];

		if (next->fix != sum->fix)
			break;
		group.has_many_processes |=
			next->worst.owner->host_pid != sum->worst.owner->host_pid;
		group.has_many_mappings |= strcmp(next->worst.paging.mapping->name,
						  sum->worst.paging.mapping->name) != 0;
		sum->is_mixed |= !hfk_same_cause(&next->worst.paging, &sum->worst.paging);
		sum->inside_ns += next->inside_ns;
		sum->ns += next->ns;
		sum->faults += next->faults;
		sum->failures += next->failures;
		for (via = 0; via < ARRAY_SIZE(sum->calls); via++)
			sum->calls[via] += next->calls[via];
	}
	sum->gain = sum->fix_gain;
	return group;
}
