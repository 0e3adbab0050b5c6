// SPDX-License-Identifier: GPL-2.0
/* What launches, which only libhfk-preload.so sees, tell of the paging before a synchronise. */
#include "support/call_events.h"

#define SEEN (HFK_CALL_PRELOADED | HFK_CALL_SEES_LAUNCHES)

static struct hfk_call_event *waits(double begin, double end, const char *name, u8 kind)
{
	struct hfk_call_event *entry;

	returns(APP, end)->flags = HFK_RETURN_PRELOADED;
	entry = enters(APP, begin, name, kind);
	*entry = (struct hfk_call_event){ entry->name, .bytes = HFK_UNKNOWN, .kind = kind,
					  .flags = SEEN };
	return entry;
}

static struct hfk_call_event *synchronises(double begin, double end)
{
	return waits(begin, end, "cuda cuCtxSynchronize", HFK_CALL_SYNCHRONISE_ALL);
}

static void launches_then_waits(double first, double last, double begin, double end)
{
	struct hfk_call_event *entry = synchronises(begin, end);

	entry->launches = 100;
	entry->first_launch_ns = AT(begin) - AT(first);
	entry->last_launch_ns = AT(begin) - AT(last);
}

static void before_the_first_on_an_idle_device(void **state)
{
	synchronises(0, 1);
	faults(APP, 2, 42);
	launches_then_waits(43, 44, 45, 60);
	report();
	assert_ms(charged_by(2, "staging"), 40);
	assert_ms(number_at("/stalls/0/starved_ns"), 40);
	assert_ms(number_at("/verdict/delay_ns"), 40);
}

static void after_the_last_is_hidden_by_the_wait(void **state)
{
	synchronises(0, 1);
	faults(APP, 4, 44);
	launches_then_waits(2, 3, 45, 60);
	report();
	assert_int_equal(count_at("/stalls"), 0);
	assert_int_equal(number_at("/verdict/delay_max_ns"), 0);
}

static void is_only_possible(void)
{
	report();
	assert_int_equal(count_at("/stalls"), 0);
	assert_int_equal(number_at("/verdict/delay_ns"), 0);
	assert_true(number_at("/verdict/delay_max_ns") >= 40 * NS_PER_MS);
}

static void after_the_last_with_no_wait(void **state)
{
	synchronises(0, 1);
	faults(APP, 4, 44);
	launches_then_waits(2, 3, 45, 45.01);
	is_only_possible();
}

/* As PyTorch's item() does. */
static void downloads_then_waits_until(double end)
{
	struct hfk_call_event *download;

	synchronises(0, 1);
	faults(APP, 4, 44);
	download = waits(45, 45.01, "cuda cuMemcpyDtoHAsync_v2", HFK_CALL_ASYNC_COPY);
	download->launches = 1;
	download->first_launch_ns = AT(45) - AT(2);
	download->last_launch_ns = download->first_launch_ns;
	synchronises(45.02, end);
}

static void the_wait_may_follow_a_queued_download(void **state)
{
	downloads_then_waits_until(60);
	report();
	assert_int_equal(count_at("/stalls"), 0);
	assert_int_equal(number_at("/verdict/delay_max_ns"), 0);
}

static void a_queued_download_with_no_wait(void **state)
{
	downloads_then_waits_until(45.03);
	is_only_possible();
}

static void between_launches(void **state)
{
	synchronises(0, 1);
	faults(APP, 3, 43);
	launches_then_waits(2, 44, 45, 60);
	is_only_possible();
}

static void an_event_leaves_work_queued(void **state)
{
	waits(0, 1, "cuda cuEventSynchronize", HFK_CALL_SYNCHRONISE);
	faults(APP, 2, 42);
	launches_then_waits(43, 44, 45, 60);
	is_only_possible();
}

static void a_breakpoint_inside_is_the_same_call(void **state)
{
	synchronises(0, 10);
	call(1, 9, "cuda cuCtxSynchronize", HFK_CALL_SYNCHRONISE_ALL);
	report();
	assert_int_equal(number_at("/rings/0/jobs"), 1);
	assert_ms(number_at("/rings/0/run_ns/max"), 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(before_the_first_on_an_idle_device),
		SCENE_TEST(after_the_last_is_hidden_by_the_wait),
		SCENE_TEST(after_the_last_with_no_wait),
		SCENE_TEST(the_wait_may_follow_a_queued_download),
		SCENE_TEST(a_queued_download_with_no_wait),
		SCENE_TEST(between_launches),
		SCENE_TEST(an_event_leaves_work_queued),
		SCENE_TEST(a_breakpoint_inside_is_the_same_call),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
