// SPDX-License-Identifier: LGPL-2.1
/*
 * Implements hfk_range(): while somebody records, it makes a prctl() that does nothing, and that
 * the recorder's probe sees.
 */
#include <errno.h>
#include <sys/prctl.h>

#include "hfk/hfk.h"
#include "uapi/hfk_records.h"

#include "event/range_text.h"
#include "record/presence.h"

#define LOOK_INTERVAL_NS (100 * NS_PER_MS)

static bool is_recorded(void)
{
	static u64 next_look;
	static bool was_present;
	u64 now = hfk_clock_ns(CLOCK_MONOTONIC_COARSE);

	if (now >= __atomic_load_n(&next_look, __ATOMIC_ACQUIRE)) {
		__atomic_store_n(&was_present, hfk_presence_detect(), __ATOMIC_RELAXED);
		__atomic_store_n(&next_look, now + LOOK_INTERVAL_NS, __ATOMIC_RELEASE);
	}
	return __atomic_load_n(&was_present, __ATOMIC_RELAXED);
}

static void send_range(const char *name)
{
	/* The name is copied: a probe reads only resident memory, and tracefs reads up to a NUL. */
	char text[HFK_RANGE_TEXT_SIZE + 1];

	prctl(HFK_PRCTL_RANGE, text, hfk_range_text_write(text, name), 0L, 0L);
}

void hfk_range(const char *name)
{
	int old_errno = errno;

	if (is_recorded())
		send_range(name);
	errno = old_errno;
}
