// SPDX-License-Identifier: LGPL-2.1
/* Tells i915's timelines from xe's. */
#include <fnmatch.h>
#include <string.h>

#include "model/drivers/intel.h"

static bool is_pci_address(const char *name)
{
	/* strchr() spares most fences the slower fnmatch(). */
	return strchr(name, ':') && !fnmatch("????*:??:??.[0-7]", name, 0);
}

/* As in "rcs0" and "vecs1". */
static bool is_engine(const char *name)
{
	size_t letters = strspn(name, "abcdefghijklmnopqrstuvwxyz");
	size_t digits = strspn(name + letters, "0123456789");

	return letters > 2 && !strncmp(name + letters - 2, "cs", 2) && digits &&
	       !name[letters + digits];
}

/* i915's timelines are named after their clients, as in "Xorg[937]". */
bool hfk_is_i915_timeline(const struct hfk_timeline *timeline)
{
	return is_pci_address(timeline->driver) && !is_engine(timeline->name);
}

bool hfk_is_xe_timeline(const struct hfk_timeline *timeline)
{
	return is_pci_address(timeline->driver) && is_engine(timeline->name);
}
