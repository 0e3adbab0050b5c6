// SPDX-License-Identifier: LGPL-2.1
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "ftrace/translator.h"

#define MAX_EMITTED 8
#define MAX_HELD (2 * MAX_EMITTED)

static const struct hfk_rule_set *const rule_sets[] = {
	&hfk_fence_rule_set,  &hfk_thread_rule_set, &hfk_driver_rule_set,
	&hfk_paging_rule_set, &hfk_probe_rule_set,  &hfk_range_rule_set,
};

struct hfk_translator {
	struct hfk_traced_tasks tasks;
	void *states[ARRAY_SIZE(rule_sets)];
	u64 now;
	u32 cpu;
	u32 tid;
	enum hfk_trace_context context;
	bool has_paging;
	bool has_wake_ups;
	bool has_sleeps;
	bool was_unsure; /* some event may or may not have been in an interrupt */
	struct hfk_event emitted[MAX_EMITTED];
	size_t emitted_count;
	size_t taken_count;
	void *held[MAX_HELD];
	size_t held_count;
};

struct hfk_trace_match hfk_trace_match(const char *event, size_t length)
{
	const struct hfk_trace_rule *rule;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(rule_sets); i++)
		for (rule = rule_sets[i]->rules;
		     rule < rule_sets[i]->rules + rule_sets[i]->rule_count; rule++)
			if (strlen(rule->event) == length && !memcmp(rule->event, event, length))
				return (struct hfk_trace_match){ rule, i };
	return (struct hfk_trace_match){ 0 };
}

struct hfk_translator *hfk_translator_new(const struct hfk_task_lookup *lookup)
{
	struct hfk_translator *translator = hfk_zalloc(sizeof(*translator));
	size_t i;

	if (!translator)
		return NULL;
	hfk_tasks_init(&translator->tasks, lookup);
	for (i = 0; i < ARRAY_SIZE(rule_sets); i++) {
		translator->states[i] = hfk_zalloc(rule_sets[i]->state_size ?: 1);
		if (!translator->states[i]) {
			hfk_translator_free(translator);
			return NULL;
		}
		if (rule_sets[i]->start)
			rule_sets[i]->start(translator->states[i]);
	}
	return translator;
}

static void clear_emitted(struct hfk_translator *translator)
{
	while (translator->held_count)
		hfk_put(translator->held[--translator->held_count]);
	translator->emitted_count = 0;
	translator->taken_count = 0;
}

void hfk_translator_free(struct hfk_translator *translator)
{
	size_t i;

	if (!translator)
		return;
	clear_emitted(translator);
	for (i = 0; i < ARRAY_SIZE(rule_sets) && translator->states[i]; i++) {
		if (rule_sets[i]->release)
			rule_sets[i]->release(translator->states[i]);
		free(translator->states[i]);
	}
	hfk_recent_clear(&translator->tasks.by_tid);
	free(translator);
}

int hfk_translate(struct hfk_translator *translator, const struct hfk_trace_event *event)
{
	const struct hfk_trace_rule *rule = event->match.rule;
	unsigned int i;

	clear_emitted(translator);
	for (i = 0; i < rule->needs; i++)
		if (!event->values[i].present)
			return 1;
	/*
	 * Time must not step back. The CPUs' clocks differ a little, and trace_pipe sorts only as
	 * it reads.
	 */
	translator->now = max_u64(translator->now, event->time);
	translator->cpu = event->cpu;
	translator->tid = event->tid;
	translator->context = event->tid ? event->context : HFK_TRACE_IN_INTERRUPT;
	if (event->tid &&
	    !hfk_tasks_learn(&translator->tasks, event->tid, event->pid, &event->comm, false))
		return -1;
	return rule->translate(translator, translator->states[event->match.rule_set], event);
}

void hfk_translate_loss(struct hfk_translator *translator, u32 cpu, u64 count, u64 until)
{
	struct hfk_event *event;
	size_t i;

	clear_emitted(translator);
	for (i = 0; i < ARRAY_SIZE(rule_sets); i++)
		if (rule_sets[i]->forget)
			rule_sets[i]->forget(translator->states[i]);
	translator->cpu = cpu;
	event = hfk_translator_emit_as(translator, HFK_RECORD_LOST, NULL);
	event->flags = 0;
	event->lost.count = count;
	event->lost.until = max_u64(until, translator->now);
}

