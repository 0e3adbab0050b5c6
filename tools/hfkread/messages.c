// SPDX-License-Identifier: GPL-2.0
/* Prints notices and failures on stderr. */
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <unistd.h>

#include "hfkread.h"

/* Escapes control characters, so that a message is one line whatever the names in it hold. */
static __printf(1, 0) void print_line(const char *format, va_list arguments, const char *help)
{
	char line[4096];
	const char *at;

	vsnprintf(line, sizeof(line), format, arguments);
	fflush(stdout);
	fputs("hfkread: ", stderr);
	for (at = line; *at; at++) {
		if ((unsigned char)*at < ' ' || *at == 0x7f)
			fprintf(stderr, "\\x%02x", *at);
		else
			fputc(*at, stderr);
	}
	if (help)
		fprintf(stderr, "; see 'hfkread %s%s--help'", help, *help ? " " : "");
	fputc('\n', stderr);
}

void notify(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_line(format, arguments, NULL);
	va_end(arguments);
}

int fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_line(format, arguments, NULL);
	va_end(arguments);
	return STATUS_FAILURE;
}

int fail_usage(const char *subcommand, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_line(format, arguments, subcommand);
	va_end(arguments);
	return STATUS_USAGE;
}

/* Where SIGPIPE is ignored, as under systemd, a write fails and does not end the program. */
static bool has_lost_its_reader(void)
{
	struct pollfd output = { .fd = STDOUT_FILENO };

	return ferror(stdout) && poll(&output, 1, 0) > 0 && output.revents & (POLLERR | POLLHUP);
}

int fail_in_library(void)
{
	if (has_lost_its_reader())
		return 128 + SIGPIPE;
	return fail("%s", hfk_last_error());
}
