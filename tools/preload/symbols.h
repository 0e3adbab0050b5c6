/* SPDX-License-Identifier: LGPL-2.1 */
/* The loaded objects and their symbols. Nothing here touches dlerror(), or allocates. */
#ifndef HFK_PRELOAD_SYMBOLS_H
#define HFK_PRELOAD_SYMBOLS_H

#include <link.h>

#include "base/base.h"

static inline void *hfk_pointer(u64 address)
{
	return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

struct hfk_object {
	u64 base;
	const Elf64_Phdr *segments;
	size_t segment_count;
	bool is_first; /* the program began with it, so it is never unloaded and all others see it */
	const Elf64_Dyn *dynamic;
	const Elf64_Sym *symbols; /* NULL if there is no such object */
	const char *strings;
	const u32 *gnu_hash;
	const u32 *hash;
};

struct hfk_definitions {
	unsigned int count; /* of any type and version */
	void *function; /* the last that is a plain function, or NULL */
	struct hfk_object object; /* which has that one */
};

struct hfk_object hfk_object_at(const void *address);
/* NULL unless the object has a segment of that type around @address. */
const Elf64_Phdr *hfk_segment_at(const struct hfk_object *object, u32 type, const void *address);
/* The number or the address in the dynamic section's entry, or 0. */
u64 hfk_dynamic_value(const struct hfk_object *object, Elf64_Sxword tag);
const void *hfk_dynamic_table(const struct hfk_object *object, Elf64_Sxword tag);
bool hfk_object_needs(const struct hfk_object *object, const struct hfk_object *other);

struct hfk_definitions hfk_find_definitions(const char *name);
/* Whether some object exports a plain function @name at @address. */
bool hfk_is_defined_at(const char *name, const void *address);
/* The function that this library's export hides, or NULL. */
void *hfk_find_next(const char *name);
/* Call it before any constructor can have loaded a library. */
void hfk_note_first_objects(void);

/* Sanitizers replace strcmp(), and call dlsym() before their own is ready. */
static inline const char *hfk_after_prefix(const char *text, const char *prefix)
{
	while (*prefix && *text == *prefix) {
		text++;
		prefix++;
	}
	return *prefix ? NULL : text;
}

static inline bool hfk_same_name(const char *a, const char *b)
{
	const char *rest = hfk_after_prefix(a, b);

	return rest && !*rest;
}

#endif
