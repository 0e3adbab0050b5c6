// SPDX-License-Identifier: GPL-2.0
/* Filters choose what is shown, and change no blame. diff compares by names. */
#include <unistd.h>

#include "support/call_events.h"

static FILE *open_text(size_t *length)
{
	free(scene.text);
	assert_int_equal(lseek(scene.fd, 0, SEEK_SET), 0);
	return open_memstream(&scene.text, length);
}

static void close_json(FILE *out)
{
	assert_false(fclose(out));
	json_object_put(scene.json);
	scene.json = json_tokener_parse(scene.text);
	assert_non_null(scene.json);
}

static void report_with(struct hfk_read_options options)
{
	struct hfk_report *report;
	size_t length;
	FILE *out = open_text(&length);

	options.size = sizeof(options);
	report = hfk_report_read_with(scene.fd, "scene.hfk", &options);
	assert_non_null(report);
	assert_false(hfk_report_print(report, HFK_FORMAT_JSON, out));
	hfk_report_free(report);
	close_json(out);
}

static void events_with(struct hfk_read_options options)
{
	size_t length;
	FILE *out = open_text(&length);

	options.size = sizeof(options);
	assert_false(hfk_print_events_with(scene.fd, "scene.hfk", &options, out));
	assert_false(fclose(out));
}

/* APP stalls for 100 ms on one ring, OTHER for 40 ms on another, and LOADER pages for nobody. */
static void two_stalls(void)
{
	use_ring("first", "gfx");
	faults(APP, 1000, 1100);
	job(APP, 1100, 1);
	use_ring("second", "dma");
	faults(OTHER, 2000, 2040);
	job(OTHER, 2040, 2);
	faults(LOADER, 3000, 3007);
	write_scene();
}

static void assert_only(u64 seqno, double ms)
{
	assert_int_equal(count_at("/stalls"), 1);
	assert_int_equal(count_at("/findings"), 1);
	assert_int_equal(count_at("/rings"), 1);
	assert_ms(charged(seqno), ms);
	assert_ms(number_at("/capture/charged_ns"), ms);
	assert_int_equal(number_at("/capture/watched_jobs"), 1);
	assert_ms(number_at("/capture/uncharged_ns"), 7);
	assert_true(has_blind_spot("Only the jobs"));
}

static void by_process_driver_and_ring(void **state)
{
	char pid[16];

	two_stalls();
	snprintf(pid, sizeof(pid), "%u", scene.tasks[OTHER]->pid);
	report_with((struct hfk_read_options){ .process = scene.tasks[APP]->process_comm });
	assert_only(1, 100);
	report_with((struct hfk_read_options){ .process = pid });
	assert_only(2, 40);
	report_with((struct hfk_read_options){ .driver = "second" });
	assert_only(2, 40);
	report_with((struct hfk_read_options){ .ring = "gfx" });
	assert_only(1, 100);
	report_with((struct hfk_read_options){ .ring = "gfx", .driver = "second" });
	assert_int_equal(number_at("/capture/watched_jobs"), 0);
}

/* A stall begins with its paging, long before its fence, and is never cut. */
static void by_time(void **state)
{
	two_stalls();
	report_with((struct hfk_read_options){ .from_ns = MS(1010), .to_ns = MS(1020) });
	assert_only(1, 100);
	report_with((struct hfk_read_options){ .from_ns = MS(1102) });
	assert_only(2, 40);
}

static void events_follow_a_fence_into_interrupts(void **state)
{
	two_stalls();
	events_with((struct hfk_read_options){ .process = scene.tasks[OTHER]->process_comm });
	assert_says("102.041000000");
	assert_says("ns=40000000");
	assert_silent_on("101.10");
	events_with((struct hfk_read_options){ .ring = "gfx" });
	assert_says("101.101000000");
	assert_silent_on("paging");
	assert_silent_on("102.04");
	events_with((struct hfk_read_options){ .from_ns = MS(2500) });
	assert_says("ns=7000000");
	assert_silent_on("fence-");
}

static void newer_options_are_refused(void **state)
{
	struct {
		struct hfk_read_options known;
		u64 later;
	} options = { .known.size = sizeof(options), .later = 1 };

	two_stalls();
	assert_null(hfk_report_read_with(scene.fd, "scene.hfk", &options.known));
	assert_true(contains(hfk_last_error(), "upgrade"));
}

