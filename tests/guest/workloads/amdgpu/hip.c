// SPDX-License-Identifier: GPL-2.0
/* The cases on the real HIP and ROCr. HIP_LIBRARY names the library. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "case.h"

enum direction {
	TO_DEVICE = 1,
	TO_HOST = 2
};

static int (*hip_malloc)(void **device, size_t size);
static int (*hip_memcpy)(void *to, const void *from, size_t size, enum direction direction);
static int (*hip_host_register)(void *host, size_t size, unsigned int flags);
static void *device;

static void open_hip(const struct buffer *buffer)
{
	void *library = dlopen(getenv("HIP_LIBRARY"), RTLD_NOW);

	REQUIRE(library);
	hip_malloc = dlsym(library, "hipMalloc");
	hip_memcpy = dlsym(library, "hipMemcpy");
	hip_host_register = dlsym(library, "hipHostRegister");
	REQUIRE(!hip_malloc(&device, buffer->size));
	REQUIRE(!hip_memcpy(device, buffer->bytes, buffer->size, TO_DEVICE));
}

static void time_upload(const char *role, const struct buffer *buffer)
{
	struct truth truth;

	begin_role(&truth);
	REQUIRE(!hip_memcpy(device, buffer->bytes, buffer->size, TO_DEVICE));
	end_role(&truth, role, buffer);
}

static void check_device(size_t size)
{
	struct buffer back = make_buffer("warm", size);

	REQUIRE(!hip_memcpy(back.bytes, device, size, TO_HOST));
	check_pattern(back.bytes, size);
}

static void pageable(void)
{
	struct buffer warm = make_buffer("warm", 4 * MIB), swapped = map_anonymous(warm.size);
	unsigned int i;

	write_pattern(&swapped);
	open_hip(&warm);
	for (i = 0; i < CONTROLS; i++)
		time_upload("control", &warm);
	swap_out(&swapped);
	time_upload("sick", &swapped);
	check_device(swapped.size);
}

static void *discard_during_upload(void *buffer)
{
	struct truth truth;

	sleep_ms(100);
	begin_role(&truth);
	discard(buffer);
	end_role(&truth, "invalidator", buffer);
	return NULL;
}

static void time_upload_and_discard(const char *role, const struct buffer *source,
				    struct buffer *victim)
{
	pthread_t thread = start_small_thread(discard_during_upload, victim);

	time_upload(role, source);
	pthread_join(thread, NULL);
}

/* Another thread discards a buffer that the copy does not use. That stops all of the queues. */
static void registered(void)
{
	struct buffer source = map_anonymous(32 * MIB),
		      unknown = make_buffer("untouched", 64 * MIB);
	struct buffer known = make_buffer("warm", unknown.size);
	unsigned int i;

	write_pattern(&source);
	open_hip(&source);
	REQUIRE(!hip_host_register(source.bytes, source.size, 0));
	REQUIRE(!hip_host_register(known.bytes, known.size, 0));
	REQUIRE(!hip_memcpy(device, source.bytes, source.size, TO_DEVICE));
	for (i = 0; i < CONTROLS; i++) {
		touch(&unknown);
		time_upload_and_discard("control", &source, &unknown);
	}
	time_upload_and_discard("sick", &source, &known);
	check_device(source.size);
}

const struct test_case hip_cases[] = {
	{ "hip-pageable", pageable },
	{ "hip-registered", registered },
	{ 0 },
};
