// SPDX-License-Identifier: LGPL-2.1
/* Measures the time that a pin spends between the faults of neighbouring pages. */
#include "model/pins.h"

/* One fault maps this much around itself. */
#define NEIGHBOURHOOD (64 << 10)

u64 hfk_time_between_faults(struct hfk_last_fault *last, const struct hfk_paging *paging)
{
	u64 ns = 0;

	if (paging->via == HFK_VIA_CPU || paging->calls) {
		*last = (struct hfk_last_fault){ 0 };
		return 0;
	}
	if (last->end && paging->address >= last->address &&
	    paging->address <= last->address + last->length + NEIGHBOURHOOD)
		ns = sub_sat(paging->begin, last->end);
	if (paging->length <= (u64)paging->faults * NEIGHBOURHOOD)
		ns += sub_sat(paging->end - paging->begin, paging->ns);
	*last = (struct hfk_last_fault){ paging->end, paging->address, paging->length };
	return ns;
}
