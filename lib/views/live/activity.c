// SPDX-License-Identifier: LGPL-2.1
/* Keeps the figures and latest stalls of each process, for top. */
#include <stdlib.h>
#include <string.h>

#include "views/live/activity.h"

/*
 * A process stays for this long after its last job, so that top can still show a short-lived one's
 * stalls.
 */
#define LINGER_NS (300 * NS_PER_S)

void hfk_activity_init(struct hfk_activity *activity)
{
	*activity = (struct hfk_activity){ 0 };
	TAILQ_INIT(&activity->processes);
}

static void release_stall(const struct hfk_latest_stall *stall)
{
	hfk_put(stall->job.task);
	hfk_charge_drop(&stall->worst);
}

static void forget(struct hfk_activity *activity, struct hfk_active_process *process)
{
	size_t i;

	hfk_map_remove(&activity->by_key, process->key);
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): TAILQ_REMOVE moves the head on */
	TAILQ_REMOVE(&activity->processes, process, link);
	for (i = 0; i < min_u64(process->figures.stalls, HFK_LATEST_STALLS); i++)
		release_stall(&process->stalls[i]);
	free(process->stalls);
	free(process->latencies);
	free(process);
}

static u64 key_of(const struct hfk_task *task)
{
	return hfk_hash_string(task->host_pid, task->process_comm);
}

static struct hfk_active_process *process_of(struct hfk_activity *activity,
					     const struct hfk_task *task)
{
	u64 key = key_of(task);
	struct hfk_active_process *process = hfk_map_get(&activity->by_key, key);

	if (process) {
		TAILQ_REMOVE(&activity->processes, process, link);
	} else {
		if (activity->by_key.count == HFK_MAX_PROCESSES)
			forget(activity, TAILQ_FIRST(&activity->processes));
		process = hfk_zalloc(sizeof(*process));
		if (!process || hfk_map_put(&activity->by_key, key, process)) {
			free(process);
			return NULL;
		}
		process->key = key;
		process->figures.pid = task->pid;
		memcpy(process->figures.name, task->process_comm, HFK_COMM_SIZE);
	}
	TAILQ_INSERT_TAIL(&activity->processes, process, link);
	return process;
}

static int add_stall(struct hfk_active_process *process, const struct hfk_job *job,
		     const struct hfk_path *path)
{
	size_t place = process->figures.stalls % HFK_LATEST_STALLS, i;
	const struct hfk_charge *worst = path->charges;
	struct hfk_latest_stall *stall;

	if (hfk_grow(&process->stalls, &process->stall_capacity, place, sizeof(*stall)))
		return -1;
	stall = &process->stalls[place];
	if (process->figures.stalls++ >= HFK_LATEST_STALLS)
		release_stall(stall);
	for (i = 1; i < path->count; i++)
		if (path->charges[i].paging.ns > worst->paging.ns)
			worst = &path->charges[i];
	*stall = (struct hfk_latest_stall){ hfk_describe_job(job, path), *worst };
	stall->job.path.paging_ns = path->paging_ns;
	stall->job.path.inherited_ns = path->inherited_ns;
	process->figures.last_stall = job->done;
	hfk_get(job->task);
	hfk_charge_hold(worst);
	return 0;
}

int hfk_activity_add(struct hfk_activity *activity, const struct hfk_job *job,
		     const struct hfk_path *path, bool is_stall)
{
	struct hfk_active_process *process = process_of(activity, job->task);
	struct hfk_figures *figures;
	size_t place, i;

	if (!process)
		return -1;
	figures = &process->figures;
	place = figures->jobs % HFK_LATEST_JOBS;
	if (hfk_grow(&process->latencies, &process->latency_capacity, place, sizeof(u64)))
		return -1;
	process->latencies[place] = hfk_latency_ns(job, path);
	process->last_done = job->done;
	figures->jobs++;
	figures->interval_jobs++;
	figures->paging_ns += path->paging_ns;
	figures->delay.least += job->delay_ns;
	figures->delay.most += job->delay_max_ns;
	figures->cut_jobs += path->cut;
	for (i = 0; i < path->count; i++)
		if (!hfk_is_inherited(&path->charges[i]))
			process->cause_ns[hfk_known_cause(&path->charges[i].paging)] +=
				path->charges[i].paging.ns;
	return is_stall ? add_stall(process, job, path) : 0;
}

