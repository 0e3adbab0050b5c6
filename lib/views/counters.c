// SPDX-License-Identifier: LGPL-2.1
/* Sums each counter's samples, and lists the counters that gave none. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "views/counters.h"

static struct hfk_counter_sum *begin_sum(struct hfk_counter_sums *sums,
					 const struct hfk_counter_event *sample)
{
	struct hfk_counter_sum *sum = hfk_zalloc(sizeof(*sum));

	if (!sum || hfk_grow(&sums->items, &sums->capacity, sums->count, sizeof(void *)) ||
	    hfk_map_put(&sums->by_name, hfk_counter_key(sample), sum)) {
		free(sum);
		return NULL;
	}
	*sum = (struct hfk_counter_sum){ .all = *sample,
					 .least = UINT64_MAX,
					 .index = sums->count };
	sum->all.value = 0;
	hfk_get(sample->name);
	hfk_get(sample->of);
	sums->items[sums->count++] = sum;
	return sum;
}

int hfk_counter_sums_add(struct hfk_counter_sums *sums, const struct hfk_counter_event *sample,
			 const struct hfk_counter_sum **result)
{
	struct hfk_counter_sum *sum = hfk_map_get(&sums->by_name, hfk_counter_key(sample));

	if (!sum && sums->count < HFK_MAX_COUNTER_SUMS) {
		sum = begin_sum(sums, sample);
		if (!sum)
			return -1;
	}
	if (result)
		*result = sum;
	if (!sum) {
		sums->is_cut = true;
		return 0;
	}
	sum->all.end = max_u64(sum->all.end, sample->end);
	sum->all.value += sample->kind == HFK_COUNTER_INCREASE ? sample->value : 0;
	sum->least = min_u64(sum->least, sample->value);
	sum->most = max_u64(sum->most, sample->value);
	sum->samples++;
	return 0;
}

/* @name is a counter's, or a source's. */
static bool has_samples(const struct hfk_counter_sums *sums, const char *name)
{
	size_t length = strlen(name), i;
	const char *text;

	for (i = 0; i < sums->count; i++) {
		text = sums->items[i]->all.name->text;
		if (!strncmp(text, name, length) && (!text[length] || text[length] == '.'))
			return true;
	}
	return false;
}

int hfk_each_absent_counter(const struct hfk_counter_sums *sums, const struct hfk_capture *capture,
			    hfk_absence_fn *take, void *owner)
{
	const char *word = hfk_capture_fact(capture, HFK_FACT_COUNTERS) ?: "";
	const size_t prefix = strlen(HFK_FACT_UNCOUNTED);
	const struct hfk_fact *fact;
	size_t length;
	char name[128];

	for (fact = capture->facts; fact < capture->facts + capture->fact_count; fact++)
		if (!strncmp(fact->key, HFK_FACT_UNCOUNTED, prefix) &&
		    take(owner, fact->key + prefix, fact->value))
			return -1;
	if (sums->is_cut)
		return take(owner, "the later ones", "only 4,096 counters are shown");
	for (; *word; word += length + !!word[length]) {
		length = strcspn(word, " ");
		snprintf(name, sizeof(name), "%.*s", (int)length, word);
		if (!has_samples(sums, name) && take(owner, name, "it gave no sample in this time"))
			return -1;
	}
	return 0;
}

void hfk_counter_sums_release(struct hfk_counter_sums *sums)
{
	while (sums->count--) {
		hfk_put(sums->items[sums->count]->all.name);
		hfk_put(sums->items[sums->count]->all.of);
	}
	hfk_map_clear(&sums->by_name, free);
	free(sums->items);
	*sums = (struct hfk_counter_sums){ 0 };
}
