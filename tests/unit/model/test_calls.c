// SPDX-License-Identifier: GPL-2.0
/* Traced calls as jobs, and what is said of them. */
#include "event/runtimes.h"

#include "support/call_events.h"
#include "support/devices.h"
#include "support/explain_checks.h"

static void maps(enum actor actor, double at, const char *name, u32 flags)
{
	happens(actor, HFK_RECORD_LIBRARY, at)->library =
		(struct hfk_library_event){ scene.tasks[actor], name ? note(name) : NULL, flags };
}

static void inside_apart_from_before(void **state)
{
	faults(APP, 0, 7);
	call(8, 40, COPY, HFK_CALL_COPY);
	faults(APP, 10, 30);
	faults(APP, 41, 50);
	report();
	assert_ms(charged_by(1, "call"), 20);
	assert_ms(charged_by(1, "staging"), 7);
	assert_ms(number_at("/stalls/0/paging_inside_ns"), 20);
	assert_ms(number_at("/stalls/0/paging_before_ns"), 7);
	assert_int_equal(number_at("/stalls/0/bytes"), 16 * MIB);
	assert_int_equal(number_at("/stalls/0/submit_ns"), AT(8));
	assert_string_equal(string_at("/stalls/0/call"), "cuMemcpyHtoD_v2");
	assert_string_equal(string_at("/stalls/0/driver"), "cuda");
	assert_null(json_at("/stalls/0/starved_ns"));
	assert_int_equal(count_at("/pageable_copies"), 0);
	show(REPORT_TEXT);
	assert_says("cost app 27 ms of 40 ms (68%).");
	assert_says("of 16 MiB took 32 ms; paging: 20 ms inside, 7 ms before");
	assert_says("(27 faults) in and around");
	assert_silent_on("idle");
	explain((struct hfk_job_choice){ .seqno = 1 });
	assert_ms(in_state("paging"), 27);
	assert_says("inside the call");
	show(EVENTS);
	assert_says("symbol=cuMemcpyHtoD_v2 address=0x7f0000000000 bytes=16777216 memory=pageable");
}

static void a_wait_inside_hides_nothing(void **state)
{
	call(0, 100, COPY, HFK_CALL_COPY);
	faults(APP, 1, 6);
	sleeps(APP, 10, 90, IRQ);
	report();
	assert_ms(charged_by(1, "call"), 5);
}

static void a_helper_that_it_waited_for(void **state)
{
	call(0, 30, COPY, HFK_CALL_COPY);
	sleeps(APP, 1, 25, WORKER);
	faults(WORKER, 2, 22);
	faults(LOADER, 2, 12);
	report();
	assert_ms(charged_by(1, "execution"), 20);
	assert_ms(number_at("/stalls/0/paging_inside_ns"), 20);
}

static void gl_driver_starts_up_in_the_first_call(void **state)
{
	happens(APP, HFK_RECORD_EXEC, 0);
	call(1, 230, "gl glTexSubImage2D", HFK_CALL_COPY);
	faults_in(APP, 2, 12, HFK_CAUSE_DEVICE_MAP, MODEL);
	faults_in(APP, 13, 16, HFK_CAUSE_FIRST_TOUCH, ANON);
	call(240, 260, "gl glTexSubImage2D", HFK_CALL_COPY);
	faults_in(APP, 242, 247, HFK_CAUSE_DEVICE_MAP, MODEL);
	report();
	assert_ms(number_at("/capture/startup_ns"), 10);
	assert_ms(charged(1), 3);
	assert_ms(charged(2), 5);
	/* Its time was paging, so it is not cleared either. */
	scene.min_stall_ns = MS(4);
	report();
	assert_int_equal(count_at("/slow"), 0);
}

static void startup_hides_nothing_inside(void **state)
{
	happens(APP, HFK_RECORD_EXEC, 0);
	faults_in(APP, 1, 5, HFK_CAUSE_FIRST_TOUCH, ANON);
	call(6, 20, COPY, HFK_CALL_COPY);
	faults_in(APP, 7, 17, HFK_CAUSE_FIRST_TOUCH, ANON);
	report();
	assert_ms(charged(1), 10);
	assert_ms(number_at("/capture/startup_ns"), 4);
}

