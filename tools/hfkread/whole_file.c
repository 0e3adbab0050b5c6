// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output.h"
#include "whole_file.h"

static struct output output;

/* A signal leaves the older file in place, so the half-written draft must go. */
static void remove_draft_and_die(int number)
{
	if (output.draft)
		unlink(output.draft);
	signal(number, SIG_DFL);
	raise(number);
}

static void catch_signals(void (*handler)(int number))
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(numbers); i++)
		if (signal(numbers[i], handler) == SIG_IGN)
			signal(numbers[i], SIG_IGN);
}

static bool is_standard_output(const char *path)
{
	return !strcmp(path, "-") || !strcmp(path, "/dev/stdout") || !strcmp(path, "/dev/fd/1") ||
	       !strcmp(path, "/proc/self/fd/1");
}

bool is_same_file(const char *capture, const char *path)
{
	struct stat input, other;

	return !(strcmp(capture, "-") != 0 ? stat(capture, &input) : fstat(STDIN_FILENO, &input)) &&
	       !(is_standard_output(path) ? fstat(STDOUT_FILENO, &other) : stat(path, &other)) &&
	       S_ISREG(input.st_mode) && input.st_dev == other.st_dev &&
	       input.st_ino == other.st_ino;
}

static int write_draft(file_writer writer, void *context)
{
	FILE *out = fdopen(dup(output.fd), "w");
	int status;

	if (!out)
		return fail("cannot write %s: %s", output.path, strerror(errno));
	status = writer(context, out);
	if (fclose(out) && !status)
		status = fail("cannot write %s: %s; choose another place with -o", output.path,
			      strerror(errno));
	return status;
}

int write_whole_file(const char *path, file_writer writer, void *context)
{
	struct user user;
	int status;

	if (is_standard_output(path))
		return isatty(STDOUT_FILENO) ?
			       fail("standard output is a terminal; send it to a file or a pipe") :
			       writer(context, stdout);
	status = find_user(&user, NULL);
	if (status)
		return status;
	signal(SIGXFSZ, SIG_IGN);
	catch_signals(remove_draft_and_die);
	status = open_output(&output, path, &user) ?: write_draft(writer, context);
	catch_signals(SIG_DFL);
	status = status ?: publish_output(&output);
	close_output(&output);
	return status;
}
