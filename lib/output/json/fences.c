// SPDX-License-Identifier: LGPL-2.1
/* fences --json. The capture comes last, since the fences are printed while it is read. */
#include "output/json/items.h"
#include "output/json/keys.h"
#include "output/outputs.h"

struct printer {
	struct hfk_json json;
	size_t count;
};

static void add_time(struct hfk_json *json, json_object *item, const char *key, u64 time)
{
	hfk_json_number(json, item, key, time ?: HFK_UNKNOWN);
}

static void add_waiters(struct hfk_json *json, json_object *list, const struct hfk_fence *fence)
{
	size_t i;

	for (i = 0; i < fence->waiter_count; i++) {
		const struct hfk_waiter *waiter = &fence->waiters[i];
		json_object *item = hfk_json_object(json, list, NULL);

		hfk_json_task(json, item, waiter->task);
		hfk_json_string(json, item, "kind", waiter->syncobj ? "syncobj" : "fence");
		hfk_json_number(json, item, "waits", waiter->waits);
		hfk_json_number(json, item, "ns", waiter->ns);
		hfk_json_bool(json, item, "unfinished", waiter->waiting_since);
	}
}

/* @link is NULL for faults that only overlap. */
static void add_faults(struct hfk_json *json, json_object *list, const struct hfk_task *task,
		       const struct hfk_paging *paging, const char *link)
{
	json_object *item;

	if (!paging->ns)
		return;
	item = hfk_json_object(json, list, NULL);
	hfk_json_bool(json, item, "charged", link);
	hfk_json_string(json, item, "link", link);
	hfk_json_paging(json, item, paging);
	hfk_json_task(json, item, task);
}

void hfk_json_fence(struct hfk_json *json, json_object *item, const struct hfk_fence *fence)
{
	const struct hfk_timeline *timeline = fence->timeline;

	hfk_json_string(json, item, "driver", timeline ? timeline->driver : NULL);
	hfk_json_string(json, item, "ring", timeline ? timeline->name : NULL);
	hfk_json_number(json, item, "context", fence->context);
	hfk_json_number(json, item, "seqno", fence->seqno);
	hfk_json_task(json, item, fence->creator);
	add_time(json, item, "init_ns", fence->init);
	add_time(json, item, "emit_ns", fence->emit);
	add_time(json, item, "signal_ns", fence->signal);
	add_time(json, item, "destroy_ns", fence->destroy);
	hfk_json_number(json, item, "lifetime_ns",
			fence->init && fence->signal ? fence->signal - fence->init : HFK_UNKNOWN);
	hfk_json_number(json, item, "paging_ns", fence->charged.paging_ns);
}

static void print_start(const struct printer *printer)
{
	if (!printer->count)
		fprintf(printer->json.out, "{\"schema\": %d,\n \"fences\": [", HFK_JSON_SCHEMA);
}

static int print_fence(void *owner, const struct hfk_fence *fence,
		       const struct hfk_capture *capture __attribute__((unused)))
{
	json_object *item = json_object_new_object(), *faults;
	struct printer *printer = owner;
	struct hfk_json *json = &printer->json;
	size_t i;

	hfk_json_fence(json, item, fence);
	add_waiters(json, hfk_json_array(json, item, "waiters"), fence);
	hfk_json_number(json, item, "other_waits", fence->other_waits);
	faults = hfk_json_array(json, item, "faults");
	for (i = 0; i < fence->charged.count; i++) {
		const struct hfk_charge *charge = &fence->charged.charges[i];

		add_faults(json, faults, charge->task, &charge->paging,
			   hfk_link_name(charge->link));
	}
	for (i = 0; i < fence->overlap_count; i++)
		add_faults(json, faults, fence->overlaps[i].task, &fence->overlaps[i].paging, NULL);
	hfk_json_number(json, item, "other_overlap_ns", fence->other_overlap_ns);
	print_start(printer);
	return hfk_json_print(json, hfk_json_separator(printer->count++), item);
}

static int print_end(void *owner, const struct hfk_capture *capture,
		     const struct hfk_blind_spots *spots)
{
	json_object *object = json_object_new_object();
	struct printer *printer = owner;

	hfk_json_capture(&printer->json, object, capture, spots);
	print_start(printer);
	if (hfk_json_print(&printer->json, "],\n \"capture\": ", object))
		return -1;
	fputs("}\n", printer->json.out);
	return 0;
}

int hfk_fences_json(int fd, const char *name, const struct hfk_read_options *options, FILE *out)
{
	struct printer printer = { .json.out = out };

	return hfk_fence_list_print(
		fd, name, options, &(struct hfk_fence_printer){ print_fence, print_end, &printer });
}
