// SPDX-License-Identifier: GPL-2.0
/* A program's ranges: their text, and which jobs they label. */
#include <errno.h>
#include <unistd.h>

#include "event/range_text.h"
#include "record/presence.h"
#include "model/ranges.h"

#include "support/annotations.h"
#include "support/explain_checks.h"
#include "support/imported_files.h"

static void stalls(enum actor actor, double at, u64 seqno)
{
	faults(actor, at - 2, at - 1);
	job(actor, at, seqno);
}

/* "" for none. */
static const char *label_of(u64 seqno)
{
	size_t i = 0;

	while (number_at("/stalls/%zu/seqno", i) != seqno)
		i++;
	return string_at("/stalls/%zu/range", i) ?: "";
}

static void text_is_read_as_atrace_does(void **state)
{
	static const struct {
		const char *text;
		int edge; /* or -1 if it is no range */
		const char *name;
	} cases[] = {
		{ "B|12|draw", HFK_RANGE_BEGIN, "draw" },
		{ "B|12|a|b c\nmore", HFK_RANGE_BEGIN, "a|b c" },
		{ "B||x", HFK_RANGE_BEGIN, "x" },
		{ "B|12|", HFK_RANGE_BEGIN, "" },
		{ "E", HFK_RANGE_END, NULL },
		{ "E\n", HFK_RANGE_END, NULL },
		{ "E|12", HFK_RANGE_END, NULL },
		{ "E|12|draw", HFK_RANGE_END, NULL },
		{ "", HFK_RANGE_UNREAD, NULL },
		{ "B", -1, NULL },
		{ "B|12", -1, NULL },
		{ "B|x|y", -1, NULL },
		{ "End", -1, NULL },
		{ "E|ngine", -1, NULL },
		{ "C|12|count|3", -1, NULL },
		{ "S|12|async|3", -1, NULL },
		{ "\n", -1, NULL },
	};
	struct hfk_range_event range;
	char text[1000] = "B|1|";
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		int result = hfk_range_text_parse(cases[i].text, strlen(cases[i].text), &range);

		assert_int_equal(result ? range.edge : -1, cases[i].edge);
		assert_string_equal(range.name ? range.name->text : "-", cases[i].name ?: "-");
		hfk_put(range.name);
	}
	memset(text + strlen(text), 'x', sizeof(text) - strlen(text));
	assert_int_equal(hfk_range_text_parse(text, sizeof(text), &range), 1);
	assert_int_equal(strlen(range.name->text), HFK_RANGE_TEXT_SIZE - strlen("B|1|"));
	hfk_put(range.name);
}

static void call_does_nothing_unheard(void **state)
{
	char name[1000] = "";

	errno = EXDEV;
	hfk_range(memset(name, 'x', sizeof(name) - 1));
	hfk_range(NULL);
	assert_int_equal(errno, EXDEV);
}

static void recorder_shows_while_it_holds_the_lock(void **state)
{
	int lock;

	if (hfk_presence_detect())
		skip();
	lock = hfk_presence_announce();
	assert_true(hfk_presence_detect());
	close(lock);
	assert_false(hfk_presence_detect());
}

static void job_takes_what_is_open_at_its_submit(void **state)
{
	ends_range(APP, 0);
	begins_range(APP, 1, "step 1");
	begins_range(APP, 2, "upload");
	faults(APP, 3, 9);
	submits(APP, 10, 1);
	ends_range(APP, 11);
	signals(IRQ, 12, 1);
	stalls(APP, 20, 2);
	stalls(WORKER, 25, 3);
	ends_range(APP, 26);
	stalls(APP, 30, 4);
	report();
	assert_string_equal(label_of(1), "step 1 > upload");
	assert_string_equal(label_of(2), "step 1");
	assert_string_equal(label_of(3), "");
	assert_null(json_at("/stalls/3/range"));
	assert_int_equal(count_at("/capture/blind_spots"), 0);

	show(REPORT_TEXT);
	assert_says("24 KiB, during \"step 1 > upload\"\n");
	explain(named(1));
	assert_string_equal(string_at("/job/range"), "step 1 > upload");
	assert_says("Job 1:1 of app 101, during \"step 1 > upload\", took 9 ms");
}

static void no_label_outlives_a_doubt(void **state)
{
	begins_range(APP, 0, "before the loss");
	loses(1, 2, 5);
	stalls(APP, 10, 1);
	begins_range(APP, 11, "after");
	stalls(APP, 20, 2);
	happens(APP, HFK_RECORD_RANGE, 21)->range.edge = HFK_RANGE_UNREAD;
	stalls(APP, 30, 3);
	begins_range(OTHER, 31, "old program");
	happens(OTHER, HFK_RECORD_EXEC, 32);
	stalls(OTHER, 40, 4);
	/* Its exit goes unseen, and another thread gets its tid. */
	begins_range(WORKER, 41, "old thread");
	scene.tasks[LOADER]->host_tid = scene.tasks[WORKER]->host_tid;
	stalls(LOADER, 50, 5);
	report();
	assert_string_equal(label_of(1), "");
	assert_string_equal(label_of(2), "after");
	assert_string_equal(label_of(3), "");
	assert_string_equal(label_of(4), "");
	assert_string_equal(label_of(5), "");
	assert_true(has_blind_spot("lack their range's name"));
}

static void deeper_ranges_are_only_counted(void **state)
{
	char name[HFK_MAX_NOTE] = "";
	int i;

	begins_range(APP, 0, "outer");
	for (i = 0; i < 3 * HFK_MAX_RANGE_DEPTH; i++) {
		begins_range(APP, 1, memset(name, 'x', sizeof(name) - 1));
		ends_range(APP, 15);
	}
	stalls(APP, 10, 1);
	stalls(APP, 20, 2);
	report();
	assert_int_equal(strlen(label_of(1)),
			 strlen("outer") +
				 (HFK_MAX_RANGE_DEPTH - 1) * (strlen(" > ") + HFK_RANGE_TEXT_SIZE));
	assert_string_equal(label_of(2), "outer");
	explain(named(1));
}

static void text_traces_have_them(void **state)
{
	static const char *const markers[] = { "tracing_mark_write: ",
					       "print:  tracing_mark_write: " };
	char text[2048];
	size_t i;

	for (i = 0; i < ARRAY_SIZE(markers); i++) {
		snprintf(
			text, sizeof(text),
			"app-7 [000] ..... 1.000: %sB|7|frame=1 x\n"
			"app-7 [000] ..... 1.001: %shello\n"
			"app-7 [000] ..... 1.002: dma_fence_init: driver=gpu timeline=gfx context=1 seqno=1\n"
			"app-7 [000] ..... 1.003: %sE|7\n"
			"app-7 [000] d.h.. 1.004: dma_fence_signaled: driver=gpu timeline=gfx context=1 seqno=1\n",
			markers[i], markers[i], markers[i]);
		import_text(text);
		assert_int_equal(number_at("/capture/unreadable"), 0);
		check_explanation(named(1));
		assert_string_equal(string_at("/job/range"), "frame=1 x");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_is_read_as_atrace_does),
		cmocka_unit_test(call_does_nothing_unheard),
		cmocka_unit_test(recorder_shows_while_it_holds_the_lock),
		SCENE_TEST(job_takes_what_is_open_at_its_submit),
		SCENE_TEST(no_label_outlives_a_doubt),
		SCENE_TEST(deeper_ranges_are_only_counted),
		SCENE_TEST(text_traces_have_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
