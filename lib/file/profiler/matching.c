// SPDX-License-Identifier: LGPL-2.1
/*
 * A profiler gives the ids that the process itself sees. Several containers may have a process of
 * one id, and the one whose calls fit the file's is then taken.
 */
#include "file/profiler/matching.h"

#define MAX_CANDIDATES 64
#define ID_BITS 22

struct candidate {
	const struct hfk_task *task;
	bool is_inner; /* the file has its ids inside its container, or it is in none */
	bool has_calls;
	u64 overlap_ns;
	u64 score; /* all that tells it from the others, but for @overlap_ns */
};

struct matcher {
	struct hfk_profiler_files *files;
	const struct hfk_capture_survey *survey;
	const struct hfk_alignment *alignment;
};

static int find_processes(struct hfk_profiler_files *files)
{
	struct hfk_profiled_thread *thread;

	for (thread = files->threads; thread < files->threads + files->thread_count; thread++) {
		thread->pid = thread->pid ?: thread->run->pid ?: thread->run->pid_in_name;
		thread->tid = thread->tid ?: thread->pid;
		thread->process = hfk_profiled_process(files, thread->run, thread->pid);
		if (!thread->process)
			return -1;
		thread->sibling = thread->process->threads;
		thread->process->threads = thread;
	}
	return 0;
}

int hfk_invent_tasks(struct hfk_profiler_files *files)
{
	struct hfk_profiled_thread *thread;

	if (find_processes(files))
		return -1;
	for (thread = files->threads; thread < files->threads + files->thread_count; thread++) {
		struct hfk_task *task = hfk_name_new(HFK_RECORD_TASK, sizeof(*task));
		u32 run = (u32)(thread->run - files->runs) << ID_BITS;

		if (!task)
			return -1;
		/* Ranks on two hosts may have the same ids. */
		task->host_tid = run ^ thread->tid;
		task->host_pid = run ^ thread->pid;
		task->tid = thread->tid;
		task->pid = thread->pid;
		task->inner_pid = thread->pid;
		snprintf(task->comm, sizeof(task->comm), "%s",
			 files->names[thread->process->name]->text);
		memcpy(task->process_comm, task->comm, sizeof(task->comm));
		thread->task = task;
	}
	return 0;
}

/* 0 if the capture does not tell. */
static u32 inner_tid_of(const struct hfk_task *task)
{
	if (task->inner_tid)
		return task->inner_tid;
	return task->inner_pid == task->pid ? task->tid :
	       task->tid == task->pid	    ? task->inner_pid :
					      0;
}

/* rocprofv3's file of kernels names only their threads. */
static void find_pid(const struct hfk_capture_survey *survey, struct hfk_profiled_thread *thread)
{
	const struct hfk_seen_thread *seen;
	size_t cursor = 0;

	while (!thread->run->pid && (seen = hfk_map_next(&survey->threads, &cursor)))
		if (inner_tid_of(seen->task) == thread->tid)
			thread->run->pid = seen->task->inner_pid;
}

static size_t find_candidates(const struct matcher *matcher,
			      const struct hfk_profiled_process *process,
			      struct candidate candidates[MAX_CANDIDATES])
{
	const struct hfk_profiler_run *run = process->run->shown;
	const struct hfk_seen_thread *seen;
	size_t count = 0, cursor = 0, i;

	while ((seen = hfk_map_next(&matcher->survey->threads, &cursor))) {
		const struct hfk_task *task = seen->task;
		u64 overlap_ns =
			sub_sat(min_u64(seen->last, run->end), max_u64(seen->first, run->begin));

		if (task->inner_pid != process->pid && task->pid != process->pid)
			continue;
		for (i = 0; i < count && candidates[i].task->host_pid != task->host_pid;)
			i++;
		if (i == MAX_CANDIDATES)
			continue;
		if (i == count)
			candidates[count++] =
				(struct candidate){ task,
						    .is_inner = task->inner_pid == process->pid };
		if (task->tid == task->pid)
			candidates[i].task = task;
		candidates[i].has_calls |= seen->has_calls;
		candidates[i].overlap_ns = max_u64(candidates[i].overlap_ns, overlap_ns);
	}
	return count;
}

