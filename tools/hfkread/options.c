// SPDX-License-Identifier: GPL-2.0
/* One table of options gives the parser and the help. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "shared/exports.h"

#include "values.h"

#define HELP_COLUMN 28

enum {
	OPT_ALL = 256,
	OPT_CGROUP,
	OPT_STACKS,
	OPT_SAMPLE,
	OPT_CALL,
	OPT_NO_CALLS,
	OPT_COUNTERS,
	OPT_COUNTER_INTERVAL,
	OPT_AT,
	OPT_USER,
	OPT_BACKEND,
	OPT_CALLS,
	OPT_RING_SIZE,
	OPT_JSON,
	OPT_FORMAT,
	OPT_REDACT,
	OPT_ARGUMENTS,
	OPT_PROCESS,
	OPT_DRIVER,
	OPT_RING,
	OPT_FROM,
	OPT_TO,
	OPT_HOST,
	OPT_WITH,
	OPT_OFFSET,
	OPT_REFRESH,
	OPT_SORT,
	OPT_LISTEN,
	OPT_MAX_LABELS,
	OPT_DIR,
	OPT_TRIGGER,
	OPT_BEFORE,
	OPT_AFTER,
	OPT_SPACING,
	OPT_QUOTA,
	OPT_MIN_STALL,
	OPT_FAIL_OVER,
	OPT_FAIL_SHARE
};

#define EVERYWHERE (~0U)

static const struct option_info {
	int id; /* its letter, if it has one */
	unsigned int needs;
	const char *name;
	const char *value;
	const char *help; /* NULL for the list of exports */
} table[] = {
	{ 'o', TAKES_RECORDING, "output", "FILE", "save the capture there" },
	{ 'o', TAKES_EXPORT, "output", "OUT", "write the export there; - for standard output" },
	{ 'o', TAKES_MERGE, "output", "OUT", "write the merged capture there" },
	{ OPT_OFFSET, TAKES_MERGE, "offset", "HOST=TIME", "correct that host's clock" },
	{ OPT_FORMAT, TAKES_EXPORT, "format", "FORMAT", NULL },
	{ OPT_REDACT, TAKES_EXPORT, "redact", NULL, "leave out the names of hosts and folders" },
	{ OPT_ARGUMENTS, TAKES_EXPORT, "arguments", NULL,
	  "show the command's arguments on the page" },
	{ 'p', TAKES_WATCH, "pid", "PID", "watch that process and its children" },
	{ OPT_CGROUP, TAKES_WATCH, "cgroup", "PATH", "watch that cgroup, such as a container's" },
	{ OPT_ALL, TAKES_WATCH, "all", NULL, "watch every process" },
	{ 'd', TAKES_RECORDING, "duration", "SECONDS", "stop after that long, and end COMMAND" },
	{ OPT_USER, TAKES_RECORDING, "user", "NAME",
	  "run COMMAND as that user, who owns FILE too" },
	{ 'd', TAKES_LIVE, "duration", "SECONDS", "stop after that long" },
	{ OPT_USER, TAKES_MONITOR, "user", "NAME", "become that user once recording has begun" },
	{ OPT_BACKEND, TAKES_WATCH, "backend", "NAME",
	  "auto (the default), module, tracefs or user" },
	{ OPT_CALLS, TAKES_WATCH, "calls", "WAY", "auto (the default), preload or breakpoints" },
	{ OPT_RING_SIZE, TAKES_WATCH, "ring-size", "SIZE", "buffer per CPU, such as 16M" },
	{ OPT_STACKS, TAKES_RECORDING, "stacks", NULL, "record the call stacks behind paging" },
	{ OPT_SAMPLE, TAKES_RECORDING, "sample", "HZ", "sample what the watched threads run" },
	{ OPT_CALL, TAKES_WATCH, "call", "LIB:SYMBOL", "make each call of that function a job" },
	{ OPT_NO_CALLS, TAKES_WATCH, "no-calls", NULL,
	  "leave the calls of the GPU runtimes alone" },
	{ OPT_COUNTERS, TAKES_RECORDING, "counters", "LIST",
	  "sample these too: all, or as in vmstat,pmu:cycles" },
	{ OPT_COUNTER_INTERVAL, TAKES_RECORDING, "every", "TIME",
	  "the interval of the counters (default 100ms)" },
	{ OPT_AT, TAKES_JOB, "at", "TIME", "the job or gap at that time, in place of JOB" },
	{ OPT_JSON, TAKES_JSON, "json", NULL, "print JSON, with nothing left out" },
	{ OPT_REFRESH, TAKES_TOP, "interval", "TIME", "between updates (default 1s)" },
	{ OPT_SORT, TAKES_TOP, "sort", "COLUMN",
	  "paging (the default), jobs, p99, stalls or name" },
	{ OPT_LISTEN, TAKES_MONITOR, "listen", "ADDR:PORT",
	  "serve there; 0.0.0.0:9471 for every network" },
	{ OPT_MAX_LABELS, TAKES_MONITOR, "max-labels", "N",
	  "pairs of process name and cgroup (default 100)" },
	{ OPT_DIR, TAKES_MONITOR, "dir", "DIR", "save captures in that folder" },
	{ OPT_TRIGGER, TAKES_MONITOR, "trigger", "TIME", "save one when a job has more paging" },
	{ OPT_BEFORE, TAKES_MONITOR, "before", "TIME", "from that long before it (default 10s)" },
	{ OPT_AFTER, TAKES_MONITOR, "after", "TIME", "until that long after it (default 2s)" },
	{ OPT_SPACING, TAKES_MONITOR, "spacing", "TIME",
	  "at most one in that time (default 1min)" },
	{ OPT_QUOTA, TAKES_MONITOR, "quota", "SIZE", "past that, remove the oldest (default 1G)" },
	{ OPT_MIN_STALL, TAKES_MIN_STALL, "min-stall", "TIME",
	  "least paging of a stall (default 1ms)" },
	{ OPT_FAIL_OVER, TAKES_FAIL_OVER, "fail-over", "TIME",
	  "exit with 3 if a job has more paging" },
	{ OPT_FAIL_SHARE, TAKES_FAIL_OVER, "fail-share", "PERCENT",
	  "exit with 3 if paging cost more of the run" },
	{ OPT_WITH, TAKES_PROFILERS, "with", "FILE", "a profiler's trace of the same run" },
	{ OPT_HOST, TAKES_FILE | TAKES_LIVE, "host", "NAME",
	  "read only that host of a merged capture" },
	{ OPT_PROCESS, TAKES_FILTERS, "process", "NAME|PID", "show only that process" },
	{ OPT_DRIVER, TAKES_FILTERS, "driver", "NAME", "only that driver's work" },
	{ OPT_RING, TAKES_FILTERS, "ring", "NAME", "only the work on rings of that name" },
	{ OPT_FROM, TAKES_FILTERS, "from", "TIME", "only from that long after the start" },
	{ OPT_TO, TAKES_FILTERS, "to", "TIME", "only until then" },
	{ 'h', EVERYWHERE, "help", NULL, "print this help" },
};

