// SPDX-License-Identifier: GPL-2.0
/* CPU samples: which of them explain a job, and that they and ranges leave blame alone. */
#include "support/annotations.h"
#include "support/explain_checks.h"

#define DECODER "x - 10 /lib/decoder.so\n"
#define COPIER "x - 20 /lib/copier.so\n"

static void assert_row(size_t row, enum actor actor, const char *object, const char *kernel, u64 ms)
{
	assert_int_equal(number_at("/samples/functions/%zu/tid", row), scene.tasks[actor]->tid);
	assert_string_equal(string_at("/samples/functions/%zu/object", row), object);
	assert_string_equal(string_at("/samples/functions/%zu/kernel_function", row) ?: "", kernel);
	assert_int_equal(true_at("/samples/functions/%zu/kernel", row), !!*kernel);
	assert_int_equal(number_at("/samples/functions/%zu/samples", row), ms);
	assert_ms(number_at("/samples/functions/%zu/ns", row), ms);
}

/* APP waits for WORKER, which pages and decodes, and then copies and submits. */
static void hand_over(void)
{
	sleeps(APP, 5, 40, WORKER);
	faults(WORKER, 10, 20)->ns -= MS(2);
	job(APP, 50, 1);
}

static void only_the_path_outside_paging_counts(void **state)
{
	hand_over();
	is_sampled(WORKER, 0, 10, COPIER);
	is_sampled(WORKER, 10, 18, "k swap_read_folio\n" DECODER);
	/* Between its faults, and after them. */
	is_sampled(WORKER, 18, 40, DECODER);
	is_sampled(WORKER, 40, 60, COPIER);
	is_sampled(LOADER, 0, 60, COPIER);
	is_sampled(APP, 40, 41, "k ioctl_entry\n" COPIER);
	is_sampled(APP, 41, 46, "k copy_from_user\n" COPIER);
	is_sampled(APP, 46, 60, COPIER);
	explain(named(1));
	assert_int_equal(number_at("/samples/hz"), 1000);
	assert_int_equal(number_at("/samples/samples"), 32);
	assert_int_equal(number_at("/samples/lost"), 0);
	assert_int_equal(count_at("/samples/functions"), 3);
	assert_row(0, WORKER, "/lib/decoder.so", "", 22);
	assert_row(1, APP, "/lib/copier.so", "copy_from_user", 6);
	assert_row(2, APP, "/lib/copier.so", "", 4);
	assert_says("by 32 CPU samples at 1,000 Hz");
	assert_says("22 ms  69%  ? in decoder.so, on worker 102\n");
	assert_says("the kernel (most often copy_from_user), under");
	assert_says("No names: /lib/decoder.so");
}

static void losses_are_said(void **state)
{
	hand_over();
	is_sampled(LOADER, 0, 1, COPIER);
	loses_samples(1, 4, 100);
	loses_samples(8, 12, 20);
	loses_samples(45, 70, 3);
	loses_samples(70, 80, 1000);
	explain(named(1));
	assert_int_equal(number_at("/samples/lost"), 23);
	assert_says("no CPU sample fell on its path");
	assert_says("Lost: 23 samples");
	assert_false(true_at("/job/inexact"));
	report();
	assert_true(has_blind_spot("1,123 CPU samples"));
	assert_int_equal(number_at("/capture/lost"), 0);
}

static void capture_without_them_says_nothing(void **state)
{
	hand_over();
	explain(named(1));
	assert_null(json_at("/samples"));
	assert_silent_on("sample");
}

static void keep(char *texts[2])
{
	report();
	texts[0] = strdup(string_at("/stalls"));
	explain(named(1));
	texts[1] = strdup(string_at("/phases"));
}

/* Even those that claim a thread ran while it slept. */
static void neither_changes_blame(void **state)
{
	char *before[2], *after[2];
	int i;

	faults(APP, 0, 3);
	hand_over();
	sleeps(OTHER, 0, 30, IRQ);
	keep(before);
	is_sampled(APP, 0, 60, COPIER);
	is_sampled(WORKER, 0, 60, "k schedule\n");
	begins_range(APP, 6, "asleep");
	ends_range(APP, 30);
	loses_samples(15, 25, 9);
	keep(after);
	assert_ms(number_at("/job/paging_ns"), 8);
	for (i = 0; i < 2; i++) {
		assert_string_equal(before[i], after[i]);
		free(before[i]);
		free(after[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(only_the_path_outside_paging_counts),
		SCENE_TEST(losses_are_said),
		SCENE_TEST(capture_without_them_says_nothing),
		SCENE_TEST(neither_changes_blame),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
