// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>
#include <string.h>

#include "output/export/counter_plots.h"

#define BINS 128
#define MOST_PLOTS 100
#define MOST_BYTES 400000

/* The highest level, or rate per second, plus one. So a bin without a sample is 0. */
struct hfk_counter_plot {
	u64 peaks[BINS];
};

static void double_bins(struct hfk_counter_plots *plots)
{
	size_t i, bin;
	u64 *peaks;

	plots->bin_ns *= 2;
	for (i = 0; i < plots->count; i++) {
		peaks = plots->items[i].peaks;
		for (bin = 0; bin < BINS; bin++)
			peaks[bin] =
				2 * bin < BINS ? max_u64(peaks[2 * bin], peaks[2 * bin + 1]) : 0;
	}
}

int hfk_counter_plots_add(struct hfk_counter_plots *plots, const struct hfk_capture *capture,
			  const struct hfk_counter_event *sample)
{
	u64 begin = sub_sat(sample->begin, capture->begin),
	    end = sub_sat(sample->end, capture->begin);
	u64 height = sample->value, bin, *peaks;
	const struct hfk_counter_sum *sum;

	if (hfk_grow(&plots->items, &plots->capacity, plots->count, sizeof(*plots->items)) ||
	    hfk_counter_sums_add(&plots->sums, sample, &sum))
		return -1;
	if (!sum)
		return 0;
	if (sum->index == plots->count)
		memset(&plots->items[plots->count++], 0, sizeof(*plots->items));
	plots->bin_ns = plots->bin_ns ?: NS_PER_MS;
	while (end / plots->bin_ns >= BINS)
		double_bins(plots);
	if (sample->kind == HFK_COUNTER_INCREASE)
		height = mul_div(height, NS_PER_S, sample->end - sample->begin);
	peaks = plots->items[sum->index].peaks;
	for (bin = begin / plots->bin_ns; bin <= sub_sat(end, 1) / plots->bin_ns; bin++)
		peaks[bin] = max_u64(peaks[bin], height + 1);
	return 0;
}

static void add_plot(struct hfk_json *json, json_object *list, const struct hfk_counter_sum *sum,
		     const struct hfk_counter_plot *plot)
{
	json_object *object = hfk_json_object(json, list, NULL), *peaks;
	size_t bin;

	hfk_json_counter_sum(json, object, sum);
	peaks = hfk_json_array(json, object, "peaks");
	for (bin = 0; bin < BINS; bin++)
		hfk_json_number(json, peaks, NULL,
				plot->peaks[bin] ? plot->peaks[bin] - 1 : HFK_UNKNOWN);
}

void hfk_json_counter_plots(struct hfk_json *json, json_object *parent,
			    const struct hfk_counter_plots *plots,
			    const struct hfk_capture *capture)
{
	json_object *object = hfk_json_object(json, parent, "counters"), *absent;
	json_object *list = hfk_json_array(json, object, "strips");
	size_t zeros = 0, shown = 0, bytes = 0, i;
	const struct hfk_counter_sum *sum;

	for (i = 0; i < plots->count; i++) {
		sum = plots->sums.items[i];
		zeros += !sum->most;
		if (!sum->most)
			continue;
		/* An escape can make six bytes of one byte. */
		bytes +=
			6 * (strlen(sum->all.name->text) + strlen(hfk_counter_of(&sum->all) ?: ""));
		if (shown == MOST_PLOTS || bytes > MOST_BYTES)
			continue;
		add_plot(json, list, sum, &plots->items[i]);
		shown++;
	}
	hfk_json_number(json, object, "bin_ns", plots->bin_ns);
	hfk_json_number(json, object, "zeros", zeros);
	hfk_json_number(json, object, "more", plots->count - zeros - shown);
	absent = hfk_json_absent_counters(json, &plots->sums, capture);
	if (!object || json_object_object_add(object, "absent", absent)) {
		json->failed = true;
		json_object_put(absent);
	}
}

void hfk_counter_plots_release(struct hfk_counter_plots *plots)
{
	hfk_counter_sums_release(&plots->sums);
	free(plots->items);
}
