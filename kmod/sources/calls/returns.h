/* SPDX-License-Identifier: GPL-2.0 */
/* Counts a thread's traced calls, and times the outermost. */
#ifndef HFK_SOURCES_CALLS_RETURNS_H
#define HFK_SOURCES_CALLS_RETURNS_H

#include <linux/ptrace.h>

#include "uapi/hfk.h"

/* Call before each probe is placed. Should this fail, the first call is slower, or not timed. */
void hfk_returns_prepare(void);
void hfk_returns_release(void);

enum hfk_rate {
	HFK_RATE_WITHIN,
	HFK_RATE_JUST_PAST,
	HFK_RATE_PAST, /* until the thread's next exec */
};

/* Whether the current thread has passed the rate. */
bool hfk_caller_is_too_busy(unsigned int session_number);

/* The next three functions are for a uprobe's handler, at a function's first instruction. */
enum hfk_rate hfk_caller_count(unsigned int session_number);
bool hfk_is_nested_call(unsigned int session_number, u32 probe, struct pt_regs *regs);
/* Sets the record's serial, or its flag HFK_CALL_UNTIMED. */
void hfk_await_return(unsigned int session_number, struct hfk_record_call *record,
		      struct pt_regs *regs, bool allocates);

/* Frees the state of exited threads, or of @all threads, when no handler may still run. */
void hfk_returns_forget(unsigned int session_number, bool all);

#endif
