// SPDX-License-Identifier: LGPL-2.1
/* Makes jobs of traced calls, and tracks each process's runtime libraries and pinned memory. */
#include <stdio.h>
#include <stdlib.h>

#include "event/runtimes.h"
#include "model/calls.h"
#include "model/device/fault_handlers.h"
#include "model/jobs.h"

#define MAX_RANGES 4096

/* With any of these flags, no call of the library can have been seen. */
#define UNPROBED                                                                 \
	(HFK_LIBRARY_STRIPPED | HFK_LIBRARY_UNREADABLE | HFK_LIBRARY_FORBIDDEN | \
	 HFK_LIBRARY_CHANGED | HFK_LIBRARY_DEBUGGED | HFK_LIBRARY_NO_PRELOAD)

struct range {
	u64 address;
	u64 bytes;
};

/* A process that has a runtime, since its exec. */
struct user {
	struct hfk_task *task;
	struct hfk_map libraries; /* the libraries seen, by a hash of their names */
	struct hfk_note *compute_library; /* CUDA's or HIP's library, with its probes placed */
	struct hfk_note *library_in_use; /* a library that was in use before it had probes */
	bool has_computed;
	bool has_called;
	bool is_device_idle; /* as of its latest call */
	struct hfk_call queued_download; /* its latest call, if that leaves the wait to the next */
	bool knows_pinned; /* the process was traced from its start, and @pinned is whole */
	u32 gaps; /* the flags for which the process has been counted in a gap */
	struct range *pinned;
	size_t pinned_count;
	size_t pinned_capacity;
};

static const struct hfk_fence_rules call_rules = { .name = "", .software = true };

void hfk_calls_init(struct hfk_calls *calls)
{
	*calls = (struct hfk_calls){ 0 };
	TAILQ_INIT(&calls->open);
}

static void note_gap(struct hfk_calls *calls, struct user *user, struct hfk_note *library, u32 flag)
{
	struct hfk_library_gap *gap = calls->gaps;

	while (gap < calls->gaps + calls->gap_count && gap->flag != flag)
		gap++;
	if (user->gaps & flag || gap == calls->gaps + ARRAY_SIZE(calls->gaps))
		return;
	user->gaps |= flag;
	if (gap->processes++)
		return;
	*gap = (struct hfk_library_gap){ flag, hfk_get(library), hfk_get(user->task), 1 };
	calls->gap_count++;
}

static void close_user(struct hfk_calls *calls, struct user *user)
{
	if (!user)
		return;
	if (user->compute_library && !user->has_computed)
		note_gap(calls, user, user->compute_library, HFK_LIBRARY_SILENT);
	if (user->library_in_use)
		note_gap(calls, user, user->library_in_use, HFK_LIBRARY_IN_USE);
	hfk_put(user->library_in_use);
	hfk_map_clear(&user->libraries, NULL);
	hfk_put(user->compute_library);
	hfk_put(user->task);
	free(user->pinned);
	free(user);
}

static struct user *user_of(struct hfk_calls *calls, struct hfk_task *task)
{
	struct user *user = hfk_map_get(&calls->users, task->host_pid);

	if (user)
		return user;
	user = hfk_zalloc(sizeof(*user));
	if (!user || hfk_map_put(&calls->users, task->host_pid, user)) {
		free(user);
		return NULL;
	}
	user->task = hfk_get(task);
	return user;
}

static bool shows_communicators(const struct hfk_model *model, const struct hfk_note *library)
{
	const struct hfk_runtime *runtime = hfk_runtime_of(hfk_without_runtime(library->text));

	return runtime && runtime->signatures &&
	       hfk_capture_fact(model->capture, HFK_FACT_COMMUNICATORS);
}

