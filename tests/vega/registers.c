// SPDX-License-Identifier: GPL-2.0
/* The registers: their values at power-on, and which block acts on a write. */
#include <athub_1_0_offset.h>
#include <mp_9_0_offset.h>
#include <nbio_6_1_offset.h>
#include <smuio_9_0_offset.h>

#include "bios.h"
#include "command_processor.h"
#include "log.h"
#include "registers.h"
#include "sdma.h"

#define FIRMWARE_IS_READY 0x80000000

uint32_t registers[REGISTER_BYTES / 4];
static bool is_fixed[ARRAY_SIZE(registers)];

void registers_fix(uint32_t first, uint32_t count, uint32_t value)
{
	uint32_t number;

	for (number = first; number < first + count; number++) {
		registers[number] = value;
		is_fixed[number] = true;
	}
}

void registers_init(void)
{
	registers_fix(REG(NBIO, RCC_PF_0_0_RCC_CONFIG_MEMSIZE), 1, VRAM_BYTES >> 20);
	registers_fix(REG(NBIO, BIF_BX_PF0_GPU_HDP_FLUSH_DONE), 1, UINT32_MAX);
	registers_fix(REG(ATHUB, ATC_VMID_PASID_MAPPING_UPDATE_STATUS), 1, UINT32_MAX);
	registers_fix(REG(MP0, MP0_SMN_C2PMSG_33), 1, FIRMWARE_IS_READY);
	registers[REG(NBIO, BIOS_SCRATCH_7)] = bios_init(REG(NBIO, BIOS_SCRATCH_0));
	command_processor_init();
	sdma_init();
}

static uint32_t *find(uint32_t number)
{
	if (number >= ARRAY_SIZE(registers))
		fail("there is no register %#x", number);
	return command_processor_banked(number) ?: &registers[number];
}

uint32_t register_read(uint32_t number)
{
	if (number == REG(SMUIO, ROM_DATA))
		return bios_word(registers[REG(SMUIO, ROM_INDEX)]++);
	return *find(number);
}

void register_write(uint32_t number, uint32_t value)
{
	uint32_t *word = find(number);

	if (is_fixed[number])
		return;
	*word = value;
	command_processor_written(number, value);
	sdma_written(number, value);
}
