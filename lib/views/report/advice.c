// SPDX-License-Identifier: LGPL-2.1
/* Words the advice for a finding, from its cause's remedy in causes.c. */
#include <inttypes.h>
#include <string.h>

#include "views/report/advice.h"
#include "views/report/causes.h"

static void name_buffer(struct hfk_long_text *text, const struct hfk_paging *paging)
{
	const struct hfk_mapping *mapping = paging->mapping;

	if (mapping->mode & HFK_MAPPING_FILE && !strstr(mapping->name, " (deleted)"))
		hfk_append(text, "%s", mapping->name);
	else if (paging->via == HFK_VIA_READ)
		hfk_append(text, "that file");
	else if (paging->length)
		hfk_append(text, "the buffer at 0x%" PRIx64, paging->address);
	else
		hfk_append(text, "that memory");
}

static void quote_limit(struct hfk_long_text *text, const struct hfk_limit *limit)
{
	hfk_append(text, " In the cgroup %s,", limit->cgroup);
	hfk_append(text, " memory.max is %s",
		   limit->max == HFK_UNKNOWN ? "not set" : hfk_format_size(limit->max).s);
	hfk_append(text, " and memory.high is %s.",
		   limit->high == HFK_UNKNOWN ? "not set" : hfk_format_size(limit->high).s);
}

struct hfk_long_text hfk_finding_advice(const struct hfk_finding *finding,
					const struct hfk_capture *capture)
{
	const struct hfk_paging *paging = &finding->worst.paging;
	const struct hfk_remedy *remedy = hfk_cause_remedy(finding);
	const char *value = remedy->setting ? hfk_capture_fact(capture, remedy->setting) : NULL;
	int before = (int)strcspn(remedy->text, HFK_REMEDY_BUFFER);
	struct hfk_long_text text = { "" };

	if (hfk_is_device_fault(finding) && paging->cause != HFK_CAUSE_BUFFER_MOVE)
		hfk_append(
			&text,
			"The device faulted, so prefetch to it: ibv_advise_mr() for RDMA, cudaMemPrefetchAsync() on CUDA, hipMemPrefetchAsync() on ROCm. ");
	hfk_append(&text, "%.*s", before, remedy->text);
	if (remedy->text[before]) {
		name_buffer(&text, paging);
		hfk_append(&text, "%s", remedy->text + before + 1);
	}
	if (value)
		hfk_append(&text, " %s is %s.", remedy->setting, value);
	if (paging->cause == HFK_CAUSE_MEMORY_LIMIT && paging->limit)
		quote_limit(&text, paging->limit);
	return text;
}

struct hfk_long_text hfk_copies_advice(const struct hfk_copies *copies)
{
	bool is_hip = hfk_is_of_runtime(copies->slowest.engine->call->text, HFK_RUNTIME_HIP);
	struct hfk_long_text text = { "" };

	hfk_append(
		&text,
		"Allocate the buffer at 0x%" PRIx64
		" with %s, or register it once with %s; in PyTorch, pin_memory(). That time includes any wait for earlier work.",
		copies->slowest.call.address, is_hip ? "hipHostMalloc" : "cudaHostAlloc",
		is_hip ? "hipHostRegister" : "cudaHostRegister");
	return text;
}
