// SPDX-License-Identifier: GPL-2.0
/* Merged captures. The writer reads this file's clocks, so each scene can be another host's. */
#include <ctype.h>
#include <sys/timex.h>
#include <unistd.h>

#include "hfk/merge.h"

#include "api/replayer.h"
#include "file/hfk/format.h"

#include "support/scene.h"

#define NOON (UINT64_C(1800014400) * NS_PER_S)
#define UNSYNCHRONISED (-1)

static struct {
	u64 realtime; /* at ORIGIN */
	long error_us;
	unsigned int reads; /* of the wall clock */
	unsigned int odd_from, odd_to; /* those reads are higher */
	s64 odd_by;
} clocks;

static struct hfk_merge_input inputs[20];
static size_t input_count;

int clock_gettime(clockid_t clock, struct timespec *time)
{
	u64 now = ORIGIN;

	if (clock == CLOCK_REALTIME) {
		now = clocks.realtime;
		if (clocks.reads >= clocks.odd_from && clocks.reads < clocks.odd_to)
			now += clocks.odd_by;
		clocks.reads++;
	}
	*time = (struct timespec){ (time_t)(now / NS_PER_S), (long)(now % NS_PER_S) };
	return 0;
}

int adjtimex(struct timex *query)
{
	assert_int_equal(query->modes, 0);
	query->maxerror = clocks.error_us < 0 ? 16000000 : clocks.error_us;
	return clocks.error_us < 0 ? TIME_ERROR : TIME_OK;
}

/* The scene so far becomes an input, whose time 0 is @at ms past noon. It lasts a second or more. */
static void keep_host(const char *file, const char *host, double at, long error_us)
{
	assert_false(hfk_capture_note(&scene.capture, HFK_FACT_HOST, host));
	happens(OTHER, HFK_RECORD_OPEN, 1000);
	clocks.realtime = NOON + MS(at);
	clocks.error_us = error_us;
	clocks.reads = 0;
	write_scene();
	inputs[input_count++] = (struct hfk_merge_input){ dup(scene.fd), file };
	memset(&clocks, 0, sizeof(clocks));
	new_scene();
}

static void stalls(double at, double ms, u64 seqno)
{
	faults(APP, at, at + ms);
	job(APP, at + ms, seqno);
}

static int merge_with(const struct hfk_merge_offset *offsets, size_t count)
{
	int result;
	FILE *out;
	size_t i;

	for (i = 0; i < input_count; i++)
		lseek(inputs[i].fd, 0, SEEK_SET);
	write_bytes("", 0);
	out = fdopen(dup(scene.fd), "w");
	result = hfk_merge(inputs, input_count, offsets, count, out, NULL);
	assert_false(fclose(out));
	return result;
}

static void view(enum view which)
{
	if (read_view(which))
		fail_msg("%s", hfk_last_error());
}

/* So that it does not matter where lines break. */
static void join_lines(void)
{
	char *from, *to = scene.text;

	for (from = scene.text; *from; from++)
		if (!isspace(*from) || !isspace(from[1]))
			*to++ = isspace(*from) ? ' ' : *from;
	*to = '\0';
}

static void merge_and_view(enum view which)
{
	if (merge_with(NULL, 0))
		fail_msg("%s", hfk_last_error());
	view(which);
}

#define assert_refuses(call, words)                             \
	do {                                                    \
		assert_int_equal(call, -1);                     \
		assert_true(contains(hfk_last_error(), words)); \
	} while (0)

static int close_inputs(void **state)
{
	while (input_count)
		close(inputs[--input_count].fd);
	return scene_teardown(state);
}

/* They share pids and the numbers of their jobs, and the second began first. */
static void two_hosts(void)
{
	stalls(100, 20, 1);
	keep_host("a.hfk", "left.example.org", 600, 2000);
	stalls(800, 300, 1);
	job(APP, 1200, 2);
	keep_host("b.hfk", "right", 0, 500);
}

