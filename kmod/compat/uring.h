/* SPDX-License-Identifier: GPL-2.0 */
/* io_uring's requests, which modules can read from Linux 6.0, and the tracepoint for their end. */
#ifndef HFK_COMPAT_URING_H
#define HFK_COMPAT_URING_H

#include "hfk_features.h"

#if defined(CONFIG_IO_URING) && defined(HFK_HAVE_URING_REQUEST)
#define HFK_SEES_URING 1

#include <trace/events/io_uring.h>

/* The parameters of a handler of io_uring_complete. */
#ifdef HFK_HAVE_URING_COMPLETION
#define HFK_URING_COMPLETION(request) \
	void *data, struct io_ring_ctx *ring, void *request, struct io_uring_cqe *completion
#else
#define HFK_URING_COMPLETION(request)                                                         \
	void *data, void *ring, void *request, u64 user_data, int result, unsigned int flags, \
		u64 extra1, u64 extra2
#endif

static inline struct task_struct *hfk_uring_submitter(const struct io_kiocb *request)
{
#ifdef HFK_HAVE_URING_CONTEXT
	return request->tctx ? request->tctx->task : NULL;
#else
	return request->task;
#endif
}

#endif
#endif
