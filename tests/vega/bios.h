/* SPDX-License-Identifier: GPL-2.0 */
/* A made-up video BIOS. */
#ifndef VEGA_BIOS_H
#define VEGA_BIOS_H

#include <stdint.h>

/* Takes the number of its first scratch register, and returns what it leaves in the eighth. */
uint32_t bios_init(uint32_t scratch_register);
uint32_t bios_word(uint32_t index);

#endif
