/* SPDX-License-Identifier: LGPL-2.1 */
/* The items of report --json and fences --json. The exports are made of them, and so agree. */
#ifndef HFK_OUTPUT_JSON_ITEMS_H
#define HFK_OUTPUT_JSON_ITEMS_H

#include "views/fence_list.h"
#include "views/report/report.h"
#include "output/json/json.h"

enum hfk_list {
	HFK_LIST_RINGS,
	HFK_LIST_STALLS,
	HFK_LIST_FINDINGS,
	HFK_LIST_POSSIBLE,
	HFK_LIST_UNCHARGED,
	HFK_LIST_GAPS,
	HFK_LIST_COPIES,
	HFK_LIST_FAR_BUFFERS,
	HFK_LIST_SLOW,
	HFK_LIST_UNPROVEN,
	HFK_LIST_NOTICES,
	HFK_LIST_LABELLED,
	HFK_LISTS
};

const char *hfk_list_key(enum hfk_list list);
size_t hfk_report_item_count(const struct hfk_report *report, enum hfk_list list);
/* Fills in @item. False if the item is to be left out. */
bool hfk_report_item(struct hfk_json *json, json_object *item, const struct hfk_report *report,
		     enum hfk_list list, size_t index);

/* @index is the item's place in the report's array. 1 ends the list early, and -1 fails. */
typedef int (*hfk_item_taker)(void *owner, json_object *item, size_t index);

int hfk_report_items(struct hfk_json *json, const struct hfk_report *report, enum hfk_list list,
		     hfk_item_taker take, void *owner);
void hfk_json_totals(struct hfk_json *json, json_object *capture, const struct hfk_report *report);
/* Prints a comma and the member "verdict". */
int hfk_json_print_verdict(struct hfk_json *json, const struct hfk_report *report);
void hfk_json_job(struct hfk_json *json, json_object *item, const struct hfk_stall *job);
/* A fence's keys, without its lists. */
void hfk_json_fence(struct hfk_json *json, json_object *item, const struct hfk_fence *fence);

#endif
