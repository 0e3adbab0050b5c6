/* SPDX-License-Identifier: GPL-2.0 */
/* The least of io_uring: one ring, with one wait at a time. */
#ifndef HFK_RING_H
#define HFK_RING_H

#include <linux/io_uring.h>

#include "../common/common.h"

/* Closes the previous ring. */
void open_ring(void);
/* Submits one or two requests, waits for one completion, and returns its result. */
int run_requests(const struct io_uring_sqe *chain, unsigned int count);
/* For as long as the ring is open, as a driver would. */
void pin_buffer(const struct buffer *buffer);

#endif
