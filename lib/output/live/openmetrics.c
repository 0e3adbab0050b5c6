// SPDX-License-Identifier: LGPL-2.1
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "output/live/openmetrics.h"

struct page {
	FILE *out;
	bool is_open; /* OpenMetrics, where a counter's family lacks the suffix of its samples */
	const char *family;
	const char *suffix;
};

struct labels {
	char s[2048];
	size_t used;
};

static const struct labels no_labels;

static void begin_family(struct page *page, const char *name, const char *type, const char *help)
{
	const char *in_name;

	page->family = name;
	page->suffix = !strcmp(type, "counter") ? "_total" : "";
	in_name = page->is_open ? "" : page->suffix;
	fprintf(page->out, "# HELP hfk_%s%s %s\n# TYPE hfk_%s%s %s\n", name, in_name, help, name,
		in_name, type);
}

/* A name's own backslash becomes \x5c, so that no two names give one value. */
static struct labels with(const struct labels *before, const char *key, const char *name)
{
	char unique[4 * HFK_CGROUP_SIZE], *to = unique;
	struct labels labels = *before;
	struct hfk_long_text text;
	const char *from;

	for (from = name; *from && from < name + HFK_CGROUP_SIZE - 1; from++)
		to = *from == '\\' ? stpcpy(to, "\\x5c") : mempcpy(to, from, 1);
	*to = '\0';
	text = hfk_printable(unique);
	to = labels.s + labels.used;
	to += sprintf(to, "%s%s=\"", labels.used ? "," : "", key);
	for (from = text.s; *from; from++) {
		if (*from == '\\' || *from == '"')
			*to++ = '\\';
		*to++ = *from;
	}
	labels.used = stpcpy(to, "\"") - labels.s;
	return labels;
}

static struct labels label(const char *key, const char *name)
{
	return with(&no_labels, key, name);
}

static void put(const struct page *page, struct labels labels, const char *value)
{
	fprintf(page->out, "hfk_%s%s%s%s%s %s\n", page->family, page->suffix,
		labels.used ? "{" : "", labels.s, labels.used ? "}" : "", value);
}

static void put_count(const struct page *page, struct labels labels, u64 count)
{
	char text[24];

	snprintf(text, sizeof(text), "%" PRIu64, count);
	put(page, labels, text);
}

/* Exact, and with no more zeros than the form 1.0 needs. */
static struct hfk_text seconds(u64 ns)
{
	struct hfk_text text = hfk_format_seconds(ns, 9);
	char *last = text.s + strlen(text.s) - 1;

	while (*last == '0' && last[-1] != '.')
		*last-- = '\0';
	return text;
}

static void put_histogram(struct page *page, struct labels labels,
			  const struct hfk_histogram *histogram)
{
	u64 count = 0;
	size_t i;

	page->suffix = "_bucket";
	for (i = 0; i <= HFK_BUCKETS; i++) {
		count += histogram->counts[i];
		put_count(page,
			  with(&labels, "le",
			       i < HFK_BUCKETS ? seconds(hfk_bucket_bounds[i]).s : "+Inf"),
			  count);
	}
	page->suffix = "_count";
	put_count(page, labels, count);
	page->suffix = "_sum";
	put(page, labels, seconds(histogram->sum_ns).s);
}

enum sum {
	JOBS,
	STALLS,
	PAGING,
	STARVED,
	DELAY,
	MOST_DELAY,
	GAPS,
};

/* The host has every cause and kind from the start, so that a rate sees the first stall of each. */
static void put_sum(const struct page *page, struct labels labels, const struct hfk_sums *sums,
		    enum sum sum)
{
	unsigned int i;

