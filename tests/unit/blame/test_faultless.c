// SPDX-License-Identifier: GPL-2.0
/* Paging that takes no fault: in reads, for drivers' own buffers, and in munmap and fork. */
#include "support/scene.h"

#define MIB (UINT64_C(1) << 20)

static const char *cause_at(const char *cause, const char *key)
{
	size_t i;

	for (i = 0; i < count_at("/stalls/0/causes"); i++)
		if (!strcmp(string_at("/stalls/0/causes/%zu/cause", i), cause))
			return string_at("/stalls/0/causes/%zu/%s", i, key);
	fail_msg("no %s was charged", cause);
	return NULL;
}

static u64 number_for(const char *cause, const char *key)
{
	return strtoull(cause_at(cause, key) ?: "0", NULL, 10);
}

static void name_file(const char *name, u64 size)
{
	name_buffer(MODEL, name, HFK_MAPPING_FILE);
	scene.buffers[MODEL]->start = 0;
	scene.buffers[MODEL]->end = size;
}

static struct hfk_paging *reads(double begin, double end, u64 offset)
{
	struct hfk_paging *paging = calls(APP, begin, end, HFK_CAUSE_FILE_READ);

	paging->mapping = scene.buffers[MODEL];
	paging->via = HFK_VIA_READ;
	paging->address = offset;
	paging->length = MIB;
	return paging;
}

static void in_driver(double begin, double end, u8 cause, u64 bytes)
{
	struct hfk_paging *paging = calls(APP, begin, end, cause);

	paging->via = HFK_VIA_DRIVER;
	paging->bytes = bytes;
}

static void read_names_its_file_and_offset(void **state)
{
	name_file("/data/model.pt", 64 * MIB);
	blocks(APP, 1, 29, IRQ);
	reads(0, 30, 8 * MIB);
	reads(31, 41, 9 * MIB);
	job(APP, 42, 1);
	report();
	assert_ms(number_for("file-read", "ns"), 40);
	assert_string_equal(cause_at("file-read", "via"), "read");
	assert_string_equal(cause_at("file-read", "mapping"), "/data/model.pt");
	assert_null(cause_at("file-read", "address"));
	assert_int_equal(number_for("file-read", "offset"), 8 * MIB);
	assert_int_equal(number_for("file-read", "faults"), 0);
	assert_false(true_at("/findings/0/refault"));
	/* That was the advice for a mapped file, and only moves the time into the read. */
	assert_null(strstr(string_at("/findings/0/advice"), "read() it"));
}

static void refault_is_a_finding_of_its_own(void **state)
{
	name_file("/data/model.pt", 64 * MIB);
	reads(0, 10, 0);
	reads(11, 41, 0)->detail = HFK_READ_REFAULT;
	job(APP, 42, 1);
	report();
	assert_int_equal(count_at("/findings"), 2);
	assert_true(true_at("/findings/0/refault"));
	assert_ms(number_at("/findings/0/ns"), 30);
	assert_string_equal(string_at("/findings/0/remedies/0/id"), "protect-memory");
	assert_true(
		contains(string_at("/findings/0/remedies/1/text"), "reading ahead does not help"));
	assert_false(true_at("/findings/1/refault"));
}

/* hfkmod sees only that the thread waits for I/O, and is in read(). */
static void wait_for_the_buffer_of_a_read_is_not_the_file_s(void **state)
{
	name_file("/data/model.pt", 64 * MIB);
	reads(1, 9, 0);
	faults(APP, 0, 10);
	job(APP, 11, 1);
	scene.paging_ns = MS(10);
	report();
	assert_int_equal(count_at("/stalls/0/causes"), 1);
	assert_ms(number_for("swap-in", "ns"), 10);
	assert_string_equal(cause_at("swap-in", "mapping"), "[anon]");
}

