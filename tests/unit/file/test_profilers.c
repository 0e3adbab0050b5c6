// SPDX-License-Identifier: GPL-2.0
/* A scene, joined with the Kineto trace that its program would have written. */
#include <sys/mman.h>
#include <unistd.h>

#include "support/call_events.h"

#define INNER_PID 7
#define INNER_WORKER 9
#define PAGEABLE "Memcpy HtoD (Pageable -> Device)"
#define KINETO_EPOCH_NS (7889238 * NS_PER_S)

static struct {
	FILE *out;
	u64 shift; /* from the scene's clock to the wall clock */
	u64 base;
	double error_ms; /* of the profiler's clock at the start, and more for each ms */
	double drift;
	int pid;
	int tid;
	int stream;
	u64 correlation;
} trace;

static void begin_trace(int pid)
{
	trace.out = fdopen(memfd_create("trace", 0), "w+");
	assert_non_null(trace.out);
	trace.pid = trace.tid = pid;
	fprintf(trace.out, "{\"distributedInfo\": {\"rank\": %d}, \"traceEvents\": [{}", pid);
}

static int set_up(void **state)
{
	int result = scene_setup(state);

	memset(&trace, 0, sizeof(trace));
	trace.shift = hfk_clock_ns(CLOCK_REALTIME) - hfk_clock_ns(CLOCK_MONOTONIC);
	trace.base = (trace.shift + ORIGIN) / KINETO_EPOCH_NS * KINETO_EPOCH_NS;
	scene.tasks[APP]->inner_pid = scene.tasks[WORKER]->inner_pid = INNER_PID;
	scene.tasks[APP]->inner_tid = INNER_PID;
	scene.tasks[WORKER]->inner_tid = INNER_WORKER;
	scene.with = hfk_profiler_files_new();
	happens(APP, HFK_RECORD_RUN, 0);
	begin_trace(INNER_PID);
	return result;
}

static void add_event(const char *category, const char *name, double begin, double end, u64 bytes)
{
	u64 time = trace.shift + AT(100 + begin * (1 + trace.drift) + trace.error_ms) - MS(100) -
		   trace.base;

	fprintf(trace.out,
		",{\"ph\": \"X\", \"cat\": \"%s\", \"name\": \"%s\", \"pid\": %d, \"tid\": %d, \"ts\": %" PRIu64
		".%03" PRIu64 ", \"dur\": %.3f, \"args\": {\"correlation\": %" PRIu64
		", \"device\": 0, \"stream\": %d, \"bytes\": %" PRIu64 "}}",
		category, name, trace.pid, trace.tid, time / 1000, time % 1000,
		(end - begin) * 1000, trace.correlation, trace.stream, bytes);
}

static void operates(const char *name, double begin, double end)
{
	add_event("cpu_op", name, begin, end, 0);
}

static void calls_runtime(const char *name, double begin, double end)
{
	trace.correlation++;
	add_event("cuda_runtime", name, begin, end, 0);
}

static void launches(double at, double begin, double end)
{
	calls_runtime("cudaLaunchKernel", at, at + 0.01);
	add_event("kernel", "gemm", begin, end, 0);
}

static void synchronises(double begin, double end)
{
	calls_runtime("cudaDeviceSynchronize", begin, end);
}

static void end_trace(void)
{
	fprintf(trace.out, "], \"baseTimeNanoseconds\": %" PRIu64 "}", trace.base);
	rewind(trace.out);
	assert_false(hfk_profiler_files_add(scene.with, fileno(trace.out), "trace.json"));
	fclose(trace.out);
}

static void join(double end)
{
	happens(APP, HFK_RECORD_RUN, end);
	end_trace();
	report();
}

/* With no call to match, the clocks are good to 0.1 ms. */
#define assert_about(ns, ms) assert_in_range(ns, sub_sat(MS(ms), MS(0.25)), MS(ms) + MS(0.25))

static void assert_delay(double ms)
{
	assert_about(number_at("/verdict/delay_ns"), ms);
	assert_about(number_at("/verdict/delay_max_ns"), ms);
}

static void a_running_kernel_hides_paging(void **state)
{
	call(1, 2, "cuda cuCtxSynchronize", HFK_CALL_SYNCHRONISE_ALL);
	faults(APP, 10, 210);
	call(220, 300, "cuda cuCtxSynchronize", HFK_CALL_SYNCHRONISE_ALL);
	synchronises(0.99, 2.01);
	launches(3, 3.02, 299.99);
	synchronises(219.99, 300.01);
	join(400);
	assert_string_equal(string_at("/verdict/state"), "clean");
	assert_delay(0);

	hfk_profiler_files_free(scene.with);
	scene.with = NULL;
	report();
	assert_string_equal(string_at("/verdict/state"), "possible");
}

