// SPDX-License-Identifier: GPL-2.0
/* The registers of the two copy engines. Each has two queues for the kernel, and two for KFD. */
#include <mmhub_1_0_offset.h>
#include <sdma0_4_0_offset.h>
#include <sdma0_4_0_sh_mask.h>
#include <soc15_ih_clientid.h>
#include <stdio.h>

#include "registers.h"
#include "sdma.h"

#define ENGINES 2
#define QUEUES_PER_ENGINE 4
/* Each queue's registers lie as those of the first do. */
#define OF(copier, name) ((copier)->first_register + mmSDMA0_GFX_##name - mmSDMA0_GFX_RB_CNTL)
#define PAIR(copier, low, high) register_pair(OF(copier, low), OF(copier, high))

struct copier {
	struct queue queue;
	uint32_t first_register;
};

static const struct hub hub = { HUB_REGISTERS(MMHUB), .is_multimedia = true };
static struct copier copiers[ENGINES * QUEUES_PER_ENGINE];

void sdma_init(void)
{
	static const struct {
		const char *name;
		uint32_t first_register;
		uint8_t ring_id;
	} kinds[QUEUES_PER_ENGINE] = {
		{ "sdma", mmSDMA0_GFX_RB_CNTL, 0 },
		{ "page", mmSDMA0_PAGE_RB_CNTL, 3 },
		{ "rlc0.", mmSDMA0_RLC0_RB_CNTL, 1 },
		{ "rlc1.", mmSDMA0_RLC1_RB_CNTL, 2 },
	};
	unsigned int i;

	memory_init_hub(&hub);
	for (i = 0; i < ARRAY_SIZE(copiers); i++) {
		unsigned int engine = i / QUEUES_PER_ENGINE, kind = i % QUEUES_PER_ENGINE;
		struct copier *copier = &copiers[i];
		struct queue *queue = &copier->queue;

		copier->first_register = (engine ? SEGMENT(SDMA1, 0) : SEGMENT(SDMA0, 0)) +
					 kinds[kind].first_register;
		snprintf(queue->name, sizeof(queue->name), "%s%u", kinds[kind].name, engine);
		queue->hub = &hub;
		queue->client = engine ? SOC15_IH_CLIENTID_SDMA1 : SOC15_IH_CLIENTID_SDMA0;
		queue->ring_id = kinds[kind].ring_id;
		queue->ring.format = &sdma_format;
		queue_add(queue);
		registers_fix(OF(copier, CONTEXT_STATUS), 1, SDMA0_GFX_CONTEXT_STATUS__IDLE_MASK);
	}
}

static void control(struct copier *copier, uint32_t value)
{
	struct queue *queue = &copier->queue;
	const struct ring ring = {
		.format = &sdma_format,
		.vmid = FIELD(value, SDMA0_GFX_RB_CNTL, RB_VMID),
		.address = PAIR(copier, RB_BASE, RB_BASE_HI) << 8,
		.size = 4UL << FIELD(value, SDMA0_GFX_RB_CNTL, RB_SIZE),
		.read = PAIR(copier, RB_RPTR, RB_RPTR_HI),
		.report_address = PAIR(copier, RB_RPTR_ADDR_LO, RB_RPTR_ADDR_HI),
	};
	/* KFD enables a queue again after it has taken away its doorbell. */
	bool is_enabled = FIELD(value, SDMA0_GFX_RB_CNTL, RB_ENABLE) && queue->has_doorbell;

	if (is_enabled && !queue->is_active) {
		queue_start(queue, &ring, PAIR(copier, RB_WPTR, RB_WPTR_HI));
	} else if (!is_enabled && queue->is_active) {
		queue_stop(queue);
		registers[OF(copier, RB_RPTR)] = queue->ring.read;
		registers[OF(copier, RB_RPTR_HI)] = queue->ring.read >> 32;
	}
}

void sdma_written(uint32_t number, uint32_t value)
{
	struct copier *copier;

	for (copier = copiers; copier < copiers + ARRAY_SIZE(copiers); copier++) {
		if (number == OF(copier, RB_CNTL))
			control(copier, value);
		if (number == OF(copier, DOORBELL) || number == OF(copier, DOORBELL_OFFSET))
			queue_set_doorbell(
				&copier->queue,
				FIELD(registers[OF(copier, DOORBELL)], SDMA0_GFX_DOORBELL, ENABLE),
				registers[OF(copier, DOORBELL_OFFSET)]);
	}
}
