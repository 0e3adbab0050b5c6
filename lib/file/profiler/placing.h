/* SPDX-License-Identifier: LGPL-2.1 */
/* Puts the files on one clock, and makes their marks. That is done once. */
#ifndef HFK_FILE_PROFILER_PLACING_H
#define HFK_FILE_PROFILER_PLACING_H

#include "file/profiler/files.h"

/* On the first file's own clock. */
int hfk_place_alone(struct hfk_profiler_files *files);
/* On that of the capture at @start of @fd. This moves the descriptor. */
int hfk_place_beside(struct hfk_profiler_files *files, int fd, off_t start, const char *name);

#endif