static int on_library(struct hfk_model *model, const struct hfk_library_event *event)
{
	struct hfk_calls *calls = &model->calls;
	u64 key = hfk_hash_string(0, event->name ? event->name->text : "");
	struct user *user = user_of(calls, event->process);
	u32 flags = event->flags, flag;

	if (!user)
		return -1;
	/* A scan of all processes reports again the libraries that were seen being mapped. */
	if (hfk_map_get(&user->libraries, key))
		flags &= ~HFK_LIBRARY_IN_USE;
	else if (event->name && hfk_is_compute_call(event->name))
		user->knows_pinned = true;
	/* An older capture has no communicators, and nor has a library that went untraced. */
	if (event->name && hfk_is_of_runtime(event->name->text, HFK_RUNTIME_COLLECTIVES))
		flags = flags || !shows_communicators(model, event->name) ? HFK_LIBRARY_SPINS : 0;
	if (flags & (UNPROBED | HFK_LIBRARY_REWRITTEN))
		flags &= UNPROBED | HFK_LIBRARY_REWRITTEN;
	if (event->name && hfk_is_compute_call(event->name)) {
		user->knows_pinned &= !flags;
		if (!user->compute_library && !(flags & UNPROBED))
			user->compute_library = hfk_get(event->name);
	}
	if (flags & HFK_LIBRARY_IN_USE && !user->library_in_use)
		user->library_in_use = hfk_get(event->name);
	for (flag = 1; flag; flag <<= 1)
		if (flags & flag & ~HFK_LIBRARY_IN_USE)
			note_gap(calls, user, event->name, flag);
	return hfk_map_put(&user->libraries, key, user);
}

static int add_pinned(struct user *user, u64 address, u64 bytes)
{
	if (!address || bytes == HFK_UNKNOWN || user->pinned_count == MAX_RANGES) {
		user->knows_pinned = false;
		return 0;
	}
	if (hfk_grow(&user->pinned, &user->pinned_capacity, user->pinned_count,
		     sizeof(*user->pinned)))
		return -1;
	user->pinned[user->pinned_count++] = (struct range){ address, bytes };
	return 0;
}

static struct range *pinned_at(const struct user *user, u64 address)
{
	size_t i;

	for (i = user->pinned_count; i > 0; i--)
		if (address - user->pinned[i - 1].address < user->pinned[i - 1].bytes)
			return &user->pinned[i - 1];
	return NULL;
}

/*
 * NVIDIA's driver pins pages, which hfkmod can see. ROCm's mirrors them, so only the traced calls
 * tell what is pinned.
 */
static u8 memory_of(const struct hfk_model *model, const struct user *user,
		    const struct hfk_call_event *call)
{
	if (call->memory != HFK_MEMORY_PAGEABLE || !hfk_is_compute_call(call->name))
		return call->memory;
	if (pinned_at(user, call->address))
		return HFK_MEMORY_PINNED;
	if (hfk_is_of_runtime(call->name->text, HFK_RUNTIME_HIP) &&
	    (!user->knows_pinned || model->trusted_since))
		return HFK_MEMORY_UNKNOWN;
	return HFK_MEMORY_PAGEABLE;
}

static bool names_copy_to_host(const char *name)
{
	return strstr(name, "DtoH") || strstr(name, "AtoH") || strstr(name, "FromSymbol") ||
	       strstr(name, "FromArray") || strstr(name, "clEnqueueRead");
}

static int find_engine(struct hfk_model *model, struct hfk_note *name, struct hfk_engine **engine)
{
	u64 key = hfk_hash_string(1, name->text) | 1;
	struct hfk_timeline *timeline;
	int result;

	*engine = hfk_map_get(&model->calls.engines, key);
	if (*engine)
		return 0;
	timeline = hfk_name_new(HFK_RECORD_TIMELINE, sizeof(*timeline));
	if (!timeline)
		return -1;
	snprintf(timeline->driver, sizeof(timeline->driver), "%.*s", (int)strcspn(name->text, " "),
		 name->text);
	snprintf(timeline->name, sizeof(timeline->name), "%s", hfk_without_runtime(name->text));
	/* Long symbols may differ only past the end of an engine's name. */
	timeline->head.stamp.hash = key;
	result = hfk_model_find_engine(model, timeline, "", engine);
	hfk_put(timeline);
	if (result || !*engine)
		return result;
	(*engine)->rules = &call_rules;
	(*engine)->copies_to_host = names_copy_to_host(name->text);
	(*engine)->call = (*engine)->call ?: hfk_get(name);
	return hfk_map_put(&model->calls.engines, key, *engine);
}

static int end_call(struct hfk_model *model, struct hfk_job *job, u64 time)
{
	struct hfk_thread *thread = hfk_thread_find(&model->threads, job->submitter);

	TAILQ_REMOVE(&model->calls.open, job, link);
	model->calls.unreturned += !job->done;
	job->call.left = time;
	if (thread && thread->call == job)
		thread->call = NULL;
	return hfk_job_end(model, job, time);
}

