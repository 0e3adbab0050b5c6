// SPDX-License-Identifier: LGPL-2.1
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/live/quota.h"

#define SIX_DIGITS "[0-9][0-9][0-9][0-9][0-9][0-9]"
#define NAME_PATTERN "hfk-[0-9][0-9]" SIX_DIGITS "T" SIX_DIGITS "." SIX_DIGITS "Z.hfk"

struct hfk_text hfk_name_for_capture(void)
{
	u64 now = hfk_clock_ns(CLOCK_REALTIME);
	time_t seconds = (time_t)(now / NS_PER_S);
	struct hfk_text name;
	struct tm fields;
	size_t used =
		strftime(name.s, sizeof(name.s), "hfk-%Y%m%dT%H%M%S", gmtime_r(&seconds, &fields));

	snprintf(name.s + used, sizeof(name.s) - used, ".%06" PRIu64 "Z.hfk",
		 now % NS_PER_S / NS_PER_US);
	return name;
}

static int is_capture(const struct dirent *entry)
{
	return !fnmatch(NAME_PATTERN, entry->d_name, 0) ||
	       !fnmatch(NAME_PATTERN HFK_DRAFT_SUFFIX, entry->d_name, 0);
}

static int newest_first(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*b)->d_name, (*a)->d_name);
}

int hfk_trim_captures(int folder, const char *spared, u64 bytes)
{
	struct dirent **entries;
	int count = scandirat(folder, ".", &entries, is_capture, newest_first), error = 0, i;
	u64 used = 0;

	if (count < 0)
		return errno;
	for (i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;
		struct stat status;

		if (strcmp(name, spared) != 0 &&
		    !fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) &&
		    S_ISREG(status.st_mode)) {
			used += status.st_size;
			if (used > bytes && unlinkat(folder, name, 0) && errno != ENOENT)
				error = errno;
		}
		free(entries[i]);
	}
	free(entries);
	return error;
}