/* Whether the caller makes the fence, or a thread that it wakes, and though that finishes first. */
static void fences_inside_get_nothing(void **state)
{
	enum actor submitter;

	for (submitter = APP; submitter <= WORKER; submitter++) {
		new_scene();
		faults(APP, 0, 2);
		call(3, 40, "gl glTexSubImage2D", HFK_CALL_TRANSFER);
		faults(APP, 4, 14);
		sleeps(WORKER, 0, 15, APP);
		job(submitter, 16, 7);
		faults(APP, 20, 25);
		faults(APP, 41, 44);
		job(APP, 45, 8);
		report();
		assert_ms(charged(7), 0);
		assert_ms(charged_by(1, "call"), 15);
		assert_ms(charged_by(1, "staging"), 2);
		assert_ms(charged(8), 3);
	}
	show(REPORT_TEXT);
	assert_says("cost app 20 ms of 46 ms (43%).");
	show(FENCES_JSON);
	assert_ms(number_at("/fences/0/paging_ns"), 0);
}

static void asynchronous_is_inexact(void **state)
{
	call(0, 10, "cuda cuMemcpyAsync", HFK_CALL_ASYNC_COPY)->memory = HFK_MEMORY_DRIVER;
	faults(APP, 1, 6);
	report();
	assert_true(true_at("/stalls/0/inexact"));
	assert_int_equal(count_at("/capture/blind_spots"), 0);
}

static void pageable_copies_are_summed(void **state)
{
	call(0, 10, COPY, HFK_CALL_COPY);
	call(20, 50, COPY, HFK_CALL_COPY);
	call(60, 90, COPY, HFK_CALL_COPY)->memory = HFK_MEMORY_PINNED;
	call(100, 130, COPY, HFK_CALL_COPY)->bytes = 4;
	call(140, 140.5, COPY, HFK_CALL_COPY);
	call(150, 180, "gl glTexSubImage2D", HFK_CALL_TRANSFER);
	call(200, 230, COPY, HFK_CALL_COPY);
	loses(210, 211, 5);
	report();
	assert_int_equal(count_at("/pageable_copies"), 1);
	assert_ms(number_at("/pageable_copies/0/ns"), 40);
	assert_int_equal(number_at("/pageable_copies/0/slowest/seqno"), 2);
	show(REPORT_TEXT);
	assert_says(
		"32 MiB of pageable memory: no faults inside; pinned memory avoids the staging");
}

static size_t staged_hip_copies(u32 library_flags, bool failed, bool released)
{
	new_scene();
	maps(APP, 0, "hip libamdhip64.so.6", library_flags);
	enters(APP, 1, "hip hipHostRegister", HFK_CALL_REGISTER);
	returns(APP, 2)->flags = failed ? HFK_RETURN_NONZERO : 0;
	if (released)
		enters(APP, 3, "hip hipHostUnregister", HFK_CALL_RELEASE);
	call(4, 20, "hip hipMemcpy", HFK_CALL_COPY)->address += MIB;
	report();
	return count_at("/pageable_copies");
}

static void registered_memory_is_not_staged(void **state)
{
	assert_int_equal(staged_hip_copies(0, false, false), 0);
	assert_int_equal(staged_hip_copies(0, true, false), 1);
	assert_int_equal(staged_hip_copies(0, false, true), 1);
	/* It may have been registered before the recording. */
	assert_int_equal(staged_hip_copies(HFK_LIBRARY_IN_USE, true, false), 0);
}

/* The kernel's faults begin before the call, and those of the next kernel soon after it. */
static void synchronise_gets_the_device_faults(void **state)
{
	serves(APP, 0, 4, ANON);
	call(4.5, 15, "cuda cuCtxSynchronize", HFK_CALL_SYNCHRONISE_ALL);
	serves(APP, 5, 14.5, ANON);
	serves(APP, 15.5, 17.5, ANON);
	report();
	assert_string_equal(string_at("/stalls/0/call"), "cuCtxSynchronize");
	assert_ms(number_at("/stalls/0/paging_inside_ns"), 9.5);
	assert_false(true_at("/stalls/0/inexact"));
	assert_ms(number_at("/stalls/1/paging_ns"), 6);
}

