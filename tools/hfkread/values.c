// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "values.h"

const struct unit time_units[] = {
	{ "ns", 1 },  { "us", 1e3 },   { "\xc2\xb5s", 1e3 }, { "ms", 1e6 },
	{ "s", 1e9 }, { "min", 60e9 }, { "h", 3600e9 },	     { NULL, 0 },
};

const struct unit size_units[] = {
	{ "b", 1 },	    { "k", 1 << 10 },  { "kb", 1 << 10 },  { "kib", 1 << 10 },
	{ "m", 1 << 20 },   { "mb", 1 << 20 }, { "mib", 1 << 20 }, { "g", 1 << 30 },
	{ "gib", 1 << 30 }, { "gb", 1 << 30 }, { NULL, 0 },
};

bool parse_quantity(const char *text, const struct unit *units, double bare, uint64_t *quantity)
{
	size_t digits = strspn(text, "0123456789.");
	double factor = bare, number;
	char *unit;

	number = strtod(text, &unit);
	if (!digits || unit != text + digits)
		return false;
	unit += strspn(unit, " ");
	if (*unit) {
		while (units->name && strcasecmp(unit, units->name) != 0)
			units++;
		factor = units->factor;
	}
	if ((factor == 0 && (*unit || number != 0)) || number * factor > 4e18)
		return false;
	*quantity = (uint64_t)(number * factor + 0.5);
	return true;
}

bool parse_pid(const char *text, pid_t *pid)
{
	char *end;
	long number = strtol(text, &end, 10);

	*pid = (pid_t)number;
	return !*end && number > 0 && number <= INT_MAX;
}

bool parse_rate(const char *text, uint32_t *hz)
{
	static const struct unit units[] = {
		{ "hz", 1 }, { "k", 1e3 }, { "khz", 1e3 }, { NULL, 0 }
	};
	uint64_t rate;

	if (!parse_quantity(text, units, 1, &rate) || !rate || rate > HFK_MAX_SAMPLE_HZ)
		return false;
	*hz = rate;
	return true;
}

bool parse_share(const char *text, double *share)
{
	static const struct unit units[] = { { "%", 1e6 }, { NULL, 0 } };
	uint64_t millionths_of_percent;

	if (!parse_quantity(text, units, 1e6, &millionths_of_percent))
		return false;
	*share = (double)millionths_of_percent / 1e8;
	return *share < 1;
}

bool parse_job(const char *text, struct hfk_job_choice *job)
{
	size_t context = strspn(text, "0123456789");
	size_t seqno = text[context] == ':' ? strspn(text + context + 1, "0123456789") : 0;

	if (!context || !seqno || text[context + 1 + seqno])
		return false;
	errno = 0;
	job->context = strtoull(text, NULL, 10);
	job->seqno = strtoull(text + context + 1, NULL, 10);
	return !errno;
}

bool parse_choice(const char *text, const char *const names[], unsigned int *choice)
{
	for (*choice = 0; names[*choice]; ++*choice)
		if (!strcmp(text, names[*choice]))
			return true;
	return false;
}

const char *list_choices(const char *const names[])
{
	static char list[256];
	size_t used = 0, i;

	for (i = 0; names[i] && used < sizeof(list); i++)
		used += snprintf(list + used, sizeof(list) - used, "%s%s",
				 !i	      ? "" :
				 names[i + 1] ? ", " :
						" or ",
				 names[i]);
	return list;
}

bool parse_offset(char *text, struct hfk_merge_offset *offset)
{
	char *equals = strrchr(text, '=');
	uint64_t ns;

	if (!equals || equals == text ||
	    !parse_quantity(equals + 1 + (equals[1] == '-' || equals[1] == '+'), time_units, 0,
			    &ns))
		return false;
	*offset = (struct hfk_merge_offset){ text, equals[1] == '-' ? -(int64_t)ns : (int64_t)ns };
	*equals = '\0';
	return true;
}
