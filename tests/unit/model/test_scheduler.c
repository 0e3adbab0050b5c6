// SPDX-License-Identifier: GPL-2.0
/* Jobs of the GPU scheduler, under both generations of its events. */
#include "support/devices.h"

static void under_both_names(void (*test)(void))
{
	enum generation generation;

	for (generation = OLD_NAMES; generation <= NEW_NAMES; generation++) {
		new_scene();
		use_scheduler(generation);
		test();
	}
}

static void check_three_fences(void)
{
	faults(APP, 0, 5);
	scheduled_job(APP, 6, 9, 20, 1);
	report();
	assert_int_equal(count_at("/rings"), 1);
	assert_string_equal(string_at("/rings/0/driver"), "msm");
	assert_string_equal(string_at("/rings/0/ring"), "gfx");
	assert_int_equal(number_at("/rings/0/jobs"), 1);
	assert_ms(number_at("/rings/0/queue_ns/max"), 3);
	assert_ms(number_at("/rings/0/run_ns/max"), 11);
	assert_int_equal(number_at("/stalls/0/context"), FINISHED_CONTEXT);
	assert_ms(charged(1), 5);
	assert_int_equal(count_at("/capture/blind_spots"), 0);
}

static void three_fences_are_one_job(void **state)
{
	under_both_names(check_three_fences);
}

static void check_last_dependency(void)
{
	faults(OTHER, 0, 20);
	scheduled_job(OTHER, 21, 22, 30, 1);
	faults(CHILD, 15, 22);
	scheduled_job(CHILD, 23, 24, 35, 2);
	use_ring("drm_sched", "dma");
	faults(APP, 23, 25);
	scheduled_job(APP, 26, 36, 40, 3);
	depends(27, 3, FINISHED_CONTEXT, 2);
	/* Reported only once it has long signalled. */
	depends(35.5, 3, FINISHED_CONTEXT, 1);
	scheduled_job(WORKER, 28, 41, 45, 4);
	depends(29, 4, FINISHED_CONTEXT, 3);
	report();
	assert_ms(charged_by(3, "dependency"), 7);
	assert_ms(charged_by(3, "staging"), 2);
	/* Only its dependency's own paging. */
	assert_ms(charged(4), 2);
	assert_ms(number_at("/capture/charged_ns"), 20 + 7 + 2);
}

static void inherits_from_the_last_dependency(void **state)
{
	under_both_names(check_last_dependency);
}

static void check_nothing_inherited(void)
{
	faults(OTHER, 0, 20);
	scheduled_job(OTHER, 21, 22, 130, 1);
	/* Merely behind it on the ring. */
	scheduled_job(CHILD, 23, 24, 131, 2);
	/* Its dependency was done before it was submitted. */
	scheduled_job(APP, 140, 141, 142, 3);
	depends(140.5, 3, FINISHED_CONTEXT, 1);
	report();
	assert_int_equal(count_at("/stalls"), 1);
	assert_int_equal(count_at("/slow"), 0);
}

static void ring_order_and_old_work_give_nothing(void **state)
{
	under_both_names(check_nothing_inherited);
}

static void timeline_point_stands_for_its_fence(void **state)
{
	use_scheduler(OLD_NAMES);
	faults(OTHER, 0, 20);
	scheduled_job(OTHER, 21, 22, 30, 1);
	scheduled_job(APP, 25, 31, 32, 2);
	depends(26, 2, 70, 5);
	use_ring("dma_fence_chain", "unbound");
	submits(OTHER, 21.1, 5)->context = 70;
	fence(OTHER, HFK_RECORD_FENCE_MEMBER, 21.1, 1)->context = FINISHED_CONTEXT;
	report();
	assert_ms(charged_by(2, "dependency"), 20);
	assert_int_equal(number_at("/stalls/1/inherited_from/seqno"), 1);
}

static void abandoned_job_ends_no_walk(void **state)
{
	use_scheduler(NEW_NAMES);
	faults(APP, 0, 5);
	arms(APP, 6, 1);
	scheduled_job(APP, 7, 8, 9, 2);
	report();
	assert_ms(charged(2), 5);
	assert_string_equal(string_at("/rings/0/device"), "card0");
	assert_int_equal(number_at("/rings/0/unfinished"), 0);
}

