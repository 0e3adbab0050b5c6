// SPDX-License-Identifier: LGPL-2.1
/* Translates the events of the GPU scheduler and of drivers. The model pairs them into jobs. */
#include <stdio.h>
#include <stdlib.h>

#include "ftrace/fence_events.h"
#include "ftrace/module_record.h"

#define MAX_QUEUED (1U << 18)
/* For jobs whose fences the trace does not number. No machine has handed out so many contexts. */
#define INVENTED_CONTEXTS 4000000000U

struct state {
	struct hfk_module_record record;
	struct hfk_recent queued; /* the numbers of a job's finished fence, by its address */
	u32 invented_jobs;
};

/* The first fields of the events that submit, run and end a job. */
enum {
	CONTEXT,
	SEQNO,
	RING,
	ADDRESS
};

#define NUMBER(name)                         \
	{                                    \
		name, HFK_TRACE_NUMBER, NULL \
	}

static const struct hfk_trace_field job_fields[] = {
	[CONTEXT] = { "fence_context", HFK_TRACE_FIRST, "fence" },
	[SEQNO] = { "fence_seqno", HFK_TRACE_SECOND, "fence" },
	[RING] = { "name", HFK_TRACE_WORD, "ring" },
	[ADDRESS] = { "fence", HFK_TRACE_POINTER, NULL },
	NUMBER("id"),
	{ "dev", HFK_TRACE_WORD, NULL },
	{ 0 },
};

static const struct hfk_trace_field old_dependency_fields[] = {
	{ "name", HFK_TRACE_WORD, "ring" },   NUMBER("id"), { "ctx", HFK_TRACE_NUMBER, "context" },
	{ "seqno", HFK_TRACE_NUMBER, "seq" }, { 0 },
};

static const struct hfk_trace_field dependency_fields[] = {
	{ "fence_context", HFK_TRACE_FIRST, "fence" },
	{ "fence_seqno", HFK_TRACE_SECOND, "fence" },
	{ "ctx", HFK_TRACE_FIRST, "fence" },
	{ "seqno", HFK_TRACE_SECOND, "fence" },
	{ 0 },
};

static const struct hfk_trace_field amdgpu_fields[] = {
	[CONTEXT] = { "context", HFK_TRACE_FIRST, "fence" },
	[SEQNO] = { "seqno", HFK_TRACE_SECOND, "fence" },
	[RING] = { "timeline", HFK_TRACE_WORD, NULL },
	{ 0 },
};

static const struct hfk_trace_field move_fields[] = {
	{ "old_placement", HFK_TRACE_NUMBER, "from" },
	{ "new_placement", HFK_TRACE_NUMBER, "to" },
	{ "bo_size", HFK_TRACE_NUMBER, "size" },
	{ 0 },
};

enum {
	COMPLETED = 2
};

static const struct hfk_trace_field i915_fields[] = {
	NUMBER("seqno"),
	NUMBER("ctx"),
	[COMPLETED] = { "completed", HFK_TRACE_NUMBER, "completed?" },
	NUMBER("dev"),
	NUMBER("ring"),
	{ "class", HFK_TRACE_FIRST, "engine" },
	{ "instance", HFK_TRACE_SECOND, "engine" },
	{ 0 },
};

static const struct hfk_trace_field xe_job_fields[] = {
	{ "fence", HFK_TRACE_POINTER, NULL },
	NUMBER("flags"),
	NUMBER("error"),
	{ 0 },
};

static const struct hfk_trace_field xe_memory_fields[] = { NUMBER("asid"), { 0 } };

static void start(void *own_state)
{
	struct state *state = own_state;

	hfk_module_record_init(&state->record);
	state->queued = (struct hfk_recent){ .limit = MAX_QUEUED, .release = free };
}

/* Across a loss, an address may have passed to another job unseen. */
static void forget(void *own_state)
{
	hfk_recent_clear(&((struct state *)own_state)->queued);
}

static void release(void *own_state)
{
	forget(own_state);
	hfk_module_record_release(&((struct state *)own_state)->record);
}

static int forward(struct hfk_translator *translator, void *state,
		   const struct hfk_trace_event *event)
{
	return hfk_module_record_emit(&((struct state *)state)->record, translator,
				      event->match.rule->event, event);
}

static bool read_numbers(const struct hfk_trace_event *event, struct hfk_fence_numbers *finished)
{
	finished->context = event->values[CONTEXT].number;
	finished->seqno = event->values[SEQNO].number;
	return event->values[CONTEXT].present && event->values[SEQNO].present;
}

