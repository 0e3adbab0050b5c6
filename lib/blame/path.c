// SPDX-License-Identifier: LGPL-2.1
/*
 * Sums a job's charges by thread, cause, buffer and link, and keeps the detail that explain needs.
 */
#include <stdlib.h>

#include "blame/path.h"

/* Beyond this many, a job's further buffers are summed under one name. */
#define MAX_BUFFERS 256
#define OTHER_BUFFERS "[other mappings]"

const char *hfk_link_name(enum hfk_link link)
{
	static const char *const names[] = {
		[HFK_LINK_SUBMIT] = "submit",	      [HFK_LINK_STAGING] = "staging",
		[HFK_LINK_PRODUCER] = "producer",     [HFK_LINK_EXECUTION] = "execution",
		[HFK_LINK_DEPENDENCY] = "dependency", [HFK_LINK_CALL] = "call",
	};

	return names[link];
}

void hfk_charge_hold(const struct hfk_charge *charge)
{
	hfk_paging_hold(&charge->paging);
	hfk_get(charge->task);
	hfk_get(charge->owner);
}

void hfk_charge_drop(const struct hfk_charge *charge)
{
	hfk_paging_drop(&charge->paging);
	hfk_put(charge->task);
	hfk_put(charge->owner);
}

/* Workers take turns at a device's faults, so charges are told apart by owner and not by worker. */
static bool same_source(const struct hfk_charge *a, const struct hfk_charge *b)
{
	return hfk_same_cause(&a->paging, &b->paging) && a->owner->host_tid == b->owner->host_tid &&
	       hfk_same_buffer(a->paging.mapping, b->paging.mapping);
}

static struct hfk_charge *find_sum(const struct hfk_path *path, const struct hfk_charge *charge)
{
	size_t i;

	for (i = path->count; i > 0; i--) {
		struct hfk_charge *sum = &path->charges[i - 1];

		if (sum->link == charge->link && sum->paging.cause == charge->paging.cause &&
		    sum->paging.via == charge->paging.via &&
		    (i > MAX_BUFFERS || same_source(sum, charge)))
			return sum;
	}
	return NULL;
}

static struct hfk_charge *append(struct hfk_path *path, const struct hfk_charge *charge)
{
	if (hfk_grow(&path->charges, &path->capacity, path->count, sizeof(*charge)))
		return NULL;
	hfk_charge_hold(charge);
	path->charges[path->count] = *charge;
	return &path->charges[path->count++];
}

static struct hfk_charge *new_sum(struct hfk_path *path, const struct hfk_charge *charge)
{
	struct hfk_charge first = *charge, *sum;

	first.starved_ns = 0;
	first.unreplayed_ns = 0;
	if (path->count < MAX_BUFFERS)
		return append(path, &first);
	first.paging.mapping = hfk_mapping_new(OTHER_BUFFERS, sizeof(OTHER_BUFFERS));
	sum = first.paging.mapping ? append(path, &first) : NULL;
	hfk_put(first.paging.mapping);
	return sum;
}

int hfk_path_charge(struct hfk_path *path, const struct hfk_job *job,
		    const struct hfk_charge *charge)
{
	struct hfk_charge *sum = find_sum(path, charge);

	if (sum)
		hfk_paging_add(&sum->paging, &charge->paging);
	else
		sum = new_sum(path, charge);
	if (!sum)
		return -1;
	sum->starved_ns += charge->starved_ns;
	sum->unreplayed_ns += charge->unreplayed_ns;
	if (charge->paging.end >= job->init) {
		struct hfk_paging in_fence =
			hfk_paging_within(&charge->paging, job->init, UINT64_MAX);

		sum->ns_in_fence += in_fence.ns;
		sum->faults_in_fence += in_fence.faults;
	}
	path->paging_ns += charge->paging.ns;
	path->starved_ns += charge->starved_ns;
	if (!path->detail)
		return 0;
	return hfk_path_note_paging(path,
				    &(struct hfk_path_paging){ charge->paging, charge->task,
							       charge->link, .charged = true });
}

int hfk_path_inherit(struct hfk_path *path, const struct hfk_charge *charge)
{
	const struct hfk_charge copy = { charge->paging, charge->task, charge->owner,
					 .link = HFK_LINK_DEPENDENCY };

	if (!append(path, &copy))
		return -1;
	path->inherited_ns += charge->paging.ns;
	return 0;
}

int hfk_path_note_paging(struct hfk_path *path, const struct hfk_path_paging *entry)
{
	struct hfk_path_detail *detail = path->detail;

	if (!detail || !entry->paging.ns)
		return 0;
	if (hfk_grow(&detail->entries, &detail->entry_capacity, detail->entry_count,
		     sizeof(*entry)))
		return -1;
	hfk_paging_hold(&entry->paging);
	hfk_get(entry->task);
	detail->entries[detail->entry_count++] = *entry;
	return 0;
}

int hfk_path_note_segment(struct hfk_path *path, const struct hfk_path_segment *segment)
{
	struct hfk_path_detail *detail = path->detail;

	if (!detail || segment->begin >= segment->end)
		return 0;
	if (hfk_grow(&detail->segments, &detail->segment_capacity, detail->segment_count,
		     sizeof(*segment)))
		return -1;
	hfk_get(segment->task);
	detail->segments[detail->segment_count++] = *segment;
	return 0;
}

bool hfk_shows_idleness(const struct hfk_job *job, const struct hfk_path *path)
{
	const struct hfk_engine *engine = job->engine;
	size_t i;

	if (job->call.device_idle_since)
		return true;
	/* After a launch, only a wait shows for how long the device was at work. */
	if (hfk_starved_until(&job->call))
		return job->call.only_waits || !job->call.first_launch;
	/* An engine that looked busy may have been idle, until a lazy fence was polled. */
	for (i = 0; i < path->count && path->starved_ns < path->paging_ns; i++)
		if (!hfk_is_inherited(&path->charges[i]) &&
		    path->charges[i].paging.begin < engine->load_unsure_until)
			return false;
	return !engine->rules->software && !engine->has_untimed;
}

u64 hfk_path_begin(const struct hfk_job *job, const struct hfk_path *path)
{
	u64 begin = job->submit;
	size_t i;

	for (i = 0; i < path->count; i++)
		if (!hfk_is_inherited(&path->charges[i]))
			begin = min_u64(begin, path->charges[i].paging.begin);
	return begin;
}

static void free_detail(struct hfk_path_detail *detail)
{
	size_t i;

	for (i = 0; i < detail->segment_count; i++)
		hfk_put(detail->segments[i].task);
	for (i = 0; i < detail->entry_count; i++) {
		hfk_paging_drop(&detail->entries[i].paging);
		hfk_put(detail->entries[i].task);
	}
	free(detail->segments);
	free(detail->entries);
	free(detail);
}

void hfk_path_release(struct hfk_path *path)
{
	size_t i;

	for (i = 0; i < path->count; i++)
		hfk_charge_drop(&path->charges[i]);
	free(path->charges);
	if (path->detail)
		free_detail(path->detail);
	*path = (struct hfk_path){ 0 };
}
