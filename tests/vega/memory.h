/* SPDX-License-Identifier: GPL-2.0 */
/* VRAM, the guest's RAM, and the page tables that lead to them. */
#ifndef VEGA_MEMORY_H
#define VEGA_MEMORY_H

#include "chip.h"

/* One of the two MMUs, by the numbers of its registers. Those of a context are the first one's. */
struct hub {
	uint32_t control, table, first_page, last_page;
	uint32_t semaphores, acknowledgements;
	uint32_t vram_base, vram_top;
	uint32_t window_bottom, window_top;
	bool is_multimedia;
};

/* Both have the same names for their registers, so a file can include the header of only one. */
#define HUB_REGISTERS(block)                                                                 \
	.control = REG(block, VM_CONTEXT0_CNTL),                                             \
	.table = REG(block, VM_CONTEXT0_PAGE_TABLE_BASE_ADDR_LO32),                          \
	.first_page = REG(block, VM_CONTEXT0_PAGE_TABLE_START_ADDR_LO32),                    \
	.last_page = REG(block, VM_CONTEXT0_PAGE_TABLE_END_ADDR_LO32),                       \
	.window_bottom = REG(block, MC_VM_AGP_BOT), .window_top = REG(block, MC_VM_AGP_TOP), \
	.semaphores = REG(block, VM_INVALIDATE_ENG0_SEM),                                    \
	.acknowledgements = REG(block, VM_INVALIDATE_ENG0_ACK),                              \
	.vram_base = REG(block, MC_VM_FB_LOCATION_BASE),                                     \
	.vram_top = REG(block, MC_VM_FB_LOCATION_TOP)

extern int vram_fd;

void memory_init(void);
void memory_init_hub(const struct hub *hub);
void memory_add_ram(uint64_t address, uint64_t size, int fd, uint64_t offset);
void memory_remove_ram(uint64_t address, uint64_t size);
/* By its address on the bus. Like the next, the result holds to the end of its page. */
void *memory_ram(uint64_t address);
/* NULL for a fault. */
void *memory_translate(const struct hub *hub, uint32_t vmid, uint64_t address, bool is_write);
/* Whether an access that faults waits for the driver to map the page. */
bool memory_retries(const struct hub *hub, uint32_t vmid);

#endif
