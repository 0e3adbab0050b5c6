// SPDX-License-Identifier: LGPL-2.1
/* Finds the fence rules for a driver and a timeline. */
#include <string.h>

#include "model/drivers/drivers.h"

#define RULES(driver, ...) (&(const struct hfk_fence_rules){ .name = (driver), __VA_ARGS__ })
#define FROM_ITS_FILE(name) (&hfk_##name##_fences),
#define BEHIND_SCHEDULER(driver) RULES(driver, .behind_scheduler = true),
#define SOFTWARE(driver) RULES(driver, .software = true, .no_device = true),
#define NOT_WORK(driver) RULES(driver, .not_work = true),

/* The first rules that fit a timeline are taken. */
/* clang-format off */
static const struct hfk_fence_rules *const all_rules[] = {
	HFK_FOR_EACH_FENCE_RULES(FROM_ITS_FILE)
	HFK_FOR_EACH_SCHEDULED_DRIVER(BEHIND_SCHEDULER)
	HFK_FOR_EACH_SOFTWARE_DRIVER(SOFTWARE)
	HFK_FOR_EACH_NON_JOB_DRIVER(NOT_WORK)
	RULES(HFK_SCHEDULER_DRIVER, .is_scheduler = true),
	RULES(HFK_SYNTHETIC_DRIVER, .software = true),
	RULES("dma_fence_array", .not_work = true),
	RULES("dma_fence_chain", .not_work = true, .is_chain = true),
	/* The general rules are right for these. */
	RULES("amdgpu_userq_fence"),
	RULES("msm"),
	RULES("panthor"),
	RULES("qxl", .submits_at_emit = true),
};
/* clang-format on */

const struct hfk_fence_rules *hfk_fence_rules_find(const char *name, const char *timeline)
{
	static const struct hfk_fence_rules generic;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(all_rules); i++)
		if ((!all_rules[i]->name || !strcmp(all_rules[i]->name, name)) &&
		    (!all_rules[i]->timeline || !strcmp(all_rules[i]->timeline, timeline)) &&
		    (!all_rules[i]->has_timeline || all_rules[i]->has_timeline(timeline)))
			return all_rules[i];
	return &generic;
}

bool hfk_always_own(u32 ioctl)
{
	(void)ioctl;
	return true;
}
