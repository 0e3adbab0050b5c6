/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * Reads the chosen sources in rounds, and turns their readings into events. It has a thread of
 * its own, since a driver may take long to answer, and the rings must not overflow meanwhile.
 */
#ifndef HFK_RECORD_COUNTERS_POLLER_H
#define HFK_RECORD_COUNTERS_POLLER_H

#include "record/counters/list.h"

struct hfk_poller;

/* Takes a first round, and notes in @capture what is counted and what is absent. */
struct hfk_poller *hfk_poller_new(const struct hfk_counter_list *list, u64 interval_ns,
				  const struct hfk_counted_host *host, struct hfk_capture *capture);
int hfk_poller_start(struct hfk_poller *poller);
/* Ends the thread, if it runs, and takes one more round. */
void hfk_poller_stop(struct hfk_poller *poller);
/* 1 for an event, 0 if no more was read before @time, -1 on failure. */
int hfk_poller_next(struct hfk_poller *poller, u64 time, struct hfk_event *event);
void hfk_poller_free(struct hfk_poller *poller);
/* 1 if some counters are absent, with their names as the last error. */
int hfk_name_uncounted(const struct hfk_capture *capture);

#endif
