// SPDX-License-Identifier: GPL-2.0
/* What the programs in a generated capture do. The same arguments give the same events. */
#include <stdio.h>
#include <string.h>

#include "captures.h"

#define PAGE UINT64_C(4096)
#define BUFFER_SIZE (UINT64_C(1) << 30)
#define PROCESSES 2
#define RINGS 2
#define SUBMIT_IOCTL 0xc0186444
#define HARDWARE_CONTEXT 2
#define FIRST_CONTEXT 100

#define JOB_FORMAT(name, id)                                                               \
	FORMAT(name, id,                                                                   \
	       FIELD("__data_loc char[] name", 8, 4) FIELD("__data_loc char[] dev", 12, 4) \
		       FIELD("u64 fence_context", 16, 8) FIELD("u64 fence_seqno", 24, 8)   \
			       FIELD("u64 client_id", 32, 8),                              \
	       "\"dev=%s, fence=%llu:%llu, ring=%s, client_id:%llu\", __get_str(dev), "    \
	       "REC->fence_context, REC->fence_seqno, __get_str(name), REC->client_id")

const char *const scheduler_formats[] = {
	JOB_FORMAT("drm_sched_job_queue", 100),
	JOB_FORMAT("drm_sched_job_run", 101),
	FORMAT("drm_sched_job_done", 102,
	       FIELD("u64 fence_context", 16, 8) FIELD("u64 fence_seqno", 24, 8),
	       "\"fence=%llu:%llu signaled\", REC->fence_context, REC->fence_seqno"),
};

struct buffer {
	struct hfk_mapping *mapping;
	u64 touched;
};

/* A thread that submits, and one that loads its data. */
struct pair {
	struct hfk_task *submitter, *loader;
	struct buffer staging, file;
	u64 seqno;
	unsigned int phase;
};

struct job {
	struct pair *pair;
	u64 seqno;
	u64 number; /* among all jobs */
};

static struct plan plan;
static struct pair *pairs;
static struct job *flying;
static u64 now = START_TIME, submitted;
static struct hfk_task *worker;
static struct hfk_timeline *scheduled[RINGS], *hardware[RINGS], *vgem;
static struct hfk_note *formats[SCHEDULER_EVENTS];

static u32 below(u32 limit)
{
	static u64 draws;

	draws = hfk_hash_number(draws, 0);
	return (draws >> 32) * limit >> 32;
}

static void *made(void *object)
{
	must(object);
	return object;
}

static struct hfk_task *new_task(u32 tid, u32 pid, const char *name)
{
	struct hfk_task *task = made(hfk_name_new(HFK_RECORD_TASK, sizeof(*task)));

	task->start_time = tid;
	task->host_tid = tid;
	task->tid = tid;
	task->host_pid = pid;
	task->pid = pid;
	task->inner_pid = pid;
	snprintf(task->comm, sizeof(task->comm), "%s", name);
	strcpy(task->process_comm, "app");
	return task;
}

static struct hfk_mapping *new_mapping(const struct hfk_task *task, const char *name, u32 mode)
{
	struct hfk_mapping *mapping = made(hfk_mapping_new(name, strlen(name)));

	mapping->start = 0x700000000000 + task->tid * BUFFER_SIZE;
	mapping->end = mapping->start + BUFFER_SIZE;
	mapping->mode = HFK_MAPPING_READ | mode;
	mapping->owner_pid = task->pid;
	return mapping;
}

static void begin(const struct plan *wanted)
{
	static const char *const rings[RINGS] = { "gfx", "compute" };
	u32 i;

	plan = *wanted;
	pairs = made(hfk_zalloc(plan.threads / 2 * sizeof(*pairs)));
	flying = made(hfk_zalloc(plan.in_flight * sizeof(*flying)));
	for (i = 0; i < plan.threads / 2; i++) {
		u32 tid = 1000 + 2 * i, pid = 1000 + 2 * (i / RINGS % PROCESSES);
		struct pair *pair = &pairs[i];

		pair->submitter = new_task(tid, pid, "app");
		pair->loader = new_task(tid + 1, pid, "loader");
		pair->staging.mapping = new_mapping(pair->submitter, "[anon]", HFK_MAPPING_WRITE);
		pair->file.mapping = new_mapping(pair->loader, "/data/shard.bin", HFK_MAPPING_FILE);
	}
	worker = new_task(50, 50, "kworker/u8:0");
	vgem = made(hfk_timeline_new("vgem", "unbound"));
	for (i = 0; i < RINGS; i++) {
		scheduled[i] = made(hfk_timeline_new("drm_sched", rings[i]));
		hardware[i] = made(hfk_timeline_new("gpu", rings[i]));
	}
	for (i = 0; i < SCHEDULER_EVENTS; i++)
		formats[i] = made(hfk_note_new(scheduler_formats[i], HFK_MAX_NOTE));
}