/* Forwards the event in the form of Linux 6.17, which names a job by its finished fence. */
static int forward_numbered(struct hfk_translator *translator, struct state *state,
			    const char *name, const struct hfk_trace_event *event,
			    struct hfk_fence_numbers finished)
{
	struct hfk_trace_event numbered = *event;

	numbered.values[CONTEXT] = hfk_number_value(finished.context);
	numbered.values[SEQNO] = hfk_number_value(finished.seqno);
	numbered.values[ADDRESS].present = false;
	return hfk_module_record_emit(&state->record, translator, name, &numbered);
}

/*
 * Earlier kernels give only the finished fence's address. It is the fence that the thread just
 * made.
 */
static int number_job(struct hfk_translator *translator, struct state *state,
		      const struct hfk_trace_event *event, struct hfk_fence_numbers *finished)
{
	const struct hfk_trace_value *ring = &event->values[RING];
	struct hfk_fence_numbers *kept;

	if (!hfk_take_armed_job(translator, event->tid, ring, finished)) {
		*finished =
			(struct hfk_fence_numbers){ INVENTED_CONTEXTS + 1, ++state->invented_jobs };
		if (hfk_arm_job(translator, event->tid, ring, *finished))
			return -1;
		hfk_take_armed_job(translator, event->tid, ring, finished);
	}
	kept = hfk_zalloc(sizeof(*kept));
	if (!kept)
		return -1;
	*kept = *finished;
	return hfk_recent_put(&state->queued, event->values[ADDRESS].number, kept);
}

static int on_queue(struct hfk_translator *translator, void *state,
		    const struct hfk_trace_event *event)
{
	struct hfk_fence_numbers finished;
	bool is_numbered = read_numbers(event, &finished);

	if (!event->values[RING].text || (!is_numbered && !event->values[ADDRESS].present))
		return 1;
	if (is_numbered ? hfk_arm_job(translator, event->tid, &event->values[RING], finished) :
			  number_job(translator, state, event, &finished))
		return -1;
	return forward_numbered(translator, state, "drm_sched_job_queue", event, finished);
}

/* Zeroes for a job from before the trace. */
static struct hfk_fence_numbers find_job(const struct state *state,
					 const struct hfk_trace_event *event)
{
	const struct hfk_fence_numbers *queued =
		hfk_recent_get(&state->queued, event->values[ADDRESS].number);
	struct hfk_fence_numbers finished;

	if (read_numbers(event, &finished))
		return finished;
	return queued ? *queued : (struct hfk_fence_numbers){ 0 };
}

static int on_run(struct hfk_translator *translator, void *state,
		  const struct hfk_trace_event *event)
{
	return forward_numbered(translator, state, "drm_sched_job_run", event,
				find_job(state, event));
}

/*
 * The finished fence signals right after this event. Where the trace has that signal, it ends the
 * job.
 */
static int on_done(struct hfk_translator *translator, void *own_state,
		   const struct hfk_trace_event *event)
{
	struct hfk_fence_numbers finished = find_job(own_state, event);
	struct state *state = own_state;

	free(hfk_recent_take(&state->queued, event->values[ADDRESS].number));
	if (finished.context)
		hfk_imply_signal(translator, finished, finished.context > INVENTED_CONTEXTS);
	return 0;
}

static int on_amdgpu_submit(struct hfk_translator *translator, void *state,
			    const struct hfk_trace_event *event)
{
	struct hfk_fence_numbers finished;

	read_numbers(event, &finished);
	return hfk_arm_job(translator, event->tid, &event->values[RING], finished) ?:
		       forward(translator, state, event);
}

enum i915_step {
	ADD,
	IN,
	OUT,
	RETIRE
};

static int on_request(struct hfk_translator *translator, void *state,
		      const struct hfk_trace_event *event)
{
	static const char *const names[] = { "i915_request_add", "i915_request_in",
					     "i915_request_out", "i915_request_retire" };
	unsigned int step = event->match.rule->variant;
	struct hfk_trace_event whole = *event;

	/*
	 * The field "completed" came with preemption. Before, a request left its engine only when
	 * done.
	 */
	if (step == OUT && !whole.values[COMPLETED].present)
		whole.values[COMPLETED] = hfk_number_value(1);
	return hfk_module_record_emit(&((struct state *)state)->record, translator, names[step],
				      &whole);
}

enum {
	MSM_RING,
	MSM_SEQNO,
	MSM_PID
};

