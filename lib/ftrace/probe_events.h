/* SPDX-License-Identifier: LGPL-2.1 */
/* Paging as the tracefs backend sees it: the entry and the return of each call, and what is between. */
#ifndef HFK_FTRACE_PROBE_EVENTS_H
#define HFK_FTRACE_PROBE_EVENTS_H

#include "uapi/hfk.h"

#include "ftrace/translator.h"

/* What the recorder tells these rules. Zeroed, it tells nothing. */
struct hfk_probe_setup {
	bool tells_every_cause;
	/* NULL if it is not known. @name is its last part, or empty where @place has no inode. */
	const char *(*find_path)(void *paths, const struct hfk_mapping *place, const char *name);
	void *paths;
	__u16 majors[HFK_MAX_MAJORS]; /* of the devices whose opening is told of */
};

extern const struct hfk_trace_family hfk_family_probes;

struct hfk_probe_setup *hfk_probe_setup(struct hfk_translator *translator);
/* Give it each event that the translator yields, for the sleeps and the losses among them. */
void hfk_probes_observe(struct hfk_translator *translator, const struct hfk_event *event);

#endif
