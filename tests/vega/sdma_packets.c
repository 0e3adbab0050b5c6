// SPDX-License-Identifier: GPL-2.0
/* The packets of the copy engines. Only copies and fills take time. */
#include <irqsrcs_sdma0_4_0.h>
#include <string.h>
#include <vega10_sdma_pkt_open.h>

#include "log.h"
#include "registers.h"
#include "sdma.h"

/* 125 MB/s and 1 GB/s: slow enough for the waits to outweigh the emulation of the guest. */
#define COPY_NS_PER_BYTE 8
#define FILL_NS_PER_BYTE 1
/* How far a queue works ahead of the clock, before it sleeps. */
#define STRIDE_NS 2000000

#define PACKET_FIELD(word, name) ((word) >> SDMA_PKT_##name##_shift & SDMA_PKT_##name##_mask)

static uint32_t operation(const uint32_t *packet)
{
	return PACKET_FIELD(packet[0], HEADER_op);
}

static uint32_t length(const uint32_t *packet)
{
	static const uint8_t lengths[] = {
		[SDMA_OP_COPY] = 7,    [SDMA_OP_INDIRECT] = 6,	  [SDMA_OP_FENCE] = 4,
		[SDMA_OP_TRAP] = 2,    [SDMA_OP_POLL_REGMEM] = 6, [SDMA_OP_CONST_FILL] = 5,
		[SDMA_OP_PTEPDE] = 10, [SDMA_OP_SRBM_WRITE] = 3,
	};

	if (operation(packet) == SDMA_OP_NOP)
		return 1 + PACKET_FIELD(packet[0], NOP_HEADER_count);
	if (operation(packet) == SDMA_OP_WRITE)
		return 5 + PACKET_FIELD(packet[3], WRITE_UNTILED_DW_3_count);
	return operation(packet) < ARRAY_SIZE(lengths) ? lengths[operation(packet)] : 0;
}

static uint64_t left_in_page(uint64_t address)
{
	return PAGE_BYTES - address % PAGE_BYTES;
}

/* False once the queue is a stride ahead. */
static bool spend(struct queue *queue, uint64_t bytes, uint64_t ns_per_byte)
{
	queue->bytes_done += bytes;
	queue->job.bytes += bytes;
	queue->busy_until_ns += bytes * ns_per_byte;
	return queue->busy_until_ns < now_ns() + STRIDE_NS;
}

static bool copy(struct queue *queue, uint64_t to, uint64_t from, uint64_t size)
{
	const void *source;
	uint64_t done, part;
	void *target;

	while ((done = queue->bytes_done) < size) {
		part = least(size - done,
			     least(left_in_page(from + done), left_in_page(to + done)));
		source = queue_map(queue, from + done, false);
		target = source ? queue_map(queue, to + done, true) : NULL;
		if (!target)
			return false;
		memmove(target, source, part);
		if (!spend(queue, part, COPY_NS_PER_BYTE))
			return false;
	}
	return true;
}

static bool fill(struct queue *queue, const uint32_t *packet)
{
	uint64_t to = join_words(packet[1], packet[2]), done, part;
	uint64_t size = PACKET_FIELD(packet[4], CONSTANT_FILL_COUNT_count) + 1;
	void *target;

	if (PACKET_FIELD(packet[0], CONSTANT_FILL_HEADER_fillsize))
		fail("%s fills with more than a byte", queue->name);
	while ((done = queue->bytes_done) < size) {
		part = least(size - done, left_in_page(to + done));
		target = queue_map(queue, to + done, true);
		if (!target)
			return false;
		memset(target, (uint8_t)packet[3], part);
		if (!spend(queue, part, FILL_NS_PER_BYTE))
			return false;
	}
	return true;
}

static bool write_entries(struct queue *queue, const uint32_t *packet)
{
	uint64_t table = join_words(packet[1], packet[2]), flags = join_words(packet[3], packet[4]);
	uint64_t page = join_words(packet[5], packet[6]), step = join_words(packet[7], packet[8]);
	uint64_t i, entry;

	for (i = 0; i <= packet[9]; i++) {
		entry = flags | (page + i * step);
		if (!queue_write(queue, table + i * sizeof(entry), &entry, sizeof(entry)))
			return false;
	}
	return true;
}

static bool poll(struct queue *queue, const uint32_t *packet)
{
	uint32_t value;

	if (!PACKET_FIELD(packet[0], POLL_REGMEM_HEADER_mem_poll))
		value = register_read(packet[1] / 4);
	else if (!queue_read(queue, join_words(packet[1], packet[2]), &value, sizeof(value)))
		return false;
	return queue_compare(PACKET_FIELD(packet[0], POLL_REGMEM_HEADER_func), value & packet[4],
			     packet[3]);
}

#define KIND(operation, variant) (SDMA_PKT_HEADER_OP(operation) | SDMA_PKT_HEADER_SUB_OP(variant))

static bool execute(struct queue *queue, const uint32_t *packet)
{
	uint64_t address = join_words(packet[1], packet[2]);

	switch (KIND(operation(packet), PACKET_FIELD(packet[0], HEADER_sub_op))) {
	case SDMA_OP_NOP:
		return true;
	case KIND(SDMA_OP_COPY, SDMA_SUBOP_COPY_LINEAR):
		return copy(queue, join_words(packet[5], packet[6]),
			    join_words(packet[3], packet[4]),
			    PACKET_FIELD(packet[1], COPY_LINEAR_COUNT_count) + 1);
	case KIND(SDMA_OP_WRITE, SDMA_SUBOP_WRITE_LINEAR):
		return queue_write_inline(queue, address, 4, length(packet) - 4);
	case SDMA_OP_INDIRECT:
		queue_call(queue, PACKET_FIELD(packet[0], INDIRECT_HEADER_vmid), address,
			   packet[3]);
		return true;
	case SDMA_OP_FENCE:
		return queue_write(queue, address, &packet[3], sizeof(packet[3]));
	case SDMA_OP_TRAP:
		queue_interrupt(queue, SDMA0_4_0__SRCID__SDMA_TRAP, packet[1]);
		return true;
	case SDMA_OP_POLL_REGMEM:
		return poll(queue, packet);
	case SDMA_OP_CONST_FILL:
		return fill(queue, packet);
	case KIND(SDMA_OP_PTEPDE, SDMA_SUBOP_PTEPDE_GEN):
		return write_entries(queue, packet);
	case SDMA_OP_SRBM_WRITE:
		register_write(PACKET_FIELD(packet[1], SRBM_WRITE_ADDR_addr), packet[2]);
		return true;
	}
	fail("%s has the unknown packet %#x", queue->name, packet[0]);
}

const struct format sdma_format = { length, execute, .position_bytes = 1, .report_bytes = 8 };
