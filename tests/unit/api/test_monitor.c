// SPDX-License-Identifier: GPL-2.0
/* A monitor's figures: for top, and as metrics. */
#include "support/monitor_replay.h"
#include "support/random_scene.h"

#define MINUTE 60000.0

static pid_t pids[HFK_MAX_PROCESSES];

/* Leaves one space between columns and lines. */
static void squeeze(FILE *out)
{
	char *from, *to;

	fclose(out);
	for (from = scene.text, to = from; *from; from++)
		if (!strchr("\n ", *from))
			*to++ = *from;
		else if (to > scene.text && to[-1] != ' ')
			*to++ = ' ';
	*to = '\0';
}

static int show_processes(enum hfk_order order, pid_t *chosen)
{
	FILE *out = new_text();
	int count = hfk_monitor_print_processes(monitor, order, chosen, out);

	squeeze(out);
	return count;
}

static void show_stalls(enum actor actor)
{
	FILE *out = new_text();

	assert_false(hfk_monitor_print_stalls(monitor, (pid_t)scene.tasks[actor]->pid, out));
	squeeze(out);
}

static void show_metrics(u32 max_labels)
{
	start_monitor(max_labels);
	replay_all();
	show_monitor(HFK_VIEW_OPENMETRICS);
}

/* The actor is another process from here on. */
static void become(enum actor actor, u32 pid, const char *name, const char *cgroup)
{
	struct hfk_task *task = hfk_name_new(HFK_RECORD_TASK, sizeof(*task));

	task->host_pid = pid;
	task->host_tid = pid;
	task->pid = pid;
	task->tid = pid;
	snprintf(task->process_comm, sizeof(task->process_comm), "%s", name);
	snprintf(task->cgroup, sizeof(task->cgroup), "%s", cgroup);
	scene.tasks[actor] = keep_name(task);
}

static void test_top_has_each_process_s_figures(void **state)
{
	int i;

	scene.min_stall_ns = MS(1);
	faults(APP, 10, 310);
	faults_in(APP, 310, 330, HFK_CAUSE_FILE_READ, MODEL);
	job(APP, 330, 1);
	job(APP, 500, 2);
	/* Of 200 jobs, the 99th percentile is the third slowest. */
	for (i = 0; i < 200; i++) {
		submits(OTHER, 1000 + 9 * i, 10 + i);
		signals(IRQ, 1000 + 9 * i + (i < 3 ? 8 - i : 1), 10 + i);
	}
	loses(3500, 3501, 7);
	job(CHILD, 9000, 999);
	start_monitor(10);
	replay_until(1000);
	assert_false(hfk_monitor_sample(monitor));
	assert_int_equal(show_processes(HFK_BY_PAGING, NULL), 1);
	assert_says("PID JOBS/S P99 PAGING STALLS AGO CUT CAUSE PROCESS");
	assert_says("101 2.0 321 ms 320 ms 1 0s 0 swap-in app");

	replay_until(5000);
	assert_false(hfk_monitor_sample(monitor));
	assert_int_equal(show_processes(HFK_BY_PAGING, NULL), 1);
	assert_says("104 50 6 ms 0 ms 0 - 0 - other");
	assert_int_equal(show_processes(HFK_BY_PAGING, pids), 2);
	assert_says("101 0.0 321 ms 320 ms 1 4s");
	assert_int_equal(pids[0], 101);
	show_processes(HFK_BY_JOBS, pids);
	assert_int_equal(pids[0], 104);
	show_monitor(HFK_VIEW_SUMMARY);
	assert_says("At 5.0 s: 202 jobs, 1 stall, 320 ms of paging; lost 7 of 413 events.");

	/* As while it is paused. */
	replay_all();
	assert_int_equal(show_processes(HFK_BY_NAME, pids), 2);
}

static void test_top_keeps_the_latest_stalls(void **state)
{
	int i;

	for (i = 1; i <= 20; i++) {
		faults_in(APP, 100 * i, 101 * i, HFK_CAUSE_FILE_READ, MODEL);
		job(APP, 101 * i, i);
	}
	start_monitor(10);
	replay_all();
	show_stalls(APP);
	assert_says("app 101 has had 20 stalls");
	assert_says("CAUSE 1:20 2.00 s 21 ms 20 ms file-read, staging in /data/model.bin");
	assert_says("1:5 0.50 s");
	assert_silent_on("1:4 ");
	show_stalls(OTHER);
	assert_says("No stall of process 104");
}

