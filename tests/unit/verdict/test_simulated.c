// SPDX-License-Identifier: GPL-2.0
/*
 * The replay against the truth of simulated programs, which run again without the paging.
 * HFK_PROGRAMS=all prints each program's figures.
 */
#include <unistd.h>

#include "views/report/report.h"

#include "support/random_program.h"

#define PROGRAMS 1000

struct outcome {
	bool holds;
	bool is_narrow;
	bool is_ambiguous;
};

/* A late job counts even if later jobs catch up. Otherwise this is the gain of the last job. */
static u64 true_gain(const struct sim_jobs *sick, struct sim_jobs healthy)
{
	u64 ns = 0;
	size_t i;

	assert_int_equal(sick->count, healthy.count);
	for (i = 0; i < sick->count; i++)
		ns = max_u64(ns, sub_sat(sick->done[i], healthy.done[i]));
	return ns;
}

/* A report leaves out what is under a millisecond. */
static struct outcome judge(struct hfk_bounds ns, u64 truth_ns)
{
	return (struct outcome){
		.holds = ns.least <= truth_ns + truth_ns / 10 + NS_PER_MS &&
			 ns.most + NS_PER_MS >= truth_ns - truth_ns / 10,
		.is_narrow = ns.most - ns.least <= ns.most * 15 / 100 + NS_PER_MS,
	};
}

static struct hfk_bounds gain_of(const struct hfk_report *report, unsigned int fix)
{
	const struct hfk_suspect *suspect;
	struct hfk_bounds sum = { 0 };
	size_t cursor = 0;

	while ((suspect = hfk_map_next(&report->analysis.replay.fixes.suspects, &cursor))) {
		if (suspect->worst.cause != sim_causes[fix % SIM_CAUSES] ||
		    (suspect->task->host_pid != scene.tasks[APP]->host_pid) != fix / SIM_CAUSES)
			continue;
		sum.least += hfk_suspect_gain(suspect).least;
		sum.most += hfk_suspect_gain(suspect).most;
	}
	return sum;
}

/* A brief wait may be for a lock, and a result that is ready in time shows no wait at all. */
static bool has_ambiguous_waits(const struct random_program *made, const struct sim_jobs *run)
{
	const struct sim_thread *threads = made->program.threads;

	return run->brief_waits || (threads[1].turns && run->long_waits < threads[0].turns / 2);
}

static struct hfk_report *read_report(void)
{
	struct hfk_report *report;

	write_scene();
	assert_int_equal(lseek(scene.fd, 0, SEEK_SET), 0);
	report = hfk_report_read(scene.fd, "scene.hfk", HFK_DEFAULT_MIN_STALL_NS);
	assert_non_null(report);
	return report;
}

static struct outcome try_program(const struct random_program *made)
{
	const struct sim_jobs sick = simulate(&made->program, 0);
	u64 sick_ns = sick.done[sick.count - 1] - ORIGIN;
	struct outcome all = { true, true, made->is_ambiguous || has_ambiguous_waits(made, &sick) };
	struct hfk_report *report = read_report();
	unsigned int fix;

	for (fix = 0; fix <= SIM_FIXES; fix++) {
		bool is_all = fix == SIM_FIXES;
		u64 truth_ns = true_gain(
			&sick, simulate(&made->program, is_all ? SIM_ALL_FIXES : 1U << fix));
		struct hfk_bounds ns = is_all ? report->verdict.delay : gain_of(report, fix);
		struct outcome one = judge(ns, truth_ns);

		if (getenv("HFK_PROGRAMS"))
			fprintf(stderr, "%" PRIu64 " %s %u: %.0f in %.0f to %.0f of %.0f ms%s%s\n",
				made->program.seed, made->name, fix, (double)truth_ns / 1e6,
				(double)ns.least / 1e6, (double)ns.most / 1e6,
				(double)sick_ns / 1e6, one.holds ? "" : " WRONG",
				one.is_narrow || all.is_ambiguous ? "" : " WIDE");
		all.holds &= one.holds;
		all.is_narrow &= one.is_narrow;
	}
	hfk_report_free(report);
	return all;
}

static void test_the_truth_lies_between_the_least_and_the_most(void **state)
{
	unsigned int right = 0, plain = 0, narrow = 0;
	u64 seed;

	for (seed = 1; seed <= PROGRAMS; seed++) {
		struct random_program made = random_program(seed);
		struct outcome outcome;

		new_scene();
		/* The two processes of a pool are one program. */
		memcpy(scene.tasks[CHILD]->process_comm, scene.tasks[OTHER]->process_comm,
		       HFK_COMM_SIZE);
		outcome = try_program(&made);
		right += outcome.holds;
		plain += !outcome.is_ambiguous;
		narrow += !outcome.is_ambiguous && outcome.is_narrow;
	}
	if (getenv("HFK_PROGRAMS"))
		fprintf(stderr, "%u of %u are right, and %u of %u are narrow\n", right, PROGRAMS,
			narrow, plain);
	assert_in_range(right, PROGRAMS * 98 / 100, PROGRAMS);
	assert_in_range(narrow, plain * 90 / 100, plain);
}

static struct hfk_bounds delay_of_scene(void)
{
	struct hfk_report *report = read_report();
	struct hfk_bounds delay = report->verdict.delay;

	hfk_report_free(report);
	return delay;
}

static void lose_events(size_t first, size_t count)
{
	struct hfk_event *lost = &scene.events[first];

	*lost = (struct hfk_event){ lost->time, .type = HFK_RECORD_LOST,
				    .lost = { count, lost[count - 1].time } };
	memmove(lost + 1, lost + count, (scene.count - first - count) * sizeof(*lost));
	scene.count -= count - 1;
}

static void test_lost_events_widen_the_range(void **state)
{
	unsigned int covered = 0;
	u64 seed, random = 1;

	for (seed = 1; seed <= PROGRAMS / 2; seed++) {
		struct random_program made = random_program(seed);
		struct hfk_bounds whole, cut;
		struct sim_jobs sick;
		u64 truth_ns;
		size_t first;

		new_scene();
		sick = simulate(&made.program, 0);
		truth_ns = true_gain(&sick, simulate(&made.program, SIM_ALL_FIXES));
		whole = delay_of_scene();
		first = next_random(&random) % (scene.count * 2 / 3);
		lose_events(first, 1 + next_random(&random) % (scene.count / 8));
		cut = delay_of_scene();
		if (judge(whole, truth_ns).holds && !judge(cut, truth_ns).holds)
			fail_msg("seed %" PRIu64 ": the range has lost the truth", seed);
		covered +=
			cut.least <= whole.least + NS_PER_MS && cut.most + NS_PER_MS >= whole.most;
	}
	/* A doubt is lost with the wait that raised it. */
	assert_in_range(covered, PROGRAMS / 2 * 98 / 100, PROGRAMS / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(test_the_truth_lies_between_the_least_and_the_most),
		SCENE_TEST(test_lost_events_widen_the_range),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
