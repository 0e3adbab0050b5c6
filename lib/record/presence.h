/* SPDX-License-Identifier: LGPL-2.1 */
/* Lets a program without privileges learn that somebody records. No sign outlives its recorder. */
#ifndef HFK_RECORD_PRESENCE_H
#define HFK_RECORD_PRESENCE_H

#include "base/base.h"

/*
 * Announces a recorder that does not use hfkmod, until the returned descriptor is closed. Returns
 * -1 if it cannot, which is no failure.
 */
int hfk_presence_announce(void);
/* Safe in a signal handler, but for errno. */
bool hfk_presence_detect(void);
/* Of seccomp, in this process. 0 before Linux 5.9. */
unsigned int hfk_count_filters(void);

/* A newer C library's strtoul() is a symbol that older ones lack. */
static inline unsigned int hfk_small_number(const char *digits)
{
	unsigned int number = 0;

	while (*digits >= '0' && *digits <= '9')
		number = number * 10 + (*digits++ - '0');
	return number;
}

#endif
