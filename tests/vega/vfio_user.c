// SPDX-License-Identifier: GPL-2.0
/* The server's side of vfio-user. Most messages carry the argument of one of VFIO's ioctls. */
#include <linux/vfio.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "interrupts.h"
#include "log.h"
#include "memory.h"
#include "pci.h"
#include "vfio_user.h"

enum command {
	VERSION = 1,
	DMA_MAP = 2,
	DMA_UNMAP = 3,
	DEVICE_INFO = 4,
	REGION_INFO = 5,
	IRQ_INFO = 7,
	SET_IRQS = 8,
	REGION_READ = 9,
	REGION_WRITE = 10,
};

#define IS_REPLY 0x1
#define WANTS_NO_REPLY 0x10

struct header {
	uint16_t id;
	uint16_t command;
	uint32_t size;
	uint32_t flags;
	uint32_t error;
};

struct access {
	uint64_t offset;
	uint32_t region;
	uint32_t count;
	uint8_t data[PAGE_BYTES];
};

/* A request, which becomes its reply. */
struct message {
	struct header header;
	union {
		struct {
			uint16_t major, minor;
			char capabilities[64];
		} version;
		struct {
			uint32_t argsz, flags;
			uint64_t offset, address, size;
		} map;
		struct {
			uint32_t argsz, flags;
			uint64_t address, size;
		} unmap;
		struct vfio_device_info device;
		struct vfio_region_info region;
		struct vfio_irq_info irq;
		/* It begins as a struct vfio_irq_set does. */
		struct {
			uint32_t argsz, flags, index;
		} irqs;
		struct access access;
	};
	int received_fd;
	int sent_fd;
};

union control {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

int vfio_user_accept(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int listener = socket(AF_UNIX, SOCK_STREAM, 0), connection;

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) || listen(listener, 1))
		fail("cannot listen at %s: %m", path);
	connection = accept(listener, NULL, NULL);
	if (connection < 0)
		fail("cannot accept: %m");
	close(listener);
	return connection;
}

static bool receive(int connection, struct message *message)
{
	struct iovec part = { &message->header, sizeof(message->header) };
	union control control = { 0 };
	struct msghdr envelope = { .msg_iov = &part,
				   .msg_iovlen = 1,
				   .msg_control = &control,
				   .msg_controllen = sizeof(control) };
	size_t size;

	if (recvmsg(connection, &envelope, MSG_WAITALL) != sizeof(message->header))
		return false;
	message->received_fd = message->sent_fd = -1;
	if (envelope.msg_controllen)
		memcpy(&message->received_fd, CMSG_DATA(&control.header), sizeof(int));
	size = message->header.size - sizeof(message->header);
	if (size > sizeof(message->access))
		fail("a message of %zu bytes", size);
	return !size || recv(connection, &message->access, size, MSG_WAITALL) == (ssize_t)size;
}

static bool reply(int connection, struct message *message, size_t size)
{
	struct iovec part = { message, sizeof(message->header) + size };
	struct msghdr envelope = { .msg_iov = &part, .msg_iovlen = 1 };
	union control control = { .header = { .cmsg_len = CMSG_LEN(sizeof(int)),
					      .cmsg_level = SOL_SOCKET,
					      .cmsg_type = SCM_RIGHTS } };

	message->header.size = part.iov_len;
	message->header.flags = IS_REPLY;
	if (message->sent_fd >= 0) {
		memcpy(CMSG_DATA(&control.header), &message->sent_fd, sizeof(int));
		envelope.msg_control = &control;
		envelope.msg_controllen = sizeof(control);
	}
	return sendmsg(connection, &envelope, MSG_NOSIGNAL) == (ssize_t)part.iov_len;
}

static size_t describe_region(struct message *message)
{
	struct vfio_region_info *region = &message->region;

	*region = (struct vfio_region_info){ .argsz = sizeof(*region),
					     .index = region->index,
					     .size = pci_region_size(region->index) };
	if (region->size)
		region->flags = VFIO_REGION_INFO_FLAG_READ | VFIO_REGION_INFO_FLAG_WRITE;
	if (region->index == VRAM_BAR) {
		region->flags |= VFIO_REGION_INFO_FLAG_MMAP;
		message->sent_fd = vram_fd;
	}
	return sizeof(*region);
}

static size_t access_region(struct access *access, bool is_write)
{
	if (access->count > sizeof(access->data) ||
	    access->offset + access->count > pci_region_size(access->region))
		fail("an access beyond region %u", access->region);
	if (is_write)
		pci_write(access->region, access->offset, access->data, access->count);
	else
		pci_read(access->region, access->offset, access->data, access->count);
	return offsetof(struct access, data) + (is_write ? 0 : access->count);
}

/* Returns the size of the reply, without its header. */
static size_t answer(struct message *message)
{
	static const char capabilities[] = "{\"capabilities\": {\"max_msg_fds\": 1}}";

	switch (message->header.command) {
	case VERSION:
		memcpy(message->version.capabilities, capabilities, sizeof(capabilities));
		return 2 * sizeof(uint16_t) + sizeof(capabilities);
	case DMA_MAP:
		/* What comes without a file is the guest's ROM, or a device's memory. */
		if (message->received_fd >= 0)
			memory_add_ram(message->map.address, message->map.size,
				       message->received_fd, message->map.offset);
		return 0;
	case DMA_UNMAP:
		memory_remove_ram(message->unmap.address, message->unmap.size);
		return sizeof(message->unmap);
	case DEVICE_INFO:
		message->device.flags = VFIO_DEVICE_FLAGS_PCI;
		message->device.num_regions = VFIO_PCI_NUM_REGIONS;
		message->device.num_irqs = VFIO_PCI_NUM_IRQS;
		return message->header.size - sizeof(message->header);
	case REGION_INFO:
		return describe_region(message);
	case IRQ_INFO:
		message->irq.flags = VFIO_IRQ_INFO_EVENTFD;
		message->irq.count = message->irq.index == VFIO_PCI_MSI_IRQ_INDEX;
		return sizeof(message->irq);
	case SET_IRQS:
		if (message->irqs.index == VFIO_PCI_MSI_IRQ_INDEX)
			interrupts_connect(message->received_fd);
		return 0;
	case REGION_READ:
	case REGION_WRITE:
		return access_region(&message->access, message->header.command == REGION_WRITE);
	default:
		fail("vfio-user's command %u", message->header.command);
	}
}

bool vfio_user_serve(int connection)
{
	static struct message message;
	size_t size;

	if (!receive(connection, &message))
		return false;
	size = answer(&message);
	if (message.received_fd >= 0)
		close(message.received_fd);
	return message.header.flags & WANTS_NO_REPLY || reply(connection, &message, size);
}
