/* SPDX-License-Identifier: LGPL-2.1 */
/* What the rules for drivers need of fences, since a trace may lack the fences' own events. */
#ifndef HFK_FTRACE_FENCE_EVENTS_H
#define HFK_FTRACE_FENCE_EVENTS_H

#include "ftrace/translator.h"

/* A fence's numbers as the dma_fence events give them: cut to 32 bits. */
struct hfk_fence_numbers {
	u32 context;
	u32 seqno;
};

/* The finished fence of the last job that a thread has armed for a ring and not yet queued. */
bool hfk_take_armed_job(struct hfk_translator *translator, u32 tid,
			const struct hfk_trace_value *ring, struct hfk_fence_numbers *finished);
/* Emits the creation of a scheduler job's two fences, unless the trace has shown it. */
int hfk_arm_job(struct hfk_translator *translator, u32 tid, const struct hfk_trace_value *ring,
		struct hfk_fence_numbers finished);
/* Emits the signal of @fence, unless the trace has signal events that can name that fence. */
void hfk_imply_signal(struct hfk_translator *translator, struct hfk_fence_numbers fence,
		      bool is_invented);
/* For a job that only a driver's own events show. The thread @tid submitted it, unless that is 0. */
int hfk_imply_job(struct hfk_translator *translator, u32 tid, const char *driver, const char *ring,
		  struct hfk_fence_numbers fence);
/* Whether the trace has shown the making of a fence, and so tells of every driver's jobs. */
bool hfk_has_seen_fences(const struct hfk_translator *translator);

#endif
