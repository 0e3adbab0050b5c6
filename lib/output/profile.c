// SPDX-License-Identifier: LGPL-2.1
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "output/json/keys.h"
#include "output/print.h"
#include "output/profile.h"
#include "output/stacks.h"

#define SHOWN_ROWS 6
#define MAX_ROWS 4096
#define TIME_WIDTH 9
#define NAME_COLUMN 20

/* One thread's samples in one function of the program, or in the kernel under that function. */
struct row {
	const struct hfk_task *task;
	struct hfk_sample_name name; /* its kernel function is the commonest */
	u64 in_commonest;
	u64 samples;
	u64 ns;
	u64 first_time;
};

struct summary {
	struct hfk_map by_key;
	struct hfk_map kernel_counts; /* by row and function */
	struct row **rows; /* the largest first, and then NULL */
	u64 samples;
	u64 ns;
	bool has_many_threads;
};

static int add_sample(struct summary *summary, const struct hfk_sample *sample,
		      const struct hfk_sample_name *name)
{
	u64 key = hfk_hash_number(sample->task->host_tid, !name->kernel[0]), *count;
	struct row *row;

	key = hfk_hash_string(hfk_hash_string(key, name->function), name->object);
	key = hfk_hash_string(hfk_hash_number(key, name->python.line), name->python.file);
	summary->samples++;
	summary->ns += sample->ns;
	if (summary->by_key.count == MAX_ROWS && !hfk_map_get(&summary->by_key, key))
		return 0;
	row = hfk_map_get_or_add(&summary->by_key, key, sizeof(*row));
	count = hfk_map_get_or_add(&summary->kernel_counts, hfk_hash_string(key, name->kernel),
				   sizeof(*count));
	if (!row || !count)
		return -1;
	if (++*count > row->in_commonest) {
		row->in_commonest = *count;
		row->name = *name;
	}
	row->task = sample->task;
	row->first_time = row->first_time ?: sample->time;
	row->samples++;
	row->ns += sample->ns;
	return 0;
}

static int compare_rows(const void *first, const void *second)
{
	const struct row *a = *(void *const *)first, *b = *(void *const *)second;

	return descending(a->ns, b->ns) ?: descending(b->first_time, a->first_time);
}

static int summarise(struct summary *summary, struct hfk_symbols *symbols,
		     const struct hfk_sampled *sampled)
{
	const struct hfk_profile *profile = sampled->profile;
	struct hfk_sample_name name;
	size_t i;

	for (i = 0; i < profile->count; i++) {
		const struct hfk_sample *sample = &profile->samples[i];

		if (!hfk_sample_counts(sample))
			continue;
		if (hfk_name_sample(symbols, sample->stack, &name) ||
		    add_sample(summary, sample, &name))
			return -1;
		summary->has_many_threads |= !hfk_same_thread(sample->task, sampled->task);
	}
	summary->rows = hfk_map_sorted(&summary->by_key, compare_rows);
	return summary->rows ? 0 : -1;
}

static void release(struct summary *summary)
{
	free(summary->rows);
	hfk_map_clear(&summary->by_key, free);
	hfk_map_clear(&summary->kernel_counts, free);
}

/* 0 if the capture has no samples. */
static u64 rate_of(const struct hfk_sampled *sampled)
{
	const char *hz = hfk_capture_fact(sampled->capture, HFK_FACT_SAMPLE_HZ);

	return hz ? strtoull(hz, NULL, 10) : 0;
}

static struct hfk_long_text row_text(const struct summary *summary, const struct row *row)
{
	const struct hfk_sample_name *name = &row->name;
	struct hfk_long_text text = { "" };

	if (name->kernel[0] && strcmp(name->kernel, "?") != 0)
		hfk_append(&text, "the kernel (%s%s), under ",
			   row->in_commonest < row->samples ? "most often " : "", name->kernel);
	else if (name->kernel[0])
		hfk_append(&text, "the kernel, under ");
	hfk_append(&text, "%s", hfk_sampled_code(name).s);
	if (summary->has_many_threads)
		hfk_append(&text, ", on %s %u", row->task->comm, row->task->tid);
	return text;
}

static void print_row(FILE *out, const struct summary *summary, u64 ns, const char *text)
{
	hfk_print_wrapped(out, NAME_COLUMN - TIME_WIDTH - 7, NAME_COLUMN, "%*s %3" PRIu64 "%%  %s",
			  TIME_WIDTH, hfk_format_duration(ns).s,
			  (mul_div(ns, 200, summary->ns) + 1) / 2, text);
}

