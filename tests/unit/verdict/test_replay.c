// SPDX-License-Identifier: GPL-2.0
/* What a fix gives back, and the state of the verdict, for each shape of program. */
#include "support/call_events.h"
#include "support/monitor_replay.h"

#define FRAME_MS (1000.0 / 60)

static void assert_verdict(const char *state, double least_ms, double most_ms)
{
	report();
	assert_string_equal(string_at("/verdict/state"), state);
	assert_ms(number_at("/verdict/delay_ns"), least_ms);
	assert_ms(number_at("/verdict/delay_max_ns"), most_ms);
}

/* Paging that takes no exception, so that the least and the most can be equal. */
static struct hfk_paging *reads(enum actor actor, double begin, double end)
{
	struct hfk_paging *paging = faults_in(actor, begin, end, HFK_CAUSE_FILE_READ, MODEL);

	paging->via = HFK_VIA_READ;
	paging->faults = 0;
	paging->calls = 1;
	return paging;
}

static void waits_for_mutex(double begin, double end, enum actor holder)
{
	happens(APP, HFK_RECORD_SLEEP, begin)->flags |= HFK_CONTEXT_MUTEX;
	wakes(holder, end, APP);
}

static void five_states(void **state)
{
	scene.min_stall_ns = NS_PER_MS;
	reads(OTHER, 0, 500);
	assert_verdict("unknown", 0, 0);
	job(APP, 0, 1);
	job(APP, 999, 3);
	assert_verdict("clean", 0, 0);
	assert_ms(number_at("/verdict/span_ns"), 1000);
	assert_string_equal(string_at("/uncharged/0/comm"), "other");
	assert_string_equal(string_at("/uncharged/0/mapping"), "/data/model.bin");
	reads(APP, 100, 149);
	job(APP, 150, 2);
	assert_verdict("minor", 49, 49);
	reads(WORKER, 200, 300);
	assert_verdict("possible", 49, 149);
	reads(APP, 90, 91);
	assert_verdict("delayed", 50, 150);
}

/* The submitter may have spun for the other thread, but not once it was inside its ioctl. */
static void paging_inside_the_submit_hides_behind_no_spin(void **state)
{
	int is_inside;

	for (is_inside = 0; is_inside < 2; is_inside++) {
		new_scene();
		job(APP, 0, 1);
		reads(WORKER, 400, 410);
		reads(APP, 300, 800)->ioctl = is_inside ? IOCTL_SUBMIT : 0;
		submits(APP, 800, 2)->ioctl = IOCTL_SUBMIT;
		signals(IRQ, 801, 2);
		assert_verdict(is_inside ? "delayed" : "possible", is_inside ? 500 : 10, 510);
	}
}

static void one_late_job_in_a_long_run(void **state)
{
	job(APP, 0, 1);
	reads(APP, 60000, 60100);
	job(APP, 60100, 2);
	assert_verdict("delayed", 100, 100);
}

static void producer_that_never_rests(void **state)
{
	int turn;

	for (turn = 0; turn < 10; turn++) {
		reads(OTHER, turn * 100, turn * 100 + 30);
		sleeps(APP, turn * 100 + 60, turn * 100 + 100, OTHER);
		job(APP, turn * 100 + 100.5, turn + 1);
	}
	assert_verdict("delayed", 300, 300);
	assert_int_equal(count_at("/stalls"), 0);
	assert_ms(number_at("/findings/0/gain_ns"), 300);
	assert_ms(number_at("/findings/0/ns"), 0);
}

static void fix_gives_back_only_until_another_limit(void **state)
{
	int turn;

	for (turn = 0; turn < 10; turn++) {
		reads(OTHER, turn * 100, turn * 100 + 80);
		sleeps(APP, turn * 100 + 85, turn * 100 + 100, OTHER);
		job(APP, turn * 100 + 100.5, turn + 1);
	}
	assert_verdict("delayed", 150, 150);
}

static void parallel_processes_are_not_summed(void **state)
{
	happens(APP, HFK_RECORD_RUN, 0);
	happens(OTHER, HFK_RECORD_RUN, 0);
	reads(APP, 0, 200);
	job(APP, 200, 1);
	reads(OTHER, 50, 350);
	job(OTHER, 350, 2);
	assert_verdict("delayed", 300, 300);
	happens(CHILD, HFK_RECORD_RUN, 400);
	reads(CHILD, 400, 500);
	job(CHILD, 500, 3);
	assert_verdict("delayed", 400, 400);
}

