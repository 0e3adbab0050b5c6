// SPDX-License-Identifier: GPL-2.0
/* Paging inside paging, and the causes that are no faults. */
#include "shared/causes.h"

#include "support/devices.h"

static u64 caused_by(const char *cause)
{
	u64 sum = 0;
	size_t i;

	for (i = 0; i < count_at("/stalls/0/causes"); i++)
		if (!strcmp(string_at("/stalls/0/causes/%zu/cause", i), cause))
			sum += number_at("/stalls/0/causes/%zu/ns", i);
	return sum;
}

static void innermost_cause_counts(void **state)
{
	calls(APP, 2, 9, HFK_CAUSE_RECLAIM);
	blocks(APP, 9.5, 11, IRQ);
	faults_in(APP, 1, 12, HFK_CAUSE_FILE_READ, MODEL)->via = HFK_VIA_PIN;
	faults(APP, 13, 15)->ns = MS(1.5);
	calls(APP, 0, 20, HFK_CAUSE_PINNING)->via = HFK_VIA_PIN;
	job(APP, 21, 1);
	scene.paging_ns = MS(20);
	report();
	assert_ms(caused_by("reclaim"), 7);
	assert_ms(caused_by("file-read"), 4);
	assert_ms(caused_by("swap-in"), 1.5);
	assert_ms(caused_by("pinning"), 7.5);
	/* The reclaim was for the fault's buffer. */
	assert_string_equal(string_at("/stalls/0/causes/1/cause"), "reclaim");
	assert_string_equal(string_at("/stalls/0/causes/1/mapping"), "/data/model.bin");
	assert_string_equal(string_at("/stalls/0/causes/1/via"), "pin");
}

static void some_causes_keep_what_is_inside(void **state)
{
	static const u8 causes[] = { HFK_CAUSE_MEMORY_LIMIT, HFK_CAUSE_RECLAIM,
				     HFK_CAUSE_COMPACTION, HFK_CAUSE_NUMA };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(causes); i++) {
		new_scene();
		calls(APP, 1, 4, HFK_CAUSE_MMAP_LOCK);
		calls(APP, 5, 8, HFK_CAUSE_INVALIDATION)->detail = HFK_REASON_RECLAIM;
		calls(APP, 0, 10, causes[i]);
		job(APP, 11, 1);
		scene.paging_ns = MS(10);
		report();
		assert_int_equal(count_at("/stalls/0/causes"), 1);
		assert_ms(caused_by(hfk_cause_name(causes[i])), 10);
		assert_int_equal(number_at("/stalls/0/causes/0/calls"), 1);
		assert_null(json_at("/stalls/0/causes/0/by"));
	}
}

static void long_pin_outlasts_the_history(void **state)
{
	int i;

	for (i = 0; i < 20000; i++)
		faults(APP, 1 + i, 1.75 + i);
	calls(APP, 0, 20002, HFK_CAUSE_PINNING);
	job(APP, 20003, 1);
	scene.paging_ns = MS(20002);
	report();
	assert_ms(caused_by("swap-in"), 15000);
	assert_ms(caused_by("pinning"), 5002);
}

static void time_between_neighbours_is_the_faults(void **state)
{
	struct hfk_paging *paging;

	faults(APP, 1, 3)->via = HFK_VIA_PIN;
	/* After a wait for a CPU, the next page; and then one far off. */
	paging = faults(APP, 10, 11);
	paging->via = HFK_VIA_PIN;
	paging->address += 2 * 4096;
	paging = faults(APP, 15, 16);
	paging->via = HFK_VIA_PIN;
	paging->address += 1 << 20;
	calls(APP, 0, 17, HFK_CAUSE_PINNING);
	job(APP, 18, 1);
	scene.paging_ns = MS(17);
	report();
	assert_ms(caused_by("swap-in"), 4 + 7);
	assert_ms(caused_by("pinning"), 6);
}

static void throttling_names_its_cgroup(void **state)
{
	struct hfk_limit *limit = keep_name(hfk_name_new(HFK_RECORD_LIMIT, sizeof(*limit)));

	limit->max = HFK_UNKNOWN;
	limit->high = 64 << 20;
	strcpy(limit->cgroup, "/jobs/7");
	calls(APP, 1, 3, HFK_CAUSE_MEMORY_LIMIT)->limit = limit;
	/* A sleep that would otherwise end the walk. */
	sleeps(APP, 4, 200, IRQ);
	calls(APP, 0, 201, HFK_CAUSE_MEMORY_LIMIT);
	job(APP, 202, 1);
	scene.paging_ns = MS(201);
	report();
	assert_int_equal(count_at("/stalls/0/causes"), 1);
	assert_ms(caused_by("memory-limit"), 201);
	assert_string_equal(string_at("/stalls/0/causes/0/limit/cgroup"), "/jobs/7");
	assert_null(json_at("/stalls/0/causes/0/limit/max"));
	assert_true(contains(string_at("/findings/0/advice"),
			     "/jobs/7. Its memory.max is not set, and its memory.high is 64 MiB"));
}

