// SPDX-License-Identifier: GPL-2.0
/* Hands each miss of a trace event's probes to exactly one later event. */
#include "tracepoints/producer.h"

unsigned int hfk_event_take_misses(struct hfk_event_producer *event)
{
	unsigned int reported = READ_ONCE(event->reported_misses);
	unsigned int misses = hfk_probe_set_misses(&event->set);

	if (likely((int)(misses - reported) <= 0) ||
	    cmpxchg(&event->reported_misses, reported, misses) != reported)
		return 0;
	return misses - reported;
}
