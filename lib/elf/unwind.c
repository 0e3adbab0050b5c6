// SPDX-License-Identifier: LGPL-2.1
#include "elf/unwind.h"

#ifdef HFK_HAVE_LIBDW
#include <stdlib.h>
#include <string.h>

#include "elf/call_frame.h"
#include "elf/code_files.h"
#include "elf/code_map.h"

/* Past these limits, as after lost exits, all processes are forgotten and /proc is read again. */
#define MAX_PROCESSES 16384
#define MAX_MAPPINGS 500000

#define MAX_USER_FRAMES 64
#define PROC_INTERVAL_NS NS_PER_S

struct process {
	struct hfk_code_map map;
	u32 parent_pid; /* the recorder's */
	u64 next_read; /* when /proc may be read again; 0 if the map may be incomplete */
};

struct hfk_unwinder {
	struct hfk_map processes; /* by the host's pid */
	struct hfk_map chosen; /* by the recorder's pid, until a record tells the host's */
	size_t mappings_added;
	struct hfk_code_files files;
	struct hfk_stack_text text;
};

bool hfk_can_unwind(void)
{
	return true;
}

struct hfk_unwinder *hfk_unwinder_new(void)
{
	return hfk_zalloc(sizeof(struct hfk_unwinder));
}

static void free_process(void *value)
{
	struct process *process = value;

	if (process)
		hfk_code_map_clear(&process->map);
	free(process);
}

void hfk_unwinder_free(struct hfk_unwinder *unwinder)
{
	if (!unwinder)
		return;
	hfk_map_clear(&unwinder->processes, free_process);
	hfk_map_clear(&unwinder->chosen, free_process);
	hfk_code_files_clear(&unwinder->files);
	free(unwinder);
}

static struct process *process_in(struct hfk_map *processes, u32 pid)
{
	struct process *process = hfk_map_get(processes, pid);

	if (process)
		return process;
	process = hfk_zalloc(sizeof(*process));
	if (process && hfk_map_put(processes, pid, process)) {
		free(process);
		return NULL;
	}
	return process;
}

/* Enforces the limits. Counting the mappings is slow, so that is done only now and then. */
static void trim(struct hfk_unwinder *unwinder)
{
	const struct process *process;
	size_t cursor = 0, mappings = 0;

	if (unwinder->mappings_added > MAX_MAPPINGS / 8) {
		unwinder->mappings_added = 0;
		while ((process = hfk_map_next(&unwinder->processes, &cursor)))
			mappings += process->map.count;
	}
	if (mappings > MAX_MAPPINGS || unwinder->processes.count > MAX_PROCESSES)
		hfk_map_clear(&unwinder->processes, free_process);
}

static int read_proc(struct hfk_unwinder *unwinder, struct process *process, u32 tid, u64 time)
{
	process->next_read = time + PROC_INTERVAL_NS;
	if (hfk_code_map_read(&process->map, tid))
		return -1;
	unwinder->mappings_added += process->map.count;
	return 0;
}

int hfk_unwinder_note_process(struct hfk_unwinder *unwinder, pid_t pid)
{
	struct process *process = process_in(&unwinder->chosen, pid);

	return process ? hfk_code_map_read(&process->map, pid) : -1;
}

/* Takes over the map that hfk_unwinder_note_process() read. Mappings recorded since go on top. */
static int adopt(struct hfk_unwinder *unwinder, struct process *process, u32 pid)
{
	struct process *chosen = hfk_map_remove(&unwinder->chosen, pid);
	struct hfk_code_map named = process->map;
	int result = 0;
	size_t i;

	if (!chosen)
		return 0;
	for (i = 0; i < named.count && !result; i++)
		result = hfk_code_map_add(&chosen->map, named.mappings[i]);
	process->map = chosen->map;
	chosen->map = named;
	free_process(chosen);
	return result;
}

int hfk_unwinder_note_mapping(struct hfk_unwinder *unwinder, const struct hfk_mapping *mapping)
{
	struct process *process;

	if (!(mapping->mode & HFK_MAPPING_EXEC))
		return 0;
	trim(unwinder);
	unwinder->mappings_added++;
	process = process_in(&unwinder->processes, mapping->owner_pid);
	return process ? hfk_code_map_add(&process->map, mapping) : -1;
}

/* The child never faults in the code that called fork(), so only its parent's map has that. */
static int note_fork(struct hfk_unwinder *unwinder, struct process *parent,
		     const struct hfk_event *event)
{
	struct process *child;

	if (!parent->next_read && read_proc(unwinder, parent, event->task->tid, event->time))
		return -1;
	child = process_in(&unwinder->processes, event->target->host_pid);
	if (!child)
		return -1;
	hfk_code_map_clear(&child->map);
	child->parent_pid = event->task->pid;
	child->next_read = event->time;
	unwinder->mappings_added += parent->map.count;
	return hfk_code_map_copy(&child->map, &parent->map);
}

