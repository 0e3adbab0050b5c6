// SPDX-License-Identifier: LGPL-2.1
/* report --json. Its keys are a contract: add to them, and never rename one. */
#include "views/report/calls.h"
#include "views/report/summary.h"
#include "output/gaps.h"
#include "output/json/items.h"
#include "output/json/keys.h"
#include "output/json/profilers.h"
#include "output/notices.h"
#include "output/outputs.h"
#include "output/remedies.h"
#include "output/stacks.h"
#include "output/verdict.h"

/* Fills in one item of a list. False if the item is to be left out. */
typedef bool (*item_filler)(struct hfk_json *json, struct json_object *item,
			    const struct hfk_report *report, size_t index);

static void add_percentiles(struct hfk_json *json, json_object *engine, const char *key,
			    struct hfk_percentiles values)
{
	json_object *object;

	if (values.max == HFK_UNKNOWN) {
		hfk_json_number(json, engine, key, HFK_UNKNOWN);
		return;
	}
	object = hfk_json_object(json, engine, key);
	hfk_json_number(json, object, "p50", values.p50);
	hfk_json_number(json, object, "p99", values.p99);
	hfk_json_number(json, object, "max", values.max);
}

static void add_engine_names(struct hfk_json *json, json_object *item,
			     const struct hfk_engine *engine)
{
	hfk_json_string(json, item, "driver", hfk_engine_driver_name(engine));
	hfk_json_string(json, item, "ring", engine->timeline->name);
	hfk_json_string(json, item, "device", engine->device[0] ? engine->device : NULL);
}

static bool fill_engine(struct hfk_json *json, json_object *item, const struct hfk_report *report,
			size_t index)
{
	const struct hfk_engine *engine = report->analysis.model.engines[index];

	add_engine_names(json, item, engine);
	hfk_json_bool(json, item, "copy", engine->copy);
	hfk_json_number(json, item, "jobs", engine->jobs);
	hfk_json_number(json, item, "inexact", engine->inexact);
	hfk_json_number(json, item, "unfinished", engine->unfinished);
	add_percentiles(json, item, "queue_ns", engine->queue);
	add_percentiles(json, item, "run_ns", engine->run);
	return engine->jobs || engine->unfinished;
}

void hfk_json_job(struct hfk_json *json, json_object *item, const struct hfk_stall *job)
{
	hfk_json_task(json, item, job->task);
	add_engine_names(json, item, job->engine);
	hfk_json_call(json, item, job->engine, &job->call);
	hfk_json_string(json, item, "range", job->range ? job->range->text : NULL);
	hfk_json_number(json, item, "context", job->context);
	hfk_json_number(json, item, "seqno", job->seqno);
	hfk_json_number(json, item, "begin_ns", job->begin);
	hfk_json_number(json, item, "submit_ns", job->submit);
	hfk_json_number(json, item, "handed_over_ns", job->run ?: HFK_UNKNOWN);
	hfk_json_number(json, item, "end_ns", job->end);
}

static void add_dependency(struct hfk_json *json, json_object *item, const struct hfk_stall *stall)
{
	json_object *job;

	if (!stall->path.inherited_ns) {
		hfk_json_string(json, item, "inherited_from", NULL);
		return;
	}
	job = hfk_json_object(json, item, "inherited_from");
	hfk_json_number(json, job, "context", stall->dependency_context);
	hfk_json_number(json, job, "seqno", stall->dependency_seqno);
}

static bool fill_stall(struct hfk_json *json, json_object *item, const struct hfk_report *report,
		       size_t index)
{
	const struct hfk_stall *stall = &report->stalls[index];
	json_object *causes;
	size_t i;

	hfk_json_job(json, item, stall);
	hfk_json_number(json, item, "paging_ns", stall->path.paging_ns);
	hfk_json_call_paging(json, item, stall->engine, &stall->path);
	hfk_json_number(json, item, "starved_ns", stall->path.starved_ns);
	hfk_json_number(json, item, "inherited_ns", stall->path.inherited_ns);
	add_dependency(json, item, stall);
	hfk_json_bool(json, item, "inexact", stall->inexact);
	causes = hfk_json_array(json, item, "causes");
	for (i = 0; i < stall->path.count; i++)
		hfk_json_charge(json, hfk_json_object(json, causes, NULL), &stall->path.charges[i]);
	return true;
}

