/* SPDX-License-Identifier: LGPL-2.1 */
/* Adds CPU samples to a backend's events, from which it learns who is watched and what is mapped. */
#ifndef HFK_RECORD_SAMPLER_H
#define HFK_RECORD_SAMPLER_H

#include "record/backend.h"

struct hfk_sampler;

/* Readies the names of the kernel's functions, which takes a while, and samples nothing yet. */
struct hfk_sampler *hfk_sampler_new(u32 hz);
/* The backend must outlive the sampler. */
int hfk_sampler_start(struct hfk_sampler *sampler, const struct hfk_backend_kind *backend,
		      void *state, u64 ring_size, struct hfk_capture *capture);
/* Reads the mappings of a process that already runs. */
int hfk_sampler_note_process(struct hfk_sampler *sampler, pid_t pid);
/* Call once the backend has begun a pass up to @time. The @last takes no more samples. */
int hfk_sampler_begin_pass(struct hfk_sampler *sampler, u64 time, bool last);
/* In place of the backend's next(). */
int hfk_sampler_next(struct hfk_sampler *sampler, struct hfk_event *event);
void hfk_sampler_free(struct hfk_sampler *sampler);

#endif
