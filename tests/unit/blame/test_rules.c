// SPDX-License-Identifier: GPL-2.0
/* The five rules of the critical path, on the program shapes that fool a simpler one. */
#include "support/scene.h"

static void interrupt_belongs_to_no_bystander(void **state)
{
	faults(OTHER, 0, 4);
	blocks(APP, 1, 5, IRQ);
	submits(APP, 6, 1);
	faults(OTHER, 6, 30);
	signals(IRQ, 30, 1);
	report();
	assert_ms(charged(1), 0);
	assert_ms(number_at("/capture/unproven_ns"), 0);
}

static void unwatched_thread_is_no_waker(void **state)
{
	/* With a waker, a sleep of 3 ms would not end the walk. */
	faults(APP, 0, 2);
	sleeps(APP, 2, 5, UNWATCHED);
	job(APP, 6, 1);
	report();
	assert_ms(charged(1), 0);
}

static void sleep_inside_a_fault_is_the_fault(void **state)
{
	faults(APP, 0, 2);
	faults_in(APP, 2, 52, HFK_CAUSE_USERFAULTFD, ANON);
	sleeps(APP, 3, 51, WORKER);
	faults(WORKER, 10, 40);
	job(APP, 53, 1);
	report();
	assert_ms(charged_by(1, "staging"), 52);
	assert_ms(charged(1), 52);
}

static void creator_wakes_a_new_thread(void **state)
{
	faults(APP, 0, 7);
	forks(APP, 8, WORKER);
	faults(APP, 9, 11);
	faults(WORKER, 9, 12);
	job(WORKER, 13, 1);
	report();
	assert_ms(charged_by(1, "producer"), 7);
	assert_ms(charged_by(1, "staging"), 3);
}

static void faults_before_the_mutex_is_taken(void **state)
{
	static const double waits[] = { 3, 30 };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(waits); i++) {
		new_scene();
		faults(WORKER, 0, 20);
		sleeps(APP, 21, 21 + waits[i], WORKER);
		job(APP, 60, 1);
		report();
		assert_ms(charged(1), 0);
	}
}

static void faults_while_the_mutex_is_held(void **state)
{
	sleeps(APP, 1, 22, WORKER);
	faults(WORKER, 2, 21);
	faults(WORKER, 22.5, 24);
	job(APP, 25, 1);
	report();
	assert_ms(charged_by(1, "producer"), 19);
	assert_ms(charged(1), 19);
	assert_int_equal(number_at("/stalls/0/tid"), scene.tasks[APP]->tid);
	assert_int_equal(number_at("/stalls/0/causes/0/tid"), scene.tasks[WORKER]->tid);
}

static void own_faults_before_a_mutex(void **state)
{
	faults(APP, 0, 2);
	sleeps(APP, 2, 5, WORKER);
	job(APP, 6, 1);
	report();
	assert_ms(charged_by(1, "staging"), 2);
}

static void window_shares_a_merged_record(void **state)
{
	/* 10 ms of faults in a span of 20, of which the sleep covers a quarter. */
	faults(WORKER, 0, 20)->ns = MS(10);
	sleeps(APP, 15, 21, WORKER);
	job(APP, 22, 1);
	report();
	assert_ms(charged(1), 2.5);
	assert_int_equal(number_at("/stalls/0/causes/0/faults"), 5);
}

static void wakers_are_followed_in_turn(void **state)
{
	sleeps(WORKER, 0, 30, OTHER);
	faults(OTHER, 1, 29);
	sleeps(APP, 10, 35, WORKER);
	faults(WORKER, 31, 34);
	job(APP, 36, 1);
	report();
	assert_ms(charged_by(1, "producer"), 19 + 3);
}

static void prefetcher_that_keeps_ahead(void **state)
{
	int batch;

	sleeps(APP, 0, 21, LOADER);
	for (batch = 0; batch < 3; batch++) {
		faults(LOADER, 1 + 30 * batch, 20 + 30 * batch);
		job(APP, 22 + 40 * batch, batch + 1);
	}
	report();
	assert_ms(charged(1), 19);
	assert_ms(charged(2), 0);
	assert_ms(charged(3), 0);
}

static void prefetcher_that_falls_behind(void **state)
{
	job(APP, 1, 1);
	faults(LOADER, 2, 32);
	sleeps(APP, 20, 33, LOADER);
	job(APP, 34, 2);
	faults(LOADER, 34, 64);
	sleeps(APP, 60, 65, LOADER);
	job(APP, 66, 3);
	report();
	assert_ms(charged(2), 12);
	assert_ms(charged(3), 4);
}

/* A Python thread asks for the GIL every 5 ms, from 30 ms until it gets it at 48. */
static void wait_for_the_gil(double pause)
{
	sleeps(APP, 30, 35, IRQ);
	sleeps(APP, 35.1, 40.1, IRQ);
	sleeps(APP, 40.1 + pause, 48, WORKER);
	job(APP, 49, 1);
	report();
}

