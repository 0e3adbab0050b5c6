/* SPDX-License-Identifier: LGPL-2.1 */
/* The wrappings that a capture may come in: gzip, zstd, UTF-16, and those of Android's tools. */
#ifndef HFK_FILE_FILTERS_H
#define HFK_FILE_FILTERS_H

#include "file/stream.h"

/* The filter for a stream that begins with these bytes, or NULL. */
const struct hfk_filter *hfk_filter_for(const u8 *start, size_t length);

#endif
