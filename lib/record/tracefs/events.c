// SPDX-License-Identifier: LGPL-2.1
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <tracefs.h>
#include <unistd.h>

#include "base/text.h"
#include "record/host.h"
#include "record/tracefs/events.h"

static const char *const core_systems[] = { "task", "sched", "dma_fence", "vmscan" };

int hfk_check_tracepoints(const struct hfk_tracefs *tracefs)
{
	static const char *const needed[] = { "events/dma_fence/dma_fence_signaled",
					      "events/sched/sched_waking",
					      "events/task/task_newtask" };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(needed); i++)
		if (!tracefs_dir_exists(tracefs->top, needed[i]))
			return hfk_fail(
				"tracefs has no %s; boot a kernel with dma-buf and tracepoints",
				needed[i]);
	return 0;
}

/*
 * Parses a format under its rule's name, and without the print fmt, on which libtraceevent may
 * fail.
 */
static struct tep_event *parse_format(struct tep_handle *parser, const char *text, const char *rule)
{
	const char *first = strchr(text, '\n'), *last = strstr(text, "\nprint fmt:");
	struct tep_event *format = NULL;
	char *plain;

	if (!first || !last ||
	    asprintf(&plain, "name: %s%.*s\nprint fmt: \"\"\n", rule, (int)(last - first), first) <
		    0)
		return NULL;
	tep_set_long_size(parser, sizeof(long));
	tep_set_file_bigendian(parser, tep_is_bigendian());
	if (tep_parse_format(parser, &format, plain, strlen(plain), "hfk"))
		format = NULL;
	free(plain);
	return format;
}

static struct hfk_long_text event_file(const char *system, const char *event, const char *file)
{
	struct hfk_long_text path = { "" };

	hfk_append(&path, "events/%s/%s/%s", system, event, file);
	return path;
}

static int learn_layout(struct hfk_enabled_events *events, const char *system, const char *event,
			const char *rule)
{
	char *text = tracefs_instance_file_read(events->tracefs->top,
						event_file(system, event, "format").s, NULL);
	struct hfk_trace_layout *layout = hfk_zalloc(sizeof(*layout));
	struct tep_handle *parser = tep_alloc();
	struct tep_event *format = text && parser ? parse_format(parser, text, rule) : NULL;
	int result = -1;

	if (layout && format && hfk_trace_bind(layout, format))
		result = hfk_map_put(&events->layouts, format->id, layout);
	else
		hfk_fail("cannot read the format of %s:%s in tracefs; use hfkmod", system, event);
	if (result)
		free(layout);
	tep_free(parser);
	free(text);
	return result;
}

static int turn_on(struct hfk_enabled_events *events, const char *system, const char *event,
		   const char *rule, bool for_everyone)
{
	if (learn_layout(events, system, event, rule))
		return -1;
	if (tracefs_instance_file_write(for_everyone ? events->of_everyone : events->of_watched,
					event_file(system, event, "enable").s, "1") < 0)
		return hfk_fail("cannot enable %s:%s in tracefs: %s; use hfkmod", system, event,
				strerror(errno));
	return 0;
}

int hfk_enable_probe(void *own_events, const char *event, const char *rule, const char *filter,
		     bool for_everyone)
{
	struct hfk_enabled_events *events = own_events;

	if (*filter && tracefs_instance_file_write(
			       for_everyone ? events->of_everyone : events->of_watched,
			       event_file(events->tracefs->group, event, "filter").s, filter) < 0)
		return hfk_fail("cannot filter a probe in tracefs: %s; use hfkmod",
				strerror(errno));
	return turn_on(events, events->tracefs->group, event, rule, for_everyone);
}

/* Every fence is recorded, so every fork and exec must be, to name their threads. */
static bool is_for_everyone(const char *system, const char *event)
{
	return strcmp(system, "vmscan") != 0 && strcmp(event, "sched_switch") != 0 &&
	       strcmp(event, "sched_waking") != 0;
}

