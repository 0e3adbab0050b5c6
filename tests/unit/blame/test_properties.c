// SPDX-License-Identifier: GPL-2.0
/* What must hold for every history, tried on those that seeds generate. */
#include <unistd.h>

#include "blame/analysis.h"

#include "support/explain_checks.h"
#include "support/random_scene.h"

#define EXPLAINED_STALLS 2

/* A part of one record that a job was charged. */
struct window {
	u64 inode;
	u64 begin;
	u64 end;
};

struct totals {
	u64 *by_buffer; /* by inode. Past a job's limit of buffers, the rest have none */
	u64 *by_seqno;
	u64 total_ns;
	struct window *windows;
	size_t window_count;
	size_t window_capacity;
};

/* A failure ends the test at once, so the teardown names the seed. */
static u64 seed_on_trial;

static int teardown(void **state)
{
	if (seed_on_trial)
		print_error("with seed %" PRIu64 "\n", seed_on_trial);
	end_random_scene();
	return scene_teardown(state);
}

static void check_charge(const struct hfk_job *job, const struct hfk_charge *charge)
{
	const struct hfk_paging *paging = &charge->paging;

	assert_int_not_equal(charge->task->tid, BYSTANDER_TID);
	if (charge->link == HFK_LINK_EXECUTION)
		assert_in_range(paging->begin, job->submit, job->done);
	else
		assert_in_range(paging->end, paging->begin, job->submit);
	assert_in_range(paging->end, paging->begin, job->done);
}

static void note_windows(struct totals *totals, const struct hfk_path_detail *detail)
{
	size_t i;

	for (i = 0; i < detail->entry_count; i++) {
		const struct hfk_paging *paging = &detail->entries[i].paging;

		/* A worker's records share their buffer. */
		if (!detail->entries[i].charged || paging->via == HFK_VIA_DEVICE)
			continue;
		assert_false(hfk_grow(&totals->windows, &totals->window_capacity,
				      totals->window_count, sizeof(*totals->windows)));
		totals->windows[totals->window_count++] =
			(struct window){ paging->mapping->inode, paging->begin, paging->end };
	}
}

static int check_job(void *owner, const struct hfk_job *job, struct hfk_path *path)
{
	struct totals *totals = owner;
	u64 sum = 0;
	size_t i;

	for (i = 0; i < path->count; i++) {
		const struct hfk_charge *charge = &path->charges[i];

		if (hfk_is_inherited(charge))
			continue;
		check_charge(job, charge);
		totals->by_buffer[charge->paging.mapping->inode] += charge->paging.ns;
		sum += charge->paging.ns;
	}
	assert_int_equal(sum, path->paging_ns);
	assert_in_range(path->paging_ns, 0, job->done - hfk_path_begin(job, path));
	assert_in_range(path->starved_ns, 0, path->paging_ns);
	assert_int_equal(path->inherited_ns, totals->by_seqno[job->dependency_seqno]);
	if (!job->synthetic)
		totals->by_seqno[job->seqno] = sum;
	totals->total_ns += sum;
	if (path->detail)
		note_windows(totals, path->detail);
	return 0;
}

static bool has_a_buffer_per_record(void *owner, const struct hfk_job *job)
{
	return random_scene.plan->records_per_buffer == 1;
}

static int compare_windows(const void *first, const void *second)
{
	const struct window *a = first, *b = second;

	return descending(b->inode, a->inode) ?: descending(b->begin, a->begin);
}

/* No buffer is charged more than it paged, and no two charges of one record overlap. */
static void check_that_nothing_is_charged_twice(const struct totals *totals)
{
	const struct window *windows = totals->windows;
	size_t i;

	for (i = 0; i < random_scene.buffer_count; i++)
		assert_in_range(totals->by_buffer[i + 1], 0,
				random_scene.buffers[i].paged_ns +
					random_scene.buffers[i].paused_ns);
	if (totals->window_count)
		qsort(totals->windows, totals->window_count, sizeof(*windows), compare_windows);
	for (i = 1; i < totals->window_count; i++)
		if (windows[i].inode == windows[i - 1].inode)
			assert_in_range(windows[i - 1].end, 0, windows[i].begin);
}

/* Leaves the sum of charged and uncharged paging in the scene. */
static void check_charges(void)
{
	struct totals totals = {
		.by_buffer = calloc(random_scene.buffer_count + 1, sizeof(u64)),
		.by_seqno = calloc(random_scene.last_seqno + 1, sizeof(u64)),
	};
	const struct hfk_listener listener = {
		.on_job = check_job,
		.wants_detail = has_a_buffer_per_record,
		.owner = &totals,
	};
	struct hfk_analysis analysis;

	assert_true(totals.by_buffer && totals.by_seqno);
	assert_int_equal(lseek(scene.fd, 0, SEEK_SET), 0);
	assert_false(hfk_analyse(&analysis, scene.fd, "scene.hfk", &listener));
	check_that_nothing_is_charged_twice(&totals);
	scene.paging_ns = totals.total_ns + hfk_uncharged_ns(&analysis);
	hfk_analysis_release(&analysis);
	free(totals.by_buffer);
	free(totals.by_seqno);
	free(totals.windows);
}

