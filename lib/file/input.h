/* SPDX-License-Identifier: LGPL-2.1 */
/* A saved capture of any kind, as one stream of events in time order. */
#ifndef HFK_FILE_INPUT_H
#define HFK_FILE_INPUT_H

#include "event/capture.h"
#include "file/hfk/merged.h"

#define HFK_PROGRESS_EVENTS 16384

/* Of a capture's part that is asked for, this much on either side is read too. */
#define HFK_MARGIN_EVENTS 500000
#define HFK_MARGIN_NS (2 * NS_PER_S)

struct hfk_input;

struct hfk_input_kind {
	bool (*recognises)(const u8 *start, size_t length);
	int (*open)(struct hfk_input *input);
	int (*next)(struct hfk_input *input, struct hfk_event *event);
	void (*close)(struct hfk_input *input); /* also after a failed open */
};

struct hfk_input {
	const struct hfk_input_kind *kind;
	int fd;
	off_t start; /* in @fd, or -1 for a pipe */
	struct hfk_stream stream;
	struct hfk_capture *capture;
	struct hfk_merged *merged; /* or NULL */
	const struct hfk_member *member; /* the host to read next; hosts must come in order */
	u64 from_ns; /* the events long before may be skipped; set it before the first event */
	struct hfk_profiler_files *with; /* this and the next may be set before the beginning */
	struct hfk_device_listener devices;
	void *state; /* the kind's */
};

extern const struct hfk_input_kind hfk_capture_file, hfk_trace_dat, hfk_profiler_input,
	hfk_trace_text;

/* Recognises the kind of file by its content. Reading fills in @capture, which must be zeroed. */
int hfk_input_open(struct hfk_input *input, int fd, const char *name, struct hfk_capture *capture);
/*
 * The steps of hfk_input_open(), for a caller that accepts merged captures. After the start, the
 * caller sets input->member to each host in turn, and begins. A started input must be closed.
 */
int hfk_input_start(struct hfk_input *input, int fd, const char *name);
/* Shows the first bytes. Fails for an empty file, and for one that must be converted first. */
ssize_t hfk_input_peek(struct hfk_input *input, const u8 **start);
int hfk_input_begin(struct hfk_input *input, struct hfk_capture *capture);
void hfk_input_end(struct hfk_input *input);
void hfk_input_close(struct hfk_input *input);
void hfk_input_tell_progress(const struct hfk_input *input);

/* 1 for an event, 0 at the end, -1 on failure. */
static inline int hfk_input_next(struct hfk_input *input, struct hfk_event *event)
{
	int result = input->kind->next(input, event);

	if (result > 0)
		hfk_capture_count(input->capture, event);
	if (unlikely(input->capture->events % HFK_PROGRESS_EVENTS == HFK_PROGRESS_EVENTS - 1))
		hfk_input_tell_progress(input);
	return result;
}

#endif
