// SPDX-License-Identifier: GPL-2.0
/* Finding functions in files, and what the runtimes' symbols mean. */
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include "elf/functions.h"
#include "event/runtimes.h"

#include "support/scene.h"

struct wanted {
	const char *name;
	struct hfk_function function;
	size_t visits;
};

static int keep_wanted_function(void *owner, const struct hfk_function *function)
{
	struct wanted *wanted = owner;

	wanted->visits++;
	if (!strcmp(function->name, wanted->name))
		wanted->function = *function;
	return 0;
}

static int search(int fd, struct wanted *wanted, unsigned int flags)
{
	return hfk_each_function(
		fd, &(struct hfk_function_search){ keep_wanted_function, wanted, flags });
}

static int open_file_of(void *address)
{
	Dl_info info;

	assert_true(dladdr(address, &info));
	return open(info.dli_fname, O_RDONLY | O_CLOEXEC);
}

static void assert_code_at(int fd, u64 offset, const void *code)
{
	u8 bytes[24];

	assert_int_equal(pread(fd, bytes, sizeof(bytes), (off_t)offset), sizeof(bytes));
	assert_memory_equal(bytes, code, sizeof(bytes));
}

static void finds_what_the_loader_does(void **state)
{
	void *code = dlsym(RTLD_DEFAULT, "getppid");
	struct wanted plain = { .name = "getppid" }, indirect = { .name = "strlen" };
	int fd = open_file_of(code);

	assert_false(search(fd, &plain, 0) || search(fd, &indirect, 0));
	assert_code_at(fd, plain.function.offset, code);
	assert_true(hfk_is_safe_to_probe(fd, &plain.function));
	assert_true(indirect.function.offset);
	assert_false(hfk_is_safe_to_probe(fd, &indirect.function));
	close(fd);
}

static void finds_local_functions_on_request(void **state)
{
	int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	struct wanted wanted = { .name = "keep_wanted_function" };

	assert_false(search(fd, &wanted, 0));
	assert_false(wanted.function.offset);
	assert_false(search(fd, &wanted, HFK_WITH_LOCAL_FUNCTIONS));
	assert_code_at(fd, wanted.function.offset, keep_wanted_function);
	close(fd);
}

static void survives_damaged_files(void **state)
{
	static u8 whole[1 << 18], damaged[sizeof(whole)];
	int fd = open_file_of(dlsym(RTLD_DEFAULT, "_cmocka_run_group_tests"));
	size_t size = read(fd, whole, sizeof(whole)), visits = 0, round, i;
	const Elf64_Ehdr *header = (const void *)whole;
	u64 seed = 1;

	close(fd);
	assert_in_range(size, header->e_shoff + 1, sizeof(whole) - 1);
	for (round = 0; round < 1000; round++) {
		/* The header, the first tables, or the sections' headers. */
		const size_t begins[] = { 0, 0, header->e_shoff }, ends[] = { 64, 8192, size };
		struct wanted wanted = { .name = "" };
		size_t part = round % 3;

		memcpy(damaged, whole, size);
		for (i = 0; i < (ends[part] - begins[part]) / 64; i++)
			damaged[begins[part] + next_random(&seed) % (ends[part] - begins[part])] =
				next_random(&seed);
		write_bytes(damaged, round % 10 ? size : next_random(&seed) % size);
		assert_in_range(search(scene.fd, &wanted, UINT32_MAX), 0, 1);
		visits += wanted.visits;
	}
	assert_true(visits > 10000);
}

static u64 bytes_of(const char *file, const char *symbol, const __u64 values[HFK_CALL_VALUES])
{
	struct hfk_signature signature;

	return hfk_find_signature(hfk_runtime_of(file), symbol, &signature) ?
		       hfk_call_bytes(&signature, values) :
		       0;
}

static void knows_the_variants(void **state)
{
	const __u64 sizes[HFK_CALL_VALUES] = { 3, 5, 7 }, huge[HFK_CALL_VALUES] = { 3, 1ULL << 63 };
	/* RGBA and UNSIGNED_SHORT, with rubbish above the ints. */
	const __u64 pixels[HFK_CALL_VALUES] = { 0x1908, 0x1403, 0xff00000010, 2, 9 };

	assert_int_equal(bytes_of("libcuda.so.1", "cuMemcpyHtoDAsync_v2_ptsz", sizes), 3);
	assert_int_equal(bytes_of("libcuda.so.1", "cuMemcpy3D_v2", sizes), 105);
	assert_int_equal(bytes_of("libcuda.so.1", "cuMemcpy2D_v2", huge), HFK_UNKNOWN);
	assert_int_equal(bytes_of("libcuda.so.1", "cuMemcpyHtoD", sizes), HFK_UNKNOWN);
	assert_int_equal(bytes_of("libcuda.so.1", "cuMemcpyHtoD_v3", sizes), HFK_UNKNOWN);
	assert_int_equal(bytes_of("libcuda.so.1", "cuMemcpyDtoD_v2", sizes), 0);
	assert_int_equal(bytes_of("libamdhip64-1a2b.so.6", "hipMemcpy2D_spt", sizes), 15);
	assert_int_equal(bytes_of("libGL.so.1", "glTexSubImage2DEXT", pixels), 8 * 16 * 2);
	assert_int_equal(bytes_of("libGL.so.1", "glTexSubImage2D", sizes), HFK_UNKNOWN);
	assert_int_equal(bytes_of("libGL.so.1", "glTextureSubImage2DEXT", pixels), 0);
	assert_null(hfk_runtime_of("libcudart.so.12"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(finds_what_the_loader_does),
		SCENE_TEST(finds_local_functions_on_request),
		SCENE_TEST(survives_damaged_files),
		SCENE_TEST(knows_the_variants),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
