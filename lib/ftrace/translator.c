// SPDX-License-Identifier: LGPL-2.1
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "ftrace/translator.h"

#define MAX_YIELDED 8
#define MAX_KEPT (2 * MAX_YIELDED)

static const struct hfk_trace_family *const families[] = {
	&hfk_family_fences, &hfk_family_threads, &hfk_family_drivers,
	&hfk_family_paging, &hfk_family_probes,	 &hfk_family_ranges,
};

struct hfk_translator {
	struct hfk_traced_tasks tasks;
	void *states[ARRAY_SIZE(families)];
	u64 now;
	u32 cpu;
	u32 tid;
	enum hfk_trace_context context;
	bool has_paging;
	bool has_wake_ups;
	bool has_sleeps;
	bool was_unsure; /* of whether something happened in an interrupt */
	struct hfk_event yielded[MAX_YIELDED];
	size_t yielded_count;
	size_t taken_count;
	void *kept[MAX_KEPT];
	size_t kept_count;
};

struct hfk_trace_match hfk_trace_match(const char *event, size_t length)
{
	const struct hfk_trace_rule *rule;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(families); i++)
		for (rule = families[i]->rules; rule < families[i]->rules + families[i]->rule_count;
		     rule++)
			if (strlen(rule->event) == length && !memcmp(rule->event, event, length))
				return (struct hfk_trace_match){ rule, i };
	return (struct hfk_trace_match){ 0 };
}

struct hfk_translator *hfk_translator_new(const struct hfk_task_oracle *oracle)
{
	struct hfk_translator *translator = hfk_zalloc(sizeof(*translator));
	size_t i;

	if (!translator)
		return NULL;
	hfk_tasks_init(&translator->tasks, oracle);
	for (i = 0; i < ARRAY_SIZE(families); i++) {
		translator->states[i] = hfk_zalloc(families[i]->state_size ?: 1);
		if (!translator->states[i]) {
			hfk_translator_free(translator);
			return NULL;
		}
		if (families[i]->start)
			families[i]->start(translator->states[i]);
	}
	return translator;
}

static void clear_yielded(struct hfk_translator *translator)
{
	while (translator->kept_count)
		hfk_put(translator->kept[--translator->kept_count]);
	translator->yielded_count = 0;
	translator->taken_count = 0;
}

void hfk_translator_free(struct hfk_translator *translator)
{
	size_t i;

	if (!translator)
		return;
	clear_yielded(translator);
	for (i = 0; i < ARRAY_SIZE(families) && translator->states[i]; i++) {
		if (families[i]->release)
			families[i]->release(translator->states[i]);
		free(translator->states[i]);
	}
	hfk_recent_clear(&translator->tasks.by_tid);
	free(translator);
}

int hfk_translate(struct hfk_translator *translator, const struct hfk_trace_event *event)
{
	const struct hfk_trace_rule *rule = event->match.rule;
	unsigned int i;

	clear_yielded(translator);
	for (i = 0; i < rule->needs; i++)
		if (!event->values[i].present)
			return 1;
	/* The CPUs' clocks differ a little, and trace_pipe merges them only as it reads. */
	translator->now = max_u64(translator->now, event->time);
	translator->cpu = event->cpu;
	translator->tid = event->tid;
	translator->context = event->tid ? event->context : HFK_TRACE_IN_INTERRUPT;
	if (event->tid &&
	    !hfk_tasks_learn(&translator->tasks, event->tid, event->pid, &event->comm, false))
		return -1;
	return rule->translate(translator, translator->states[event->match.family], event);
}

void hfk_translate_loss(struct hfk_translator *translator, u32 cpu, u64 count, u64 until)
{
	struct hfk_event *event;
	size_t i;

	clear_yielded(translator);
	for (i = 0; i < ARRAY_SIZE(families); i++)
		if (families[i]->forget)
			families[i]->forget(translator->states[i]);
	translator->cpu = cpu;
	event = hfk_yield_as(translator, HFK_RECORD_LOST, NULL);
	event->flags = 0;
	event->lost.count = count;
	event->lost.until = max_u64(until, translator->now);
}

bool hfk_translator_next(struct hfk_translator *translator, struct hfk_event *event)
{
	if (translator->taken_count == translator->yielded_count)
		return false;
	*event = translator->yielded[translator->taken_count++];
	return true;
}

