// SPDX-License-Identifier: LGPL-2.1
/* Pinned pages never move, so no paging shows that they are badly placed. */
#include <stdlib.h>

#include "views/report/far_buffers.h"

/* The distance matters only to a copy that is limited by bandwidth. */
#define LEAST_BYTES (1 << 20)

void hfk_far_buffers_add(struct hfk_far_buffers *buffers, const struct hfk_job *job)
{
	struct hfk_far_buffer *buffer = buffers->items, *end = buffer + buffers->count;
	const struct hfk_call *call = &job->call;

	if (call->memory != HFK_MEMORY_PINNED || !call->node_number || call->bytes == HFK_UNKNOWN ||
	    call->bytes < LEAST_BYTES || !hfk_has_copied(call))
		return;
	while (buffer < end && (buffer->task->host_pid != job->task->host_pid ||
				buffer->node != call->node_number - 1U))
		buffer++;
	if (buffer == buffers->items + HFK_MAX_FAR_BUFFERS)
		return;
	if (buffer == end) {
		*buffer = (struct hfk_far_buffer){ hfk_get(job->task),
						   .node = call->node_number - 1U };
		buffers->count++;
	}
	buffer->calls++;
	buffer->bytes += call->bytes;
	buffer->bytes_far_from_thread += call->is_on_other_node ? call->bytes : 0;
}

/* hfk cannot tell which GPU a copy is for, so any will do. */
static bool is_far_from_gpus(unsigned int node, const struct hfk_capture *capture)
{
	const char *at = hfk_capture_fact(capture, HFK_FACT_GPU_NODES) ?: "";
	bool has_any = false;
	char *end;

	for (;; at = end) {
		unsigned long number = strtoul(at, &end, 10);

		if (end == at || number == node)
			return has_any && end == at;
		has_any = true;
	}
}

static int compare(const void *first, const void *second)
{
	return descending(((const struct hfk_far_buffer *)first)->bytes,
			  ((const struct hfk_far_buffer *)second)->bytes);
}

void hfk_far_buffers_rank(struct hfk_far_buffers *buffers, const struct hfk_capture *capture)
{
	size_t kept = 0, i;

	for (i = 0; i < buffers->count; i++) {
		struct hfk_far_buffer *buffer = &buffers->items[i];

		buffer->is_far_from_gpu = is_far_from_gpus(buffer->node, capture);
		if (buffer->is_far_from_gpu || hfk_is_far_from_thread(buffer))
			buffers->items[kept++] = *buffer;
		else
			hfk_put(buffer->task);
	}
	buffers->count = kept;
	qsort(buffers->items, kept, sizeof(*buffers->items), compare);
}

void hfk_far_buffers_release(struct hfk_far_buffers *buffers)
{
	while (buffers->count)
		hfk_put(buffers->items[--buffers->count].task);
}

struct hfk_long_text hfk_far_buffer_summary(const struct hfk_far_buffer *buffer,
					    const struct hfk_capture *capture)
{
	struct hfk_long_text text = { "" };

	hfk_append(&text, "%s %u copied %s of pinned memory that is on NUMA node %u.",
		   buffer->task->process_comm, buffer->task->pid, hfk_format_size(buffer->bytes).s,
		   buffer->node);
	if (buffer->is_far_from_gpu)
		hfk_append(&text, " No GPU is on that node, but on node %s.",
			   hfk_capture_fact(capture, HFK_FACT_GPU_NODES));
	if (hfk_is_far_from_thread(buffer))
		hfk_append(&text, " The thread that copied it ran on another node.");
	return text;
}

struct hfk_long_text hfk_far_buffer_advice(const struct hfk_far_buffer *buffer,
					   const struct hfk_capture *capture)
{
	const char *nodes = hfk_capture_fact(capture, HFK_FACT_GPU_NODES) ?: "";
	struct hfk_long_text text = { "" };
	char *end;
	unsigned long node = strtoul(nodes, &end, 10);

	hfk_append(&text, "Memory is slower from another node. Run the program on its GPU's node");
	if (end != nodes && !*end)
		hfk_append(&text, ", under `numactl --cpunodebind=%lu --preferred=%lu`.", node,
			   node);
	else
		hfk_append(
			&text,
			", as under `numactl --cpunodebind=%u --preferred=%u` if that is node %u.",
			buffer->node, buffer->node, buffer->node);
	return text;
}
