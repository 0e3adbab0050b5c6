/* SPDX-License-Identifier: GPL-2.0 */
/* What lies at the addresses of a call, in the calling process. */
#ifndef HFK_SOURCES_CALLS_MEMORY_H
#define HFK_SOURCES_CALLS_MEMORY_H

#include "uapi/hfk_calls.h"

/*
 * Sets the address and the memory of @record, and adds to its flags. Unless it @may_sleep, the
 * memory is unknown while another thread changes the mappings.
 */
void hfk_describe_ends(struct hfk_record_call *record, u64 first, u64 second, bool may_sleep);

#endif
