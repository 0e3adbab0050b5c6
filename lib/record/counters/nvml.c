// SPDX-License-Identifier: LGPL-2.1
/* NVIDIA's GPUs, through the library that comes with their driver. */
#include <dlfcn.h>
#include <string.h>

#include "record/counters/source.h"

#define LIBRARY "libnvidia-ml.so.1"
#define MAX_GPUS 64

struct utilization {
	unsigned int gpu, memory; /* percent */
};

struct memory {
	unsigned long long total, free, used;
};

/*
 * NVML's functions, of which those that return an int return 0 for success. tests/host/vendors
 * checks their types.
 */
struct nvml {
	void *library;
	bool is_started;
	unsigned int gpus;
	int (*init)(void);
	int (*shutdown)(void);
	const char *(*error_string)(int error);
	int (*get_count)(unsigned int *count);
	int (*get_handle)(unsigned int index, void **gpu);
	int (*get_utilization)(void *gpu, struct utilization *utilization);
	int (*get_memory)(void *gpu, struct memory *memory);
	int (*get_power)(void *gpu, unsigned int *milliwatts);
};

static const struct {
	const char *symbol;
	size_t offset;
} functions[] = {
	{ "nvmlInit_v2", offsetof(struct nvml, init) },
	{ "nvmlShutdown", offsetof(struct nvml, shutdown) },
	{ "nvmlErrorString", offsetof(struct nvml, error_string) },
	{ "nvmlDeviceGetCount_v2", offsetof(struct nvml, get_count) },
	{ "nvmlDeviceGetHandleByIndex_v2", offsetof(struct nvml, get_handle) },
	{ "nvmlDeviceGetUtilizationRates", offsetof(struct nvml, get_utilization) },
	{ "nvmlDeviceGetMemoryInfo", offsetof(struct nvml, get_memory) },
	{ "nvmlDeviceGetPowerUsage", offsetof(struct nvml, get_power) },
};

static int open_nvml(void *state, const struct hfk_counted_host *host, const char *argument)
{
	struct nvml *nvml = state;
	void *function;
	size_t i;
	int error;

	(void)host;
	(void)argument;
	nvml->library = dlopen(LIBRARY, RTLD_NOW);
	if (!nvml->library)
		return hfk_fail(LIBRARY " cannot be loaded; it comes with NVIDIA's driver");
	for (i = 0; i < ARRAY_SIZE(functions); i++) {
		function = dlsym(nvml->library, functions[i].symbol);
		if (!function)
			return hfk_fail(LIBRARY " lacks %s", functions[i].symbol);
		memcpy((char *)nvml + functions[i].offset, &function, sizeof(function));
	}
	error = nvml->init();
	nvml->is_started = !error;
	error = error ?: nvml->get_count(&nvml->gpus);
	return error ? hfk_fail("NVML says: %s", nvml->error_string(error)) : 0;
}

static void add_level(const struct nvml *nvml, struct hfk_round *round, const char *of, int error,
		      const char *name, enum hfk_unit unit, u64 value)
{
	const struct hfk_counter_field field = { .key = name,
						 .kind = HFK_READS_LEVEL,
						 .unit = unit };

	if (error)
		hfk_round_lack(round, name, of, nvml->error_string(error));
	else
		hfk_round_add(round, &field, of, value);
}

static void add_gpu(const struct nvml *nvml, struct hfk_round *round, unsigned int index)
{
	struct utilization use = { 0 };
	struct memory memory = { 0 };
	unsigned int milliwatts = 0;
	char of[16];
	void *gpu;
	int error = nvml->get_handle(index, &gpu);

	snprintf(of, sizeof(of), "gpu%u", index);
	if (error) {
		hfk_round_lack(round, of, "", nvml->error_string(error));
		return;
	}
	error = nvml->get_utilization(gpu, &use);
	add_level(nvml, round, of, error, "busy", HFK_UNIT_PERCENT, use.gpu);
	add_level(nvml, round, of, error, "memory_busy", HFK_UNIT_PERCENT, use.memory);
	error = nvml->get_memory(gpu, &memory);
	add_level(nvml, round, of, error, "memory_used", HFK_UNIT_BYTES, memory.used);
	error = nvml->get_power(gpu, &milliwatts);
	add_level(nvml, round, of, error, "power", HFK_UNIT_MICROWATTS, (u64)milliwatts * 1000);
}

static void read_nvml(void *state, struct hfk_round *round)
{
	const struct nvml *nvml = state;
	unsigned int i;

	for (i = 0; i < min_u64(nvml->gpus, MAX_GPUS); i++)
		add_gpu(nvml, round, i);
}

/* The library stays loaded, since a thread of its own may still be running in it. */
static void close_nvml(void *state)
{
	const struct nvml *nvml = state;

	if (nvml->is_started)
		nvml->shutdown();
}

const struct hfk_counter_source hfk_nvml_counters = {
	.name = "nvml",
	.if_empty = "NVML gives no figures for any GPU",
	.state_size = sizeof(struct nvml),
	.open = open_nvml,
	.read = read_nvml,
	.close = close_nvml,
};
