// SPDX-License-Identifier: LGPL-2.1
/* Translates the CPU scheduler's events, forks, execs and ioctls. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "ftrace/translator.h"

/* The bits of prev_state. */
#define STATE_UNINTERRUPTIBLE 0x2
#define STATE_DEAD 0x30
#define STATE_ANY_SLEEP 0xff
#define STATE_NO_LOAD 0x400

struct state {
	bool has_waking;
};

enum {
	PREV_PID,
	PREV_STATE,
	NEXT_PID,
	PREV_COMM,
	NEXT_COMM
};

static const struct hfk_trace_field switch_fields[] = {
	[PREV_PID] = { .name = "prev_pid" },
	[PREV_STATE] = { "prev_state", HFK_TRACE_WORD, NULL },
	[NEXT_PID] = { .name = "next_pid" },
	[PREV_COMM] = { "prev_comm", HFK_TRACE_TEXT, NULL },
	[NEXT_COMM] = { "next_comm", HFK_TRACE_TEXT, NULL },
	{ 0 },
};

/* The other events name one thread, and perhaps say one thing more. */
enum {
	PID,
	COMM,
	CLONE_FLAGS
};

static const struct hfk_trace_field wake_fields[] = {
	{ .name = "pid" },
	{ "comm", HFK_TRACE_TEXT, NULL },
	{ 0 },
};

static const struct hfk_trace_field new_task_fields[] = {
	{ .name = "pid" },
	{ "comm", HFK_TRACE_TEXT, NULL },
	{ "clone_flags", HFK_TRACE_POINTER, NULL },
	{ 0 },
};

static const struct hfk_trace_field fork_fields[] = {
	{ .name = "child_pid" },
	{ "child_comm", HFK_TRACE_TEXT, NULL },
	{ 0 },
};

static const struct hfk_trace_field exec_fields[] = {
	{ .name = "pid" },
	{ "filename", HFK_TRACE_TEXT, NULL },
	{ 0 },
};

static const struct hfk_trace_field rename_fields[] = {
	{ .name = "pid" },
	{ "newcomm", HFK_TRACE_TEXT, NULL },
	{ 0 },
};

static const struct hfk_trace_field ioctl_fields[] = { { .name = "cmd" }, { 0 } };
static const struct hfk_trace_field no_fields[] = { { 0 } };

/* trace-cmd and perf print a thread as "comm:pid [priority]". Returns what follows, or NULL. */
static const char *read_thread(const char *text, struct hfk_trace_value *comm,
			       struct hfk_trace_value *pid)
{
	const char *colon, *close;
	char *end;

	for (colon = text; (colon = strchr(colon, ':')) && colon < text + HFK_COMM_SIZE; colon++) {
		u64 number = strtoull(colon + 1, &end, 10);

		close = strchr(end, ']');
		if (end == colon + 1 || strncmp(end, " [", 2) != 0 || !close)
			continue;
		*comm = (struct hfk_trace_value){ 0, text, colon - text, true };
		*pid = hfk_number_value(number);
		return close + 1 + (close[1] == ' ');
	}
	return NULL;
}

static bool read_switch(const char *text, struct hfk_trace_value values[])
{
	const char *arrow;

	if (!strncmp(text, "prev_comm=", strlen("prev_comm=")))
		return false;
	text = read_thread(text, &values[PREV_COMM], &values[PREV_PID]);
	arrow = text ? strstr(text, " ==> ") : NULL;
	if (!arrow)
		return false;
	values[PREV_STATE] = (struct hfk_trace_value){ 0, text, arrow - text, true };
	return read_thread(arrow + strlen(" ==> "), &values[NEXT_COMM], &values[NEXT_PID]);
}

static bool read_wake(const char *text, struct hfk_trace_value values[])
{
	return strncmp(text, "comm=", strlen("comm=")) != 0 &&
	       read_thread(text, &values[COMM], &values[PID]);
}

/* "(fd: 3, cmd: 0xc0206440, arg: 0x7ffc)", where the kernel leaves the 0x out. */
static bool read_ioctl(const char *text, struct hfk_trace_value values[])
{
	const char *command = strstr(text, "cmd: ");

	if (command)
		values[0] = hfk_number_value(strtoull(command + strlen("cmd: "), NULL, 16));
	return command;
}

static u8 switch_type(const struct hfk_trace_value *state)
{
	u64 bits = state->number;

	if (state->text) {
		char letter = state->length ? state->text[0] : 'R';

		if (letter == 'R')
			return HFK_RECORD_PREEMPT;
		if (letter == 'X' || letter == 'Z')
			return HFK_RECORD_EXIT;
		return letter == 'D' ? HFK_RECORD_BLOCK : HFK_RECORD_SLEEP;
	}
	if (!(bits & STATE_ANY_SLEEP))
		return HFK_RECORD_PREEMPT;
	if (bits & STATE_DEAD)
		return HFK_RECORD_EXIT;
	return (bits & (STATE_UNINTERRUPTIBLE | STATE_NO_LOAD)) == STATE_UNINTERRUPTIBLE ?
		       HFK_RECORD_BLOCK :
		       HFK_RECORD_SLEEP;
}

static bool is_followed(const struct hfk_traced_task *traced)
{
	return traced->is_watched && !traced->is_kernel;
}

