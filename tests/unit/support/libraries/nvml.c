// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in for libnvidia-ml.so.1, with two GPUs. The second cannot tell its use, as under MIG.
 * tests/host/vendors builds it against NVIDIA's own header, which then gives these types.
 */
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#ifndef NVML_API_VERSION
typedef enum {
	NVML_SUCCESS = 0,
	NVML_ERROR_NOT_SUPPORTED = 3,
	NVML_ERROR_DRIVER_NOT_LOADED = 9,
} nvmlReturn_t;
typedef struct gpu *nvmlDevice_t;
typedef struct {
	unsigned int gpu, memory;
} nvmlUtilization_t;
typedef struct {
	unsigned long long total, free, used;
} nvmlMemory_t;
#endif

static char gpus[2];
int stand_in_users;

nvmlReturn_t nvmlInit_v2(void)
{
	if (getenv("STAND_IN_HAS_NO_DRIVER"))
		return NVML_ERROR_DRIVER_NOT_LOADED;
	stand_in_users++;
	return NVML_SUCCESS;
}

nvmlReturn_t nvmlShutdown(void)
{
	stand_in_users--;
	return NVML_SUCCESS;
}

const char *nvmlErrorString(nvmlReturn_t result)
{
	return result == NVML_ERROR_NOT_SUPPORTED ? "Not Supported" : "Driver Not Loaded";
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned int *count)
{
	*count = sizeof(gpus);
	return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned int index, nvmlDevice_t *device)
{
	*device = (nvmlDevice_t)&gpus[index];
	return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *utilization)
{
	if ((char *)device != gpus)
		return NVML_ERROR_NOT_SUPPORTED;
	*utilization = (nvmlUtilization_t){ .gpu = 87, .memory = 31 };
	return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory)
{
	memory->total = 80ULL << 30;
	memory->used = (char *)device == gpus ? 50ULL << 30 : 7ULL << 30;
	memory->free = memory->total - memory->used;
	return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned int *milliwatts)
{
	(void)device;
	*milliwatts = 350500;
	return NVML_SUCCESS;
}
