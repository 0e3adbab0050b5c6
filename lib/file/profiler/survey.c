// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>
#include <unistd.h>

#include "file/input.h"
#include "file/profiler/survey.h"

#define MAX_THREADS (1 << 18)

typedef int event_taker(struct hfk_capture_survey *survey, const struct hfk_event *event,
			void *context);

bool hfk_is_shared_call(const struct hfk_call_event *call)
{
	return hfk_is_compute_call(call->name) &&
	       (hfk_is_copy_call(call->kind) || hfk_is_wait_call(call->kind) ||
		call->kind == HFK_CALL_DEVICE_COPY);
}

static int read_all(struct hfk_capture_survey *survey, event_taker *take, void *context)
{
	struct hfk_input input;
	struct hfk_event event;
	int result = 0;

	hfk_capture_release(&survey->capture);
	survey->capture = (struct hfk_capture){ 0 };
	if (lseek(survey->fd, survey->start, SEEK_SET) < 0)
		return hfk_fail(
			"%s cannot be read twice, as a profiler's file needs; save it to a file",
			survey->name);
	if (hfk_input_open(&input, survey->fd, survey->name, &survey->capture))
		return -1;
	while (!result && (result = hfk_input_next(&input, &event)) > 0)
		result = event.task && event.flags & HFK_CONTEXT_WATCHED ?
				 take(survey, &event, context) :
				 0;
	hfk_input_close(&input);
	return result;
}

static u64 key_of(const struct hfk_task *task)
{
	return hfk_hash_number(task->start_time, task->host_tid);
}

static int take_thread(struct hfk_capture_survey *survey, const struct hfk_event *event,
		       void *wanted)
{
	struct hfk_task *task = event->task;
	struct hfk_seen_thread *thread = hfk_map_get(&survey->threads, key_of(task));

	if (!thread && (survey->threads.count == MAX_THREADS ||
			!(hfk_map_get(wanted, task->pid) || hfk_map_get(wanted, task->inner_pid) ||
			  hfk_map_get(wanted, task->tid) || hfk_map_get(wanted, task->inner_tid))))
		return 0;
	thread = thread ?: hfk_map_get_or_add(&survey->threads, key_of(task), sizeof(*thread));
	if (!thread)
		return -1;
	hfk_get(task);
	hfk_put(thread->task);
	thread->task = task;
	thread->first = thread->first ?: event->time;
	thread->last = event->time;
	thread->has_calls |=
		event->type == HFK_RECORD_CALL && hfk_is_compute_call(event->call.name);
	survey->has_calls |= thread->has_calls;
	return 0;
}

int hfk_survey_threads(struct hfk_capture_survey *survey, const struct hfk_profiler_files *files)
{
	struct hfk_map wanted = { 0 };
	int result = 0;
	size_t i;

	for (i = 0; i < files->thread_count && !result; i++) {
		const struct hfk_profiled_thread *thread = &files->threads[i];
		u32 id = thread->pid ?: thread->tid ?: thread->run->pid_in_name;

		result = id ? hfk_map_put(&wanted, id, survey) : 0;
	}
	result = result ?: read_all(survey, take_thread, &wanted);
	hfk_map_clear(&wanted, NULL);
	return result;
}

static int take_call(struct hfk_capture_survey *survey, const struct hfk_event *event,
		     void *alignment)
{
	struct hfk_seen_thread *thread;
	struct hfk_seen_call call;

	if (event->type != HFK_RECORD_CALL && event->type != HFK_RECORD_RETURN)
		return 0;
	thread = hfk_map_get(&survey->threads, key_of(event->task));
	if (!thread)
		return 0;
	call = thread->call;
	call.end = event->time;
	thread->call.begin = 0;
	if (event->type == HFK_RECORD_RETURN)
		return call.begin ? hfk_alignment_offer(alignment, &call) : 0;
	if (hfk_is_shared_call(&event->call))
		thread->call = (struct hfk_seen_call){ event->time, 0, event->task->host_tid,
						       hfk_is_wait_call(event->call.kind) };
	return 0;
}

int hfk_survey_calls(struct hfk_capture_survey *survey, struct hfk_alignment *alignment)
{
	return read_all(survey, take_call, alignment);
}

static void free_thread(void *thread)
{
	hfk_put(((struct hfk_seen_thread *)thread)->task);
	free(thread);
}

void hfk_capture_survey_release(struct hfk_capture_survey *survey)
{
	hfk_map_clear(&survey->threads, free_thread);
	hfk_capture_release(&survey->capture);
}
