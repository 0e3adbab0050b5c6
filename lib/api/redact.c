// SPDX-License-Identifier: LGPL-2.1
/* Copies a capture, without the command's arguments and the names of hosts, users and folders. */
#include <stdlib.h>
#include <string.h>

#include "hfk/hfk.h"

#include "base/recent.h"
#include "file/hfk/writer.h"
#include "file/input.h"
#include "file/redaction.h"

#define REMEMBERED_NAMES 65536

/* It holds the original too, so that no other name gets that address. */
struct replacement {
	void *original;
	void *copy;
};

struct redactor {
	struct hfk_redaction redaction;
	struct hfk_recent replacements; /* by the original's address */
	struct hfk_capture capture;
	size_t facts_taken;
};

static void free_replacement(void *value)
{
	struct replacement *replacement = value;

	if (replacement) {
		hfk_put(replacement->original);
		hfk_put(replacement->copy);
	}
	free(replacement);
}

/* @field is the address of a pointer to a name, or to NULL. */
static int replace(struct redactor *redactor, void *field, bool is_stack)
{
	struct replacement *replacement;
	void *name;

	memcpy(&name, field, sizeof(name));
	if (!name)
		return 0;
	replacement = hfk_recent_get(&redactor->replacements, (uintptr_t)name);
	if (!replacement) {
		replacement = hfk_zalloc(sizeof(*replacement));
		if (!replacement)
			return -1;
		*replacement =
			(struct replacement){ hfk_get(name), hfk_redact_name(&redactor->redaction,
									     name, is_stack) };
		if (hfk_recent_put(&redactor->replacements, (uintptr_t)name, replacement) ||
		    !replacement->copy)
			return -1;
	}
	memcpy(field, &replacement->copy, sizeof(name));
	return 0;
}

static int redact_event(struct redactor *redactor, struct hfk_event *event)
{
	if (replace(redactor, &event->task, false))
		return -1;
	switch (hfk_event_types[event->type].shape) {
	case HFK_SHAPE_PAGING:
		return replace(redactor, &event->paging.mapping, false) ||
		       replace(redactor, &event->paging.stack, true) ||
		       replace(redactor, &event->paging.origin, false);
	case HFK_SHAPE_SERVICE:
		return replace(redactor, &event->target, false) ||
		       replace(redactor, &event->served, false);
	case HFK_SHAPE_TARGET:
		return replace(redactor, &event->target, false);
	case HFK_SHAPE_LIBRARY:
		return replace(redactor, &event->library.process, false);
	case HFK_SHAPE_COUNTER:
		return replace(redactor, &event->counter.of, false);
	case HFK_SHAPE_RANGE:
		return replace(redactor, &event->range.name, false);
	case HFK_SHAPE_SAMPLE:
		return replace(redactor, &event->sample.stack, true);
	case HFK_SHAPE_UNKNOWN:
	case HFK_SHAPE_LOSS:
	case HFK_SHAPE_FENCE_START:
	case HFK_SHAPE_FENCE:
	case HFK_SHAPE_THREAD:
	case HFK_SHAPE_WORK:
	case HFK_SHAPE_MODULE:
	case HFK_SHAPE_CALL:
	case HFK_SHAPE_RETURN:
	case HFK_SHAPE_SAMPLE_LOSS:
		break;
	}
	return 0;
}

static int take_facts(struct redactor *redactor, const struct hfk_capture *from)
{
	while (redactor->facts_taken < from->fact_count)
		if (hfk_redact_fact(&redactor->redaction, from, redactor->facts_taken++,
				    &redactor->capture))
			return -1;
	return 0;
}

/* The copy is whole, so what its original lacked has to be said. */
static int finish(struct redactor *redactor, struct hfk_capture_writer *writer,
		  const struct hfk_capture *from)
{
	if (take_facts(redactor, from) ||
	    ((from->damaged_chunks || from->truncated || from->unreadable) &&
	     hfk_capture_note(&redactor->capture, HFK_FACT_UNSEEN "original",
			      "This is a copy of a capture that was cut off or damaged.")))
		return -1;
	return hfk_capture_writer_add_facts(writer, &redactor->capture) ?:
		       hfk_capture_writer_finish(writer, from->end);
}

static int copy_events(struct redactor *redactor, struct hfk_input *input, int output_fd)
{
	struct hfk_capture_writer *writer;
	struct hfk_event event;
	int result = hfk_input_next(input, &event);

	/* The facts precede the first event. The writer's clock pairs are not the capture's. */
	redactor->capture.begin = input->capture->begin;
	if (result < 0 || take_facts(redactor, input->capture) ||
	    hfk_capture_note(&redactor->capture, HFK_FACT_REPLAYED, "1") ||
	    hfk_capture_note(&redactor->capture, HFK_FACT_REDACTED, "1"))
		return -1;
	writer = hfk_capture_writer_new(output_fd, &redactor->capture);
	if (!writer)
		return -1;
	while (result > 0)
		result = take_facts(redactor, input->capture) ||
					 hfk_capture_writer_add_facts(writer, &redactor->capture) ||
					 redact_event(redactor, &event) ||
					 hfk_capture_writer_add(writer, &event) ?
				 -1 :
				 hfk_input_next(input, &event);
	result = result ?: finish(redactor, writer, input->capture);
	hfk_capture_writer_free(writer);
	return result;
}

int hfk_redact(int fd, const char *name, int output_fd)
{
	struct redactor redactor = { .replacements = { .limit = REMEMBERED_NAMES,
						       .release = free_replacement } };
	struct hfk_capture capture = { 0 };
	struct hfk_input input;
	int result = hfk_input_open(&input, fd, name, &capture);

	if (!result) {
		result = copy_events(&redactor, &input, output_fd);
		hfk_input_close(&input);
	}
	hfk_recent_clear(&redactor.replacements);
	hfk_redaction_release(&redactor.redaction);
	hfk_capture_release(&redactor.capture);
	hfk_capture_release(&capture);
	return result;
}
