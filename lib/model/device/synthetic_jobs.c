// SPDX-License-Identifier: LGPL-2.1
/* Begins, extends and ends the jobs that stand for a device's paging while no job is in flight. */
#include "model/device/synthetic_jobs.h"
#include "model/jobs.h"

/*
 * A synthetic job ends after this long without paging, or once it has grown too long to be useful.
 */
#define IDLE_GAP_NS (10 * NS_PER_MS)
#define LONGEST_JOB_NS (60 * NS_PER_S)

bool hfk_has_job_for(const struct hfk_process *process, const struct hfk_fault_burst *burst)
{
	const struct hfk_job *job;

	if (!burst->without_fences)
		return process->in_flight;
	TAILQ_FOREACH(job, &process->jobs, process_link)
		if (!job->done && hfk_may_wait_for(job, burst))
			return true;
	return false;
}

/* NULL if the process has faults served by more drivers than it has slots. */
static struct hfk_synthetic_slot *slot_of(struct hfk_process *process,
					  const struct hfk_fault_handler *handler)
{
	struct hfk_synthetic_slot *slot;

	for (slot = process->synthetic_slots;
	     slot < process->synthetic_slots + ARRAY_SIZE(process->synthetic_slots); slot++) {
		if (!slot->job && !slot->until)
			slot->handler = handler;
		if (slot->handler == handler)
			return slot;
	}
	return NULL;
}

static int find_engine(struct hfk_model *model, const struct hfk_fault_handler *handler,
		       struct hfk_engine **engine)
{
	int result = hfk_model_find_named_engine(
		model, handler ? handler->driver : HFK_SYNTHETIC_DRIVER, "paging", "", engine);

	/* Whatever the driver's name, no work of the device shows on this engine. */
	if (!result && *engine)
		(*engine)->rules = hfk_fence_rules_find(HFK_SYNTHETIC_DRIVER, "");
	return result;
}

static int begin_job(struct hfk_model *model, struct hfk_process *process,
		     struct hfk_synthetic_slot *slot)
{
	struct hfk_engine *engine;
	struct hfk_job *job;

	if (find_engine(model, slot->handler, &engine))
		return -1;
	if (!engine)
		return 0;
	job = hfk_zalloc(sizeof(*job));
	if (!job)
		return -1;
	job->synthetic = true;
	job->handler = slot->handler;
	job->engine = engine;
	job->seqno = ++model->synthetic_jobs.count;
	job->task = hfk_get(process->task);
	job->submit = max_u64(model->now, 1);
	job->submitting_process = hfk_process_hold(process);
	hfk_job_join_process(job, process);
	TAILQ_INSERT_TAIL(&model->synthetic_jobs.open, job, link);
	slot->job = job;
	return 0;
}

static void postpone(struct hfk_model *model, struct hfk_job *job, u64 time)
{
	job->due = time + IDLE_GAP_NS;
	TAILQ_REMOVE(&model->synthetic_jobs.open, job, link);
	TAILQ_INSERT_TAIL(&model->synthetic_jobs.open, job, link);
}

int hfk_synthetic_job_extend(struct hfk_model *model, struct hfk_process *process,
			     const struct hfk_fault_burst *burst)
{
	struct hfk_synthetic_slot *slot = slot_of(process, burst->handler);
	struct hfk_job *job;

	if (slot && !slot->job && begin_job(model, process, slot))
		return -1;
	job = slot ? slot->job : NULL;
	if (!job) {
		model->dropped_jobs++;
		return 0;
	}
	job->submit = min_u64(job->submit, max_u64(max_u64(burst->begin, slot->until), 1));
	job->done = max_u64(model->now, job->submit);
	postpone(model, job, model->now);
	return 0;
}

int hfk_synthetic_jobs_end(struct hfk_model *model, u64 time)
{
	struct hfk_job *job;
	int result = 0;

	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): TAILQ_REMOVE moves the head on */
	while ((job = TAILQ_FIRST(&model->synthetic_jobs.open)) && job->due < time) {
		const struct hfk_device_paging *device = &job->process->device_paging;

		if ((device->serving || device->stopped) && time - job->submit < LONGEST_JOB_NS) {
			postpone(model, job, time);
			continue;
		}
		*slot_of(job->process, job->handler) =
			(struct hfk_synthetic_slot){ .handler = job->handler, .until = job->done };
		TAILQ_REMOVE(&model->synthetic_jobs.open, job, link);
		result |= hfk_job_end(model, job, job->done);
	}
	return result;
}
