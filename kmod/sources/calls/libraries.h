/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the libraries that a session seeks, and hands them to the session's reader. */
#ifndef HFK_SOURCES_CALLS_LIBRARIES_H
#define HFK_SOURCES_CALLS_LIBRARIES_H

#include <linux/sched.h>
#include <linux/wait.h>

#include "uapi/hfk.h"

/* The descriptor is only reserved, until user space has its number. */
struct hfk_handed_library {
	struct hfk_found_library found;
	struct file *file;
};

/* After hfk_libraries_next(): installs the descriptor if user space was @told, or frees it. */
void hfk_libraries_hand_over(const struct hfk_handed_library *handed, bool told);

/* @task has only now come to be watched by @sessions. For any context. */
void hfk_libraries_adopt(const struct task_struct *task, unsigned int sessions);
bool hfk_libraries_pending(unsigned int session_number);
/* Ends any wait to place a probe, for good. */
void hfk_libraries_interrupt(unsigned int session_number);

/* The session's lock for calls serialises the functions below. */
int hfk_libraries_seek(unsigned int session_number, const struct hfk_seek *seek,
		       wait_queue_head_t *readers);
int hfk_libraries_release(unsigned int session_number, u32 *number);
int hfk_libraries_next(unsigned int session_number, struct hfk_handed_library *handed);
int hfk_libraries_probe(unsigned int session_number, const struct hfk_call_probe *request);
void hfk_libraries_forget(unsigned int session_number);

#endif
