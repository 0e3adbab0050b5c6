// SPDX-License-Identifier: LGPL-2.1
/*
 * i915's requests. A request becomes a job at i915_request_add, which names its engine. The
 * request's fence only adds detail, so a trace that has the driver's events alone gives the same
 * jobs.
 */
#include <linux/ioctl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/drivers/driver_events.h"
#include "model/drivers/intel.h"
#include "model/fences.h"
#include "model/jobs.h"

#define IOCTL_EXECBUFFER 0x69
#define OWN_TIMELINE "[i915]"
#define CLASS_COPY 1
#define ANY_INSTANCE 0xfffe
/* Asked for a prompt signal of a request that is done, the driver signals within this time. */
#define CATCH_UP_NS (2 * NS_PER_MS)

struct request {
	u64 key;
	u64 fence_id;
	u64 init; /* 0 if its fence was not seen */
	u64 enabled; /* when a prompt signal was asked for, or 0 */
	u64 order; /* the number of its i915_request_add, from 1; 0 before that */
	u64 previous; /* the key of its context's request before it */
	struct request *next; /* links the requests that complete() is ending */
	bool own;
};

struct state {
	struct hfk_recent requests; /* the requests that are not done */
	struct hfk_recent latest; /* by context: the key of its last request */
	u64 adds;
	bool has_outs;
	bool lacks_events; /* a program's request has ended, and no add was ever seen */
};

static void start(void *own_state)
{
	struct state *state = own_state;

	state->requests = (struct hfk_recent){ .limit = HFK_MAX_LIVE_JOBS, .release = free };
	state->latest = state->requests;
}

/* The model's jobs stay, and their fences' signals still end them. */
static void forget(struct hfk_model *model, void *own_state)
{
	struct state *state = own_state;

	(void)model;
	hfk_recent_clear(&state->requests);
	hfk_recent_clear(&state->latest);
}

static struct request *new_request(struct state *state, u64 key)
{
	struct request *request = hfk_zalloc(sizeof(*request));

	if (!request || hfk_recent_put(&state->requests, key, request))
		return NULL;
	request->key = key;
	request->fence_id = key;
	return request;
}

/* Without the driver's events, a fence is a job as any other driver's is. */
static int sort_fence(const struct hfk_driver_event *event, struct hfk_engine **engine)
{
	const struct hfk_fence_event *fence = &event->raw->fence;
	struct state *state = event->state;
	struct request *request;

	(void)engine;
	if (!hfk_is_i915_timeline(fence->timeline))
		return 0;
	request = new_request(state, hfk_fence_key(fence->context, fence->seqno));
	if (!request)
		return -1;
	request->fence_id = fence->id;
	request->init = max_u64(event->raw->time, 1);
	request->own = !strcmp(fence->timeline->name, OWN_TIMELINE) ||
		       (hfk_knows_ioctl(event->model, fence->ioctl) &&
			_IOC_NR(fence->ioctl) != IOCTL_EXECBUFFER);
	return state->adds || (!state->lacks_events &&
			       hfk_capture_fact(event->model->capture, HFK_FACT_DRIVER "i915"));
}

static bool read_numbers(const struct hfk_driver_event *event, u64 *context, u64 *seqno)
{
	return hfk_driver_event_number(event, "ctx", context) &&
	       hfk_driver_event_number(event, "seqno", seqno);
}

/* NULL if the request is done, or was submitted before the capture. */
static struct request *find_request(const struct hfk_driver_event *event)
{
	struct state *state = event->state;
	u64 context, seqno;

	return read_numbers(event, &context, &seqno) ?
		       hfk_recent_get(&state->requests, hfk_fence_key(context, seqno)) :
		       NULL;
}

/* Older kernels give an engine only a number, as the field "ring". */
static bool name_engine(const struct hfk_driver_event *event, char *name, size_t size, bool *copy)
{
	static const char *const classes[] = { "rcs", "bcs", "vcs", "vecs", "ccs" };
	const char *prefix;
	u64 class, instance;

	if (hfk_field_number(&event->fields, "ring", &instance))
		return snprintf(name, size, "%u", (u32)instance);
	if (!hfk_driver_event_number(event, "class", &class) ||
	    !hfk_driver_event_number(event, "instance", &instance))
		return false;
	*copy = class == CLASS_COPY;
	prefix = class < ARRAY_SIZE(classes) ? classes[class] : "other";
	/* The driver balances such a request over several engines. */
	if (instance == ANY_INSTANCE)
		return snprintf(name, size, "%s-any", prefix);
	return snprintf(name, size, "%s%u", prefix, (u32)instance);
}

