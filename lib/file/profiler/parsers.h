/* SPDX-License-Identifier: LGPL-2.1 */
/* Recognises a profiler's file by its content, and reads it. */
#ifndef HFK_FILE_PROFILER_PARSERS_H
#define HFK_FILE_PROFILER_PARSERS_H

#include "file/profiler/files.h"

struct hfk_profiler_parser {
	bool (*recognises)(const u8 *start, size_t length);
	/* @stream began at @start of @fd. */
	int (*read)(struct hfk_profiler_files *files, struct hfk_stream *stream, int fd,
		    off_t start);
};

extern const struct hfk_profiler_parser hfk_kineto_parser, hfk_nsight_parser, hfk_rocprof_parser;

static inline const struct hfk_profiler_parser *hfk_profiler_parser_for(const u8 *start,
									size_t length)
{
	if (hfk_nsight_parser.recognises(start, length))
		return &hfk_nsight_parser;
	if (hfk_kineto_parser.recognises(start, length))
		return &hfk_kineto_parser;
	return hfk_rocprof_parser.recognises(start, length) ? &hfk_rocprof_parser : NULL;
}

/* The bytes of a byte-order mark and of blank space at the start. */
static inline size_t hfk_blank_length(const u8 *start, size_t length)
{
	size_t i = length >= 3 && !memcmp(start, "\xef\xbb\xbf", 3) ? 3 : 0;

	while (i < length && start[i] && strchr(" \t\r\n", start[i]))
		i++;
	return i;
}

static inline int hfk_refuse_without(const struct hfk_stream *stream, const char *library)
{
	return hfk_fail("%s needs %s, which this hfkread was built without; install it and rebuild",
			stream->name, library);
}

#endif
