// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in for libhsa-runtime64, on which the real HIP then runs, with one CPU and one gfx906.
 * A thread plays the device: it completes each copy and each packet, and moves no data. The test
 * adds all other functions that HIP imports, which only succeed.
 */
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_QUEUES 64
#define MAX_HANDLERS 1024
#define MEMORY_SIZE (8UL << 30)
#define GIVE(type, ...)                                   \
	({                                                \
		__typeof__(type) given = { __VA_ARGS__ }; \
		memcpy(value, &given, sizeof(given));     \
		HSA_STATUS_SUCCESS;                       \
	})

enum agent {
	CPU = 1,
	GPU,
};

enum pool {
	FINE_POOL = 1,
	COARSE_POOL,
	ARGUMENT_POOL,
	DEVICE_POOL,
	GROUP_POOL,
};

struct queue {
	hsa_queue_t public;
	char read_by_hip[256];
	atomic_ulong read_index;
	atomic_ulong write_index;
};

struct handler {
	_Atomic hsa_amd_signal_handler function;
	void *argument;
	hsa_signal_t signal;
	hsa_signal_condition_t condition;
	int64_t compared;
};

static struct queue *_Atomic queues[MAX_QUEUES];
static struct handler handlers[MAX_HANDLERS];
static pthread_mutex_t handlers_lock = PTHREAD_MUTEX_INITIALIZER;

static _Atomic int64_t *value_of(hsa_signal_t signal)
{
	return (_Atomic int64_t *)signal.handle;
}

static bool holds(hsa_signal_t signal, hsa_signal_condition_t condition, int64_t compared)
{
	int64_t value = *value_of(signal);

	if (condition == HSA_SIGNAL_CONDITION_EQ || condition == HSA_SIGNAL_CONDITION_NE)
		return (value == compared) == (condition == HSA_SIGNAL_CONDITION_EQ);
	return (value < compared) == (condition == HSA_SIGNAL_CONDITION_LT);
}

static bool run_packet(hsa_barrier_and_packet_t *packet)
{
	int type = __atomic_load_n(&packet->header, __ATOMIC_ACQUIRE) & 0xff, i;

	for (i = 0; type == HSA_PACKET_TYPE_BARRIER_AND && i < 5; i++)
		if (packet->dep_signal[i].handle && *value_of(packet->dep_signal[i]) > 0)
			return false;
	if (type == HSA_PACKET_TYPE_INVALID)
		return false;
	if (packet->completion_signal.handle)
		--*value_of(packet->completion_signal);
	packet->header = HSA_PACKET_TYPE_INVALID;
	return true;
}

static void run_queue(struct queue *queue)
{
	hsa_barrier_and_packet_t *packets = queue->public.base_address;

	while (queue->read_index < queue->write_index &&
	       run_packet(&packets[queue->read_index % queue->public.size]))
		queue->read_index++;
}

static void *play_device(void *unused)
{
	struct handler *handler;
	int i;

	while (!usleep(500)) {
		for (i = 0; i < MAX_QUEUES && queues[i]; i++)
			run_queue(queues[i]);
		for (handler = handlers; handler < handlers + MAX_HANDLERS; handler++)
			if (handler->function &&
			    holds(handler->signal, handler->condition, handler->compared) &&
			    !handler->function(*value_of(handler->signal), handler->argument))
				handler->function = NULL;
	}
	return unused;
}

hsa_status_t hsa_init(void)
{
	pthread_t device;

	return pthread_create(&device, NULL, play_device, NULL);
}

hsa_status_t hsa_system_get_info(hsa_system_info_t what, void *value)
{
	if (what == HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY || what == HSA_SYSTEM_INFO_TIMESTAMP)
		return GIVE(uint64_t, 1000000000);
	return GIVE(bool, false);
}