static int emit_for(struct hfk_translator *translator, u8 type, u32 tid,
		    const struct hfk_trace_value *comm)
{
	const struct hfk_traced_task *traced;

	if (!tid)
		return 0;
	traced = hfk_translator_learn_task(translator, tid, 0, comm);
	if (traced && is_followed(traced))
		hfk_translator_emit_as(translator, type, traced);
	return traced ? 0 : -1;
}

static int on_switch(struct hfk_translator *translator, void *state,
		     const struct hfk_trace_event *event)
{
	const struct hfk_trace_value *values = event->values;

	(void)state;
	return emit_for(translator, switch_type(&values[PREV_STATE]), values[PREV_PID].number, &values[PREV_COMM]) ?:
		       emit_for(translator, HFK_RECORD_RUN, values[NEXT_PID].number,
				&values[NEXT_COMM]);
}

/* sched_wakeup may fire on the sleeper's CPU, in an interrupt, so it is only the second choice. */
static int on_wake(struct hfk_translator *translator, void *own_state,
		   const struct hfk_trace_event *event)
{
	const struct hfk_trace_value *values = event->values;
	bool is_waking = event->match.rule->variant;
	const struct hfk_traced_task *sleeper;
	struct state *state = own_state;

	state->has_waking |= is_waking;
	if (state->has_waking != is_waking || !(u32)values[PID].number)
		return 0;
	sleeper = hfk_translator_learn_task(translator, values[PID].number, 0, &values[COMM]);
	if (sleeper && is_followed(sleeper))
		hfk_translator_emit_if_sure(translator, HFK_RECORD_WAKE)->target =
			hfk_translator_hold(translator, sleeper->task);
	return sleeper ? 0 : -1;
}

/* Only this event tells a new thread from a new process. */
static int on_new_task(struct hfk_translator *translator, void *state,
		       const struct hfk_trace_event *event)
{
	const struct hfk_traced_task *creator = hfk_translator_task(translator, event->tid);
	bool is_thread = event->values[CLONE_FLAGS].number & CLONE_THREAD;
	u32 tid = event->values[PID].number;
	struct hfk_traced_task *child;

	(void)state;
	if (!creator)
		return -1;
	child = hfk_translator_create_task(translator, event->tid, tid,
					   is_thread ? creator->task->host_pid : tid);
	if (child)
		child->is_announced = true;
	return child ? 0 : -1;
}

static int on_fork(struct hfk_translator *translator, void *state,
		   const struct hfk_trace_event *event)
{
	u32 tid = event->values[PID].number;
	struct hfk_traced_task *child = hfk_translator_find_task(translator, tid);

	(void)state;
	if ((!child || !child->is_announced) &&
	    !hfk_translator_create_task(translator, event->tid, tid, tid))
		return -1;
	child = hfk_translator_learn_task(translator, tid, 0, &event->values[COMM]);
	if (!child)
		return -1;
	child->is_announced = false;
	if (is_followed(child))
		hfk_translator_emit(translator, HFK_RECORD_FORK)->target =
			hfk_translator_hold(translator, child->task);
	return 0;
}

static int on_exec(struct hfk_translator *translator, void *state,
		   const struct hfk_trace_event *event)
{
	struct hfk_trace_value name = event->values[COMM];
	const char *slash = name.text ? memrchr(name.text, '/', name.length) : NULL;
	u32 pid = event->values[PID].number;

	(void)state;
	if (slash) {
		name.length -= slash + 1 - name.text;
		name.text = slash + 1;
	}
	if (!hfk_translator_learn_task(translator, pid, pid, &name))
		return -1;
	return emit_for(translator, HFK_RECORD_EXEC, pid, NULL);
}

/* Some kernels leave the pid out, and it is nearly always the thread's own. */
static int on_rename(struct hfk_translator *translator, void *state,
		     const struct hfk_trace_event *event)
{
	u32 tid = event->values[PID].present ? event->values[PID].number : event->tid;

	(void)state;
	return !tid || hfk_translator_learn_task(translator, tid, 0, &event->values[COMM]) ? 0 : -1;
}

static int on_ioctl(struct hfk_translator *translator, void *state,
		    const struct hfk_trace_event *event)
{
	struct hfk_traced_task *traced = hfk_translator_find_task(translator, event->tid);

	(void)state;
	if (traced)
		traced->ioctl = event->match.rule->needs ? event->values[0].number : 0;
	return 0;
}

static const struct hfk_trace_rule rules[] = {
	{ "sched", "sched_switch", on_switch, switch_fields, 3, .read_text = read_switch },
	{ "sched", "sched_waking", on_wake, wake_fields, 1, .variant = true,
	  .read_text = read_wake },
	{ NULL, "sched_wakeup", on_wake, wake_fields, 1, .read_text = read_wake },
	{ "task", "task_newtask", on_new_task, new_task_fields, .needs = 3 },
	{ "task", "task_rename", on_rename, rename_fields, .needs = 0 },
	{ "sched", "sched_process_fork", on_fork, fork_fields, .needs = 1 },
	{ "sched", "sched_process_exec", on_exec, exec_fields, .needs = 1 },
	{ "syscalls", "sys_enter_ioctl", on_ioctl, ioctl_fields, 1, .read_text = read_ioctl },
	{ "syscalls", "sys_exit_ioctl", on_ioctl, no_fields, .needs = 0 },
};

const struct hfk_rule_set hfk_thread_rule_set = {
	.rules = rules,
	.rule_count = ARRAY_SIZE(rules),
	.state_size = sizeof(struct state),
};
