/* SPDX-License-Identifier: GPL-2.0 */
/* The device as PCI sees it. Regions have VFIO's numbers: the BARs, and the configuration space. */
#ifndef VEGA_PCI_H
#define VEGA_PCI_H

#include "chip.h"

enum {
	VRAM_BAR = 0,
	DOORBELL_BAR = 2,
	REGISTER_BAR = 5
};

uint64_t pci_region_size(uint32_t region);
void pci_read(uint32_t region, uint64_t offset, void *data, size_t size);
void pci_write(uint32_t region, uint64_t offset, const void *data, size_t size);

#endif
