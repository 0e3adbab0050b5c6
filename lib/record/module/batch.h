/* SPDX-License-Identifier: LGPL-2.1 */
/* The fast path: records of fences and switches go from a ring to the chunk, and become no events. */
#ifndef HFK_RECORD_MODULE_BATCH_H
#define HFK_RECORD_MODULE_BATCH_H

#include "file/hfk/writer.h"
#include "record/module/ring_reader.h"
#include "record/survey.h"

/* Writes and counts the rest of @reader's pass, in a third of the time that single events take. */
int hfk_batch_write_pass(struct hfk_capture_writer *writer, struct hfk_ring_reader *reader,
			 struct hfk_capture *capture, struct hfk_survey *survey);

#endif