static void print_summary(FILE *out, const struct summary *summary, u64 hz)
{
	const struct row *nameless = NULL;
	u64 rest_ns = summary->ns;
	size_t i;

	if (!summary->samples) {
		hfk_print_wrapped(out, 0, 2,
				  "At %s Hz, no CPU sample fell on its path outside paging.",
				  hfk_format_count(hz).s);
		return;
	}
	hfk_print_styled(out, HFK_STYLE_HEADING, 0, 2,
			 "What ran outside paging, by %s CPU sample%s at %s Hz:",
			 hfk_format_count(summary->samples).s, hfk_plural(summary->samples),
			 hfk_format_count(hz).s);
	for (i = 0; i < SHOWN_ROWS && summary->rows[i]; i++) {
		print_row(out, summary, summary->rows[i]->ns,
			  row_text(summary, summary->rows[i]).s);
		rest_ns -= summary->rows[i]->ns;
		if (!nameless && summary->rows[i]->name.problem)
			nameless = summary->rows[i];
	}
	if (rest_ns)
		print_row(out, summary, rest_ns, "other functions, which --json lists");
	if (nameless)
		hfk_print_no_names(out, 4, nameless->name.object, nameless->name.problem);
}

int hfk_print_profile(FILE *out, struct hfk_symbols *symbols, const struct hfk_sampled *sampled)
{
	u64 hz = rate_of(sampled), lost = sampled->profile->lost;
	struct summary summary = { 0 };
	int result = hz ? summarise(&summary, symbols, sampled) : 0;

	if (hz && !result) {
		fputc('\n', out);
		print_summary(out, &summary, hz);
		if (lost)
			hfk_print_styled(out, HFK_STYLE_WARNING, 0, 2,
					 "Lost: %s sample%s of any process, around this time.",
					 hfk_format_count(lost).s, hfk_plural(lost));
	}
	release(&summary);
	return result;
}

static void add_text(struct hfk_json *json, json_object *object, const char *key, const char *text)
{
	hfk_json_string(json, object, key, *text && strcmp(text, "?") != 0 ? text : NULL);
}

static void add_python_line(struct hfk_json *json, json_object *item,
			    const struct hfk_sample_name *name)
{
	json_object *python;

	if (!name->python.file[0]) {
		hfk_json_string(json, item, "python", NULL);
		return;
	}
	python = hfk_json_object(json, item, "python");
	hfk_json_string(json, python, "function", name->python.function);
	hfk_json_string(json, python, "file", name->python.file);
	hfk_json_number(json, python, "line", name->python.line ?: HFK_UNKNOWN);
}

static json_object *describe(struct hfk_json *json, const struct summary *summary,
			     const struct hfk_sampled *sampled)
{
	json_object *object = json_object_new_object(), *functions, *item;
	struct row *const *row;

	hfk_json_number(json, object, "hz", rate_of(sampled));
	hfk_json_number(json, object, "samples", summary->samples);
	hfk_json_number(json, object, "ns", summary->ns);
	hfk_json_number(json, object, "lost", sampled->profile->lost);
	functions = hfk_json_array(json, object, "functions");
	for (row = summary->rows; *row; row++) {
		item = hfk_json_object(json, functions, NULL);
		hfk_json_task(json, item, (*row)->task);
		add_text(json, item, "function", (*row)->name.function);
		add_text(json, item, "object", (*row)->name.object);
		hfk_json_string(json, item, "problem", (*row)->name.problem);
		hfk_json_bool(json, item, "kernel", (*row)->name.kernel[0]);
		add_text(json, item, "kernel_function", (*row)->name.kernel);
		add_python_line(json, item, &(*row)->name);
		hfk_json_number(json, item, "samples", (*row)->samples);
		hfk_json_number(json, item, "ns", (*row)->ns);
	}
	return object;
}

int hfk_json_print_profile(struct hfk_json *json, const char *prefix,
			   const struct hfk_sampled *sampled)
{
	struct summary summary = { 0 };
	int result;

	if (!rate_of(sampled) || !sampled->task) {
		fprintf(json->out, "%snull", prefix);
		return 0;
	}
	result = summarise(&summary, json->symbols, sampled);
	if (!result)
		result = hfk_json_print(json, prefix, describe(json, &summary, sampled));
	release(&summary);
	return result;
}