/* The next event, a little later. @task is NULL for an interrupt. */
static struct hfk_event next(struct hfk_task *task, u8 type)
{
	struct hfk_event event = { .type = type, .task = task, .flags = HFK_CONTEXT_INTERRUPT };

	now += 500 + below(2000);
	event.time = now;
	if (task) {
		event.cpu = task->tid % CPUS;
		event.flags = task == worker ? HFK_CONTEXT_KERNEL : HFK_CONTEXT_WATCHED;
	}
	return event;
}

static void happens(struct hfk_task *task, u8 type)
{
	struct hfk_event event = next(task, type);

	emit(&event);
}

static void wakes(struct hfk_task *waker, struct hfk_task *sleeper)
{
	struct hfk_event event = next(waker, HFK_RECORD_WAKE);

	event.target = sleeper;
	emit(&event);
}

static void hands_over(struct hfk_task *from, struct hfk_task *to)
{
	wakes(from, to);
	happens(from, HFK_RECORD_SLEEP);
	happens(to, HFK_RECORD_RUN);
}

/* Each buffer is gone through in order, again and again. */
static void faults(struct hfk_task *task, struct buffer *buffer, u8 cause, u32 count)
{
	struct hfk_mapping *mapping = buffer->mapping;
	bool is_major = cause == HFK_CAUSE_SWAP_IN || cause == HFK_CAUSE_FILE_READ;
	u64 start = now + 200;
	struct hfk_event event;

	if (is_major) {
		happens(task, HFK_RECORD_BLOCK);
		now += below(1500 * NS_PER_US);
		wakes(NULL, task);
		happens(task, HFK_RECORD_RUN);
	}
	now += count * UINT64_C(700);
	event = next(task, HFK_RECORD_PAGING);
	event.paging = (struct hfk_paging){
		.mapping = mapping,
		.begin = start,
		.end = now,
		.ns = now - start - (count - 1) * UINT64_C(200),
		.address = mapping->start + buffer->touched % (BUFFER_SIZE / 2),
		.length = count * PAGE,
		.faults = count,
		.major = is_major,
		.cause = cause,
	};
	buffer->touched += count * PAGE;
	emit(&event);
}

static void fence(struct hfk_task *task, u8 type, struct hfk_fence_event numbers)
{
	struct hfk_event event = next(task, type);

	event.fence = numbers;
	if (type == HFK_RECORD_FENCE_INIT && task != worker)
		event.fence.ioctl = SUBMIT_IOCTL;
	emit(&event);
}

enum part {
	SCHEDULED,
	FINISHED,
	HARDWARE,
	PARTS
};

/* As in a slab, a fence takes the address of one that has just been freed. */
static struct hfk_fence_event fence_of(const struct job *job, enum part part)
{
	u64 pair = job->pair - pairs, ring = pair % RINGS;

	return (struct hfk_fence_event){
		.id = hfk_hash_number(part, job->number % plan.in_flight),
		.context = part == HARDWARE ? HARDWARE_CONTEXT + ring :
					      FIRST_CONTEXT + 2 * pair + part,
		.seqno = part == HARDWARE ? job->number + 1 : job->seqno,
		.timeline = part == HARDWARE ? hardware[ring] : scheduled[ring],
	};
}

static void tells(struct hfk_task *task, enum scheduler_event kind, const struct job *job)
{
	const u32 strings = offsetof(struct scheduler_record, strings);
	struct hfk_fence_event finished = fence_of(job, FINISHED);
	struct hfk_event event = next(task, HFK_RECORD_MODULE);
	struct scheduler_record record = {
		.common.type = FIRST_SCHEDULER_ID + kind,
		.device = 13 << 16 | strings,
		.name = 8 << 16 | (strings + 16),
		.context = finished.context,
		.seqno = finished.seqno,
		.client = job->pair->submitter->pid,
		.strings = "0000:03:00.0",
	};

	memcpy(record.strings + 16, finished.timeline->name, 8);
	event.module =
		(struct hfk_module_event){ formats[kind], (const u8 *)&record, sizeof(record), 0 };
	emit(&event);
}

static void completes(const struct job *job)
{
	int part;

	fence(NULL, HFK_RECORD_FENCE_SIGNAL, fence_of(job, HARDWARE));
	tells(NULL, JOB_DONE, job);
	fence(NULL, HFK_RECORD_FENCE_SIGNAL, fence_of(job, FINISHED));
	for (part = 0; part < PARTS; part++)
		fence(worker, HFK_RECORD_FENCE_DESTROY, fence_of(job, part));
}

