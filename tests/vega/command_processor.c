// SPDX-License-Identifier: GPL-2.0
/* The command processor's registers. It has one graphics queue, and 64 slots for compute queues. */
#include <gc_9_0_offset.h>
#include <gc_9_0_sh_mask.h>
#include <soc15_ih_clientid.h>
#include <stdio.h>

#include "command_processor.h"
#include "log.h"
#include "registers.h"

#include <v9_structs.h>

#define ENGINES 2
#define PIPES 4
#define SLOTS 8
#define GC(name) registers[REG(GC, name)]
/* A slot's registers lie as they do in a queue's descriptor. */
#define BANK_WORDS (mmCP_HQD_PQ_WPTR_HI - mmCP_MQD_BASE_ADDR + 1)
#define HQD(slot, name) ((slot)->bank[mmCP_HQD_##name - mmCP_MQD_BASE_ADDR])

struct slot {
	struct queue queue;
	uint32_t bank[BANK_WORDS];
};

static const struct hub hub = { HUB_REGISTERS(GC) };
static struct queue graphics = { .name = "gfx" };
static struct slot slots[ENGINES * PIPES * SLOTS];

static void add_queue(struct queue *queue)
{
	queue->hub = &hub;
	queue->client = SOC15_IH_CLIENTID_GRBM_CP;
	queue->ring.format = &pm4_format;
	queue_add(queue);
}

void command_processor_init(void)
{
	unsigned int i;

	memory_init_hub(&hub);
	registers_fix(REG(GC, RLC_SAFE_MODE), 1, 0);
	/* One compute unit in each shader engine, since ROCm sets memory aside for each. */
	registers_fix(REG(GC, CC_GC_SHADER_ARRAY_CONFIG), 1,
		      0xfffeU << CC_GC_SHADER_ARRAY_CONFIG__INACTIVE_CUS__SHIFT);
	add_queue(&graphics);
	for (i = 0; i < ARRAY_SIZE(slots); i++) {
		unsigned int engine = 1 + i / (PIPES * SLOTS), pipe = i / SLOTS % PIPES;
		struct queue *queue = &slots[i].queue;

		snprintf(queue->name, sizeof(queue->name), "comp_%u.%u.%u", engine, pipe,
			 i % SLOTS);
		queue->ring_id = i % SLOTS << 4 | engine << 2 | pipe;
		add_queue(queue);
	}
}

/* The compute engines count from 1. */
static struct slot *find_slot(uint32_t engine, uint32_t pipe, uint32_t slot)
{
	return engine - 1 < ENGINES ? &slots[((engine - 1) * PIPES + pipe) * SLOTS + slot] : NULL;
}

static struct slot *selected_slot(uint32_t number)
{
	uint32_t selection = GC(GRBM_GFX_CNTL);

	if (number - REG(GC, CP_MQD_BASE_ADDR) >= BANK_WORDS)
		return NULL;
	return find_slot(FIELD(selection, GRBM_GFX_CNTL, MEID),
			 FIELD(selection, GRBM_GFX_CNTL, PIPEID),
			 FIELD(selection, GRBM_GFX_CNTL, QUEUEID));
}

uint32_t *command_processor_banked(uint32_t number)
{
	struct slot *slot = selected_slot(number);

	return slot ? &slot->bank[number - REG(GC, CP_MQD_BASE_ADDR)] : NULL;
}

static uint64_t read_position(const struct ring *ring, uint64_t address)
{
	const uint64_t *position = memory_translate(&hub, ring->vmid, address, false);

	if (!position)
		fail("a queue's position is not mapped at %#lx", address);
	return *position * ring->format->position_bytes;
}