static void an_idle_gap_gets_its_paging_and_its_operator(void **state)
{
	launches(1, 1.02, 50);
	operates("step", 0.5, 300);
	operates("load", 5, 215);
	operates("aten::mm", 219, 221);
	faults_in(APP, 10, 210, HFK_CAUSE_FILE_READ, MODEL);
	launches(220, 220.02, 230);
	synchronises(222, 230.01);
	join(400);
	/* Without the paging, the second kernel would have followed the first at once. */
	assert_delay(170);
	assert_int_equal(count_at("/idle_gaps"), 1);
	assert_string_equal(string_at("/idle_gaps/0/range"), "step > load");
	assert_string_equal(string_at("/idle_gaps/0/next_range"), "step > aten::mm");
	assert_string_equal(string_at("/idle_gaps/0/parts/0/mapping"), "/data/model.bin");
	assert_about(number_at("/idle_gaps/0/parts/0/ns"), 160);
	assert_string_equal(string_at("/stalls/0/range"), "step > aten::mm");
	assert_about(number_at("/stalls/0/starved_ns"), 160);
	assert_string_equal(string_at("/operators/0/operator"), "load");
	assert_ms(number_at("/operators/0/ns"), 200);
	assert_ms(number_at("/devices/0/busy_ns"), 48.98 + 9.98);
}

static void an_idle_gap_follows_a_wait_in_a_container(void **state)
{
	trace.tid = INNER_WORKER;
	launches(1, 1.02, 2);
	/* Both calls are nearer to the sleep than the clocks can tell. */
	synchronises(2.9, 2.99);
	sleeps(WORKER, 3, 100.05, OTHER);
	faults(OTHER, 10, 90);
	launches(100, 100.3, 110);
	happens(WORKER, HFK_RECORD_RUN, 100.06);
	synchronises(101, 110.01);
	join(200);
	assert_int_equal(number_at("/idle_gaps/0/tid"), 100 + WORKER);
	assert_string_equal(string_at("/idle_gaps/0/parts/0/kind"), "paging");
	assert_string_equal(string_at("/idle_gaps/0/parts/0/by/comm"), "other");
	assert_about(number_at("/idle_gaps/0/parts/0/ns"), 80);
	assert_in_range(number_at("/verdict/delay_max_ns"), MS(79), MS(81));
}

static void a_slow_copy_gets_its_paging_and_counts_once(void **state)
{
	operates("aten::copy_", 9, 111);
	calls_runtime("cudaMemcpyAsync", 10, 110);
	add_event("gpu_memcpy", PAGEABLE, 12, 110.2, 16 * MIB);
	call(10.01, 109.99, "cuda cuMemcpyHtoDAsync_v2", HFK_CALL_ASYNC_COPY);
	faults(APP, 11, 109.98);
	calls_runtime("cudaMemcpyAsync", 120, 124);
	add_event("gpu_memcpy", PAGEABLE, 120.1, 124, 16 * MIB);
	call(120.01, 123.99, "cuda cuMemcpyHtoDAsync_v2", HFK_CALL_ASYNC_COPY);
	join(200);
	assert_int_equal(number_at("/capture/watched_jobs"), 2);
	assert_int_equal(number_at("/capture/events"), scene.count);
	assert_int_equal(count_at("/slow_copies"), 1);
	assert_string_equal(string_at("/slow_copies/0/range"), "aten::copy_");
	assert_about(number_at("/slow_copies/0/parts/0/ns"), 98.98);
	assert_string_equal(string_at("/stalls/0/call"), "cudaMemcpyAsync");
	assert_string_equal(string_at("/stalls/0/host_address"), "0x7f0000000000");
	assert_ms(number_at("/stalls/0/paging_inside_ns"), 98.98);
	assert_about(number_at("/verdict/delay_ns"), 98.98);
}

static void a_copy_that_waited_for_a_kernel_is_not_slow(void **state)
{
	launches(1, 1.02, 100);
	calls_runtime("cudaMemcpy", 2, 104);
	add_event("gpu_memcpy", "Memcpy DtoH (Device -> Pageable)", 100.01, 103.9, 16 * MIB);
	join(200);
	assert_int_equal(count_at("/slow_copies"), 0);
}

static void waits_at_random(enum actor actor, bool is_profiled, u64 seed, double until)
{
	double at = 100;

	while (at < until) {
		double ms = 0.1 + (double)(next_random(&seed) % 3000) / 100;

		enters(actor, at + 0.01, "cuda cuCtxSynchronize", HFK_CALL_SYNCHRONISE_ALL);
		returns(actor, at + ms - 0.01);
		if (is_profiled)
			synchronises(at, at + ms);
		at += ms + 2;
	}
}

static void calls_correct_an_offset_and_its_drift(void **state)
{
	trace.error_ms = 7;
	trace.drift = 40e-6;
	waits_at_random(APP, true, 1, 20000);
	operates("late", 19000, 19002);
	faults(APP, 19000.1, 19000.11);
	operates("early", 5000, 5002);
	faults(APP, 5001.89, 5001.9);
	join(21000);
	assert_true(number_at("/profilers/0/matched_calls") > 200);
	assert_in_range(number_at("/profilers/0/uncertainty_ns"), 1, MS(0.05));
	assert_int_equal(count_at("/operators"), 2);
}

