/* SPDX-License-Identifier: GPL-2.0 */
/* The ring of interrupts. */
#ifndef VEGA_INTERRUPTS_H
#define VEGA_INTERRUPTS_H

#include "chip.h"

struct interrupt {
	uint8_t client;
	uint8_t source;
	uint8_t ring;
	uint8_t vmid;
	bool is_multimedia; /* which hub the VMID belongs to */
	uint32_t data[2];
};

/* Takes a copy of the eventfd that makes QEMU send the MSI, or -1 for none. */
void interrupts_connect(int fd);
void interrupts_raise(const struct interrupt *interrupt);

#endif
