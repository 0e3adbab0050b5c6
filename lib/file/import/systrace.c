// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>
#include <string.h>

#include "file/import/systrace.h"

#define OPENING "class=\"trace-data\""
#define CLOSING "</script>"
/* Other elements of that class hold JSON, or a list of processes. */
#define HEADER "# tracer:"
#define HEADER_WITHIN 256

struct page {
	bool is_in_text;
	bool had_text;
};

static void *start(void)
{
	return hfk_zalloc(sizeof(struct page));
}

/* How many of the bytes surely come before @mark. 0 at the mark, and at the end. */
static ssize_t peek_until(struct hfk_stream *source, const char *mark, const u8 **bytes)
{
	ssize_t size = (ssize_t)strlen(mark), length = hfk_stream_peek_all(source, 2 * size, bytes);
	const u8 *found = length > 0 ? memmem(*bytes, length, mark, size) : NULL;

	if (found)
		return found - *bytes;
	return length < 2 * size ? length : length - size;
}

/* 0 at the end. */
static int skip_to_text(struct hfk_stream *source)
{
	const u8 *bytes, *header = NULL;
	ssize_t length;

	while (!header) {
		while ((length = peek_until(source, OPENING, &bytes)) > 0)
			hfk_stream_skip(source, length);
		length = length ?: hfk_stream_peek(source, HEADER_WITHIN, &bytes);
		if (length <= 0)
			return (int)length;
		header = memmem(bytes, length, HEADER, strlen(HEADER));
		hfk_stream_skip(source, header ? header - bytes : 1);
	}
	return 1;
}

static ssize_t read_text(void *own_page, struct hfk_stream *source, u8 *buffer, size_t size)
{
	struct page *page = own_page;
	ssize_t length = 0;
	const u8 *bytes;

	while (!length) {
		length = page->is_in_text ? 1 : skip_to_text(source);
		if (!length && !page->had_text)
			return hfk_fail("%s is a page with no trace in it, so it " HFK_NO_CAPTURE,
					source->name);
		if (length <= 0)
			return length;
		page->had_text = true;
		length = peek_until(source, CLOSING, &bytes);
		page->is_in_text = length != 0;
		source->is_cut |= !length && !hfk_stream_peek(source, 1, &bytes);
	}
	if (length < 0)
		return -1;
	size = min_u64(size, length);
	memcpy(buffer, bytes, size);
	hfk_stream_skip(source, size);
	return (ssize_t)size;
}

const struct hfk_filter hfk_systrace_filter = { start, read_text, free };
