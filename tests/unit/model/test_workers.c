// SPDX-License-Identifier: GPL-2.0
/* A device's faults and pauses, and which job waited for them. */
#include "support/devices.h"

/* Ten calls of 1.9 ms, from @begin to 20 ms later. */
static void burst(enum actor owner, double begin, enum buffer buffer)
{
	int i;

	for (i = 0; i < 10; i++)
		serves(owner, begin + 2 * i + 0.1, begin + 2 * i + 2, buffer);
}

static void runs_from(enum actor actor, double begin, double end, u64 seqno)
{
	submits(actor, begin, seqno);
	signals(IRQ, end, seqno);
}

static void running_job_is_charged(void **state)
{
	runs_from(APP, 0, 25, 1);
	burst(APP, 1, ANON);
	use_ring("msm", "copy");
	runs_from(OTHER, 0, 24, 2);
	report();
	assert_ms(charged_by(1, "execution"), 19);
	assert_ms(charged(2), 0);
	assert_string_equal(string_at("/stalls/0/causes/0/via"), "device");
	assert_string_equal(string_at("/stalls/0/causes/0/thread"), "kworker/0:1");
	assert_int_equal(number_at("/findings/0/pid"), scene.tasks[APP]->pid);
	assert_false(true_at("/stalls/0/inexact"));
}

static void job_on_another_ring_did_not_wait(void **state)
{
	/* It ends in a fault, ends between two, begins in the burst, and outlasts it. */
	static const double others[][2] = { { 0.5, 10 }, { 0.5, 11.05 }, { 5, 15 }, { 5, 22 } };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(others); i++) {
		new_scene();
		runs_from(APP, 0, 25, 1);
		burst(APP, 1, ANON);
		use_ring("msm", "copy");
		runs_from(WORKER, others[i][0], others[i][1], 2);
		report();
		assert_ms(charged(2), 0);
		assert_ms(charged(1), 19);
	}
}

static void two_jobs_that_could_have_waited(void **state)
{
	runs_from(APP, 0, 25, 1);
	burst(APP, 1, ANON);
	use_ring("msm", "copy");
	runs_from(WORKER, 0, 30, 2);
	report();
	assert_ms(charged(1), 19);
	assert_true(true_at("/stalls/0/inexact"));
	assert_true(has_blind_spot("job on another ring"));
}

static void jobs_in_turn_share_a_buffer(void **state)
{
	runs_from(APP, 0, 21.2, 1);
	runs_from(APP, 0.1, 42, 2);
	burst(APP, 1, ANON);
	burst(APP, 21.5, ANON);
	report();
	assert_ms(charged(1), 19);
	assert_ms(charged(2), 19);
	/* The second was in flight meanwhile, but behind the first. */
	assert_ms(number_at("/findings/0/starved_ns"), 38);
}

static void faults_with_no_job_are_one(void **state)
{
	burst(APP, 1, ANON);
	/* It comes and goes while they go on. */
	runs_from(APP, 6, 16, 7);
	burst(APP, 100, ANON);
	report();
	assert_int_equal(count_at("/stalls"), 2);
	assert_ms(charged(7), 0);
	assert_ms(charged(1), 19);
	assert_ms(charged(2), 19);
	assert_string_equal(string_at("/stalls/0/driver"), "[device]");
	assert_int_equal(number_at("/stalls/0/pid"), scene.tasks[APP]->pid);
	assert_null(json_at("/stalls/0/starved_ns"));
}

static void pause_queues(double begin, u64 work)
{
	invalidates(UNWATCHED, begin, begin + 1, APP, HFK_REASON_MIGRATION, work);
	serves(APP, begin + 7, begin + 9, ANON);
	ends_work(begin + 10, work);
	scene.paging_ns += MS(8);
}

