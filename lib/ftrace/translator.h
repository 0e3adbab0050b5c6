/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * Turns ftrace's events into hfk's. Whether they come as records or as text, they get here
 * as the values of named fields, so one rule serves both.
 */
#ifndef HFK_FTRACE_TRANSLATOR_H
#define HFK_FTRACE_TRANSLATOR_H

#include "event/capture.h"
#include "ftrace/tasks.h"

#define HFK_TRACE_FIELDS 20
#define HFK_MAX_TRACE_CPUS 8192

struct hfk_translator;
struct hfk_trace_event;

/* How a value is printed. A record's format says for itself what a field holds. */
enum hfk_trace_syntax {
	HFK_TRACE_NUMBER,
	HFK_TRACE_SYMBOL, /* a number, or a word that stands for one and is then given as text */
	HFK_TRACE_POINTER,
	HFK_TRACE_WORD,
	HFK_TRACE_TEXT, /* up to the next key */
	HFK_TRACE_REST, /* up to the end of the line, whatever it holds */
	HFK_TRACE_FIRST, /* these two are the halves of "alias=264:173858" */
	HFK_TRACE_SECOND,
};

struct hfk_trace_field {
	const char *name;
	enum hfk_trace_syntax syntax;
	const char *alias; /* its key in text, or its name in other kernels. May be NULL */
};

struct hfk_trace_rule {
	const char *system; /* NULL for an event that is read and never recorded */
	const char *event;
	int (*translate)(struct hfk_translator *translator, void *state,
			 const struct hfk_trace_event *event);
	const struct hfk_trace_field *fields; /* at most HFK_TRACE_FIELDS, and then a zeroed one */
	unsigned int needs; /* how many fields, from the first, an event must have */
	unsigned int variant; /* for rules that share a function */
	/*
	 * Parses text that is not key=value, or returns false to have it read as that. May be NULL.
	 */
	bool (*read_text)(const char *text, struct hfk_trace_value values[]);
};

/* Rules that share a state. A new set is a file, and a row in translator.c. */
struct hfk_rule_set {
	const struct hfk_trace_rule *rules;
	size_t rule_count;
	size_t state_size; /* zeroed at first. The four functions may be NULL */
	void (*start)(void *state);
	void (*forget)(void *state); /* after a loss */
	/* At the end of an imported file, to note what it lacks. */
	int (*conclude)(void *state, struct hfk_capture *capture);
	void (*release)(void *state);
};

extern const struct hfk_rule_set hfk_fence_rule_set, hfk_thread_rule_set, hfk_driver_rule_set;
extern const struct hfk_rule_set hfk_paging_rule_set, hfk_probe_rule_set, hfk_range_rule_set;

struct hfk_trace_match {
	const struct hfk_trace_rule *rule; /* NULL if hfk has no use for the event */
	unsigned int rule_set;
};

enum hfk_trace_context {
	HFK_TRACE_UNSURE, /* text without the column of flags */
	HFK_TRACE_IN_TASK,
	HFK_TRACE_IN_INTERRUPT,
};

struct hfk_trace_event {
	struct hfk_trace_match match;
	u64 time;
	u32 cpu;
	u32 tid;
	u32 pid; /* 0 if the trace does not tell */
	struct hfk_trace_value comm;
	enum hfk_trace_context context;
	struct hfk_trace_value values[HFK_TRACE_FIELDS]; /* in the order of the rule's fields */
};

/* @lookup may be NULL. */
struct hfk_translator *hfk_translator_new(const struct hfk_task_lookup *lookup);
void hfk_translator_free(struct hfk_translator *translator);
struct hfk_trace_match hfk_trace_match(const char *event, size_t length);
/* Returns 1 if @event lacks a field that its rule needs. Give events in time order. */
int hfk_translate(struct hfk_translator *translator, const struct hfk_trace_event *event);
void hfk_translate_loss(struct hfk_translator *translator, u32 cpu, u64 count, u64 until);
/* Takes an event that the last translation emitted. Call it until it returns false. */
bool hfk_translator_next(struct hfk_translator *translator, struct hfk_event *event);
/* Notes as facts what an imported file has turned out to lack. */
int hfk_translator_conclude(struct hfk_translator *translator, struct hfk_capture *capture);

/* The rest is for rules. Those that return a pointer return NULL for lack of memory. */

struct hfk_traced_task *hfk_translator_task(struct hfk_translator *translator, u32 tid);
/* NULL if the thread has not been seen. */
struct hfk_traced_task *hfk_translator_find_task(const struct hfk_translator *translator, u32 tid);
/* Learns a thread's process, unless @pid is 0, and its present name, unless @comm is NULL. */
struct hfk_traced_task *hfk_translator_learn_task(struct hfk_translator *translator, u32 tid,
						  u32 pid, const struct hfk_trace_value *comm);
/* A new thread, which takes after its creator. @pid is that of its process. */
struct hfk_traced_task *hfk_translator_create_task(struct hfk_translator *translator,
						   u32 creator_tid, u32 tid, u32 pid);

/* Emits an event by @traced at the present time, for the rule to fill in. At most eight a rule. */
struct hfk_event *hfk_translator_emit_as(struct hfk_translator *translator, u8 type,
					 const struct hfk_traced_task *traced);
/* The same, by the present thread, or by none in an interrupt. */
struct hfk_event *hfk_translator_emit(struct hfk_translator *translator, u8 type);
/* The same, but by no thread unless the trace shows that this was outside an interrupt. */
struct hfk_event *hfk_translator_emit_if_sure(struct hfk_translator *translator, u8 type);
/* Holds a name until the emitted events have been read, and returns it. At most eight a rule. */
void *hfk_translator_hold(struct hfk_translator *translator, void *name);
/* The ioctl that the present thread is in, or 0. */
u32 hfk_translator_ioctl(const struct hfk_translator *translator);
void *hfk_translator_state(const struct hfk_translator *translator,
			   const struct hfk_rule_set *rule_set);

#endif
