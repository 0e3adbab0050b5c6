/* SPDX-License-Identifier: GPL-2.0 */
/* The stand-in for libcuda. Each function leaves out the last arguments that it would ignore. */
#ifndef HFK_TESTS_CUDA_H
#define HFK_TESTS_CUDA_H

#include <stddef.h>
#include <stdint.h>

int cuMemAlloc_v2(void **address, size_t size);
int cuMemHostAlloc(void **address, size_t size);
int cuMemcpyHtoDAsync_v2(void *device, const void *host, size_t size);
int cuMemcpyDtoHAsync_v2(void *host, const void *device, size_t size);
int cuLaunchKernel(void);
int cuStreamSynchronize(void);
int cuCtxSynchronize(void);
int cuDeviceGetAttribute(int *value);
int cuDevicePrimaryCtxGetState(int device, unsigned int *flags, int *is_active);
int cuCtxGetCurrent(void **context);

void standInSetKernelTime(long microseconds);
int standInIsPinned(const void *address);

#endif
