// SPDX-License-Identifier: GPL-2.0
/* One job's path in order: where its time went, and how that reads. */
#include "event/stack_text.h"

#include "support/devices.h"
#include "support/explain_checks.h"

static void gets_cpu(enum actor actor, double at)
{
	happens(actor, HFK_RECORD_RUN, at);
}

static void is_preempted(enum actor actor, double begin, double end)
{
	happens(actor, HFK_RECORD_PREEMPT, begin);
	gets_cpu(actor, end);
}

static void assert_text(struct hfk_job_choice choice, const char *expected)
{
	explain(choice);
	assert_string_equal(scene.text, expected);
}

static void assert_phase(size_t phase, enum actor actor, double begin, double end)
{
	assert_int_equal(number_at("/phases/%zu/tid", phase), scene.tasks[actor]->tid);
	assert_int_equal(number_at("/phases/%zu/begin_ns", phase), AT(begin));
	assert_int_equal(number_at("/phases/%zu/end_ns", phase), AT(end));
}

static void every_state_in_order(void **state)
{
	faults(APP, 1000, 1040);
	wakes(APP, 1041, WORKER);
	gets_cpu(WORKER, 1043);
	sleeps(APP, 1042, 1150, WORKER);
	faults_in(WORKER, 1045, 1125, HFK_CAUSE_FILE_READ, MODEL);
	blocks(WORKER, 1130, 1145, IRQ);
	gets_cpu(WORKER, 1146);
	gets_cpu(APP, 1151);
	is_preempted(APP, 1152, 1160);
	submits(APP, 1170, 1);
	signals(IRQ, 1200, 1);
	assert_text(named(1),
		    "Job 1:1 of app 101 took 200 ms, of which 120 ms was host paging.\n"
		    "\n"
		    "1.000 s  app 101, before the submit\n"
		    "        40 ms  20%  swap-in, 40 faults in [anon] 0x7f0000000000, 160 KiB\n"
		    "         1 ms   1%  running\n"
		    "1.041 s  app 101 (worker 102), which the submitter waited for\n"
		    "        80 ms  40%  file-read, 80 faults in /data/model.bin 0x7f0100000000,\n"
		    "                    320 KiB\n"
		    "        11 ms   6%  running\n"
		    "         3 ms   2%  runnable, waiting for a CPU\n"
		    "        15 ms   8%  asleep\n"
		    "1.150 s  app 101, before the submit\n"
		    "        11 ms   6%  running\n"
		    "         9 ms   5%  runnable, waiting for a CPU\n"
		    "1.170 s  On msm gfx\n"
		    "        30 ms  15%  on the device\n"
		    "1.200 s  Done\n");
}

static void waits_inside_a_fault_are_paging(void **state)
{
	blocks(APP, 1, 6, IRQ);
	gets_cpu(APP, 7);
	is_preempted(APP, 8, 9);
	faults(APP, 0, 10)->ns = MS(9.5);
	blocks(APP, 11, 13, IRQ);
	gets_cpu(APP, 14);
	job(APP, 15, 1);
	explain(named(1));
	assert_ms(in_state("paging"), 9.5);
	assert_ms(in_state("running"), 2.5);
	assert_ms(in_state("asleep"), 2);
	assert_ms(in_state("runnable"), 1);
}

static void fault_that_was_under_way_before_any_event(void **state)
{
	gets_cpu(APP, 7);
	faults(APP, 0, 10);
	job(APP, 11, 1);
	explain(named(1));
	assert_ms(in_state("running"), 1);
	assert_false(true_at("/job/estimated"));
}

static void wake_up_that_overtakes_the_switch(void **state)
{
	faults(APP, 0, 10);
	wakes(IRQ, 11, APP);
	happens(APP, HFK_RECORD_SLEEP, 12);
	gets_cpu(APP, 15);
	job(APP, 16, 1);
	explain(named(1));
	assert_ms(in_state("runnable"), 3);
	assert_ms(in_state("asleep"), 0);
}

static void without_switches_running_is_not_claimed(void **state)
{
	faults(APP, 0, 10);
	blocks(APP, 11, 13, IRQ);
	job(APP, 16, 1);
	explain(named(1));
	assert_ms(in_state("awake"), 4);
	assert_ms(in_state("asleep"), 2);
	assert_says("running and runnable cannot be told apart");
}

static void waker_asleep_since_before_the_capture(void **state)
{
	faults(APP, 0, 20);
	sleeps(APP, 21, 27, WORKER);
	wakes(IRQ, 24, WORKER);
	gets_cpu(WORKER, 25);
	gets_cpu(APP, 27);
	job(APP, 28, 1);
	explain(named(1));
	assert_phase(1, WORKER, 21, 27);
	assert_ms(in_state("asleep"), 3);
	assert_ms(in_state("runnable"), 1);
}

