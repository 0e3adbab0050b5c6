/* SPDX-License-Identifier: LGPL-2.1 */
#ifndef HFK_FILE_HFK_NAMES_H
#define HFK_FILE_HFK_NAMES_H

#include "file/hfk/cursor.h"

/* One of an unknown type is blank, and keeps the numbering. NULL if memory has run out. */
void *hfk_decode_name(u8 entry_type, struct cursor *fields);

#endif