static void test_top_forgets_the_long_idle(void **state)
{
	job(APP, 0, 1);
	job(OTHER, 2 * MINUTE, 2);
	job(CHILD, 6 * MINUTE, 3);
	start_monitor(10);
	replay_until(3 * MINUTE - 1);
	assert_false(hfk_monitor_sample(monitor));
	replay_all();
	assert_false(hfk_monitor_sample(monitor));
	assert_int_equal(show_processes(HFK_BY_NAME, pids), 2);
	assert_silent_on("app");
}

static void test_nothing_seen_is_not_shown_as_health(void **state)
{
	hfk_capture_note(&scene.capture, HFK_FACT_SOURCES, "tasks fences");
	hfk_capture_note(&scene.capture, HFK_FACT_ABSENT "paging", "this kernel lacks it");
	job(APP, 10, 1);
	job(UNWATCHED, 20, 2);
	happens(APP, HFK_RECORD_LIBRARY, 30)->library =
		(struct hfk_library_event){ scene.tasks[APP], NULL, HFK_LIBRARY_PAST_LIMIT };
	show_metrics(10);
	assert_says("hfk_untraced_processes_total{reason=\"limit\"} 1");
	assert_int_equal(metric_count("hfk_untraced_processes_total"), 1);
	assert_says("hfk_source_attached{source=\"fences\"} 1");
	assert_says("hfk_source_attached{source=\"paging\"} 0");
	assert_says("hfk_unjudged_jobs_total{reason=\"unwatched\"} 1");
	assert_int_equal(metric_count("hfk_host_jobs_total"), 1);
	assert_silent_on("paging_seconds");
	assert_silent_on("stall");
	show_monitor(HFK_VIEW_SUMMARY);
	assert_says("paging is not recorded");
	show_monitor(HFK_VIEW_BLIND_SPOTS);
	assert_says("this kernel lacks it");
	assert_silent_on("cut off");
}

static void test_metrics_by_cause_and_ring(void **state)
{
	submits(OTHER, 5, 1);
	signals(IRQ, 40, 1);
	faults(APP, 10, 110);
	job(APP, 110, 2);
	use_ring("vgem", "unbound");
	faults_in(CHILD, 200, 202, HFK_CAUSE_FIRST_TOUCH, ANON);
	job(CHILD, 202, 3);
	show_metrics(10);
	assert_ms(metric("hfk_paging_seconds_total{process=\"app\",cgroup=\"\",cause=\"swap-in\"}"),
		  100);
	assert_ms(metric("hfk_starved_seconds_total{process=\"app\""), 70);
	assert_ms(metric("hfk_host_paging_seconds_total{cause=\"first-touch\"}"), 2);
	assert_silent_on("hfk_starved_seconds_total{process=\"child\"");
	assert_says("hfk_host_paging_seconds_total{cause=\"reclaim\"} 0.0");
	assert_says("ring=\"gfx\",device=\"\",le=\"0.03\"} 0");
	assert_says("ring=\"gfx\",device=\"\",le=\"0.1\"} 1");
	assert_says("ring=\"gfx\",device=\"\",le=\"0.3\"} 2");
	assert_says("ring=\"unbound\",device=\"\",le=\"0.003\"} 1");
	assert_ms(metric("hfk_job_latency_seconds_sum{driver=\"msm\""), 35 + 101);
	assert_says("hfk_stall_seconds_bucket{le=\"0.1\"} 2");
	assert_says("# TYPE hfk_jobs counter");
	show_monitor(HFK_VIEW_PROMETHEUS);
	assert_says("# TYPE hfk_jobs_total counter");
}

static void test_labels_have_a_cap(void **state)
{
	job(APP, 0, 1);
	job(OTHER, 10, 2);
	job(CHILD, 20, 3);
	job(OTHER, 5 * MINUTE, 4);
	job(CHILD, 9 * MINUTE, 5);
	job(CHILD, 11 * MINUTE, 6);
	start_monitor(2);
	replay_until(9 * MINUTE + 100);
	show_monitor(HFK_VIEW_OPENMETRICS);
	assert_int_equal(metric_count("hfk_jobs_total{process=\"app\""), 1);
	assert_int_equal(metric_count("hfk_jobs_total{process=\"[other]\",cgroup=\"[other]\"}"), 2);
	assert_silent_on("child");

	replay_all();
	show_monitor(HFK_VIEW_OPENMETRICS);
	assert_silent_on("\"app\"");
	assert_int_equal(metric_count("hfk_jobs_total{process=\"child\""), 1);
	assert_int_equal(metric_count("hfk_jobs_total{process=\"[other]\""), 2);
	assert_int_equal(metric_count("hfk_host_jobs_total"), 6);
}