static void busy_device_hides_paging(void **state)
{
	int turn;

	for (turn = 0; turn < 8; turn++) {
		submits(APP, turn * 500, turn + 1);
		reads(APP, turn * 500 + 1, turn * 500 + 131);
		signals(IRQ, turn * 500 + 499, turn + 1);
		sleeps(APP, turn * 500 + 132, turn * 500 + 499.1, IRQ);
	}
	report();
	assert_ms(number_at("/verdict/delay_max_ns"), 0);
}

static void call_that_only_waits(void **state)
{
	static const struct {
		const char *name;
		u8 kind, flags;
	} waits[] = {
		{ "cuda cuStreamSynchronize", HFK_CALL_SYNCHRONISE, 0 },
		{ "cuda cuMemcpyDtoH_v2", HFK_CALL_COPY, 0 },
		{ "hip hipMemcpy", HFK_CALL_COPY, HFK_CALL_TO_HOST },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(waits); i++) {
		new_scene();
		reads(APP, 0, 20);
		call(20, 21, COPY, HFK_CALL_COPY);
		reads(APP, 30, 230);
		call(230, 1000, waits[i].name, waits[i].kind)->flags = waits[i].flags;
		reads(APP, 990, 995);
		assert_verdict("possible", 25, 225);
		assert_ms(charged(2), 5);
		assert_string_equal(string_at("/possible/0/reason"), "device");
	}
}

static void copy_that_waited_for_other_work(void **state)
{
	call(0, 2, COPY, HFK_CALL_COPY);
	reads(APP, 10, 210);
	call(210, 500, COPY, HFK_CALL_COPY);
	assert_verdict("possible", 0, 200);
}

static void pause_of_a_steady_length(void **state)
{
	static const double lengths[] = { 130, 210, 160, 100 };
	double at = 0;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(lengths); at += lengths[i++] + 22) {
		reads(APP, at, at + lengths[i]);
		sleeps(APP, at + lengths[i], at + lengths[i] + 20, IRQ);
		job(APP, at + lengths[i] + 20.5, i + 1);
	}
	report();
	assert_ms(number_at("/verdict/delay_ns"), 600);
	assert_int_equal(count_at("/possible"), 0);
}

static void single_sleep_may_pace(void **state)
{
	reads(APP, 0, 150);
	sleeps(APP, 150, 350, IRQ);
	job(APP, 351, 1);
	assert_verdict("possible", 0, 150);
	assert_string_equal(string_at("/possible/0/reason"), "sleep");
	show(REPORT_TEXT);
	assert_silent_on("none");
}

/* Each frame pages for 3 ms before its submit, and the frame @late for so many ticks more. */
static void frames(int count, int late, int ticks)
{
	int frame, tick = 0;

	for (frame = 0; frame < count; frame++, tick++) {
		reads(APP, tick * FRAME_MS, (tick + (frame == late ? ticks : 0)) * FRAME_MS + 3);
		tick += frame == late ? ticks : 0;
		job(APP, tick * FRAME_MS + 4, frame + 1);
		sleeps(APP, tick * FRAME_MS + 6, (tick + 1) * FRAME_MS, IRQ);
	}
}

static void frames_that_keep_their_rate(void **state)
{
	frames(300, -1, 0);
	report();
	assert_string_equal(string_at("/verdict/state"), "minor");
	assert_ms(number_at("/verdict/delay_ns"), 3);

	start_monitor(10);
	replay_all();
	show_monitor(HFK_VIEW_OPENMETRICS);
	assert_ms(metric("hfk_host_delay_seconds_total"), 3);
	assert_in_range(metric("hfk_host_gap_seconds_total{kind=\"sleep\"}"), MS(3100), MS(3200));
}

static void frame_that_misses_ticks(void **state)
{
	frames(300, 100, 12);
	report();
	assert_string_equal(string_at("/verdict/state"), "delayed");
	assert_in_range(number_at("/verdict/delay_ns"), MS(200), MS(204));
}

