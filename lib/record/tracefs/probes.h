/* SPDX-License-Identifier: LGPL-2.1 */
/* Defines the kprobe events of a recording. ftrace/probe_events.c reads them. */
#ifndef HFK_RECORD_TRACEFS_PROBES_H
#define HFK_RECORD_TRACEFS_PROBES_H

#include "event/capture.h"
#include "record/tracefs/instance.h"
#include "record/tracefs/kernel_types.h"

struct hfk_probe_plan {
	bool with_devices; /* also probe who opens a device */
	/* Enables an event that has just been made, and gets its rule's name. @filter may be empty. */
	int (*enable)(void *owner, const char *event, const char *rule, const char *filter,
		      bool for_everyone);
	void *owner;
	bool lacks_a_cause; /* set if a probe is missing, so that no cause follows by elimination */
};

/* Checks that faults could be timed, and creates nothing. */
int hfk_probes_check(const struct hfk_kernel_types *types);
/* Creates the probes, and notes in @capture those that this kernel does not allow. */
int hfk_probes_create(const struct hfk_tracefs *tracefs, const struct hfk_kernel_types *types,
		      struct hfk_probe_plan *plan, struct hfk_capture *capture);
/* How often the probes have failed to run so far. */
u64 hfk_probes_missed(const struct hfk_tracefs *tracefs);

#endif
