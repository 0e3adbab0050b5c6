// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hfk/hfk.h"

#include "file/filters.h"
#include "file/input.h"

#define RECOGNITION_SIZE 512
#define MAX_FILTERS 3

/* All else is taken for text, which has no signature. */
static const struct hfk_input_kind *const kinds[] = {
	&hfk_capture_file,
	&hfk_trace_dat,
	&hfk_profiler_input,
};

static const struct {
	size_t offset;
	const char *signature;
	const char *message;
} unsupported[] = {
	{ 0, "PERFILE2",
	  "is a perf.data file; convert it with 'perf script --ns -i FILE | hfkread report -'" },
	{ 0, "NVIDIA Tegra Profiler Report",
	  "is a report of Nsight Systems; export it with 'nsys export --type sqlite FILE', and give the .sqlite" },
	{ 0, "PK\3\4", "is a zip archive; unpack it, or use 'unzip -p FILE | hfkread report -'" },
	{ 0, "\3757zXZ", "is compressed with xz; use 'xzcat FILE | hfkread report -'" },
	{ 0, "BZh9", "is compressed with bzip2; use 'bzcat FILE | hfkread report -'" },
	{ 257, "ustar", "is a tar archive; unpack it, or use 'tar -xOf FILE | hfkread report -'" },
};

/* A trace.dat is not read in order, so its position gives no percentage. */
void hfk_input_tell_progress(const struct hfk_input *input)
{
	if (input->kind == &hfk_trace_dat)
		hfk_tell_progress(input->capture->events, HFK_PERCENT_UNKNOWN);
	else
		hfk_stream_tell_progress(&input->stream, input->capture->events);
}

static int unwrap(struct hfk_stream *stream)
{
	const struct hfk_filter *filter;
	const u8 *start;
	ssize_t length;
	int depth;

	for (depth = 0;; depth++) {
		length = hfk_stream_peek(stream, RECOGNITION_SIZE, &start);
		filter = length > 0 && depth < MAX_FILTERS ? hfk_filter_for(start, length) : NULL;
		if (!filter)
			return length < 0 ? -1 : 0;
		if (hfk_stream_filter(stream, filter))
			return -1;
	}
}

/* Its first byte is a newline, as a text's may be. But protobuf's small numbers are in no text. */
static bool is_perfetto(const u8 *start, size_t length)
{
	size_t i;

	for (i = 1; *start == '\n' && i < min_u64(length, 32); i++)
		if (start[i] && start[i] < '\t')
			return true;
	return false;
}

ssize_t hfk_input_peek(struct hfk_input *input, const u8 **start)
{
	ssize_t length = hfk_stream_peek(&input->stream, RECOGNITION_SIZE, start);
	const char *name = input->stream.name;
	size_t i, size;

	if (length < 0)
		return -1;
	if (!length)
		return hfk_fail(input->stream.is_cut ?
					"%s is cut off before its first event; copy it again" :
					"%s is empty; make a capture with 'hfkread record'",
				name);
	for (i = 0; i < ARRAY_SIZE(unsupported); i++) {
		size = strlen(unsupported[i].signature);
		if (unsupported[i].offset + size <= (size_t)length &&
		    !memcmp(*start + unsupported[i].offset, unsupported[i].signature, size))
			return hfk_fail("%s %s", name, unsupported[i].message);
	}
	if (is_perfetto(*start, length))
		return hfk_fail(
			"%s is a Perfetto trace; convert it with 'traceconv systrace FILE | hfkread report -'",
			name);
	return length;
}

static int open_kind(struct hfk_input *input)
{
	const u8 *start;
	ssize_t length = hfk_input_peek(input, &start);
	size_t i;

	if (length < 0)
		return -1;
	input->kind = &hfk_trace_text;
	for (i = 0; i < ARRAY_SIZE(kinds); i++)
		if (kinds[i]->recognises(start, length))
			input->kind = kinds[i];
	return input->kind->open(input);
}

static int next_of_nothing(struct hfk_input *input, struct hfk_event *event)
{
	(void)input;
	(void)event;
	return 0;
}

/* An unreadable capture of one host reads as empty, so that the other hosts' are still shown. */
static int open_member(struct hfk_input *input)
{
	static const struct hfk_input_kind nothing = { .next = next_of_nothing };
	struct hfk_capture *capture = input->capture;
	struct hfk_long_text spot = { "" };

	capture->lead = input->member->at;
	capture->begin = input->member->begin;
	if (hfk_merged_enter(&input->stream, input->member))
		return -1;
	input->kind = &hfk_capture_file;
	if (!input->kind->open(input))
		return 0;
	input->kind->close(input);
	input->kind = &nothing;
	capture->end = capture->begin;
	capture->truncated = true;
	hfk_append(&spot, "Nothing of its part could be read: %s.", hfk_last_error());
	return hfk_capture_note(capture, HFK_FACT_UNSEEN "0", spot.s);
}

int hfk_input_start(struct hfk_input *input, int fd, const char *name)
{
	*input = (struct hfk_input){ .fd = fd, .start = lseek(fd, 0, SEEK_CUR) };
	if (hfk_stream_open(&input->stream, fd, name))
		return -1;
	if (!unwrap(&input->stream) && !hfk_merged_read(&input->stream, &input->merged))
		return 0;
	hfk_input_close(input);
	return -1;
}

int hfk_input_begin(struct hfk_input *input, struct hfk_capture *capture)
{
	hfk_input_end(input);
	input->capture = capture;
	input->from_ns = 0;
	hfk_input_tell_progress(input);
	if (input->member)
		return open_member(input);
	if (!input->merged)
		return open_kind(input);
	return hfk_fail(
		"%s merges the captures of %s; choose one with --host, or see them side by side with 'report' or 'export --format perfetto'",
		input->stream.name, hfk_merged_names(input->merged).s);
}

int hfk_input_open(struct hfk_input *input, int fd, const char *name, struct hfk_capture *capture)
{
	if (hfk_input_start(input, fd, name))
		return -1;
	if (!hfk_input_begin(input, capture))
		return 0;
	hfk_input_close(input);
	return -1;
}

void hfk_input_end(struct hfk_input *input)
{
	if (input->kind && input->kind->close)
		input->kind->close(input);
	input->kind = NULL;
	input->state = NULL;
}

void hfk_input_close(struct hfk_input *input)
{
	hfk_input_end(input);
	hfk_stream_close(&input->stream);
	free(input->merged);
	if (input->capture)
		hfk_tell_progress(input->capture->events, HFK_READING_ENDS);
}
