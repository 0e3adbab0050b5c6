/* SPDX-License-Identifier: LGPL-2.1 */
/* Gives a stub to a program that looks a traced function up, and hides the stubs that have none. */
#ifndef HFK_PRELOAD_LOOKUPS_H
#define HFK_PRELOAD_LOOKUPS_H

#include "stub.h"

/* In each of these, @real is the function that looks up. */
struct hfk_outcome hfk_on_dlsym(void *real, const struct hfk_frame *frame);
u64 hfk_on_cuda_lookup(void *real, const struct hfk_frame *frame);
u64 hfk_on_gl_lookup(void *real, const struct hfk_frame *frame);

#endif
