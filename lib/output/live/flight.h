/* SPDX-License-Identifier: LGPL-2.1 */
/* The flight recorder: keeps the latest chunks of a capture, and saves those around a moment. */
#ifndef HFK_OUTPUT_LIVE_FLIGHT_H
#define HFK_OUTPUT_LIVE_FLIGHT_H

#include "hfk/monitor.h"

#include "blame/path.h"

/* Whole chunks, which hold the events of a span of time. */
struct hfk_span {
	u64 begin;
	u64 end;
	u64 events_before;
	size_t size;

	TAILQ_ENTRY(hfk_span) link;
	u8 bytes[];
};

struct hfk_flight_counts {
	u64 saved;
	u64 failed;
	u64 skipped; /* for the rate limit */
};

struct hfk_flight;

/* Fails unless it can write in the folder. @capture gives the facts, and must outlive it. */
struct hfk_flight *hfk_flight_new(const struct hfk_flight_options *options,
				  const struct hfk_capture *capture);
/* Takes @span. From here on a failure is only told and counted, so that recording goes on. */
void hfk_flight_add(struct hfk_flight *flight, struct hfk_span *span);
/*
 * Each of these begins a capture, if one is due. The job must have ended in a span that was added.
 */
void hfk_flight_see_job(struct hfk_flight *flight, const struct hfk_job *job,
			const struct hfk_path *path);
void hfk_flight_request(struct hfk_flight *flight, u64 now);
/* Every event before @now has been added. With @is_last, no more will come. */
void hfk_flight_advance(struct hfk_flight *flight, u64 now, bool is_last);
const struct hfk_flight_counts *hfk_flight_counts(const struct hfk_flight *flight);
void hfk_flight_free(struct hfk_flight *flight);

#endif