static void only_a_call_that_waits_does(void **state)
{
	call(0, 15, "cuda cuStreamSynchronize", HFK_CALL_SYNCHRONISE);
	serves(APP, 1, 11, ANON);
	call(100, 115, "verbs ibv_reg_mr", HFK_CALL_REGISTER);
	serves(APP, 101, 106, ANON);
	report();
	assert_ms(charged(1), 10);
	assert_true(true_at("/stalls/0/inexact"));
	assert_ms(charged(2), 0);
	assert_null(json_at("/stalls/1/call"));
}

static void a_fence_that_it_waits_for(void **state)
{
	submits(APP, 0, 7);
	call(1, 15, "cuda cuCtxSynchronize", HFK_CALL_SYNCHRONISE_ALL);
	serves(APP, 2, 12, ANON);
	signals(IRQ, 13, 7);
	call(100, 120, "call render", HFK_CALL_OTHER);
	submits(APP, 101, 8);
	serves(APP, 102, 107, ANON);
	signals(IRQ, 110, 8);
	report();
	assert_ms(charged(7), 10);
	assert_false(true_at("/stalls/0/inexact"));
	assert_ms(charged(8), 0);
	assert_ms(charged(2), 5);
}

static void calls_without_a_return(void **state)
{
	enters(APP, 0, COPY, HFK_CALL_COPY);
	faults(APP, 1, 4);
	call(10, 20, COPY, HFK_CALL_COPY);
	enters(APP, 30, COPY, HFK_CALL_COPY);
	returns(APP, 40)->serial = 9;
	enters(APP, 50, COPY, HFK_CALL_COPY)->flags = HFK_CALL_UNTIMED;
	returns(WORKER, 55);
	enters(WORKER, 60, COPY, HFK_CALL_COPY);
	happens(WORKER, HFK_RECORD_EXIT, 61);
	enters(APP, 70, COPY, HFK_CALL_COPY);
	faults(APP, 71, 75);
	report();
	assert_int_equal(count_at("/stalls"), 0);
	assert_int_equal(number_at("/rings/0/jobs"), 1);
	assert_true(has_blind_spot("4 calls went unjudged"));
	assert_true(has_blind_spot("1 call went untimed"));
	assert_true(has_blind_spot("7 ms of paging lay on the paths of unfinished"));
}

static void a_long_call_keeps_its_paging(void **state)
{
	int i;

	faults(APP, 0, 1);
	enters(APP, 2, COPY, HFK_CALL_COPY);
	for (i = 0; i < 10000; i++) {
		faults(APP, 3 + i, 3.25 + i);
		sleeps(APP, 3.3 + i, 3.9 + i, KWORKER);
	}
	returns(APP, 10010);
	report();
	assert_ms(charged_by(1, "call"), 2500);
	assert_ms(charged_by(1, "staging"), 1);
}

static void long_symbols_stay_apart(void **state)
{
	call(0, 1, "call _ZN5torch8autograd6Engine7executeEv_first", HFK_CALL_OTHER);
	call(2, 300, "call _ZN5torch8autograd6Engine7executeEv_second", HFK_CALL_OTHER);
	report();
	assert_int_equal(count_at("/rings"), 2);
	assert_string_equal(string_at("/slow/0/call"),
			    "_ZN5torch8autograd6Engine7executeEv_second");
}

static void gaps_are_named(void **state)
{
	maps(APP, 0, "cuda libcuda.so.550", 0);
	maps(APP, 1, "cuda libcuda.so.550", HFK_LIBRARY_IN_USE);
	maps(OTHER, 2, "cuda libcuda.so.550", 0);
	maps(CHILD, 3, "hip libamdhip64.so", HFK_LIBRARY_STRIPPED | HFK_LIBRARY_IN_USE);
	maps(CHILD, 4, "collectives librccl.so.1", HFK_LIBRARY_IN_USE);
	maps(CHILD, 5, NULL, HFK_LIBRARY_PAST_LIMIT);
	call(6, 6.1, COPY, HFK_CALL_COPY);
	report();
	assert_int_equal(count_at("/capture/blind_spots"), 4);
	assert_true(has_blind_spot("libcuda.so.550, in other 104, was traced, but no call came"));
	assert_true(has_blind_spot("libamdhip64.so, in child 105, lacks the symbols"));
	assert_true(has_blind_spot("librccl.so.1, in child 105, is for collectives"));
	assert_true(has_blind_spot("past the limit of libraries"));
}

