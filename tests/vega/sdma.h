/* SPDX-License-Identifier: GPL-2.0 */
/* The two copy engines. */
#ifndef VEGA_SDMA_H
#define VEGA_SDMA_H

#include "queue.h"

extern const struct format sdma_format;

void sdma_init(void);
void sdma_written(uint32_t number, uint32_t value);

#endif