/* A registration waits for no device, and GL's waits are told by its fences. */
static bool may_wait_for_device(u8 kind)
{
	return kind == HFK_CALL_OTHER || kind == HFK_CALL_COPY || kind == HFK_CALL_SYNCHRONISE ||
	       kind == HFK_CALL_SYNCHRONISE_ALL;
}

/* A copy to the host waits for the device's results, as a synchronise does. */
static bool only_waits(const struct hfk_call_event *call, const struct hfk_engine *engine)
{
	if (call->kind == HFK_CALL_COPY || call->kind == HFK_CALL_ASYNC_COPY)
		return engine->copies_to_host || call->flags & HFK_CALL_TO_HOST;
	return call->kind == HFK_CALL_SYNCHRONISE || call->kind == HFK_CALL_SYNCHRONISE_ALL;
}

static void note_launches(struct user *user, struct hfk_job *job, const struct hfk_event *event,
			  const struct hfk_process *process)
{
	const struct hfk_call_event *call = &event->call;
	/* A program that was seen to start has given the device nothing yet. */
	bool was_idle =
		user->has_called ? user->is_device_idle : process->startup && !process->submits;

	user->has_called = true;
	job->call.found_device_idle = was_idle && call->flags & HFK_CALL_SEES_LAUNCHES;
	if (call->launches) {
		job->call.first_launch = max_u64(sub_sat(event->time, call->first_launch_ns), 1);
		job->call.last_launch =
			max_u64(sub_sat(event->time, call->last_launch_ns), job->call.first_launch);
	}
	if (user->queued_download.leaves_wait) {
		job->call.found_device_idle = user->queued_download.found_device_idle;
		job->call.first_launch = user->queued_download.first_launch;
		job->call.last_launch = job->call.last_launch ?: user->queued_download.last_launch;
		user->queued_download.leaves_wait = false;
	}
	user->is_device_idle = !job->call.first_launch && job->call.found_device_idle &&
			       call->kind != HFK_CALL_ASYNC_COPY && call->kind != HFK_CALL_PREFETCH;
	/* GL's draws and a NIC's requests are no launches, so those devices may be at work. */
	job->call.found_device_idle &= !hfk_is_of_runtime(call->name->text, HFK_RUNTIME_GL) &&
				       !hfk_is_of_runtime(call->name->text, HFK_RUNTIME_VERBS);
}

/* CUDA and HIP are done with pageable memory by the return, even of an asynchronous copy. */
static bool returns_early(const struct hfk_call *call, const struct hfk_note *name)
{
	return call->kind == HFK_CALL_PREFETCH ||
	       (call->kind == HFK_CALL_ASYNC_COPY &&
		!(hfk_is_compute_call(name) && call->memory == HFK_MEMORY_PAGEABLE));
}

static int begin_call(struct hfk_model *model, const struct hfk_event *event,
		      struct hfk_thread *thread, struct user *user)
{
	struct hfk_startup *startup = thread->process->startup;
	const struct hfk_call_event *call = &event->call;
	struct hfk_engine *engine;
	struct hfk_job *job;

	if (find_engine(model, call->name, &engine))
		return -1;
	model->dropped_jobs += !engine;
	job = engine ? hfk_zalloc(sizeof(*job)) : NULL;
	if (!job)
		return engine ? -1 : 0;
	TAILQ_INSERT_TAIL(&model->calls.open, job, link);
	job->engine = engine;
	job->seqno = ++model->synthetic_jobs.count; /* calls and synthetic jobs share context 0 */
	job->init = event->time;
	job->signaller = thread->serial;
	job->call = (struct hfk_call){ .address = call->address,
				       .bytes = call->bytes,
				       .kind = call->kind,
				       .memory = memory_of(model, user, call),
				       .node_number = call->node_number,
				       .is_on_other_node = call->flags & HFK_CALL_OTHER_NODE,
				       .serial = call->serial,
				       .is_preloaded = call->flags & HFK_CALL_PRELOADED,
				       .only_waits = only_waits(call, engine),
				       .ignores_device = !may_wait_for_device(call->kind) };
	job->inexact = returns_early(&job->call, call->name) || model->capture->is_sampled;
	note_launches(user, job, event, thread->process);
	/* A GL driver is still setting itself up inside the first call, until that call returns. */
	job->call.in_startup =
		startup && !startup->over && !strcmp(engine->timeline->driver, HFK_RUNTIME_GL);
	if (hfk_job_submit(model, job, event, thread))
		return -1;
	if (startup && job->call.in_startup)
		startup->over = false;
	thread->call = job;
	return job->process ? hfk_fault_handlers_begin_wait(model, job->process) : 0;
}