static void hosts_share_one_clock(void **state)
{
	two_hosts();
	merge_and_view(REPORT_JSON);
	assert_int_equal(number_at("/clock/realtime_ns"), NOON);
	assert_ms(number_at("/clock/span_ns"), 1600);
	assert_ms(number_at("/clock/uncertainty_ns"), 2.5);
	assert_string_equal(string_at("/hosts/0/host"), "left");
	assert_ms(number_at("/hosts/0/at_ns"), 600);
	assert_ms(number_at("/hosts/0/capture/charged_ns"), 20);
	assert_int_equal(count_at("/stalls"), 2);
	assert_string_equal(string_at("/stalls/0/host"), "right");
	assert_ms(number_at("/stalls/0/at_ns"), 800);
	assert_ms(number_at("/stalls/0/paging_ns"), 300);
	assert_ms(number_at("/stalls/1/at_ns"), 700);
	assert_int_equal(number_at("/stalls/1/begin_ns"), AT(100));
	assert_string_equal(string_at("/findings/1/host"), "left");
	assert_int_equal(number_at("/capture/watched_jobs"), 3);
	assert_ms(number_at("/capture/charged_ns"), 320);
	assert_true(has_blind_spot("no collectives"));

	/* A column is 40 ms. */
	view(REPORT_TEXT);
	assert_non_null(
		strstr(scene.text,
		       "\nleft           1      20 ms                ...#......................\n"
		       "right          1     300 ms  ...................+#######+...\n"));
	join_lines();
	assert_says("cost right 300 ms of 401 ms (75%). It delayed 2 of 2 hosts: left and right.");
	assert_says("Times count from 2027-01-15 12:00:00.000 UTC");
	assert_says("agree to within 2.5 ms");
	assert_says("On right, app 101 read");
}

static void filters_count_from_the_earliest(void **state)
{
	struct hfk_read_options options = { .size = sizeof(options), .min_stall_ns = 1 };
	const double cases[][3] = { { 690, 750, 20 }, { 730, 900, 300 }, { 90, 130, 0 } };
	struct hfk_report *report;
	size_t i;

	two_hosts();
	assert_false(merge_with(NULL, 0));
	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		options.from_ns = MS(cases[i][0]);
		options.to_ns = MS(cases[i][1]);
		lseek(scene.fd, 0, SEEK_SET);
		report = hfk_report_read_with(scene.fd, "merged", &options);
		assert_non_null(report);
		assert_ms(hfk_report_worst_ns(report), cases[i][2]);
		assert_int_equal(hfk_report_jobs(report), cases[i][2] > 0);
		hfk_report_free(report);
	}
}

static void keep_odd_clock(unsigned int from, unsigned int to, s64 by)
{
	stalls(100, 20, 1);
	scene.events_per_chunk = 1;
	clocks.odd_from = from;
	clocks.odd_to = to;
	clocks.odd_by = by;
	keep_host("odd.hfk", "odd", 500, 1000);
	keep_host("even.hfk", "even", 0, 1000);
	merge_and_view(REPORT_JSON);
	assert_ms(number_at("/hosts/0/at_ns"), 500);
	assert_int_equal(number_at("/hosts/0/spread_ns"), llabs(by));
	assert_int_equal(number_at("/clock/uncertainty_ns"), llabs(by) + 2 * NS_PER_MS);
}

static void late_reads_do_not_move_a_host(void **state)
{
	keep_odd_clock(1, 100, 3 * NS_PER_MS);
	assert_silent_on("jumped");
}

static void after_a_step_the_latest_pair_counts(void **state)
{
	keep_odd_clock(0, 2, -(s64)MS(5000));
	assert_says("The clock of odd jumped while it recorded, by up to 5,000 ms");
}