static void pauses_name_task_and_reason(void **state)
{
	runs_from(APP, 0, 50, 1);
	pause_queues(5, 1);
	pause_queues(25, 2);
	report();
	assert_ms(charged_by(1, "execution"), 20);
	assert_string_equal(string_at("/stalls/0/causes/0/cause"), "invalidation");
	assert_ms(number_at("/stalls/0/causes/0/ns"), 16);
	assert_int_equal(number_at("/stalls/0/causes/0/calls"), 2);
	assert_string_equal(string_at("/stalls/0/causes/0/reason"), "migration");
	assert_string_equal(string_at("/stalls/0/causes/0/by/comm"), "stranger");
}

static void job_that_ends_in_a_pause_was_not_stopped(void **state)
{
	runs_from(APP, 0, 13.5, 1);
	pause_queues(5, 1);
	report();
	assert_int_equal(number_at("/rings/0/jobs"), 1);
	assert_true(!count_at("/stalls") || !number_at("/stalls/0/context"));
}

static void late_end_of_the_work_changes_nothing(void **state)
{
	runs_from(APP, 0, 15, 1);
	invalidates(UNWATCHED, 5, 6, APP, HFK_REASON_UNMAP, 1);
	serves(APP, 12, 14, ANON);
	runs_from(APP, 16, 30, 2);
	ends_work(25, 1);
	scene.paging_ns = MS(20);
	report();
	assert_in_range(charged(1), MS(9), MS(11));
	assert_ms(charged(2), 0);
}

static void pause_with_no_job_is_one(void **state)
{
	pause_queues(5, 1);
	report();
	assert_ms(charged(1), 10);
	assert_int_equal(number_at("/stalls/0/submit_ns"), AT(5));
}

static void work_that_restores_nothing_is_no_pause(void **state)
{
	runs_from(APP, 0, 50, 1);
	invalidates(UNWATCHED, 5, 6, APP, HFK_REASON_UNMAP, 1);
	serves(OTHER, 7, 9, ANON);
	ends_work(30, 1);
	report();
	assert_int_equal(count_at("/stalls"), 1);
	assert_int_equal(number_at("/stalls/0/pid"), scene.tasks[OTHER]->pid);
}

static void loss_ends_a_pause_unseen(void **state)
{
	runs_from(APP, 0, 50, 1);
	invalidates(UNWATCHED, 5, 6, APP, HFK_REASON_UNMAP, 1);
	loses(7, 20, 3);
	serves(APP, 27, 29, ANON);
	ends_work(30, 1);
	report();
	assert_ms(charged(1), 2);
	assert_true(true_at("/stalls/0/inexact"));
}

static void fences_view_marks_them_charged(void **state)
{
	runs_from(APP, 0, 25, 1);
	fence(APP, HFK_RECORD_FENCE_DESTROY, 25.1, 1);
	burst(APP, 1, ANON);
	show(FENCES_JSON);
	assert_int_equal(count_at("/fences/0/faults"), 1);
	assert_true(true_at("/fences/0/faults/0/charged"));
	assert_ms(number_at("/fences/0/paging_ns"), 19);
}

static void pause_two_rings(double second_submit, double second_done)
{
	runs_from(APP, 0, 310, 1);
	invalidates(UNWATCHED, 5, 6, APP, HFK_REASON_MIGRATION, 1);
	serves(APP, 299, 299.5, ANON);
	ends_work(300, 1);
	use_ring("msm", "copy");
	runs_from(WORKER, second_submit, second_done, 2);
	scene.paging_ns = MS(295);
	report();
}

static void short_job_leaves_the_rest_of_a_pause(void **state)
{
	pause_two_rings(299.6, 301);
	assert_ms(charged(1) + charged(2), 295);
	assert_in_range(charged(2), 1, MS(0.4));
}

static void pause_clears_neither_of_two_jobs(void **state)
{
	pause_two_rings(0, 305);
	assert_ms(charged(2), 295);
	assert_int_equal(count_at("/slow"), 0);
}

