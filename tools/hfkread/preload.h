/* SPDX-License-Identifier: GPL-2.0 */
/* Gives COMMAND and its children libhfk-preload.so. */
#ifndef HFK_PRELOAD_H
#define HFK_PRELOAD_H

#include <limits.h>
#include <stdbool.h>

struct preload {
	bool is_needed; /* no breakpoints can stand in for it */
	char library[PATH_MAX]; /* empty for none */
	char channel[128]; /* empty unless the recorder has one */
};

/* Looks for the library by hfkread's own path. Returns the exit status. */
int find_preload(struct preload *preload);
/* For COMMAND's own process, before its exec. Returns -1 and sets errno on failure. */
int use_preload(const struct preload *preload);

#endif
