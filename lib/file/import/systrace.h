/* SPDX-License-Identifier: LGPL-2.1 */
/* Takes ftrace's text out of a page of Android's systrace, which has megabytes of script around it. */
#ifndef HFK_FILE_IMPORT_SYSTRACE_H
#define HFK_FILE_IMPORT_SYSTRACE_H

#include "file/stream.h"

extern const struct hfk_filter hfk_systrace_filter;

#endif
