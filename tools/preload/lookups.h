/* SPDX-License-Identifier: LGPL-2.1 */
/* Gives a stub to a program that looks a traced function up. */
#ifndef HFK_PRELOAD_LOOKUPS_H
#define HFK_PRELOAD_LOOKUPS_H

#include "stub.h"

/* In each of these, @stub stands in for the function that looks up. */
struct hfk_outcome hfk_on_dlsym(const struct hfk_stub *stub, const struct hfk_frame *frame);
u64 hfk_on_cuda_lookup(const struct hfk_stub *stub, const struct hfk_frame *frame);
u64 hfk_on_gl_lookup(const struct hfk_stub *stub, const struct hfk_frame *frame);

#endif
