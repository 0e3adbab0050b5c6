// SPDX-License-Identifier: GPL-2.0
/* The tracefs backend's rules, for what a guest cannot be made to do. Nothing here traces. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "hfk/hfk.h"

#include "ftrace/probe_events.h"

#define TID 100
#define BUFFER UINT64_C(0x7f0000000000)
#define FROM_USER 0x40
#define MAJOR 0x4
#define RETRY 0x400
#define PRIVATE_RW 0x3

static struct hfk_translator *translator;
static struct hfk_paging paging; /* the latest */
static unsigned int pagings;

static void take(void)
{
	struct hfk_event event;

	while (hfk_translator_next(translator, &event)) {
		hfk_probes_observe(translator, &event);
		if (event.type != HFK_RECORD_PAGING)
			continue;
		paging = event.paging;
		pagings++;
	}
}

/* The values are in the order of the rule's fields. */
static void give(u64 time, const char *name, const u64 values[HFK_TRACE_FIELDS])
{
	struct hfk_trace_event event = {
		.match = hfk_trace_match(name, strlen(name)),
		.time = time,
		.tid = TID,
		.context = HFK_TRACE_IN_TASK,
	};
	size_t i;

	for (i = 0; i < HFK_TRACE_FIELDS; i++)
		event.values[i] = hfk_number_value(values[i]);
	assert_int_equal(hfk_translate(translator, &event), 0);
	take();
}

#define EVENT(time, name, ...)                                        \
	do {                                                          \
		const u64 values[HFK_TRACE_FIELDS] = { __VA_ARGS__ }; \
		give(time, name, values);                             \
	} while (0)

static void enter(u64 time)
{
	EVENT(time, "probe_fault", BUFFER, FROM_USER, 1, BUFFER, BUFFER + (1 << 20), PRIVATE_RW);
}

static void leave(u64 time, u64 result)
{
	EVENT(time, "probe_fault_end", result);
}

static int set_up(void **state)
{
	translator = hfk_translator_new(NULL);
	hfk_probe_setup(translator)->tells_every_cause = true;
	pagings = 0;
	return 0;
}

static int tear_down(void **state)
{
	hfk_translator_free(translator);
	return 0;
}

static void first_touch_takes_every_probe(void **state)
{
	enter(10);
	leave(20, 0);
	assert_string_equal(hfk_cause_name(paging.cause), "first-touch");
	hfk_probe_setup(translator)->tells_every_cause = false;
	enter(30);
	leave(40, 0);
	assert_string_equal(hfk_cause_name(paging.cause), "unknown");
}

static void absent_page_need_not_be_in_swap(void **state)
{
	enter(10);
	EVENT(11, "probe_absent", 0);
	leave(20, 0);
	assert_string_equal(hfk_cause_name(paging.cause), "unknown");
}

static void retry_keeps_the_cause_and_counts_once(void **state)
{
	enter(10);
	EVENT(11, "probe_absent", 0);
	EVENT(12, "probe_swap", 0);
	leave(500, MAJOR | RETRY);
	assert_int_equal(paging.faults, 0);
	assert_int_equal(paging.ns, 490);
	enter(510);
	leave(520, 0);
	assert_int_equal(paging.faults, 1);
	assert_string_equal(hfk_cause_name(paging.cause), "swap-in");
}

static void reclaim_does_not_mark_its_fault(void **state)
{
	enter(10);
	EVENT(11, "probe_reclaim", 0);
	EVENT(12, "probe_swap", 0);
	EVENT(15, "probe_reclaim_end", 0);
	assert_string_equal(hfk_cause_name(paging.cause), "reclaim");
	leave(20, 0);
	assert_string_equal(hfk_cause_name(paging.cause), "first-touch");
}

static void missed_return_is_not_timed(void **state)
{
	enter(10);
	enter(1000);
	leave(1010, 0);
	leave(2000, 0);
	assert_int_equal(pagings, 1);
	assert_int_equal(paging.ns, 10);
}

static void calls_are_not_paired_across_a_loss(void **state)
{
	enter(10);
	hfk_translate_loss(translator, 1, 5, 1000);
	take();
	leave(100, 0);
	enter(200);
	leave(1500, 0);
	assert_int_equal(pagings, 0);
	enter(2000);
	leave(2010, 0);
	assert_int_equal(pagings, 1);
}

/* No backend takes rings of this size, so no recording starts. */
static void released_options_end_before_the_backend(void **state)
{
	struct hfk_record_options options;

	memset(&options, 0xff, sizeof(options));
	options.command = NULL;
	options.watch = HFK_WATCH_CHOSEN;
	options.flags = 0;
	options.size = 32;
	assert_null(hfk_recorder_start(&options, -1));
	assert_null(strstr(hfk_last_error(), "options"));
	options.size = sizeof(options);
	assert_null(hfk_recorder_start(&options, -1));
	assert_non_null(strstr(hfk_last_error(), "lacks one of these options"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(first_touch_takes_every_probe),
		TEST(absent_page_need_not_be_in_swap),
		TEST(retry_keeps_the_cause_and_counts_once),
		TEST(reclaim_does_not_mark_its_fault),
		TEST(missed_return_is_not_timed),
		TEST(calls_are_not_paired_across_a_loss),
		TEST(released_options_end_before_the_backend),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
