// SPDX-License-Identifier: GPL-2.0
/* Counters in a capture: they come back as they were, show in explain, and change no blame. */
#include "support/explain_checks.h"

static struct hfk_note *note(const char *text)
{
	return text ? keep_name(hfk_note_new(text, strlen(text))) : NULL;
}

/* Over the 100 ms before @end. It joins the stream late, as a recorder's do. */
static struct hfk_counter_event *counts(const char *name, const char *of, u8 kind, double end,
					u64 value)
{
	struct hfk_event *event = happens(IRQ, HFK_EVENT_COUNTER, end + 130);

	event->flags = 0;
	event->counter = (struct hfk_counter_event){
		note(name), note(of), AT(end - 100), AT(end), value, kind, HFK_UNIT_COUNT,
	};
	return &event->counter;
}

static void stall_from_250_to_351(void)
{
	faults(APP, 250, 340);
	job(APP, 350, 1);
	happens(APP, HFK_RECORD_EXIT, 2000);
}

static void add_counters(void)
{
	u64 i;

	assert_false(hfk_capture_note(&scene.capture, HFK_FACT_COUNTERS, "vmstat nvml drm net"));
	assert_false(hfk_capture_note(&scene.capture, HFK_FACT_UNCOUNTED "rdma", "no port"));
	for (i = 1; i <= 6; i++) {
		counts("vmstat.pswpin", NULL, HFK_COUNTER_INCREASE, 100 * (double)i, 1 << i);
		counts("vmstat.pswpout", NULL, HFK_COUNTER_INCREASE, 100 * (double)i, 0);
		counts("nvml.busy", "gpu\033", HFK_COUNTER_LEVEL, 100 * (double)i, 10 * i)->unit =
			HFK_UNIT_PERCENT;
		counts("net.rx_bytes", "eth0", HFK_COUNTER_INCREASE, 100 * (double)i, 0);
	}
}

static void test_explain_has_the_samples_around_the_job(void **state)
{
	stall_from_250_to_351();
	add_counters();
	scene.events_per_chunk = 5;
	explain(named(1));
	assert_says("Counters from 0.10 s to 0.40 s");
	assert_says("vmstat: pswpin +24\n");
	assert_says("nvml gpu\\x1b: busy 20% to 40%");
	assert_says("net eth0: all zero");
	assert_says("Absent: rdma (no port)");
	assert_says("Absent: drm (it gave no sample");
	assert_int_equal(count_at("/counters"), 4);
	assert_string_equal(string_at("/counters/1/name"), "vmstat.pswpin");
	assert_int_equal(number_at("/counters/1/increase"), 8 + 16);
	assert_int_equal(number_at("/counters/1/begin_ns"), AT(200));
	assert_int_equal(number_at("/counters/1/end_ns"), AT(400));
	assert_null(json_at("/counters/1/max"));
	assert_int_equal(number_at("/counters/0/max"), 40);
	assert_null(json_at("/counters/0/increase"));
	assert_int_equal(count_at("/absent_counters"), 2);
}

static void test_explain_says_nothing_unless_they_were_asked_for(void **state)
{
	stall_from_250_to_351();
	explain(named(1));
	assert_silent_on("ounter");
	assert_int_equal(count_at("/counters") + count_at("/absent_counters"), 0);
}

static void test_they_change_nothing_in_the_report(void **state)
{
	json_object *without;

	stall_from_250_to_351();
	report();
	without = json_object_get(scene.json);
	add_counters();
	report();
	assert_int_equal(number_at("/capture/events"), scene.count);
	json_object_object_del(json_at("/capture"), "events");
	json_object_object_del(json_object_object_get(without, "capture"), "events");
	assert_true(json_object_equal(without, scene.json));
	json_object_put(without);
}

static void test_a_later_kind_or_unit_is_skipped(void **state)
{
	counts("a.later_kind", NULL, HFK_COUNTER_KINDS, 100, 1);
	counts("a.later_unit", NULL, HFK_COUNTER_LEVEL, 100, 1)->unit = HFK_UNITS;
	counts("a.known", "b", HFK_COUNTER_LEVEL, 200, UINT64_MAX - 1);
	scene.events_per_chunk = 1;
	write_scene();
	show(EVENTS);
	assert_silent_on("later");
	assert_says("name=a.known level=18446744073709551614 unit=count begin=100.100000000");
	assert_says("end=100.200000000 of=b");
	assert_says("1 events, 0 lost\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(test_explain_has_the_samples_around_the_job),
		SCENE_TEST(test_explain_says_nothing_unless_they_were_asked_for),
		SCENE_TEST(test_they_change_nothing_in_the_report),
		SCENE_TEST(test_a_later_kind_or_unit_is_skipped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
