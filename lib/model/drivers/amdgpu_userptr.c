// SPDX-License-Identifier: LGPL-2.1
/*
 * If even one page of a userptr buffer has changed, the next submit unbinds the buffer, binds it
 * again, and writes all of its entries in the GPU's page tables anew. That can take longer than the
 * faults.
 */
#include <stdlib.h>

#include "model/drivers/amdgpu.h"

#define MAX_THREADS 4096

/* What a thread's current submit has done so far. */
struct submit {
	u64 unbound; /* the hash of the first buffer that it unbound, or 0 */
	bool has_bound_again;
	bool is_binding; /* in its latest move */
};

struct state {
	struct hfk_recent submits; /* by tid */
};

static void start(void *own_state)
{
	((struct state *)own_state)->submits =
		(struct hfk_recent){ .limit = MAX_THREADS, .release = free };
}

static void forget(struct hfk_model *model, void *own_state)
{
	(void)model;
	hfk_recent_clear(&((struct state *)own_state)->submits);
}

static bool is_in_submit(const struct hfk_driver_event *event)
{
	return event->thread && event->raw->module.ioctl == HFK_AMDGPU_IOCTL_CS;
}

static int on_move(const struct hfk_driver_event *event)
{
	struct state *state = event->state;
	struct submit *submit;
	u64 buffer, from, to;

	if (!is_in_submit(event) || !hfk_field_number(&event->fields, "bo", &buffer) ||
	    !hfk_field_number(&event->fields, "old_placement", &from) ||
	    !hfk_field_number(&event->fields, "new_placement", &to))
		return 0;
	submit = hfk_recent_take(&state->submits, event->raw->task->host_tid) ?:
			 hfk_zalloc(sizeof(*submit));
	if (!submit)
		return -1;
	if (from == HFK_AMDGPU_GTT && to == HFK_AMDGPU_SYSTEM && !submit->unbound)
		submit->unbound = buffer;
	submit->is_binding = from == HFK_AMDGPU_SYSTEM && to == HFK_AMDGPU_GTT;
	submit->has_bound_again |= submit->is_binding && buffer == submit->unbound;
	return hfk_recent_put(&state->submits, event->raw->task->host_tid, submit);
}

/* NULL unless the event is of a submit that has bound a buffer again. */
static const struct submit *remapping_submit(const struct hfk_driver_event *event)
{
	const struct state *state = event->state;
	const struct submit *submit =
		is_in_submit(event) ? hfk_recent_get(&state->submits, event->raw->task->host_tid) :
				      NULL;

	return submit && submit->has_bound_again ? submit : NULL;
}

static int charge_call(const struct hfk_driver_event *event)
{
	struct hfk_paging paging = { .end = event->raw->time,
				     .ioctl = HFK_AMDGPU_IOCTL_CS,
				     .calls = 1,
				     .cause = HFK_CAUSE_PINNING,
				     .via = HFK_VIA_HMM };
	u64 ns;

	if (!hfk_driver_event_number(event, "ns", &ns))
		return 0;
	paging.ns = min_u64(ns, paging.end);
	paging.begin = paging.end - paging.ns;
	return hfk_model_hold_up(event->model, event->thread, paging);
}

static int on_moved(const struct hfk_driver_event *event)
{
	const struct submit *submit = remapping_submit(event);

	return submit && submit->is_binding ? charge_call(event) : 0;
}

static int on_mapped(const struct hfk_driver_event *event)
{
	return remapping_submit(event) ? charge_call(event) : 0;
}

static int on_submit(const struct hfk_driver_event *event)
{
	struct state *state = event->state;

	if (event->thread)
		free(hfk_recent_take(&state->submits, event->raw->task->host_tid));
	return 0;
}

static const struct hfk_event_rule rules[] = {
	{ "amdgpu_bo_move", on_move },
	{ "amdgpu_bo_move__return", on_moved },
	{ "amdgpu_vm_update_range__return", on_mapped },
	{ "amdgpu_cs_ioctl", on_submit },
};

const struct hfk_driver_ops hfk_amdgpu_userptr_ops = {
	.rules = rules,
	.rule_count = ARRAY_SIZE(rules),
	.state_size = sizeof(struct state),
	.start = start,
	.forget = forget,
};
