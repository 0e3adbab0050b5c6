// SPDX-License-Identifier: GPL-2.0
/* The reasons for the time between two jobs. */
#include "support/explain_checks.h"

/* The part of that kind in the longest gap, which must last so long. Returns the thread behind it. */
static const char *part(const char *kind, double ms)
{
	u64 sum = 0;
	size_t i;

	report();
	for (i = 0; i < count_at("/gaps/0/parts"); i++)
		sum += number_at("/gaps/0/parts/%zu/ns", i);
	assert_int_equal(sum, number_at("/gaps/0/end_ns") - number_at("/gaps/0/begin_ns"));
	for (i = 0; strcmp(string_at("/gaps/0/parts/%zu/kind", i), kind) != 0; i++)
		continue;
	assert_in_range(number_at("/gaps/0/parts/%zu/ns", i), MS(ms * 0.999), MS(ms * 1.001));
	return json_at("/gaps/0/parts/%zu/by", i) ? string_at("/gaps/0/parts/%zu/by/thread", i) :
						    "";
}

static void gap_of_a_second(void)
{
	job(APP, 0, 1);
	job(APP, 1000, 2);
}

static void own_time(void **state)
{
	gap_of_a_second();
	faults_in(APP, 10, 110, HFK_CAUSE_FILE_READ, MODEL);
	blocks(APP, 20, 100, IRQ);
	blocks(APP, 200, 400, KWORKER);
	sleeps(APP, 410, 460, IRQ);
	sleeps(APP, 500, 800, UNWATCHED);
	assert_string_equal(part("paging", 100), "");
	assert_string_equal(part("io", 200), "");
	assert_string_equal(part("sleep", 50), "");
	assert_string_equal(part("unwatched", 300), "stranger");
	assert_string_equal(part("running", 350), "");
	assert_true(has_blind_spot("stranger 106, which was not watched. Record with --all"));
}

static void wait_for_a_cpu(void **state)
{
	gap_of_a_second();
	happens(APP, HFK_RECORD_PREEMPT, 100);
	happens(UNWATCHED, HFK_RECORD_RUN, 100);
	happens(KWORKER, HFK_RECORD_PREEMPT, 700);
	happens(APP, HFK_RECORD_RUN, 700);
	assert_string_equal(part("cpu-wait", 600), "stranger");
	show(REPORT_TEXT);
	assert_says("600 ms waiting for a CPU, which stranger 106 had");
}

static void cpu_quota(void **state)
{
	strcpy(scene.tasks[APP]->cgroup, "/job");
	gap_of_a_second();
	happens(APP, HFK_RECORD_PREEMPT, 100)->flags |= HFK_CONTEXT_THROTTLED;
	happens(APP, HFK_RECORD_RUN, 900);
	part("cpu-quota", 800);
	assert_string_equal(string_at("/gaps/0/parts/0/cgroup"), "/job");
}

static void wait_for_the_device(void **state)
{
	submits(APP, 0, 1);
	signals(IRQ, 900, 1);
	sleeps(APP, 100, 900, IRQ);
	job(APP, 1000, 2);
	part("device", 800);
}

static void holder_of_a_lock(void **state)
{
	gap_of_a_second();
	happens(APP, HFK_RECORD_SLEEP, 100)->flags |= HFK_CONTEXT_MUTEX;
	faults(WORKER, 50, 200);
	wakes(WORKER, 900, APP);
	assert_string_equal(part("lock", 700), "worker");
	assert_string_equal(part("paging", 100), "worker");
}

static void thread_that_polls_holds_no_lock(void **state)
{
	gap_of_a_second();
	sleeps(APP, 100, 900, WORKER);
	sleeps(WORKER, 200, 400, IRQ);
	sleeps(WORKER, 400, 600, IRQ);
	sleeps(WORKER, 600, 800, IRQ);
	assert_string_equal(part("sleep", 600), "worker");
}

static void path_through_two_threads(void **state)
{
	gap_of_a_second();
	forks(APP, 100, CHILD);
	sleeps(APP, 100, 900, CHILD);
	happens(CHILD, HFK_RECORD_RUN, 100);
	sleeps(CHILD, 200, 800, OTHER);
	blocks(OTHER, 0, 750, IRQ);
	assert_string_equal(part("io", 550), "other");
}

static void more_steps_than_are_kept(void **state)
{
	int i;

	job(APP, 0, 1);
	for (i = 0; i < 20000; i++) {
		blocks(APP, i + 0.1, i + 0.35, IRQ);
		faults(APP, i + 0.4, i + 0.9);
	}
	job(APP, 20000, 2);
	part("paging", 10000);
	part("io", 5000);
}

static void explain_at_a_time_in_a_gap(void **state)
{
	gap_of_a_second();
	blocks(APP, 100, 900, IRQ);
	explain((struct hfk_job_choice){ .time_ns = MS(500), .by_time = true });
	assert_says("app 101 went 1,000 ms without");
	assert_says("800 ms  80%  waiting for I/O");
	assert_string_equal(string_at("/gap/parts/0/kind"), "io");
}

static void own_breakpoint(void **state)
{
	gap_of_a_second();
	happens(APP, HFK_RECORD_BLOCK, 100)->flags |= HFK_CONTEXT_TRACER;
	faults(WORKER, 50, 690);
	wakes(WORKER, 700, APP);
	happens(APP, HFK_RECORD_RUN, 700);
	part("tracer", 600);
	assert_int_equal(count_at("/stalls"), 0);
	assert_int_equal(count_at("/findings"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(own_time),
		SCENE_TEST(wait_for_a_cpu),
		SCENE_TEST(cpu_quota),
		SCENE_TEST(wait_for_the_device),
		SCENE_TEST(holder_of_a_lock),
		SCENE_TEST(thread_that_polls_holds_no_lock),
		SCENE_TEST(path_through_two_threads),
		SCENE_TEST(more_steps_than_are_kept),
		SCENE_TEST(explain_at_a_time_in_a_gap),
		SCENE_TEST(own_breakpoint),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
