// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in for libcudart, on which PyTorch and llama.cpp then run. Like the real one, it looks the
 * driver's functions up. The test adds all its other exports, which only succeed.
 */
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <stdlib.h>

#include "cuda.h"

#define MEMORY_SIZE (8UL << 30)
#define DRIVER(name)                             \
	({                                       \
		static __typeof__(name) *found;  \
		found = found ?: look_up(#name); \
	})

static void *look_up(const char *name)
{
	return dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
}

static cudaError_t give_number(int *to, int number)
{
	*to = number;
	return cudaSuccess;
}

static cudaError_t give_handle(void *to)
{
	*(void **)to = malloc(1);
	return cudaSuccess;
}

void **__cudaRegisterFatBinary(void)
{
	static void *handle;

	return &handle;
}

cudaError_t cudaGetDeviceCount(int *count)
{
	return give_number(count, 1);
}

cudaError_t cudaGetDevice(int *device)
{
	return give_number(device, 0);
}

cudaError_t cudaDriverGetVersion(int *version)
{
	return give_number(version, CUDART_VERSION);
}

cudaError_t cudaRuntimeGetVersion(int *version)
{
	return give_number(version, CUDART_VERSION);
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device)
{
	return give_number(value, 1024);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest)
{
	return give_number(least, 0) ?: give_number(greatest, -1);
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
	*properties = (struct cudaDeviceProp){
		.name = "stand-in",
		.major = 8,
		.totalGlobalMem = MEMORY_SIZE,
		.unifiedAddressing = 1,
		.multiProcessorCount = 4,
		.regsPerMultiprocessor = 1 << 16,
		.sharedMemPerBlock = 48 << 10,
		.sharedMemPerBlockOptin = 96 << 10,
		.warpSize = 32,
		.maxThreadsPerBlock = 1024,
		.maxThreadsPerMultiProcessor = 2048,
		.maxThreadsDim = { 1024, 1024, 64 },
		.maxGridSize = { INT32_MAX, UINT16_MAX, UINT16_MAX },
	};
	return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free_size, size_t *size)
{
	*free_size = MEMORY_SIZE;
	*size = MEMORY_SIZE;
	return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t error)
{
	return "an error of the stand-in";
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function,
					     unsigned int version, unsigned long long flags,
					     enum cudaDriverEntryPointQueryResult *result)
{
	*function = look_up(name) ?: look_up("cuInit");
	return result ? give_number((int *)result, cudaDriverEntryPointSuccess) : cudaSuccess;
}

cudaError_t cudaGetDriverEntryPoint(const char *name, void **function, unsigned long long flags,
				    enum cudaDriverEntryPointQueryResult *result)
{
	return cudaGetDriverEntryPointByVersion(name, function, 0, flags, result);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned int flags)
{
	return give_handle(stream);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned int flags, int priority)
{
	return give_handle(stream);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned int flags)
{
	return give_handle(event);
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph)
{
	return give_handle(graph);
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *runnable, cudaGraph_t graph,
				 unsigned long long flags)
{
	return give_handle(runnable);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status)
{
	return give_number((int *)status, cudaStreamCaptureStatusNone);
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *address)
{
	*attributes = (struct cudaPointerAttributes){ .type = DRIVER(standInIsPinned)(address) ?
								      cudaMemoryTypeHost :
								      cudaMemoryTypeUnregistered };
	return cudaSuccess;
}

cudaError_t cudaMalloc(void **address, size_t size)
{
	return DRIVER(cuMemAlloc_v2)(address, size);
}

cudaError_t cudaHostAlloc(void **address, size_t size, unsigned int flags)
{
	return DRIVER(cuMemHostAlloc)(address, size);
}

cudaError_t cudaMallocHost(void **address, size_t size)
{
	return cudaHostAlloc(address, size, 0);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
			    cudaStream_t stream)
{
	if (kind == cudaMemcpyHostToDevice)
		return DRIVER(cuMemcpyHtoDAsync_v2)(to, from, size);
	return kind == cudaMemcpyDeviceToHost ? DRIVER(cuMemcpyDtoHAsync_v2)(to, from, size) : 0;
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
			     size_t shared_size, cudaStream_t stream)
{
	return DRIVER(cuLaunchKernel)();
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream)
{
	return DRIVER(cuLaunchKernel)();
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
	return DRIVER(cuStreamSynchronize)();
}

cudaError_t cudaDeviceSynchronize(void)
{
	return DRIVER(cuCtxSynchronize)();
}
