// SPDX-License-Identifier: GPL-2.0
/* The text outputs on a terminal: their colour, their width, and names that hold escapes. */
#include <fcntl.h>
#include <pty.h>
#include <unistd.h>

#include "support/annotations.h"

#define COLUMNS 80
#define MAX_TEXT 4000 /* which a terminal holds unread */

enum output {
	REPORT,
	EXPLAIN,
	FENCES,
	DIFF,
	TEXTS,
	JSON = TEXTS,
};

static int reopen_scene(void)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", scene.fd);
	return open(path, O_RDONLY | O_CLOEXEC);
}

static void print(enum output output, FILE *out)
{
	const struct hfk_job_choice choice = { .size = sizeof(choice), .by_time = true };
	int fd = reopen_scene(), again = reopen_scene();
	struct hfk_report *result = NULL;

	if (output == EXPLAIN) {
		assert_false(hfk_print_explanation(fd, "a", &choice, HFK_FORMAT_TEXT, out));
	} else if (output == FENCES) {
		assert_false(hfk_print_fences(fd, "a", HFK_FORMAT_TEXT, out));
	} else if (output == DIFF) {
		assert_false(hfk_print_diff(fd, "a", again, "b", HFK_FORMAT_TEXT, out));
	} else {
		result = hfk_report_read(fd, "a", NS_PER_MS);
		assert_false(hfk_report_print(
			result, output == JSON ? HFK_FORMAT_JSON : HFK_FORMAT_TEXT, out));
	}
	hfk_report_free(result);
	close(fd);
	close(again);
}

/* Into scene.text. */
static void print_to(enum output output, bool terminal)
{
	struct termios raw = { 0 };
	size_t length = 0;
	int ends[2];
	ssize_t got;
	FILE *out;

	cfmakeraw(&raw);
	assert_false(terminal ? openpty(&ends[0], &ends[1], NULL, &raw, NULL) : pipe(ends));
	assert_false(fcntl(ends[1], F_SETFL, O_NONBLOCK));
	out = fdopen(ends[1], "w");
	print(output, out);
	assert_false(fclose(out));
	free(scene.text);
	scene.text = calloc(1, MAX_TEXT + 1);
	while ((got = read(ends[0], scene.text + length, MAX_TEXT - length)) > 0)
		length += got;
	assert_in_range(length, 1, MAX_TEXT - 1);
	close(ends[0]);
}

/* Returns how many there were. The text must end plain. */
static int remove_colours(char *text)
{
	bool is_plain = true;
	int count = 0;
	size_t length;

	while ((text = strchr(text, '\033'))) {
		length = 2 + strspn(text + 2, "0123456789;");
		assert_true(text[1] == '[' && text[length++] == 'm');
		is_plain = !strncmp(text, "\033[0m", length);
		memmove(text, text + length, strlen(text + length) + 1);
		count++;
	}
	assert_true(is_plain);
	return count;
}

static void awkward_scene(void)
{
	struct hfk_task *app = scene.tasks[APP];

	memset(app->comm, '\033', HFK_COMM_SIZE - 1);
	strcpy(app->process_comm, "\033[2J\033]0;\xff\xfe\x9b\a\r\n");
	app->pid = 4194303;
	app->tid = 4194304;
	name_buffer(MODEL, "/data/a model/with \033[31m/and a/rather long/path to it/weights.bin",
		    HFK_MAPPING_FILE);
	use_ring("driver_with_a_very_long_name_31", "timeline\033[1m_with_a_long_name");
	begins_range(APP, 0,
		     "\033[1m a range with a long name, which goes on and on, and on and on");
	is_sampled(APP, 123451, 123459, "k a_long_name_of_a_function\nx - 1 /lib/\033[1m.so\n");
	faults_in(APP, 1, 123450, HFK_CAUSE_FILE_READ, MODEL);
	submits(APP, 123460, 123456789)->context = 4000000001;
	fence(APP, HFK_RECORD_WAIT_BEGIN, 123461, 123456789)->context = 4000000001;
	fence(APP, HFK_RECORD_FENCE_SIGNAL, 234567, 123456789)->context = 4000000001;
	submits(UNWATCHED, 234568, 2);
	write_scene();
	setenv("TERM", "xterm", true);
	unsetenv("NO_COLOR");
}

static void colour_only_adds_to_the_words(void **state)
{
	enum output output;
	char *plain;

	awkward_scene();
	for (output = 0; output < TEXTS; output++) {
		print_to(output, false);
		assert_silent_on("\033");
		plain = strdup(scene.text);
		print_to(output, true);
		assert_int_not_equal(remove_colours(scene.text), 0);
		assert_string_equal(scene.text, plain);
		free(plain);
	}
}

static void colour_stays_off_where_unwanted(void **state)
{
	static const char *const settings[][2] = { { "NO_COLOR", "1" }, { "TERM", "dumb" } };
	enum output output;
	size_t i;

	awkward_scene();
	for (i = 0; i < ARRAY_SIZE(settings); i++) {
		setenv(settings[i][0], settings[i][1], true);
		for (output = 0; output < TEXTS; output++) {
			print_to(output, true);
			assert_silent_on("\033");
		}
		setenv("NO_COLOR", "", true);
		setenv("TERM", "xterm", true);
	}
	print_to(REPORT, true);
	assert_says("\033[1;31mHost paging cost");
}

static void json_has_no_colour(void **state)
{
	job(APP, 1, 1);
	write_scene();
	print_to(JSON, true);
	assert_silent_on("\033");
	print_to(REPORT, true);
	assert_says("\033[1;32mHost paging delayed none");
}

static void every_line_fits(void **state)
{
	enum output output;
	const char *line;

	awkward_scene();
	for (output = 0; output < TEXTS; output++) {
		print_to(output, false);
		for (line = scene.text; *line; line += strcspn(line, "\n") + 1)
			if (strcspn(line, "\n") > COLUMNS)
				fail_msg("this is too wide:\n%s", line);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(colour_only_adds_to_the_words),
		SCENE_TEST(colour_stays_off_where_unwanted),
		SCENE_TEST(json_has_no_colour),
		SCENE_TEST(every_line_fits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
