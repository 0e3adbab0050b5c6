// SPDX-License-Identifier: GPL-2.0
#include <trace/events/io_uring.h>

static __maybe_unused void probe(void (*handler)(void *, struct io_ring_ctx *, void *,
						 struct io_uring_cqe *))
{
	check_trace_callback_type_io_uring_complete(handler);
}
