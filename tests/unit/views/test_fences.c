// SPDX-License-Identifier: GPL-2.0
/* The fences view. */
#include "support/scene.h"

static u64 faults_of(int index, enum actor actor, bool is_charged)
{
	u64 sum = 0;
	size_t i;

	for (i = 0; i < count_at("/fences/%d/faults", index); i++)
		if (number_at("/fences/%d/faults/%zu/tid", index, i) == scene.tasks[actor]->tid &&
		    true_at("/fences/%d/faults/%zu/charged", index, i) == is_charged)
			sum += number_at("/fences/%d/faults/%zu/ns", index, i);
	return sum;
}

static void charged_is_apart_from_overlapping(void **state)
{
	faults(APP, 0, 8);
	submits(APP, 10, 1);
	faults(OTHER, 5, 15);
	faults(WORKER, 11, 13);
	signals(WORKER, 20, 1);
	fence(APP, HFK_RECORD_FENCE_DESTROY, 21, 1);
	faults(OTHER, 22, 30);
	show(FENCES_JSON);
	assert_int_equal(count_at("/fences"), 1);
	assert_ms(number_at("/fences/0/lifetime_ns"), 10);
	assert_int_equal(number_at("/fences/0/destroy_ns"), AT(21));
	assert_ms(number_at("/fences/0/paging_ns"), 10);
	assert_int_equal(count_at("/fences/0/faults"), 3);
	assert_ms(faults_of(0, APP, true), 8);
	assert_ms(faults_of(0, WORKER, true), 2);
	assert_ms(faults_of(0, OTHER, false), 5);

	show(FENCES_TEXT);
	assert_says("charged      8 ms, swap-in, staging, by app 101\n");
	assert_says("overlapping  5 ms, swap-in, by other 104\n");
}

static void one_thread_both_charged_and_overlapping(void **state)
{
	submits(APP, 0, 1);
	faults(OTHER, 1, 4);
	sleeps(OTHER, 5, 25, IRQ);
	faults(OTHER, 26, 28);
	signals(OTHER, 30, 1);
	show(FENCES_JSON);
	assert_ms(faults_of(0, OTHER, true), 2);
	assert_ms(faults_of(0, OTHER, false), 3);
}

static void fault_that_ends_after_the_signal(void **state)
{
	submits(APP, 0, 1);
	submits(APP, 1, 2);
	signals(IRQ, 10, 1);
	fence(APP, HFK_RECORD_FENCE_DESTROY, 11, 1);
	signals(IRQ, 12, 2);
	happens(APP, HFK_RECORD_SLEEP, 900);
	faults(OTHER, 6, 1006);
	show(FENCES_JSON);
	assert_ms(faults_of(0, OTHER, false), 4);
	assert_ms(faults_of(1, OTHER, false), 6);
}

static void waits_and_syncobj_waits(void **state)
{
	submits(APP, 0, 1);
	fence(APP, HFK_RECORD_WAIT_BEGIN, 1, 1);
	fence(APP, HFK_RECORD_WAIT_END, 3, 1);
	fence(APP, HFK_RECORD_WAIT_BEGIN, 4, 1);
	fence(WORKER, HFK_RECORD_SYNCOBJ_BEGIN, 5, 1);
	fence(OTHER, HFK_RECORD_WAIT_BEGIN, 6, 1);
	signals(IRQ, 10, 1);
	fence(APP, HFK_RECORD_WAIT_END, 11, 1);
	fence(WORKER, HFK_RECORD_SYNCOBJ_END, 12, 1);
	show(FENCES_JSON);
	assert_int_equal(count_at("/fences/0/waiters"), 3);
	assert_string_equal(string_at("/fences/0/waiters/0/kind"), "fence");
	assert_int_equal(number_at("/fences/0/waiters/0/waits"), 2);
	assert_ms(number_at("/fences/0/waiters/0/ns"), 2 + 7);
	assert_false(true_at("/fences/0/waiters/0/unfinished"));
	assert_string_equal(string_at("/fences/0/waiters/1/kind"), "syncobj");
	assert_string_equal(string_at("/fences/0/waiters/1/thread"), "worker");
	assert_ms(number_at("/fences/0/waiters/1/ns"), 7);
	assert_true(true_at("/fences/0/waiters/2/unfinished"));
}

