// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: transfer gl NODE | cuda | hip | verbs
 * Hands a device warm memory, untouched memory and a cold file, and prints its own measurement
 * of each. The file is $WORKLOAD_FILE. Libraries come through dlopen, so none is needed to
 * build this. Exits with 77 if the library or its device is not there.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/common.h"

#define STATUS_ABSENT 77
#define SIDE 2048
#define TEXTURE_SIZE (4UL * SIDE * SIDE)
#define WARM_UPS 3

#define EGL_PLATFORM_GBM 0x31d7
#define EGL_CONTEXT_CLIENT_VERSION 0x3098
#define EGL_NONE 0x3038
#define GL_TEXTURE_2D 0x0de1
#define GL_UNSIGNED_BYTE 0x1401
#define GL_RGBA 0x1908
#define GL_RENDERER 0x1f01
#define HIP_HOST_TO_DEVICE 1
#define VERBS_LOCAL_WRITE 1

/* Calls a function of the libraries that are loaded, given its result's and parameters' types. */
#define CALL(result, name, ...) ((result(*)(__VA_ARGS__))function(#name))

static void *device_memory, *protection_domain;

static void need(bool condition, const char *otherwise)
{
	if (condition)
		return;
	fprintf(stderr, "%s\n", otherwise);
	exit(STATUS_ABSENT);
}

static bool load(const char *library)
{
	return dlopen(library, RTLD_NOW | RTLD_GLOBAL);
}

static void *function(const char *name)
{
	void *address = dlsym(RTLD_DEFAULT, name);

	require(address, name, __FILE__, __LINE__);
	return address;
}

