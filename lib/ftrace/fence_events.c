// SPDX-License-Identifier: LGPL-2.1
/* Translates the dma_fence events. They give no address, so a fence is known by its two numbers. */
#include <stdlib.h>
#include <string.h>

#include "shared/drivers.h"

#include "base/recent.h"
#include "ftrace/fence_events.h"

#define MAX_TIMELINES 4096
#define MAX_SUBMITTERS 4096
#define GANG_SIZE 4

/* A thread's latest scheduler jobs, the newest first. */
struct submitter {
	struct hfk_fence_numbers last_made;
	struct armed_job {
		struct hfk_fence_numbers finished;
		u64 ring; /* a hash of its name; 0 once it is queued */
	} jobs[GANG_SIZE];
};

struct state {
	struct hfk_recent timelines;
	struct hfk_recent submitters;
	bool has_inits;
	bool has_signals;
	bool has_scheduler;
};

enum {
	CONTEXT,
	SEQNO,
	DRIVER,
	TIMELINE
};

static const struct hfk_trace_field fields[] = {
	[CONTEXT] = { "context", HFK_TRACE_FIRST, "fence" },
	[SEQNO] = { "seqno", HFK_TRACE_SECOND, "fence" },
	[DRIVER] = { "driver", HFK_TRACE_TEXT, NULL },
	[TIMELINE] = { "timeline", HFK_TRACE_TEXT, NULL },
	{ 0 },
};

static void start(void *own_state)
{
	struct state *state = own_state;

	state->timelines = (struct hfk_recent){ .limit = MAX_TIMELINES, .release = hfk_put };
	state->submitters = (struct hfk_recent){ .limit = MAX_SUBMITTERS, .release = free };
}

static void forget(void *own_state)
{
	hfk_recent_clear(&((struct state *)own_state)->submitters);
}

static void release(void *own_state)
{
	forget(own_state);
	hfk_recent_clear(&((struct state *)own_state)->timelines);
}

static struct hfk_timeline *timeline_of(struct state *state, const struct hfk_trace_value *driver,
					const struct hfk_trace_value *name)
{
	u64 key = hfk_value_hash(hfk_value_hash(0, driver), name);
	struct hfk_timeline *timeline = hfk_recent_get(&state->timelines, key);

	if (timeline)
		return timeline;
	timeline = hfk_name_new(HFK_RECORD_TIMELINE, sizeof(*timeline));
	if (!timeline)
		return NULL;
	hfk_value_copy(driver, timeline->driver, sizeof(timeline->driver));
	hfk_value_copy(name, timeline->name, sizeof(timeline->name));
	/* The scheduler's name up to Linux 4.15. */
	if (hfk_value_is(driver, "amd_sched"))
		strcpy(timeline->driver, HFK_SCHEDULER_DRIVER);
	return hfk_recent_put(&state->timelines, key, timeline) ? NULL : timeline;
}

static void describe(struct hfk_event *event, struct hfk_fence_numbers fence)
{
	event->fence.id = (u64)fence.context << 32 | fence.seqno;
	event->fence.context = fence.context;
	event->fence.seqno = fence.seqno;
}

/* As in "0000:00:02.0", which is what Intel's drivers go by. */
static bool is_pci_address(const char *name, size_t length)
{
	return length >= strlen("0000:00:02.0") && name[length - 2] == '.' &&
	       name[length - 5] == ':' && name[length - 8] == ':';
}

/* Guesses from the driver's name what hfkmod sees in a fence's operations. */
static bool is_lazy(const char *driver)
{
	return !strcmp(driver, "nouveau") || !strcmp(driver, "radeon") ||
	       is_pci_address(driver, strlen(driver));
}

static struct submitter *submitter_of(struct state *state, u32 tid)
{
	struct submitter *submitter = hfk_recent_get(&state->submitters, tid);

	if (submitter)
		return submitter;
	submitter = hfk_zalloc(sizeof(*submitter));
	return !submitter || hfk_recent_put(&state->submitters, tid, submitter) ? NULL : submitter;
}

/* The finished fence follows the scheduled one, in the next context. */
static int note_scheduler_fence(struct state *state, u32 tid, const struct hfk_timeline *timeline,
				struct hfk_fence_numbers fence)
{
	struct submitter *submitter = submitter_of(state, tid);
	struct hfk_trace_value ring = hfk_text_value(timeline->name);