static int on_call(struct hfk_model *model, const struct hfk_event *event,
		   struct hfk_thread *thread)
{
	struct user *user = user_of(&model->calls, event->task);
	const struct hfk_call_event *call = &event->call;
	struct range *range;

	if (!user)
		return -1;
	user->has_computed |= hfk_is_compute_call(call->name);
	if (call->kind == HFK_CALL_RELEASE) {
		range = pinned_at(user, call->address);
		if (range)
			*range = user->pinned[--user->pinned_count];
		return 0;
	}
	if (call->kind == HFK_CALL_COMMUNICATOR) {
		note_gap(&model->calls, user, call->name, HFK_LIBRARY_SPINS);
		return 0;
	}
	if (call->kind == HFK_CALL_DEVICE_COPY) {
		thread->is_in_device_copy = true;
		return 0;
	}
	/* A breakpoint sees the same call again, from inside. */
	if (thread->call && thread->call->call.is_preloaded && !(call->flags & HFK_CALL_PRELOADED))
		return 0;
	if (thread->call && end_call(model, thread->call, event->time))
		return -1;
	if (!(call->flags & HFK_CALL_UNTIMED))
		return begin_call(model, event, thread, user);
	model->calls.untimed++;
	user->knows_pinned = false;
	return 0;
}

/* All of the process's work is done, so the device's next faults are for new work. */
static void end_bursts(struct hfk_device_paging *device)
{
	size_t i;

	for (i = 0; i < HFK_LATEST_BURSTS; i++) {
		struct hfk_fault_burst *burst = device->bursts[i];

		if (burst && !(burst->handler && burst->handler->own_jobs))
			burst->over = true;
	}
}

/* A stream is taken to be the only one at work. After an event, more work may be queued, and OpenCL's reads need not block. */
static bool drains_device(const struct hfk_job *job)
{
	return job->call.only_waits && job->call.kind != HFK_CALL_ASYNC_COPY &&
	       !strstr(hfk_engine_symbol(job->engine), "Event") &&
	       !strstr(hfk_engine_symbol(job->engine), "Enqueue");
}

/* The capture's own call, which the profiler's has replaced, knew the buffer. */
static void take_buffer(const struct hfk_model *model, const struct user *user, struct hfk_job *job,
			struct hfk_call_event exit)
{
	exit.name = job->engine->call;
	job->call.address = exit.address;
	job->call.memory = job->call.memory ?: memory_of(model, user, &exit);
	if (job->call.bytes == HFK_UNKNOWN)
		job->call.bytes = exit.bytes;
}

static void note_device(struct hfk_job *job, const struct hfk_process *process)
{
	if (job->done > process->device_known_until || !hfk_is_compute_call(job->engine->call))
		job->call.device_idle_since = 0;
	else if (!job->call.device_idle_since)
		job->call.device_idle_since = process->device_busy_until;
}

int hfk_calls_add_work(struct hfk_model *model, const struct hfk_device_work *work)
{
	struct hfk_thread *thread = hfk_map_get(&model->threads.by_tid, work->task->host_tid);
	struct hfk_process *process = thread ? thread->process : NULL;
	struct hfk_call *call;

	if (!thread)
		return 0;
	call = thread->call ? &thread->call->call : NULL;
	if (call && !call->device_idle_since &&
	    (hfk_has_copied(call) || call->kind == HFK_CALL_LAUNCH))
		call->device_idle_since = process->device_busy_until ?: 1;
	process->device_busy_until = max_u64(process->device_busy_until, work->end);
	process->device_known_until = work->known_until;
	return model->threads.follower->on_work(model->threads.follower_owner, thread, work);
}

static int on_return(struct hfk_model *model, const struct hfk_event *event,
		     struct hfk_thread *thread)
{
	struct user *user = hfk_map_get(&model->calls.users, event->task->host_pid);
	const struct hfk_call_event *exit = &event->call;
	struct hfk_job *job = thread->call;
	u8 kind;

