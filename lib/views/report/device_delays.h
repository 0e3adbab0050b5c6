/* SPDX-License-Identifier: LGPL-2.1 */
/* From profilers' files: the longest idle gaps, the slowest copies, and the paging by operator. */
#ifndef HFK_VIEWS_REPORT_DEVICE_DELAYS_H
#define HFK_VIEWS_REPORT_DEVICE_DELAYS_H

#include "verdict/gaps.h"

#define HFK_MAX_LISTED_DELAYS 100

/* Holds its names. */
struct hfk_explained_delay {
	struct hfk_device_delay delay;
	struct hfk_gap reasons; /* it has no parts unless a capture shows them */
};

struct hfk_delay_list {
	struct hfk_explained_delay *items[HFK_MAX_LISTED_DELAYS]; /* the longest first */
	size_t count;
	u64 total; /* this and the next two include those that are not listed */
	u64 ns;
	u64 kind_ns[HFK_KINDS];
};

/* One process's paging of one cause and buffer, in the operators of one name. Holds its names. */
struct hfk_operator_paging {
	struct hfk_task *task;
	struct hfk_mapping *mapping;
	struct hfk_note *range; /* of the longest piece */
	u64 longest_ns;
	u64 ns;
	u64 faults;
	u8 cause;
	char name[];
};

struct hfk_device_delays {
	struct hfk_delay_list idle_gaps;
	struct hfk_delay_list slow_copies;
	struct hfk_map operators;
	struct hfk_operator_paging **ranked; /* the most first; set at the end */
};

int hfk_device_delays_add(struct hfk_device_delays *delays, const struct hfk_device_delay *delay,
			  const struct hfk_gap *reasons);
int hfk_device_delays_add_paging(struct hfk_device_delays *delays,
				 const struct hfk_operators *operators,
				 const struct hfk_event *event);
int hfk_device_delays_rank(struct hfk_device_delays *delays);
void hfk_device_delays_release(struct hfk_device_delays *delays);

static inline bool hfk_has_device_delays(const struct hfk_device_delays *delays)
{
	return delays->idle_gaps.count || delays->slow_copies.count;
}

static inline u64 hfk_delay_ns(const struct hfk_device_delay *delay)
{
	return delay->end - delay->begin;
}

#endif
