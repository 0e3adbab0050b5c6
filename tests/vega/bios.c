// SPDX-License-Identifier: GPL-2.0
/*
 * A made-up video BIOS. It says that it has already started the chip, so it needs no code, and
 * has only the tables of clocks.
 */
#include <string.h>

#include "bios.h"
#include "chip.h"
#include "log.h"

#define __counted_by(member)
#include <atomfirmware.h>

#define ROM_BLOCK 512
#define OFFSET_TO_VENDOR_MARK 0x30
#define AT(member) offsetof(struct image, member)
#define TABLE_HEADER(member, major, minor) \
	.table_header = { sizeof(rom.image.member), major, minor }
/* Clocks are in units of 10 kHz. */
#define MHZ 100

struct image {
	uint8_t start[0x100];
	struct atom_rom_header_v2_2 header;
	struct atom_master_command_function_v2_1 functions;
	struct atom_master_data_table_v2_1 tables;
	struct atom_firmware_info_v3_1 firmware;
	struct atom_smu_info_v3_1 power;
};

static union {
	struct image image;
	uint32_t words[4 * ROM_BLOCK / 4];
} rom = { .image = {
		  .start = { 0x55, 0xaa, sizeof(rom) / ROM_BLOCK },
		  .header = { TABLE_HEADER(header, 2, 2),
			      .atom_bios_string = { 'A', 'T', 'O', 'M' },
			      .masterhwfunction_offset = AT(functions),
			      .masterdatatable_offset = AT(tables) },
		  .functions = { TABLE_HEADER(functions, 2, 1) },
		  .tables = { TABLE_HEADER(tables, 2, 1),
			      .listOfdatatables = { .firmwareinfo = AT(firmware),
						    .smu_info = AT(power) } },
		  .firmware = { TABLE_HEADER(firmware, 3, 1), .bootup_sclk_in10khz = 1000 * MHZ,
				.bootup_mclk_in10khz = 500 * MHZ },
		  .power = { TABLE_HEADER(power, 3, 1),
			     .core_refclk_10khz = 1000 / NS_PER_TICK * MHZ },
	  } };

uint32_t bios_init(uint32_t scratch_register)
{
	static const char vendor_mark[] = " 761295520", part_number[] = "HFK-MODEL";
	const uint16_t header = AT(header);
	uint8_t *start = rom.image.start;

	memcpy(start + OFFSET_TO_VENDOR_MARK, vendor_mark, sizeof(vendor_mark));
	memcpy(start + OFFSET_TO_ATOM_ROM_HEADER_POINTER, &header, sizeof(header));
	memcpy(start + OFFSET_TO_VBIOS_PART_NUMBER, part_number, sizeof(part_number));
	rom.image.firmware.bios_scratch_reg_startaddr = scratch_register;
	return ATOM_ASIC_INIT_COMPLETE;
}

uint32_t bios_word(uint32_t index)
{
	return index < ARRAY_SIZE(rom.words) ? rom.words[index] : 0;
}