static void gaps_are_refused_until_an_offset_closes_them(void **state)
{
	const struct hfk_merge_offset offsets[] = { { "b.hfk", -(s64)MS(3599750) },
						    { "ahead", 1 },
						    { "nobody", 1 },
						    { "sound", -(s64)NOON - 1 } };

	keep_host("a.hfk", "sound", 0, 100);
	stalls(100, 20, 1);
	keep_host("b.hfk", "ahead", 3600000, UNSYNCHRONISED);
	assert_refuses(
		merge_with(NULL, 0),
		"do not overlap in time: ahead begins at 2027-01-15 13:00:00.000 UTC, 3599.000 s after sound ends");
	assert_refuses(merge_with(offsets, 2), "ahead has two offsets");
	assert_refuses(merge_with(offsets + 2, 1), "the hosts are sound and ahead");
	assert_refuses(merge_with(offsets + 3, 1), "before 1970");
	assert_false(merge_with(offsets, 1));
	view(REPORT_JSON);
	assert_ms(number_at("/stalls/0/at_ns"), 350);
	assert_int_equal(json_object_get_int64(json_at("/hosts/1/offset_ns")), offsets[0].ns);
	assert_null(json_at("/hosts/1/clock_error_ns"));
	assert_null(json_at("/clock/uncertainty_ns"));
	assert_says("as good as the offset");
}

static void a_third_may_join_two(void **state)
{
	keep_host("a.hfk", "a", 0, 100);
	keep_host("c.hfk", "c", 1800, UNSYNCHRONISED);
	assert_refuses(merge_with(NULL, 0), "0.800 s after a ends");
	job(APP, 5, 1);
	keep_host("b.hfk", "b", 900, 100);
	merge_and_view(REPORT_TEXT);
	join_lines();
	assert_says("none of 1 job by 1 ns or more. No job could be judged on a and c.");
	assert_says("agree is unknown. No synchronised clock was noted on c;");
	assert_says("Blind spot: On a and c: No GPU job");
}

static void the_same_capture_is_refused_even_if_cut(void **state)
{
	char bytes[4096];
	ssize_t size;

	two_hosts();
	size = pread(inputs[1].fd, bytes, sizeof(bytes), 0);
	write_bytes(bytes, size - 5);
	inputs[input_count++] = (struct hfk_merge_input){ dup(scene.fd), "copy" };
	assert_refuses(merge_with(NULL, 0), "b.hfk and copy hold the same capture");
}

/* Its pairs are those of the machine and the day of the replay. */
static void a_replay_is_refused(void **state)
{
	struct hfk_replayer *replayer;
	u64 time;

	two_hosts();
	write_bytes("", 0);
	lseek(inputs[1].fd, 0, SEEK_SET);
	replayer = hfk_replayer_new(inputs[1].fd, "b.hfk", scene.fd);
	assert_non_null(replayer);
	while (hfk_replayer_pass(replayer, &time) > 0)
		continue;
	hfk_replayer_free(replayer);
	dup2(scene.fd, inputs[1].fd);
	assert_refuses(merge_with(NULL, 0), "b.hfk has no clock pairs of its host");
}

