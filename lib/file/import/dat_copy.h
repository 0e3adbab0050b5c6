/* SPDX-License-Identifier: LGPL-2.1 */
/* Private copies of a trace.dat. Each function returns a descriptor of a file with no name. */
#ifndef HFK_FILE_IMPORT_DAT_COPY_H
#define HFK_FILE_IMPORT_DAT_COPY_H

#include "file/import/dat_index.h"
#include "file/stream.h"

/* Refuses a file whose compressed parts pass a limit. Call it before anything unpacks them. */
int hfk_dat_check_sizes(const struct hfk_dat_index *index);
/* Copies a stream unchanged, since a trace.dat must be read out of order. */
int hfk_dat_spool(struct hfk_stream *stream);
/*
 * Copies the file into a form that libtracecmd reads: version 6, with whole pages, no symbols and
 * only the options that bear on time. The copy has a CPU for each buffer of the index. Sets
 * lacks_events in the index if events turn out to be missing.
 */
int hfk_dat_mend(struct hfk_dat_index *index);

#endif
