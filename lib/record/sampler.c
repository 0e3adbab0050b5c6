// SPDX-License-Identifier: LGPL-2.1
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <traceevent/event-parse.h>

#include "base/recent.h"
#include "record/python/frames.h"
#include "record/sample_rings.h"
#include "record/sampler.h"
#include "elf/unwind.h"

#define MAX_THREADS 65536
#define MAX_STACKS 32768
/* Code that lies further past a symbol was loaded after the list was read. */
#define LONGEST_FUNCTION (64 << 10)

struct python_sample {
	u32 tid;
	struct hfk_note *frames; /* or NULL */
};

struct hfk_sampler {
	const struct hfk_backend_kind *backend;
	void *state;
	u32 hz;
	struct hfk_sample_rings *rings;
	struct tep_handle *kernel_symbols;
	struct hfk_unwinder *unwinder;
	struct hfk_recent watched; /* tasks, by the recorder's tid */
	struct hfk_recent stacks; /* by their text, so that a chunk spells each out once */
	struct hfk_map python; /* by CPU, the frames that hfkmod has taken for its next sample */
	u64 pass_end;
	u64 latest;
	struct hfk_event ahead; /* the backend's next event, held back for earlier samples */
	int ahead_result;
	bool is_ahead;
	struct hfk_stack_text text;
};

/* Without the list, or with its addresses hidden, the kernel's frames have no names. */
static void read_kernel_symbols(struct tep_handle *symbols)
{
	FILE *list = fopen("/proc/kallsyms", "re");
	char address[24], name[512];

	if (!list)
		return;
	while (fscanf(list, "%23s %*c %511s%*[^\n]", address, name) == 2)
		if (address[strspn(address, "0")] && name[0] != '$')
			tep_register_function(symbols, name, strtoull(address, NULL, 16), NULL);
	fclose(list);
	/* The first search sorts the symbols, so make it before the recording begins. */
	tep_find_function(symbols, 1);
}

struct hfk_sampler *hfk_sampler_new(u32 hz)
{
	struct hfk_sampler *sampler;

	if (hz > HFK_MAX_SAMPLE_HZ) {
		hfk_fail("samples are taken at most %d times a second; choose a lower rate",
			 HFK_MAX_SAMPLE_HZ);
		return NULL;
	}
	sampler = hfk_zalloc(sizeof(*sampler));
	if (!sampler)
		return NULL;
	sampler->hz = hz;
	sampler->watched = (struct hfk_recent){ .limit = MAX_THREADS, .release = hfk_put };
	sampler->stacks = (struct hfk_recent){ .limit = MAX_STACKS, .release = hfk_put };
	sampler->kernel_symbols = tep_alloc();
	if (sampler->kernel_symbols)
		sampler->unwinder = hfk_unwinder_new();
	else
		hfk_out_of_memory();
	if (!sampler->unwinder) {
		hfk_sampler_free(sampler);
		return NULL;
	}
	read_kernel_symbols(sampler->kernel_symbols);
	return sampler;
}

int hfk_sampler_start(struct hfk_sampler *sampler, const struct hfk_backend_kind *backend,
		      void *state, u64 ring_size, struct hfk_capture *capture)
{
	char hz[16];

	sampler->backend = backend;
	sampler->state = state;
	sampler->rings = hfk_sample_rings_new(NS_PER_S / sampler->hz, ring_size);
	snprintf(hz, sizeof(hz), "%u", sampler->hz);
	return sampler->rings ? hfk_capture_note(capture, HFK_FACT_SAMPLE_HZ, hz) : -1;
}

int hfk_sampler_note_process(struct hfk_sampler *sampler, pid_t pid)
{
	return hfk_unwinder_note_process(sampler->unwinder, pid);
}

int hfk_sampler_begin_pass(struct hfk_sampler *sampler, u64 time, bool last)
{
	sampler->pass_end = last ? UINT64_MAX : time;
	return hfk_sample_rings_collect(sampler->rings, last);
}

static int learn_from(struct hfk_sampler *sampler, const struct hfk_event *event)
{
	struct hfk_task *task = event->task;

	if (hfk_unwinder_note_event(sampler->unwinder, event))
		return -1;
	if (!task)
		return 0;
	if (!(event->flags & HFK_CONTEXT_WATCHED) || event->type == HFK_RECORD_EXIT) {
		hfk_put(hfk_recent_take(&sampler->watched, task->tid));
		return 0;
	}
	if (hfk_recent_get(&sampler->watched, task->tid) == task)
		return 0;
	return hfk_recent_put(&sampler->watched, task->tid, hfk_get(task));
}

static void add_kernel_frame(struct hfk_sampler *sampler, u64 address)
{
	const char *name = tep_find_function(sampler->kernel_symbols, address);

	if (!name || address - tep_find_function_address(sampler->kernel_symbols, address) >
			     LONGEST_FUNCTION)
		name = "?";
	hfk_stack_add_symbol(&sampler->text, name, strlen(name));
}