static void calls_tell_two_containers_apart(void **state)
{
	enum actor profiled;

	for (profiled = OTHER; profiled <= CHILD; profiled++) {
		fclose(trace.out);
		scene_teardown(state);
		set_up(state);
		scene.tasks[OTHER]->inner_pid = scene.tasks[CHILD]->inner_pid = INNER_PID;
		waits_at_random(OTHER, profiled == OTHER, 1, 500);
		waits_at_random(CHILD, profiled == CHILD, 2, 500);
		launches(600, 600.02, 601);
		happens(profiled, HFK_RECORD_RUN, 700);
		join(700);
		assert_int_equal(number_at("/idle_gaps/0/pid"), 100 + profiled);
		assert_false(has_blind_spot("containers"));
		begin_trace(INNER_PID);
	}
	fclose(trace.out);
}

static void each_rank_has_its_gaps(void **state)
{
	launches(1, 1.02, 2);
	launches(11, 11.02, 12);
	end_trace();
	begin_trace(OTHER);
	happens(OTHER, HFK_RECORD_RUN, 0);
	launches(1, 1.02, 2);
	faults(OTHER, 10, 90);
	launches(100, 100.02, 101);
	end_trace();
	begin_trace(999);
	launches(1, 1.02, 2);
	join(200);
	assert_int_equal(number_at("/idle_gaps/0/rank"), OTHER);
	assert_about(number_at("/idle_gaps/0/parts/0/ns"), 80);
	assert_int_equal(number_at("/idle_gaps/1/rank"), INNER_PID);
	assert_string_equal(string_at("/idle_gaps/1/parts/0/kind"), "running");
	assert_false(true_at("/profilers/2/joined"));
	assert_true(has_blind_spot("shares no process"));
}

static void assert_refused(const char *words)
{
	happens(APP, HFK_RECORD_RUN, 200);
	end_trace();
	write_scene();
	assert_int_equal(read_view(REPORT_JSON), -1);
	assert_non_null(strstr(hfk_last_error(), words));
	assert_non_null(strstr(hfk_last_error(), ", and the capture 2"));
}

static void another_time_is_refused(void **state)
{
	launches(5000, 5000.02, 5001);
	assert_refused("do not overlap in time: the file spans 2");
}

static void another_process_is_refused(void **state)
{
	trace.pid = trace.tid = 999;
	launches(5, 5.02, 6);
	assert_refused("share no process");
}

/* Returns when the program ends. The healthy run has no paging, and is not recorded. */
static double simulate(u64 seed, unsigned int streams, bool is_sick)
{
	double now = 1, done[2] = { 0 }, ms, begin;
	unsigned int step, choice;

	for (step = 0; step < 60; step++) {
		choice = step == 59 ? 7 : next_random(&seed) % 8;
		ms = 0.05 * (double)(1 + next_random(&seed) % 400);
		trace.stream = (int)(next_random(&seed) % streams);
		if (choice < 2 && step) {
			if (is_sick)
				faults(APP, now + 0.2, now + 0.2 + ms);
			now += 0.4 + is_sick * ms;
		} else if (choice == 2) {
			now += ms / 4;
		} else if (choice < 7) {
			begin = now + 0.01 > done[trace.stream] ? now + 0.01 : done[trace.stream];
			done[trace.stream] = begin + ms;
			if (is_sick)
				launches(now, begin, begin + ms);
			now += 0.02;
		} else {
			begin = now;
			now = now > done[0] ? now : done[0];
			now = (now > done[1] ? now : done[1]) + 0.01;
			if (is_sick)
				synchronises(begin, now);
			now += 0.01;
		}
	}
	return now;
}

/* A job on one of two streams may be late though the last is not, so the delay may then be more. */
static void the_delay_is_that_of_a_simulator(void **state)
{
	unsigned int streams, close = 0;
	u64 seed, truth, least;
	double end;

	for (seed = 1; seed <= 200; seed++) {
		streams = 1 + seed % 2;
		launches(0.5, 0.51, 0.6);
		end = simulate(seed, streams, true);
		truth = MS(end - simulate(seed, streams, false));
		join(end + 10);
		least = number_at("/verdict/delay_ns");
		if (least + MS(0.5) < truth || (streams == 1 && least > truth + MS(0.5)))
			fail_msg("seed %" PRIu64 ": %" PRIu64 " ns for %" PRIu64, seed, least,
				 truth);
		close += least <= truth + truth / 10 + MS(0.5);
		scene_teardown(state);
		set_up(state);
	}
	fclose(trace.out);
	print_message("%u of 200 within a tenth\n", close);
	assert_true(close >= 190);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, scene_teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_running_kernel_hides_paging),
		TEST(an_idle_gap_gets_its_paging_and_its_operator),
		TEST(an_idle_gap_follows_a_wait_in_a_container),
		TEST(a_slow_copy_gets_its_paging_and_counts_once),
		TEST(a_copy_that_waited_for_a_kernel_is_not_slow),
		TEST(calls_correct_an_offset_and_its_drift),
		TEST(calls_tell_two_containers_apart),
		TEST(each_rank_has_its_gaps),
		TEST(another_time_is_refused),
		TEST(another_process_is_refused),
		TEST(the_delay_is_that_of_a_simulator),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