static void unseen_times_are_null(void **state)
{
	signals(IRQ, 1, 1);
	submits(APP, 2, 2);
	submits(APP, 3, 3);
	fence(APP, HFK_RECORD_FENCE_DESTROY, 4, 3);
	show(FENCES_JSON);
	assert_int_equal(count_at("/fences"), 3);
	assert_null(json_at("/fences/0/init_ns"));
	assert_null(json_at("/fences/0/lifetime_ns"));
	assert_int_equal(number_at("/fences/1/seqno"), 3);
	assert_null(json_at("/fences/1/signal_ns"));
	assert_int_equal(number_at("/fences/2/seqno"), 2);
	assert_null(json_at("/fences/2/lifetime_ns"));
}

static void fence_is_followed_by_identity(void **state)
{
	int i;

	/* Two fences at one address, each numbered only at its emit. */
	use_ring("virtio_gpu", "controlq");
	for (i = 0; i < 2; i++) {
		submits(APP, 10 * i, 1)->seqno = 0;
		fence(APP, HFK_RECORD_FENCE_EMIT, 10 * i + 1, 1)->seqno = 7 + i;
		fence(IRQ, HFK_RECORD_FENCE_SIGNAL, 10 * i + 3 + i, 1)->seqno = 7 + i;
	}
	show(FENCES_JSON);
	assert_int_equal(count_at("/fences"), 2);
	for (i = 0; i < 2; i++) {
		assert_int_equal(number_at("/fences/%d/seqno", i), 7 + i);
		assert_ms(number_at("/fences/%d/lifetime_ns", i), 3 + i);
	}
}

static void no_fences_is_said(void **state)
{
	faults(APP, 0, 5);
	show(FENCES_JSON);
	assert_int_equal(count_at("/fences"), 0);
	assert_true(has_blind_spot("No GPU job"));
	show(FENCES_TEXT);
	assert_says("No fences.");
}

/* Fences that live long share their sums, and faults cut across their begins and ends. */
static void many_live_fences_each_get_their_overlap(void **state)
{
	double begins[300], ends[300];
	u64 seed = 1;
	size_t i, j;

	for (i = 0; i < ARRAY_SIZE(begins); i++) {
		begins[i] = (double)(1 + next_random(&seed) % 1000);
		ends[i] = begins[i] + (double)(1 + next_random(&seed) % 1000);
		submits(APP, begins[i], i);
		signals(IRQ, ends[i], i);
	}
	/* Two bystanders page: one all the time, and one in the first half of every 20 ms. */
	for (i = 0; i < 2010; i += 3)
		faults(OTHER, (double)i, (double)i + 3);
	for (i = 0; i < 2010; i += 20)
		faults(CHILD, (double)i, (double)i + 10);
	show(FENCES_JSON);
	assert_int_equal(count_at("/fences"), ARRAY_SIZE(begins));
	for (i = 0; i < ARRAY_SIZE(begins); i++) {
		u64 seqno = number_at("/fences/%zu/seqno", i), expected = 0, ns = 0;

		for (j = (size_t)begins[seqno]; j < (size_t)ends[seqno]; j++)
			expected += MS(1 + (j % 20 < 10));
		for (j = 0; j < count_at("/fences/%zu/faults", i); j++)
			ns += number_at("/fences/%zu/faults/%zu/ns", i, j);
		assert_int_equal(ns, expected);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(charged_is_apart_from_overlapping),
		SCENE_TEST(one_thread_both_charged_and_overlapping),
		SCENE_TEST(fault_that_ends_after_the_signal),
		SCENE_TEST(waits_and_syncobj_waits),
		SCENE_TEST(unseen_times_are_null),
		SCENE_TEST(fence_is_followed_by_identity),
		SCENE_TEST(no_fences_is_said),
		SCENE_TEST(many_live_fences_each_get_their_overlap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