static void gl_does_not_know_an_idle_device(void **state)
{
	happens(APP, HFK_RECORD_EXEC, 0);
	call(1, 2, "cuda cuCtxSynchronize", HFK_CALL_SYNCHRONISE_ALL)->flags =
		HFK_CALL_SEES_LAUNCHES;
	call(10, 40, "gl glTexImage2D", HFK_CALL_TRANSFER)->flags = HFK_CALL_SEES_LAUNCHES;
	faults(APP, 12, 30);
	report();
	assert_ms(number_at("/stalls/0/paging_ns"), 18);
	assert_null(json_at("/stalls/0/starved_ns"));
}

static void collectives_only_with_a_communicator(void **state)
{
	assert_false(hfk_capture_note(&scene.capture, HFK_FACT_COMMUNICATORS, "traced"));
	maps(APP, 0, "collectives libnccl.so.2", 0);
	call(6, 7, COPY, HFK_CALL_COPY);
	report();
	assert_false(has_blind_spot("collectives"));
	enters(APP, 8, "collectives ncclCommInitRank", HFK_CALL_COMMUNICATOR);
	report();
	assert_true(has_blind_spot("ncclCommInitRank, in app 101, is for collectives"));
	assert_int_equal(number_at("/capture/watched_calls"), 1);
}

static void only_real_copies_are_staged(void **state)
{
	enters(APP, 0, COPY, HFK_CALL_COPY);
	returns(APP, 20)->flags = HFK_RETURN_NONZERO;
	call(30, 50, "cuda cuMemPrefetchAsync", HFK_CALL_PREFETCH);
	report();
	assert_int_equal(number_at("/capture/watched_calls"), 2);
	assert_int_equal(count_at("/pageable_copies"), 0);
}

static void copy_within_the_device_is_no_job(void **state)
{
	const __u64 within[HFK_CALL_VALUES] = { MIB, [HFK_DIRECTION_VALUE] = 3 };
	const __u64 upload[HFK_CALL_VALUES] = { MIB, [HFK_DIRECTION_VALUE] = 1 };
	struct hfk_signature signature;

	assert_non_null(hfk_find_function("hipMemcpyAsync", &signature));
	assert_int_equal(hfk_call_bytes(&signature, upload), MIB);
	faults(APP, 0, 5);
	call(6, 7, "hip hipMemcpyAsync", hfk_call_kind(&signature, within));
	call(8, 9, "hip hipMemcpyAsync", hfk_call_kind(&signature, upload));
	report();
	assert_int_equal(number_at("/capture/watched_calls"), 1);
	assert_int_equal(number_at("/stalls/0/submit_ns"), AT(8));
}

static void asynchronous_copy_of_pageable_memory_is_exact(void **state)
{
	call(0, 20, "cuda cuMemcpyHtoDAsync_v2", HFK_CALL_ASYNC_COPY);
	faults(APP, 1, 19);
	faults(APP, 21, 29);
	call(30, 31, "cuda cuMemcpyHtoDAsync_v2", HFK_CALL_ASYNC_COPY)->memory = HFK_MEMORY_PINNED;
	report();
	assert_false(true_at("/stalls/0/inexact"));
	assert_true(true_at("/stalls/1/inexact"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(inside_apart_from_before),
		SCENE_TEST(a_wait_inside_hides_nothing),
		SCENE_TEST(a_helper_that_it_waited_for),
		SCENE_TEST(gl_driver_starts_up_in_the_first_call),
		SCENE_TEST(startup_hides_nothing_inside),
		SCENE_TEST(fences_inside_get_nothing),
		SCENE_TEST(asynchronous_is_inexact),
		SCENE_TEST(pageable_copies_are_summed),
		SCENE_TEST(registered_memory_is_not_staged),
		SCENE_TEST(synchronise_gets_the_device_faults),
		SCENE_TEST(only_a_call_that_waits_does),
		SCENE_TEST(a_fence_that_it_waits_for),
		SCENE_TEST(calls_without_a_return),
		SCENE_TEST(a_long_call_keeps_its_paging),
		SCENE_TEST(long_symbols_stay_apart),
		SCENE_TEST(gaps_are_named),
		SCENE_TEST(gl_does_not_know_an_idle_device),
		SCENE_TEST(collectives_only_with_a_communicator),
		SCENE_TEST(only_real_copies_are_staged),
		SCENE_TEST(copy_within_the_device_is_no_job),
		SCENE_TEST(asynchronous_copy_of_pageable_memory_is_exact),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