#define SECOND UINT64_C(1000000000)

static const struct live_options live_defaults = {
	.interval_ns = SECOND,
	.max_labels = 100,
	.flight = { .size = sizeof(struct hfk_flight_options),
		    .trigger_ns = UINT64_MAX,
		    .before_ns = 10 * SECOND,
		    .after_ns = 2 * SECOND,
		    .spacing_ns = 60 * SECOND,
		    .quota = 1 << 30 },
};

static const char *const backends[] = {
	[HFK_BACKEND_MODULE] = "module",
	[HFK_BACKEND_TRACEFS] = "tracefs",
	[HFK_BACKEND_AUTO] = "auto",
	[HFK_BACKEND_USER] = "user",
	NULL,
};

static const char *const call_ways[] = {
	[CALLS_AUTO] = "auto",
	[CALLS_PRELOAD] = "preload",
	[CALLS_BREAKPOINTS] = "breakpoints",
	NULL,
};

static const char *set_once(const char **name, const char *value)
{
	if (*name)
		return "only one name";
	*name = value;
	return *value ? NULL : "a name";
}

static const char *add_call(struct options *options, const char *value)
{
	const char *colon = strrchr(value, ':');

	if (!colon || colon == value || !colon[1] || colon[-1] == ':')
		return "LIBRARY:SYMBOL, with a C++ name mangled";
	if (options->call_count == MAX_CALLS)
		return "at most 32 functions";
	options->calls[options->call_count++] = value;
	return NULL;
}

static const char *add_profilers_file(struct options *options, const char *value)
{
	if (options->with_count == ARRAY_SIZE(options->with))
		return "at most 256 files";
	options->with[options->with_count++] = value;
	return *value ? NULL : "the name of a file";
}