/* The events know a device by its DRM minor, so an engine is the same with and without fences. */
static int find_engine(const struct hfk_driver_event *event, struct hfk_engine **engine)
{
	char name[HFK_FENCE_NAME_SIZE], device[HFK_FENCE_NAME_SIZE] = "";
	bool copy = false;
	u64 minor;

	*engine = NULL;
	if (!name_engine(event, name, sizeof(name), &copy))
		return 0;
	if (hfk_field_number(&event->fields, "dev", &minor))
		snprintf(device, sizeof(device), "card%u", (u32)minor);
	if (hfk_model_find_named_engine(event->model, "i915", name, device, engine))
		return -1;
	if (*engine)
		(*engine)->copy = copy;
	else
		event->model->dropped_jobs++;
	return 0;
}

static int put_in_order(struct state *state, struct request *request, u64 context)
{
	u64 *latest = hfk_recent_take(&state->latest, context) ?: hfk_zalloc(sizeof(*latest));

	if (!latest)
		return -1;
	request->order = ++state->adds;
	request->previous = *latest;
	*latest = request->key;
	return hfk_recent_put(&state->latest, context, latest);
}

/*
 * The first request after the driver has loaded became a job as a plain fence, on the wrong
 * engine.
 */
static int move_job(struct hfk_model *model, struct hfk_job *job, struct hfk_engine *engine)
{
	if (hfk_job_unload_engine(model, job, model->now))
		return -1;
	job->engine = engine;
	job->submit = max_u64(model->now, 1);
	return hfk_job_load_engine(model, job, model->now);
}

static int begin_job(const struct hfk_driver_event *event, const struct request *request,
		     struct hfk_engine *engine, struct hfk_fence_event fence)
{
	struct hfk_model *model = event->model;
	struct hfk_job *job = hfk_map_get(&model->jobs, request->fence_id);
	struct hfk_event submit = *event->raw;

	if (job && request->init && job->init == request->init)
		return move_job(model, job, engine);
	submit.fence = fence;
	submit.fence.id = request->fence_id;
	submit.fence.ioctl = event->raw->module.ioctl;
	submit.fence.flags = HFK_FENCE_LAZY | (request->own ? HFK_FENCE_UNASKED : 0);
	if (hfk_fences_begin_job(model, engine, &submit, event->thread))
		return -1;
	job = hfk_map_get(&model->jobs, request->fence_id);
	job->init = request->init ?: job->init;
	job->enabled = request->enabled;
	return 0;
}

static int on_add(const struct hfk_driver_event *event)
{
	struct hfk_fence_event fence = { 0 };
	struct state *state = event->state;
	struct request *request;
	struct hfk_engine *engine;
	u64 key;

	if (!read_numbers(event, &fence.context, &fence.seqno))
		return 0;
	if (find_engine(event, &engine))
		return -1;
	key = hfk_fence_key(fence.context, fence.seqno);
	request = hfk_recent_get(&state->requests, key);
	if (!engine || (request && request->order))
		return 0;
	request = request ?: new_request(state, key);
	if (!request || put_in_order(state, request, fence.context))
		return -1;
	return begin_job(event, request, engine, fence);
}

/* NULL before the request's add, and once its job has been dropped. */
static struct hfk_job *job_of(const struct hfk_model *model, const struct request *request)
{
	struct hfk_job *job =
		request && request->order ? hfk_map_get(&model->jobs, request->fence_id) : NULL;

	return job && hfk_fence_key(job->context, job->seqno) == request->key ? job : NULL;
}

static int on_in(const struct hfk_driver_event *event)
{
	struct hfk_job *job = job_of(event->model, find_request(event));

	if (job && !job->run)
		job->run = max_u64(event->raw->time, 1);
	return 0;
}

/*
 * Whether the job may have been done long before its signal. The doubt is slight if a wait began
 * soon after the add.
 */
static bool is_late(const struct hfk_job *job, u64 enabled)
{
	return !enabled ||
	       sub_sat(job->done, enabled) < min_u64(CATCH_UP_NS, sub_sat(enabled, job->submit));
}

