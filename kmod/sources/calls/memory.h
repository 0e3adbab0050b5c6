/* SPDX-License-Identifier: GPL-2.0 */
/* What lies at the addresses of a call, in the calling process. */
#ifndef HFK_SOURCES_CALLS_MEMORY_H
#define HFK_SOURCES_CALLS_MEMORY_H

#include "uapi/hfk_calls.h"

/*
 * Sets the address and the memory of @record, and adds to its flags. The memory is unknown while
 * another thread changes the mappings. False if surely no one end is memory of the host.
 */
bool hfk_describe_ends(struct hfk_record_call *record, u64 first, u64 second);

#endif