void hfk_activity_add_gap(struct hfk_activity *activity, const struct hfk_gap *gap)
{
	struct hfk_active_process *process = hfk_map_get(&activity->by_key, key_of(gap->task));
	size_t i;

	for (i = 0; process && i < gap->count; i++)
		process->figures.gap_ns[gap->parts[i].kind] += gap->parts[i].ns;
}

static void sum_up(struct hfk_active_process *process)
{
	struct hfk_figures *figures = &process->figures;
	struct hfk_quantiles latest = { .values = process->latencies,
					.count = min_u64(figures->jobs, HFK_LATEST_JOBS) };
	unsigned int i;

	for (i = 0; i < latest.count; i++)
		latest.max = max_u64(latest.max, latest.values[i]);
	figures->p99_ns = hfk_quantiles_summary(&latest).p99;
	for (i = 0; i < HFK_CAUSE_COUNT; i++)
		if (process->cause_ns[i] > process->cause_ns[figures->cause])
			figures->cause = i;
}

int hfk_activity_sample(struct hfk_activity *activity, u64 now)
{
	struct hfk_active_process *process, *next;

	activity->interval_ns = sub_sat(now, activity->sampled_at);
	activity->sampled_at = now;
	activity->sample_count = 0;
	for (process = TAILQ_FIRST(&activity->processes); process; process = next) {
		next = TAILQ_NEXT(process, link);
		if (process->figures.interval_jobs) {
			sum_up(process);
		} else if (now > process->last_done + LINGER_NS) {
			forget(activity, process);
			continue;
		}
		if (hfk_grow(&activity->sample, &activity->sample_capacity, activity->sample_count,
			     sizeof(*activity->sample)))
			return -1;
		activity->sample[activity->sample_count++] = process->figures;
		process->figures.interval_jobs = 0;
	}
	return 0;
}

static int compare_figures(const void *first, const void *second, void *order)
{
	const struct hfk_figures *a = first, *b = second;
	int result = 0;

	switch (*(enum hfk_order *)order) {
	case HFK_BY_JOBS:
		result = descending(a->interval_jobs, b->interval_jobs);
		break;
	case HFK_BY_P99:
		result = descending(a->p99_ns, b->p99_ns);
		break;
	case HFK_BY_STALLS:
		result = descending(a->stalls, b->stalls);
		break;
	case HFK_BY_NAME:
		result = strcmp(a->name, b->name);
		break;
	case HFK_BY_PAGING:
		break;
	}
	return result ?: descending(a->paging_ns, b->paging_ns) ?: descending(b->pid, a->pid);
}

void hfk_activity_sort(struct hfk_activity *activity, enum hfk_order order)
{
	if (activity->sample_count)
		qsort_r(activity->sample, activity->sample_count, sizeof(*activity->sample),
			compare_figures, &order);
}

const struct hfk_active_process *hfk_activity_find(const struct hfk_activity *activity, u32 pid)
{
	const struct hfk_active_process *process, *latest = NULL;

	TAILQ_FOREACH(process, &activity->processes, link)
		if (process->figures.pid == pid)
			latest = process;
	return latest;
}

void hfk_activity_release(struct hfk_activity *activity)
{
	while (!TAILQ_EMPTY(&activity->processes))
		forget(activity, TAILQ_FIRST(&activity->processes));
	hfk_map_clear(&activity->by_key, NULL);
	free(activity->sample);
}