static void faults_without_the_gil(void **state)
{
	faults(LOADER, 0, 47);
	faults(WORKER, 0, 29);
	wait_for_the_gil(0.1);
	assert_ms(charged(1), 0);
}

static void faults_with_the_gil(void **state)
{
	faults(WORKER, 31, 47);
	wait_for_the_gil(1);
	assert_ms(charged(1), 16);
}

static void late_resumption_is_another_sleep(void **state)
{
	faults(WORKER, 31, 47);
	wait_for_the_gil(1.9);
	assert_ms(charged(1), 5);
}

static void long_timeout_is_another_sleep(void **state)
{
	faults(WORKER, 1, 14);
	sleeps(APP, 0, 10, IRQ);
	sleeps(APP, 10.5, 15, WORKER);
	job(APP, 16, 1);
	report();
	assert_ms(charged(1), 3.5);
}

static void slow_worker_hides_the_faults(void **state)
{
	faults(APP, 0, 3);
	sleeps(WORKER, 0, 4, APP);
	faults(APP, 5, 45);
	sleeps(APP, 46, 56, WORKER);
	job(APP, 57, 1);
	report();
	/* Only those before the hand-over held the worker up. */
	assert_ms(charged(1), 3);
}

static void short_join_hides_nothing(void **state)
{
	sleeps(WORKER, 0, 4, APP);
	faults(APP, 5, 45);
	sleeps(APP, 46, 55.9, WORKER);
	job(APP, 57, 1);
	report();
	assert_ms(charged(1), 40);
}

static void worker_counts_from_the_hand_over(void **state)
{
	faults(WORKER, 0, 20);
	sleeps(WORKER, 21, 25, APP);
	faults(WORKER, 26, 56);
	sleeps(APP, 40, 57, WORKER);
	job(APP, 58, 1);
	report();
	assert_ms(charged(1), 30);
}

static void side_by_side_is_the_slower(void **state)
{
	forks(APP, 1, WORKER);
	faults(APP, 2, 32);
	faults(WORKER, 2, 52);
	sleeps(APP, 33, 53, WORKER);
	job(APP, 54, 1);
	/* The second time round, the submitter is the slower and never waits. */
	sleeps(WORKER, 54, 100, APP);
	faults(WORKER, 101, 131);
	happens(WORKER, HFK_RECORD_SLEEP, 132);
	faults(APP, 101, 146);
	job(APP, 147, 2);
	report();
	assert_ms(charged_by(1, "producer"), 50);
	assert_ms(charged(1), 50);
	assert_ms(charged(2), 45);
}

static void frame_loop_that_allocates_after_submit(void **state)
{
	static const double periods[] = { 1000.0 / 60, 1000.0 / 144 };
	size_t i;
	int frame;

	for (i = 0; i < ARRAY_SIZE(periods); i++) {
		new_scene();
		for (frame = 0; frame < 60; frame++) {
			double start = frame * periods[i];

			job(APP, start + 0.1, frame + 1);
			faults_in(APP, start + 0.2, start + 2.2, HFK_CAUSE_FIRST_TOUCH, ANON);
			sleeps(APP, start + 2.3, start + periods[i], IRQ);
		}
		report();
		assert_int_equal(number_at("/rings/0/jobs"), 60);
		assert_int_equal(count_at("/findings"), 0);
	}
}

static void frame_loop_that_allocates_before_submit(void **state)
{
	int frame;

	for (frame = 0; frame < 60; frame++) {
		faults_in(APP, 16 * frame, 16 * frame + 2, HFK_CAUSE_FIRST_TOUCH, ANON);
		job(APP, 16 * frame + 3, frame + 1);
		sleeps(APP, 16 * frame + 4, 16 * frame + 16, IRQ);
	}
	report();
	for (frame = 0; frame < 60; frame++)
		assert_ms(charged(frame + 1), 2);
	assert_int_equal(number_at("/findings/0/jobs"), 60);
}

static void brief_wait_after_a_frames_sleep(void **state)
{
	faults(APP, 0, 2);
	sleeps(APP, 2.1, 6.9, IRQ);
	sleeps(APP, 7, 7.05, WORKER);
	job(APP, 7.1, 1);
	report();
	assert_ms(charged(1), 0);
}

static void which_sleeps_end_the_walk(void **state)
{
	static const struct {
		double paging, sleep;
		void (*kind)(enum actor actor, double begin, double end, enum actor waker);
		enum actor waker;
		bool ends;
	} cases[] = {
		{ 20, 2, sleeps, IRQ, false }, /* a back-off */
		{ 20, 9.999, sleeps, IRQ, false }, /* each bound on its own */
		{ 20, 10, sleeps, IRQ, true },	     { 2, 2, sleeps, IRQ, false },
		{ 2, 2.001, sleeps, IRQ, true },     { 2, 50, blocks, IRQ, false }, /* fsync */
		{ 2, 9.999, sleeps, WORKER, false }, /* with a waker, it takes both */
		{ 20, 20, sleeps, WORKER, false },   { 2, 10, sleeps, WORKER, true },
		{ 20, 21, blocks, WORKER, true },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		new_scene();
		faults(APP, 0, cases[i].paging);
		cases[i].kind(APP, 30, 30 + cases[i].sleep, cases[i].waker);
		faults(APP, 90, 91);
		job(APP, 92, 1);
		report();
		if (charged(1) != MS(1) + !cases[i].ends * MS(cases[i].paging))
			fail_msg("case %zu: %" PRIu64 " ns", i, charged(1));
	}
}

