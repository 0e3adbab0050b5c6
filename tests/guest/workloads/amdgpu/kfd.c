// SPDX-License-Identifier: GPL-2.0
/* One copy queue of KFD, by its ioctls, and KFD's own account of what delayed it. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <vega10_sdma_pkt_open.h>

#include "../trials/counters.h"
#include "kfd.h"

/* No case goes round it. */
#define RING_BYTES MIB
#define DOORBELL_BYTES 8192

static int kfd, render_node, event_stream;
static uint32_t gpu_id, done_event;
static uint32_t *ring, *ring_end;
static uint64_t *write_position, *doorbell, *mailbox;
static long evicted_ms_before;

static void *map_shared(void *at, size_t size, int fd, uint64_t offset)
{
	void *bytes = mmap(at, size, PROT_READ | PROT_WRITE, MAP_SHARED | (at ? MAP_FIXED : 0), fd,
			   (off_t)offset);

	REQUIRE(bytes != MAP_FAILED);
	return bytes;
}

static struct kfd_ioctl_alloc_memory_of_gpu_args add_memory(const struct buffer *buffer,
							    uint32_t kind)
{
	struct kfd_ioctl_alloc_memory_of_gpu_args memory = {
		.va_addr = (uintptr_t)buffer->bytes,
		.size = buffer->size,
		.mmap_offset = (uintptr_t)buffer->bytes,
		.gpu_id = gpu_id,
		.flags = kind | KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE,
	};
	struct kfd_ioctl_map_memory_to_gpu_args map = { .device_ids_array_ptr = (uintptr_t)&gpu_id,
							.n_devices = 1 };

	REQUIRE(!ioctl(kfd, AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, &memory));
	map.handle = memory.handle;
	REQUIRE(!ioctl(kfd, AMDKFD_IOC_MAP_MEMORY_TO_GPU, &map));
	return memory;
}

static struct buffer allocate(uint32_t kind, size_t size, uint64_t *handle)
{
	struct buffer buffer = map_anonymous(size);
	struct kfd_ioctl_alloc_memory_of_gpu_args memory =
		add_memory(&buffer, kind == KFD_IOC_ALLOC_MEM_FLAGS_VRAM ?
					    kind | KFD_IOC_ALLOC_MEM_FLAGS_PUBLIC :
					    kind);

	map_shared(buffer.bytes, size, render_node, memory.mmap_offset);
	*handle = memory.handle;
	return buffer;
}

struct buffer kfd_allocate(uint32_t kind, size_t size)
{
	uint64_t handle;

	return allocate(kind, size, &handle);
}

void kfd_register(const struct buffer *buffer)
{
	add_memory(buffer, KFD_IOC_ALLOC_MEM_FLAGS_USERPTR);
}

void kfd_share(const struct buffer *buffer, bool moves)
{
	const struct kfd_ioctl_svm_attribute access = { moves ? KFD_IOCTL_SVM_ATTR_ACCESS :
								KFD_IOCTL_SVM_ATTR_ACCESS_IN_PLACE,
							gpu_id };
	union {
		struct kfd_ioctl_svm_args head;
		char bytes[sizeof(struct kfd_ioctl_svm_args) + sizeof(access)];
	} request = { { (uintptr_t)buffer->bytes, buffer->size, KFD_IOCTL_SVM_OP_SET_ATTR,
			.nattr = 1 } };

	memcpy(request.bytes + sizeof(request.head), &access, sizeof(access));
	REQUIRE(!ioctl(kfd, AMDKFD_IOC_SVM + (sizeof(access) << _IOC_SIZESHIFT), &request));
}

static void *allocate_touched(size_t size)
{
	struct buffer buffer = kfd_allocate(KFD_IOC_ALLOC_MEM_FLAGS_GTT, size);

	touch(&buffer);
	return buffer.bytes;
}

static void create_queue(void)
{
	struct kfd_ioctl_create_queue_args queue = { .ring_size = RING_BYTES,
						     .gpu_id = gpu_id,
						     .queue_type = KFD_IOC_QUEUE_TYPE_SDMA,
						     .queue_percentage = 100 };
	char *doorbells;

	ring = ring_end = allocate_touched(RING_BYTES);
	write_position = allocate_touched(getpagesize());
	queue.ring_base_address = (uintptr_t)ring;
	queue.write_pointer_address = (uintptr_t)write_position;
	queue.read_pointer_address = (uintptr_t)(write_position + 1);
	REQUIRE(!ioctl(kfd, AMDKFD_IOC_CREATE_QUEUE, &queue));
	doorbells = map_shared(NULL, DOORBELL_BYTES, kfd, queue.doorbell_offset & -DOORBELL_BYTES);
	doorbell = (uint64_t *)(doorbells + queue.doorbell_offset % DOORBELL_BYTES);
}

