/* SPDX-License-Identifier: LGPL-2.1 */
/* The remedies, and the conditions under which each is offered. */
#ifndef HFK_VIEWS_REMEDIES_TABLE_H
#define HFK_VIEWS_REMEDIES_TABLE_H

#include "views/remedies/conditions.h"

#define HFK_LONG_READ_AHEAD_KB 8192

enum hfk_audience {
	HFK_FOR_DEVELOPER,
	HFK_FOR_ADMIN, /* who cannot change the program */
};

struct hfk_remedy {
	const char *id;
	enum hfk_audience audience;
	u32 causes; /* a bit for each */
	u64 needs; /* all of these conditions must hold */
	u64 excludes; /* and none of these */
	const char *setting; /* the host's setting that follows the text, or NULL */
	const char *text; /* advice.c fills in each {word} */
};

/* The best comes first. */
extern const struct hfk_remedy hfk_remedies[];
extern const size_t hfk_remedy_count;

/* The best remedy after @previous, which may be NULL. There is always a first. */
const struct hfk_remedy *hfk_next_remedy(const struct hfk_circumstances *circumstances,
					 const struct hfk_remedy *previous);
const char *hfk_audience_name(enum hfk_audience audience);

#endif
