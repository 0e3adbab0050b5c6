/* SPDX-License-Identifier: LGPL-2.1 */
/* Writes a .hfk file. After a failure the file keeps its whole chunks, and reads as truncated. */
#ifndef HFK_FILE_HFK_WRITER_H
#define HFK_FILE_HFK_WRITER_H

#include "event/capture.h"

struct hfk_capture_writer;
struct hfk_chunk;

/* Writes the header and the facts at once, so that an unwritable output fails here. */
struct hfk_capture_writer *hfk_capture_writer_new(int fd, const struct hfk_capture *capture);
/* Writes the facts that have been noted since the writer last wrote any. */
int hfk_capture_writer_add_facts(struct hfk_capture_writer *writer,
				 const struct hfk_capture *capture);
int hfk_capture_writer_add(struct hfk_capture_writer *writer, const struct hfk_event *event);
/* For a caller that encodes events into the chunk itself, and then commits their number. */
struct hfk_chunk *hfk_capture_writer_chunk(struct hfk_capture_writer *writer);
int hfk_capture_writer_commit(struct hfk_capture_writer *writer, size_t events);
/* Appends the events so far as a chunk, if there are any. */
int hfk_capture_writer_flush(struct hfk_capture_writer *writer);
/* These two write an excerpt: skip another writer's first @events, then add its whole chunks. */
int hfk_capture_writer_skip(struct hfk_capture_writer *writer, u64 events);
int hfk_capture_writer_add_chunks(struct hfk_capture_writer *writer, const u8 *bytes, size_t size);
int hfk_capture_writer_finish(struct hfk_capture_writer *writer, u64 end_time);
void hfk_capture_writer_free(struct hfk_capture_writer *writer);

#endif
