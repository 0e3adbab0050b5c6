// SPDX-License-Identifier: GPL-2.0
/* What people read, and what a name may do to their terminal. */
#include "support/scene.h"

static void assert_fits(void)
{
	const char *line;

	assert_string_not_equal(scene.text, "");
	for (line = scene.text; *line; line = strchr(line, '\n') + 1)
		if (strcspn(line, "\n") > 80)
			fail_msg("over 80 columns: %.*s", (int)strcspn(line, "\n"), line);
}

static void rename_process(enum actor actor, const char *comm)
{
	snprintf(scene.tasks[actor]->comm, HFK_COMM_SIZE, "%s", comm);
	snprintf(scene.tasks[actor]->process_comm, HFK_COMM_SIZE, "%s", comm);
}

static void verdict_comes_first(void **state)
{
	static const char verdict[] = "Host paging cost app 988 ms of 1,512 ms (65%).\n";

	assert_false(hfk_capture_note(&scene.capture, "vm.swappiness", "60"));
	faults(APP, 0, 988)->faults = 4096;
	job(APP, 1000, 7);
	submits(APP, 1100, 9);
	faults(OTHER, 1101, 1140);
	signals(IRQ, 1512, 9);
	show(REPORT_TEXT);
	assert_true(contains(scene.text, verdict));
	assert_ptr_equal(strstr(scene.text, verdict), scene.text);
	assert_says("app 101 read 16 MiB back from swap (4,096 faults) before it could");
	assert_says("is 60.");
	assert_says("Slow, but not host paging: 1:9 (412 ms on the device).");
	assert_says("no job waited for it: 39 ms of swap-in by other 104");
	assert_says("Lost: 0 of 6 events.");
	assert_fits();
}

static void no_gpu_work_is_not_health(void **state)
{
	faults(APP, 0, 5);
	show(REPORT_TEXT);
	assert_says("No GPU work was seen");
	assert_silent_on("delayed none");
	assert_fits();

	job(UNWATCHED, 6, 1);
	show(REPORT_TEXT);
	assert_says("No GPU work was seen from a watched process");
	assert_says("--all");
}

static void losses_are_not_health(void **state)
{
	job(APP, 0, 1);
	show(REPORT_TEXT);
	assert_says("Host paging delayed none of 1 job");
	assert_silent_on("Blind spot");

	loses(2, 3, 10);
	show(REPORT_TEXT);
	assert_says("Events were lost");
	assert_silent_on("delayed none");
	assert_says("Lost: 10 of 12 events.");

	assert_false(hfk_capture_note(&scene.capture, HFK_FACT_ABSENT "paging", "no kprobes"));
	show(REPORT_TEXT);
	assert_says("Paging was not recorded");
	assert_says("no kprobes");
	assert_silent_on("delayed none");
}

static void nothing_is_said_of_vgem_idleness(void **state)
{
	use_ring("vgem", "unbound");
	faults(APP, 0, 5);
	job(APP, 6, 1);
	show(REPORT_TEXT);
	assert_says("cost app 5 ms of 7 ms (71%).\n");
	assert_silent_on("idle");
}

static void every_cause_fits(void **state)
{
	int cause;

	/* The last is one that only a later release knows. */
	for (cause = 0; cause <= HFK_CAUSE_FILE_WRITE + 1; cause++) {
		new_scene();
		rename_process(APP, "fifteen-letters");
		scene.tasks[APP]->pid = 4194303;
		faults_in(APP, 0, 12345, cause, MODEL);
		job(APP, 12346, 123456);
		show(REPORT_TEXT);
		assert_says(hfk_cause_name(cause));
		assert_fits();
	}
}

static void long_path_fits(void **state)
{
	name_buffer(MODEL, "/srv/models/llama-3-8b/model-00001-of-00004.safetensors",
		    HFK_MAPPING_FILE);
	faults_in(APP, 0, 500, HFK_CAUSE_FILE_READ, MODEL);
	job(APP, 501, 1);
	show(REPORT_TEXT);
	assert_says("model-00001-of-00004.safetensors");
	assert_fits();
}

static void many_stalls_fit_one_screen(void **state)
{
	const char *at;
	int i, lines = 0;

	for (i = 1; i <= 100; i++) {
		faults(APP, 200 * i, 201 * i);
		job(APP, 200 * i + 150, i);
	}
	show(REPORT_TEXT);
	assert_says("cost app 5,050 ms of 19,951 ms (25%).");
	assert_says("CAUSE\n1:100 ");
	for (at = scene.text; *at; at++)
		lines += *at == '\n';
	assert_in_range(lines, 1, 24);
	assert_fits();
}

static void hostile_names_stay_text(void **state)
{
	enum view view;

	rename_process(APP, "a\033[2J\xff\"%s\nZ");
	name_buffer(MODEL, "/x\033]0;t\a\xc3(\\é", HFK_MAPPING_FILE);
	use_ring("g\033[1m", "r\xfe\r");
	assert_false(hfk_capture_note(&scene.capture, HFK_FACT_ABSENT "\033c", "\033c\xff"));
	faults_in(APP, 0, 5, HFK_CAUSE_FILE_READ, MODEL);
	job(APP, 6, 1);
	for (view = 0; view < VIEWS; view++) {
		show(view);
		assert_null(strpbrk(scene.text, "\033\a\r\xfe\xff"));
		assert_silent_on("\xc3(");
		assert_silent_on("\nZ");
		assert_says("é");
		if (!scene.json)
			assert_says("a\\x1b[2J\\xff\"%s\\x0aZ");
	}
	report();
	assert_string_equal(string_at("/stalls/0/comm"), "a\033[2J\\xff\"%s\nZ");
	assert_string_equal(string_at("/findings/0/mapping"), "/x\033]0;t\a\\xc3(\\é");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(verdict_comes_first),
		SCENE_TEST(no_gpu_work_is_not_health),
		SCENE_TEST(losses_are_not_health),
		SCENE_TEST(nothing_is_said_of_vgem_idleness),
		SCENE_TEST(every_cause_fits),
		SCENE_TEST(long_path_fits),
		SCENE_TEST(many_stalls_fit_one_screen),
		SCENE_TEST(hostile_names_stay_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