static void locks(void **state)
{
	job(APP, 0, 1);
	reads(APP, 10, 210);
	waits_for_mutex(211, 241, WORKER);
	job(APP, 242, 2);
	assert_verdict("delayed", 200, 200);

	new_scene();
	job(APP, 0, 1);
	reads(WORKER, 10, 210);
	waits_for_mutex(211, 241, WORKER);
	job(APP, 242, 2);
	report();
	assert_ms(number_at("/verdict/delay_ns"), 0);

	new_scene();
	job(APP, 0, 1);
	waits_for_mutex(5, 241, WORKER);
	reads(WORKER, 10, 210);
	job(APP, 242, 2);
	report();
	assert_ms(number_at("/verdict/delay_ns"), 200);
}

static void timeouts_of_the_gil_keep_a_lead(void **state)
{
	int turn;

	reads(APP, 0, 200);
	for (turn = 0; turn < 4; turn++)
		sleeps(APP, 201 + turn * 5.2, 206.1 + turn * 5.2, IRQ);
	sleeps(APP, 222, 223, WORKER);
	job(APP, 224, 1);
	assert_verdict("delayed", 200, 200);
}

static void sleeps_inside_paging_take_nothing(void **state)
{
	reads(APP, 0, 100);
	sleeps(APP, 110, 150, UNWATCHED);
	sleeps(APP, 151, 300, UNWATCHED);
	reads(APP, 105, 305);
	job(APP, 306, 1);
	assert_verdict("delayed", 300, 300);
}

static void exceptions_widen_the_most(void **state)
{
	struct hfk_paging *touches = faults_in(APP, 0, 400, HFK_CAUSE_FIRST_TOUCH, ANON);

	touches->ns = MS(300);
	job(APP, 400, 1);
	report();
	assert_ms(number_at("/verdict/delay_ns"), 300);
	assert_in_range(number_at("/verdict/delay_max_ns"), MS(400), MS(401));
	assert_int_equal(count_at("/possible"), 0);
}

static void quick_faults_have_exceptions_as_long(void **state)
{
	struct hfk_paging *maps;

	faults_in(OTHER, 0, 10, HFK_CAUSE_FIRST_TOUCH, ANON);
	maps = faults_in(APP, 10, 410, HFK_CAUSE_DEVICE_MAP, MODEL);
	maps->ns = MS(100);
	job(APP, 410, 1);
	report();
	assert_ms(number_at("/verdict/delay_ns"), 100);
	assert_in_range(number_at("/verdict/delay_max_ns"), MS(400), MS(401));
}

static void files_of_one_folder_are_one_fix(void **state)
{
	char name[32];
	int i;

	for (i = 0; i < 40; i++) {
		snprintf(name, sizeof(name), "/data/shard%d", i);
		name_buffer(MODEL, name, HFK_MAPPING_FILE);
		reads(APP, i * 10, i * 10 + 10);
	}
	faults(APP, 400, 500);
	job(APP, 500, 1);
	report();
	assert_int_equal(count_at("/findings"), 41);
	assert_ms(number_at("/findings/0/gain_ns"), 10);
	assert_ms(number_at("/findings/0/fix_gain_ns"), 400);
	assert_string_equal(string_at("/findings/40/cause"), "swap-in");
	show(REPORT_TEXT);
	assert_says("400 ms  app 101 waited in a read call for a file's pages (40 times)");
}

static void more_fixes_than_slots(void **state)
{
	char name[32];
	int i;

	for (i = 0; i <= 50; i++) {
		snprintf(name, sizeof(name), "/data/%d/shard", i);
		name_buffer(MODEL, name, HFK_MAPPING_FILE);
		reads(APP, i * 2, i * 2 + (i < 50 ? 2 : 500));
	}
	job(APP, 600, 1);
	assert_verdict("delayed", 600, 600);
	assert_string_equal(string_at("/findings/0/mapping"), "/data/50/shard");
	assert_in_range(number_at("/findings/0/gain_ns"), MS(500), MS(502));
}

