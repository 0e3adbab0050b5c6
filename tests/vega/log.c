// SPDX-License-Identifier: GPL-2.0
/* The model's clock, and its own account of what it did. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "log.h"

uint64_t now_ns(void)
{
	/* From a late origin, since jq's numbers are doubles. */
	static time_t origin;
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	origin = origin ?: now.tv_sec - 1;
	return (now.tv_sec - origin) * 1000000000UL + now.tv_nsec;
}

void log_span(const char *event, const char *queue, uint64_t begin_ns, const char *more, ...)
{
	va_list arguments;

	printf("{\"event\": \"%s\", \"queue\": \"%s\", \"begin_ns\": %lu, \"end_ns\": %lu", event,
	       queue, begin_ns, now_ns());
	va_start(arguments, more);
	vprintf(more, arguments);
	va_end(arguments);
	puts("}");
}

void fail(const char *format, ...)
{
	va_list arguments;

	fputs("vega: ", stderr);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	exit(1);
}