	model->calls.unknown_returns += !job && !thread->is_in_device_copy;
	thread->is_in_device_copy = false;
	if (!job || job->call.is_preloaded != !!(exit->flags & HFK_RETURN_PRELOADED))
		return 0;
	/* Across a loss, this may be the return of a later call. */
	if (job->call.serial != exit->serial)
		return end_call(model, job, event->time);
	kind = job->call.kind;
	job->done = max_u64(event->time, job->submit);
	if (exit->flags & HFK_RETURN_OTHER_STACK) {
		job->inexact = true;
		model->calls.doubtful++;
	}
	job->call.has_failed = exit->flags & HFK_RETURN_NONZERO;
	if (user && exit->flags & HFK_CALL_PROFILED)
		take_buffer(model, user, job, *exit);
	note_device(job, thread->process);
	if (kind == HFK_CALL_ALLOCATE)
		job->call.address = exit->flags & HFK_RETURN_NONZERO ? 0 : exit->address;
	job->call.leaves_wait = kind == HFK_CALL_ASYNC_COPY && job->call.only_waits &&
				job->call.first_launch && !job->call.device_idle_since &&
				job->done - job->submit < HFK_DEVICE_WAIT_NS;
	if (user && job->call.leaves_wait)
		user->queued_download = job->call;
	if (user && drains_device(job))
		user->is_device_idle = true;
	if (kind == HFK_CALL_SYNCHRONISE_ALL && job->process)
		end_bursts(&job->process->device_paging);
	if ((kind == HFK_CALL_REGISTER || kind == HFK_CALL_ALLOCATE) && user &&
	    hfk_is_compute_call(job->engine->call) && !(exit->flags & HFK_RETURN_NONZERO) &&
	    add_pinned(user, job->call.address, job->call.bytes))
		return -1;
	/* The next job's walk stops at the return. */
	return end_call(model, job, event->time) ?:
		       hfk_threads_note_submit(&model->threads, thread, event->time);
}

static void end_process(struct hfk_calls *calls, const struct hfk_task *task)
{
	if (task && task->host_tid == task->host_pid && calls->users.count)
		close_user(calls, hfk_map_remove(&calls->users, task->host_pid));
}

/* A recorded command begins as a fork of the recorder, whose libraries are not the command's. */
static void forgive_earlier_program(const struct hfk_calls *calls, const struct hfk_task *task)
{
	struct user *user = hfk_map_get(&calls->users, task->host_pid);

	if (!user)
		return;
	hfk_put(user->library_in_use);
	user->library_in_use = NULL;
}

int hfk_calls_add(struct hfk_model *model, const struct hfk_event *event, struct hfk_thread *thread)
{
	switch (event->type) {
	case HFK_RECORD_LIBRARY:
		return on_library(model, &event->library);
	case HFK_RECORD_CALL:
		return thread ? on_call(model, event, thread) : 0;
	case HFK_RECORD_RETURN:
		return thread ? on_return(model, event, thread) : 0;
	case HFK_RECORD_FORK:
		end_process(&model->calls, event->target);
		return 0;
	case HFK_RECORD_EXEC:
	case HFK_RECORD_EXIT:
		if (event->type == HFK_RECORD_EXEC && event->task)
			forgive_earlier_program(&model->calls, event->task);
		end_process(&model->calls, event->task);
		return thread && thread->call ? end_call(model, thread->call, event->time) : 0;
	default:
		return 0;
	}
}

static void close_users(struct hfk_calls *calls)
{
	struct user *user;
	size_t cursor = 0;

	while ((user = hfk_map_next(&calls->users, &cursor)))
		close_user(calls, user);
	hfk_map_clear(&calls->users, NULL);
}

int hfk_calls_end(struct hfk_model *model)
{
	int result = 0;

	close_users(&model->calls);
	while (!TAILQ_EMPTY(&model->calls.open))
		result |= end_call(model, TAILQ_FIRST(&model->calls.open), model->now);
	return result;
}

void hfk_calls_release(struct hfk_calls *calls)
{
	close_users(calls);
	hfk_map_clear(&calls->engines, NULL);
	while (calls->gap_count--) {
		hfk_put(calls->gaps[calls->gap_count].library);
		hfk_put(calls->gaps[calls->gap_count].process);
	}
	calls->gap_count = 0;
}