static void lock_wait_names_the_holder(void **state)
{
	faults(WORKER, 0, 8);
	blocks(APP, 1, 9, WORKER);
	calls(APP, 0.5, 9.5, HFK_CAUSE_MMAP_LOCK);
	job(APP, 10, 1);
	report();
	/* Not the holder's faults as well. */
	assert_ms(charged(1), 9);
	assert_string_equal(string_at("/stalls/0/causes/0/by/thread"), "worker");
}

static void compaction_has_order_and_outcome(void **state)
{
	static const char *const outcomes[] = { "succeeded", "mixed", "failed" };
	u32 failures;

	for (failures = 0; failures < ARRAY_SIZE(outcomes); failures++) {
		struct hfk_paging *paging;

		new_scene();
		paging = calls(APP, 0, 5, HFK_CAUSE_COMPACTION);
		paging->detail = 9;
		paging->calls = 2;
		paging->failures = failures;
		job(APP, 6, 1);
		report();
		assert_int_equal(number_at("/stalls/0/causes/0/order"), 9);
		assert_string_equal(string_at("/stalls/0/causes/0/outcome"), outcomes[failures]);
	}
}

static void every_cause_has_its_advice(void **state)
{
	int cause;

	for (cause = 0; cause < HFK_CAUSE_COUNT; cause++) {
		new_scene();
		faults_in(APP, 0, 5, cause, ANON);
		job(APP, 6, 1);
		report();
		assert_null(strstr(string_at("/findings/0/advice"), "later release"));
		assert_null(strchr(string_at("/findings/0/advice"), '{'));
		assert_null(strstr(string_at("/findings/0/summary"), "(null)"));
	}
}

static void nested_time_overlaps_a_fence_once(void **state)
{
	submits(APP, 0, 1);
	calls(OTHER, 2, 9, HFK_CAUSE_RECLAIM);
	faults(OTHER, 1, 11);
	signals(IRQ, 12, 1);
	show(FENCES_JSON);
	assert_ms(number_at("/fences/0/faults/0/ns") + number_at("/fences/0/faults/1/ns"), 10);
}

static void stall_may_have_begun_before_the_capture(void **state)
{
	assert_false(hfk_capture_note(&scene.capture, HFK_FACT_WATCH, "chosen"));
	faults(APP, 0, 5);
	job(APP, 6, 1);
	signals(IRQ, 8, 99);
	faults(APP, 10, 12);
	job(APP, 13, 2);
	report();
	assert_true(true_at("/stalls/0/inexact"));
	assert_false(true_at("/stalls/1/inexact"));
	assert_true(has_blind_spot("Work that was under way as recording began"));
}

static void paging_before_an_exec_is_owned_up_to(void **state)
{
	happens(APP, HFK_RECORD_EXEC, 0);
	faults(APP, 1, 21);
	happens(APP, HFK_RECORD_EXEC, 22);
	faults(APP, 23, 25);
	job(APP, 26, 1);
	report();
	assert_ms(charged(1), 2);
	assert_true(true_at("/stalls/0/inexact"));
	assert_true(has_blind_spot("20 ms of paging before it"));
}

/* The loss hides that the thread woke, began a fault, and blocked again. */
static void sleep_across_a_loss_counts_no_paging_twice(void **state)
{
	blocks(APP, 1, 8, IRQ);
	loses(2, 6, 3);
	faults(APP, 4, 10);
	calls(APP, 0, 12, HFK_CAUSE_PINNING);
	scene.paging_ns = MS(12);
	report();
	assert_ms(number_at("/capture/uncharged_ns"), 12);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(innermost_cause_counts),
		SCENE_TEST(some_causes_keep_what_is_inside),
		SCENE_TEST(long_pin_outlasts_the_history),
		SCENE_TEST(time_between_neighbours_is_the_faults),
		SCENE_TEST(throttling_names_its_cgroup),
		SCENE_TEST(lock_wait_names_the_holder),
		SCENE_TEST(compaction_has_order_and_outcome),
		SCENE_TEST(every_cause_has_its_advice),
		SCENE_TEST(nested_time_overlaps_a_fence_once),
		SCENE_TEST(stall_may_have_begun_before_the_capture),
		SCENE_TEST(paging_before_an_exec_is_owned_up_to),
		SCENE_TEST(sleep_across_a_loss_counts_no_paging_twice),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
