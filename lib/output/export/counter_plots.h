/* SPDX-License-Identifier: LGPL-2.1 */
/* Each counter over the whole capture, in few enough points for the page. */
#ifndef HFK_OUTPUT_EXPORT_COUNTER_PLOTS_H
#define HFK_OUTPUT_EXPORT_COUNTER_PLOTS_H

#include "output/counters.h"

/* Ready for use when zeroed. */
struct hfk_counter_plots {
	struct hfk_counter_sums sums;
	struct hfk_counter_plot *items; /* one for each sum */
	size_t count;
	size_t capacity;
	u64 bin_ns; /* doubles as the capture turns out longer */
};

int hfk_counter_plots_add(struct hfk_counter_plots *plots, const struct hfk_capture *capture,
			  const struct hfk_counter_event *sample);
/* Adds the key "counters". */
void hfk_json_counter_plots(struct hfk_json *json, json_object *parent,
			    const struct hfk_counter_plots *plots,
			    const struct hfk_capture *capture);
void hfk_counter_plots_release(struct hfk_counter_plots *plots);

#endif