	if (!submitter)
		return -1;
	state->has_scheduler = true;
	if (fence.context != (u32)hfk_finished_fence_context(submitter->last_made.context) ||
	    fence.seqno != submitter->last_made.seqno) {
		submitter->last_made = fence;
		return 0;
	}
	submitter->last_made = (struct hfk_fence_numbers){ 0 };
	memmove(submitter->jobs + 1, submitter->jobs, (GANG_SIZE - 1) * sizeof(*submitter->jobs));
	submitter->jobs[0] = (struct armed_job){ fence, hfk_value_hash(0, &ring) };
	return 0;
}

static int emit_init(struct hfk_translator *translator, struct state *state, u32 tid,
		     struct hfk_timeline *timeline, struct hfk_fence_numbers fence)
{
	struct hfk_event *event;

	if (!timeline)
		return -1;
	event = hfk_translator_emit(translator, HFK_RECORD_FENCE_INIT);
	describe(event, fence);
	event->fence.timeline = hfk_translator_hold(translator, timeline);
	event->fence.ioctl = hfk_translator_ioctl(translator);
	event->fence.flags = is_lazy(timeline->driver) ? HFK_FENCE_LAZY : 0;
	return strcmp(timeline->driver, HFK_SCHEDULER_DRIVER) ?
		       0 :
		       note_scheduler_fence(state, tid, timeline, fence);
}

bool hfk_take_armed_job(struct hfk_translator *translator, u32 tid,
			const struct hfk_trace_value *ring, struct hfk_fence_numbers *finished)
{
	struct state *state = hfk_translator_state(translator, &hfk_fence_rule_set);
	struct submitter *submitter = hfk_recent_get(&state->submitters, tid);
	struct hfk_trace_value cut = *ring;
	size_t i;

	cut.length = min_u64(cut.length, HFK_RING_NAME_SIZE - 1);
	for (i = 0; submitter && i < GANG_SIZE; i++) {
		if (submitter->jobs[i].ring != hfk_value_hash(0, &cut))
			continue;
		submitter->jobs[i].ring = 0;
		*finished = submitter->jobs[i].finished;
		return true;
	}
	return false;
}

int hfk_arm_job(struct hfk_translator *translator, u32 tid, const struct hfk_trace_value *ring,
		struct hfk_fence_numbers finished)
{
	struct state *state = hfk_translator_state(translator, &hfk_fence_rule_set);
	const struct submitter *submitter = hfk_recent_get(&state->submitters, tid);
	struct hfk_fence_numbers scheduled = { finished.context - 1, finished.seqno };
	struct hfk_trace_value driver = hfk_text_value(HFK_SCHEDULER_DRIVER);
	struct hfk_timeline *timeline;
	size_t i;

	for (i = 0; submitter && i < GANG_SIZE; i++)
		if (!memcmp(&submitter->jobs[i].finished, &finished, sizeof(finished)))
			return 0;
	timeline = timeline_of(state, &driver, ring);
	return emit_init(translator, state, tid, timeline, scheduled) ?:
		       emit_init(translator, state, tid, timeline, finished);
}

void hfk_imply_signal(struct hfk_translator *translator, struct hfk_fence_numbers fence,
		      bool is_invented)
{
	const struct state *state = hfk_translator_state(translator, &hfk_fence_rule_set);

	if (is_invented || !state->has_signals)
		describe(hfk_translator_emit_as(translator, HFK_RECORD_FENCE_SIGNAL, NULL), fence);
}

int hfk_imply_job(struct hfk_translator *translator, u32 tid, const char *driver, const char *ring,
		  struct hfk_fence_numbers fence)
{
	struct state *state = hfk_translator_state(translator, &hfk_fence_rule_set);
	struct hfk_trace_value names[] = { hfk_text_value(driver), hfk_text_value(ring) };
	struct hfk_timeline *timeline = timeline_of(state, &names[0], &names[1]);
	struct hfk_traced_task *submitter = tid ? hfk_translator_task(translator, tid) : NULL;
	struct hfk_event *event;

	if (!timeline || (tid && !submitter))
		return -1;
	event = hfk_translator_emit_as(translator, HFK_RECORD_FENCE_INIT, submitter);
	describe(event, fence);
	event->fence.timeline = hfk_translator_hold(translator, timeline);
	return 0;
}

bool hfk_has_seen_fences(const struct hfk_translator *translator)
{
	const struct state *state = hfk_translator_state(translator, &hfk_fence_rule_set);

	return state->has_inits || state->has_scheduler;
}

static struct hfk_fence_numbers numbers_of(const struct hfk_trace_event *event)
{
	return (struct hfk_fence_numbers){ event->values[CONTEXT].number,
					   event->values[SEQNO].number };
}

/* virtio_gpu's fences get their seqno only as they are emitted. */
static bool is_virtio(const struct hfk_trace_event *event)
{
	return hfk_value_begins(&event->values[DRIVER], "virtio_gpu");
}

