/* SPDX-License-Identifier: GPL-2.0 */
/* Times a thread's outermost traced call. */
#ifndef HFK_SOURCES_CALLS_RETURNS_H
#define HFK_SOURCES_CALLS_RETURNS_H

#include <linux/ptrace.h>

#include "uapi/hfk.h"

/* Call before each probe is placed. Should this fail, the first call is slower, or not timed. */
void hfk_returns_prepare(void);
void hfk_returns_release(void);

/* The next two functions are for a uprobe's handler, at a function's first instruction. */
bool hfk_is_nested_call(unsigned int session_number, u32 probe, struct pt_regs *regs);
/* Sets the record's serial, or its flag HFK_CALL_UNTIMED. */
void hfk_await_return(unsigned int session_number, struct hfk_record_call *record,
		      struct pt_regs *regs, bool allocates);

/* Frees the state of exited threads, or of @all threads, when no handler may still run. */
void hfk_returns_forget(unsigned int session_number, bool all);

#endif
