// SPDX-License-Identifier: LGPL-2.1
/* Fence rules for the drivers whose events hfk does not take, and for fences that any may make. */
#include "base/text.h"
#include "model/drivers/drivers.h"

#define PANTHOR_QUEUE "panthor-queue"

const struct hfk_fence_rules hfk_display_fences = {
	.has_timeline = hfk_is_display_timeline,
	.not_work = true,
};

const struct hfk_fence_rules hfk_page_table_fences = {
	.name = HFK_SCHEDULER_DRIVER,
	.has_timeline = hfk_is_page_table_timeline,
	.is_scheduler = true,
	.is_own_job = hfk_always_own,
};

static bool is_panthor_queue(const char *name)
{
	return hfk_begins_with(name, PANTHOR_QUEUE);
}

/* Each queue of each client has a name of its own, and all share one GPU. */
const struct hfk_fence_rules hfk_panthor_fences = {
	.name = HFK_SCHEDULER_DRIVER,
	.has_timeline = is_panthor_queue,
	.ring = PANTHOR_QUEUE,
	.is_scheduler = true,
};

const struct hfk_fence_rules hfk_panfrost_fences = {
	.name = "panfrost",
	.blind_spot =
		"panfrost grows a job's heap when the GPU faults in it, which hfk does not time.",
};

/* It makes the fence first, and then pins the job's buffers. */
const struct hfk_fence_rules hfk_ivpu_fences = {
	.name = "intel_vpu",
	.prepares_after_fence = true,
};
