// SPDX-License-Identifier: LGPL-2.1
/* Adds the keys of a task, of paging, of a call or of a capture to a JSON object. */
#include <inttypes.h>

#include "views/report/calls.h"
#include "views/report/summary.h"
#include "output/json/keys.h"
#include "output/print.h"
#include "output/stacks.h"

void hfk_json_task(struct hfk_json *json, json_object *object, const struct hfk_task *task)
{
	hfk_json_number(json, object, "pid", task ? task->pid : HFK_UNKNOWN);
	hfk_json_number(json, object, "tid", task ? task->tid : HFK_UNKNOWN);
	hfk_json_string(json, object, "comm", task ? task->process_comm : NULL);
	hfk_json_string(json, object, "thread", task ? task->comm : NULL);
	hfk_json_number(json, object, "inner_pid", task ? task->inner_pid : HFK_UNKNOWN);
	hfk_json_string(json, object, "cgroup", task && task->cgroup[0] ? task->cgroup : NULL);
}

static void add_origin(struct hfk_json *json, json_object *object, const struct hfk_paging *paging)
{
	bool is_limit = paging->cause == HFK_CAUSE_MEMORY_LIMIT;
	json_object *limit;

	if (paging->origin && !is_limit)
		hfk_json_task(json, hfk_json_object(json, object, "by"), paging->culprit);
	else
		hfk_json_string(json, object, "by", NULL);
	if (!paging->origin || !is_limit) {
		hfk_json_string(json, object, "limit", NULL);
		return;
	}
	limit = hfk_json_object(json, object, "limit");
	hfk_json_string(json, limit, "cgroup", paging->limit->cgroup);
	hfk_json_number(json, limit, "max", paging->limit->max);
	hfk_json_number(json, limit, "high", paging->limit->high);
}

static void add_details(struct hfk_json *json, json_object *object, const struct hfk_paging *paging)
{
	bool compacts = paging->cause == HFK_CAUSE_COMPACTION;

	hfk_json_number(json, object, "calls", paging->calls ?: HFK_UNKNOWN);
	hfk_json_number(json, object, "retries",
			paging->cause == HFK_CAUSE_PINNING ? paging->failures : HFK_UNKNOWN);
	hfk_json_number(json, object, "order",
			compacts || paging->cause == HFK_CAUSE_RECLAIM ? paging->detail :
									 HFK_UNKNOWN);
	hfk_json_string(json, object, "outcome", compacts ? hfk_compaction_outcome(paging) : NULL);
	hfk_json_string(json, object, "reason", hfk_paging_reason(paging));
	hfk_json_string(json, object, "trigger", hfk_trigger_name(paging));
	hfk_json_number(json, object, "bytes", paging->bytes ?: HFK_UNKNOWN);
	hfk_json_string(json, object, "direction", hfk_direction_name(paging));
	add_origin(json, object, paging);
	hfk_json_bool(json, object, "refault", hfk_is_refault(paging));
}

void hfk_json_paging(struct hfk_json *json, json_object *object, const struct hfk_paging *paging)
{
	const struct hfk_mapping *mapping = paging->mapping;
	char address[24];

	snprintf(address, sizeof(address), "0x%" PRIx64, paging->address);
	hfk_json_string(json, object, "cause", hfk_cause_name(paging->cause));
	hfk_json_string(json, object, "via", hfk_via_name(paging->via));
	hfk_json_number(json, object, "ns", paging->ns);
	hfk_json_number(json, object, "faults", paging->faults);
	hfk_json_string(json, object, "address", hfk_has_address(paging) ? address : NULL);
	hfk_json_number(json, object, "length", paging->length);
	hfk_json_string(json, object, "mapping", mapping->name);
	hfk_json_string(json, object, "mode", mapping->end ? hfk_mode_text(mapping).s : NULL);
	hfk_json_number(json, object, "offset",
			hfk_has_offset(paging) ?
				mapping->offset + sub_sat(paging->address, mapping->start) :
				HFK_UNKNOWN);
	add_details(json, object, paging);
}

void hfk_json_charge(struct hfk_json *json, json_object *object, const struct hfk_charge *charge)
{
	hfk_json_paging(json, object, &charge->paging);
	hfk_json_string(json, object, "link", hfk_link_name(charge->link));
	hfk_json_number(json, object, "major_faults", charge->paging.major);
	hfk_json_task(json, object, charge->task);
	hfk_json_stack(json, object, "stack", json->symbols, charge->paging.stack);
}

void hfk_json_call(struct hfk_json *json, json_object *object, const struct hfk_engine *engine,
		   const struct hfk_call *call)
{
	char address[24];

	snprintf(address, sizeof(address), "0x%" PRIx64, call->address);
	hfk_json_string(json, object, "call", hfk_engine_symbol(engine));
	hfk_json_number(json, object, "bytes", engine->call ? call->bytes : HFK_UNKNOWN);
	hfk_json_string(json, object, "host_address", call->address ? address : NULL);
	hfk_json_string(json, object, "host_memory", hfk_memory_name(call->memory));
}

void hfk_json_call_paging(struct hfk_json *json, json_object *object,
			  const struct hfk_engine *engine, const struct hfk_path *path)
{
	struct hfk_call_paging paging = hfk_call_paging(path);

	hfk_json_number(json, object, "paging_inside_ns",
			engine->call ? paging.inside_ns : HFK_UNKNOWN);
	hfk_json_number(json, object, "paging_before_ns",
			engine->call ? paging.before_ns : HFK_UNKNOWN);
}

void hfk_json_capture(struct hfk_json *json, json_object *object, const struct hfk_capture *capture,
		      const struct hfk_blind_spots *spots)
{
	json_object *sentences;
	size_t i;

	hfk_json_string(json, object, "source", hfk_capture_fact(capture, HFK_FACT_SOURCE));
	hfk_json_string(json, object, "kernel", hfk_capture_fact(capture, HFK_FACT_KERNEL));
	hfk_json_number(json, object, "begin_ns", capture->begin);
	hfk_json_number(json, object, "end_ns", capture->end);
	hfk_json_number(json, object, "events", capture->events);
	hfk_json_number(json, object, "lost", capture->lost);
	hfk_json_number(json, object, "unreadable", capture->unreadable);
	hfk_json_bool(json, object, "truncated", capture->truncated);
	sentences = hfk_json_array(json, object, "blind_spots");
	for (i = 0; i < spots->count; i++)
		hfk_json_string(json, sentences, NULL, spots->sentences[i]);
}
