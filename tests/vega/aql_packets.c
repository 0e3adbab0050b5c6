// SPDX-License-Identifier: GPL-2.0
/* The packets of ROCm's compute queues, as HSA lays them out. A kernel completes without running. */
#include <irqsrcs_gfx_9_0.h>

#include "command_processor.h"
#include "log.h"

enum type {
	VENDOR = 0,
	INVALID = 1,
	DISPATCH = 2,
	BARRIER_AND = 3
};

#define FIRST_DEPENDENCY_WORD 2
#define DEPENDENCIES 5
#define COMPLETION_WORD 14

/* What a signal's handle points to. */
struct signal {
	int64_t kind;
	int64_t value;
	uint64_t mailbox;
	uint32_t event;
};

static uint32_t length(const uint32_t *packet)
{
	(void)packet;
	return PACKET_WORDS;
}

static uint64_t handle_at(const uint32_t *packet, uint32_t word)
{
	return join_words(packet[word], packet[word + 1]);
}

static bool are_dependencies_done(struct queue *queue, const uint32_t *packet)
{
	const struct signal *signal;
	uint64_t handle;
	uint32_t i;

	for (i = 0; i < DEPENDENCIES; i++) {
		handle = handle_at(packet, FIRST_DEPENDENCY_WORD + 2 * i);
		if (!handle)
			continue;
		signal = queue_map(queue, handle, false);
		if (!signal || signal->value)
			return false;
	}
	return true;
}

static bool complete(struct queue *queue, uint64_t handle)
{
	struct signal *signal = queue_map(queue, handle, true);
	uint64_t *mailbox = NULL;

	if (signal && signal->mailbox)
		mailbox = queue_map(queue, signal->mailbox, true);
	if (!signal || (signal->mailbox && !mailbox))
		return false;
	__atomic_sub_fetch(&signal->value, 1, __ATOMIC_SEQ_CST);
	if (mailbox) {
		*mailbox = signal->event;
		queue_interrupt(queue, GFX_9_0__SRCID__CP_EOP_INTERRUPT, signal->event);
	}
	return true;
}

static bool execute(struct queue *queue, const uint32_t *packet)
{
	uint64_t completion = handle_at(packet, COMPLETION_WORD);
	uint8_t type = packet[0], *header = queue_map(queue, queue_packet_address(queue, 0), true);

	/* A program takes a packet's place in the ring before it writes the packet. */
	if (!header || type == INVALID)
		return false;
	if (type != VENDOR && type != DISPATCH && type != BARRIER_AND)
		fail("%s has the unknown packet %#x", queue->name, packet[0]);
	if (type == BARRIER_AND && !are_dependencies_done(queue, packet))
		return false;
	if (completion && !complete(queue, completion))
		return false;
	if (type == DISPATCH)
		log_span("dispatch", queue->name, now_ns(), ", \"vmid\": %u", queue->ring.vmid);
	*header = INVALID;
	return true;
}

const struct format aql_format = { length, execute, .position_bytes = 4 * PACKET_WORDS,
				   .report_bytes = 8, .rings_last = true };
