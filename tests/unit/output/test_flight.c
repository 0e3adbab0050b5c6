// SPDX-License-Identifier: GPL-2.0
/* The flight recorder: what it saves, when it does not, and the room that it takes. */
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/monitor_replay.h"

#define SECOND 1000.0
#define OLD_CAPTURE "hfk-20200101T000000.000000Z.hfk"

static char folder[32], messages[4096];
static struct hfk_flight_options options;
static glob_t files;
static u64 seqno;

static void note(void *context, const char *message)
{
	snprintf(messages + strlen(messages), sizeof(messages) - strlen(messages), "%s\n", message);
}

static size_t find(const char *pattern)
{
	char path[128];

	globfree(&files);
	snprintf(path, sizeof(path), "%s/%s", folder, pattern);
	glob(path, 0, NULL, &files);
	return files.gl_pathc;
}

static int set_up(void **state)
{
	strcpy(folder, "/tmp/hfk-flight-XXXXXX");
	*messages = '\0';
	seqno = 0;
	options = (struct hfk_flight_options){
		.size = sizeof(options),
		.folder = mkdtemp(folder),
		.trigger_ns = MS(100),
		.before_ns = MS(3 * SECOND),
		.after_ns = MS(2 * SECOND),
		.spacing_ns = MS(60 * SECOND),
		.quota = 1 << 20,
		.notify = note,
	};
	return scene_setup(state);
}

static int tear_down(void **state)
{
	size_t count;

	monitor_teardown(state);
	for (count = find("*"); count; count--)
		unlink(files.gl_pathv[count - 1]);
	rmdir(folder);
	return 0;
}

#define FLIGHT_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

static void stalls(double at, double ms)
{
	faults(APP, at, at + ms);
	job(APP, at + ms, ++seqno);
}

/* At times that do not compress. */
static void keeps_busy(double until, double every)
{
	u64 seed = 1, i;

	for (i = 0; (double)i * every < until; i++)
		job(OTHER, (double)i * every + (double)(next_random(&seed) % 100000) / 1e6,
		    ++seqno);
}

static void start(void)
{
	start_monitor(10);
	assert_false(hfk_monitor_keep_captures(monitor, &options));
}

static void read_saved(size_t number)
{
	assert_true(number < find("hfk-*.hfk"));
	close(scene.fd);
	scene.fd = open(files.gl_pathv[number], O_RDONLY);
	assert_false(read_view(REPORT_JSON));
}

static void assert_counts(u64 saved, u64 failed, u64 skipped)
{
	show_monitor(HFK_VIEW_OPENMETRICS);
	assert_int_equal(metric_count("hfk_captures_total{result=\"saved\"}"), saved);
	assert_int_equal(metric_count("hfk_captures_total{result=\"failed\"}"), failed);
	assert_int_equal(metric_count("hfk_captures_total{result=\"skipped\"}"), skipped);
}

static void make_file(const char *name, off_t size)
{
	char path[128];
	int fd;

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	fd = creat(path, 0600);
	assert_false(ftruncate(fd, size));
	close(fd);
}

static u64 room_taken(void)
{
	size_t count = find("hfk-2*");
	struct stat status;
	u64 sum = 0;

	while (count && !stat(files.gl_pathv[--count], &status))
		sum += status.st_size;
	return sum;
}

static void test_saves_the_seconds_around_a_stall(void **state)
{
	struct stat status;

	stalls(5 * SECOND, 100);
	stalls(20 * SECOND, 4 * SECOND);
	keeps_busy(40 * SECOND, 100);
	start();
	replay_until(25 * SECOND);
	assert_int_equal(find("*.hfk"), 0);
	assert_int_equal(find("*.hfk.part"), 1);
	replay_all();
	assert_int_equal(find("*"), 1);
	assert_false(stat(files.gl_pathv[0], &status));
	assert_int_equal(status.st_mode & 0777, 0600);
	assert_true(
		contains(messages, "saved 9.2 s around a stall of 4,000 ms by app 101 in /tmp/"));
	assert_counts(1, 0, 0);

	read_saved(0);
	assert_int_equal(count_at("/stalls"), 1);
	assert_ms(charged(2), 4 * SECOND);
	assert_int_equal(number_at("/capture/lost"), 0);
	assert_false(true_at("/capture/truncated"));
	assert_int_equal(number_at("/capture/begin_ns"), AT(17 * SECOND));
	assert_int_equal(number_at("/capture/end_ns"), AT(26.25 * SECOND));
	assert_int_equal(number_at("/rings/0/jobs"), 1 + 93);
}

