// SPDX-License-Identifier: GPL-2.0
/* VRAM, the guest's RAM, and the page tables that lead to them. There is no TLB. */
#include <fcntl.h>
#include <gc_9_0_sh_mask.h>
#include <sys/mman.h>
#include <unistd.h>

#include "log.h"
#include "memory.h"
#include "registers.h"

#define INVALIDATION_ENGINES 18
#define LEVEL_BITS 9
#define APERTURE_SHIFT 24
#define ADDRESS_BITS 0xffffffffffffUL

#define ENTRY_VALID (1UL << 0)
#define ENTRY_IN_RAM (1UL << 1)
#define ENTRY_READABLE (1UL << 5)
#define ENTRY_WRITABLE (1UL << 6)
#define ENTRY_IS_HUGE_PAGE (1UL << 54)
#define ENTRY_TABLE 0xffffffffffc0UL
#define ENTRY_PAGE 0xfffffffff000UL

struct ram {
	uint64_t address;
	uint64_t size; /* 0 for a free slot */
	char *bytes;
};

int vram_fd;
static char *vram;
static struct ram rams[32];

static char *map_file(int fd, uint64_t offset, uint64_t size)
{
	char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);

	if (bytes == MAP_FAILED)
		fail("cannot map %lu bytes: %m", size);
	return bytes;
}

void memory_init(void)
{
	vram_fd = memfd_create("vram", 0);
	/* Allocated now, so that no copy waits for this machine's own paging. */
	if (vram_fd < 0 || fallocate(vram_fd, 0, 0, VRAM_BYTES))
		fail("cannot make VRAM: %m");
	vram = map_file(vram_fd, 0, VRAM_BYTES);
}

void memory_init_hub(const struct hub *hub)
{
	registers_fix(hub->semaphores, INVALIDATION_ENGINES, 1);
	registers_fix(hub->acknowledgements, INVALIDATION_ENGINES, UINT32_MAX);
	registers_fix(hub->vram_base, 1, VRAM_ADDRESS >> APERTURE_SHIFT);
	registers_fix(hub->vram_top, 1, (VRAM_ADDRESS + VRAM_BYTES - 1) >> APERTURE_SHIFT);
}

void memory_add_ram(uint64_t address, uint64_t size, int fd, uint64_t offset)
{
	struct ram *ram = rams;

	while (ram->size)
		if (++ram == rams + ARRAY_SIZE(rams))
			fail("the guest's memory has too many parts");
	*ram = (struct ram){ address, size, map_file(fd, offset, size) };
}

void memory_remove_ram(uint64_t address, uint64_t size)
{
	struct ram *ram;

	for (ram = rams; ram < rams + ARRAY_SIZE(rams); ram++) {
		if (!ram->size || ram->address - address >= size)
			continue;
		munmap(ram->bytes, ram->size);
		ram->size = 0;
	}
}

void *memory_ram(uint64_t address)
{
	const struct ram *ram;

	for (ram = rams; ram < rams + ARRAY_SIZE(rams); ram++)
		if (address - ram->address < ram->size)
			return ram->bytes + (address - ram->address);
	fail("there is no RAM at %#lx", address);
}

static void *follow(uint64_t entry, uint64_t address)
{
	if (entry & ENTRY_IN_RAM)
		return memory_ram(address);
	if (address >= VRAM_BYTES)
		fail("the entry %#lx leads beyond VRAM", entry);
	return vram + address;
}

static uint64_t context_pair(uint32_t first_register, uint32_t vmid)
{
	return register_pair(first_register + 2 * vmid, first_register + 2 * vmid + 1);
}

static void *walk(const struct hub *hub, uint32_t vmid, uint64_t address, bool is_write)
{
	uint32_t depth = FIELD(registers[hub->control + vmid], VM_CONTEXT1_CNTL, PAGE_TABLE_DEPTH);
	uint64_t entry = context_pair(hub->table, vmid), span = PAGE_BYTES << depth * LEVEL_BITS;
	uint64_t first = context_pair(hub->first_page, vmid), offset = address - first * PAGE_BYTES;

	if (offset / PAGE_BYTES > context_pair(hub->last_page, vmid) - first)
		return NULL;
	for (;; span >>= LEVEL_BITS) {
		if (!(entry & ENTRY_VALID))
			return NULL;
		entry = *(uint64_t *)follow(entry, (entry & ENTRY_TABLE) + offset / span * 8);
		offset %= span;
		if (span == PAGE_BYTES || entry & ENTRY_IS_HUGE_PAGE)
			break;
	}
	if (!(entry & ENTRY_VALID) || !(entry & (is_write ? ENTRY_WRITABLE : ENTRY_READABLE)))
		return NULL;
	return follow(entry, (entry & ENTRY_PAGE) + offset);
}

/* The kernel's context, 0, has VRAM as it is, a window onto RAM, and one flat table for the rest. */
void *memory_translate(const struct hub *hub, uint32_t vmid, uint64_t address, bool is_write)
{
	uint64_t bottom = registers[hub->window_bottom], top = registers[hub->window_top];

	address &= ADDRESS_BITS;
	if (!vmid && address - VRAM_ADDRESS < VRAM_BYTES)
		return vram + (address - VRAM_ADDRESS);
	if (!vmid && address >> APERTURE_SHIFT >= bottom && address >> APERTURE_SHIFT <= top)
		return memory_ram(address - (bottom << APERTURE_SHIFT));
	return walk(hub, vmid, address, is_write);
}

bool memory_retries(const struct hub *hub, uint32_t vmid)
{
	return vmid && FIELD(registers[hub->control + vmid], VM_CONTEXT1_CNTL,
			     RETRY_PERMISSION_OR_INVALID_PAGE_FAULT);
}
