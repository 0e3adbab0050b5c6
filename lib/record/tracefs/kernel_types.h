/* SPDX-License-Identifier: LGPL-2.1 */
/* The running kernel's functions and structures, from its BTF. */
#ifndef HFK_RECORD_TRACEFS_KERNEL_TYPES_H
#define HFK_RECORD_TRACEFS_KERNEL_TYPES_H

#include "base/map.h"

struct btf;

/* A zeroed one may be released. */
struct hfk_kernel_types {
	struct btf *btf;
	struct hfk_map by_name;
};

int hfk_kernel_types_load(struct hfk_kernel_types *types, const char *path);
void hfk_kernel_types_release(struct hfk_kernel_types *types);
bool hfk_kernel_has_function(const struct hfk_kernel_types *types, const char *name);
/* Copies @pattern, with an offset for each {structure.member.member}. False if one is unknown. */
bool hfk_fill_in_offsets(const struct hfk_kernel_types *types, const char *pattern, char *text,
			 size_t size);

#endif
