/* SPDX-License-Identifier: LGPL-2.1 */
/* Paging as the tracefs backend sees it: the entry and the return of each call, and what is between. */
#ifndef HFK_FTRACE_PROBE_EVENTS_H
#define HFK_FTRACE_PROBE_EVENTS_H

#include "ftrace/probed_fault.h"
#include "ftrace/translator.h"

struct hfk_probe_setup *hfk_probe_setup(struct hfk_translator *translator);
/* Give it each event that the translator yields, for the sleeps and the losses among them. */
void hfk_probes_observe(struct hfk_translator *translator, const struct hfk_event *event);

#endif
