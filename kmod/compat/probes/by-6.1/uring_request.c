// SPDX-License-Identifier: GPL-2.0
#include <trace/events/io_uring.h>

static bool __maybe_unused probe(const struct io_kiocb *request)
{
	return request->flags & REQ_F_REFCOUNT;
}
