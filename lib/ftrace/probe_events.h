/* SPDX-License-Identifier: LGPL-2.1 */
/* Makes paging events of the tracefs backend's kprobe events. */
#ifndef HFK_FTRACE_PROBE_EVENTS_H
#define HFK_FTRACE_PROBE_EVENTS_H

#include "ftrace/probed_fault.h"
#include "ftrace/translator.h"

struct hfk_probe_setup *hfk_probe_setup(struct hfk_translator *translator);
/* Call this with each event that the translator emits. It notes the sleeps and the losses. */
void hfk_probes_observe(struct hfk_translator *translator, const struct hfk_event *event);

#endif