/* Exactly, unless there are pauses, which may overlap. */
static void check_that_all_paging_is_counted(void)
{
	u64 paged_ns = 0, paused_ns = 0;
	size_t i;

	for (i = 0; i < random_scene.buffer_count; i++) {
		paged_ns += random_scene.buffers[i].paged_ns;
		paused_ns += random_scene.buffers[i].paused_ns;
	}
	assert_in_range(scene.paging_ns, paged_ns, paged_ns + paused_ns);
}

static void check_that_cpus_do_not_matter(void)
{
	char *on_other_cpus = scene.text;
	bool same;

	scene.text = NULL;
	scatter_over_cpus();
	scene.events_per_chunk = 97;
	show(REPORT_JSON);
	same = !strcmp(on_other_cpus, scene.text);
	free(on_other_cpus);
	assert_true(same);
}

/* The worst stall, and others at random. */
static void check_explanations(void)
{
	static const char *const keys[] = { "begin_ns", "end_ns", "paging_ns", "inherited_ns" };
	json_object *stalls = json_object_get(json_at("/stalls"));
	size_t count = json_object_array_length(stalls), i, key;

	for (i = 0; count && i < EXPLAINED_STALLS; i++) {
		json_object *stall = json_object_array_get_idx(stalls, i ? random_below(count) : 0);

		check_explanation((struct hfk_job_choice){
			.context = number_of(json_object_object_get(stall, "context")),
			.seqno = number_of(json_object_object_get(stall, "seqno")),
		});
		/* Only a device can page alongside the path, and only a fold blurs it. */
		if (!random_scene.plan->devices && !random_scene.plan->tireless)
			assert_false(true_at("/job/estimated"));
		for (key = 0; key < ARRAY_SIZE(keys); key++)
			assert_int_equal(number_at("/job/%s", keys[key]),
					 number_of(json_object_object_get(stall, keys[key])));
	}
	json_object_put(stalls);
}

/* Returns the number of stalls. */
static u64 check_random_scene(const struct random_plan *plan, u64 seed)
{
	u64 stalls;

	seed_on_trial = seed;
	generate_scene(plan, seed);
	write_scene();
	check_charges();
	check_that_all_paging_is_counted();
	scatter_over_cpus();
	/* This checks that the report's own sums agree. */
	report();
	stalls = count_at("/stalls");
	check_that_cpus_do_not_matter();
	check_explanations();
	seed_on_trial = 0;
	return stalls;
}

/* HFK_SEEDS multiplies the number of seeds, for a longer search. */
static void check_random_scenes(unsigned int seeds, const struct random_plan *plan)
{
	u64 last = seeds * strtoull(getenv("HFK_SEEDS") ?: "1", NULL, 10), stalls = 0, seed;

	for (seed = 1; seed <= last; seed++)
		stalls += check_random_scene(plan, seed);
	assert_in_range(stalls, last, UINT64_MAX);
}

#define PLAN(thread_count, step_count, ...) \
	(&(struct random_plan){ .threads = (thread_count), .steps = (step_count), __VA_ARGS__ })
/* A buffer for each record, and many jobs. */
#define BUSY .records_per_buffer = 1, .submit_rarity = 1

static void few_threads(void **state)
{
	check_random_scenes(40, PLAN(3, 500, BUSY));
}

static void many_threads(void **state)
{
	check_random_scenes(5, PLAN(24, 2500, BUSY));
}

static void nested_paging(void **state)
{
	check_random_scenes(20, PLAN(3, 800, BUSY, .nesting = true));
}

static void scheduler_and_device_faults(void **state)
{
	check_random_scenes(15, PLAN(3, 1500, BUSY, .devices = true));
}

static void pauses(void **state)
{
	check_random_scenes(15, PLAN(3, 1500, BUSY, .devices = true, .pauses = true));
}

static void nested_paging_with_losses(void **state)
{
	check_random_scenes(15, PLAN(5, 1000, BUSY, .nesting = true, .losses = true));
}

static void everything_with_losses(void **state)
{
	check_random_scenes(15, PLAN(5, 1500, BUSY, .nesting = true, .devices = true,
				     .pauses = true, .losses = true));
}

/* In this scene, a loss hides the end of a sleep just before nested paging. */
static void sleep_cut_by_a_loss(void **state)
{
	check_random_scene(PLAN(5, 1000, BUSY, .nesting = true, .losses = true), 155);
}

/* Only the paging of one buffer folds, so here records share theirs. */
static void long_enough_to_fold(void **state)
{
	check_random_scenes(1, PLAN(4, 120000, .records_per_buffer = 200, .submit_rarity = 300,
				    .tireless = true, .nesting = true));
}

#define RANDOM_TEST(test) cmocka_unit_test_setup_teardown(test, scene_setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		RANDOM_TEST(few_threads),
		RANDOM_TEST(many_threads),
		RANDOM_TEST(nested_paging),
		RANDOM_TEST(scheduler_and_device_faults),
		RANDOM_TEST(pauses),
		RANDOM_TEST(nested_paging_with_losses),
		RANDOM_TEST(everything_with_losses),
		RANDOM_TEST(sleep_cut_by_a_loss),
		RANDOM_TEST(long_enough_to_fold),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
