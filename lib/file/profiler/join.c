// SPDX-License-Identifier: LGPL-2.1
/*
 * Where a file has a thread's calls and their work, its copies and synchronises take the place of
 * the capture's, which add only the buffer. A file by itself is joined with an empty capture.
 */
#include <stdlib.h>
#include <unistd.h>

#include "file/profiler/join.h"
#include "file/profiler/marks.h"
#include "file/profiler/parsers.h"
#include "file/profiler/placing.h"
#include "file/profiler/survey.h"

/* Work whose call is unknown is taken to have been launched this long before. */
#define LAUNCH_NS (20 * NS_PER_US)

/* A thread of the capture. Several files may each have a part of its calls. */
struct caller {
	const struct hfk_profiled_thread **parts;
	size_t part_count;
	size_t part_capacity;
	struct hfk_span call; /* of a file, that it is in; or zeroed */
	bool is_in_own_call;
	unsigned int replaced; /* the capture's calls whose returns are still to come */
	struct hfk_call_event buffer; /* of the latest of those */
	u64 buffer_time;
};

struct join {
	struct hfk_profiler_files *files;
	bool owns_files;
	const struct hfk_input_kind *kind; /* this and the next are the capture's, or NULL */
	void *state;
	struct hfk_map callers;
	struct hfk_event
		event; /* this and the next two have been read ahead, if they are above 0 */
	struct hfk_span mark;
	struct hfk_profiled_range range;
	int has_event;
	int has_mark;
	int has_range;
	bool is_over; /* the capture */
	u64 now;
};

static struct caller *caller_of(const struct join *join, const struct hfk_task *task)
{
	return task ? hfk_map_get(&join->callers, task->host_tid) : NULL;
}

static int find_callers(struct join *join)
{
	const struct hfk_profiled_thread *thread = join->files->threads;
	struct caller *caller;

	for (; thread < join->files->threads + join->files->thread_count; thread++) {
		if (!thread->task || !thread->first_call)
			continue;
		caller =
			hfk_map_get_or_add(&join->callers, thread->task->host_tid, sizeof(*caller));
		if (!caller || hfk_grow(&caller->parts, &caller->part_capacity, caller->part_count,
					sizeof(void *)))
			return -1;
		caller->parts[caller->part_count++] = thread;
	}
	return 0;
}

static int open_ranges(struct hfk_input *input, struct join *join, u64 time)
{
	const struct hfk_profiled_range *range = &join->range;
	struct hfk_profiler_files *files = join->files;

	while (join->has_range > 0 && range->begin <= time) {
		if (hfk_operators_add(&input->capture->profiled->operators,
				      files->threads[range->thread].task,
				      files->names[range->name]->text, range->begin, range->end))
			return -1;
		join->has_range = hfk_sorter_next(&files->ranges, &join->range);
	}
	return join->has_range < 0 ? -1 : 0;
}

static bool takes_call(const struct hfk_profiled_process *process, u8 kind)
{
	return !process->has_own_calls ||
	       (process->work_end &&
		(hfk_is_copy_call(kind) || hfk_is_wait_call(kind) || kind == HFK_CALL_LAUNCH));
}

/* Returns 1 if that makes an event. */
static int make_call(struct join *join, const struct hfk_span *mark, struct hfk_event *event)
{
	const struct hfk_profiled_thread *thread = &join->files->threads[mark->thread];
	struct caller *caller = caller_of(join, thread->task);

	*event = (struct hfk_event){ join->now, .flags = HFK_CONTEXT_WATCHED, .task = thread->task,
				     .call = { .bytes = HFK_UNKNOWN } };
	if (!caller)
		return 0;
	if (mark->mark == HFK_MARK_CALL) {
		if (caller->call.call_begin || caller->is_in_own_call ||
		    !takes_call(thread->process, mark->call_kind))
			return 0;
		caller->call = *mark;
		event->type = HFK_RECORD_CALL;
		event->call = (struct hfk_call_event){
			.name = join->files->names[mark->name]->call,
			.bytes = hfk_is_copy_call(mark->call_kind) ? mark->bytes : HFK_UNKNOWN,
			.kind = mark->call_kind,
			.memory = mark->memory,
			.flags = mark->direction == HFK_COPY_TO_HOST ? HFK_CALL_TO_HOST : 0,
		};
	} else {
		if (caller->call.call_begin != mark->call_begin ||
		    caller->call.call_end != mark->call_end)
			return 0;
		caller->call.call_begin = 0;
		event->type = HFK_RECORD_RETURN;
		if (hfk_is_copy_call(mark->call_kind) &&
		    caller->buffer_time + HFK_DEVICE_CLOCK_NS >= mark->call_begin)
			event->call = caller->buffer;
		caller->buffer_time = 0;
	}
	event->call.flags |= HFK_CALL_PROFILED;
	return 1;
}

