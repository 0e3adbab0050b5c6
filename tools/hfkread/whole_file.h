/* SPDX-License-Identifier: GPL-2.0 */
/* A file that takes the place of an older one only once it is whole. */
#ifndef HFK_WHOLE_FILE_H
#define HFK_WHOLE_FILE_H

#include "hfkread.h"

/* This and write_whole_file() return the exit status. */
typedef int (*file_writer)(void *context, FILE *out);

int write_whole_file(const char *path, file_writer writer, void *context);
/* Whether writing @path would replace @capture, which may be - for standard input. */
bool is_same_file(const char *capture, const char *path);

#endif
