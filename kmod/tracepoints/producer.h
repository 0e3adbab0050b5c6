/* SPDX-License-Identifier: GPL-2.0 */
/* What lies behind each of the trace events: probes of its own, attached while it is enabled. */
#ifndef HFK_TRACEPOINTS_PRODUCER_H
#define HFK_TRACEPOINTS_PRODUCER_H

#include <linux/workqueue.h>

#include "probe/attach.h"

struct hfk_event_producer {
	struct hfk_probe_set set; /* its log_name is the name of the trace event */

	struct work_struct work;
	bool wanted;
	int error;
	unsigned int reported_misses;
};

extern struct hfk_event_producer hfk_event_fault, hfk_event_pin, hfk_event_invalidation;
extern struct hfk_event_producer hfk_event_pressure, hfk_event_faultless, hfk_event_job_done;

/* The calls or jobs that went untimed since the last call of this function. */
unsigned int hfk_event_take_misses(struct hfk_event_producer *event);

#endif