bool hfk_translator_next(struct hfk_translator *translator, struct hfk_event *event)
{
	if (translator->taken_count == translator->emitted_count)
		return false;
	*event = translator->emitted[translator->taken_count++];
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

	for (i = 0; i < ARRAY_SIZE(rule_sets); i++)
		if (rule_sets[i]->conclude &&
		    rule_sets[i]->conclude(translator->states[i], capture))
			return -1;
	return note_gaps(translator, capture);
}

struct hfk_traced_task *hfk_translator_learn_task(struct hfk_translator *translator, u32 tid,
						  u32 pid, const struct hfk_trace_value *comm)
{
	return hfk_tasks_learn(&translator->tasks, tid, pid, comm, true);
}

struct hfk_traced_task *hfk_translator_task(struct hfk_translator *translator, u32 tid)
{
	return hfk_translator_learn_task(translator, tid, 0, NULL);
}

struct hfk_traced_task *hfk_translator_find_task(const struct hfk_translator *translator, u32 tid)
{
	return hfk_recent_get(&translator->tasks.by_tid, tid);
}

struct hfk_traced_task *hfk_translator_create_task(struct hfk_translator *translator,
						   u32 creator_tid, u32 tid, u32 pid)
{
	return hfk_tasks_create(&translator->tasks, creator_tid, tid, pid, translator->now);
}

void *hfk_translator_hold(struct hfk_translator *translator, void *name)
{
	assert(translator->held_count < MAX_HELD);
	translator->held[translator->held_count++] = hfk_get(name);
	return name;
}

struct hfk_event *hfk_translator_emit_as(struct hfk_translator *translator, u8 type,
					 const struct hfk_traced_task *traced)
{
	struct hfk_event *event = &translator->emitted[translator->emitted_count++];

	assert(translator->emitted_count <= MAX_EMITTED);
	*event =
		(struct hfk_event){ .time = translator->now, .cpu = translator->cpu, .type = type };
	if (!traced)
		event->flags = HFK_CONTEXT_INTERRUPT;
	else if (traced->is_kernel)
		event->flags = HFK_CONTEXT_KERNEL;
	else if (traced->is_watched)
		event->flags = HFK_CONTEXT_WATCHED;
	if (traced)
		event->task = hfk_translator_hold(translator, traced->task);
	translator->has_paging |= type == HFK_RECORD_PAGING;
	translator->has_wake_ups |= type == HFK_RECORD_WAKE;
	translator->has_sleeps |= type == HFK_RECORD_RUN;
	return event;
}

static const struct hfk_traced_task *present_task(const struct hfk_translator *translator)
{
	return translator->context == HFK_TRACE_IN_INTERRUPT ?
		       NULL :
		       hfk_translator_find_task(translator, translator->tid);
}

struct hfk_event *hfk_translator_emit(struct hfk_translator *translator, u8 type)
{
	return hfk_translator_emit_as(translator, type, present_task(translator));
}

struct hfk_event *hfk_translator_emit_if_sure(struct hfk_translator *translator, u8 type)
{
	struct hfk_event *event;

	if (translator->context != HFK_TRACE_UNSURE)
		return hfk_translator_emit(translator, type);
	translator->was_unsure = true;
	event = hfk_translator_emit_as(translator, type, NULL);
	/* A wake-up keeps the flag, so that it may pass for a timer's. */
	if (type != HFK_RECORD_WAKE)
		event->flags = 0;
	return event;
}

u32 hfk_translator_ioctl(const struct hfk_translator *translator)
{
	const struct hfk_traced_task *traced = present_task(translator);

	return traced ? traced->ioctl : 0;
}

void *hfk_translator_state(const struct hfk_translator *translator,
			   const struct hfk_rule_set *rule_set)
{
	size_t i = 0;

	while (i < ARRAY_SIZE(rule_sets) - 1 && rule_sets[i] != rule_set)
		i++;
	return translator->states[i];
}
