// SPDX-License-Identifier: GPL-2.0
#include "devices.h"

#define SCHEDULED_ID(seqno) (0x5c0000 + (seqno))
#define FINISHED_ID(seqno) (0xf10000 + (seqno))
#define HARDWARE_ID(seqno) (0x4a0000 + (seqno))
#define HARDWARE_CONTEXT 90

/* One layout for all events. Each generation's formats name only their own fields. */
struct record {
	struct hfk_name head;
	u64 fence, id, context, seqno, on_context, on_seqno;
	char ring[HFK_FENCE_NAME_SIZE], device[8];
};

enum kind {
	QUEUE,
	RUN,
	DONE,
	DEPENDENCY,
	KINDS
};

static struct hfk_note *formats[KINDS];
static struct hfk_timeline *hardware;

#define FIELD(declaration, member)                                                    \
	fprintf(out, "\tfield:%s;\toffset:%zu;\tsize:%zu;\tsigned:0;\n", declaration, \
		offsetof(struct record, member), sizeof(((struct record *)0)->member))

static struct hfk_note *make_format(enum generation generation, enum kind kind)
{
	static const char *const names[][KINDS] = {
		{ "drm_sched_job", "drm_run_job", "drm_sched_process_job",
		  "drm_sched_job_wait_dep" },
		{ "drm_sched_job_queue", "drm_sched_job_run", "drm_sched_job_done",
		  "drm_sched_job_add_dep" },
	};
	char text[1024];
	FILE *out = fmemopen(text, sizeof(text), "w");

	fprintf(out, "name: %s\nID: %d\nformat:\n", names[generation][kind], 900 + kind);
	fputs("\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n", out);
	if (generation == NEW_NAMES) {
		FIELD("u64 fence_context", context);
		FIELD("u64 fence_seqno", seqno);
		FIELD("char dev[8]", device);
	} else {
		FIELD("struct dma_fence * fence", fence);
		FIELD("uint64_t id", id);
		FIELD("char name[32]", ring);
	}
	if (kind == DEPENDENCY) {
		FIELD("u64 ctx", on_context);
		FIELD("u64 seqno", on_seqno);
	}
	fputs("\nprint fmt: \"\"\n", out);
	fclose(out);
	return keep_name(hfk_note_new(text, sizeof(text)));
}

void use_scheduler(enum generation generation)
{
	int kind;

	assert_false(hfk_capture_note(&scene.capture, HFK_FACT_SOURCES, "fences modules"));
	for (kind = 0; kind < KINDS; kind++)
		formats[kind] = make_format(generation, kind);
	use_ring("msm", "engine");
	hardware = scene.ring;
	use_ring("drm_sched", "gfx");
}

static struct record *tell(enum actor actor, enum kind kind, double at, u64 seqno)
{
	struct record *record = keep_name(hfk_name_new(0, sizeof(*record)));

	record->fence = kind == DEPENDENCY ? 0 : FINISHED_ID(seqno);
	record->id = seqno;
	record->context = FINISHED_CONTEXT;
	record->seqno = seqno;
	memcpy(record->ring, scene.ring->name, sizeof(record->ring));
	strcpy(record->device, "card0");
	happens(actor, HFK_RECORD_MODULE, at)->module =
		(struct hfk_module_event){ formats[kind], (const u8 *)record, sizeof(*record), 0 };
	return record;
}

static struct hfk_fence_event *part(enum actor actor, u8 type, double at, u64 id, u64 context,
				    u64 seqno)
{
	struct hfk_fence_event *event = fence(actor, type, at, seqno);

	event->id = id;
	event->context = context;
	return event;
}

void arms(enum actor actor, double at, u64 seqno)
{
	part(actor, HFK_RECORD_FENCE_INIT, at, SCHEDULED_ID(seqno), FINISHED_CONTEXT - 1, seqno);
	part(actor, HFK_RECORD_FENCE_INIT, at, FINISHED_ID(seqno), FINISHED_CONTEXT, seqno);
}

void queues(enum actor actor, double at, u64 seqno)
{
	arms(actor, at, seqno);
	tell(actor, QUEUE, at, seqno);
}

void depends(double at, u64 seqno, u64 on_context, u64 on_seqno)
{
	struct record *record = tell(KWORKER, DEPENDENCY, at, seqno);

	record->on_context = on_context;
	record->on_seqno = on_seqno;
}

void hands_over(double at, u64 seqno)
{
	tell(KWORKER, RUN, at, seqno);
}

void runs(double at, u64 seqno)
{
	hands_over(at, seqno);
	part(KWORKER, HFK_RECORD_FENCE_INIT, at, HARDWARE_ID(seqno), HARDWARE_CONTEXT, seqno)
		->timeline = hardware;
	part(KWORKER, HFK_RECORD_FENCE_SIGNAL, at, SCHEDULED_ID(seqno), FINISHED_CONTEXT - 1,
	     seqno);
}

void completes(double at, u64 seqno)
{
	part(IRQ, HFK_RECORD_FENCE_SIGNAL, at, HARDWARE_ID(seqno), HARDWARE_CONTEXT, seqno);
	tell(IRQ, DONE, at, seqno);
	part(IRQ, HFK_RECORD_FENCE_SIGNAL, at, FINISHED_ID(seqno), FINISHED_CONTEXT, seqno);
}

void scheduled_job(enum actor actor, double submit, double run, double done, u64 seqno)
{
	queues(actor, submit, seqno);
	runs(run, seqno);
	completes(done, seqno);
}

void kills(double at, u64 seqno)
{
	part(KWORKER, HFK_RECORD_FENCE_SIGNAL, at, SCHEDULED_ID(seqno), FINISHED_CONTEXT - 1,
	     seqno);
	part(KWORKER, HFK_RECORD_FENCE_SIGNAL, at, FINISHED_ID(seqno), FINISHED_CONTEXT, seqno);
}

void begins_worker_pin(enum actor worker, double at, enum actor owner, enum buffer buffer)
{
	struct hfk_event *event = happens(worker, HFK_RECORD_SERVICE, at);

	event->target = scene.tasks[owner];
	event->served = scene.buffers[buffer];
}

void serves(enum actor owner, double begin, double end, enum buffer buffer)
{
	begins_worker_pin(KWORKER, begin, owner, buffer);
	faults_in(KWORKER, begin, end, HFK_CAUSE_SWAP_IN, buffer)->via = HFK_VIA_HMM;
	calls(KWORKER, begin, end, HFK_CAUSE_PINNING)->via = HFK_VIA_HMM;
	scene.paging_ns += AT(end) - AT(begin);
}

void invalidates(enum actor actor, double begin, double end, enum actor owner, u8 reason, u64 work)
{
	calls(actor, begin, end, HFK_CAUSE_INVALIDATION)->detail = reason;
	scene.events[scene.count - 1].owner_pid = scene.tasks[owner]->host_pid;
	scene.events[scene.count - 1].work = work;
}

void ends_work(double at, u64 work)
{
	happens(KWORKER, HFK_RECORD_WORK_DONE, at)->work = work;
}

void synchronises(enum actor actor, double begin, double end)
{
	static const char name[] = "cuda cuCtxSynchronize";

	happens(actor, HFK_RECORD_CALL, begin)->call =
		(struct hfk_call_event){ .name = keep_name(hfk_note_new(name, sizeof(name))),
					 .bytes = HFK_UNKNOWN,
					 .kind = HFK_CALL_SYNCHRONISE_ALL };
	happens(actor, HFK_RECORD_RETURN, end)->call.bytes = HFK_UNKNOWN;
}