static const struct hfk_trace_field msm_fields[] = {
	[MSM_RING] = { "ringid", HFK_TRACE_FIRST, "ring" },
	[MSM_SEQNO] = { "seqno", HFK_TRACE_SECOND, "ring" },
	[MSM_PID] = NUMBER("pid"),
	{ 0 },
};

static struct hfk_fence_numbers msm_numbers(const struct hfk_trace_event *event)
{
	return (struct hfk_fence_numbers){ INVENTED_CONTEXTS + 2 +
						   (u8)event->values[MSM_RING].number,
					   event->values[MSM_SEQNO].number };
}

/* The scheduler's thread may flush the job, so the submitter is the one that the event names. */
static int on_msm_flush(struct hfk_translator *translator, void *state,
			const struct hfk_trace_event *event)
{
	char ring[16];

	(void)state;
	snprintf(ring, sizeof(ring), "%u", (u8)event->values[MSM_RING].number);
	return hfk_has_seen_fences(translator) ?
		       0 :
		       hfk_imply_job(translator, event->values[MSM_PID].number, "msm", ring,
				     msm_numbers(event));
}

static int on_msm_retire(struct hfk_translator *translator, void *state,
			 const struct hfk_trace_event *event)
{
	(void)state;
	if (!hfk_has_seen_fences(translator))
		hfk_imply_signal(translator, msm_numbers(event), true);
	return 0;
}

#define RULE(system, event, function, fields, needs)            \
	{                                                       \
		system, event, function, fields, needs, 0, NULL \
	}
#define REQUEST(system, event, step)                                  \
	{                                                             \
		system, event, on_request, i915_fields, 1, step, NULL \
	}

/* Recording through tracefs enables these events too. Keep the rows of one system together. */
static const struct hfk_trace_rule rules[] = {
	RULE("gpu_scheduler", "drm_sched_job_queue", on_queue, job_fields, 3),
	RULE("gpu_scheduler", "drm_sched_job_run", on_run, job_fields, 2),
	RULE("gpu_scheduler", "drm_sched_job_done", on_done, job_fields, 2),
	RULE("gpu_scheduler", "drm_sched_job_add_dep", forward, dependency_fields, 4),
	RULE("gpu_scheduler", "drm_sched_job", on_queue, job_fields, 0),
	RULE("gpu_scheduler", "drm_run_job", on_run, job_fields, 0),
	RULE("gpu_scheduler", "drm_sched_process_job", on_done, job_fields, 0),
	RULE("gpu_scheduler", "drm_sched_job_wait_dep", forward, old_dependency_fields, 4),
	RULE(NULL, "amd_sched_job", on_queue, job_fields, 0),
	RULE(NULL, "amd_sched_process_job", on_done, job_fields, 0),

	RULE("amdgpu", "amdgpu_cs_ioctl", on_amdgpu_submit, amdgpu_fields, 3),
	RULE("amdgpu", "amdgpu_sched_run_job", forward, amdgpu_fields, 2),
	RULE("amdgpu", "amdgpu_bo_move", forward, move_fields, 3),

	REQUEST("i915", "i915_request_add", ADD),
	REQUEST("i915", "i915_request_in", IN),
	REQUEST("i915", "i915_request_out", OUT),
	REQUEST("i915", "i915_request_retire", RETIRE),
	REQUEST(NULL, "i915_gem_request_add", ADD),
	REQUEST(NULL, "i915_gem_request_in", IN),
	REQUEST(NULL, "i915_gem_request_out", OUT),
	REQUEST(NULL, "i915_gem_request_retire", RETIRE),

	RULE(NULL, "msm_gpu_submit_flush", on_msm_flush, msm_fields, 3),
	RULE(NULL, "msm_gpu_submit_retired", on_msm_retire, msm_fields, 2),

	RULE("xe", "xe_sched_job_exec", forward, xe_job_fields, 0),
	RULE("xe", "xe_sched_job_set_error", forward, xe_job_fields, 0),
	RULE("xe", "xe_vma_userptr_invalidate", forward, xe_memory_fields, 0),
	RULE("xe", "xe_vm_rebind_worker_enter", forward, xe_memory_fields, 0),
	RULE("xe", "xe_vm_rebind_worker_exit", forward, xe_memory_fields, 0),
};

const struct hfk_rule_set hfk_driver_rule_set = {
	.rules = rules,
	.rule_count = ARRAY_SIZE(rules),
	.state_size = sizeof(struct state),
	.start = start,
	.forget = forget,
	.release = release,
};