static void job_that_ends_in_a_call_waited_for_none(void **state)
{
	runs_from(APP, 0, 10, 1);
	runs_from(APP, 0.1, 40, 2);
	burst(APP, 1, ANON);
	report();
	assert_ms(charged(1), 0);
}

static void other_work_of_that_worker_restores_nothing(void **state)
{
	runs_from(APP, 0, 120, 1);
	invalidates(UNWATCHED, 5, 5.1, APP, HFK_REASON_UNMAP, 1);
	serves(APP, 6, 6.1, MODEL);
	ends_work(105, 1);
	scene.events[scene.count - 1].work_begin = AT(104);
	report();
	assert_ms(charged(1), 0.1);
}

static void bystanders_folding_hurries_no_job(void **state)
{
	int i;

	for (i = 0; i < 4096; i++)
		faults(OTHER, i * 0.01, i * 0.01 + 0.005);
	runs_from(APP, 100, 400, 1);
	invalidates(UNWATCHED, 105, 106, APP, HFK_REASON_UNMAP, 1);
	serves(APP, 398, 398.5, ANON);
	faults(OTHER, 400.1, 400.2);
	ends_work(400.5, 1);
	show(REPORT_JSON);
	assert_in_range(charged(1), MS(294), MS(296));
	assert_null(strstr(scene.text, "The device faulted"));
}

static void job_stuck_in_faults_is_no_clean_result(void **state)
{
	submits(APP, 0, 1);
	burst(APP, 1, ANON);
	report();
	assert_true(has_blind_spot("19 ms of paging lay on the paths of unfinished jobs"));
}

static void software_fence_waits_for_no_device(void **state)
{
	use_ring("sw_sync", "app");
	submits(APP, 0, 1);
	signals(APP, 30, 1);
	burst(APP, 1, ANON);
	report();
	assert_string_equal(string_at("/stalls/0/driver"), "[device]");
}

static void each_reason_is_a_finding(void **state)
{
	static const enum actor culprits[] = { UNWATCHED, OTHER, CHILD };
	int i;

	runs_from(APP, 0, 200, 1);
	for (i = 0; i < 3; i++) {
		invalidates(culprits[i], 50 * i + 1, 50 * i + 2, APP,
			    i ? HFK_REASON_RECLAIM : HFK_REASON_UNMAP, i + 1);
		serves(APP, 50 * i + 19, 50 * i + 19.1, ANON);
		ends_work(50 * i + 20, i + 1);
	}
	show(REPORT_JSON);
	assert_true(contains(string_at("/findings/0/summary"), "(2 times; at worst by"));
	assert_true(contains(string_at("/findings/1/summary"), "(1 time; by stranger 106, unmap)"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(running_job_is_charged),
		SCENE_TEST(job_on_another_ring_did_not_wait),
		SCENE_TEST(two_jobs_that_could_have_waited),
		SCENE_TEST(jobs_in_turn_share_a_buffer),
		SCENE_TEST(faults_with_no_job_are_one),
		SCENE_TEST(pauses_name_task_and_reason),
		SCENE_TEST(job_that_ends_in_a_pause_was_not_stopped),
		SCENE_TEST(late_end_of_the_work_changes_nothing),
		SCENE_TEST(pause_with_no_job_is_one),
		SCENE_TEST(work_that_restores_nothing_is_no_pause),
		SCENE_TEST(loss_ends_a_pause_unseen),
		SCENE_TEST(fences_view_marks_them_charged),
		SCENE_TEST(short_job_leaves_the_rest_of_a_pause),
		SCENE_TEST(pause_clears_neither_of_two_jobs),
		SCENE_TEST(job_that_ends_in_a_call_waited_for_none),
		SCENE_TEST(other_work_of_that_worker_restores_nothing),
		SCENE_TEST(bystanders_folding_hurries_no_job),
		SCENE_TEST(job_stuck_in_faults_is_no_clean_result),
		SCENE_TEST(software_fence_waits_for_no_device),
		SCENE_TEST(each_reason_is_a_finding),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