static bool changes_code(const struct hfk_event *event)
{
	switch (event->type) {
	case HFK_RECORD_FORK:
		return event->target->host_pid != event->task->host_pid;
	case HFK_RECORD_EXIT:
		return event->task->host_tid == event->task->host_pid;
	default:
		return event->type == HFK_RECORD_EXEC || event->type == HFK_RECORD_OPEN;
	}
}

int hfk_unwinder_note_event(struct hfk_unwinder *unwinder, const struct hfk_event *event)
{
	const struct hfk_task *task = event->task;
	struct process *process;

	/* A ring does not name a mapping again if an exec puts the same file at the same address. */
	if (event->type == HFK_RECORD_PAGING)
		return hfk_unwinder_note_mapping(unwinder, event->paging.mapping);
	if (!task || !changes_code(event))
		return 0;
	trim(unwinder);
	process = process_in(&unwinder->processes, task->host_pid);
	if (!process || adopt(unwinder, process, task->pid))
		return -1;
	switch (event->type) {
	case HFK_RECORD_FORK:
		return note_fork(unwinder, process, event);
	case HFK_RECORD_OPEN:
		return read_proc(unwinder, process, task->tid, event->time);
	case HFK_RECORD_EXEC:
		hfk_code_map_clear(&process->map);
		process->next_read = event->time;
		return 0;
	default:
		free_process(hfk_map_remove(&unwinder->processes, task->host_pid));
		return 0;
	}
}

static bool is_well_formed(const struct hfk_record_stack *record)
{
	return record->header.size >= sizeof(*record) &&
	       record->register_count <= HFK_STACK_MAX_REGISTERS &&
	       record->header.size >= sizeof(*record) + record->register_count * sizeof(u64) +
					      record->kernel_size + record->user_size;
}

/* Whether a frame is hfkmod's own, or belongs to the probes that lead to hfkmod. */
static bool is_probe_frame(const char *symbol, size_t length)
{
	static const char *const patterns[] = { "[hfkmod]", "rethook", "kretprobe" };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(patterns); i++)
		if (memmem(symbol, length, patterns[i], strlen(patterns[i])))
			return true;
	return false;
}

static void add_kernel_frames(struct hfk_stack_text *text, const struct hfk_record_stack *record)
{
	const char *from = (const char *)(record->data + record->register_count);
	const char *end = from + strnlen(from, record->kernel_size), *line_end;

	for (; (line_end = memchr(from, '\n', end - from)); from = line_end + 1)
		if (!is_probe_frame(from, line_end - from))
			hfk_stack_add_symbol(text, from, line_end - from);
	if (record->flags & HFK_STACK_KERNEL_CUT)
		hfk_stack_add_gap(text, HFK_GAP_CUT);
}

/* Falls back on /proc, since the mapping may be older than the recording, or its record lost. */
static int find_code(struct hfk_unwinder *unwinder, struct process *process, u64 code,
		     const struct hfk_code_user *user, struct hfk_mapping **mapping)
{
	if (!hfk_code_map_find(&process->map, code) && user->time >= process->next_read &&
	    read_proc(unwinder, process, user->tid, user->time))
		return -1;
	*mapping = hfk_code_map_find(&process->map, code);
	return 0;
}

/* Returns the address that @file gives to @code, or HFK_UNKNOWN. @file may be NULL. */
static u64 add_line(struct hfk_stack_text *text, const struct hfk_code_file *file,
		    const struct hfk_mapping *mapping, u64 code)
{
	u64 offset = code - mapping->start + mapping->offset;
	u64 address = file ? hfk_code_file_address(file, offset) : HFK_UNKNOWN;

	/* The stack is to be as it would be without hfk. */
	if (text->length && !strcmp(basename(mapping->name), HFK_PRELOAD_FILE))
		return address;
	if (address == HFK_UNKNOWN)
		hfk_stack_add_code(text, NULL, offset, mapping->name);
	else
		hfk_stack_add_code(text, &file->build_id, address, mapping->name);
	return address;
}

/* Adds the frame's line, and moves on to its caller. */
static enum hfk_step add_frame(struct hfk_unwinder *unwinder, struct hfk_call_frame *frame,
			       struct hfk_mapping *mapping, const struct hfk_code_user *user)
{
	const struct hfk_code_file *file = hfk_code_file_of(&unwinder->files, mapping, user);
	u64 address = add_line(&unwinder->text, file, mapping, frame->code);

	return address == HFK_UNKNOWN ? HFK_STEP_NO_RULE :
					hfk_step_to_caller(frame, file->cfi, address);
}

int hfk_unwinder_add_code(struct hfk_unwinder *unwinder, struct hfk_stack_text *text,
			  const struct hfk_task *task, u64 address, u64 time)
{
	struct hfk_code_user user = { .tid = task->tid, .time = time };
	struct hfk_mapping *mapping;
	struct process *process;

	trim(unwinder);
	hfk_code_files_trim(&unwinder->files);
	process = process_in(&unwinder->processes, task->host_pid);
	if (!process || adopt(unwinder, process, task->pid) ||
	    find_code(unwinder, process, address, &user, &mapping))
		return -1;
	user.parent_pid = process->parent_pid;
	if (mapping)
		add_line(text, hfk_code_file_of(&unwinder->files, mapping, &user), mapping,
			 address);
	return 0;
}

