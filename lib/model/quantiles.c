// SPDX-License-Identifier: LGPL-2.1
/* Keeps values one by one, and in buckets once they are many, to give their percentiles. */
#include <stdlib.h>

#include "model/quantiles.h"

#define MAX_EXACT (1U << 20)
/* A bucket holds the values that share their leading bits, so it is 1/128 wide at most. */
#define LEADING_BITS 8
#define BUCKETS (64U << LEADING_BITS)

static size_t bucket_of(u64 value)
{
	unsigned int shift = sub_sat(64 - __builtin_clzl(value | 1), LEADING_BITS);

	return (size_t)shift << LEADING_BITS | value >> shift;
}

static u64 least_in(size_t bucket)
{
	return (u64)(bucket & ((1U << LEADING_BITS) - 1)) << (bucket >> LEADING_BITS);
}

static int switch_to_buckets(struct hfk_quantiles *quantiles)
{
	u64 *counts = hfk_zalloc(BUCKETS * sizeof(*counts));
	size_t i;

	if (!counts)
		return -1;
	for (i = 0; i < quantiles->count; i++)
		counts[bucket_of(quantiles->values[i])]++;
	free(quantiles->values);
	quantiles->values = counts;
	return 0;
}

int hfk_quantiles_add(struct hfk_quantiles *quantiles, u64 value)
{
	if (quantiles->count < MAX_EXACT) {
		if (hfk_grow(&quantiles->values, &quantiles->capacity, quantiles->count,
			     sizeof(value)))
			return -1;
		quantiles->values[quantiles->count] = value;
	} else {
		if (quantiles->count == MAX_EXACT && switch_to_buckets(quantiles))
			return -1;
		quantiles->values[bucket_of(value)]++;
	}
	quantiles->count++;
	quantiles->max = max_u64(quantiles->max, value);
	return 0;
}

/*
 * The value that sorting would put at @index. A radix selection, so no order of the values is
 * slow.
 */
static u64 select_value(const struct hfk_quantiles *quantiles, u64 index)
{
	int shift = (63 - __builtin_clzl(quantiles->max | 1)) / 8 * 8;
	u64 leading = 0;

	for (; shift >= 0; shift -= 8) {
		u32 counts[256] = { 0 };
		size_t i, byte = 0;

		for (i = 0; i < quantiles->count; i++)
			if (quantiles->values[i] >> shift >> 8 == leading)
				counts[(u8)(quantiles->values[i] >> shift)]++;
		while (index >= counts[byte])
			index -= counts[byte++];
		leading = leading << 8 | byte;
	}
	return leading;
}

static u64 percentile(const struct hfk_quantiles *quantiles, unsigned int percent)
{
	u64 rank = (quantiles->count * percent + 99) / 100;
	size_t bucket = 0;

	if (quantiles->count <= MAX_EXACT)
		return select_value(quantiles, rank - 1);
	while (rank > quantiles->values[bucket])
		rank -= quantiles->values[bucket++];
	return least_in(bucket);
}

struct hfk_percentiles hfk_quantiles_summary(struct hfk_quantiles *quantiles)
{
	if (!quantiles->count)
		return (struct hfk_percentiles){ HFK_UNKNOWN, HFK_UNKNOWN, HFK_UNKNOWN };
	return (struct hfk_percentiles){ percentile(quantiles, 50), percentile(quantiles, 99),
					 quantiles->max };
}

void hfk_quantiles_release(struct hfk_quantiles *quantiles)
{
	free(quantiles->values);
	*quantiles = (struct hfk_quantiles){ 0 };
}
