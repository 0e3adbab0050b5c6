// SPDX-License-Identifier: LGPL-2.1
/* Keeps a bounded list of the devices' notices. */
#include <stdlib.h>

#include "model/device/notices.h"

int hfk_notices_add(struct hfk_notices *notices, const struct hfk_notice *notice)
{
	u64 *seen = notice->is_failure ? &notices->failures : &notices->others;

	if (++*seen > HFK_MAX_NOTICES)
		return 0;
	if (hfk_grow(&notices->items, &notices->capacity, notices->count, sizeof(*notice)))
		return -1;
	hfk_get(notice->task);
	notices->items[notices->count++] = *notice;
	return 0;
}

void hfk_notices_release(struct hfk_notices *notices)
{
	while (notices->count)
		hfk_put(notices->items[--notices->count].task);
	free(notices->items);
}