static int tell_work(const struct hfk_input *input, const struct join *join,
		     const struct hfk_span *mark)
{
	const struct hfk_profiled_thread *thread = &join->files->threads[mark->thread];
	u64 late_ns = join->files->lateness_ns, launch = sub_sat(mark->begin, LAUNCH_NS);
	const struct hfk_device_work work = {
		.task = thread->task,
		.call_begin = (mark->call_begin ?: launch) + late_ns,
		.call_end = (mark->call_end ?: launch) + late_ns,
		.begin = mark->begin + late_ns,
		.end = mark->end + late_ns,
		.stream = (u64)mark->device << 32 | mark->stream,
		.known_until =
			hfk_run_place(thread->run, join->files->is_cut ? thread->process->work_end :
									 thread->run->end) +
			NS_PER_MS,
		.is_copy = mark->is_copy,
	};

	return work.task ? input->devices.on_work(input->devices.owner, &work) : 0;
}

static int tell_delay(const struct hfk_input *input, const struct join *join,
		      const struct hfk_span *mark)
{
	const struct hfk_operators *operators = &input->capture->profiled->operators;
	bool is_copy = mark->mark == HFK_MARK_SLOW_COPY;
	struct hfk_device_delay delay = {
		.task = join->files->threads[mark->thread].task,
		.call = mark->call_begin ? join->files->names[mark->name]->call : NULL,
		.device = mark->device,
		.begin = mark->since,
		.end = max_u64(is_copy ? mark->end : mark->begin, mark->since),
		.is_copy = is_copy,
		.direction = mark->direction,
		.memory = mark->memory,
		.bytes = mark->bytes,
		.expected_ns = is_copy ? hfk_expected_copy_ns(join->files, mark) : 0,
	};
	int result = 0;

	delay.host_end = min_u64(max_u64(mark->call_end ?: mark->begin, delay.begin), delay.end);
	if (mark->call_begin)
		result = hfk_operators_label(operators, delay.task, mark->call_begin,
					     mark->call_begin,
					     is_copy ? &delay.range : &delay.next_range, NULL);
	if (!result && !is_copy)
		result = hfk_operators_label(operators, delay.task, delay.begin, delay.host_end,
					     &delay.range, NULL);
	result = result ?: input->devices.on_delay(input->devices.owner, &delay);
	hfk_put(delay.range);
	hfk_put(delay.next_range);
	return result;
}

/* Returns 1 if the mark makes an event. */
static int take_mark(struct hfk_input *input, struct join *join, struct hfk_event *event)
{
	const struct hfk_span mark = join->mark;

	join->has_mark = hfk_sorter_next(&join->files->marks, &join->mark);
	if (join->has_mark < 0 || open_ranges(input, join, mark.order))
		return -1;
	if (mark.order < input->capture->read_from)
		return 0;
	join->now = max_u64(join->now,
			    join->has_event ? min_u64(mark.order, join->event.time) : mark.order);
	if (mark.mark == HFK_MARK_CALL || mark.mark == HFK_MARK_RETURN)
		return make_call(join, &mark, event);
	if (!input->devices.owner)
		return 0;
	return mark.mark == HFK_MARK_WORK ? tell_work(input, join, &mark) :
					    tell_delay(input, join, &mark);
}

