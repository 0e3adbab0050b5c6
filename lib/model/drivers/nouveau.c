// SPDX-License-Identifier: LGPL-2.1
/* nouveau's jobs and buffer moves. A fence's timeline is its channel. */
#include <linux/ioctl.h>

#include "model/device/fault_handlers.h"
#include "model/device/moves.h"
#include "model/drivers/driver_events.h"

#define IOCTL_EXEC 0x52
#define IOCTL_PUSHBUF 0x81

static bool is_in(u32 ioctl, u32 number)
{
	return _IOC_TYPE(ioctl) == 'd' && _IOC_NR(ioctl) == number;
}

/* A fence from any other ioctl is the driver's, as when it idles a channel or flips a page. */
static bool is_not_pushbuf(u32 ioctl)
{
	return !is_in(ioctl, IOCTL_PUSHBUF);
}

/* The scheduler also carries VM_BIND's page table updates. */
static bool is_not_exec(u32 ioctl)
{
	return !is_in(ioctl, IOCTL_EXEC);
}

/* The kernel's channels hold only the driver's jobs, even inside the program's submit. */
const struct hfk_fence_rules hfk_nouveau_copy_fences = {
	.name = "nouveau",
	.timeline = "copy engine channel",
	.copy = true,
	.is_own_job = hfk_always_own,
};

const struct hfk_fence_rules hfk_nouveau_kernel_fences = {
	.name = "nouveau",
	.timeline = "generic kernel channel",
	.is_own_job = hfk_always_own,
};

const struct hfk_fence_rules hfk_nouveau_fences = {
	.name = "nouveau",
	.is_own_job = is_not_pushbuf,
};

const struct hfk_fence_rules hfk_nouveau_scheduler_fences = {
	.name = HFK_SCHEDULER_DRIVER,
	.timeline = "nouveau_sched",
	.is_scheduler = true,
	.is_own_job = is_not_exec,
};

/*
 * Size and placements lie in the driver's structures. But a move that makes a fence copies into or
 * out of VRAM, and an eviction that does so goes to system memory.
 */
static int on_move_enter(const struct hfk_driver_event *event)
{
	u64 evicts;

	if (!hfk_driver_event_number(event, "evict", &evicts))
		return 0;
	if (hfk_move_enter(event->model, event->raw))
		return -1;
	/* Of a bool's register, only the lowest byte is defined. */
	hfk_move_describe(event->model, event->raw,
			  (u8)evicts ? HFK_DIRECTION_TO_HOST : HFK_DIRECTION_UNKNOWN, 0, true);
	return 0;
}

static int on_move_return(const struct hfk_driver_event *event)
{
	return hfk_move_leave(event->model, event->raw, event->thread);
}

static int on_fault_enter(const struct hfk_driver_event *event)
{
	static const struct hfk_fault_handler handler = { .driver = "nouveau" };

	return hfk_fault_handler_enter(event->model, event->raw, &handler);
}

static int on_fault_return(const struct hfk_driver_event *event)
{
	return hfk_fault_handler_leave(event->model, event->raw);
}

static const struct hfk_event_rule rules[] = {
	{ "nouveau_bo_move__enter", on_move_enter },
	{ "nouveau_bo_move__return", on_move_return },
	{ "nouveau_svm_fault__enter", on_fault_enter },
	{ "nouveau_svm_fault__return", on_fault_return },
};

const struct hfk_driver_ops hfk_nouveau_ops = { .rules = rules, .rule_count = ARRAY_SIZE(rules) };
