// SPDX-License-Identifier: LGPL-2.1
#include <inttypes.h>
#include <string.h>

#include "output/counters.h"
#include "output/print.h"

#define MOST_GROUPS 24

static struct hfk_text in_thousandths(u64 value, const char *unit)
{
	struct hfk_text text;

	snprintf(text.s, sizeof(text.s), "%s.%" PRIu64 "%s", hfk_format_count(value / 1000).s,
		 value % 1000 / 100, unit);
	return text;
}

static struct hfk_text quantity(u64 value, enum hfk_unit unit)
{
	struct hfk_text text;

	switch (unit) {
	case HFK_UNIT_BYTES:
		return hfk_format_size(value);
	case HFK_UNIT_NS:
		return hfk_format_duration(value);
	case HFK_UNIT_MICROWATTS:
		return in_thousandths(value / 1000, " W");
	case HFK_UNIT_MICROJOULES:
		return in_thousandths(value / 1000, " J");
	case HFK_UNIT_MILLICELSIUS:
		return in_thousandths(value, " C");
	case HFK_UNIT_HERTZ:
		return in_thousandths(value / 1000, " MHz");
	default:
		snprintf(text.s, sizeof(text.s), "%s%s", hfk_format_count(value).s,
			 unit == HFK_UNIT_PERCENT ? "%" : "");
		return text;
	}
}

static int source_length(const struct hfk_counter_sum *sum)
{
	return (int)strcspn(sum->all.name->text, ".");
}

static bool same_group(const struct hfk_counter_sum *a, const struct hfk_counter_sum *b)
{
	return !strncmp(a->all.name->text, b->all.name->text, source_length(a) + 1) &&
	       !strcmp(hfk_counter_of(&a->all) ?: "", hfk_counter_of(&b->all) ?: "");
}

static void append_sum(struct hfk_long_text *line, const struct hfk_counter_sum *sum)
{
	const char *name = sum->all.name->text + source_length(sum);
	struct hfk_text least = quantity(sum->least, sum->all.unit);
	struct hfk_text most = quantity(sum->most, sum->all.unit);

	hfk_append(line, "%s%s ", line->s[0] ? ", " : "", name + !!*name);
	if (sum->all.kind == HFK_COUNTER_INCREASE)
		hfk_append(line, "+%s", quantity(sum->all.value, sum->all.unit).s);
	else if (strcmp(least.s, most.s) != 0)
		hfk_append(line, "%s to %s", least.s, most.s);
	else
		hfk_append(line, "%s", most.s);
}

/* The counters of one source and device, from @first on. */
static void print_group(FILE *out, const struct hfk_counter_sums *sums, size_t first, bool shown[])
{
	const struct hfk_counter_sum *head = sums->items[first];
	const char *of = hfk_counter_of(&head->all);
	struct hfk_long_text line = { "" };
	size_t i;

	for (i = first; i < sums->count; i++) {
		if (!same_group(head, sums->items[i]))
			continue;
		shown[i] = true;
		if (sums->items[i]->most)
			append_sum(&line, sums->items[i]);
	}
	hfk_print_wrapped(out, 2, 4, "%.*s%s%s: %s", source_length(head), head->all.name->text,
			  of ? " " : "", of ?: "", line.s[0] ? line.s : "all zero");
}

static int print_absence(void *out, const char *name, const char *reason)
{
	hfk_print_wrapped(out, 2, 4, "Absent: %s (%s)", name, reason);
	return 0;
}

static void print_heading(FILE *out, const struct hfk_counter_sums *sums,
			  const struct hfk_capture *capture)
{
	u64 begin = UINT64_MAX, end = 0;
	size_t i;

	for (i = 0; i < sums->count; i++) {
		begin = min_u64(begin, sums->items[i]->all.begin);
		end = max_u64(end, sums->items[i]->all.end);
	}
	fputc('\n', out);
	if (sums->count)
		hfk_print_wrapped(
			out, 0, 0,
			"Counters from %s s to %s s, but for zeros. They take no part in blame.",
			hfk_format_seconds(sub_sat(begin, capture->begin), 2).s,
			hfk_format_seconds(sub_sat(end, capture->begin), 2).s);
	else
		fputs("No counter was sampled around this job.\n", out);
}

void hfk_print_counters(FILE *out, const struct hfk_counter_sums *sums,
			const struct hfk_capture *capture)
{
	bool shown[HFK_MAX_COUNTER_SUMS] = { false };
	size_t groups = 0, left = 0, i;

	if (!hfk_capture_fact(capture, HFK_FACT_COUNTERS))
		return;
	print_heading(out, sums, capture);
	for (i = 0; i < sums->count; i++) {
		if (shown[i])
			continue;
		if (groups++ < MOST_GROUPS)
			print_group(out, sums, i, shown);
		else
			left++;
	}
	if (left)
		fprintf(out, "  And %s more, which --json lists.\n", hfk_format_count(left).s);
	hfk_each_absent_counter(sums, capture, print_absence, out);
}

static void add_series(struct hfk_json *json, json_object *object,
		       const struct hfk_counter_event *counter)
{
	hfk_json_string(json, object, "name", counter->name->text);
	hfk_json_string(json, object, "scope", hfk_counter_of(counter));
	hfk_json_string(json, object, "kind", hfk_counter_kind_name(counter->kind));
	hfk_json_string(json, object, "unit", hfk_unit_name(counter->unit));
	hfk_json_number(json, object, "begin_ns", counter->begin);
	hfk_json_number(json, object, "end_ns", counter->end);
}

void hfk_json_counter(struct hfk_json *json, json_object *object,
		      const struct hfk_counter_event *counter)
{
	add_series(json, object, counter);
	hfk_json_number(json, object, "value", counter->value);
}

void hfk_json_counter_sum(struct hfk_json *json, json_object *object,
			  const struct hfk_counter_sum *sum)
{
	bool is_level = sum->all.kind == HFK_COUNTER_LEVEL;

	add_series(json, object, &sum->all);
	hfk_json_number(json, object, "samples", sum->samples);
	hfk_json_number(json, object, "increase", is_level ? HFK_UNKNOWN : sum->all.value);
	hfk_json_number(json, object, "min", is_level ? sum->least : HFK_UNKNOWN);
	hfk_json_number(json, object, "max", is_level ? sum->most : HFK_UNKNOWN);
}

struct absences {
	struct hfk_json *json;
	json_object *array;
};

static int add_absence(void *owner, const char *name, const char *reason)
{
	const struct absences *absences = owner;
	json_object *object = hfk_json_object(absences->json, absences->array, NULL);

	hfk_json_string(absences->json, object, "name", name);
	hfk_json_string(absences->json, object, "reason", reason);
	return 0;
}

json_object *hfk_json_absent_counters(struct hfk_json *json, const struct hfk_counter_sums *sums,
				      const struct hfk_capture *capture)
{
	struct absences absences = { json, json_object_new_array() };

	json->failed |= !absences.array;
	hfk_each_absent_counter(sums, capture, add_absence, &absences);
	return absences.array;
}
