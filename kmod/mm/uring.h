/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A thread's waits in io_uring_enter(). It may wait there for anything, so a wait is paging only if
 * what ended it was a read of a file, which that thread had submitted and which needed I/O.
 */
#ifndef HFK_MM_URING_H
#define HFK_MM_URING_H

#include "compat/syscall.h"
#include "compat/uring.h"
#include "mm/faultless.h"
#include "mm/mapping.h"

#ifdef HFK_SEES_URING

struct hfk_uring_waits;

/* Its user defines the handlers on_uring_enter, on_uring_return, on_uring_link and so on. */
#define HFK_URING_PROBES                                                                         \
	HFK_TRACEPOINT(io_uring_link, on_uring_link),                                            \
		HFK_TRACEPOINT(io_uring_complete, on_uring_completion),                          \
		HFK_TIMED(HFK_SYSCALL_FUNCTION(io_uring_enter), on_uring_enter, on_uring_return, \
			  u8),

/* NULL without memory. kvfree() frees it. */
struct hfk_uring_waits *hfk_uring_waits_new(void);
/* At the call's entry. False if it does not wait, or if it adds to @misses. */
bool hfk_uring_enter(struct hfk_uring_waits *waits, atomic_t *misses);
void hfk_uring_link(struct hfk_uring_waits *waits);
void hfk_uring_complete(struct hfk_uring_waits *waits, const struct io_kiocb *request);
/* At its return. If the wait was paging, fills in @call and @file, and returns its begin. Else 0. */
u64 hfk_uring_return(struct hfk_uring_waits *waits, struct hfk_faultless *call,
		     union hfk_named_mapping *file);

#endif
#endif