/* An engine that is @seen_leaving the last of several requests has not said when the others did. */
static int end_request(struct hfk_model *model, struct state *state, struct request *request,
		       bool seen_leaving, bool is_last)
{
	struct hfk_job *job = job_of(model, request);
	u64 enabled = request->enabled;
	/* The request's fence may be yet to signal. */
	int result = job && (request->init || model->capture->is_from_ftrace) ?
			     hfk_recent_put(&model->other_fences, request->fence_id, model) :
			     0;

	free(hfk_recent_take(&state->requests, request->key));
	if (!job)
		return 0;
	job->done = max_u64(model->now, 1);
	job->coalesced = seen_leaving && !is_last && job->run;
	job->inexact = !(seen_leaving && is_last) && is_late(job, enabled);
	return hfk_fences_end_job(model, job, model->now) ?: result;
}

/* A context's requests run in order, so those before this one are done too. */
static int complete(struct hfk_model *model, struct state *state, struct request *request,
		    bool seen_leaving)
{
	struct request *earlier, *next;
	int result = 0;

	if (!request)
		return 0;
	request->next = NULL;
	while ((earlier = hfk_recent_get(&state->requests, request->previous)) && earlier->order &&
	       earlier->order < request->order) {
		earlier->next = request;
		request = earlier;
	}
	for (; request; request = next) {
		next = request->next;
		result |= end_request(model, state, request, seen_leaving, !next);
	}
	return result;
}

static int on_out(const struct hfk_driver_event *event)
{
	struct state *state = event->state;
	u64 completed;

	state->has_outs = true;
	/* A request that leaves the engine without completing was preempted. */
	if (!hfk_driver_event_number(event, "completed", &completed) || !completed)
		return 0;
	return complete(event->model, event->state, find_request(event), true);
}

/* The driver's barriers, which it sends as an engine idles, have no add and are no work. */
static int on_end(struct hfk_model *model, struct state *state, struct request *request)
{
	if (request && !request->order && !request->own &&
	    !hfk_map_get(&model->jobs, request->fence_id)) {
		hfk_driver_note_gap(
			model, "The submit of an i915 request is missing, so it went unjudged.");
		state->lacks_events = true;
	}
	return complete(model, state, request, false);
}

/*
 * A stock trace may not say whether a signal was prompt, so there a request ends at
 * i915_request_out.
 */
static bool awaits_out(const struct hfk_model *model, const struct state *state,
		       const struct request *request)
{
	const struct hfk_job *job = job_of(model, request);

	return model->capture->is_from_ftrace && state->has_outs && job && job->run;
}

static int on_retire(const struct hfk_driver_event *event)
{
	struct request *request = find_request(event);

	return awaits_out(event->model, event->state, request) ?
		       0 :
		       on_end(event->model, event->state, request);
}

static int observe(struct hfk_model *model, void *own_state, struct hfk_event *event)
{
	struct state *state = own_state;
	struct request *request;
	u64 key;

	if (hfk_event_types[event->type].shape != HFK_SHAPE_FENCE)
		return 0;
	key = hfk_fence_key(event->fence.context, event->fence.seqno);
	request = hfk_recent_get(&state->requests, key);
	if (!request)
		return 0;
	if ((event->type == HFK_RECORD_FENCE_SIGNAL || event->type == HFK_RECORD_FENCE_DESTROY) &&
	    awaits_out(model, state, request))
		event->type = 0; /* no record has this type, so the model ignores the event */
	if (event->type == HFK_RECORD_FENCE_ENABLE)
		request->enabled = max_u64(event->time, 1);
	if (event->type == HFK_RECORD_FENCE_DESTROY)
		free(hfk_recent_take(&state->requests, key));
	return event->type == HFK_RECORD_FENCE_SIGNAL ? on_end(model, state, request) : 0;
}

static const struct hfk_event_rule rules[] = {
	{ "i915_request_add", on_add },
	{ "i915_request_in", on_in },
	{ "i915_request_out", on_out },
	{ "i915_request_retire", on_retire },
};

const struct hfk_driver_ops hfk_i915_ops = {
	.rules = rules,
	.rule_count = ARRAY_SIZE(rules),
	.state_size = sizeof(struct state),
	.start = start,
	.sort_fence = sort_fence,
	.knows = hfk_is_i915_timeline,
	.observe = observe,
	.forget = forget,
};