	switch (sum) {
	case JOBS:
	case STALLS:
		put_count(page, labels, sum == JOBS ? sums->jobs : sums->stalls);
		break;
	case DELAY:
	case MOST_DELAY:
		put(page, labels, seconds(sum == DELAY ? sums->delay.least : sums->delay.most).s);
		break;
	case GAPS:
		for (i = 0; i < HFK_KINDS; i++)
			if (sums->gap_ns[i] || !labels.used)
				put(page, with(&labels, "kind", hfk_kind_name(i)),
				    seconds(sums->gap_ns[i]).s);
		break;
	case PAGING:
	case STARVED:
		for (i = 0; i < HFK_CAUSE_COUNT && (sum == PAGING || sums->sees_idleness); i++)
			if (sums->paging_ns[i] || !labels.used)
				put(page, with(&labels, "cause", hfk_cause_name(i)),
				    seconds((sum == PAGING ? sums->paging_ns : sums->starved_ns)[i])
					    .s);
		break;
	}
}

static void put_process(const struct page *page, const struct hfk_process_totals *process,
			enum sum sum)
{
	struct labels labels = label("process", process->name);

	put_sum(page, with(&labels, "cgroup", process->cgroup), &process->sums, sum);
}

static void put_sums(struct page *page, const struct hfk_totals *totals, enum sum sum)
{
	static const struct {
		const char *name, *of_host, *help;
	} families[] = {
		[JOBS] = { "jobs", "host_jobs", "GPU jobs and traced calls that were judged." },
		[STALLS] = { "stalls", "host_stalls", "Jobs with at least --min-stall of paging." },
		[PAGING] = { "paging_seconds", "host_paging_seconds",
			     "Host paging on the critical paths of jobs." },
		[STARVED] = { "starved_seconds", "host_starved_seconds",
			      "Paging during which the job's ring was seen to have no other work." },
		[DELAY] = { "delay_seconds", "host_delay_seconds",
			    "The least that removing all paging after start-up would give back." },
		[MOST_DELAY] = { "delay_max_seconds", "host_delay_max_seconds",
				 "The most that removing all paging after start-up would give back." },
		[GAPS] = { "gap_seconds", "host_gap_seconds",
			   "Time between the jobs of a thread, in gaps of 10 ms or more, by its reason." },
	};
	const struct hfk_process_totals *process;

	begin_family(page, families[sum].name, "counter", families[sum].help);
	TAILQ_FOREACH(process, &totals->processes, link)
		put_process(page, process, sum);
	if (totals->others.sums.jobs)
		put_process(page, &totals->others, sum);
	begin_family(page, families[sum].of_host, "counter", families[sum].help);
	put_sum(page, no_labels, &totals->host, sum);
}

static void put_engines(struct page *page, const struct hfk_totals *totals)
{
	const struct hfk_engine_totals *engine;
	struct labels labels;

	begin_family(page, "job_latency_seconds", "histogram",
		     "From a job's first paging, or its submit, until it was done.");
	for (engine = totals->engines; engine < totals->engines + totals->engine_count; engine++) {
		labels = label("driver", engine->driver);
		labels = with(&labels, "ring", engine->name);
		put_histogram(page, with(&labels, "device", engine->device), &engine->latency);
	}
}

/* A source that is both recorded and absent, as a file may claim, counts as absent. */
static void put_sources(struct page *page, const struct hfk_capture *capture)
{
	const char *attached = hfk_capture_fact(capture, HFK_FACT_SOURCES) ?: "";
	const size_t prefix = strlen(HFK_FACT_ABSENT);
	char key[64];
	size_t i, length;

	begin_family(page, "source_attached", "gauge",
		     "1 for a source of events that is attached, and 0 for one that could not be.");
	for (; *attached; attached += length + !!attached[length]) {
		length = strcspn(attached, " ");
		snprintf(key, sizeof(key), HFK_FACT_ABSENT "%.*s", (int)length, attached);
		if (!hfk_capture_fact(capture, key))
			put_count(page, label("source", key + prefix), 1);
	}
	for (i = 0; i < capture->fact_count; i++)
		if (!strncmp(capture->facts[i].key, HFK_FACT_ABSENT, prefix))
			put_count(page, label("source", capture->facts[i].key + prefix), 0);
}