const char *hfk_unwinder_find_file(const struct hfk_unwinder *unwinder, u32 host_pid,
				   bool (*is_wanted)(const char *path))
{
	const struct process *process = hfk_map_get(&unwinder->processes, host_pid);
	size_t i;

	for (i = 0; process && i < process->map.count; i++)
		if (is_wanted(process->map.mappings[i]->name))
			return process->map.mappings[i]->name;
	return NULL;
}

int hfk_unwinder_meet(struct hfk_unwinder *unwinder, const struct hfk_task *task, u64 time)
{
	struct process *process = process_in(&unwinder->processes, task->host_pid);

	if (!process || adopt(unwinder, process, task->pid))
		return -1;
	return process->next_read ? 0 : read_proc(unwinder, process, task->tid, time);
}

static int add_user_frames(struct hfk_unwinder *unwinder, const struct hfk_record_stack *record,
			   const struct hfk_task *task)
{
	struct process *process = process_in(&unwinder->processes, record->tgid);
	struct hfk_call_frame frame = hfk_innermost_frame(record);
	struct hfk_code_user user = { .time = record->header.time };
	enum hfk_step step = HFK_STEP_TAKEN;
	struct hfk_mapping *mapping;
	size_t count;

	if (!process || adopt(unwinder, process, task ? task->pid : record->tgid))
		return -1;
	user.tid = task ? task->tid : record->header.tid;
	user.parent_pid = process->parent_pid;
	hfk_code_files_trim(&unwinder->files);
	for (count = 0; step == HFK_STEP_TAKEN && count < MAX_USER_FRAMES; count++) {
		if (find_code(unwinder, process, frame.code, &user, &mapping))
			return -1;
		step = mapping ? add_frame(unwinder, &frame, mapping, &user) : HFK_STEP_NO_RULE;
	}
	if (step == HFK_STEP_NO_RULE)
		hfk_stack_add_gap(&unwinder->text, HFK_GAP_NO_UNWIND);
	else if (step == HFK_STEP_PAST_COPY && record->flags & HFK_STACK_CROWDED)
		hfk_stack_add_gap(&unwinder->text, HFK_GAP_RING_FULL);
	else if (step != HFK_STEP_OUTERMOST)
		hfk_stack_add_gap(&unwinder->text, HFK_GAP_CUT);
	return 0;
}

struct hfk_note *hfk_unwind(struct hfk_unwinder *unwinder, const struct hfk_record_stack *record,
			    const struct hfk_task *task)
{
	struct hfk_stack_text *text = &unwinder->text;

	text->length = 0;
	text->full = false;
	trim(unwinder);
	if (!is_well_formed(record)) {
		hfk_stack_add_gap(text, HFK_GAP_NO_UNWIND);
	} else {
		add_kernel_frames(text, record);
		if (record->ip && add_user_frames(unwinder, record, task))
			return NULL;
		if (!record->ip && record->flags & HFK_STACK_CROWDED)
			hfk_stack_add_gap(text, HFK_GAP_RING_FULL);
	}
	return hfk_note_new(text->s, text->length);
}

#else
#pragma GCC diagnostic ignored "-Wunused-parameter"

bool hfk_can_unwind(void)
{
	return false;
}

struct hfk_unwinder *hfk_unwinder_new(void)
{
	hfk_fail(
		"this hfk was built without libdw, which stacks and samples need; install it and rebuild");
	return NULL;
}

void hfk_unwinder_free(struct hfk_unwinder *unwinder)
{
}

int hfk_unwinder_note_process(struct hfk_unwinder *unwinder, pid_t pid)
{
	return 0;
}

int hfk_unwinder_note_mapping(struct hfk_unwinder *unwinder, const struct hfk_mapping *mapping)
{
	return 0;
}

int hfk_unwinder_note_event(struct hfk_unwinder *unwinder, const struct hfk_event *event)
{
	return 0;
}

struct hfk_note *hfk_unwind(struct hfk_unwinder *unwinder, const struct hfk_record_stack *record,
			    const struct hfk_task *task)
{
	return hfk_note_new("", 0);
}

const char *hfk_unwinder_find_file(const struct hfk_unwinder *unwinder, u32 host_pid,
				   bool (*is_wanted)(const char *path))
{
	return NULL;
}

int hfk_unwinder_meet(struct hfk_unwinder *unwinder, const struct hfk_task *task, u64 time)
{
	return 0;
}

int hfk_unwinder_add_code(struct hfk_unwinder *unwinder, struct hfk_stack_text *text,
			  const struct hfk_task *task, u64 address, u64 time)
{
	return 0;
}

#endif