static void start_slot(struct slot *slot)
{
	uint32_t doorbell = HQD(slot, PQ_DOORBELL_CONTROL);
	uint64_t written = 0;
	struct ring ring = {
		.format = HQD(slot, AQL_CONTROL) ? &aql_format : &pm4_format,
		.vmid = FIELD(HQD(slot, VMID), CP_HQD_VMID, VMID),
		.address = join_words(HQD(slot, PQ_BASE), HQD(slot, PQ_BASE_HI)) << 8,
		.size = 8UL << FIELD(HQD(slot, PQ_CONTROL), CP_HQD_PQ_CONTROL, QUEUE_SIZE),
		.report_address = join_words(HQD(slot, PQ_RPTR_REPORT_ADDR),
					     HQD(slot, PQ_RPTR_REPORT_ADDR_HI)),
	};

	/* A program's queue goes on from where it was stopped. The kernel's start only once. */
	if (ring.vmid) {
		ring.read = read_position(&ring, ring.report_address);
		written = read_position(&ring, join_words(HQD(slot, PQ_WPTR_POLL_ADDR),
							  HQD(slot, PQ_WPTR_POLL_ADDR_HI)));
	}
	HQD(slot, ACTIVE) = 1;
	queue_set_doorbell(&slot->queue, FIELD(doorbell, CP_HQD_PQ_DOORBELL_CONTROL, DOORBELL_EN),
			   doorbell & CP_HQD_PQ_DOORBELL_CONTROL__DOORBELL_OFFSET_MASK);
	queue_start(&slot->queue, &ring, written);
}

static void stop_slot(struct slot *slot)
{
	HQD(slot, ACTIVE) = 0;
	queue_set_doorbell(&slot->queue, false, 0);
	queue_stop(&slot->queue);
}

static void start_graphics(uint32_t doorbell)
{
	const struct ring ring = {
		.format = &pm4_format,
		.address = join_words(GC(CP_RB0_BASE), GC(CP_RB0_BASE_HI)) << 8,
		.size = 8UL << FIELD(GC(CP_RB0_CNTL), CP_RB0_CNTL, RB_BUFSZ),
		.report_address = join_words(GC(CP_RB0_RPTR_ADDR), GC(CP_RB0_RPTR_ADDR_HI)),
	};

	queue_set_doorbell(&graphics, true,
			   doorbell & CP_RB_DOORBELL_CONTROL__DOORBELL_OFFSET_MASK);
	queue_start(&graphics, &ring, 0);
}

void command_processor_written(uint32_t number, uint32_t value)
{
	struct slot *slot = selected_slot(number);
	uint64_t ticks;

	if (number == REG(GC, RLC_CAPTURE_GPU_CLOCK_COUNT)) {
		ticks = now_ns() / NS_PER_TICK;
		GC(RLC_GPU_CLOCK_COUNT_LSB) = ticks;
		GC(RLC_GPU_CLOCK_COUNT_MSB) = ticks >> 32;
	} else if (number == REG(GC, CP_RB_DOORBELL_CONTROL)) {
		if (FIELD(value, CP_RB_DOORBELL_CONTROL, DOORBELL_EN))
			start_graphics(value);
	} else if (slot && value && number == REG(GC, CP_HQD_ACTIVE)) {
		start_slot(slot);
	} else if (slot && value && number == REG(GC, CP_HQD_DEQUEUE_REQUEST)) {
		stop_slot(slot);
	}
}

bool command_processor_map(struct queue *from, uint32_t engine, uint32_t pipe, uint32_t slot,
			   uint64_t address)
{
	struct slot *mapped = find_slot(engine, pipe, slot);

	if (!queue_read(from, address + offsetof(struct v9_mqd, cp_mqd_base_addr_lo), mapped->bank,
			sizeof(mapped->bank)))
		return false;
	start_slot(mapped);
	return true;
}

void command_processor_unmap(uint32_t doorbell)
{
	struct slot *slot;

	for (slot = slots; slot < slots + ARRAY_SIZE(slots); slot++)
		if (slot->queue.has_doorbell && slot->queue.doorbell == doorbell)
			stop_slot(slot);
}