static bool has_amd_or_intel_gpu(void)
{
	bool found = !access("/sys/module/amdgpu", F_OK) || !access("/sys/module/i915", F_OK);
	glob_t devices = { 0 };
	char alias[128];
	size_t i;

	/* Look at the PCI devices too, since their driver may be loaded during the recording. */
	glob("/sys/bus/pci/devices/*/modalias", 0, NULL, &devices);
	for (i = 0; i < devices.gl_pathc && !found; i++)
		found = hfk_read_text(devices.gl_pathv[i], alias, sizeof(alias)) &&
			strstr(alias, "bc03") &&
			(strstr(alias, "pci:v00001002") || strstr(alias, "pci:v00008086"));
	globfree(&devices);
	return found;
}

/*
 * dma_fence_init asks a fence for its names. Before Linux 5.16, amdgpu and i915 may not be ready to
 * answer so early, and follow a stray pointer.
 */
static bool may_crash_in_fence_init(void)
{
	struct utsname kernel;

	return (uname(&kernel) || strverscmp(kernel.release, "5.16") < 0) && has_amd_or_intel_gpu();
}

/* Returns how many it enabled, or -1. */
static int enable_system(struct hfk_enabled_events *events, const char *system, const char *skipped)
{
	char **names = tracefs_system_events(events->tracefs->path, system), **name;
	int count = 0;

	for (name = names; name && *name && count >= 0; name++) {
		const struct hfk_trace_rule *rule = hfk_trace_match(*name, strlen(*name)).rule;

		if (!rule || !rule->system || strcmp(rule->system, system) != 0 ||
		    !strcmp(*name, skipped))
			continue;
		count = turn_on(events, system, *name, *name, is_for_everyone(system, *name)) ?:
				count + 1;
	}
	tracefs_list_free(names);
	return count;
}

/* The drivers' systems are those that their rules name. */
static int enable_drivers(struct hfk_enabled_events *events, struct hfk_capture *capture)
{
	const struct hfk_trace_rule *rule = hfk_driver_rule_set.rules;
	const struct hfk_trace_rule *end = rule + hfk_driver_rule_set.rule_count;
	const char *system = "";
	char key[64];
	int count;

	for (; rule < end; rule++) {
		if (!rule->system || !strcmp(rule->system, system))
			continue;
		system = rule->system;
		count = enable_system(events, system, "");
		snprintf(key, sizeof(key), HFK_FACT_DRIVER "%s", system);
		if (count < 0 || (count && hfk_capture_note(capture, key, "traced")))
			return -1;
	}
	return 0;
}

int hfk_enable_tracepoints(struct hfk_enabled_events *events, struct hfk_capture *capture)
{
	const char *skipped = may_crash_in_fence_init() ? "dma_fence_init" : "";
	size_t i;

	if (*skipped &&
	    hfk_capture_note(
		    capture, HFK_FACT_UNSEEN "dma_fence_init",
		    "The creation of fences was not recorded, since that event can crash amdgpu and i915 before Linux 5.16. Only jobs that a driver's own events announce are seen."))
		return -1;
	for (i = 0; i < ARRAY_SIZE(core_systems); i++)
		if (enable_system(events, core_systems[i], skipped) < 0)
			return -1;
	if (enable_drivers(events, capture))
		return -1;
	return hfk_capture_note(capture, HFK_FACT_SOURCES,
				hfk_capture_fact(capture, HFK_FACT_DRIVER "gpu_scheduler") ?
					"tasks sleeps paging fences modules" :
					"tasks sleeps paging fences");
}

const struct hfk_trace_layout *hfk_layout_of(const struct hfk_enabled_events *events,
					     const void *record, size_t size)
{
	unsigned short id;

	if (size < sizeof(id))
		return NULL;
	memcpy(&id, record, sizeof(id));
	return hfk_map_get(&events->layouts, id);
}

void hfk_enabled_events_release(struct hfk_enabled_events *events)
{
	hfk_map_clear(&events->layouts, free);
}
