/* SPDX-License-Identifier: LGPL-2.1 */
#ifndef HFK_FILE_HFK_NAMES_H
#define HFK_FILE_HFK_NAMES_H

#include "file/hfk/cursor.h"

/* An unknown type gives a blank name, which keeps the numbering. NULL for lack of memory. */
void *hfk_decode_name(u8 entry_type, struct cursor *fields);

#endif
