// SPDX-License-Identifier: GPL-2.0
/*
 * Attaches an event's probes when its first user enables it, and detaches them after its last.
 *
 * The trace events share no probe and no lock with the sessions: a session takes event_mutex under
 * its own lock, and here that mutex is held already.
 */
#include <linux/module.h>
#include <linux/trace_events.h>

#include "compat/compat.h"
#include "tracepoints/enable.h"
#include "tracepoints/producer.h"

static struct hfk_event_producer *const events[] = {
	&hfk_event_fault,    &hfk_event_pin,	   &hfk_event_invalidation,
	&hfk_event_pressure, &hfk_event_faultless, &hfk_event_job_done,
};

static int attach(struct hfk_event_producer *event)
{
	const char *failed_probe;

	atomic_set(&event->set.misses, 0);
	event->reported_misses = 0;
	return hfk_probe_set_attach(&event->set, &failed_probe);
}

/* A work never runs on two CPUs at once, so this needs no lock. */
static void follow_demand(struct work_struct *work)
{
	struct hfk_event_producer *event = container_of(work, struct hfk_event_producer, work);
	bool wanted = READ_ONCE(event->wanted);

	if (wanted && !event->set.attached)
		event->error = attach(event);
	else if (!wanted && event->set.attached)
		hfk_probe_set_detach(&event->set);
}

/*
 * demand() and withdraw_demand() run under tracepoints_mutex. Attaching takes that mutex, or locks
 * that nest outside it, and so is left to a worker.
 *
 * An enabled event pins the module. Unloading would not remove a trigger, which then
 * refers to an event that is gone; nor can a module that is still loading be pinned.
 */
static int demand(struct hfk_event_producer *event)
{
	if (event->wanted)
		return 0;
	if (THIS_MODULE->state != MODULE_STATE_LIVE || !try_module_get(THIS_MODULE))
		return -ENODEV;
	WRITE_ONCE(event->wanted, true);
	queue_work(HFK_UNBOUND_WQ, &event->work);
	return 0;
}

/* The code outlives this module_put(): unloading waits for the caller's mutex. */
static void withdraw_demand(struct hfk_event_producer *event)
{
	if (!event->wanted)
		return;
	WRITE_ONCE(event->wanted, false);
	queue_work(HFK_UNBOUND_WQ, &event->work);
	module_put(THIS_MODULE);
}

#define HFK_SWITCHES(event)                          \
	static int enable_##event(void)              \
	{                                            \
		return demand(&hfk_event_##event);   \
	}                                            \
	static void disable_##event(void)            \
	{                                            \
		withdraw_demand(&hfk_event_##event); \
	}

HFK_SWITCHES(fault)
HFK_SWITCHES(pin)
HFK_SWITCHES(invalidation)
HFK_SWITCHES(pressure)
HFK_SWITCHES(faultless)
HFK_SWITCHES(job_done)

static int wait_for_probes(struct trace_event_call *call)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(events); i++) {
		if (strcmp(events[i]->set.log_name, trace_event_name(call)))
			continue;
		flush_work(&events[i]->work);
		return events[i]->error;
	}
	return 0;
}

/* A trigger on a function lets go of its event under ftrace_lock, which the worker needs. */
static bool may_wait_for_detach(enum trace_reg type, const struct trace_event_file *file)
{
	if (type == TRACE_REG_UNREGISTER)
		return !(file->flags & EVENT_FILE_FL_SOFT_DISABLED);
	/* The other types come from the scheduler, or change nothing. */
	return type == TRACE_REG_PERF_UNREGISTER;
}

/*
 * ftrace and perf come through here, with event_mutex but before and after tracepoints_mutex.
 * Kprobe events attach under the same mutex, so it is safe to wait for the worker. Enabling then
 * returns only once the probes are in place, and fails if they cannot be.
 */
static int register_and_wait(struct trace_event_call *call, enum trace_reg type, void *data)
{
	int err = trace_event_reg(call, type, data);

	if (err)
		return err;
	if (type == TRACE_REG_REGISTER || type == TRACE_REG_PERF_REGISTER) {
		err = wait_for_probes(call);
		if (!err)
			return 0;
		type = type == TRACE_REG_REGISTER ? TRACE_REG_UNREGISTER :
						    TRACE_REG_PERF_UNREGISTER;
		trace_event_reg(call, type, data);
	}
	if (may_wait_for_detach(type, data))
		wait_for_probes(call);
	return err;
}

/* TRACE_EVENT() has no parameter by which to name register_and_wait(). */
#define trace_event_reg register_and_wait
#define CREATE_TRACE_POINTS
#include "tracepoints/hfk_trace.h"

void hfk_events_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(events); i++)
		INIT_WORK(&events[i]->work, follow_demand);
}

/* No event is enabled, but the last event's worker may still be detaching. */
void hfk_events_exit(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(events); i++)
		flush_work(&events[i]->work);
}
