// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "ring.h"

static struct io_uring_params layout;
static struct io_uring_sqe *requests;
static char *queues;
static int ring = -1;

static void *map_part(off_t offset)
{
	void *part = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
			  ring, offset);

	REQUIRE(part != MAP_FAILED);
	return part;
}

void open_ring(void)
{
	close(ring);
	layout = (struct io_uring_params){ 0 };
	ring = (int)syscall(SYS_io_uring_setup, 2, &layout);
	REQUIRE(ring >= 0);
	queues = map_part(IORING_OFF_SQ_RING);
	requests = map_part(IORING_OFF_SQES);
}

static void queue(const struct io_uring_sqe *request)
{
	uint32_t *tail = (void *)(queues + layout.sq_off.tail);
	uint32_t *order = (void *)(queues + layout.sq_off.array), index = *tail % layout.sq_entries;

	requests[index] = *request;
	order[index] = index;
	__atomic_add_fetch(tail, 1, __ATOMIC_RELEASE);
}

int run_requests(const struct io_uring_sqe *chain, unsigned int count)
{
	const struct io_uring_cqe *completions = (void *)(queues + layout.cq_off.cqes);
	uint32_t *head = (void *)(queues + layout.cq_off.head);
	unsigned int i;
	int result;

	for (i = 0; i < count; i++)
		queue(&chain[i]);
	REQUIRE(syscall(SYS_io_uring_enter, ring, count, 1, IORING_ENTER_GETEVENTS, NULL, 0) ==
		count);
	result = completions[*head % layout.cq_entries].res;
	__atomic_add_fetch(head, 1, __ATOMIC_RELEASE);
	return result;
}

void pin_buffer(const struct buffer *buffer)
{
	struct iovec range = { buffer->bytes, buffer->size };

	REQUIRE(!syscall(SYS_io_uring_register, ring, IORING_REGISTER_BUFFERS, &range, 1));
}
