/* SPDX-License-Identifier: LGPL-2.1 */
/* The commonest records go from a ring to the chunk without becoming events. */
#ifndef HFK_RECORD_MODULE_BATCH_H
#define HFK_RECORD_MODULE_BATCH_H

#include "file/hfk/chunk.h"

bool hfk_run_takes(u8 type);
/* Adds the first records of @run whose names the chunk has, moves past them, and counts them. */
size_t hfk_chunk_add_run(struct hfk_chunk *chunk, struct hfk_run *run);

#endif
