/* SPDX-License-Identifier: GPL-2.0 */
/* What the stand-in for libcuda and libamdhip64 exports. Programs find it with dlsym(). */
#ifndef HFK_RUNTIME_STAND_IN_H
#define HFK_RUNTIME_STAND_IN_H

#include <stddef.h>
#include <stdint.h>

#define STAND_IN_PER_THREAD_STREAM 2

int cuInit(unsigned int flags);
int cuDeviceGet(int *device, int ordinal);
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuCtxSetCurrent(void *context);
int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags,
			int *status);
int cuMemAlloc_v2(void **address, size_t size);
int cuMemAllocManaged(void **address, size_t size, unsigned int flags);
int cuMemcpyHtoD_v2(void *device, const void *host, size_t size);
int cuMemcpyHtoD_v2_ptds(void *device, const void *host, size_t size);
int cuMemcpyHtoDAsync_v2_ptsz(void *device, const void *host, size_t size, void *stream);
int cuMemHostRegister_v2(void *host, size_t size, unsigned int flags);
int cuLaunchKernel(void *function, unsigned int width);
int cuCtxSynchronize(void);

int hipMalloc(void **address, size_t size);
int hipMemcpy(void *to, const void *from, size_t size, int kind);
int hipMemcpyAsync_spt(void *to, const void *from, size_t size, int kind, void *stream);
int hipHostMalloc(void **address, size_t size, unsigned int flags);
int hipHostRegister(void *host, size_t size, unsigned int flags);
int hipHostUnregister(void *host);

/* No runtime has these, so they are not traced by themselves. */
int standInPin(void *host, size_t size);
int standInLaunch(const void *address, size_t size);
int standInCompute(unsigned int microseconds); /* a kernel that touches no host memory */
const struct uvm_stand_in_result *standInLastKernel(void);
int standInVisit(int (*visit)(void *argument), void *argument);

#endif
