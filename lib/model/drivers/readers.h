/* SPDX-License-Identifier: LGPL-2.1 */
/* Hands each module's events to the file that knows that driver. */
#ifndef HFK_MODEL_DRIVERS_READERS_H
#define HFK_MODEL_DRIVERS_READERS_H

#include "event/decoder.h"
#include "model/job.h"

#define HFK_MAX_READERS 16
#define HFK_MAX_GAPS 16

struct hfk_module_report {
	struct hfk_model *model;
	const struct hfk_event *event;
	struct hfk_thread *thread; /* the watched thread that it happened on, or NULL */
	struct hfk_decoded fields;
	void *state; /* the reader's */
};

struct hfk_module_rule {
	const char *event;
	int (*handle)(const struct hfk_module_report *report);
};

struct hfk_module_reader {
	const struct hfk_module_rule *rules;
	size_t rule_count;
	size_t state_size; /* zeroed at its first event */
	void (*start)(void *state); /* and then set up. May be NULL */
	/*
	 * Gets each new fence, in a report with no fields. Returns 1 if that is not to become a job
	 * now. Otherwise it may set @ring, in place of the fence's own. May be NULL.
	 */
	int (*sort_fence)(const struct hfk_module_report *report, struct hfk_ring **ring);
	/* Due with that. Until its first event, the reader gets only fences that this accepts. */
	bool (*knows)(const struct hfk_timeline *timeline);
	/* Gets each later event of no module, before jobs or paging are made of it. May be NULL. */
	int (*observe)(struct hfk_model *model, void *state, struct hfk_event *event);
	/* Lets go of all that is under way, after a loss and at the end. May be NULL. */
	void (*forget)(struct hfk_model *model, void *state);
};

/* Ready for use when zeroed. */
struct hfk_readers {
	struct hfk_decoder decoder;
	struct hfk_map matches; /* by format: the rules that want it */
	void *states[HFK_MAX_READERS];
	u32 observers; /* a bit for each reader that has a state, and observes */
	char gaps[HFK_MAX_GAPS][256];
	size_t gap_count;
};

extern const struct hfk_module_reader hfk_reader_scheduler;
extern const struct hfk_module_reader hfk_reader_rdma, hfk_reader_uvm;
extern const struct hfk_module_reader hfk_reader_amdgpu, hfk_reader_kfd, hfk_reader_nouveau;
extern const struct hfk_module_reader hfk_reader_i915, hfk_reader_xe, hfk_reader_xe_rebind;

int hfk_readers_sort_fence(struct hfk_model *model, const struct hfk_event *event,
			   struct hfk_ring **ring);
int hfk_readers_observe(struct hfk_model *model, struct hfk_event *event);
int hfk_readers_add(struct hfk_model *model, const struct hfk_event *event,
		    struct hfk_thread *thread);
/* NULL before the reader's first event. */
void *hfk_reader_state(const struct hfk_model *model, const struct hfk_module_reader *reader);
void hfk_readers_forget(struct hfk_model *model);
void hfk_readers_release(struct hfk_model *model);

/* A sentence for the blind spots. Repeats count once. */
void hfk_note_gap(struct hfk_model *model, const char *format, ...) __printf(2, 3);
/* Reads a field that the rule cannot do without. If it is absent, that is noted as a gap. */
bool hfk_needed_number(const struct hfk_module_report *report, const char *name, u64 *number);

#endif
