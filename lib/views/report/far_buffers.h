/* SPDX-License-Identifier: LGPL-2.1 */
/* Pinned buffers that lie on another NUMA node than the GPU, or than the thread that copies them. */
#ifndef HFK_VIEWS_REPORT_FAR_BUFFERS_H
#define HFK_VIEWS_REPORT_FAR_BUFFERS_H

#include "base/text.h"
#include "event/capture.h"
#include "model/job.h"

#define HFK_MAX_FAR_BUFFERS 64

/* One process's copies of pinned memory on one node. */
struct hfk_far_buffer {
	struct hfk_task *task; /* held */
	unsigned int node;
	u64 calls;
	u64 bytes;
	u64 bytes_far_from_thread;
	bool is_far_from_gpu;
};

/* Ready for use when zeroed. */
struct hfk_far_buffers {
	struct hfk_far_buffer items[HFK_MAX_FAR_BUFFERS];
	size_t count;
};

/* Takes every job. */
void hfk_far_buffers_add(struct hfk_far_buffers *buffers, const struct hfk_job *job);
/* Keeps only those that are far, the largest first. */
void hfk_far_buffers_rank(struct hfk_far_buffers *buffers, const struct hfk_capture *capture);
void hfk_far_buffers_release(struct hfk_far_buffers *buffers);
struct hfk_long_text hfk_far_buffer_summary(const struct hfk_far_buffer *buffer,
					    const struct hfk_capture *capture);
struct hfk_long_text hfk_far_buffer_advice(const struct hfk_far_buffer *buffer,
					   const struct hfk_capture *capture);

/* A thread that the scheduler moves about is near for some of its copies. */
static inline bool hfk_is_far_from_thread(const struct hfk_far_buffer *buffer)
{
	return buffer->bytes_far_from_thread > buffer->bytes - buffer->bytes / 4;
}

#endif