static void forked_thread_and_signaller(void **state)
{
	faults(APP, 0, 5);
	forks(APP, 6, WORKER);
	gets_cpu(WORKER, 8);
	submits(WORKER, 10, 1);
	faults(OTHER, 12, 20);
	signals(OTHER, 21, 1);
	explain(named(1));
	assert_phase(0, APP, 0, 6);
	assert_phase(1, WORKER, 6, 10);
	assert_phase(2, OTHER, 10, 21);
	assert_ms(in_state("runnable"), 2);
	assert_says("other 104, between submit and signal");
}

static void healthy_job(void **state)
{
	use_ring("vgem", "unbound");
	submits(APP, 5, 1);
	signals(IRQ, 5.25, 1);
	assert_text(named(1), "Job 1:1 of app 101 took 250 us, with no host paging of its own.\n"
			      "\n"
			      "0.005000 s  On vgem unbound\n"
			      "       250 us 100%  waiting for its signal\n"
			      "0.005250 s  Done\n");
}

static void job_of_no_length(void **state)
{
	submits(APP, 5, 1);
	signals(IRQ, 5, 1);
	explain(named(1));
	assert_int_equal(count_at("/phases"), 0);
}

static void unwatched_job_is_not_called_healthy(void **state)
{
	job(UNWATCHED, 5, 1);
	explain(named(1));
	assert_false(true_at("/job/watched"));
	assert_says("not watched");
}

static void start_up_is_shown_and_not_charged(void **state)
{
	happens(APP, HFK_RECORD_EXEC, 0);
	faults_in(APP, 1, 8, HFK_CAUSE_FILE_READ, LIBRARY);
	faults(APP, 10, 12);
	faults_in(APP, 13, 16, HFK_CAUSE_FIRST_TOUCH, ANON);
	job(APP, 17, 1);
	explain(named(1));
	assert_ms(in_state("paging"), 2);
	assert_ms(in_state("startup-paging"), 3);
	assert_says("Start-up: 7 ms");
}

static void paging_of_another_job(void **state)
{
	faults(OTHER, 0, 2);
	sleeps(APP, 2, 9, WORKER);
	sleeps(OTHER, 3, 9, WORKER);
	faults(WORKER, 4, 8);
	job(APP, 10, 1);
	job(OTHER, 12, 2);
	explain(named(2));
	assert_ms(in_state("paging"), 2);
	assert_ms(in_state("other-job-paging"), 4);
	assert_says("charged to another job");
}

static void inexact_jobs_say_why(void **state)
{
	loses(1, 2, 5);
	faults(APP, 3, 9);
	submits(APP, 10, 1)->flags = HFK_FENCE_LAZY;
	signals(IRQ, 12, 1);
	explain(named(1));
	assert_true(true_at("/job/inexact"));
	assert_says("took about 9 ms");
	assert_says("only a bound");
	assert_says("part of its path is missing");
}

static struct hfk_job_choice scheduled(u64 seqno)
{
	return (struct hfk_job_choice){ .context = FINISHED_CONTEXT, .seqno = seqno };
}

static void queue_dependency_and_device_faults(void **state)
{
	use_scheduler(NEW_NAMES);
	scheduled_job(OTHER, 0, 0, 10, 1);
	scheduled_job(APP, 1, 3, 41, 2);
	serves(APP, 11, 36, ANON);
	use_ring("drm_sched", "copy");
	scheduled_job(APP, 5, 43, 55, 3);
	depends(5, 3, FINISHED_CONTEXT, 2);
	assert_text(
		scheduled(2),
		"Job 11:2 of app 101 took 40 ms, of which 25 ms was host paging.\n"
		"\n"
		"0.001 s  In the queue for msm gfx\n"
		"         2 ms   5%  queued\n"
		"0.003 s  On msm gfx\n"
		"        25 ms  63%  swap-in for the device, 25 faults in [anon] 0x7f0000000000,\n"
		"                    100 KiB\n"
		"         7 ms  18%  behind an earlier job\n"
		"         6 ms  15%  on the device\n"
		"0.041 s  Done\n");
	explain(scheduled(3));
	assert_ms(in_state("dependency"), 36);
	assert_ms(in_state("queued"), 2);
	assert_ms(in_state("device"), 12);
	assert_ms(number_at("/job/dependency/causes/0/ns"), 25);
	assert_says("Inherited: 25 ms of paging delayed job 11:2");
}

static void pause_with_no_job_in_flight(void **state)
{
	invalidates(UNWATCHED, 5, 6, APP, HFK_REASON_MIGRATION, 1);
	serves(APP, 12, 14, ANON);
	ends_work(15, 1);
	explain((struct hfk_job_choice){ .seqno = 1 });
	assert_ms(in_state("paging"), 10);
	assert_says("no job in flight");
	assert_says("invalidation (by stranger 106, migration)");
}

