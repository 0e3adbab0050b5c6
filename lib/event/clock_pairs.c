// SPDX-License-Identifier: LGPL-2.1
#include <sys/timex.h>

#include "event/clock_pairs.h"

u64 hfk_realtime_error(void)
{
	struct timex query = { .modes = 0 };
	int state = adjtimex(&query);

	if (state < 0 || state == TIME_ERROR || query.maxerror < 0)
		return HFK_UNKNOWN;
	return query.maxerror * NS_PER_US;
}

void hfk_clock_pairs_add(struct hfk_clock_pairs *pairs, u64 monotonic, u64 realtime, u64 error)
{
	s64 shift = (s64)(realtime - monotonic);

	if (!pairs->count++)
		*pairs = (struct hfk_clock_pairs){ 1, realtime, shift, shift, shift, error };
	if (shift < pairs->lowest)
		pairs->lowest = shift;
	if (shift > pairs->highest)
		pairs->highest = shift;
	pairs->latest = shift;
	pairs->error = max_u64(pairs->error, error);
}

/*
 * The wall clock is read second, so a delay between the two reads only raises a pair, and the
 * lowest is the best. But a step is most likely a correction, so after one the latest is.
 */
s64 hfk_clock_pairs_shift(const struct hfk_clock_pairs *pairs, u64 *spread)
{
	bool was_stepped = (u64)pairs->highest - pairs->lowest >= HFK_CLOCK_STEP_NS;
	s64 shift = was_stepped ? pairs->latest : pairs->lowest;

	*spread = max_u64((u64)shift - pairs->lowest, (u64)pairs->highest - shift);
	return shift;
}