static void diff_with(int before, enum hfk_format format)
{
	size_t length;
	FILE *out = open_text(&length);

	assert_int_equal(lseek(before, 0, SEEK_SET), 0);
	assert_false(hfk_print_diff(before, "before", scene.fd, "after", format, out));
	if (format == HFK_FORMAT_JSON)
		close_json(out);
	else
		assert_false(fclose(out));
}

/* With @moves, the time of the paging goes into the program's start-up. */
static int loads(double paging_ms, bool moves)
{
	new_scene();
	happens(APP, HFK_RECORD_EXEC, 0);
	faults_in(APP, 10, 10 + paging_ms, moves ? HFK_CAUSE_FIRST_TOUCH : HFK_CAUSE_SWAP_IN, ANON);
	job(APP, 100 + paging_ms, 1);
	write_scene();
	return dup(scene.fd);
}

static void diff_reports_no_cure_where_time_moved(void **state)
{
	int before = loads(3000, false);

	close(loads(3000, true));
	diff_with(before, HFK_FORMAT_JSON);
	assert_string_equal(string_at("/outcome/paging"), "fell");
	assert_false(true_at("/outcome/cured"));
	assert_ms(number_at("/after/wall_ns"), 3101);
	diff_with(before, HFK_FORMAT_TEXT);
	assert_says("The change saved no time");

	close(loads(100, false));
	diff_with(before, HFK_FORMAT_TEXT);
	assert_says("The change worked.");
	close(before);
}

static int run_of(unsigned int jobs, double paging_ms)
{
	unsigned int i;

	new_scene();
	scene.tasks[APP]->pid += jobs;
	for (i = 1; i <= jobs; i++) {
		faults(APP, i * 1000 - paging_ms, i * 1000);
		job(APP, i * 1000, i);
	}
	write_scene();
	return dup(scene.fd);
}

static void diff_is_per_job_and_by_name(void **state)
{
	int before = run_of(2, 100), after = run_of(10, 30);

	diff_with(before, HFK_FORMAT_JSON);
	assert_int_equal(count_at("/changes"), 1);
	assert_string_equal(string_at("/changes/0/cause"), "swap-in");
	assert_ms(number_at("/changes/0/before/ns_per_job"), 100);
	assert_ms(number_at("/changes/0/after/ns_per_job"), 30);
	assert_ms(number_at("/changes/0/after/ns"), 300);
	diff_with(before, HFK_FORMAT_TEXT);
	assert_says("Paging per job fell from 100 ms to 30 ms");

	close(run_of(3, 100));
	diff_with(after, HFK_FORMAT_TEXT);
	assert_says("rose from 30 ms to 100 ms");
	diff_with(before, HFK_FORMAT_TEXT);
	assert_says("stayed about the same");

	/* A run that did no work is no cure. */
	close(run_of(0, 0));
	diff_with(before, HFK_FORMAT_TEXT);
	assert_says("cannot be compared");
	diff_with(before, HFK_FORMAT_JSON);
	assert_null(json_at("/after/ns_per_job"));
	close(before);
	close(after);
}

static void long_call_in_a_long_capture(void **state)
{
	int i;

	for (i = 0; i < 1000000; i++)
		faults(OTHER, i * 0.1, i * 0.1 + 0.01);
	call(5000, 95000, COPY, HFK_CALL_COPY);
	faults(APP, 94000, 94500);
	write_scene();
	report_with((struct hfk_read_options){ .to_ns = MS(6000) });
	assert_ms(number_at("/stalls/0/paging_ns"), 500);
	assert_false(has_blind_spot("unjudged"));
	report_with((struct hfk_read_options){ .from_ns = MS(94000) });
	assert_true(has_blind_spot("1 job began before that part"));
	assert_string_equal(string_at("/verdict/state"), "unknown");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(by_process_driver_and_ring),
		SCENE_TEST(by_time),
		SCENE_TEST(events_follow_a_fence_into_interrupts),
		SCENE_TEST(newer_options_are_refused),
		SCENE_TEST(diff_is_per_job_and_by_name),
		SCENE_TEST(diff_reports_no_cure_where_time_moved),
		SCENE_TEST(long_call_in_a_long_capture),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