static void test_has_a_rate_limit(void **state)
{
	stalls(10 * SECOND, 200);
	stalls(30 * SECOND, 300);
	stalls(69 * SECOND, 400);
	stalls(71 * SECOND, 500);
	start();
	replay_all();
	assert_counts(2, 0, 2);
	read_saved(1);
	assert_ms(charged(4), 500);
}

static void test_saves_on_request(void **state)
{
	stalls(SECOND, 200);
	stalls(9 * SECOND, 20);
	keeps_busy(20 * SECOND, 500);
	start();
	replay_until(10 * SECOND);
	assert_false(hfk_monitor_save(monitor));
	replay_until(15 * SECOND);
	assert_false(hfk_monitor_save(monitor));
	assert_true(contains(messages, "too soon after the last; try again in 55.0 s"));
	replay_all();
	assert_counts(2, 0, 1);
	read_saved(1);
	assert_int_equal(count_at("/stalls"), 1);
	assert_ms(charged(2), 20);
}

static void test_an_early_end_still_saves(void **state)
{
	stalls(SECOND, 200);
	keeps_busy(20 * SECOND, 500);
	start();
	replay_until(1.5 * SECOND);
	assert_false(hfk_monitor_finish(monitor));
	read_saved(0);
	assert_false(true_at("/capture/truncated"));
	assert_ms(charged(1), 200);
}

static void test_the_oldest_make_room(void **state)
{
	int i;

	options.quota = 64 << 10;
	options.spacing_ns = 0;
	make_file(OLD_CAPTURE, 60 << 10);
	make_file("hfk-mine.hfk", 1 << 20);
	for (i = 1; i <= 8; i++)
		stalls(i * 8 * SECOND, 100 + i);
	keeps_busy(70 * SECOND, 4);
	start();
	while (hfk_monitor_read(monitor) > 0)
		assert_true(room_taken() <= options.quota);
	assert_counts(8, 0, 0);
	assert_int_equal(find(OLD_CAPTURE), 0);
	assert_int_equal(find("hfk-mine.hfk"), 1);
	assert_in_range(find("hfk-2*"), 2, 7);
	read_saved(files.gl_pathc - 1);
	assert_ms(charged(8), 108);
}

static void test_one_capture_ends_at_the_quota(void **state)
{
	options.quota = 64 << 10;
	options.before_ns = MS(60 * SECOND);
	options.after_ns = MS(60 * SECOND);
	stalls(30 * SECOND, 200);
	keeps_busy(60 * SECOND, 4);
	start();
	replay_all();
	assert_true(contains(messages, "It is cut short: one capture would pass the quota"));
	assert_true(room_taken() <= options.quota);
	read_saved(0);
	assert_ms(charged(1), 200);
	assert_int_equal(number_at("/capture/lost"), 0);
}

static void test_goes_on_without_its_folder(void **state)
{
	stalls(SECOND, 200);
	stalls(70 * SECOND, 300);
	start();
	assert_false(rmdir(folder));
	replay_until(10 * SECOND);
	assert_true(contains(messages, "nothing was saved of a stall of 200 ms by app 101"));
	assert_true(contains(messages, "No such file or directory; create that folder"));
	assert_false(mkdir(folder, 0700));
	replay_all();
	assert_counts(1, 1, 0);
	assert_int_equal(metric_count("hfk_host_jobs_total"), 2);
}

static void test_a_failed_write_leaves_nothing(void **state)
{
	struct rlimit usual, tight;

	stalls(5 * SECOND, 200);
	keeps_busy(10 * SECOND, 4);
	start();
	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	tight = (struct rlimit){ 3000, usual.rlim_max };
	setrlimit(RLIMIT_FSIZE, &tight);
	while (hfk_monitor_read(monitor) > 0)
		continue;
	setrlimit(RLIMIT_FSIZE, &usual);
	assert_true(contains(messages, "File too large"));
	assert_int_equal(find("*"), 0);
	assert_counts(0, 1, 0);
	assert_int_equal(metric_count("hfk_host_jobs_total"), seqno);
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		FLIGHT_TEST(test_saves_the_seconds_around_a_stall),
		FLIGHT_TEST(test_has_a_rate_limit),
		FLIGHT_TEST(test_saves_on_request),
		FLIGHT_TEST(test_an_early_end_still_saves),
		FLIGHT_TEST(test_the_oldest_make_room),
		FLIGHT_TEST(test_one_capture_ends_at_the_quota),
		FLIGHT_TEST(test_goes_on_without_its_folder),
		FLIGHT_TEST(test_a_failed_write_leaves_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