static hsa_status_t query_host_address(const void *device_address, const void **host_address)
{
	*host_address = device_address;
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_system_get_major_extension_table(uint16_t extension, uint16_t version, size_t size,
						  void *value)
{
	memset(value, 0, size);
	return GIVE(void *, extension == HSA_EXTENSION_AMD_LOADER ? query_host_address : NULL);
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*visit)(hsa_agent_t, void *), void *data)
{
	return visit((hsa_agent_t){ CPU }, data) ?: visit((hsa_agent_t){ GPU }, data);
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t agent, hsa_status_t (*visit)(hsa_isa_t, void *),
				    void *data)
{
	return visit((hsa_isa_t){ 1 }, data);
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t isa, hsa_isa_info_t what, void *value)
{
	static const char name[] = "amdgcn-amd-amdhsa--gfx906:sramecc-:xnack-";

	if (what == HSA_ISA_INFO_NAME_LENGTH)
		return GIVE(uint32_t, sizeof(name));
	memcpy(value, name, sizeof(name));
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t what, void *value)
{
	switch ((int)what) {
	case HSA_AGENT_INFO_NAME:
	case HSA_AMD_AGENT_INFO_PRODUCT_NAME:
		return GIVE(char[7], "gfx906");
	case HSA_AMD_AGENT_INFO_UUID:
		return GIVE(char[21], "GPU-0123456789abcdef");
	case HSA_AGENT_INFO_DEVICE:
		return GIVE(int, agent.handle == GPU ? HSA_DEVICE_TYPE_GPU : HSA_DEVICE_TYPE_CPU);
	case HSA_AGENT_INFO_PROFILE:
		return GIVE(int, HSA_PROFILE_BASE);
	case HSA_AGENT_INFO_CACHE_SIZE:
		return GIVE(uint32_t[4], 16 << 10, 4 << 20);
	case HSA_AGENT_INFO_WORKGROUP_MAX_DIM:
		return GIVE(uint16_t[3], 1024, 1024, 1024);
	case HSA_AGENT_INFO_WORKGROUP_MAX_SIZE:
	case HSA_AGENT_INFO_QUEUE_MAX_SIZE:
		return GIVE(uint32_t, 1024);
	case HSA_AGENT_INFO_VERSION_MAJOR:
	case HSA_AGENT_INFO_VERSION_MINOR:
		return GIVE(uint16_t, 1);
	case HSA_AGENT_INFO_EXTENSIONS:
		return GIVE(char[128], 0);
	case HSA_AMD_AGENT_INFO_HDP_FLUSH:
		return GIVE(hsa_amd_hdp_flush_t, NULL);
	case HSA_AMD_AGENT_INFO_MEMORY_PROPERTIES:
		return GIVE(uint64_t, 0);
	case HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES:
	case HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS:
		return GIVE(bool, false);
	case HSA_AMD_AGENT_INFO_TIMESTAMP_FREQUENCY:
	case HSA_AMD_AGENT_INFO_MEMORY_AVAIL:
		return GIVE(uint64_t, MEMORY_SIZE);
	case HSA_AMD_AGENT_INFO_NUM_SDMA_ENG:
	case HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU:
		return GIVE(uint32_t, 4);
	default:
		return GIVE(uint32_t, 64);
	}
}

hsa_status_t
hsa_amd_agent_iterate_memory_pools(hsa_agent_t agent,
				   hsa_status_t (*visit)(hsa_amd_memory_pool_t, void *), void *data)
{
	uint64_t pool;

	for (pool = FINE_POOL; pool <= GROUP_POOL; pool++)
		if ((pool >= DEVICE_POOL) == (agent.handle == GPU))
			visit((hsa_amd_memory_pool_t){ pool }, data);
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t pool,
					  hsa_amd_memory_pool_info_t what, void *value)
{
	static const uint32_t flags[] = {
		[FINE_POOL] = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED,
		[COARSE_POOL] = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED,
		[ARGUMENT_POOL] = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED |
				  HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT,
		[DEVICE_POOL... GROUP_POOL] = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED,
	};
	bool is_group = pool.handle == GROUP_POOL;

	if (what == HSA_AMD_MEMORY_POOL_INFO_SEGMENT)
		return GIVE(int, is_group ? HSA_AMD_SEGMENT_GROUP : HSA_AMD_SEGMENT_GLOBAL);
	if (what == HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS)
		return GIVE(uint32_t, flags[pool.handle]);
	if (what == HSA_AMD_MEMORY_POOL_INFO_SIZE)
		return GIVE(size_t, is_group ? 64 << 10 : MEMORY_SIZE);
	return GIVE(size_t, getpagesize());
}

hsa_status_t hsa_amd_agent_memory_pool_get_info(hsa_agent_t agent, hsa_amd_memory_pool_t pool,
						hsa_amd_agent_memory_pool_info_t what, void *value)
{
	if (what == HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO)
		return GIVE(hsa_amd_memory_pool_link_info_t, 0);
	if (what == HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS)
		return GIVE(uint32_t, 1);
	return GIVE(int, agent.handle == CPU && pool.handle == DEVICE_POOL ?
				 HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED :
				 HSA_AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT);
}

/* Like the real one's, its host memory is ordinary memory. */
hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t pool, size_t size, uint32_t flags,
					  void **address)
{
	bool is_on_device = pool.handle == DEVICE_POOL;

	*address = mmap(NULL, size, is_on_device ? PROT_NONE : PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS | (is_on_device ? 0 : MAP_POPULATE), -1, 0);
	return *address == MAP_FAILED;
}

/* The real one has the kernel fault the range in, in an ioctl of the calling thread. */
hsa_status_t hsa_amd_memory_lock_to_pool(void *address, size_t size, hsa_agent_t *agents, int count,
					 hsa_amd_memory_pool_t pool, uint32_t flags, void **locked)
{
	size_t offset = (uintptr_t)address % getpagesize();

	*locked = address;
	return madvise((char *)address - offset, size + offset, MADV_POPULATE_READ);
}