static void submits(struct pair *pair)
{
	struct job *job = &flying[submitted % plan.in_flight];

	if (job->pair)
		completes(job);
	*job = (struct job){ pair, ++pair->seqno, submitted++ };
	fence(pair->submitter, HFK_RECORD_FENCE_INIT, fence_of(job, SCHEDULED));
	fence(pair->submitter, HFK_RECORD_FENCE_INIT, fence_of(job, FINISHED));
	tells(pair->submitter, JOB_QUEUE, job);
	tells(worker, JOB_RUN, job);
	fence(worker, HFK_RECORD_FENCE_INIT, fence_of(job, HARDWARE));
	fence(worker, HFK_RECORD_FENCE_ENABLE, fence_of(job, HARDWARE));
	fence(worker, HFK_RECORD_FENCE_SIGNAL, fence_of(job, SCHEDULED));
}

/* Every job has paging on two threads of its path, and one in about 25 is a stall. */
static void step_mix(void)
{
	struct pair *pair = &pairs[below(plan.threads / 2)];

	switch (pair->phase++ % 8) {
	case 0:
		hands_over(pair->submitter, pair->loader);
		break;
	case 1:
	case 2:
	case 3:
		faults(pair->loader, &pair->file,
		       below(30) ? HFK_CAUSE_FILE_MAP : HFK_CAUSE_FILE_READ, 1 + below(8));
		break;
	case 4:
		hands_over(pair->loader, pair->submitter);
		break;
	case 5:
		faults(pair->submitter, &pair->staging,
		       below(50) ? HFK_CAUSE_FIRST_TOUCH : HFK_CAUSE_SWAP_IN, 1 + below(32));
		break;
	case 6:
		submits(pair);
		break;
	default:
		happens(pair->submitter, HFK_RECORD_SLEEP);
		wakes(NULL, pair->submitter);
		happens(pair->submitter, HFK_RECORD_RUN);
	}
}

static void step_fences(void)
{
	struct hfk_fence_event numbers = { hfk_hash_number(0, submitted % 4),
					   FIRST_CONTEXT + submitted, 1, .timeline = vgem };

	submitted++;
	fence(pairs->submitter, HFK_RECORD_FENCE_INIT, numbers);
	fence(pairs->submitter, HFK_RECORD_FENCE_SIGNAL, numbers);
	fence(pairs->submitter, HFK_RECORD_FENCE_DESTROY, numbers);
}

/* Its causes alternate, since the module would merge faults of one. */
static void step_faults(void)
{
	faults(pairs->submitter, &pairs->staging, HFK_CAUSE_FIRST_TOUCH, 1);
	faults(pairs->submitter, &pairs->file, HFK_CAUSE_FILE_MAP, 1);
}

static void step_ping_pong(void)
{
	hands_over(pairs->submitter, pairs->loader);
	hands_over(pairs->loader, pairs->submitter);
}

/* A short-lived process, one of 10,000 in half an hour, with one of 1,000 names and its own cgroup. */
static void step_churn(void)
{
	static u32 born;
	struct buffer buffer = { 0 };
	struct hfk_event fork = next(pairs->loader, HFK_RECORD_FORK);
	u32 i, pid = 10000 + ++born;
	struct hfk_task *task = new_task(pid, pid, "brief");

	snprintf(task->process_comm, sizeof(task->process_comm), "brief-%u", born % 1000);
	snprintf(task->cgroup, sizeof(task->cgroup), "/batch/job-%u", born);
	fork.target = task;
	emit(&fork);
	happens(task, HFK_RECORD_EXEC);
	pairs->submitter = task;
	for (i = 0; i < 3 * 40; i++) {
		if (i % 4 == 0) {
			hfk_put(buffer.mapping);
			buffer.mapping = new_mapping(task, "[anon]", HFK_MAPPING_WRITE);
		}
		faults(task, &buffer, below(50) ? HFK_CAUSE_FIRST_TOUCH : HFK_CAUSE_SWAP_IN, 2);
		if (i % 40 == 39)
			submits(pairs);
	}
	happens(task, HFK_RECORD_EXIT);
	hfk_put(buffer.mapping);
	hfk_put(task);
	now = START_TIME + born * (180 * NS_PER_MS);
}

const struct shape shapes[] = {
	{ "mix", begin, step_mix },	  { "fences", begin, step_fences },
	{ "faults", begin, step_faults }, { "ping-pong", begin, step_ping_pong },
	{ "churn", begin, step_churn },	  { NULL },
};
