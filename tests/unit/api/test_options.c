// SPDX-License-Identifier: GPL-2.0
/* Each public structure of options, as a caller of an older or a newer release would pass it. */
#include <stdio.h>
#include <unistd.h>

#include "hfk/monitor.h"

#include "support/scene.h"

#define TAIL 16

/* Each returns whether the library took the options. */
static bool try_record(const void *options)
{
	/* No recording starts, since the output is no file. */
	assert_null(hfk_recorder_start(options, -1));
	return !strstr(hfk_last_error(), "options");
}

static bool try_read(const void *options)
{
	struct hfk_report *report = hfk_report_read_with(scene.fd, "scene", options);
	bool is_taken = report;

	hfk_report_free(report);
	return is_taken;
}

static bool try_choice(const void *choice)
{
	FILE *out = tmpfile();
	int result = hfk_print_explanation(scene.fd, "scene", choice, HFK_FORMAT_TEXT, out);

	fclose(out);
	return !result;
}

static bool try_monitor(const void *options)
{
	struct hfk_monitor *monitor = hfk_monitor_replay(options, scene.fd, "scene");
	bool is_taken = monitor;

	hfk_monitor_free(monitor);
	return is_taken;
}

static bool try_flight(const void *options)
{
	const struct hfk_monitor_options plain = { .size = sizeof(plain) };
	struct hfk_monitor *monitor = hfk_monitor_replay(&plain, scene.fd, "scene");
	int result;

	assert_non_null(monitor);
	result = hfk_monitor_keep_captures(monitor, options);
	hfk_monitor_free(monitor);
	return !result;
}

/* The copy has exactly @size bytes, so the sanitizer sees a read past its end. */
static bool try_resized(bool (*try)(const void *), const void *options, size_t size, u8 last_byte)
{
	u8 *copy = calloc(1, size);
	bool is_taken;

	memcpy(copy, options, min_u64(size, *(const size_t *)options));
	memcpy(copy, &size, sizeof(size));
	copy[size - 1] |= last_byte;
	assert_false(lseek(scene.fd, 0, SEEK_SET));
	is_taken = try(copy);
	free(copy);
	return is_taken;
}

static void check_sizes(bool (*try)(const void *), const void *options, size_t first_size,
			const char *if_short)
{
	size_t own_size = *(const size_t *)options, size;

	job(APP, 10, 1);
	write_scene();
	for (size = sizeof(size); size < first_size; size += sizeof(u32)) {
		assert_false(try_resized(try, options, size, 0));
		assert_true(contains(hfk_last_error(), if_short));
	}
	for (size = first_size; size <= own_size + TAIL; size += sizeof(u32))
		assert_true(try_resized(try, options, size, 0));
	for (size = own_size + 1; size <= own_size + TAIL; size += TAIL - 1) {
		assert_false(try_resized(try, options, size, 1));
		assert_true(contains(hfk_last_error(), "lacks one of these options; upgrade it"));
	}
}

/* The first sizes are those of 64-bit callers. */
static void record_options(void **state)
{
	const struct hfk_record_options options = { .size = sizeof(options),
						    .watch = HFK_WATCH_CHOSEN };

	check_sizes(try_record, &options, 32, "invalid hfk_record_options; set its size, and zero");
}

static void read_options(void **state)
{
	const struct hfk_read_options options = { .size = sizeof(options) };

	check_sizes(try_read, &options, 56, "invalid hfk_read_options; set its size, and zero");
}

static void job_choice(void **state)
{
	const struct hfk_job_choice choice = { .size = sizeof(choice),
					       .time_ns = MS(10.5),
					       .by_time = true };

	check_sizes(try_choice, &choice, 40, "invalid hfk_job_choice; set its size, and zero");
}

static void monitor_options(void **state)
{
	const struct hfk_monitor_options options = { .size = sizeof(options) };

	check_sizes(try_monitor, &options, 24,
		    "invalid hfk_monitor_options; set its size, and zero");
}

static void flight_options(void **state)
{
	char folder[] = "/tmp/hfk-options-XXXXXX";
	const struct hfk_flight_options options = { .size = sizeof(options),
						    .folder = mkdtemp(folder),
						    .trigger_ns = UINT64_MAX,
						    .quota = 1 << 20 };

	check_sizes(try_flight, &options, 72, "invalid hfk_flight_options; set its size and its");
	assert_false(rmdir(folder));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(record_options),  SCENE_TEST(read_options),	 SCENE_TEST(job_choice),
		SCENE_TEST(monitor_options), SCENE_TEST(flight_options),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
