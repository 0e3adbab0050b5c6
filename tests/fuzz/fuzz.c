// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <json-c/json.h>

#include "hfk/hfk.h"

#include "fuzz.h"

enum subject {
	REPORT,
	FENCES,
	EXPLANATION,
	EVENTS,
	SUBJECTS
};

static struct hfk_profiler_files *with; /* for a report; may be NULL */

void require(bool condition, const char *what)
{
	if (condition)
		return;
	fprintf(stderr, "Not so: %s. The latest error: %s\n", what, hfk_last_error());
	abort();
}

/* libFuzzer's own limit is in wall time, which a busy machine uses up. SIGUSR1 ends it in order. */
int LLVMFuzzerInitialize(int *argc __attribute__((unused)), char ***argv __attribute__((unused)))
{
	struct sigevent expiry = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1 };
	struct itimerspec limit = { 0 };
	timer_t timer;

	limit.it_value.tv_sec = strtol(getenv("HFK_FUZZ_SECONDS") ?: "0", NULL, 10);
	require(!timer_create(CLOCK_PROCESS_CPUTIME_ID, &expiry, &timer) &&
			!timer_settime(timer, 0, &limit, NULL),
		"the timer starts");
	return 0;
}

int empty_file(void)
{
	static int fd = -1;

	if (fd < 0)
		fd = memfd_create("input", MFD_CLOEXEC);
	require(!ftruncate(fd, 0) && !lseek(fd, 0, SEEK_SET), "the file is emptied");
	return fd;
}

void append(int fd, const void *data, size_t size)
{
	require(write(fd, data, size) == (ssize_t)size, "the file is written");
}

static int print(int fd, enum subject subject, enum hfk_format format, FILE *out)
{
	const struct hfk_job_choice first_job = { .size = sizeof(first_job), .by_time = true };
	struct hfk_report *report;
	int result;

	if (subject == EVENTS)
		return hfk_print_events(fd, "input", out);
	if (subject == FENCES)
		return hfk_print_fences(fd, "input", format, out);
	if (subject == EXPLANATION)
		return hfk_print_explanation(fd, "input", &first_job, format, out);
	report = hfk_report_read_with(
		fd, "input",
		&(struct hfk_read_options){ sizeof(struct hfk_read_options), 1, .with = with });
	result = report ? hfk_report_print(report, format, out) : -1;
	hfk_report_free(report);
	return result;
}

static bool is_json(const char *text, size_t length)
{
	json_tokener *parser = json_tokener_new();
	json_object *json;

	json_tokener_set_flags(parser, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	json = json_tokener_parse_ex(parser, text, (int)length);
	json_tokener_free(parser);
	return json_object_put(json);
}

bool view(int fd, size_t choice)
{
	enum hfk_format format = choice / SUBJECTS % 2 ? HFK_FORMAT_JSON : HFK_FORMAT_TEXT;
	enum subject subject = choice % SUBJECTS;
	size_t length;
	char *text;
	FILE *out = open_memstream(&text, &length);
	bool is_read;

	require(out && !lseek(fd, 0, SEEK_SET), "the output starts");
	hfk_fail("%s", "");
	is_read = !print(fd, subject, format, out);
	require(!fclose(out), "the output ends");
	require(!memchr(text, '\033', length) && !strchr(hfk_last_error(), '\033'),
		"no name can steer a terminal");
	if (!is_read)
		require(strstr(hfk_last_error(), "; ") && !strchr(hfk_last_error(), '\n'),
			"a refusal is one line, with a cause and a next step");
	else if (format == HFK_FORMAT_JSON && subject != EVENTS)
		require(is_json(text, length), "the output is JSON");
	free(text);
	return is_read;
}

bool view_report(int fd, size_t choice)
{
	return view(fd, choice * SUBJECTS + REPORT);
}

void view_bytes(const u8 *data, size_t size)
{
	int fd = empty_file();

	append(fd, data, size);
	view(fd, size);
}

void view_profilers_file(const u8 *data, size_t size)
{
	int fd = empty_file(),
	    capture = open(getenv("HFK_FUZZ_CAPTURE") ?: "", O_RDONLY | O_CLOEXEC);

	require(capture >= 0, "the capture opens");
	append(fd, data, size);
	view(fd, size);
	with = hfk_profiler_files_new();
	require(with && !lseek(fd, 0, SEEK_SET), "the second reading starts");
	if (!hfk_profiler_files_add(with, fd, "trace"))
		view_report(capture, size);
	hfk_profiler_files_free(with);
	with = NULL;
	close(capture);
}
