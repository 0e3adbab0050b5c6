/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * libtracecmd trusts its input, and a damaged file can crash it. So it runs in a child process,
 * which sends the records through a pipe, in time order.
 */
#ifndef HFK_FILE_IMPORT_DAT_CHILD_H
#define HFK_FILE_IMPORT_DAT_CHILD_H

#include <sys/types.h>

#include "file/import/dat_index.h"

#define HFK_MAX_DAT_PAYLOAD 65536

enum hfk_dat_message_type {
	HFK_DAT_BEGIN, /* the time is the first event's, and the number when all CPUs had begun */
	HFK_DAT_LAYOUT, /* the number is an event's id, and the payload its hfk_trace_layout */
	HFK_DAT_NAME, /* of the thread of the next record */
	HFK_DAT_RECORD, /* the number is its id */
	HFK_DAT_LOSS, /* of that number of events, from now until the time */
	HFK_DAT_END, /* the time is the last event's, and the number 1 if pages were damaged */
};

struct hfk_dat_message {
	u64 time;
	u64 number;
	u32 type;
	u32 cpu;
	u32 skipped; /* events of no use since the message before */
	u32 size; /* of the payload that follows */
};

/* If @fd is a mended copy, @mended is the original's index, else NULL. Sets @from to the pipe. */
pid_t hfk_dat_child_start(int fd, const struct hfk_dat_index *mended, int *from);
void hfk_dat_child_end(pid_t child, int from);

#endif
