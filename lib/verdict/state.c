// SPDX-License-Identifier: LGPL-2.1
/* Finds what several parts of the replay need. */
#include "verdict/state.h"

void hfk_growth_within(const struct hfk_replay *replay, const struct hfk_replayed_thread *thread,
		       u64 begin, u64 end, u64 growth[HFK_SLOTS])
{
	size_t left = thread->grown_at > begin ? thread->intervals.count : 0;
	unsigned int slot;

	hfk_for_each_slot(slot, replay)
		growth[slot] = 0;
	while (left && thread->intervals.items[left - 1].end > begin) {
		const struct hfk_interval *interval = &thread->intervals.items[--left];
		u64 ns = hfk_interval_share(interval, interval->gained, begin, end);

		/* A long wait gains where its waker paged, which is most likely near its end. */
		if (interval->kind != HFK_KIND_PAGING)
			ns = min_u64(interval->gained, sub_sat(min_u64(end, interval->end), begin));
		growth[HFK_ALL_PAGING] += ns;
		if (interval->slot)
			growth[interval->slot] += ns;
	}
}
