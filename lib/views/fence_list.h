/* SPDX-License-Identifier: LGPL-2.1 */
/* The plain view: each fence with its waiters, and the faults in its lifetime. */
#ifndef HFK_VIEWS_FENCE_LIST_H
#define HFK_VIEWS_FENCE_LIST_H

#include "views/fence.h"
#include "views/report/blind_spots.h"

struct hfk_fence_printer {
	/* Gets the fences in the order in which they ended, and then those that never ended. */
	int (*fence)(void *owner, const struct hfk_fence *fence, const struct hfk_capture *capture);
	int (*end)(void *owner, const struct hfk_capture *capture,
		   const struct hfk_blind_spots *spots);
	void *owner;
};

int hfk_fence_list_print(int fd, const char *name, const struct hfk_read_options *options,
			 const struct hfk_fence_printer *printer);

#endif
