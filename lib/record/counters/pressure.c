// SPDX-License-Identifier: LGPL-2.1
/* Counts pressure stall information: the time for which some tasks, or all, were stalled. */
#include <string.h>

#include "record/counters/source.h"
#include "record/host.h"

bool hfk_round_add_pressure(struct hfk_round *round, const char *path, const char *of,
			    const char *resource)
{
	char text[256], name[32], *line, *rest = text;
	const struct hfk_counter_field field = { name, HFK_READS_TOTAL, HFK_UNIT_NS, NS_PER_US,
						 NULL };
	const char *total;
	u64 us;

	if (!hfk_read_text(path, text, sizeof(text)))
		return false;
	while ((line = strsep(&rest, "\n"))) {
		total = strstr(line, " total=");
		snprintf(name, sizeof(name), "%s_%.4s", resource, line);
		/* cpu_full has no meaning for the whole machine, and the kernel writes a zero. */
		if (!*of && !strcmp(name, "cpu_full"))
			continue;
		if (total && hfk_parse_count(total + strlen(" total="), &us))
			hfk_round_add(round, &field, of, us);
	}
	return true;
}

static void read_pressure(void *state, struct hfk_round *round)
{
	static const char *const resources[] = { "memory", "io", "cpu" };
	size_t i;

	(void)state;
	for (i = 0; i < ARRAY_SIZE(resources); i++)
		hfk_round_add_pressure(
			round, hfk_path_text("%s/proc/pressure/%s", round->root, resources[i]).s,
			"", resources[i]);
}

const struct hfk_counter_source hfk_pressure_counters = {
	.name = "pressure",
	.if_empty = "/proc/pressure cannot be read; it takes CONFIG_PSI, and perhaps psi=1",
	.read = read_pressure,
};
