// SPDX-License-Identifier: GPL-2.0
/* Which job is explained, and what is said when there is none. */
#include <unistd.h>

#include "support/explain_checks.h"

static struct hfk_job_choice at_time(u64 ns)
{
	return (struct hfk_job_choice){ .by_time = true, .time_ns = ns };
}

static void assert_refuses(struct hfk_job_choice choice, const char *words)
{
	write_scene();
	assert_int_equal(read_explanation(choice, HFK_FORMAT_TEXT), -1);
	assert_string_equal(scene.text, "");
	assert_true(contains(hfk_last_error(), words));
	assert_true(contains(hfk_last_error(), "; "));
}

/* Two stalls that overlap, and later a healthy job. */
static void three_jobs(void)
{
	faults(APP, 1004, 1100);
	job(APP, 1100, 1);
	faults(OTHER, 1050, 1300);
	job(OTHER, 1300, 2);
	job(APP, 2000, 3);
	happens(APP, HFK_RECORD_EXIT, 3000);
}

static void assert_chooses(u64 time, u64 seqno, const char *words)
{
	explain(at_time(time));
	assert_int_equal(number_at("/job/seqno"), seqno);
	assert_says(words);
}

static void chooses_by_time(void **state)
{
	three_jobs();
	assert_chooses(MS(1020), 1, "This job was in progress at 1.020 s into the capture.");
	assert_chooses(MS(1060), 2, "Of 2 jobs in progress at 1.060 s");
	assert_chooses(MS(1600), 2, "app 101 went 900 ms without");
	assert_chooses(MS(1700), 3, "The nearest job is 1:3.");
	assert_chooses(AT(1020), 1, "in progress at 101.020 s on CLOCK_MONOTONIC");
	/* As the report prints the first job's begin, and a time that was meant exactly. */
	assert_chooses(MS(1000), 1, "was in progress at 1.000 s");
	assert_chooses(MS(1001), 1, "This is the nearest.");
}

static void time_that_fits_both_clocks(void **state)
{
	job(APP, 1000, 1);
	job(APP, 101000, 2);
	happens(APP, HFK_RECORD_EXIT, 102000);
	assert_chooses(AT(1000), 2, "into the capture");
	assert_chooses(AT(1000.5), 1, "on CLOCK_MONOTONIC");
}

static void jobs_with_one_name(void **state)
{
	job(APP, 1, 1);
	faults(APP, 3, 9);
	job(APP, 10, 1);
	job(APP, 100, 1);
	explain(named(1));
	assert_int_equal(number_at("/job/submit_ns"), AT(10));
	assert_says("Of 3 jobs with these numbers");
	explain(at_time(MS(100.5)));
	assert_int_equal(number_at("/job/submit_ns"), AT(100));
}

static void refuses_what_is_not_there(void **state)
{
	submits(APP, 1, 1);
	signals(IRQ, 2, 2);
	job(KWORKER, 3, 3);
	assert_refuses(named(1), "1:1 did not finish");
	assert_refuses(named(2), "1:2 was submitted before the capture");
	assert_refuses(named(3), "1:3 is a driver's own fence");
	assert_refuses(named(4), "1:4 is not in the capture");
	assert_refuses(at_time(MS(2)), "no finished job");
	assert_refuses(at_time(MS(5)), "up to 0.004 s, or from 100.000 to 100.004 s");
	assert_refuses(at_time(UINT64_MAX), "is outside");
}

static void refuses_a_pipe(void **state)
{
	struct hfk_job_choice choice = { .size = sizeof(choice) };
	int ends[2];

	assert_false(pipe(ends));
	assert_int_equal(hfk_print_explanation(ends[0], "pipe", &choice, HFK_FORMAT_TEXT, stdout),
			 -1);
	assert_true(contains(hfk_last_error(), "cannot be read twice"));
	close(ends[0]);
	close(ends[1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(chooses_by_time),	SCENE_TEST(time_that_fits_both_clocks),
		SCENE_TEST(jobs_with_one_name), SCENE_TEST(refuses_what_is_not_there),
		SCENE_TEST(refuses_a_pipe),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