static void add_finding_names(struct hfk_json *json, json_object *item,
			      const struct hfk_finding *finding)
{
	const struct hfk_charge *worst = &finding->worst;

	hfk_json_number(json, item, "pid", worst->owner->pid);
	hfk_json_string(json, item, "comm", worst->owner->process_comm);
	hfk_json_number(json, item, "inner_pid", worst->owner->inner_pid);
	hfk_json_string(json, item, "cgroup",
			worst->owner->cgroup[0] ? worst->owner->cgroup : NULL);
	hfk_json_string(json, item, "cause", hfk_cause_name(worst->paging.cause));
	hfk_json_string(json, item, "mapping", worst->paging.mapping->name);
	hfk_json_bool(json, item, "refault", hfk_is_refault(&worst->paging));
}

static void add_gains(struct hfk_json *json, json_object *item, const struct hfk_finding *finding)
{
	hfk_json_number(json, item, "gain_ns", finding->gain.least);
	hfk_json_number(json, item, "gain_max_ns", finding->gain.most);
	hfk_json_number(json, item, "fix_gain_ns", finding->fix_gain.least);
	hfk_json_number(json, item, "fix_gain_max_ns", finding->fix_gain.most);
}

static bool fill_finding(struct hfk_json *json, json_object *item, const struct hfk_report *report,
			 size_t index)
{
	const struct hfk_finding_group alone = { *report->findings.proven.items[index],
						 .count = 1 };
	const struct hfk_finding *finding = &alone.sum;

	add_finding_names(json, item, finding);
	add_gains(json, item, finding);
	hfk_json_number(json, item, "ns", finding->ns);
	hfk_json_number(json, item, "starved_ns", finding->starved_ns);
	hfk_json_number(json, item, "faults", finding->faults);
	hfk_json_number(json, item, "jobs", finding->jobs);
	hfk_json_string(json, item, "summary",
			hfk_finding_summary(finding, &report->analysis.capture).s);
	hfk_json_remedies(json, item, &alone, &report->analysis.capture);
	return true;
}

static bool fill_possible(struct hfk_json *json, json_object *item, const struct hfk_report *report,
			  size_t index)
{
	const struct hfk_finding_group alone = { *report->findings.possible.items[index],
						 .count = 1 };
	const struct hfk_capture *capture = &report->analysis.capture;
	const struct hfk_finding *finding = &alone.sum;
	struct hfk_long_text summary = hfk_group_summary(&alone, capture);

	hfk_append(&summary, " %s", hfk_doubt_text(finding->doubt));
	add_finding_names(json, item, finding);
	add_gains(json, item, finding);
	hfk_json_string(json, item, "reason", hfk_doubt_name(finding->doubt));
	hfk_json_string(json, item, "summary", summary.s);
	hfk_json_remedies(json, item, &alone, capture);
	return true;
}

static bool fill_uncharged(struct hfk_json *json, json_object *item,
			   const struct hfk_report *report, size_t index)
{
	const struct hfk_finding *sum = report->findings.uncharged.items[index];

	add_finding_names(json, item, sum);
	hfk_json_number(json, item, "ns", sum->ns);
	return true;
}

static bool fill_gap(struct hfk_json *json, json_object *item, const struct hfk_report *report,
		     size_t index)
{
	hfk_json_gap(json, item, report->gaps.items[index]);
	return true;
}

static bool fill_slow_job(struct hfk_json *json, json_object *item, const struct hfk_report *report,
			  size_t index)
{
	hfk_json_job(json, item, &report->slow[index]);
	return true;
}

static bool fill_copies(struct hfk_json *json, json_object *item, const struct hfk_report *report,
			size_t index)
{
	const struct hfk_copies *copies = &report->copies[index];

	hfk_json_job(json, hfk_json_object(json, item, "slowest"), &copies->slowest);
	hfk_json_number(json, item, "calls", copies->calls);
	hfk_json_number(json, item, "bytes", copies->bytes);
	hfk_json_number(json, item, "ns", copies->ns);
	hfk_json_number(json, item, "paging_inside_ns", copies->inside_ns);
	hfk_json_number(json, item, "faults_inside", copies->faults_inside);
	hfk_json_string(json, item, "summary", hfk_copies_summary(copies).s);
	hfk_json_string(json, item, "advice", hfk_copies_advice(copies).s);
	return true;
}

