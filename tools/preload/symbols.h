/* SPDX-License-Identifier: LGPL-2.1 */
/* Finds the real function behind an export. It leaves dlerror() alone, and never allocates. */
#ifndef HFK_PRELOAD_SYMBOLS_H
#define HFK_PRELOAD_SYMBOLS_H

#include "base/base.h"

struct hfk_segment {
	u64 start;
	u64 size;
};

struct hfk_definition {
	void *address; /* NULL if there is none */
	bool is_for_all; /* it is in a library that the program began with */
	bool is_needed; /* the caller's own object needs the object that has it */
	struct hfk_segment callers; /* the code around the caller, unless it is for all */
};

/* The definition that @caller would have been bound to without this library. */
struct hfk_definition hfk_find_definition(const char *name, const void *caller);
/* The same, but only in the libraries that the program began with. */
void *hfk_find_among_first(const char *name);
/* Whether @caller is in an object before this library, whose RTLD_NEXT would find the exports. */
bool hfk_comes_before(const void *caller);
/* Whether an object after this library exports the function @name at @address. */
bool hfk_is_defined_at(const char *name, const void *address);
/* Call it once the program's own libraries are loaded, which are those that all others see. */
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