static int assign(const struct matcher *matcher, struct hfk_profiled_process *process,
		  const struct candidate *candidate)
{
	struct hfk_profiled_thread *thread;
	const struct hfk_seen_thread *seen;
	struct hfk_map by_id = { 0 };
	size_t cursor = 0;
	int result = 0;

	while (!result && (seen = hfk_map_next(&matcher->survey->threads, &cursor)))
		if (seen->task->host_pid == candidate->task->host_pid)
			result = hfk_map_put(&by_id,
					     candidate->is_inner ? inner_tid_of(seen->task) :
								   seen->task->tid,
					     seen->task);
	for (thread = process->threads; thread; thread = thread->sibling) {
		hfk_put(thread->task);
		thread->task = hfk_get(hfk_map_get(&by_id, thread->tid));
	}
	hfk_map_clear(&by_id, NULL);
	process->has_own_calls = candidate->has_calls;
	return result;
}

static int score(const struct matcher *matcher, struct hfk_profiled_process *process,
		 struct candidate *candidate)
{
	const char *name = matcher->files->names[process->name]->text;
	struct hfk_fit fit;

	if (assign(matcher, process, candidate) ||
	    hfk_alignment_fit(matcher->alignment, matcher->files, process->run, &fit))
		return -1;
	candidate->score = fit.calls << 3 | !!candidate->overlap_ns << 2 |
			   candidate->is_inner << 1 |
			   !strncmp(name, candidate->task->process_comm, HFK_COMM_SIZE - 1);
	return 0;
}

static void tell_unmatched(struct hfk_profiler_files *files,
			   const struct hfk_profiled_process *process)
{
	const struct hfk_profiled_thread *thread;

	for (thread = process->threads; thread; thread = thread->sibling) {
		if (thread->task || !thread->first_call)
			continue;
		hfk_add_notice(
			files,
			"The capture lacks the thread %u of %.100s, so the gaps that its calls end have no reasons.",
			thread->tid, process->run->shown->name);
		return;
	}
}

static int match_process(const struct matcher *matcher, struct hfk_profiled_process *process)
{
	struct candidate candidates[MAX_CANDIDATES], *best = candidates, *other;
	size_t count = find_candidates(matcher, process, candidates), equals = 0;

	for (other = candidates; count > 1 && other < candidates + count; other++) {
		if (score(matcher, process, other))
			return -1;
		if (other->score > best->score ||
		    (other->score == best->score && other->overlap_ns > best->overlap_ns))
			best = other;
	}
	for (other = candidates; other < candidates + count; other++)
		equals += other->score == best->score;
	if (equals > 1)
		hfk_add_notice(
			matcher->files,
			"%zu containers have a process %u, and nothing tells which wrote %.100s. It was taken to be %u. Record its container alone, with --cgroup.",
			equals, process->pid, process->run->shown->name, best->task->pid);
	process->run->has_match |= count;
	return count ? assign(matcher, process, best) : 0;
}

int hfk_match_tasks(struct hfk_profiler_files *files, const struct hfk_capture_survey *survey,
		    const struct hfk_alignment *alignment)
{
	const struct matcher matcher = { files, survey, alignment };
	struct hfk_profiled_process *process;
	size_t cursor = 0, i;

	for (i = 0; i < files->thread_count; i++)
		if (files->threads[i].tid)
			find_pid(survey, &files->threads[i]);
	if (find_processes(files))
		return -1;
	while ((process = hfk_map_next(&files->processes, &cursor)))
		if (process->threads && process->run->shown->is_joined &&
		    match_process(&matcher, process))
			return -1;
	for (cursor = 0; (process = hfk_map_next(&files->processes, &cursor));)
		if (process->run->has_match)
			tell_unmatched(files, process);
	return 0;
}