static int note_gaps(const struct hfk_translator *translator, struct hfk_capture *capture)
{
	if (!translator->has_paging)
		return hfk_capture_note(
			capture, HFK_FACT_ABSENT "paging",
			"it takes 'hfkread run', or hfkmod's own trace events ('-e hfk')");
	if (!(translator->has_sleeps && translator->has_wake_ups) &&
	    hfk_capture_note(
		    capture, HFK_FACT_ABSENT "sleeps",
		    "without sched_switch and sched_waking, a thread's waits for others are not followed, and its spare time does not show"))
		return -1;
	if (!translator->was_unsure)
		return 0;
	return hfk_capture_note(
		capture, HFK_FACT_UNSEEN "context",
		"The text has no column of flags to tell interrupts by, so no waker or signaller is followed. Read the trace.dat itself, or print it with 'trace-cmd report -l -t'.");
}

int hfk_translator_conclude(struct hfk_translator *translator, struct hfk_capture *capture)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(families); i++)
		if (families[i]->conclude && families[i]->conclude(translator->states[i], capture))
			return -1;
	return note_gaps(translator, capture);
}

struct hfk_traced_task *hfk_learn_task(struct hfk_translator *translator, u32 tid, u32 pid,
				       const struct hfk_trace_value *comm)
{
	return hfk_tasks_learn(&translator->tasks, tid, pid, comm, true);
}

struct hfk_traced_task *hfk_traced_task(struct hfk_translator *translator, u32 tid)
{
	return hfk_learn_task(translator, tid, 0, NULL);
}

struct hfk_traced_task *hfk_known_task(const struct hfk_translator *translator, u32 tid)
{
	return hfk_recent_get(&translator->tasks.by_tid, tid);
}

struct hfk_traced_task *hfk_create_task(struct hfk_translator *translator, u32 creator_tid, u32 tid,
					u32 pid)
{
	return hfk_tasks_create(&translator->tasks, creator_tid, tid, pid, translator->now);
}

void *hfk_keep(struct hfk_translator *translator, void *name)
{
	assert(translator->kept_count < MAX_KEPT);
	translator->kept[translator->kept_count++] = hfk_get(name);
	return name;
}

struct hfk_event *hfk_yield_as(struct hfk_translator *translator, u8 type,
			       const struct hfk_traced_task *traced)
{
	struct hfk_event *event = &translator->yielded[translator->yielded_count++];

	assert(translator->yielded_count <= MAX_YIELDED);
	*event =
		(struct hfk_event){ .time = translator->now, .cpu = translator->cpu, .type = type };
	if (!traced)
		event->flags = HFK_CONTEXT_INTERRUPT;
	else if (traced->is_kernel)
		event->flags = HFK_CONTEXT_KERNEL;
	else if (traced->is_watched)
		event->flags = HFK_CONTEXT_WATCHED;
	if (traced)
		event->task = hfk_keep(translator, traced->task);
	translator->has_paging |= type == HFK_RECORD_PAGING;
	translator->has_wake_ups |= type == HFK_RECORD_WAKE;
	translator->has_sleeps |= type == HFK_RECORD_RUN;
	return event;
}

static const struct hfk_traced_task *present_task(const struct hfk_translator *translator)
{
	return translator->context == HFK_TRACE_IN_INTERRUPT ?
		       NULL :
		       hfk_known_task(translator, translator->tid);
}

struct hfk_event *hfk_yield(struct hfk_translator *translator, u8 type)
{
	return hfk_yield_as(translator, type, present_task(translator));
}

struct hfk_event *hfk_yield_if_sure(struct hfk_translator *translator, u8 type)
{
	if (translator->context != HFK_TRACE_UNSURE)
		return hfk_yield(translator, type);
	translator->was_unsure = true;
	return hfk_yield_as(translator, type, NULL);
}

u32 hfk_present_ioctl(const struct hfk_translator *translator)
{
	const struct hfk_traced_task *traced = present_task(translator);

	return traced ? traced->ioctl : 0;
}

void *hfk_family_state(const struct hfk_translator *translator,
		       const struct hfk_trace_family *family)
{
	size_t i = 0;

	while (i < ARRAY_SIZE(families) - 1 && families[i] != family)
		i++;
	return translator->states[i];
}
