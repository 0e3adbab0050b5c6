// SPDX-License-Identifier: LGPL-2.1
/* The tables leave out copies that stay on the device, since those touch no host memory. */
#include <string.h>

#include "event/runtimes.h"

/* clang-format off */
#define ARG(number) { .argument = (number) }
#define FIELD(at) FIELD_OF(1, at)
#define FIELD_OF(number, at) { .argument = (number), .flags = HFK_OPERAND_INDIRECT, .offset = (at) }

#define BARE(call, what) { call, .kind = HFK_CALL_##what }
#define ONE_END(call, what, address, size, ...) \
	{ call, { ARG(address) }, { ARG(size) }, .kind = HFK_CALL_##what, __VA_ARGS__ }
#define ENDS_AT(call, what, first) \
	{ call, { ARG(first), ARG((first) + 1) }, { ARG((first) + 2) }, .kind = HFK_CALL_##what }
#define TWO_ENDS(call, what) ENDS_AT(call, what, 1)
#define DIRECTED(call, what) \
	{ call, { ARG(1), ARG(2) }, { ARG(3), [HFK_DIRECTION_VALUE] = ARG(4) }, \
	  .kind = HFK_CALL_##what }
#define DIRECTED_RECTANGLE(call, what) \
	{ call, { ARG(1), ARG(3) }, { ARG(5), ARG(6), [HFK_DIRECTION_VALUE] = ARG(7) }, \
	  .kind = HFK_CALL_##what }
#define ALLOCATOR(call, ...) ONE_END(call, ALLOCATE, 0, 2, __VA_ARGS__)
#define RELEASER(call) ONE_END(call, RELEASE, 1, 0)
#define RECTANGLE(call, what, first, second, width) \
	{ call, { ARG(first), ARG(second) }, { ARG(width), ARG((width) + 1) }, \
	  .kind = HFK_CALL_##what }
/* dstHost and srcHost, and then WidthInBytes, Height and Depth, of CUDA_MEMCPY2D and _3D. */
#define PLANE(call, what, ...) \
	{ call, { FIELD(80), FIELD(24) }, { FIELD(112), FIELD(120) }, \
	  .kind = HFK_CALL_##what, __VA_ARGS__ }
#define VOLUME(call, what) \
	{ call, { FIELD(128), FIELD(40) }, { FIELD(176), FIELD(184), FIELD(192) }, \
	  .kind = HFK_CALL_##what, .version = 2 }
/* The pixels follow the format and the type. */
#define IMAGE(call, format, width, height, depth, ...) \
	{ call, { ARG((format) + 2) }, \
	  { ARG(format), ARG((format) + 1), ARG(width), ARG(height), ARG(depth) }, \
	  .kind = HFK_CALL_TRANSFER, .size_rule = HFK_SIZE_PIXELS, __VA_ARGS__ }
#define COMPRESSED(call, size, ...) \
	ONE_END(call, TRANSFER, (size) + 1, size, .size_rule = HFK_SIZE_INT, __VA_ARGS__)

static const struct hfk_signature cuda[] = {
	TWO_ENDS("cuMemcpy", COPY),
	TWO_ENDS("cuMemcpyAsync", ASYNC_COPY),
	TWO_ENDS("cuMemcpyWithAttributesAsync", ASYNC_COPY),
	ONE_END("cuMemcpyHtoD", COPY, 2, 3, .version = 2),
	ONE_END("cuMemcpyDtoH", COPY, 1, 3, .version = 2),
	ONE_END("cuMemcpyHtoA", COPY, 3, 4, .version = 2),
	ONE_END("cuMemcpyAtoH", COPY, 1, 4, .version = 2),
	ONE_END("cuMemcpyHtoDAsync", ASYNC_COPY, 2, 3, .version = 2),
	ONE_END("cuMemcpyDtoHAsync", ASYNC_COPY, 1, 3, .version = 2),
	ONE_END("cuMemcpyHtoAAsync", ASYNC_COPY, 3, 4, .version = 2),
	ONE_END("cuMemcpyAtoHAsync", ASYNC_COPY, 1, 4, .version = 2),
	PLANE("cuMemcpy2D", COPY, .version = 2),
	PLANE("cuMemcpy2DUnaligned", COPY, .version = 2),
	PLANE("cuMemcpy2DAsync", ASYNC_COPY, .version = 2),
	VOLUME("cuMemcpy3D", COPY),
	VOLUME("cuMemcpy3DAsync", ASYNC_COPY),
	BARE("cuMemcpyBatchAsync", ASYNC_COPY),
	BARE("cuMemcpy3DBatchAsync", ASYNC_COPY),
	BARE("cuMemcpy3DWithAttributesAsync", ASYNC_COPY),
	ONE_END("cuMemPrefetchAsync", PREFETCH, 1, 2, .version = HFK_ANY_VERSION),
	BARE("cuMemPrefetchBatchAsync", PREFETCH),
	BARE("cuMemDiscardAndPrefetchBatchAsync", PREFETCH),
	ONE_END("cuMemHostRegister", REGISTER, 1, 2, .version = 2),
	ALLOCATOR("cuMemHostAlloc"),
	ALLOCATOR("cuMemAllocHost", .version = 2),
	RELEASER("cuMemHostUnregister"),
	RELEASER("cuMemFreeHost"),
	BARE("cuCtxSynchronize", SYNCHRONISE_ALL),
	BARE("cuStreamSynchronize", SYNCHRONISE),
	BARE("cuEventSynchronize", SYNCHRONISE),
	BARE("cuLaunchKernel", LAUNCH),
	BARE("cuLaunchKernelEx", LAUNCH),
	BARE("cuLaunchCooperativeKernel", LAUNCH),
	BARE("cuGraphLaunch", LAUNCH),
};

/* The structures of the 3D copies differ between releases, or count elements. */
static const struct hfk_signature hip[] = {
	DIRECTED("hipMemcpy", COPY),
	DIRECTED("hipMemcpyWithStream", COPY),
	DIRECTED("hipMemcpyAsync", ASYNC_COPY),
	ONE_END("hipMemcpyHtoD", COPY, 2, 3),
	ONE_END("hipMemcpyDtoH", COPY, 1, 3),
	ONE_END("hipMemcpyHtoA", COPY, 3, 4),
	ONE_END("hipMemcpyAtoH", COPY, 1, 4),
	ONE_END("hipMemcpyToSymbol", COPY, 2, 3),
	ONE_END("hipMemcpyFromSymbol", COPY, 1, 3),
	ONE_END("hipMemcpyToArray", COPY, 4, 5),
	ONE_END("hipMemcpyFromArray", COPY, 1, 5),
	ONE_END("hipMemcpyHtoDAsync", ASYNC_COPY, 2, 3),
	ONE_END("hipMemcpyDtoHAsync", ASYNC_COPY, 1, 3),
	ONE_END("hipMemcpyToSymbolAsync", ASYNC_COPY, 2, 3),
	ONE_END("hipMemcpyFromSymbolAsync", ASYNC_COPY, 1, 3),
	DIRECTED_RECTANGLE("hipMemcpy2D", COPY),
	RECTANGLE("hipMemcpy2DToArray", COPY, 4, 0, 6),
	RECTANGLE("hipMemcpy2DFromArray", COPY, 1, 0, 6),
	DIRECTED_RECTANGLE("hipMemcpy2DAsync", ASYNC_COPY),
	RECTANGLE("hipMemcpy2DToArrayAsync", ASYNC_COPY, 4, 0, 6),
	RECTANGLE("hipMemcpy2DFromArrayAsync", ASYNC_COPY, 1, 0, 6),
	PLANE("hipMemcpyParam2D", COPY),
	PLANE("hipDrvMemcpy2DUnaligned", COPY),
	PLANE("hipMemcpyParam2DAsync", ASYNC_COPY),
	BARE("hipMemcpy3D", COPY),
	BARE("hipDrvMemcpy3D", COPY),
	BARE("hipMemcpy3DAsync", ASYNC_COPY),
	BARE("hipDrvMemcpy3DAsync", ASYNC_COPY),
	ONE_END("hipMemcpyHtoAAsync", ASYNC_COPY, 3, 4),
	ONE_END("hipMemcpyAtoHAsync", ASYNC_COPY, 1, 4),
	BARE("hipExtMemcpyBatchAsync", ASYNC_COPY),
	BARE("hipMemcpyBatchAsync", ASYNC_COPY),
	BARE("hipMemcpy3DBatchAsync", ASYNC_COPY),
	ONE_END("hipMemPrefetchAsync", PREFETCH, 1, 2, .version = HFK_ANY_VERSION),
	BARE("hipMemPrefetchBatchAsync", PREFETCH),
	ONE_END("hipHostRegister", REGISTER, 1, 2),
	ALLOCATOR("hipHostMalloc"),
	ALLOCATOR("hipHostAlloc"),
	ALLOCATOR("hipMallocHost"),
	ALLOCATOR("hipMemAllocHost"),
	RELEASER("hipHostUnregister"),
	RELEASER("hipHostFree"),
	RELEASER("hipFreeHost"),
	BARE("hipDeviceSynchronize", SYNCHRONISE_ALL),
	BARE("hipCtxSynchronize", SYNCHRONISE_ALL),
	BARE("hipExecutionCtxSynchronize", SYNCHRONISE),
	BARE("hipStreamSynchronize", SYNCHRONISE),
	BARE("hipEventSynchronize", SYNCHRONISE),
	BARE("hipLaunchKernel", LAUNCH),
	BARE("hipLaunchKernelExC", LAUNCH),
	BARE("hipExtLaunchKernel", LAUNCH),
	BARE("hipLaunchCooperativeKernel", LAUNCH),
	BARE("hipModuleLaunchKernel", LAUNCH),
	BARE("hipExtModuleLaunchKernel", LAUNCH),
	BARE("hipGraphLaunch", LAUNCH),
};

static const struct hfk_signature gl[] = {
	IMAGE("glTexImage1D", 6, 4, 0, 0),
	IMAGE("glTexImage2D", 7, 4, 5, 0),
	IMAGE("glTexImage3D", 8, 4, 5, 6),
	IMAGE("glTexSubImage1D", 5, 4, 0, 0),
	IMAGE("glTexSubImage2D", 7, 5, 6, 0),
	IMAGE("glTexSubImage3D", 9, 6, 7, 8),
	IMAGE("glTextureSubImage1D", 5, 4, 0, 0, .no_extensions = true),
	IMAGE("glTextureSubImage2D", 7, 5, 6, 0, .no_extensions = true),
	IMAGE("glTextureSubImage3D", 9, 6, 7, 8, .no_extensions = true),
	IMAGE("glReadPixels", 5, 3, 4, 0),
	COMPRESSED("glCompressedTexImage2D", 7),
	COMPRESSED("glCompressedTexImage3D", 8),
	COMPRESSED("glCompressedTexSubImage2D", 8),
	COMPRESSED("glCompressedTexSubImage3D", 10),
	COMPRESSED("glCompressedTextureSubImage2D", 8, .no_extensions = true),
	COMPRESSED("glCompressedTextureSubImage3D", 10, .no_extensions = true),
	ONE_END("glReadnPixels", TRANSFER, 8, 0),
	ONE_END("glGetTexImage", TRANSFER, 5, 0),
	ONE_END("glGetTextureImage", TRANSFER, 6, 0, .no_extensions = true),
	ONE_END("glBufferData", TRANSFER, 3, 2),
	ONE_END("glBufferStorage", TRANSFER, 3, 2),
	ONE_END("glBufferSubData", TRANSFER, 4, 3),
	ONE_END("glGetBufferSubData", TRANSFER, 4, 3),
	ONE_END("glNamedBufferData", TRANSFER, 3, 2),
	ONE_END("glNamedBufferStorage", TRANSFER, 3, 2),
	ONE_END("glNamedBufferSubData", TRANSFER, 4, 3),
	ONE_END("glGetNamedBufferSubData", TRANSFER, 4, 3),
};

static const struct hfk_signature verbs[] = {
	ONE_END("ibv_reg_mr", REGISTER, 2, 3),
	ONE_END("ibv_reg_mr_iova", REGISTER, 2, 3),
	ONE_END("ibv_reg_mr_iova2", REGISTER, 2, 3),
	ONE_END("ibv_reg_dmabuf_mr", REGISTER, 0, 3),
	ONE_END("ibv_rereg_mr", REGISTER, 4, 5),
	ONE_END("ibv_reg_buf_mr", REGISTER, 3, 4),
	/* addr and length of struct ibv_mr_init_attr. */
	{ "ibv_reg_mr_ex", { FIELD_OF(2, 32) }, { FIELD_OF(2, 0) }, .kind = HFK_CALL_REGISTER },
};

/* Every PyTorch for a GPU maps these libraries, and most never use them. */
static const struct hfk_signature nccl[] = {
	BARE("ncclCommInitAll", COMMUNICATOR),
	BARE("ncclCommInitRank", COMMUNICATOR),
	BARE("ncclCommInitRankConfig", COMMUNICATOR),
	BARE("ncclCommInitRankScalable", COMMUNICATOR),
};

/* The Rect calls and those for images give their sizes in arrays. */
static const struct hfk_signature opencl[] = {
	ONE_END("clEnqueueWriteBuffer", COPY, 6, 5),
	ONE_END("clEnqueueReadBuffer", COPY, 6, 5),
	ONE_END("clEnqueueWriteBufferRect", COPY, 11, 0),
	ONE_END("clEnqueueReadBufferRect", COPY, 11, 0),
	ONE_END("clEnqueueWriteImage", COPY, 8, 0),
	ONE_END("clEnqueueReadImage", COPY, 8, 0),
	ONE_END("clCreateBuffer", TRANSFER, 4, 3, .no_extensions = true),
	ENDS_AT("clEnqueueSVMMemcpy", COPY, 3),
	BARE("clFinish", SYNCHRONISE),
	BARE("clWaitForEvents", SYNCHRONISE),
	BARE("clEnqueueNDRangeKernel", LAUNCH),
};

static const struct hfk_signature level_zero[] = {
	ENDS_AT("zeCommandListAppendMemoryCopy", ASYNC_COPY, 2),
	BARE("zeCommandQueueSynchronize", SYNCHRONISE),
	BARE("zeCommandListHostSynchronize", SYNCHRONISE),
	BARE("zeEventHostSynchronize", SYNCHRONISE),
	BARE("zeFenceHostSynchronize", SYNCHRONISE),
	BARE("zeCommandQueueExecuteCommandLists", LAUNCH),
	BARE("zeCommandListAppendLaunchKernel", LAUNCH),
};

/* Python's wheels put a hash after the name of a library that they bundle. */
const struct hfk_runtime hfk_runtimes[] = {
	{ HFK_RUNTIME_CUDA, { "libcuda.so" }, cuda, ARRAY_SIZE(cuda) },
	{ HFK_RUNTIME_HIP, { "libamdhip64" }, hip, ARRAY_SIZE(hip) },
	{ HFK_RUNTIME_GL, { "libGL.so", "libGLESv1_CM.so", "libGLESv2.so", "libOpenGL.so",
			    HFK_GL_DISPATCH }, gl, ARRAY_SIZE(gl) },
	{ HFK_RUNTIME_VERBS, { "libibverbs" }, verbs, ARRAY_SIZE(verbs) },
	{ "opencl", { "libOpenCL" }, opencl, ARRAY_SIZE(opencl) },
	{ "level-zero", { "libze_loader" }, level_zero, ARRAY_SIZE(level_zero) },
	{ HFK_RUNTIME_COLLECTIVES, { "libnccl.", "librccl." }, nccl, ARRAY_SIZE(nccl) },
	{ HFK_RUNTIME_COLLECTIVES, { "libmpi.", "libmpi_", "libmpich" }, NULL, 0 },
};

/* clang-format on */

const size_t hfk_runtime_count = ARRAY_SIZE(hfk_runtimes);

const struct hfk_runtime *hfk_runtime_of(const char *file_name)
{
	const struct hfk_runtime *runtime;
	const char *const *file;

	for (runtime = hfk_runtimes; runtime < hfk_runtimes + hfk_runtime_count; runtime++)
		for (file = runtime->files; *file; file++)
			if (!strncmp(file_name, *file, strlen(*file)))
				return runtime;
	return NULL;
}

static bool is_among(const char *word, const char *const *words)
{
	while (*words && strcmp(word, *words) != 0)
		words++;
	return *words;
}

/* Sets @version to the N of a _vN. */
static bool is_variant(const struct hfk_signature *signature, const char *suffix,
		       unsigned long *version)
{
	/* For a default stream per thread. */
	static const char *const streams[] = { "", "_ptds", "_ptsz", "_spt", NULL };
	static const char *const extensions[] = { "ARB", "EXT", "KHR", "OES", NULL };

	*version = 0;
	if (signature->kind == HFK_CALL_TRANSFER)
		return !*suffix || (!signature->no_extensions && is_among(suffix, extensions));
	if (!strncmp(suffix, "_v", 2) && suffix[2] >= '1' && suffix[2] <= '9') {
		*version = suffix[2] - '0';
		suffix += 3;
	}
	return is_among(suffix, streams);
}

bool hfk_find_signature(const struct hfk_runtime *runtime, const char *symbol,
			struct hfk_signature *signature)
{
	unsigned long version;
	size_t i;

	for (i = 0; i < runtime->signature_count; i++) {
		const struct hfk_signature *row = &runtime->signatures[i];
		size_t length = strlen(row->name);

		if (strncmp(symbol, row->name, length) != 0 ||
		    !is_variant(row, symbol + length, &version))
			continue;
		*signature = *row;
		if (version != row->version && row->version != HFK_ANY_VERSION)
			*signature = (struct hfk_signature){ .name = row->name, .kind = row->kind };
		return true;
	}
	return false;
}

const struct hfk_runtime *hfk_find_function(const char *symbol, struct hfk_signature *signature)
{
	const struct hfk_runtime *runtime;

	for (runtime = hfk_runtimes; runtime < hfk_runtimes + hfk_runtime_count; runtime++)
		if (hfk_find_signature(runtime, symbol, signature))
			return runtime;
	return NULL;
}

struct gl_value {
	u32 first, last;
	u8 amount;
};

static u64 amount_of(const struct gl_value *values, u32 value)
{
	while (values->amount && (value < values->first || value > values->last))
		values++;
	return values->amount;
}

/* 0 if it is unknown. */
static u64 bytes_per_pixel(u32 format, u32 type)
{
	static const struct gl_value components[] = {
		{ 0x1901, 0x1906, 1 }, /* STENCIL_INDEX to ALPHA */
		{ 0x1907, 0x1907, 3 }, /* RGB */
		{ 0x1908, 0x1908, 4 }, /* RGBA */
		{ 0x1909, 0x1909, 1 }, /* LUMINANCE */
		{ 0x190a, 0x190a, 2 }, /* LUMINANCE_ALPHA */
		{ 0x80e0, 0x80e0, 3 }, /* BGR */
		{ 0x80e1, 0x80e1, 4 }, /* BGRA */
		{ 0x8227, 0x8228, 2 }, /* RG, RG_INTEGER */
		{ 0x8d94, 0x8d97, 1 }, /* RED_INTEGER to ALPHA_INTEGER */
		{ 0x8d98, 0x8d98, 3 }, /* RGB_INTEGER */
		{ 0x8d99, 0x8d99, 4 }, /* RGBA_INTEGER */
		{ 0 },
	};
	static const struct gl_value component_sizes[] = {
		{ 0x1400, 0x1401, 1 }, /* BYTE, UNSIGNED_BYTE */
		{ 0x1402, 0x1403, 2 }, /* SHORT, UNSIGNED_SHORT */
		{ 0x1404, 0x1406, 4 }, /* INT to FLOAT */
		{ 0x140b, 0x140b, 2 }, /* HALF_FLOAT */
		{ 0x8d61, 0x8d61, 2 }, /* HALF_FLOAT_OES */
		{ 0 },
	};
	static const struct gl_value packed_sizes[] = {
		{ 0x8033, 0x8034, 2 }, /* UNSIGNED_SHORT_4_4_4_4, _5_5_5_1 */
		{ 0x8035, 0x8036, 4 }, /* UNSIGNED_INT_8_8_8_8, _10_10_10_2 */
		{ 0x8363, 0x8366, 2 }, /* UNSIGNED_SHORT_5_6_5 to _1_5_5_5_REV */
		{ 0x8367, 0x8368, 4 }, /* UNSIGNED_INT_8_8_8_8_REV, _2_10_10_10_REV */
		{ 0x84fa, 0x84fa, 4 }, /* UNSIGNED_INT_24_8 */
		{ 0 },
	};

	return amount_of(packed_sizes, type) ?:
		       amount_of(components, format) * amount_of(component_sizes, type);
}

u64 hfk_call_bytes(const struct hfk_signature *signature, const __u64 values[HFK_CALL_VALUES])
{
	bool is_image = signature->size_rule == HFK_SIZE_PIXELS;
	u64 bytes = is_image ? bytes_per_pixel(values[0], values[1]) : 1;
	/* The upper half of an int's register is undefined. */
	u64 mask = signature->size_rule == HFK_SIZE_PRODUCT ? UINT64_MAX : UINT32_MAX;
	size_t i;

	if (!bytes || !signature->values[0].argument)
		return HFK_UNKNOWN;
	for (i = is_image ? 2 : 0; i < HFK_CALL_VALUES && signature->values[i].argument; i++)
		if (__builtin_mul_overflow(bytes, values[i] & mask, &bytes))
			return HFK_UNKNOWN;
	return bytes;
}
