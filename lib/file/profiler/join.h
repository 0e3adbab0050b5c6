/* SPDX-License-Identifier: LGPL-2.1 */
/* Merges the marks of profilers' files into a capture's events. */
#ifndef HFK_FILE_PROFILER_JOIN_H
#define HFK_FILE_PROFILER_JOIN_H

#include "file/input.h"

/* In place of hfk_input_begin(), for an input that may have profilers' files with it. */
int hfk_input_begin_joined(struct hfk_input *input, struct hfk_capture *capture);

#endif
