// SPDX-License-Identifier: GPL-2.0
/* The device as PCI sees it. QEMU itself keeps the BARs' addresses and the state of MSI. */
#include <linux/pci_regs.h>
#include <linux/vfio.h>
#include <string.h>

#include "log.h"
#include "pci.h"
#include "queue.h"
#include "registers.h"

#define MSI_CAPABILITY 0x40
#define LARGE_BAR (PCI_BASE_ADDRESS_MEM_TYPE_64 | PCI_BASE_ADDRESS_MEM_PREFETCH)

static uint16_t configuration[PCI_CFG_SPACE_SIZE / 2] = {
	[PCI_VENDOR_ID / 2] = 0x1002,
	[PCI_DEVICE_ID / 2] = 0x687f,
	[PCI_STATUS / 2] = PCI_STATUS_CAP_LIST,
	/* A display controller that is no VGA, so that the firmware leaves it alone. */
	[PCI_CLASS_DEVICE / 2] = 0x0380,
	[PCI_BASE_ADDRESS_0 / 2] = LARGE_BAR,
	[PCI_BASE_ADDRESS_2 / 2] = LARGE_BAR,
	[PCI_CAPABILITY_LIST / 2] = MSI_CAPABILITY,
	[MSI_CAPABILITY / 2] = PCI_CAP_ID_MSI,
	[(MSI_CAPABILITY + PCI_MSI_FLAGS) / 2] = PCI_MSI_FLAGS_64BIT,
};

uint64_t pci_region_size(uint32_t region)
{
	switch (region) {
	case VRAM_BAR:
		return VRAM_BYTES;
	case DOORBELL_BAR:
		return DOORBELL_BYTES;
	case REGISTER_BAR:
		return REGISTER_BYTES;
	case VFIO_PCI_CONFIG_REGION_INDEX:
		return sizeof(configuration);
	default:
		return 0;
	}
}

void pci_read(uint32_t region, uint64_t offset, void *data, size_t size)
{
	uint32_t word;

	if (region == VFIO_PCI_CONFIG_REGION_INDEX) {
		memcpy(data, (char *)configuration + offset, size);
	} else if (region == REGISTER_BAR && size == sizeof(word)) {
		word = register_read(offset / 4);
		memcpy(data, &word, size);
	} else {
		fail("a read of %zu bytes at %#lx in region %u", size, offset, region);
	}
}

void pci_write(uint32_t region, uint64_t offset, const void *data, size_t size)
{
	uint64_t value = 0;

	memcpy(&value, data, least(size, sizeof(value)));
	if (region == VFIO_PCI_CONFIG_REGION_INDEX) {
		if (offset == PCI_COMMAND)
			configuration[PCI_COMMAND / 2] = value;
	} else if (region == REGISTER_BAR && size == sizeof(uint32_t)) {
		register_write(offset / 4, value);
	} else if (region == DOORBELL_BAR) {
		queues_ring(offset, value);
	} else {
		fail("a write of %zu bytes at %#lx in region %u", size, offset, region);
	}
}
