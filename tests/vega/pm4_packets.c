// SPDX-License-Identifier: GPL-2.0
/* The packets that the kernel puts on the graphics and compute queues. None takes time. */
#include <irqsrcs_gfx_9_0.h>
#include <soc15d.h>

#include "command_processor.h"
#include "log.h"
#include "registers.h"

/* A NOP with this count is one word long. */
#define COUNT_OF_FILLER 0x3fff

enum destination {
	TO_REGISTER = 0,
	TO_MEMORY = 5,
	TO_PREEMPTION_STATE = 8
};

static uint32_t bits(uint32_t word, unsigned int first, unsigned int count)
{
	return word >> first & ((1U << count) - 1);
}

static uint32_t length(const uint32_t *packet)
{
	uint32_t count = CP_PACKET_GET_COUNT(packet[0]);

	return count == COUNT_OF_FILLER ? 1 : count + 2;
}

static bool write_data(struct queue *queue, const uint32_t *packet)
{
	switch (bits(packet[1], 8, 4)) {
	case TO_REGISTER:
		register_write(packet[2], packet[4]);
		return true;
	case TO_MEMORY:
		return queue_write_inline(queue, join_words(packet[2], packet[3]), 4,
					  length(packet) - 4);
	case TO_PREEMPTION_STATE:
		return true;
	default:
		fail("%s writes to the unknown destination %#x", queue->name, packet[1]);
	}
}

static bool wait(struct queue *queue, const uint32_t *packet)
{
	uint32_t value;

	/* A request goes to one register, and is acknowledged in another. */
	if (packet[1] & WAIT_REG_MEM_OPERATION(1)) {
		register_write(packet[2], packet[4]);
		return register_read(packet[3]) & packet[5];
	}
	if (!(packet[1] & WAIT_REG_MEM_MEM_SPACE(1)))
		value = register_read(packet[2]);
	else if (!queue_read(queue, join_words(packet[2], packet[3]), &value, sizeof(value)))
		return false;
	return queue_compare(bits(packet[1], 0, 3), value & packet[5], packet[4]);
}

static bool release(struct queue *queue, const uint32_t *packet)
{
	uint32_t words = bits(packet[2], 29, 3);

	if (words > 2)
		fail("%s has a fence of an unknown kind", queue->name);
	if (!queue_write(queue, join_words(packet[3], packet[4]), &packet[5], 4UL * words))
		return false;
	if (bits(packet[2], 24, 2))
		queue_interrupt(queue, GFX_9_0__SRCID__CP_EOP_INTERRUPT, packet[7]);
	return true;
}

static bool execute(struct queue *queue, const uint32_t *packet)
{
	if (CP_PACKET_GET_TYPE(packet[0]) != PACKET_TYPE3)
		fail("%s has the unknown packet %#x", queue->name, packet[0]);
	switch (CP_PACKET3_GET_OPCODE(packet[0])) {
	case PACKET3_WRITE_DATA:
		return write_data(queue, packet);
	case PACKET3_WAIT_REG_MEM:
		return wait(queue, packet);
	case PACKET3_RELEASE_MEM:
		return release(queue, packet);
	case PACKET3_INDIRECT_BUFFER:
		queue_call(queue, bits(packet[3], 24, 4), join_words(packet[1], packet[2]),
			   bits(packet[3], 0, 20));
		return true;
	case PACKET3_SET_UCONFIG_REG:
		register_write(PACKET3_SET_UCONFIG_REG_START + bits(packet[1], 0, 16), packet[2]);
		return true;
	case PACKET3_MAP_QUEUES:
		return command_processor_map(queue, 1 + bits(packet[1], 18, 1),
					     bits(packet[1], 16, 2), bits(packet[1], 13, 3),
					     join_words(packet[3], packet[4]));
	case PACKET3_UNMAP_QUEUES:
		command_processor_unmap(packet[2]);
		return true;
	/* These are for the shaders' state, for caches and for preemption, of which it has none. */
	case PACKET3_NOP:
	case PACKET3_ACQUIRE_MEM:
	case PACKET3_CLEAR_STATE:
	case PACKET3_COND_EXEC:
	case PACKET3_CONTEXT_CONTROL:
	case PACKET3_EVENT_WRITE:
	case PACKET3_FRAME_CONTROL:
	case PACKET3_INVALIDATE_TLBS:
	case PACKET3_PFP_SYNC_ME:
	case PACKET3_PREAMBLE_CNTL:
	case PACKET3_SET_BASE:
	case PACKET3_SET_CONTEXT_REG:
	case PACKET3_SET_RESOURCES:
	case PACKET3_SWITCH_BUFFER:
		return true;
	default:
		fail("%s has the unknown packet %#x", queue->name, packet[0]);
	}
}

const struct format pm4_format = { length, execute, .position_bytes = 4, .report_bytes = 4 };