static bool fill_labelled(struct hfk_json *json, json_object *item, const struct hfk_report *report,
			  size_t index)
{
	const struct hfk_labelled *process = &report->labelled.items[index];

	hfk_json_number(json, item, "pid", process->pid);
	hfk_json_string(json, item, "comm", process->comm);
	hfk_json_number(json, item, "rank", process->labels.rank);
	hfk_json_number(json, item, "slurm_job", process->labels.slurm_job);
	hfk_json_string(json, item, "pod", process->labels.pod[0] ? process->labels.pod : NULL);
	hfk_json_number(json, item, "jobs", process->jobs);
	hfk_json_number(json, item, "stalls", process->stalls);
	hfk_json_number(json, item, "paging_ns", process->paging_ns);
	return true;
}

static bool fill_far_buffer(struct hfk_json *json, json_object *item,
			    const struct hfk_report *report, size_t index)
{
	const struct hfk_far_buffer *buffer = &report->far_buffers.items[index];
	const struct hfk_capture *capture = &report->analysis.capture;

	hfk_json_number(json, item, "pid", buffer->task->pid);
	hfk_json_string(json, item, "comm", buffer->task->process_comm);
	hfk_json_number(json, item, "node", buffer->node);
	hfk_json_number(json, item, "calls", buffer->calls);
	hfk_json_number(json, item, "bytes", buffer->bytes);
	hfk_json_bool(json, item, "far_from_gpu", buffer->is_far_from_gpu);
	hfk_json_bool(json, item, "far_from_thread", hfk_is_far_from_thread(buffer));
	hfk_json_string(json, item, "summary", hfk_far_buffer_summary(buffer, capture).s);
	hfk_json_string(json, item, "advice", hfk_far_buffer_advice(buffer, capture).s);
	return true;
}

static bool fill_unproven(struct hfk_json *json, json_object *item, const struct hfk_report *report,
			  size_t index)
{
	const struct hfk_unproven *unproven = report->unproven[index];

	hfk_json_task(json, item, unproven->task);
	hfk_json_string(json, item, "cause", hfk_cause_name(unproven->cause));
	hfk_json_number(json, item, "ns", unproven->ns);
	return true;
}

static bool fill_notice(struct hfk_json *json, json_object *item, const struct hfk_report *report,
			size_t index)
{
	hfk_json_notice(json, item, &report->analysis.model.notices.items[index]);
	return true;
}

static const struct {
	const char *key;
	item_filler fill;
} lists[HFK_LISTS] = {
	[HFK_LIST_RINGS] = { "rings", fill_engine },
	[HFK_LIST_STALLS] = { "stalls", fill_stall },
	[HFK_LIST_FINDINGS] = { "findings", fill_finding },
	[HFK_LIST_POSSIBLE] = { "possible", fill_possible },
	[HFK_LIST_UNCHARGED] = { "uncharged", fill_uncharged },
	[HFK_LIST_GAPS] = { "gaps", fill_gap },
	[HFK_LIST_COPIES] = { "pageable_copies", fill_copies },
	[HFK_LIST_FAR_BUFFERS] = { "far_buffers", fill_far_buffer },
	[HFK_LIST_SLOW] = { "slow", fill_slow_job },
	[HFK_LIST_UNPROVEN] = { "unproven", fill_unproven },
	[HFK_LIST_NOTICES] = { "device_events", fill_notice },
	[HFK_LIST_LABELLED] = { "labelled", fill_labelled },
};

const char *hfk_list_key(enum hfk_list list)
{
	return lists[list].key;
}

bool hfk_report_item(struct hfk_json *json, json_object *item, const struct hfk_report *report,
		     enum hfk_list list, size_t index)
{
	return lists[list].fill(json, item, report, index);
}