static int keep_python_frames(struct hfk_sampler *sampler, const struct hfk_event *event)
{
	struct python_sample *kept =
		hfk_map_get_or_add(&sampler->python, event->cpu, sizeof(*kept));

	if (!kept)
		return -1;
	hfk_put(kept->frames);
	*kept = (struct python_sample){ event->task->tid, hfk_get(event->sample.stack) };
	return 0;
}

static void free_python_frames(void *kept)
{
	hfk_put(((struct python_sample *)kept)->frames);
	free(kept);
}

/* A sample in the interpreter itself is one of the Python line. */
static struct hfk_note *with_python_frames(struct hfk_sampler *sampler,
					   const struct hfk_raw_sample *sample)
{
	struct python_sample *kept = hfk_map_get(&sampler->python, sample->cpu);
	const struct hfk_stack_text *text = &sampler->text;
	struct hfk_note *stack;

	if (!kept || !kept->frames || !kept->frames->text[0] || kept->tid != sample->tid)
		return hfk_note_new(text->s, text->length);
	stack = hfk_python_join(text->s, kept->frames->text, false);
	hfk_put(kept->frames);
	kept->frames = NULL;
	return stack;
}

static struct hfk_note *stack_of(struct hfk_sampler *sampler, const struct hfk_raw_sample *sample,
				 const struct hfk_task *task)
{
	struct hfk_stack_text *text = &sampler->text;
	struct hfk_note *stack, *known;
	u64 key;

	text->length = 0;
	text->s[0] = '\0';
	if (sample->kernel_address)
		add_kernel_frame(sampler, sample->kernel_address);
	if (sample->user_address && hfk_unwinder_add_code(sampler->unwinder, text, task,
							  sample->user_address, sample->time))
		return NULL;
	stack = with_python_frames(sampler, sample);
	if (!stack)
		return NULL;
	key = hfk_hash_string(0, stack->text);
	known = hfk_recent_get(&sampler->stacks, key);
	if (!known)
		return hfk_recent_put(&sampler->stacks, key, stack) ? NULL : stack;
	hfk_put(stack);
	return known;
}

/* Returns 0 for a sample of a thread that is not watched. */
static int read_sample(struct hfk_sampler *sampler, const struct hfk_raw_sample *sample,
		       struct hfk_event *event)
{
	*event = (struct hfk_event){ .time = max_u64(sample->time, sampler->latest),
				     .cpu = sample->cpu };
	if (sample->lost) {
		event->type = HFK_EVENT_SAMPLES_LOST;
		event->lost.count = sample->lost;
		event->lost.until = sample->until;
		return 1;
	}
	event->task = hfk_recent_get(&sampler->watched, sample->tid);
	if (!event->task)
		return 0;
	event->type = HFK_EVENT_SAMPLE;
	event->flags = HFK_CONTEXT_WATCHED;
	event->sample.ns = NS_PER_S / sampler->hz;
	event->sample.stack = stack_of(sampler, sample, event->task);
	return event->sample.stack ? 1 : -1;
}

static int next_of_either(struct hfk_sampler *sampler, struct hfk_event *event)
{
	const struct hfk_raw_sample *sample;
	int result;

	if (!sampler->is_ahead)
		sampler->ahead_result = sampler->backend->next(sampler->state, &sampler->ahead);
	if (sampler->ahead_result < 0)
		return -1;
	sampler->is_ahead = true;
	while ((sample = hfk_sample_rings_next(sampler->rings, sampler->ahead_result ?
								       sampler->ahead.time :
								       sampler->pass_end))) {
		result = read_sample(sampler, sample, event);
		if (result)
			return result;
	}
	sampler->is_ahead = false;
	if (!sampler->ahead_result)
		return 0;
	*event = sampler->ahead;
	sampler->latest = event->time;
	return event->type == HFK_EVENT_SAMPLE ? 1 : learn_from(sampler, event) ?: 1;
}

/* A sample from the backend stands for no time, and has only Python frames. */
int hfk_sampler_next(struct hfk_sampler *sampler, struct hfk_event *event)
{
	int result;

	while ((result = next_of_either(sampler, event)) > 0 && event->type == HFK_EVENT_SAMPLE &&
	       !event->sample.ns)
		if (keep_python_frames(sampler, event))
			return -1;
	return result;
}

void hfk_sampler_free(struct hfk_sampler *sampler)
{
	if (!sampler)
		return;
	hfk_sample_rings_free(sampler->rings);
	tep_free(sampler->kernel_symbols);
	hfk_unwinder_free(sampler->unwinder);
	hfk_recent_clear(&sampler->watched);
	hfk_recent_clear(&sampler->stacks);
	hfk_map_clear(&sampler->python, free_python_frames);
	free(sampler);
}
