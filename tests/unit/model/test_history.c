// SPDX-License-Identifier: GPL-2.0
/* Histories that are too long to keep. */
#include "support/scene.h"

#define LONG 100000
#define HISTORY_STEPS 4096 /* as Documentation/reference/limits.md has it */

static void long_path_keeps_exact_sums(void **state)
{
	int i;

	for (i = 0; i < LONG; i++) {
		if (i % 4)
			faults(APP, i, i + 0.5);
		else
			faults_in(APP, i, i + 0.25, HFK_CAUSE_FILE_READ, MODEL);
	}
	job(APP, LONG, 1);
	report();
	assert_int_equal(count_at("/stalls/0/causes"), 2);
	assert_ms(number_at("/stalls/0/causes/0/ns"), 75000 * 0.5);
	assert_int_equal(number_at("/stalls/0/causes/0/faults"), 75000);
	assert_ms(number_at("/stalls/0/causes/1/ns"), 25000 * 0.25);
	assert_int_equal(number_at("/stalls/0/begin_ns"), AT(0));
	assert_false(true_at("/stalls/0/inexact"));
}

static void folding_keeps_the_end_of_the_walk(void **state)
{
	int i;

	faults(APP, 0, 5);
	sleeps(APP, 5, 20, IRQ);
	for (i = 20; i < 20020; i++)
		faults(APP, i, i + 0.5);
	job(APP, i, 1);
	report();
	assert_ms(charged(1), 10000);
}

static void job_in_flight_outlasts_the_history(void **state)
{
	int i;

	faults(APP, 0, 5);
	submits(APP, 6, 1);
	for (i = 0; i < 10000; i++) {
		faults(APP, 20 * i + 10, 20 * i + 11);
		sleeps(APP, 20 * i + 12, 20 * i + 29, IRQ);
	}
	signals(IRQ, 20 * i + 10, 1);
	report();
	assert_ms(charged(1), 5);
}

/* After 5 ms of faults, the submitter and a worker take turns, each sleeping for the other. */
static void ping_pong(int rounds, double own_paging, double worker_paging)
{
	int i;

	faults(APP, 0, 5);
	happens(WORKER, HFK_RECORD_SLEEP, 5);
	for (i = 10; i < 10 + rounds; i++) {
		if (own_paging)
			faults(APP, i, i + own_paging);
		wakes(APP, i + 0.4, WORKER);
		happens(APP, HFK_RECORD_SLEEP, i + 0.45);
		if (worker_paging)
			faults(WORKER, i + 0.5, i + 0.5 + worker_paging);
		wakes(WORKER, i + 0.9, APP);
		happens(WORKER, HFK_RECORD_SLEEP, i + 0.95);
	}
	job(APP, i, 1);
	report();
	assert_ms(charged_by(1, "producer"), worker_paging * rounds);
	assert_ms(charged_by(1, "staging"), 5 + own_paging * rounds);
	assert_false(true_at("/stalls/0/inexact"));
}

static void ping_pong_without_paging(void **state)
{
	ping_pong(LONG / 2, 0, 0);
}

static void ping_pong_with_a_paging_submitter(void **state)
{
	ping_pong(LONG / 2, 0.25, 0);
}

static void ping_pong_with_a_paging_worker(void **state)
{
	ping_pong(LONG / 2, 0, 0.25);
}

static void ping_pong_with_both_paging(void **state)
{
	ping_pong(10000, 0.125, 0.25);
}

static void ping_pong_that_folds_only_the_worker(void **state)
{
	ping_pong(3000, 0, 0.25);
}

static void relay_of_three_threads(void **state)
{
	int i;

	for (i = 1; i <= 200; i++) {
		sleeps(LOADER, i - 0.1, i + 0.1, APP);
		sleeps(WORKER, i - 0.05, i + 0.6, LOADER);
		sleeps(APP, i + 0.2, i + 0.8, WORKER);
		faults(LOADER, i + 0.25, i + 0.5);
	}
	job(APP, i, 1);
	report();
	assert_ms(charged_by(1, "producer"), 200 * 0.25);
	assert_false(true_at("/stalls/0/inexact"));
}

/* The worker pages in every round, but the submitter waits only through the later part. */
static void folding_charges_no_more_than_was_waited_for(void **state)
{
	int i;

	for (i = 0; i < 10000; i++) {
		faults(WORKER, i, i + 0.25);
		faults(WORKER, i + 0.5, i + 0.75);
		sleeps(APP, i + 0.4, i + 0.9, WORKER);
	}
	job(APP, i, 1);
	report();
	/* The newer half of a history is never dropped, and each step of the submitter is a round. */
	assert_in_range(charged(1), MS(HISTORY_STEPS * 0.5 * 0.25), MS(10000 * 0.25));
	assert_true(charged(1) == MS(10000 * 0.25) || true_at("/stalls/0/inexact"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(long_path_keeps_exact_sums),
		SCENE_TEST(folding_keeps_the_end_of_the_walk),
		SCENE_TEST(job_in_flight_outlasts_the_history),
		SCENE_TEST(ping_pong_without_paging),
		SCENE_TEST(ping_pong_with_a_paging_submitter),
		SCENE_TEST(ping_pong_with_a_paging_worker),
		SCENE_TEST(ping_pong_with_both_paging),
		SCENE_TEST(ping_pong_that_folds_only_the_worker),
		SCENE_TEST(relay_of_three_threads),
		SCENE_TEST(folding_charges_no_more_than_was_waited_for),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
