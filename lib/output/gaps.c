// SPDX-License-Identifier: LGPL-2.1
#include <string.h>

#include "output/gaps.h"
#include "output/json/keys.h"
#include "output/print.h"

#define SHOWN_PARTS 3

struct hfk_long_text hfk_part_text(const struct hfk_gap_part *part)
{
	/* Without a thread, and then before and after the thread's name. */
	static const char *const words[HFK_KINDS][3] = {
		[HFK_KIND_PAGING] = { "paging", "waiting for ", ", which was paging" },
		[HFK_KIND_RUNNING] = { "running", "waiting for ", ", which was running" },
		[HFK_KIND_CPU_WAIT] = { "waiting for a CPU", "waiting for a CPU, which ", " had" },
		[HFK_KIND_CPU_QUOTA] = { "held back by a cgroup's CPU quota" },
		[HFK_KIND_IO] = { "waiting for I/O", "waiting for the I/O of ", "" },
		[HFK_KIND_LOCK] = { "waiting for a lock", "waiting for a lock that ", " held" },
		[HFK_KIND_SLEEP] = { "asleep", "waiting for ", ", which was asleep" },
		[HFK_KIND_DEVICE] = { "waiting for the GPU", "waiting for the GPU, through ", "" },
		[HFK_KIND_UNWATCHED] = { "waiting for a process that was not watched",
					 "waiting for ", ", which was not watched" },
		[HFK_KIND_TRACER] = { "held up by hfk's own breakpoints", "waiting for ",
				      ", which hfk's own breakpoints held up" },
	};
	const char *const *own = words[part->kind];
	struct hfk_long_text text = { "" };

	if (part->kind == HFK_KIND_CPU_QUOTA && part->by && part->by->cgroup[0])
		hfk_append(&text, "held back by the CPU quota of the cgroup %s", part->by->cgroup);
	else if (part->by && own[1])
		hfk_append(&text, "%s%s%s", own[1], hfk_thread_text(part->by).s, own[2]);
	else
		hfk_append(&text, "%s", own[0]);
	if (part->mapping && strcmp(part->mapping->name, HFK_NO_MAPPING) != 0)
		hfk_append(&text, " (%s in %s)", hfk_cause_name(part->cause), part->mapping->name);
	else if (part->mapping)
		hfk_append(&text, " (%s)", hfk_cause_name(part->cause));
	return text;
}

static struct hfk_long_text list_parts(const struct hfk_gap *gap, u64 least_ns)
{
	struct hfk_long_text text = { "" };
	size_t i;

	for (i = 0; i < min_u64(gap->count, SHOWN_PARTS) && gap->parts[i].ns >= least_ns; i++)
		hfk_append(&text, "%s%s %s", i ? "; " : "", hfk_format_duration(gap->parts[i].ns).s,
			   hfk_part_text(&gap->parts[i]).s);
	return text;
}

struct hfk_long_text hfk_parts_text(const struct hfk_gap *gap)
{
	return list_parts(gap, min_u64(hfk_gap_ns(gap) / 10, gap->parts[0].ns));
}

struct hfk_long_text hfk_other_reasons_text(const struct hfk_report *report)
{
	u64 spin_ns = report->analysis.replay.total.doubt_ns[HFK_DOUBT_SPIN];
	const struct hfk_gap_list *gaps = &report->gaps;
	struct hfk_gap sums = { 0 };
	enum hfk_kind kind;

	for (kind = HFK_KIND_PAGING + 1; kind < HFK_KINDS; kind++) {
		const struct hfk_gap_part *leader = &gaps->leaders[kind];
		/* A spin may have been a wait for paging. */
		u64 ns = sub_sat(gaps->kind_ns[kind], kind == HFK_KIND_RUNNING ? spin_ns : 0);

		hfk_gap_add(&sums,
			    (struct hfk_gap_part){ ns, leader->ns > ns / 2 ? leader->by : NULL,
						   .kind = kind });
	}
	hfk_gap_sort(&sums);
	return list_parts(&sums, report->verdict.span_ns / 10);
}

static void add_part(struct hfk_json *json, json_object *item, const struct hfk_gap_part *part)
{
	bool has_cgroup = part->kind == HFK_KIND_CPU_QUOTA && part->by && part->by->cgroup[0];

	hfk_json_string(json, item, "kind", hfk_kind_name(part->kind));
	hfk_json_number(json, item, "ns", part->ns);
	if (part->by)
		hfk_json_task(json, hfk_json_object(json, item, "by"), part->by);
	else
		hfk_json_string(json, item, "by", NULL);
	hfk_json_string(json, item, "cause", part->mapping ? hfk_cause_name(part->cause) : NULL);
	hfk_json_string(json, item, "mapping", part->mapping ? part->mapping->name : NULL);
	hfk_json_string(json, item, "cgroup", has_cgroup ? part->by->cgroup : NULL);
}

void hfk_json_gap(struct hfk_json *json, json_object *item, const struct hfk_gap *gap)
{
	json_object *parts;
	size_t i;

	hfk_json_task(json, item, gap->task);
	hfk_json_number(json, item, "begin_ns", gap->begin);
	hfk_json_number(json, item, "end_ns", gap->end);
	hfk_json_bool(json, item, "inexact", gap->inexact);
	hfk_json_string(json, item, "summary", gap->count ? hfk_parts_text(gap).s : NULL);
	parts = hfk_json_array(json, item, "parts");
	for (i = 0; i < gap->count; i++)
		add_part(json, hfk_json_object(json, parts, NULL), &gap->parts[i]);
}