static void walk_stops_at_the_previous_submit(void **state)
{
	faults(APP, 0, 5);
	submits(APP, 6, 1);
	faults(APP, 7, 10);
	job(APP, 11, 2);
	signals(IRQ, 20, 1);
	report();
	assert_ms(charged(1), 5);
	assert_ms(charged(2), 3);
}

static void wake_up_overtakes_the_sleep(void **state)
{
	static const enum actor wakers[] = { WORKER, IRQ };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(wakers); i++) {
		new_scene();
		faults(APP, 0, 2);
		faults(WORKER, 0, 2.5);
		sleeps(APP, 3.002, 3, wakers[i]);
		/* This must not pair with the stale sleep, and make one of 37 ms. */
		sleeps(APP, 39, 40, IRQ);
		job(APP, 41, 1);
		report();
		assert_ms(charged(1), 2);
	}
}

static void two_overtaken_sleeps_are_not_one_long(void **state)
{
	faults(APP, 0, 2);
	sleeps(APP, 3.002, 3, WORKER);
	faults(APP, 20, 21);
	sleeps(APP, 40.002, 40, WORKER);
	job(APP, 41, 1);
	report();
	assert_ms(charged(1), 3);
}

static void spinning_leaves_paging_unproven(void **state)
{
	faults(WORKER, 0, 4);
	job(APP, 5, 1);
	faults(WORKER, 6, 36);
	faults(OTHER, 6, 36);
	job(APP, 37, 2);
	faults(WORKER, 40, 50);
	report();
	assert_ms(charged(2), 0);
	assert_ms(number_at("/capture/unproven_ns"), 4 + 30);
	assert_int_equal(count_at("/unproven"), 1);
	assert_string_equal(string_at("/unproven/0/thread"), "worker");
	assert_string_equal(string_at("/unproven/0/cause"), "swap-in");
}

static void polling_leaves_paging_unproven(void **state)
{
	static const double periods[] = { 1, 20 };
	size_t i;
	int poll;

	for (i = 0; i < ARRAY_SIZE(periods); i++) {
		new_scene();
		for (poll = 0; poll * periods[i] < 60; poll++)
			sleeps(APP, poll * periods[i] + 0.1, (poll + 1) * periods[i], IRQ);
		faults(WORKER, 2, 45);
		job(APP, 61, 1);
		report();
		assert_ms(charged(1), 0);
		assert_ms(number_at("/capture/unproven_ns"), 43);
	}
}

static void paging_charged_later_is_not_unproven(void **state)
{
	faults(WORKER, 0, 10);
	job(APP, 11, 1);
	job(WORKER, 13, 2);
	report();
	assert_ms(charged(2), 10);
	assert_int_equal(count_at("/unproven"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(interrupt_belongs_to_no_bystander),
		SCENE_TEST(unwatched_thread_is_no_waker),
		SCENE_TEST(sleep_inside_a_fault_is_the_fault),
		SCENE_TEST(creator_wakes_a_new_thread),
		SCENE_TEST(faults_before_the_mutex_is_taken),
		SCENE_TEST(faults_while_the_mutex_is_held),
		SCENE_TEST(own_faults_before_a_mutex),
		SCENE_TEST(window_shares_a_merged_record),
		SCENE_TEST(wakers_are_followed_in_turn),
		SCENE_TEST(prefetcher_that_keeps_ahead),
		SCENE_TEST(prefetcher_that_falls_behind),
		SCENE_TEST(faults_without_the_gil),
		SCENE_TEST(faults_with_the_gil),
		SCENE_TEST(late_resumption_is_another_sleep),
		SCENE_TEST(long_timeout_is_another_sleep),
		SCENE_TEST(slow_worker_hides_the_faults),
		SCENE_TEST(short_join_hides_nothing),
		SCENE_TEST(worker_counts_from_the_hand_over),
		SCENE_TEST(side_by_side_is_the_slower),
		SCENE_TEST(frame_loop_that_allocates_after_submit),
		SCENE_TEST(frame_loop_that_allocates_before_submit),
		SCENE_TEST(brief_wait_after_a_frames_sleep),
		SCENE_TEST(which_sleeps_end_the_walk),
		SCENE_TEST(walk_stops_at_the_previous_submit),
		SCENE_TEST(wake_up_overtakes_the_sleep),
		SCENE_TEST(two_overtaken_sleeps_are_not_one_long),
		SCENE_TEST(spinning_leaves_paging_unproven),
		SCENE_TEST(polling_leaves_paging_unproven),
		SCENE_TEST(paging_charged_later_is_not_unproven),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