static void create_event(void)
{
	struct kfd_ioctl_create_event_args event = { .event_type = KFD_IOC_EVENT_SIGNAL,
						     .auto_reset = 1 };
	uint64_t handle;
	struct buffer page = allocate(KFD_IOC_ALLOC_MEM_FLAGS_GTT,
				      KFD_SIGNAL_EVENT_LIMIT * sizeof(*mailbox), &handle);

	event.event_page_offset = handle;
	REQUIRE(!ioctl(kfd, AMDKFD_IOC_CREATE_EVENT, &event));
	done_event = event.event_id;
	mailbox = (uint64_t *)page.bytes + event.event_slot_index;
}

static void open_event_stream(void)
{
	struct kfd_ioctl_smi_events_args stream = { .gpuid = gpu_id };
	uint64_t wanted = 0;
	int event;

	for (event = KFD_SMI_EVENT_MIGRATE_START; event <= KFD_SMI_EVENT_QUEUE_RESTORE; event++)
		wanted |= KFD_SMI_EVENT_MASK_FROM_INDEX(event);
	REQUIRE(!ioctl(kfd, AMDKFD_IOC_SMI_EVENTS, &stream));
	event_stream = (int)stream.anon_fd;
	REQUIRE(write(event_stream, &wanted, sizeof(wanted)) == sizeof(wanted));
}

void kfd_open(bool retries)
{
	struct kfd_process_device_apertures gpu;
	struct kfd_ioctl_get_process_apertures_new_args gpus = { (uintptr_t)&gpu,
								 .num_of_nodes = 1 };

	kfd = open("/dev/kfd", O_RDWR | O_CLOEXEC);
	render_node = open_drm("amdgpu", "renderD");
	REQUIRE(!ioctl(kfd, AMDKFD_IOC_GET_PROCESS_APERTURES_NEW, &gpus) && gpus.num_of_nodes == 1);
	gpu_id = gpu.gpu_id;
	/* A kernel without shared virtual memory has no choice to make. */
	REQUIRE(!ioctl(kfd, AMDKFD_IOC_SET_XNACK_MODE,
		       &(struct kfd_ioctl_set_xnack_mode_args){ retries }) ||
		(!retries && errno == EPERM));
	REQUIRE(!ioctl(kfd, AMDKFD_IOC_ACQUIRE_VM,
		       &(struct kfd_ioctl_acquire_vm_args){ render_node, gpu_id }));
	create_event();
	create_queue();
	open_event_stream();
}

void kfd_submit(const struct buffer *to, const struct buffer *from, size_t size,
		unsigned int rounds)
{
	const uint32_t finish[] = {
		SDMA_PKT_HEADER_OP(SDMA_OP_FENCE), (uintptr_t)mailbox,
		(uintptr_t)mailbox >> 32,	   done_event,
		SDMA_PKT_HEADER_OP(SDMA_OP_TRAP),  done_event,
	};

	while (rounds--)
		ring_end = write_copy(ring_end, (uintptr_t)to->bytes, (uintptr_t)from->bytes, size);
	ring_end = mempcpy(ring_end, finish, sizeof(finish));
	__atomic_store_n(write_position, 4 * (ring_end - ring), __ATOMIC_RELEASE);
	__atomic_store_n(doorbell, *write_position, __ATOMIC_RELEASE);
}

void kfd_wait(void)
{
	struct kfd_event_data event = { .event_id = done_event };
	struct kfd_ioctl_wait_events_args wait = { (uintptr_t)&event, 1, .timeout = 20000 };

	REQUIRE(!ioctl(kfd, AMDKFD_IOC_WAIT_EVENTS, &wait));
	REQUIRE(wait.wait_result == KFD_IOC_WAIT_RESULT_COMPLETE);
}

static long read_evicted_ms(void)
{
	char path[96];

	snprintf(path, sizeof(path), "/sys/class/kfd/kfd/proc/%d/stats_%u/evicted_ms", getpid(),
		 gpu_id);
	return read_number(path, "");
}

/* Those since the last call, with a semicolon after each. */
static const char *read_events(void)
{
	static char text[16384];
	size_t length = 0;
	ssize_t got;
	char *end;

	while ((got = read(event_stream, text + length, sizeof(text) - 1 - length)) > 0)
		length += got;
	/* Some kernels write a zero byte into the event of a restore. */
	for (end = text; end < text + length; end++)
		if (*end < ' ')
			*end = *end == '\n' ? ';' : ' ';
	*end = '\0';
	return text;
}

void kfd_begin_role(struct truth *truth)
{
	read_events();
	evicted_ms_before = read_evicted_ms();
	begin_role(truth);
}

void kfd_end_role(struct truth *truth, const char *role, const struct buffer *buffer)
{
	end_truth(truth);
	print_truth_and(truth, buffer, "\"role\": \"%s\", \"evicted_ms\": %ld, \"events\": \"%s\"",
			role, read_evicted_ms() - evicted_ms_before, read_events());
}