size_t hfk_report_item_count(const struct hfk_report *report, enum hfk_list list)
{
	const size_t counts[HFK_LISTS] = {
		[HFK_LIST_RINGS] = report->analysis.model.engine_count,
		[HFK_LIST_STALLS] = report->stall_count,
		[HFK_LIST_FINDINGS] = report->findings.proven.count,
		[HFK_LIST_POSSIBLE] = report->findings.possible.count,
		[HFK_LIST_UNCHARGED] = report->findings.uncharged.count,
		[HFK_LIST_GAPS] = report->gaps.count,
		[HFK_LIST_COPIES] = report->copies_count,
		[HFK_LIST_FAR_BUFFERS] = report->far_buffers.count,
		[HFK_LIST_SLOW] = hfk_slow_count(report),
		[HFK_LIST_UNPROVEN] = report->unproven_count,
		[HFK_LIST_NOTICES] = report->analysis.model.notices.count,
		[HFK_LIST_LABELLED] = report->labelled.count,
	};

	return counts[list];
}

int hfk_report_items(struct hfk_json *json, const struct hfk_report *report, enum hfk_list list,
		     hfk_item_taker take, void *owner)
{
	size_t count = hfk_report_item_count(report, list), i;
	int result = 0;

	for (i = 0; i < count && !result; i++) {
		json_object *item = json_object_new_object();

		if (lists[list].fill(json, item, report, i))
			result = json->failed ? hfk_out_of_memory() : take(owner, item, i);
		json_object_put(item);
	}
	return result < 0 ? -1 : 0;
}

void hfk_json_totals(struct hfk_json *json, json_object *capture, const struct hfk_report *report)
{
	const struct hfk_analysis *analysis = &report->analysis;

	hfk_json_capture(json, capture, &analysis->capture, &report->blind_spots);
	hfk_json_number(json, capture, "watched_jobs", analysis->watched_jobs);
	hfk_json_number(json, capture, "watched_calls", analysis->watched_calls);
	hfk_json_number(json, capture, "charged_ns", analysis->charged_ns);
	hfk_json_number(json, capture, "uncharged_ns", hfk_uncharged_ns(analysis));
	hfk_json_number(json, capture, "startup_ns", hfk_startup_ns(analysis));
	hfk_json_number(json, capture, "unproven_ns", analysis->walker.unproven.ns);
	hfk_json_number(json, capture, "device_events",
			analysis->model.notices.failures + analysis->model.notices.others);
}

int hfk_json_print_verdict(struct hfk_json *json, const struct hfk_report *report)
{
	json_object *verdict = json_object_new_object();

	hfk_json_verdict(json, verdict, &report->verdict);
	return hfk_json_print(json, ",\n \"verdict\": ", verdict);
}

struct printer {
	struct hfk_json json;
	size_t printed; /* of the present list */
};

static int print_item(void *owner, json_object *item, size_t index)
{
	struct printer *printer = owner;

	(void)index;
	return hfk_json_print(&printer->json, hfk_json_separator(printer->printed++),
			      json_object_get(item));
}

static int print_report(const struct hfk_report *report, struct hfk_symbols *symbols, FILE *out)
{
	struct printer printer = { .json = { .out = out, .symbols = symbols } };
	json_object *capture = json_object_new_object();
	enum hfk_list list;

	hfk_json_totals(&printer.json, capture, report);
	fprintf(out, "{\"schema\": %d", HFK_JSON_SCHEMA);
	if (hfk_json_print(&printer.json, ",\n \"capture\": ", capture) ||
	    hfk_json_print_verdict(&printer.json, report))
		return -1;
	for (list = 0; list < HFK_LISTS; list++) {
		printer.printed = 0;
		fprintf(out, ",\n \"%s\": [", lists[list].key);
		if (hfk_report_items(&printer.json, report, list, print_item, &printer))
			return -1;
		fputc(']', out);
	}
	if (hfk_json_print_profilers(&printer.json, report))
		return -1;
	fputs("}\n", out);
	return 0;
}

int hfk_report_json(const struct hfk_report *report, FILE *out)
{
	struct hfk_symbols *symbols = hfk_symbols_new();
	int result;

	if (!symbols)
		return -1;
	result = print_report(report, symbols, out);
	hfk_symbols_free(symbols);
	return result;
}