static bool is_in_a_file(const struct caller *caller, const struct hfk_event *event)
{
	size_t i;

	for (i = 0; hfk_is_shared_call(&event->call) && i < caller->part_count; i++) {
		const struct hfk_profiled_thread *part = caller->parts[i];

		if (part->process->work_end &&
		    event->time + HFK_DEVICE_CLOCK_NS >=
			    hfk_run_place(part->run, part->first_call) &&
		    event->time <= hfk_run_place(part->run, part->last_call))
			return true;
	}
	return false;
}

/* Whether the capture's event is to be left out. */
static bool is_replaced(const struct join *join, const struct hfk_event *event)
{
	bool is_call = event->type == HFK_RECORD_CALL;
	struct caller *caller =
		is_call || event->type == HFK_RECORD_RETURN ? caller_of(join, event->task) : NULL;
	const struct hfk_call_event *call = &event->call;

	if (!caller ||
	    (is_call && (call->kind == HFK_CALL_RELEASE || call->kind == HFK_CALL_COMMUNICATOR)))
		return false;
	caller->is_in_own_call = false;
	if (!is_call)
		return caller->replaced && caller->replaced--;
	if (!caller->call.call_begin && !is_in_a_file(caller, event)) {
		caller->is_in_own_call = !(call->flags & HFK_CALL_UNTIMED);
		caller->replaced = 0;
		return false;
	}
	caller->replaced += !(call->flags & HFK_CALL_UNTIMED);
	caller->buffer = (struct hfk_call_event){ .address = call->address,
						  .bytes = call->bytes,
						  .memory = call->memory };
	caller->buffer_time = event->time;
	return true;
}

static int read_ahead(struct hfk_input *input, struct join *join)
{
	if (join->has_event || join->is_over)
		return 0;
	input->state = join->state;
	join->has_event = join->kind->next(input, &join->event);
	input->state = join;
	join->is_over = join->has_event <= 0;
	return join->has_event < 0 ? -1 : 0;
}

/* The marks are late, and a file's call must be over before the capture's next one begins. */
static bool is_mark_due(const struct join *join)
{
	const struct hfk_event *event = &join->event;
	u64 early_ns = event->type == HFK_RECORD_CALL && join->mark.mark == HFK_MARK_RETURN ?
			       join->files->lateness_ns :
			       0;

	return join->has_mark > 0 &&
	       (!join->has_event || join->mark.order <= event->time + early_ns);
}

/* The capture's count is of its own events, whatever comes out here. */
static int next_event(struct hfk_input *input, struct hfk_event *event)
{
	struct join *join = input->state;
	int result = 0;

	while (!result && !(result = read_ahead(input, join))) {
		if (is_mark_due(join)) {
			result = take_mark(input, join, event);
			input->capture->events -= result > 0;
			continue;
		}
		if (!join->has_event)
			break;
		join->has_event = 0;
		*event = join->event;
		join->now = max_u64(join->now, event->time);
		result = open_ranges(input, join, event->time) ?: !is_replaced(join, event);
		input->capture->events += !result;
	}
	return result;
}

static void free_caller(void *caller)
{
	free(((struct caller *)caller)->parts);
	free(caller);
}

static void close_join(struct hfk_input *input)
{
	struct join *join = input->state;

	if (!join)
		return;
	input->state = join->state;
	if (join->kind)
		join->kind->close(input);
	if (input->capture->profiled)
		hfk_operators_release(&input->capture->profiled->operators);
	hfk_map_clear(&join->callers, free_caller);
	if (join->owns_files)
		hfk_profiler_files_free(join->files);
	free(join);
}

static int start(struct join *join, struct hfk_capture *capture)
{
	struct hfk_profiler_files *files = join->files;
	char key[32];
	size_t i;

	capture->profiled = hfk_zalloc(sizeof(*capture->profiled));
	if (!capture->profiled || find_callers(join) || hfk_sorter_rewind(&files->marks) ||
	    hfk_sorter_rewind(&files->ranges))
		return -1;
	capture->profiled->totals = files->totals;
	capture->profiled->is_alone = files->is_alone;
	capture->profiled->lateness_ns = files->lateness_ns;
	for (i = 0; i < files->notice_count; i++) {
		snprintf(key, sizeof(key), HFK_FACT_UNSEEN "profiler.%zu", i);
		if (hfk_capture_note(capture, key, files->notices[i]))
			return -1;
	}
	join->has_mark = hfk_sorter_next(&files->marks, &join->mark);
	join->has_range = hfk_sorter_next(&files->ranges, &join->range);
	return join->has_mark < 0 || join->has_range < 0 ? -1 : 0;
}

