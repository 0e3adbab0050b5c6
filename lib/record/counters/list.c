// SPDX-License-Identifier: LGPL-2.1
#include <string.h>

#include "base/text.h"
#include "record/counters/list.h"

/* The clients of DRM come last, since they can fill a round. */
static const struct hfk_counter_source *const sources[] = {
	&hfk_vmstat_counters, &hfk_pressure_counters, &hfk_cgroup_counters, &hfk_block_counters,
	&hfk_pmu_counters,    &hfk_hwmon_counters,    &hfk_nvml_counters,   &hfk_net_counters,
	&hfk_rdma_counters,   &hfk_drm_counters,
};

static int choose(struct hfk_counter_list *list, const struct hfk_counter_source *source,
		  const char *argument)
{
	struct hfk_counter_choice *choice;

	for (choice = list->items; choice < list->items + list->count; choice++)
		if (choice->source == source && !strcmp(choice->argument, argument))
			return 0;
	if (list->count == HFK_MAX_COUNTER_SOURCES)
		return hfk_fail("at most %d sources of counters can be sampled; leave some out",
				HFK_MAX_COUNTER_SOURCES);
	choice->source = source;
	snprintf(choice->argument, sizeof(choice->argument), "%s", argument);
	list->count++;
	return 0;
}

static int choose_defaults(struct hfk_counter_list *list, const struct hfk_counter_source *source)
{
	const char *const *argument = source->default_arguments;

	if (!argument)
		return choose(list, source, "");
	for (; *argument; argument++)
		if (choose(list, source, *argument))
			return -1;
	return 0;
}

static int refuse(const char *name, const char *argument)
{
	struct hfk_long_text known = { "" };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(sources); i++)
		hfk_append(&known, sources[i]->argument ? "%s[:%s], " : "%s, ", sources[i]->name,
			   sources[i]->argument);
	return hfk_fail("there are no counters '%.60s%s%.60s'; choose among %sand all",
			hfk_printable(name).s, argument ? ":" : "", hfk_printable(argument ?: "").s,
			known.s);
}

static int parse_item(struct hfk_counter_list *list, char *argument)
{
	const char *name = strsep(&argument, ":");
	bool is_all = !argument && !strcmp(name, "all");
	size_t i;

	for (i = 0; i < ARRAY_SIZE(sources); i++) {
		if (is_all && choose_defaults(list, sources[i]))
			return -1;
		if (strcmp(name, sources[i]->name) != 0)
			continue;
		if (!argument)
			return choose_defaults(list, sources[i]);
		if (*argument && sources[i]->argument)
			return choose(list, sources[i], argument);
	}
	return is_all ? 0 : refuse(name, argument);
}

int hfk_parse_counter_list(const char *text, struct hfk_counter_list *list)
{
	char item[HFK_CGROUP_SIZE];
	size_t length;

	list->count = 0;
	do {
		length = strcspn(text, ",");
		if (length >= sizeof(item))
			return hfk_fail("a source of counters takes at most %zu bytes; shorten it",
					sizeof(item) - 1);
		snprintf(item, sizeof(item), "%.*s", (int)length, text);
		if (parse_item(list, item))
			return -1;
		text += length;
	} while (*text++);
	return 0;
}
