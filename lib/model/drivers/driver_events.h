/* SPDX-License-Identifier: LGPL-2.1 */
/* Hands each module's events to the file that knows that driver. */
#ifndef HFK_MODEL_DRIVERS_DRIVER_EVENTS_H
#define HFK_MODEL_DRIVERS_DRIVER_EVENTS_H

#include "event/decoder.h"
#include "model/job.h"

#define HFK_MAX_DRIVERS 16
#define HFK_MAX_GAPS 16

struct hfk_driver_event {
	struct hfk_model *model;
	const struct hfk_event *raw;
	struct hfk_thread *thread; /* the watched thread that it happened on, or NULL */
	struct hfk_decoded fields;
	void *state; /* the driver's */
};

struct hfk_event_rule {
	const char *event;
	int (*handle)(const struct hfk_driver_event *event);
};

struct hfk_driver_ops {
	const struct hfk_event_rule *rules;
	size_t rule_count;
	size_t state_size; /* zeroed at its first event */
	void (*start)(void *state); /* and then set up. May be NULL */
	/*
	 * Gets each new fence, in a report with no fields. Returns 1 if that is not to become a job
	 * now. Otherwise it may set @engine, in place of the fence's own. May be NULL.
	 */
	int (*sort_fence)(const struct hfk_driver_event *event, struct hfk_engine **engine);
	/* Due with that. Until its first event, the driver gets only fences that this accepts. */
	bool (*knows)(const struct hfk_timeline *timeline);
	/* Gets each later event of no module, before jobs or paging are made of it. May be NULL. */
	int (*observe)(struct hfk_model *model, void *state, struct hfk_event *event);
	/* Lets go of all that is under way, after a loss and at the end. May be NULL. */
	void (*forget)(struct hfk_model *model, void *state);
};

/* Ready for use when zeroed. */
struct hfk_driver_states {
	struct hfk_decoder decoder;
	struct hfk_map matches; /* by format: the rules that want it */
	void *states[HFK_MAX_DRIVERS];
	u32 observers; /* a bit for each driver that has a state, and observes */
	char gaps[HFK_MAX_GAPS][256];
	size_t gap_count;
};

extern const struct hfk_driver_ops hfk_scheduler_ops;
extern const struct hfk_driver_ops hfk_rdma_ops, hfk_uvm_ops;
extern const struct hfk_driver_ops hfk_amdgpu_ops, hfk_kfd_ops, hfk_nouveau_ops;
extern const struct hfk_driver_ops hfk_i915_ops, hfk_xe_ops, hfk_xe_rebind_ops;

int hfk_drivers_sort_fence(struct hfk_model *model, const struct hfk_event *event,
			   struct hfk_engine **engine);
int hfk_drivers_observe(struct hfk_model *model, struct hfk_event *event);
int hfk_driver_events_add(struct hfk_model *model, const struct hfk_event *event,
			  struct hfk_thread *thread);
/* NULL before the driver's first event. */
void *hfk_driver_state(const struct hfk_model *model, const struct hfk_driver_ops *ops);
void hfk_drivers_forget(struct hfk_model *model);
void hfk_drivers_release(struct hfk_model *model);

/* A sentence for the blind spots. Repeats count once. */
void hfk_driver_note_gap(struct hfk_model *model, const char *format, ...) __printf(2, 3);
/* Reads a field that the rule cannot do without. If it is absent, that is noted as a gap. */
bool hfk_driver_event_number(const struct hfk_driver_event *event, const char *name, u64 *number);

#endif