static int read_file(struct hfk_profiler_files *files, struct hfk_input *input)
{
	const struct hfk_profiler_parser *parser;
	const u8 *bytes;
	ssize_t length = hfk_input_peek(input, &bytes);

	if (length < 0)
		return -1;
	parser = hfk_profiler_parser_for(bytes, length);
	if (parser)
		return parser->read(files, &input->stream, input->fd, input->start);
	return hfk_fail(
		"%s is no Kineto trace, Nsight Systems database or CSV of rocprofv3; --with takes those, and the capture comes last",
		input->stream.name);
}

int hfk_profiler_files_add(struct hfk_profiler_files *files, int fd, const char *name)
{
	struct hfk_input input;
	int result;

	if (files->is_spent)
		return hfk_fail(
			"these profilers' files are in use; add each before reading a capture");
	if (hfk_input_start(&input, fd, name))
		return -1;
	result = read_file(files, &input);
	hfk_tell_progress(files->entries, HFK_READING_ENDS);
	hfk_input_close(&input);
	return result;
}

static int open_alone(struct hfk_input *input)
{
	struct hfk_capture *capture = input->capture;
	struct join *join = hfk_zalloc(sizeof(*join));
	struct hfk_profiler_files *files;
	size_t i;

	input->state = join;
	if (!join)
		return -1;
	join->is_over = true;
	join->owns_files = !input->with;
	files = join->files = input->with ?: hfk_profiler_files_new();
	if (!files || (!(files->is_placed && files->is_alone) &&
		       (read_file(files, input) || hfk_place_alone(files))))
		return -1;
	for (i = 0; i < files->totals.run_count; i++) {
		const struct hfk_profiler_run *run = &files->totals.runs[i];

		if (run->end && (!capture->end || run->begin < capture->begin))
			capture->begin = run->begin;
		capture->end = max_u64(capture->end, run->end);
	}
	capture->events = files->entries;
	capture->unreadable = files->unreadable;
	capture->truncated = files->is_cut;
	if (hfk_capture_note(capture, HFK_FACT_SOURCE,
			     hfk_profiler_name(files->totals.runs[0].profiler)) ||
	    hfk_capture_note(capture, HFK_FACT_ABSENT "paging", "a profiler's file has none"))
		return -1;
	return start(join, capture);
}

static bool is_profilers_file(const u8 *start, size_t length)
{
	return hfk_profiler_parser_for(start, length);
}

const struct hfk_input_kind hfk_profiler_input = { is_profilers_file, open_alone, next_event,
						   close_join };

static int place_once(struct hfk_input *input)
{
	off_t position = lseek(input->fd, 0, SEEK_CUR);

	if (input->with->is_placed && !input->with->is_alone)
		return 0;
	if (hfk_place_beside(input->with, input->fd, input->start, input->stream.name))
		return -1;
	lseek(input->fd, position, SEEK_SET);
	return 0;
}

int hfk_input_begin_joined(struct hfk_input *input, struct hfk_capture *capture)
{
	const u8 *bytes;
	struct join *join;
	ssize_t length;

	if (!input->with || !input->with->totals.run_count)
		return hfk_input_begin(input, capture);
	if (input->merged)
		return hfk_fail(
			"%s merges several hosts' captures; choose the profiled one with --host",
			input->stream.name);
	length = hfk_input_peek(input, &bytes);
	if (length > 0 && is_profilers_file(bytes, length))
		return hfk_input_begin(input, capture);
	if (length < 0 || place_once(input) || hfk_input_begin(input, capture))
		return -1;
	join = hfk_zalloc(sizeof(*join));
	if (!join)
		return -1;
	*join = (struct join){ input->with, .kind = input->kind, .state = input->state };
	input->kind = &hfk_profiler_input;
	input->state = join;
	return start(join, capture);
}
