/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * The thread that places a session's probes. That may wait long for other processes, and the rings
 * must be read meanwhile.
 */
#ifndef HFK_RECORD_MODULE_PROBER_H
#define HFK_RECORD_MODULE_PROBER_H

#include "record/module/call_probes.h"

struct hfk_prober;

/* It has no thread yet. */
struct hfk_prober *hfk_prober_new(struct hfk_call_probes *call_probes, int session_fd);
/*
 * Waits a few seconds at most for all probes that are due. That leaves no thread behind, which
 * would keep the privileges that the caller gives up once it has set the recording up.
 */
int hfk_prober_settle(struct hfk_prober *prober);
/* Call at each pass. Starts the thread if there is none, and fails if the thread has. */
int hfk_prober_tend(struct hfk_prober *prober);
/* Waits until the thread has ended. Stopping the session ends its waits. */
void hfk_prober_pause(struct hfk_prober *prober);
void hfk_prober_free(struct hfk_prober *prober);

#endif