static void nested_causes_and_their_stack(void **state)
{
	struct hfk_stack_text stack = { 0 };

	hfk_stack_add_symbol(&stack, "shrink_node", strlen("shrink_node"));
	calls(APP, 2, 8, HFK_CAUSE_RECLAIM)->stack = keep_name(hfk_note_new(stack.s, stack.length));
	blocks(APP, 3, 7, IRQ);
	gets_cpu(APP, 7.5);
	faults(APP, 1, 9);
	calls(APP, 0, 10, HFK_CAUSE_PINNING)->ioctl = IOCTL_SUBMIT;
	job(APP, 11, 1);
	explain(named(1));
	assert_ms(in_state("paging"), 10);
	assert_ms(in_state("running"), 1);
	assert_string_equal(string_at("/phases/0/steps/0/stack/0/function"), "shrink_node");
	assert_says("The 6 ms of reclaim came from:\n    shrink_node");
}

/* In each round of 1 ms, the path is on the submitter for 0.6 ms and on the worker for 0.4. */
static void take_turns(int rounds)
{
	int i;

	happens(WORKER, HFK_RECORD_SLEEP, 0);
	for (i = 0; i < rounds; i++) {
		faults(APP, i, i + 0.25);
		wakes(APP, i + 0.5, WORKER);
		happens(APP, HFK_RECORD_SLEEP, i + 0.55);
		gets_cpu(WORKER, i + 0.6);
		faults(WORKER, i + 0.7, i + 0.825);
		wakes(WORKER, i + 0.95, APP);
		happens(WORKER, HFK_RECORD_SLEEP, i + 0.96);
		gets_cpu(APP, i + 1);
	}
	job(APP, i, 1);
	explain(named(1));
	assert_ms(in_state("asleep"), 0);
	assert_ms(in_state("runnable"), 0.1 * rounds);
	assert_ms(in_state("paging"), 0.375 * rounds);
	assert_says("summed by thread");
}

static void turns_are_summed_on_the_screen(void **state)
{
	take_turns(20);
	assert_int_equal(count_at("/phases"), 42);
	assert_phase(3, WORKER, 1.55, 1.95);
	assert_says("which the submitter waited for, 20 times");
}

/* Long enough to fold the histories, and to overflow the queue of changes. */
static void very_many_turns(void **state)
{
	take_turns(15000);
	assert_int_equal(count_at("/phases"), 3);
	assert_ms(number_at("/phases/1/ns"), 0.4 * 15000);
	assert_int_equal(number_at("/phases/1/turns"), 15000);
}

static void folded_paging_keeps_the_sleeps_between(void **state)
{
	int i;

	for (i = 0; i < 10000; i++) {
		blocks(APP, i + 0.1, i + 0.3, IRQ);
		gets_cpu(APP, i + 0.4);
		faults(APP, i, i + 0.5);
		blocks(APP, i + 0.6, i + 0.725, IRQ);
		gets_cpu(APP, i + 0.75);
	}
	job(APP, i, 1);
	explain(named(1));
	assert_ms(in_state("asleep"), 1250);
	assert_ms(in_state("runnable"), 250);
	assert_false(true_at("/job/estimated"));
}

static void many_buffers_and_long_names(void **state)
{
	char name[400];
	int i;

	for (i = 0; i < 20; i++) {
		snprintf(name, sizeof(name), "/%0300d/\033[31m/caf\xc3\xa9-%d.bin", 0, i);
		name_buffer(MODEL, name, HFK_MAPPING_FILE);
		faults_in(APP, 30 * i, 30 * i + i + 1, HFK_CAUSE_FILE_READ, MODEL);
	}
	job(APP, 600, 1);
	explain(named(1));
	assert_int_equal(count_at("/phases/0/steps"), 21);
	assert_says("000/\\x1b[31m/caf\xc3\xa9-19.bin");
	assert_says("paging in smaller steps");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(every_state_in_order),
		SCENE_TEST(waits_inside_a_fault_are_paging),
		SCENE_TEST(fault_that_was_under_way_before_any_event),
		SCENE_TEST(wake_up_that_overtakes_the_switch),
		SCENE_TEST(without_switches_running_is_not_claimed),
		SCENE_TEST(waker_asleep_since_before_the_capture),
		SCENE_TEST(forked_thread_and_signaller),
		SCENE_TEST(healthy_job),
		SCENE_TEST(job_of_no_length),
		SCENE_TEST(unwatched_job_is_not_called_healthy),
		SCENE_TEST(start_up_is_shown_and_not_charged),
		SCENE_TEST(paging_of_another_job),
		SCENE_TEST(inexact_jobs_say_why),
		SCENE_TEST(queue_dependency_and_device_faults),
		SCENE_TEST(pause_with_no_job_in_flight),
		SCENE_TEST(nested_causes_and_their_stack),
		SCENE_TEST(turns_are_summed_on_the_screen),
		SCENE_TEST(very_many_turns),
		SCENE_TEST(folded_paging_keeps_the_sleeps_between),
		SCENE_TEST(many_buffers_and_long_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
