/* SPDX-License-Identifier: LGPL-2.1 */
/* The timeline's tracks of each thread's ranges, and of the functions that it was sampled in. */
#ifndef HFK_OUTPUT_EXPORT_THREAD_TRACKS_H
#define HFK_OUTPUT_EXPORT_THREAD_TRACKS_H

#include "model/ranges.h"
#include "output/export/exports.h"
#include "output/export/timeline.h"

/* Ready for use once the first two fields are set, and the rest is zero. It must not move then. */
struct hfk_thread_tracks {
	const struct hfk_export *export;
	struct hfk_timeline_writer *timeline;
	struct hfk_ranges ranges;
	struct hfk_map runs; /* each thread's latest samples in one function, by the host's tid */
};

/* Takes every event. */
int hfk_thread_tracks_add(struct hfk_thread_tracks *tracks, const struct hfk_event *event);
/* Writes what is still open, and frees all. Must be called even after a failure. */
int hfk_thread_tracks_end(struct hfk_thread_tracks *tracks);

#endif