static void names_differ(void **state)
{
	static const char *const cases[][3] = {
		{ "1.hfk", "gpu.east", "gpu.east" },
		{ "2.hfk", "gpu.west", "gpu.west" },
		{ "x/rank3.hfk.gz", "(none)", "rank3" },
		{ "y/capture.hfk", "twin", "y/capture.hfk" },
		{ "z/capture.hfk", "twin", "z/capture.hfk" },
		{ "-", "\033[1m", "\033[1m" },
		{ "pipe", "pod", "pod-2" },
		{ "pipe", "pod", "pod-3" },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		stalls(1, 5, 1);
		assert_false(hfk_capture_note(&scene.capture, HFK_FACT_BOOT, cases[i][1]));
		keep_host(cases[i][0], cases[i][1], (double)i, 1);
	}
	merge_and_view(REPORT_JSON);
	for (i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(string_at("/hosts/%zu/host", i), cases[i][2]);
	assert_true(has_blind_spot("On pod-3: pod-2 was recorded on the same machine"));
	view(REPORT_TEXT);
	assert_silent_on("\033");
}

static int extract(const char *host, u64 *at, char **bytes, size_t *size)
{
	FILE *out = open_memstream(bytes, size);
	int result;

	lseek(scene.fd, 0, SEEK_SET);
	result = hfk_extract_host(scene.fd, "merged", host, at, out);
	assert_false(fclose(out));
	return result;
}

static void a_host_comes_back_whole_from_a_second_merge(void **state)
{
	const struct hfk_merge_offset offset = { "left", 50 * NS_PER_MS };
	char original[4096], *bytes;
	size_t size, original_size;
	u64 at;

	two_hosts();
	original_size = pread(inputs[0].fd, original, sizeof(original), 0);
	assert_false(merge_with(&offset, 1));
	while (input_count)
		close(inputs[--input_count].fd);
	inputs[input_count++] = (struct hfk_merge_input){ dup(scene.fd), "both.hfk" };
	keep_host("newcomer.hfk", "left", 10, 1);
	merge_and_view(REPORT_JSON);
	assert_string_equal(string_at("/hosts/2/host"), "newcomer");
	assert_false(extract("left", &at, &bytes, &size));
	assert_ms(at, 650);
	assert_int_equal(size, original_size);
	assert_memory_equal(bytes, original, size);
	free(bytes);
	assert_refuses(extract("middle", &at, &bytes, &size), "it has left, right and newcomer");
	free(bytes);
	assert_refuses(read_view(FENCES_TEXT), "left, right and newcomer; choose one with --host");
}

/* Wherever it is cut or damaged, no host's loss goes unsaid, and no other host's part is lost. */
static void damage_stays_with_its_host(void **state)
{
	size_t size, second, first, i;
	u8 bytes[4096];

	two_hosts();
	assert_false(merge_with(NULL, 0));
	size = pread(scene.fd, bytes, sizeof(bytes), 0);
	second = size - lseek(inputs[1].fd, 0, SEEK_END);
	first = second - lseek(inputs[0].fd, 0, SEEK_END);
	for (i = HFK_FILE_HEADER_SIZE; i < size; i += 17) {
		write_bytes(bytes, i);
		assert_int_equal(read_view(REPORT_JSON), i < first ? -1 : 0);
		assert_true(i < first || true_at("/hosts/1/capture/truncated"));
		if (i >= second)
			assert_ms(number_at("/hosts/0/paging_ns"), 20);
		if (i >= second)
			continue;
		bytes[i] ^= 0x40;
		write_bytes(bytes, size);
		bytes[i] ^= 0x40;
		assert_int_equal(read_view(REPORT_JSON), i < first ? -1 : 0);
		if (i >= first)
			assert_ms(number_at("/hosts/1/paging_ns"), 300);
	}
}

static void many_hosts_fit_a_screen_and_share_the_limits(void **state)
{
	char host[64], *line;
	unsigned int i, j;

	for (i = 0; i < ARRAY_SIZE(inputs); i++) {
		for (j = 0; j < (i == 18 ? 5001 : 1); j++)
			stalls(j * 4, 2, j + 1);
		snprintf(host, sizeof(host), "a-long-name-for-a-node-%u", i);
		keep_host("capture.hfk", host, i, 1);
	}
	merge_and_view(REPORT_JSON);
	assert_int_equal(number_at("/hosts/18/stalls"), 5001);
	assert_int_equal(count_at("/stalls"), 19 + 100000 / 20);
	assert_true(has_blind_spot("node-18: Only the worst"));
	view(REPORT_TEXT);
	for (line = scene.text, i = 0; *line; line += strcspn(line, "\n") + 1, i++)
		assert_in_range(strcspn(line, "\n"), 0, 80);
	assert_in_range(i, 20, 60);
	join_lines();
	assert_says("de-18 5,001 10,002 ms");
	assert_says("and 4 more with");
}

#define MERGE_TEST(test) cmocka_unit_test_setup_teardown(test, scene_setup, close_inputs)

int main(void)
{
	const struct CMUnitTest tests[] = {
		MERGE_TEST(hosts_share_one_clock),
		MERGE_TEST(filters_count_from_the_earliest),
		MERGE_TEST(late_reads_do_not_move_a_host),
		MERGE_TEST(after_a_step_the_latest_pair_counts),
		MERGE_TEST(gaps_are_refused_until_an_offset_closes_them),
		MERGE_TEST(a_third_may_join_two),
		MERGE_TEST(the_same_capture_is_refused_even_if_cut),
		MERGE_TEST(a_replay_is_refused),
		MERGE_TEST(names_differ),
		MERGE_TEST(a_host_comes_back_whole_from_a_second_merge),
		MERGE_TEST(damage_stays_with_its_host),
		MERGE_TEST(many_hosts_fit_a_screen_and_share_the_limits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