static void start_up_covers_scripts_but_no_data(void **state)
{
	happens(APP, HFK_RECORD_EXEC, 0);
	name_file("/app/train.py", 4096);
	reads(1, 4, 0);
	calls(APP, 5, 7, HFK_CAUSE_UNMAP);
	calls(APP, 8, 9, HFK_CAUSE_FORK);
	in_driver(10, 14, HFK_CAUSE_BUFFER_ALLOC, MIB);
	name_file("/data/model.pt", 64 * MIB);
	reads(15, 35, 0);
	job(APP, 36, 1);
	report();
	assert_ms(charged(1), 20);
	assert_ms(number_at("/capture/startup_ns"), 10);
}

static void driver_s_work_is_shared_among_its_causes(void **state)
{
	calls(APP, 2, 4, HFK_CAUSE_RECLAIM);
	in_driver(5, 6, HFK_CAUSE_BUFFER_MOVE, 0);
	in_driver(1, 11, HFK_CAUSE_SWAP_OUT, 16 * MIB);
	in_driver(12, 15, HFK_CAUSE_SWAP_IN, MIB);
	in_driver(16, 20, HFK_CAUSE_SWAP_IN, 2 * MIB);
	in_driver(0, 25, HFK_CAUSE_BUFFER_ALLOC, 8 * MIB);
	job(APP, 26, 1);
	scene.paging_ns = MS(25);
	report();
	assert_int_equal(count_at("/stalls/0/causes"), 3);
	assert_ms(number_for("swap-out", "ns"), 10);
	assert_int_equal(number_for("swap-out", "bytes"), 16 * MIB);
	assert_ms(number_for("swap-in", "ns"), 7);
	assert_int_equal(number_for("swap-in", "bytes"), 3 * MIB);
	assert_ms(number_for("buffer-alloc", "ns"), 8);
	assert_int_equal(number_for("buffer-alloc", "bytes"), 8 * MIB);
	assert_null(cause_at("buffer-alloc", "address"));
	assert_true(contains(string_at("/findings/0/summary"), "16 MiB"));
	assert_true(contains(string_at("/findings/0/advice"), "ttm.pages_limit"));
}

static void wait_for_an_eviction_is_no_time_to_spare(void **state)
{
	faults(APP, 0, 5);
	sleeps(APP, 6, 26, IRQ);
	in_driver(6, 26, HFK_CAUSE_BUFFER_MOVE, 0);
	job(APP, 27, 1);
	report();
	assert_ms(charged(1), 25);
	assert_ms(number_for("buffer-move", "ns"), 20);
}

static void page_from_the_gpu_is_not_blamed_on_compaction(void **state)
{
	faults_in(APP, 0, 5, HFK_CAUSE_DEVICE_MIGRATION, ANON);
	calls(APP, 6, 9, HFK_CAUSE_INVALIDATION)->detail = HFK_REASON_DEVICE_MIGRATION;
	job(APP, 10, 1);
	report();
	assert_string_equal(cause_at("invalidation", "reason"), "device-migration");
	assert_string_equal(string_at("/findings/0/cause"), "device-migration");
	assert_true(contains(string_at("/findings/0/advice"), "Prefetch"));
	assert_true(contains(string_at("/findings/1/advice"), "Prefetch"));
	assert_silent_on("compact");
}

static void older_capture_says_what_it_cannot_hold(void **state)
{
	assert_false(hfk_capture_note(&scene.capture, HFK_FACT_SOURCES, "paging fences"));
	job(APP, 1, 1);
	report();
	assert_true(has_blind_spot("paging in read calls"));
	new_scene();
	assert_false(hfk_capture_note(&scene.capture, HFK_FACT_SOURCES, "paging fences reads"));
	job(APP, 1, 1);
	report();
	assert_false(has_blind_spot("paging in read calls"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(read_names_its_file_and_offset),
		SCENE_TEST(refault_is_a_finding_of_its_own),
		SCENE_TEST(wait_for_the_buffer_of_a_read_is_not_the_file_s),
		SCENE_TEST(start_up_covers_scripts_but_no_data),
		SCENE_TEST(driver_s_work_is_shared_among_its_causes),
		SCENE_TEST(wait_for_an_eviction_is_no_time_to_spare),
		SCENE_TEST(page_from_the_gpu_is_not_blamed_on_compaction),
		SCENE_TEST(older_capture_says_what_it_cannot_hold),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
