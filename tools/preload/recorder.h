/* SPDX-License-Identifier: LGPL-2.1 */
/* Tells whoever records: hfkmod by a prctl(), or else a recorder by its channel. All keep errno. */
#ifndef HFK_PRELOAD_RECORDER_H
#define HFK_PRELOAD_RECORDER_H

#include "uapi/hfk_calls.h"

#include "base/base.h"

/* Call it once, as the program starts. */
void hfk_read_environment(char **environment);
/* Looks again if it is time to. */
bool hfk_is_recorded(void);
/* The program is about to install a seccomp filter, after which any system call may be fatal. */
void hfk_prepare_for_filter(void);
bool hfk_is_filtered(void);
void hfk_send_call(const struct hfk_call_message *message);
void hfk_send_return(u8 serial, u8 flags, u64 allocated);
/* Begins a range, or with NULL ends one. */
void hfk_send_range(const char *name);

#endif
