// SPDX-License-Identifier: LGPL-2.1
/*
 * An exception takes about as long as a first touch, at most. It lies in the time between one fault
 * and the next, with the program's own work.
 */
#include "model/exceptions.h"

#define REMEMBERED_FAULTS 4096
/* A fault that follows I/O finds the caches cold. */
#define MOST_FIRST_TOUCHES 3
/* For a capture that has had no first touch. An emulator takes this long. */
#define SLOWEST_FIRST_TOUCH_NS (60 * NS_PER_US)

/*
 * A loop that does little but fault may spend all the rest in exceptions. A fault that is quicker
 * than a first touch has no quicker exception.
 */
static u64 part_of(u64 between_ns, u64 faults_ns, u64 first_touches_ns)
{
	u64 ns = max_u64(faults_ns, first_touches_ns);

	return between_ns <= ns + ns / 4 ? between_ns : faults_ns / 3;
}

static u64 first_touch_ns(const struct hfk_minor_faults *minor)
{
	return minor->count ? minor->ns / minor->count : 0;
}

u64 hfk_most_exception_ns(struct hfk_minor_faults *minor, u64 *previous_end,
			  const struct hfk_paging *paging)
{
	u64 ns, touch_ns = first_touch_ns(minor);

	if (paging->via != HFK_VIA_CPU || !paging->faults)
		return 0;
	ns = part_of(sub_sat(paging->end - paging->begin, paging->ns), paging->ns,
		     touch_ns * paging->faults) +
	     part_of(sub_sat(paging->begin, *previous_end), paging->ns / paging->faults, touch_ns);
	*previous_end = paging->end;
	if (paging->cause == HFK_CAUSE_FIRST_TOUCH) {
		if (minor->count > REMEMBERED_FAULTS)
			*minor = (struct hfk_minor_faults){ minor->ns / 2, minor->count / 2 };
		minor->ns += paging->ns;
		minor->count += paging->faults;
	}
	return min_u64(ns, (first_touch_ns(minor) ?: SLOWEST_FIRST_TOUCH_NS) * paging->faults *
				   MOST_FIRST_TOUCHES);
}
