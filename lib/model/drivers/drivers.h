/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * What a driver's file gives the model: fence rules, which say how its fences become jobs, and
 * ops, which read its events. shared/drivers.h lists both. An unknown driver's fence rules are all
 * zero.
 */
#ifndef HFK_MODEL_DRIVERS_DRIVERS_H
#define HFK_MODEL_DRIVERS_DRIVERS_H

#include "shared/drivers.h"
#include "event/event.h"

struct hfk_driver_event;
struct hfk_engine;
struct hfk_job;
struct hfk_model;

struct hfk_fence_rules {
	const char *name; /* NULL for any driver */
	const char *timeline; /* if set, the rules are for this timeline only */
	/* If set, they are for the timelines that it accepts. */
	bool (*has_timeline)(const char *name);
	const char *ring; /* if set, all those timelines are one ring of this name */
	const char *blind_spot; /* of every capture that has the driver's jobs */
	bool not_work; /* containers, stubs and eviction fences */
	bool is_chain; /* each fence stands for one other fence */
	bool is_scheduler;
	bool behind_scheduler; /* the fences are only ever parts of the scheduler's jobs */
	bool submits_at_emit; /* and not at init */
	bool prepares_after_fence; /* the submit's paging comes after the fence is made */
	bool copy; /* the engines are copy engines */
	bool no_device; /* the jobs wait for no device's faults */
	bool software; /* a program signals its fences, and no device's work shows */
	/* Whether a fence that this ioctl creates is the driver's own job. */
	bool (*is_own_job)(u32 ioctl);
	/* As is_own_job, where the ioctl alone does not tell. */
	bool (*is_own)(const struct hfk_model *model, const struct hfk_job *job);
};

struct hfk_event_rule {
	const char *event;
	int (*handle)(const struct hfk_driver_event *event);
};

struct hfk_driver_ops {
	const struct hfk_event_rule *rules;
	size_t rule_count;
	size_t state_size; /* of the driver's state, which is zeroed at its first event */
	void (*start)(void *state); /* sets up the zeroed state. May be NULL */
	/*
	 * Gets each new fence, as an event with no fields. Returns 1 if the fence is not to become
	 * a job now. Otherwise it may set @engine, in place of the fence's own. May be NULL.
	 */
	int (*sort_fence)(const struct hfk_driver_event *event, struct hfk_engine **engine);
	/*
	 * Required with sort_fence. Until the driver has a state, sort_fence gets only the fences
	 * whose timeline this accepts.
	 */
	bool (*knows)(const struct hfk_timeline *timeline);
	/*
	 * Once the driver has a state, gets each event that is not a driver's, before jobs or
	 * paging are made of the event. May be NULL.
	 */
	int (*observe)(struct hfk_model *model, void *state, struct hfk_event *event);
	/* Lets go of all that is under way, after a loss and at the end. May be NULL. */
	void (*forget)(struct hfk_model *model, void *state);
};

#define HFK_DECLARE_FENCE_RULES(name) extern const struct hfk_fence_rules hfk_##name##_fences;
#define HFK_DECLARE_DRIVER_OPS(name) extern const struct hfk_driver_ops hfk_##name##_ops;
#define HFK_DRIVER_INDEX(name) HFK_DRIVER_INDEX_##name,

HFK_FOR_EACH_FENCE_RULES(HFK_DECLARE_FENCE_RULES)
HFK_FOR_EACH_DRIVER_OPS(HFK_DECLARE_DRIVER_OPS)

enum {
	HFK_FOR_EACH_DRIVER_OPS(HFK_DRIVER_INDEX) HFK_DRIVER_COUNT
};

/* The driver of synthetic jobs, unless a fault handler tells whose fault it was. */
#define HFK_SYNTHETIC_DRIVER "[device]"

const struct hfk_fence_rules *hfk_fence_rules_find(const char *name, const char *timeline);
/* For is_own_job. */
bool hfk_always_own(u32 ioctl);

#endif