static void what_is_missing_only_widens(void **state)
{
	job(APP, 0, 1);
	reads(APP, 10, 210);
	job(APP, 400, 2);
	assert_verdict("delayed", 200, 200);
	loses(250, 300, 9);
	/* Paging may have begun right after the read, and have ended in the loss. */
	assert_verdict("possible", 0, 290);
	show(REPORT_TEXT);
	assert_says("Events were lost");

	new_scene();
	assert_false(hfk_capture_note(&scene.capture, HFK_FACT_SOURCES, "sleeps paging"));
	job(APP, 0, 1);
	blocks(APP, 10, 210, IRQ);
	job(APP, 400, 2);
	assert_verdict("possible", 0, 200);

	new_scene();
	assert_false(hfk_capture_note(&scene.capture, HFK_FACT_WATCH, "chosen"));
	happens(OTHER, HFK_RECORD_RUN, 0);
	reads(APP, 299, 300);
	job(APP, 400, 1);
	assert_verdict("possible", 1, 300);

	new_scene();
	assert_false(hfk_capture_note(&scene.capture, HFK_FACT_ABSENT "sleeps", "no tracepoint"));
	reads(APP, 10, 210);
	job(APP, 400, 1);
	assert_verdict("possible", 0, 200);
}

static void compiler_in_an_early_copy_is_startup(void **state)
{
	name_buffer(LIBRARY, "/opt/rocm/lib/libamd_comgr.so", HFK_MAPPING_FILE | HFK_MAPPING_EXEC);
	happens(APP, HFK_RECORD_EXEC, 0);
	call(1, 2, "hip hipHostMalloc", HFK_CALL_ALLOCATE);
	call(3, 1000, "hip hipMemcpy", HFK_CALL_COPY);
	faults_in(APP, 4, 300, HFK_CAUSE_FIRST_TOUCH, MODEL);
	faults_in(APP, 300, 700, HFK_CAUSE_FILE_READ, LIBRARY);
	faults(APP, 700, 900);
	faults_in(APP, 1001, 1051, HFK_CAUSE_FIRST_TOUCH, ANON);
	call(1051, 1052, "hip hipMemcpy", HFK_CALL_COPY);
	report();
	assert_ms(number_at("/capture/startup_ns"), 696);
	assert_ms(number_at("/verdict/delay_ns"), 250);
	assert_string_equal(string_at("/findings/0/cause"), "swap-in");
}

static void new_code_in_a_parent_excuses_no_later_child(void **state)
{
	name_buffer(LIBRARY, "/usr/lib/libc.so.6", HFK_MAPPING_FILE | HFK_MAPPING_EXEC);
	happens(APP, HFK_RECORD_EXEC, 0);
	call(1, 2, "hip hipMemcpy", HFK_CALL_COPY);
	forks(APP, 3, CHILD);
	faults_in(APP, 4, 404, HFK_CAUSE_FILE_READ, LIBRARY);
	faults_in(CHILD, 410, 460, HFK_CAUSE_FIRST_TOUCH, ANON);
	report();
	assert_ms(number_at("/capture/startup_ns"), 400);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(five_states),
		SCENE_TEST(paging_inside_the_submit_hides_behind_no_spin),
		SCENE_TEST(one_late_job_in_a_long_run),
		SCENE_TEST(producer_that_never_rests),
		SCENE_TEST(fix_gives_back_only_until_another_limit),
		SCENE_TEST(parallel_processes_are_not_summed),
		SCENE_TEST(busy_device_hides_paging),
		SCENE_TEST(call_that_only_waits),
		SCENE_TEST(copy_that_waited_for_other_work),
		SCENE_TEST(pause_of_a_steady_length),
		SCENE_TEST(single_sleep_may_pace),
		cmocka_unit_test_setup_teardown(frames_that_keep_their_rate, scene_setup,
						monitor_teardown),
		SCENE_TEST(frame_that_misses_ticks),
		SCENE_TEST(locks),
		SCENE_TEST(timeouts_of_the_gil_keep_a_lead),
		SCENE_TEST(sleeps_inside_paging_take_nothing),
		SCENE_TEST(exceptions_widen_the_most),
		SCENE_TEST(quick_faults_have_exceptions_as_long),
		SCENE_TEST(files_of_one_folder_are_one_fix),
		SCENE_TEST(more_fixes_than_slots),
		SCENE_TEST(what_is_missing_only_widens),
		SCENE_TEST(compiler_in_an_early_copy_is_startup),
		SCENE_TEST(new_code_in_a_parent_excuses_no_later_child),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
