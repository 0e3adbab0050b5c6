/* SPDX-License-Identifier: GPL-2.0 */
/* The command processor, which has the graphics and the compute queues. */
#ifndef VEGA_COMMAND_PROCESSOR_H
#define VEGA_COMMAND_PROCESSOR_H

#include "queue.h"

/* The kernel's packets, and those of ROCm's queues. */
extern const struct format pm4_format, aql_format;

void command_processor_init(void);
/* The selected compute queue's copy of that register, or NULL if they share it. */
uint32_t *command_processor_banked(uint32_t number);
void command_processor_written(uint32_t number, uint32_t value);
/* Starts a compute queue from its descriptor, which @from reads at @address. */
bool command_processor_map(struct queue *from, uint32_t engine, uint32_t pipe, uint32_t slot,
			   uint64_t address);
void command_processor_unmap(uint32_t doorbell);

#endif
