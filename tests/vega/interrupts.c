// SPDX-License-Identifier: GPL-2.0
/* The ring of interrupts. The driver sets up three, and all entries go to the first. */
#include <osssys_4_0_offset.h>
#include <osssys_4_0_sh_mask.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "interrupts.h"
#include "log.h"
#include "memory.h"
#include "registers.h"

#define IH(name) registers[REG(OSSSYS, IH_##name)]

static int msi_fd = -1;

void interrupts_connect(int fd)
{
	if (msi_fd >= 0)
		close(msi_fd);
	msi_fd = fd < 0 ? -1 : dup(fd);
}

void interrupts_raise(const struct interrupt *interrupt)
{
	const uint32_t *pasids = interrupt->is_multimedia ? &IH(VMID_0_LUT_MM) : &IH(VMID_0_LUT);
	uint64_t ring = join_words(IH(RB_BASE), IH(RB_BASE_HI)) << 8,
		 ticks = now_ns() / NS_PER_TICK;
	uint32_t size = 4U << FIELD(IH(RB_CNTL), IH_RB_CNTL, RB_SIZE), *reported;
	const uint32_t entry[8] = {
		interrupt->client | interrupt->source << 8 | interrupt->ring << 16 |
			interrupt->vmid << 24 | (uint32_t)interrupt->is_multimedia << 31,
		ticks,
		ticks >> 32,
		FIELD(pasids[interrupt->vmid], IH_VMID_0_LUT, PASID),
		interrupt->data[0],
		interrupt->data[1],
	};

	if (!FIELD(IH(RB_CNTL), IH_RB_CNTL, RB_ENABLE))
		return;
	memcpy(memory_ram(ring + IH(RB_WPTR)), entry, sizeof(entry));
	IH(RB_WPTR) = (IH(RB_WPTR) + sizeof(entry)) % size;
	reported = memory_ram(join_words(IH(RB_WPTR_ADDR_LO), IH(RB_WPTR_ADDR_HI)));
	__atomic_store_n(reported, IH(RB_WPTR), __ATOMIC_RELEASE);
	if (msi_fd >= 0 && FIELD(IH(RB_CNTL), IH_RB_CNTL, ENABLE_INTR))
		eventfd_write(msi_fd, 1);
}
