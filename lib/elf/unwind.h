/* SPDX-License-Identifier: LGPL-2.1 */
/* Turns the module's copies of stacks into frames while recording, so no file ever holds a copy. */
#ifndef HFK_ELF_UNWIND_H
#define HFK_ELF_UNWIND_H

#include <sys/types.h>

#include "uapi/hfk_stacks.h"

#include "event/stack_text.h"

struct hfk_unwinder;

/* False in a build without libdw, where hfk_unwinder_new() fails. */
bool hfk_can_unwind(void);
struct hfk_unwinder *hfk_unwinder_new(void);
void hfk_unwinder_free(struct hfk_unwinder *unwinder);

/*
 * Reads the mappings of a process that already runs, since it may be gone by its first stack. @pid
 * is in the recorder's namespace.
 */
int hfk_unwinder_note_process(struct hfk_unwinder *unwinder, pid_t pid);
/* Give these three all mappings, events and stacks, in the order of time. */
int hfk_unwinder_note_mapping(struct hfk_unwinder *unwinder, const struct hfk_mapping *mapping);
int hfk_unwinder_note_event(struct hfk_unwinder *unwinder, const struct hfk_event *event);
/* @task may be NULL. Fails only for lack of memory: what cannot be unwound ends in a gap. */
struct hfk_note *hfk_unwind(struct hfk_unwinder *unwinder, const struct hfk_record_stack *record,
			    const struct hfk_task *task);
/* Reads the mappings of @task's process, unless they are known. */
int hfk_unwinder_meet(struct hfk_unwinder *unwinder, const struct hfk_task *task, u64 time);
/* The path of a file whose code the process maps, or NULL. */
const char *hfk_unwinder_find_file(const struct hfk_unwinder *unwinder, u32 host_pid,
				   bool (*is_wanted)(const char *path));
/* Adds the line for the code at which @task was at @time, unless no mapping is known there. */
int hfk_unwinder_add_code(struct hfk_unwinder *unwinder, struct hfk_stack_text *text,
			  const struct hfk_task *task, u64 address, u64 time);

#endif