static void killed_job_is_unfinished(void **state)
{
	use_scheduler(OLD_NAMES);
	scheduled_job(APP, 0, 1, 2, 1);
	queues(APP, 3, 2);
	kills(500, 2);
	report();
	assert_int_equal(number_at("/rings/0/unfinished"), 1);
	assert_ms(number_at("/rings/0/run_ns/max"), 1);
}

static void job_without_its_events_is_left_out(void **state)
{
	use_scheduler(OLD_NAMES);
	faults(APP, 0, 5);
	arms(APP, 6, 1);
	runs(7, 1);
	completes(8, 1);
	report();
	assert_int_equal(count_at("/stalls"), 0);
	assert_true(has_blind_spot("events are missing for 1 job"));
}

static void queued_job_keeps_no_ring_busy(void **state)
{
	use_scheduler(OLD_NAMES);
	scheduled_job(OTHER, 0, 15, 30, 1);
	faults(APP, 1, 21);
	scheduled_job(APP, 22, 23, 31, 2);
	report();
	assert_ms(number_at("/stalls/0/starved_ns"), 14);
}

static void hardware_may_make_two_fences(void **state)
{
	use_scheduler(OLD_NAMES);
	queues(APP, 1, 1);
	hands_over(2, 1);
	use_ring("msm", "gfx");
	job(KWORKER, 2.1, 70);
	job(KWORKER, 2.2, 71);
	completes(9, 1);
	report();
	assert_int_equal(count_at("/rings"), 1);
}

static void job_run_by_two_threads_leaves_nothing_behind(void **state)
{
	use_scheduler(NEW_NAMES);
	arms(APP, 1, 1);
	hands_over(2, 1);
	hands_over(3, 1);
	scene.events[scene.count - 1].task = scene.tasks[UNWATCHED];
	kills(4, 1);
	use_ring("msm", "engine");
	job(KWORKER, 5, 9);
	report();
	assert_int_equal(number_at("/rings/0/jobs"), 1);
}

static void any_format_text_is_harmless(void **state)
{
	static const char whole[] =
		"name: e\nID: 1\nformat:\n\tfield:int common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
		"\tfield:char text[2 * 2];\toffset:0;\tsize:4;\tsigned:0;\n"
		"\tfield:__data_loc char[] more;\toffset:4;\tsize:4;\tsigned:0;\n"
		"\tfield:struct a * b;\toffset:8;\tsize:8;\tsigned:0;\n\nprint fmt: \"%s\", REC->text\n";
	static const u8 data[16] = { 'a', 'b', 0, 0, 1, 0, 2, 0, 7 };
	u64 seed = 1;
	int round;

	for (round = 0; round < 600; round++) {
		char text[sizeof(whole)];

		memcpy(text, whole, sizeof(whole));
		if (round)
			text[next_random(&seed) % strlen(whole)] =
				"[]*; \t\n(0\"_"[next_random(&seed) % 12];
		new_scene();
		happens(APP, HFK_RECORD_MODULE, 1)->module =
			(struct hfk_module_event){ keep_name(hfk_note_new(text, sizeof(text))),
						   data, sizeof(data), 0 };
		show(EVENTS);
		assert_says(round ? " event=" : " event=e text=ab more=b b=7\n");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(three_fences_are_one_job),
		SCENE_TEST(inherits_from_the_last_dependency),
		SCENE_TEST(ring_order_and_old_work_give_nothing),
		SCENE_TEST(timeline_point_stands_for_its_fence),
		SCENE_TEST(abandoned_job_ends_no_walk),
		SCENE_TEST(killed_job_is_unfinished),
		SCENE_TEST(job_without_its_events_is_left_out),
		SCENE_TEST(queued_job_keeps_no_ring_busy),
		SCENE_TEST(hardware_may_make_two_fences),
		SCENE_TEST(job_run_by_two_threads_leaves_nothing_behind),
		SCENE_TEST(any_format_text_is_harmless),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