hsa_status_t hsa_amd_pointer_info(const void *address, hsa_amd_pointer_info_t *info,
				  void *(*allocate)(size_t), uint32_t *count, hsa_agent_t **agents)
{
	info->type = HSA_EXT_POINTER_TYPE_UNKNOWN;
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_async_copy(void *to, hsa_agent_t to_agent, const void *from,
				       hsa_agent_t from_agent, size_t size, uint32_t count,
				       const hsa_signal_t *awaited, hsa_signal_t completion)
{
	--*value_of(completion);
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_async_copy_on_engine(void *to, hsa_agent_t to_agent, const void *from,
						 hsa_agent_t from_agent, size_t size,
						 uint32_t count, const hsa_signal_t *awaited,
						 hsa_signal_t completion,
						 hsa_amd_sdma_engine_id_t engine, bool forces)
{
	--*value_of(completion);
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_copy_engine_status(hsa_agent_t to, hsa_agent_t from, uint32_t *value)
{
	return GIVE(uint32_t, HSA_AMD_SDMA_ENGINE_0 | HSA_AMD_SDMA_ENGINE_1);
}

hsa_status_t hsa_signal_create(hsa_signal_value_t value, uint32_t count, const hsa_agent_t *agents,
			       hsa_signal_t *signal)
{
	signal->handle = (uintptr_t)calloc(8, sizeof(value));
	*value_of(*signal) = value;
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_signal_create(hsa_signal_value_t value, uint32_t count,
				   const hsa_agent_t *agents, uint64_t attributes,
				   hsa_signal_t *signal)
{
	return hsa_signal_create(value, count, agents, signal);
}

hsa_signal_value_t hsa_signal_load_relaxed(hsa_signal_t signal)
{
	return *value_of(signal);
}

void hsa_signal_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value)
{
	*value_of(signal) = value;
}

void hsa_signal_store_screlease(hsa_signal_t signal, hsa_signal_value_t value)
{
	*value_of(signal) = value;
}

void hsa_signal_silent_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value)
{
	*value_of(signal) = value;
}

void hsa_signal_add_relaxed(hsa_signal_t signal, hsa_signal_value_t value)
{
	*value_of(signal) += value;
}

void hsa_signal_subtract_relaxed(hsa_signal_t signal, hsa_signal_value_t value)
{
	*value_of(signal) -= value;
}

hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t signal, hsa_signal_condition_t condition,
					     hsa_signal_value_t compared, uint64_t limit_ns,
					     hsa_wait_state_t state)
{
	uint64_t waited_ns;

	for (waited_ns = 0; !holds(signal, condition, compared) && waited_ns < limit_ns;
	     waited_ns += 100000)
		usleep(100);
	return *value_of(signal);
}

hsa_status_t hsa_amd_signal_async_handler(hsa_signal_t signal, hsa_signal_condition_t condition,
					  hsa_signal_value_t compared,
					  hsa_amd_signal_handler function, void *argument)
{
	struct handler *handler = handlers;

	pthread_mutex_lock(&handlers_lock);
	while (handler->function)
		if (++handler == handlers + MAX_HANDLERS)
			abort();
	*handler = (struct handler){ NULL, argument, signal, condition, compared };
	handler->function = function;
	pthread_mutex_unlock(&handlers_lock);
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
			      void (*on_error)(hsa_status_t, hsa_queue_t *, void *), void *data,
			      uint32_t private_size, uint32_t group_size, hsa_queue_t **created)
{
	hsa_barrier_and_packet_t *packets = calloc(size, sizeof(*packets));
	struct queue *queue = calloc(1, sizeof(*queue));
	static _Atomic int count;

	queue->public = (hsa_queue_t){ .base_address = packets, .size = size };
	while (size)
		packets[--size].header = HSA_PACKET_TYPE_INVALID;
	queues[count++ % MAX_QUEUES] = queue;
	*created = &queue->public;
	return hsa_signal_create(0, 0, NULL, &queue->public.doorbell_signal);
}

uint64_t hsa_queue_add_write_index_screlease(const hsa_queue_t *queue, uint64_t count)
{
	return (((struct queue *)queue)->write_index += count) - count;
}

uint64_t hsa_queue_load_write_index_relaxed(const hsa_queue_t *queue)
{
	return ((const struct queue *)queue)->write_index;
}

uint64_t hsa_queue_load_read_index_relaxed(const hsa_queue_t *queue)
{
	return ((const struct queue *)queue)->read_index;
}

uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t *queue)
{
	return ((const struct queue *)queue)->read_index;
}

hsa_status_t hsa_executable_create_alt(hsa_profile_t profile,
				       hsa_default_float_rounding_mode_t rounding,
				       const char *options, hsa_executable_t *value)
{
	return GIVE(hsa_executable_t, 1);
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t executable, const char *name,
					       const hsa_agent_t *agent,
					       hsa_executable_symbol_t *value)
{
	return GIVE(hsa_executable_symbol_t, 1);
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t symbol,
					    hsa_executable_symbol_info_t what, void *value)
{
	static char descriptor[256];

	if (what == HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT)
		return GIVE(void *, descriptor);
	return what == HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK ? GIVE(bool, false) :
									     GIVE(uint32_t, 0);
}

hsa_status_t hsa_status_string(hsa_status_t status, const char **value)
{
	return GIVE(const char *, "an error of the stand-in");
}