static void put_untraced(struct page *page, const struct hfk_calls *calls)
{
	static const struct {
		const char *reason;
		u32 flags;
	} reasons[] = {
		{ "limit", HFK_LIBRARY_PAST_LIMIT },
		{ "forbidden", HFK_LIBRARY_FORBIDDEN },
		{ "late", HFK_LIBRARY_IN_USE | HFK_LIBRARY_NOT_HELD },
		{ "no-preload", HFK_LIBRARY_NO_PRELOAD },
		{ "debugged", HFK_LIBRARY_DEBUGGED },
		{ "rate", HFK_LIBRARY_TOO_BUSY },
		{ "library", HFK_LIBRARY_CHANGED | HFK_LIBRARY_STRIPPED | HFK_LIBRARY_UNREADABLE |
				     HFK_LIBRARY_PARTLY_PROBED | HFK_LIBRARY_REWRITTEN },
	};
	size_t i, j;

	begin_family(page, "untraced_processes", "counter",
		     "Processes of which some calls of a GPU runtime could not be traced.");
	for (i = 0; i < ARRAY_SIZE(reasons); i++) {
		u64 processes = 0;

		for (j = 0; j < calls->gap_count; j++)
			if (calls->gaps[j].flag & reasons[i].flags)
				processes += calls->gaps[j].processes;
		put_count(page, label("reason", reasons[i].reason), processes);
	}
}

static void put_health(struct page *page, const struct hfk_analysis *analysis)
{
	const struct hfk_capture *capture = &analysis->capture;
	struct labels version = label("version", hfk_version());

	begin_family(page, "events", "counter", "Events that were recorded.");
	put_count(page, no_labels, capture->events);
	begin_family(page, "lost_events", "counter", "Events that were lost, or went untimed.");
	put_count(page, no_labels, capture->lost);
	begin_family(page, "cut_jobs", "counter", "Judged jobs of whose path a part is missing.");
	put_count(page, no_labels, analysis->cut_jobs);
	begin_family(page, "unjudged_jobs", "counter", "Jobs that were seen and not judged.");
	put_count(page, label("reason", "unwatched"), analysis->unwatched_jobs);
	put_count(page, label("reason", "unpaired"), analysis->model.scheduler.unpaired_jobs);
	put_count(page, label("reason", "limit"), analysis->model.dropped_jobs);
	put_untraced(page, &analysis->model.calls);
	put_sources(page, capture);
	begin_family(page, "build_info", "gauge", "The release, and what it records through.");
	put_count(page, with(&version, "backend", hfk_capture_fact(capture, HFK_FACT_SOURCE) ?: ""),
		  1);
}

static void put_captures(struct page *page, const struct hfk_flight_counts *captures)
{
	begin_family(page, "captures", "counter", "What came of the flight recorder's triggers.");
	put_count(page, label("result", "saved"), captures->saved);
	put_count(page, label("result", "failed"), captures->failed);
	put_count(page, label("result", "skipped"), captures->skipped);
}

void hfk_print_metrics(const struct hfk_live_analysis *live,
		       const struct hfk_flight_counts *captures, bool is_open, FILE *out)
{
	struct page page = { .out = out, .is_open = is_open };

	put_sums(&page, &live->totals, JOBS);
	/* Zeros would read as health. */
	if (!hfk_capture_fact(&live->analysis.capture, HFK_FACT_ABSENT "paging")) {
		put_sums(&page, &live->totals, STALLS);
		put_sums(&page, &live->totals, PAGING);
		put_sums(&page, &live->totals, STARVED);
		begin_family(&page, "stall_seconds", "histogram",
			     "The paging of each stall, its own and inherited.");
		put_histogram(&page, no_labels, &live->totals.stalls);
		put_sums(&page, &live->totals, DELAY);
		put_sums(&page, &live->totals, MOST_DELAY);
		begin_family(&page, "job_delay_seconds", "histogram",
			     "The least delay of each job that lost --min-stall or more.");
		put_histogram(&page, no_labels, &live->totals.delays);
		put_sums(&page, &live->totals, GAPS);
	}
	put_engines(&page, &live->totals);
	put_health(&page, &live->analysis);
	if (captures)
		put_captures(&page, captures);
	fputs("# EOF\n", out);
}