static void test_rings_have_a_cap(void **state)
{
	char name[16];
	int i;

	for (i = 0; i < 70; i++) {
		snprintf(name, sizeof(name), "ring%d", i);
		use_ring("msm", name);
		job(APP, 2 * i, i + 1);
	}
	show_metrics(10);
	assert_says("\"ring63\"");
	assert_silent_on("\"ring64\"");
	assert_int_equal(metric_count("hfk_job_latency_seconds_count{driver=\"[other]\""), 6);
}

static void test_names_stay_text(void **state)
{
	become(APP, 7, "\033[2J\"}\n\xff", "/a\"b");
	name_buffer(MODEL, "/\033]0;x\a", HFK_MAPPING_FILE);
	faults_in(APP, 0, 5, HFK_CAUSE_FILE_READ, MODEL);
	job(APP, 5, 1);
	become(OTHER, 8, "\x01", "/");
	job(OTHER, 10, 2);
	become(CHILD, 9, "\\x01", "/");
	job(CHILD, 20, 3);
	show_metrics(10);
	assert_says("{process=\"\\\\x1b[2J\\\"}\\\\x0a\\\\xff\",cgroup=\"/a\\\"b\"} 1");
	assert_says("hfk_jobs_total{process=\"\\\\x01\",cgroup=\"/\"} 1");
	assert_says("hfk_jobs_total{process=\"\\\\x5cx01\",cgroup=\"/\"} 1");
	assert_false(hfk_monitor_sample(monitor));
	show_processes(HFK_BY_PAGING, pids);
	assert_says("file-read \\x1b[2J\"}\\x0a\\xff");
	show_stalls(APP);
	assert_says("in /\\x1b]0;x\\x07");
	assert_silent_on("\033");
}

static void test_the_longest_labels_fit(void **state)
{
	char cgroup[HFK_CGROUP_SIZE] = "";

	memset(cgroup, '\\', sizeof(cgroup) - 1);
	become(APP, 7, cgroup, cgroup);
	use_ring(cgroup, cgroup);
	faults_in(APP, 0, 5, 200, ANON);
	job(APP, 5, 1);
	show_metrics(10);
	assert_ms(metric("hfk_host_paging_seconds_total{cause=\"unknown\"}"), 5);
}

static void test_totals_equal_the_report_s(void **state)
{
	static const struct random_plan plan = {
		.threads = 6,
		.steps = 1500,
		.records_per_buffer = 8,
		.submit_rarity = 3,
		.losses = true,
		.nesting = true,
		.devices = true,
		.pauses = true,
	};
	u64 seed, paging_ns, starved_ns, stalls, lost, i;

	for (seed = 1; seed <= 8; seed++) {
		generate_scene(&plan, seed);
		write_scene();
		assert_false(read_view(REPORT_JSON));
		paging_ns = 0;
		starved_ns = 0;
		stalls = count_at("/stalls");
		lost = number_at("/capture/lost");
		for (i = 0; i < stalls; i++) {
			json_object *starved = json_at("/stalls/%" PRIu64 "/starved_ns", i);

			paging_ns += number_at("/stalls/%" PRIu64 "/paging_ns", i);
			starved_ns += starved ? number_of(starved) : 0;
		}
		scatter_over_cpus();
		show_metrics(2);
		assert_true(paging_ns);
		assert_int_equal(metric("hfk_paging_seconds_total"), paging_ns);
		assert_int_equal(metric("hfk_host_paging_seconds_total"), paging_ns);
		assert_int_equal(metric("hfk_starved_seconds_total"), starved_ns);
		assert_int_equal(metric_count("hfk_stalls_total"), stalls);
		assert_int_equal(metric_count("hfk_lost_events_total"), lost);
		end_random_scene();
	}
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		MONITOR_TEST(test_top_has_each_process_s_figures),
		MONITOR_TEST(test_top_keeps_the_latest_stalls),
		MONITOR_TEST(test_top_forgets_the_long_idle),
		MONITOR_TEST(test_nothing_seen_is_not_shown_as_health),
		MONITOR_TEST(test_metrics_by_cause_and_ring),
		MONITOR_TEST(test_labels_have_a_cap),
		MONITOR_TEST(test_rings_have_a_cap),
		MONITOR_TEST(test_names_stay_text),
		MONITOR_TEST(test_the_longest_labels_fit),
		MONITOR_TEST(test_totals_equal_the_report_s),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