static const char *add_offset(struct merge_options *merge, char *value)
{
	if (merge->offset_count == HFK_MAX_HOSTS)
		return "at most 256 hosts";
	if (!parse_offset(value, &merge->offsets[merge->offset_count++]))
		return "HOST=TIME with a unit, such as node2=-1.5s";
	return NULL;
}

/* clang-format off */
#define EXPORT_NAME(id, name, ...) \
	[HFK_EXPORT_##id] = #name,
/* clang-format on */

const char *const export_names[] = { HFK_FOR_EACH_EXPORT(EXPORT_NAME) NULL };

const char *const order_names[] = {
	[HFK_BY_PAGING] = "paging", [HFK_BY_JOBS] = "jobs", [HFK_BY_P99] = "p99",
	[HFK_BY_STALLS] = "stalls", [HFK_BY_NAME] = "name", NULL,
};

static const char a_time[] = "a time with a unit, such as 500us, 5ms or 1s";

static const char *apply_to_flight(struct hfk_flight_options *flight, int id, const char *value)
{
	uint64_t *time = id == OPT_TRIGGER ? &flight->trigger_ns :
			 id == OPT_BEFORE  ? &flight->before_ns :
			 id == OPT_AFTER   ? &flight->after_ns :
					     &flight->spacing_ns;

	if (id != OPT_QUOTA)
		return parse_quantity(value, time_units, 0, time) ? NULL : a_time;
	if (parse_quantity(value, size_units, 1, &flight->quota) && flight->quota >= 64 << 10)
		return NULL;
	return "a size of 64K or more";
}

static const char *apply_to_live(struct live_options *live, int id, const char *value)
{
	unsigned long number;
	char *end;

	switch (id) {
	case OPT_REFRESH:
		if (parse_quantity(value, time_units, 1e9, &live->interval_ns) &&
		    live->interval_ns >= HFK_READ_INTERVAL_MS * UINT64_C(1000000))
			return NULL;
		return "a time of 250ms or more";
	case OPT_SORT:
		return parse_choice(value, order_names, &live->order) ? NULL :
									list_choices(order_names);
	case OPT_LISTEN:
		return live->listen ? "only one address" : set_once(&live->listen, value);
	case OPT_MAX_LABELS:
		number = strtoul(value, &end, 10);
		live->max_labels = number;
		return *value && !*end && number <= 10000 ? NULL : "a number from 0 to 10000";
	case OPT_DIR:
		return set_once(&live->flight.folder, value);
	default:
		live->shapes_captures = true;
		return apply_to_flight(&live->flight, id, value);
	}
}

/* NULL, or what the value should have been. */
static const char *apply(struct options *options, int id, char *value)
{
	static const char an_at[] = "a time in seconds, as in the report's AT column";

	switch (id) {
	case 'o':
		options->output = value;
		return *value ? NULL : "the name of a file";
	case 'p':
		if (options->pid)
			return "only one process";
		return parse_pid(value, &options->pid) ? NULL : "a process id";
	case 'd':
		if (parse_quantity(value, time_units, 1e9, &options->duration_ns) &&
		    options->duration_ns)
			return NULL;
		return "a number of seconds above zero";
	case OPT_BACKEND:
		return parse_choice(value, backends, &options->backend) ?
			       NULL :
			       "auto, module, tracefs or user";
	case OPT_CALLS:
		return parse_choice(value, call_ways, &options->call_way) ?
			       NULL :
			       "auto, preload or breakpoints";
	case OPT_FORMAT:
		options->has_export_format =
			parse_choice(value, export_names, &options->export_format);
		return options->has_export_format ? NULL : list_choices(export_names);
	case OPT_REDACT:
		options->redacts = true;
		return NULL;
	case OPT_ARGUMENTS:
		options->reading.flags |= HFK_WITH_ARGUMENTS;
		return NULL;
	case OPT_HOST:
		return set_once(options->host ? &options->second_host : &options->host, value);
	case OPT_WITH:
		return add_profilers_file(options, value);
	case OPT_OFFSET:
		return add_offset(&options->merge, value);
	case OPT_PROCESS:
		return set_once(&options->reading.process, value);
	case OPT_DRIVER:
		return set_once(&options->reading.driver, value);
	case OPT_RING:
		return set_once(&options->reading.ring, value);
	case OPT_FROM:
		return parse_quantity(value, time_units, 1e9, &options->reading.from_ns) ? NULL :
											   an_at;
	case OPT_TO:
		if (parse_quantity(value, time_units, 1e9, &options->reading.to_ns) &&
		    options->reading.to_ns)
			return NULL;
		return "a time above zero, as in the report's AT column";
	case OPT_RING_SIZE:
		if (parse_quantity(value, size_units, 1, &options->ring_size) &&
		    options->ring_size >= 4 << 10 && options->ring_size <= 256 << 20)
			return NULL;
		return "a size from 4K to 256M";
	case OPT_REFRESH ... OPT_QUOTA:
		return apply_to_live(&options->live, id, value);
	case OPT_MIN_STALL:
		return parse_quantity(value, time_units, 0, &options->reading.min_stall_ns) ?
			       NULL :
			       a_time;
	case OPT_FAIL_OVER:
		return parse_quantity(value, time_units, 0, &options->fail_over_ns) ? NULL : a_time;
	case OPT_FAIL_SHARE:
		return parse_share(value, &options->fail_share) ?
			       NULL :
			       "a percentage under 100, such as 5%";
	case OPT_AT:
		options->job.by_time = true;
		return parse_quantity(value, time_units, 1e9, &options->job.time_ns) ? NULL : an_at;
	case OPT_CGROUP:
		if (options->cgroup)
			return "only one cgroup";
		options->cgroup = value;
		return *value ? NULL : "the path of a cgroup";
	case OPT_STACKS:
		options->stacks = true;
		return NULL;
	case OPT_SAMPLE:
		return parse_rate(value, &options->sample_hz) ? NULL : "a rate from 1 to 10000";
	case OPT_CALL:
		return add_call(options, value);
	case OPT_NO_CALLS:
		options->no_calls = true;
		return NULL;
	case OPT_COUNTERS:
		if (options->counters)
			return "only one list, with commas";
		options->counters = value;
		return NULL;
	case OPT_COUNTER_INTERVAL:
		if (parse_quantity(value, time_units, 0, &options->counter_interval_ns) &&
		    options->counter_interval_ns >= HFK_MIN_COUNTER_INTERVAL_NS &&
		    options->counter_interval_ns <= UINT64_C(3600000000000))
			return NULL;
		return "a time from 10ms to 1h";
	case OPT_USER:
		options->user = value;
		return NULL;
	case OPT_ALL:
		options->all = true;
		return NULL;
	case OPT_JSON:
		options->format = HFK_FORMAT_JSON;
		return NULL;
	default:
		options->help = true;
		return NULL;
	}
}

static bool applies(const struct option_info *info, const struct subcommand *subcommand)
{
	return info->needs == EVERYWHERE || info->needs & subcommand->takes;
}

static void list_options(const struct subcommand *subcommand, struct option *names, char *letters)
{
	const struct option_info *info;

	/* "+" leaves COMMAND's own options to it, and ":" tells a missing value apart. */
	letters = stpcpy(letters, subcommand->takes & TAKES_RECORDING ? "+:" : ":");
	for (info = table; info < table + ARRAY_SIZE(table); info++) {
		if (!applies(info, subcommand))
			continue;
		*names++ = (struct option){ info->name, info->value != NULL, NULL, info->id };
		if (info->id >= OPT_ALL)
			continue;
		*letters++ = (char)info->id;
		if (info->value)
			*letters++ = ':';
	}
}

static const char *name_of(int id)
{
	size_t i = 0;

	while (i < ARRAY_SIZE(table) - 1 && table[i].id != id)
		i++;
	return table[i].name;
}

static int take_operands(const struct subcommand *subcommand, char **operands,
			 struct options *options)
{
	if (!!options->pid + !!options->cgroup + options->all > 1)
		return fail_usage(subcommand->name, "give only one of --pid, --cgroup and --all");
	if (subcommand->takes & TAKES_RECORDING) {
		options->command = *operands ? operands : NULL;
		return STATUS_OK;
	}
	if (subcommand->takes & TAKES_MERGE) {
		options->merge.files = operands;
		return *operands ?
			       STATUS_OK :
			       fail_usage(subcommand->name, "the captures to merge are missing");
	}
	if (options->second_host && !(subcommand->takes & TAKES_SECOND_FILE))
		return fail_usage(subcommand->name, "--host takes only one name");
	if (options->host && subcommand->takes & TAKES_LIVE && !*operands)
		return fail_usage(subcommand->name, "--host needs a merged capture FILE");
	if (subcommand->takes & TAKES_LIVE && *operands) {
		options->file = *operands++;
		if (options->pid || options->cgroup || options->all || options->call_count)
			return fail_usage(
				subcommand->name,
				"FILE is replayed whole, so nothing can be chosen to watch");
	}
	if (subcommand->takes & TAKES_JOB && !options->job.by_time) {
		if (!*operands)
			return fail_usage(subcommand->name, "JOB, or --at TIME, is missing");
		if (!parse_job(*operands, &options->job))
			return fail_usage(subcommand->name,
					  "JOB is CONTEXT:SEQNO, as in the report, not '%s'",
					  *operands);
		operands++;
	}
	/* A wildcard after --with gives several files. */
	while (options->with_count && *operands && operands[1])
		if (add_profilers_file(options, *operands++))
			return fail_usage(subcommand->name, "--with takes at most 256 files");
	if (subcommand->takes & TAKES_FILE) {
		options->file = *operands++;
		if (!options->file)
			return fail_usage(subcommand->name, "the capture FILE is missing");
	}
	if (subcommand->takes & TAKES_SECOND_FILE) {
		options->second_file = *operands++;
		if (!options->second_file)
			return fail_usage(subcommand->name, "the capture AFTER is missing");
	}
	if (options->reading.to_ns && options->reading.from_ns > options->reading.to_ns)
		return fail_usage(subcommand->name, "--from lies after --to");
	if (*operands)
		return fail_usage(subcommand->name, "unexpected argument '%s'", *operands);
	return STATUS_OK;
}

int parse_options(const struct subcommand *subcommand, int argc, char **argv,
		  struct options *options)
{
	struct option names[ARRAY_SIZE(table) + 1] = { 0 };
	char letters[2 * ARRAY_SIZE(table) + 3] = "";
	const char *name = subcommand->name;
	const char *expected;
	int id;

	*options = (struct options){
		.backend = HFK_BACKEND_AUTO,
		.reading = { .size = sizeof(options->reading),
			     .min_stall_ns = HFK_DEFAULT_MIN_STALL_NS },
		.fail_over_ns = UINT64_MAX,
		.fail_share = 1,
		.job.size = sizeof(options->job),
		.live = live_defaults,
	};
	list_options(subcommand, names, letters);
	while ((id = getopt_long(argc, argv, letters, names, NULL)) != -1) {
		if (id == ':')
			return fail_usage(name, "--%s needs a value", name_of(optopt));
		if (id == '?' && optopt && optopt < OPT_ALL)
			return fail_usage(name, "%s has no option '-%c'", name, optopt);
		if (id == '?')
			return fail_usage(name, "%s has no option '%s'", name, argv[optind - 1]);
		expected = apply(options, id, optarg);
		if (expected)
			return fail_usage(name, "--%s takes %s, not '%s'", name_of(id), expected,
					  optarg);
	}
	if (options->counters && hfk_check_counters(options->counters)) {
		fail_in_library();
		return STATUS_USAGE;
	}
	if (subcommand->takes & TAKES_RECORDING && options->output && !strcmp(options->output, "-"))
		return fail_usage(name, "--output takes the name of a file, not '-'");
	if (options->no_calls && options->backend == HFK_BACKEND_USER)
		return fail_usage(name, "--no-calls leaves nothing for --backend user");
	/* The service has --calls before the options that an admin adds. */
	if (options->no_calls)
		options->call_way = CALLS_AUTO;
	if (options->backend == HFK_BACKEND_USER && options->call_way == CALLS_BREAKPOINTS)
		return fail_usage(name, "--backend user has no breakpoints");
	if (options->counter_interval_ns && !options->counters)
		return fail_usage(name, "--every needs --counters");
	return options->help ? STATUS_OK : take_operands(subcommand, argv + optind, options);
}

void print_help(const struct subcommand *subcommand)
{
	const struct option_info *info;

	printf("Usage: hfkread %s%s\n\n%s\n\n", subcommand->name, subcommand->synopsis,
	       subcommand->details);
	for (info = table; info < table + ARRAY_SIZE(table); info++) {
		int width;

		if (!applies(info, subcommand))
			continue;
		width = info->id < OPT_ALL ? printf("  -%c, ", info->id) : printf("      ");
		width += printf("--%s %s", info->name, info->value ?: "");
		printf("%*s%s\n", HELP_COLUMN - width, "",
		       info->help ?: list_choices(export_names));
	}
}