/* Some drivers count their fences in their own name, which would make a ring of each fence. */
static struct hfk_trace_value driver_of(const struct hfk_trace_event *event)
{
	struct hfk_trace_value name = event->values[DRIVER];
	u32 length = name.length;

	while (length && name.text[length - 1] >= '0' && name.text[length - 1] <= '9')
		length--;
	if (length > 1 && length < name.length && strchr(":-_.# ", name.text[length - 1]) &&
	    !is_pci_address(name.text, name.length))
		name.length = length - 1;
	return name;
}

static int begin_fence(struct hfk_translator *translator, struct state *state,
		       const struct hfk_trace_event *event)
{
	struct hfk_trace_value driver = driver_of(event);

	return emit_init(translator, state, event->tid,
			 timeline_of(state, &driver, &event->values[TIMELINE]), numbers_of(event));
}

static bool is_stub(const struct hfk_trace_event *event)
{
	/* Before there was a stub, the first driver to ask got context 0. */
	return !numbers_of(event).context &&
	       (hfk_value_is(&event->values[DRIVER], "stub") || !numbers_of(event).seqno);
}

static int on_init(struct hfk_translator *translator, void *own_state,
		   const struct hfk_trace_event *event)
{
	struct state *state = own_state;

	state->has_inits = true;
	return is_stub(event) || is_virtio(event) ? 0 : begin_fence(translator, state, event);
}

static int on_emit(struct hfk_translator *translator, void *own_state,
		   const struct hfk_trace_event *event)
{
	struct state *state = own_state;
	struct hfk_event *emit;

	if ((is_virtio(event) || !state->has_inits) && begin_fence(translator, state, event))
		return -1;
	emit = hfk_translator_emit(translator, HFK_RECORD_FENCE_EMIT);
	describe(emit, numbers_of(event));
	emit->fence.ioctl = hfk_translator_ioctl(translator);
	return 0;
}

static int on_signal(struct hfk_translator *translator, void *own_state,
		     const struct hfk_trace_event *event)
{
	struct state *state = own_state;

	state->has_signals = true;
	/* amdgpu's hardware fence is part of a job, and must not count as work that went unseen. */
	if (is_stub(event) || (!state->has_inits && hfk_value_is(&event->values[DRIVER], "amdgpu")))
		return 0;
	describe(hfk_translator_emit_if_sure(translator, HFK_RECORD_FENCE_SIGNAL),
		 numbers_of(event));
	return 0;
}

static int on_other(struct hfk_translator *translator, void *state,
		    const struct hfk_trace_event *event)
{
	(void)state;
	if (!is_stub(event))
		describe(hfk_translator_emit(translator, event->match.rule->variant),
			 numbers_of(event));
	return 0;
}

#define FENCE_RULE(system, event, function, type)              \
	{                                                      \
		system, event, function, fields, 2, type, NULL \
	}

static const struct hfk_trace_rule rules[] = {
	FENCE_RULE("dma_fence", "dma_fence_init", on_init, 0),
	FENCE_RULE("dma_fence", "dma_fence_emit", on_emit, 0),
	FENCE_RULE("dma_fence", "dma_fence_signaled", on_signal, 0),
	FENCE_RULE("dma_fence", "dma_fence_enable_signal", on_other, HFK_RECORD_FENCE_ENABLE),
	FENCE_RULE("dma_fence", "dma_fence_destroy", on_other, HFK_RECORD_FENCE_DESTROY),
	FENCE_RULE("dma_fence", "dma_fence_wait_start", on_other, HFK_RECORD_WAIT_BEGIN),
	FENCE_RULE("dma_fence", "dma_fence_wait_end", on_other, HFK_RECORD_WAIT_END),
	/* The events' names up to Linux 4.9. */
	FENCE_RULE(NULL, "fence_init", on_init, 0),
	FENCE_RULE(NULL, "fence_emit", on_emit, 0),
	FENCE_RULE(NULL, "fence_signaled", on_signal, 0),
	FENCE_RULE(NULL, "fence_enable_signal", on_other, HFK_RECORD_FENCE_ENABLE),
	FENCE_RULE(NULL, "fence_destroy", on_other, HFK_RECORD_FENCE_DESTROY),
	FENCE_RULE(NULL, "fence_wait_start", on_other, HFK_RECORD_WAIT_BEGIN),
	FENCE_RULE(NULL, "fence_wait_end", on_other, HFK_RECORD_WAIT_END),
};

const struct hfk_rule_set hfk_fence_rule_set = {
	.rules = rules,
	.rule_count = ARRAY_SIZE(rules),
	.state_size = sizeof(struct state),
	.start = start,
	.forget = forget,
	.release = release,
};
