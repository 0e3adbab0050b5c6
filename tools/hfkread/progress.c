// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clock.h"
#include "progress.h"

#define FIRST_MS 1000
#define EVERY_MS 200
#define ERASE "\r\033[K"

static uint64_t began_ms, due_ms;
static bool is_shown;

static bool has_terminal(void)
{
	return tcgetpgrp(STDERR_FILENO) == getpgrp() &&
	       strcmp(getenv("TERM") ?: "dumb", "dumb") != 0;
}

static bool is_due(void)
{
	uint64_t now = now_ms();

	if (!began_ms) {
		began_ms = now;
		due_ms = now + FIRST_MS;
	}
	if (now < due_ms)
		return false;
	due_ms = now + EVERY_MS;
	return has_terminal();
}

/* Cut to the width, since a line that wraps cannot be erased. */
static __printf(1, 2) void show(const char *format, ...)
{
	struct winsize window;
	va_list arguments;
	char line[80];

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	if (!ioctl(STDERR_FILENO, TIOCGWINSZ, &window) && window.ws_col &&
	    window.ws_col <= sizeof(line))
		line[window.ws_col - 1] = '\0';
	fprintf(stderr, ERASE "%s", line);
	fflush(stderr);
	is_shown = true;
}

void end_progress(void)
{
	if (is_shown) {
		fputs(ERASE, stderr);
		fflush(stderr);
	}
	is_shown = false;
	began_ms = 0;
}

static void on_reading(void *context, uint64_t events, int percent)
{
	(void)context;
	if (percent == HFK_READING_ENDS)
		end_progress();
	else if (!is_due())
		return;
	else if (percent == HFK_PERCENT_UNKNOWN)
		show("hfkread: read %" PRIu64 " events", events);
	else
		show("hfkread: read %" PRIu64 " events, %d%%", events, percent);
}

void show_progress_of_reads(void)
{
	if (isatty(STDERR_FILENO))
		hfk_set_progress(on_reading, NULL);
}

void hide_progress_unless_redirected(void)
{
	struct stat output;

	if (fstat(STDOUT_FILENO, &output) || !S_ISREG(output.st_mode))
		hfk_set_progress(NULL, NULL);
}

void show_progress_of_recording(const struct hfk_recorder *recorder)
{
	uint64_t events, lost;

	if (!is_due())
		return;
	hfk_recorder_count(recorder, &events, &lost);
	show("hfkread: %" PRIu64 " s, %" PRIu64 " events, %" PRIu64 " lost",
	     (now_ms() - began_ms) / 1000, events, lost);
}