static void start_gl(const char *node, size_t size)
{
	static const int attributes[] = { EGL_CONTEXT_CLIENT_VERSION, 2, EGL_NONE };
	int fd = node ? open(node, O_RDWR | O_CLOEXEC) : -1;
	void *device, *display, *context;
	const char *renderer;

	(void)size;
	need(fd >= 0, "cannot open the node; join the group that owns it");
	need(load("libgbm.so.1") && load("libEGL.so.1") && load("libGLESv2.so.2"),
	     "no libgbm, libEGL or libGLESv2");
	device = CALL(void *, gbm_create_device, int)(fd);
	need(device, "no GL driver for this node");
	display = CALL(void *, eglGetPlatformDisplay, int, void *, void *)(EGL_PLATFORM_GBM, device,
									   NULL);
	need(CALL(int, eglInitialize, void *, int *, int *)(display, NULL, NULL),
	     "no GL driver for this node");
	context = CALL(void *, eglCreateContext, void *, void *, void *,
		       const int *)(display, NULL, NULL, attributes);
	need(context && CALL(int, eglMakeCurrent, void *, void *, void *, void *)(display, NULL,
										  NULL, context),
	     "no GL context without a surface");
	renderer = CALL(const char *, glGetString, int)(GL_RENDERER) ?: "";
	need(!strstr(renderer, "llvmpipe") || strstr(renderer, "virgl"), "it renders in software");
	need(!strstr(renderer, "softpipe"), "it renders in software");
	fprintf(stderr, "%s\n", renderer);
	CALL(void, glTexImage2D, int, int, int, int, int, int, int, int, const void *)
	(GL_TEXTURE_2D, 0, GL_RGBA, SIDE, SIDE, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
}

static void upload(const struct buffer *buffer)
{
	CALL(void, glTexSubImage2D, int, int, int, int, int, int, int, int, const void *)
	(GL_TEXTURE_2D, 0, 0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, buffer->bytes);
}

/* An integrated GPU uploads with the CPU alone, so this gives it work that needs the texture. */
static void use_texture(void)
{
	CALL(void, glGenerateMipmap, int)(GL_TEXTURE_2D);
	CALL(void, glFinish, void)();
	REQUIRE(!CALL(int, glGetError, void)());
}

static void start_cuda(const char *node, size_t size)
{
	void *context;
	int device;

	(void)node;
	need(load("libcuda.so.1"), "no libcuda");
	need(!CALL(int, cuInit, int)(0) && !CALL(int, cuDeviceGet, int *, int)(&device, 0),
	     "no CUDA device");
	REQUIRE(!CALL(int, cuDevicePrimaryCtxRetain, void **, int)(&context, device));
	REQUIRE(!CALL(int, cuCtxSetCurrent, void *)(context));
	REQUIRE(!CALL(int, cuMemAlloc_v2, void **, size_t)(&device_memory, size));
}

static void copy_with_cuda(const struct buffer *buffer)
{
	REQUIRE(!CALL(int, cuMemcpyHtoD_v2, void *, const void *,
		      size_t)(device_memory, buffer->bytes, buffer->size));
}

static void start_hip(const char *node, size_t size)
{
	(void)node;
	need(load("libamdhip64.so") || load("libamdhip64.so.7") || load("libamdhip64.so.6") ||
		     load("libamdhip64.so.5") || load("/opt/rocm/lib/libamdhip64.so"),
	     "no libamdhip64");
	need(!CALL(int, hipMalloc, void **, size_t)(&device_memory, size), "no HIP device");
}

static void copy_with_hip(const struct buffer *buffer)
{
	REQUIRE(!CALL(int, hipMemcpy, void *, const void *, size_t,
		      int)(device_memory, buffer->bytes, buffer->size, HIP_HOST_TO_DEVICE));
}

static void start_verbs(const char *node, size_t size)
{
	void **devices, *context;

	(void)node;
	(void)size;
	need(load("libibverbs.so.1"), "no libibverbs");
	devices = CALL(void **, ibv_get_device_list, int *)(NULL);
	context = devices && devices[0] ? CALL(void *, ibv_open_device, void *)(devices[0]) : NULL;
	need(context, "no RDMA device");
	protection_domain = CALL(void *, ibv_alloc_pd, void *)(context);
	REQUIRE(protection_domain);
}

static void register_memory(const struct buffer *buffer)
{
	void *region = CALL(void *, ibv_reg_mr, void *, void *, size_t,
			    int)(protection_domain, buffer->bytes, buffer->size,
				 buffer->write ? VERBS_LOCAL_WRITE : 0);

	REQUIRE(region && !CALL(int, ibv_dereg_mr, void *)(region));
}

static const struct runtime {
	const char *name;
	size_t size;
	void (*start)(const char *node, size_t size);
	void (*transfer)(const struct buffer *buffer);
	void (*finish)(void); /* may be NULL */
} runtimes[] = {
	{ "gl", TEXTURE_SIZE, start_gl, upload, use_texture },
	{ "cuda", 16 * MIB, start_cuda, copy_with_cuda, NULL },
	{ "hip", 16 * MIB, start_hip, copy_with_hip, NULL },
	/* Within the usual limit on locked memory. */
	{ "verbs", 4 * MIB, start_verbs, register_memory, NULL },
};

static struct truth measure(const struct runtime *runtime, const struct buffer *buffer)
{
	struct truth truth;

	begin_truth(&truth);
	runtime->transfer(buffer);
	end_truth(&truth);
	if (runtime->finish)
		runtime->finish();
	return truth;
}

int main(int argc, char **argv)
{
	static const char *const kinds[] = { "warm", "untouched", "cold-file" };
	const struct runtime *runtime = runtimes;
	struct buffer buffers[ARRAY_SIZE(kinds)];
	struct truth truths[ARRAY_SIZE(kinds)];
	size_t i;

	REQUIRE(argc > 1);
	while (strcmp(runtime->name, argv[1]) != 0)
		REQUIRE(++runtime < runtimes + ARRAY_SIZE(runtimes));
	runtime->start(argv[2], runtime->size);
	for (i = 0; i < ARRAY_SIZE(kinds); i++)
		buffers[i] = make_buffer(kinds[i], runtime->size);
	for (i = 0; i < WARM_UPS; i++)
		measure(runtime, &buffers[0]);
	for (i = 0; i < ARRAY_SIZE(kinds); i++)
		truths[i] = measure(runtime, &buffers[i]);
	for (i = 0; i < ARRAY_SIZE(kinds); i++)
		print_truth_and(&truths[i], &buffers[i], "\"memory\": \"%s\"", kinds[i]);
	/* A driver that signals lazily retires its last job meanwhile. */
	if (runtime->finish)
		sleep_ms(1200);
	return 0;
}
