// SPDX-License-Identifier: LGPL-2.1
/* Adds each job to the metrics' sums, within the limits on labels. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "views/live/totals.h"

/* After this long without a job, any scraper has had a process's last figures. */
#define STALE_NS (600 * NS_PER_S)

const u64 hfk_bucket_bounds[] = {
	30 * NS_PER_US, 100 * NS_PER_US, 300 * NS_PER_US, NS_PER_MS, 3 * NS_PER_MS, 10 * NS_PER_MS,
	30 * NS_PER_MS, 100 * NS_PER_MS, 300 * NS_PER_MS, NS_PER_S,  3 * NS_PER_S,  10 * NS_PER_S,
};

void hfk_totals_init(struct hfk_totals *totals, size_t max_labels)
{
	*totals = (struct hfk_totals){ .max_labels = max_labels,
				       .others = { .name = HFK_OTHERS, .cgroup = HFK_OTHERS } };
	TAILQ_INIT(&totals->processes);
}

static void observe(struct hfk_histogram *histogram, u64 ns)
{
	size_t i = 0;

	while (i < HFK_BUCKETS && ns > hfk_bucket_bounds[i])
		i++;
	histogram->counts[i]++;
	histogram->sum_ns += ns;
}

/* Searches by the labels themselves, since two engines may have the same labels. */
static struct hfk_engine_totals *engine_of(struct hfk_totals *totals,
					   const struct hfk_engine *engine)
{
	struct hfk_engine_totals *found = totals->engines, *end = found + totals->engine_count;
	const char *driver = hfk_engine_driver_name(engine);
	char name[sizeof(found->name)];
	u64 key;

	*stpncpy(name, hfk_engine_symbol(engine) ?: engine->timeline->name, sizeof(name) - 1) =
		'\0';
	key = hfk_hash_string(hfk_hash_string(hfk_hash_string(0, driver), name), engine->device);
	while (found < end && found->key != key)
		found++;
	if (found < end)
		return found;
	if (totals->engine_count > HFK_MAX_ENGINE_LABELS)
		return end - 1;
	if (totals->engine_count++ == HFK_MAX_ENGINE_LABELS) {
		*found = (struct hfk_engine_totals){ .driver = HFK_OTHERS,
						     .name = HFK_OTHERS,
						     .device = HFK_OTHERS };
		return found;
	}
	found->key = key;
	snprintf(found->driver, sizeof(found->driver), "%s", driver);
	memcpy(found->name, name, sizeof(name));
	memcpy(found->device, engine->device, sizeof(found->device));
	return found;
}

void hfk_totals_add_to_engine(struct hfk_totals *totals, const struct hfk_job *job,
			      const struct hfk_path *path)
{
	observe(&engine_of(totals, job->engine)->latency, hfk_latency_ns(job, path));
}

/*
 * A stale process gives way. Its sums are dropped: added to HFK_OTHERS, they would read as new
 * work.
 */
static bool make_room(struct hfk_totals *totals, u64 now)
{
	struct hfk_process_totals *idlest = TAILQ_FIRST(&totals->processes);

	if (totals->by_key.count < totals->max_labels)
		return true;
	if (!idlest || now < idlest->last_done + STALE_NS)
		return false;
	TAILQ_REMOVE(&totals->processes, idlest, link);
	free(hfk_map_remove(&totals->by_key, idlest->key));
	return true;
}

static struct hfk_process_totals *process_of(struct hfk_totals *totals, const struct hfk_task *task,
					     u64 now)
{
	u64 key = hfk_hash_string(hfk_hash_string(0, task->process_comm), task->cgroup);
	struct hfk_process_totals *process = hfk_map_get(&totals->by_key, key);

	if (!process && !make_room(totals, now))
		return &totals->others;
	if (process) {
		TAILQ_REMOVE(&totals->processes, process, link);
	} else {
		process = hfk_zalloc(sizeof(*process));
		if (!process || hfk_map_put(&totals->by_key, key, process)) {
			free(process);
			return NULL;
		}
		process->key = key;
		memcpy(process->name, task->process_comm, sizeof(process->name));
		memcpy(process->cgroup, task->cgroup, sizeof(process->cgroup));
	}
	TAILQ_INSERT_TAIL(&totals->processes, process, link);
	process->last_done = now;
	return process;
}

static void add_to_sums(struct hfk_sums *sums, const struct hfk_path *path, bool is_stall,
			bool sees_idleness)
{
	const struct hfk_charge *charge;
	size_t i;

	sums->jobs++;
	sums->stalls += is_stall;
	sums->sees_idleness |= sees_idleness;
	for (i = 0; i < path->count; i++) {
		charge = &path->charges[i];
		if (hfk_is_inherited(charge))
			continue;
		sums->paging_ns[hfk_known_cause(&charge->paging)] += charge->paging.ns;
		if (sees_idleness)
			sums->starved_ns[hfk_known_cause(&charge->paging)] += charge->starved_ns;
	}
}

static void add_delay(struct hfk_sums *sums, const struct hfk_job *job)
{
	sums->delay.least += job->delay_ns;
	sums->delay.most += job->delay_max_ns;
}

int hfk_totals_add(struct hfk_totals *totals, const struct hfk_job *job,
		   const struct hfk_path *path, u64 min_stall_ns)
{
	struct hfk_process_totals *process = process_of(totals, job->task, job->done);
	bool is_stall = hfk_path_is_stall(path, min_stall_ns);
	bool sees_idleness = hfk_shows_idleness(job, path);

	if (!process)
		return -1;
	add_to_sums(&process->sums, path, is_stall, sees_idleness);
	add_to_sums(&totals->host, path, is_stall, sees_idleness);
	if (is_stall)
		observe(&totals->stalls, path->paging_ns + path->inherited_ns);
	if (job->delay_ns >= max_u64(min_stall_ns, 1))
		observe(&totals->delays, job->delay_ns);
	add_delay(&process->sums, job);
	add_delay(&totals->host, job);
	return 0;
}

int hfk_totals_add_gap(struct hfk_totals *totals, const struct hfk_gap *gap)
{
	struct hfk_process_totals *process = process_of(totals, gap->task, gap->end);
	size_t i;

	if (!process)
		return -1;
	for (i = 0; i < gap->count; i++) {
		process->sums.gap_ns[gap->parts[i].kind] += gap->parts[i].ns;
		totals->host.gap_ns[gap->parts[i].kind] += gap->parts[i].ns;
	}
	return 0;
}

void hfk_totals_release(struct hfk_totals *totals)
{
	hfk_map_clear(&totals->by_key, free);
}
