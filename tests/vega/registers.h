/* SPDX-License-Identifier: GPL-2.0 */
/* The registers, as the driver and the queues' packets reach them. */
#ifndef VEGA_REGISTERS_H
#define VEGA_REGISTERS_H

#include "chip.h"

/* Each keeps what was written, unless it is fixed or one of the blocks acts on it. */
extern uint32_t registers[REGISTER_BYTES / 4];

void registers_init(void);
/* Makes @count registers always read as @value: what the driver polls for is done at once. */
void registers_fix(uint32_t first, uint32_t count, uint32_t value);
uint32_t register_read(uint32_t number);
void register_write(uint32_t number, uint32_t value);

static inline uint64_t register_pair(uint32_t low, uint32_t high)
{
	return join_words(registers[low], registers[high]);
}

#endif
