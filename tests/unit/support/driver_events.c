// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "driver_events.h"

#define MAX_FIELDS 8
#define HARDWARE_CONTEXTS 1000

struct record {
	struct hfk_name head;
	u64 values[MAX_FIELDS];
};

void tells(enum actor actor, double at, u32 ioctl, const char *event, const char *fields, ...)
{
	struct record *record = keep_name(hfk_name_new(0, sizeof(*record)));
	char list[256], text[1024], *rest = list, *field;
	FILE *out = fmemopen(text, sizeof(text), "w");
	va_list arguments;
	size_t i;

	va_start(arguments, fields);
	vsnprintf(list, sizeof(list), fields, arguments);
	va_end(arguments);
	fprintf(out, "name: %s\nID: 1\nformat:\n", event);
	fputs("\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n", out);
	for (i = 0; (field = strsep(&rest, " ")); i++) {
		const char *name = strsep(&field, "=");
		size_t offset = offsetof(struct record, values) + i * sizeof(u64);

		assert_true(i < MAX_FIELDS);
		assert_non_null(field);
		if (isalpha((unsigned char)*field)) {
			fprintf(out, "\tfield:char %s[8];", name);
			snprintf((char *)&record->values[i], sizeof(u64), "%s", field);
		} else {
			fprintf(out, "\tfield:u64 %s;", name);
			record->values[i] = strtoull(field, NULL, 0);
		}
		fprintf(out, "\toffset:%zu;\tsize:8;\tsigned:0;\n", offset);
	}
	fputs("\nprint fmt: \"\"\n", out);
	fclose(out);
	happens(actor, HFK_RECORD_MODULE, at)->module =
		(struct hfk_module_event){ keep_name(hfk_note_new(text, sizeof(text))),
					   (const u8 *)record, sizeof(*record), ioctl };
}

struct ring_job first_job(const char *driver, const char *ring, u64 context)
{
	struct ring_job job = { context, 1, NULL };

	assert_false(hfk_capture_note(&scene.capture, HFK_FACT_SOURCES, "fences modules"));
	use_ring(driver, ring);
	job.hardware = scene.ring;
	use_ring("drm_sched", ring);
	return job;
}

struct hfk_fence_event *finished_fence(struct ring_job job, enum actor actor, u8 type, double at)
{
	struct hfk_fence_event *event = fence(actor, type, at, job.seqno);

	event->id = job.context << 32 | job.seqno;
	event->context = job.context;
	return event;
}

static struct hfk_fence_event *other_fence(struct ring_job job, s64 offset, enum actor actor,
					   u8 type, double at)
{
	job.context += offset;
	return finished_fence(job, actor, type, at);
}

static void scheduler_tells(struct ring_job job, enum actor actor, double at, u32 ioctl,
			    const char *event)
{
	tells(actor, at, ioctl, event, "fence_context=%" PRIu64 " fence_seqno=%" PRIu64,
	      job.context, job.seqno);
}

void arm_job(struct ring_job job, enum actor actor, double at, u32 ioctl)
{
	use_ring("drm_sched", job.hardware->name);
	other_fence(job, -1, actor, HFK_RECORD_FENCE_INIT, at)->ioctl = ioctl;
	finished_fence(job, actor, HFK_RECORD_FENCE_INIT, at)->ioctl = ioctl;
}

void push_job(struct ring_job job, enum actor actor, double at, u32 ioctl)
{
	scheduler_tells(job, actor, at, ioctl, "drm_sched_job_queue");
}

void add_dependency(struct ring_job job, struct ring_job on, double at)
{
	tells(KWORKER, at, 0, "drm_sched_job_add_dep",
	      "fence_context=%" PRIu64 " fence_seqno=%" PRIu64 " ctx=%" PRIu64 " seqno=%" PRIu64,
	      job.context, job.seqno, on.context, on.seqno);
}

void run_job(struct ring_job job, double run, double done, unsigned int fences)
{
	s64 offset;

	scheduler_tells(job, KWORKER, run, 0, "drm_sched_job_run");
	for (offset = (s64)fences * HARDWARE_CONTEXTS; offset; offset -= HARDWARE_CONTEXTS) {
		other_fence(job, offset, KWORKER, HFK_RECORD_FENCE_INIT, run)->timeline =
			job.hardware;
		other_fence(job, offset, IRQ, HFK_RECORD_FENCE_SIGNAL, done);
	}
	other_fence(job, -1, KWORKER, HFK_RECORD_FENCE_SIGNAL, run);
	scheduler_tells(job, IRQ, done, 0, "drm_sched_job_done");
	finished_fence(job, IRQ, HFK_RECORD_FENCE_SIGNAL, done);
}

size_t ring_index(const char *driver, const char *ring)
{
	size_t i;

	for (i = 0; i < count_at("/rings"); i++)
		if (!strcmp(string_at("/rings/%zu/driver", i), driver) &&
		    !strcmp(string_at("/rings/%zu/ring", i), ring))
			return i;
	fail_msg("no ring %s of %s in %s", ring, driver, scene.text);
	return 0;
}
