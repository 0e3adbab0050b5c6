/* SPDX-License-Identifier: LGPL-2.1 */
/* The counters, as explain and the exports show them. */
#ifndef HFK_OUTPUT_COUNTERS_H
#define HFK_OUTPUT_COUNTERS_H

#include "views/counters.h"
#include "output/json/json.h"

/* Prints nothing for a capture without counters. */
void hfk_print_counters(FILE *out, const struct hfk_counter_sums *sums,
			const struct hfk_capture *capture);

/* Adds the keys of one sample. */
void hfk_json_counter(struct hfk_json *json, json_object *object,
		      const struct hfk_counter_event *counter);
/* Adds the keys of a sum. */
void hfk_json_counter_sum(struct hfk_json *json, json_object *object,
			  const struct hfk_counter_sum *sum);
/* An array of objects, with a name and a reason each. */
json_object *hfk_json_absent_counters(struct hfk_json *json, const struct hfk_counter_sums *sums,
				      const struct hfk_capture *capture);

#endif
