// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "record/counters/pmu_names.h"
#include "record/counters/source.h"
#include "record/host.h"

#define PMUS "/sys/bus/event_source/devices"
#define MISSES(cache, operation)                                                 \
	(PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
	 PERF_COUNT_HW_CACHE_RESULT_MISS << 16)

/* As "perf list" has them. */
static const struct {
	const char *name;
	u32 type;
	u64 config;
} generic[] = {
	{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	{ "cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES },
	{ "cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
	{ "branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
	{ "ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES },
	{ "stalled-cycles-frontend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND },
	{ "stalled-cycles-backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND },
	{ "L1-dcache-load-misses", PERF_TYPE_HW_CACHE, MISSES(L1D, READ) },
	{ "LLC-load-misses", PERF_TYPE_HW_CACHE, MISSES(LL, READ) },
	{ "LLC-store-misses", PERF_TYPE_HW_CACHE, MISSES(LL, WRITE) },
	{ "dTLB-load-misses", PERF_TYPE_HW_CACHE, MISSES(DTLB, READ) },
	{ "dTLB-store-misses", PERF_TYPE_HW_CACHE, MISSES(DTLB, WRITE) },
	{ "iTLB-load-misses", PERF_TYPE_HW_CACHE, MISSES(ITLB, READ) },
	{ "node-load-misses", PERF_TYPE_HW_CACHE, MISSES(NODE, READ) },
	{ "node-store-misses", PERF_TYPE_HW_CACHE, MISSES(NODE, WRITE) },
	{ "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN },
	{ "major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ },
	{ "context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS },
};

bool hfk_next_range(const char **list, u64 *first, u64 *last)
{
	const char *at = hfk_parse_count(*list, first);

	if (!at)
		return false;
	*last = *first;
	if (*at == '-')
		at = hfk_parse_count(at + 1, last);
	if (at)
		*list = at + (*at == ',');
	return at;
}

static __u64 *config_named(struct perf_event_attr *attributes, const char *name)
{
	if (!strcmp(name, "config"))
		return &attributes->config;
	if (!strcmp(name, "config1"))
		return &attributes->config1;
	return strcmp(name, "config2") != 0 ? NULL : &attributes->config2;
}

/* A term such as "umask=0x2". Its format, such as "config:8-15", says where its bits go. */
static int apply_term(const char *pmu, char *term, struct perf_event_attr *attributes)
{
	const char *name = strsep(&term, "="), *ranges = "0-63";
	__u64 *config = config_named(attributes, name);
	char format[128], *rest = format;
	u64 value = 1, bit, last;

	if (term)
		value = strtoull(term, &term, 0);
	if (!config &&
	    hfk_read_text(hfk_path_text("%s/format/%s", pmu, name).s, format, sizeof(format))) {
		config = config_named(attributes, strsep(&rest, ":"));
		ranges = rest;
	}
	if (!config || !ranges || (term && *term))
		return hfk_fail("the event needs a value for '%s' that hfk cannot give", name);
	while (hfk_next_range(&ranges, &bit, &last))
		for (; bit <= min_u64(last, 63); bit++, value >>= 1)
			*config |= (value & 1) << bit;
	return 0;
}

static int find_in_sysfs(const char *root, const char *name, struct hfk_pmu_event *event)
{
	const char *slash = strchr(name, '/');
	struct hfk_path_text pmu =
		hfk_path_text("%s" PMUS "/%.*s", root, (int)(slash - name), name);
	char text[256], *term, *rest = text;
	u64 type;

	if (!hfk_read_text(hfk_path_text("%s/type", pmu.s).s, text, sizeof(text)) ||
	    !hfk_parse_count(text, &type))
		return hfk_fail("no such PMU is in " PMUS);
	event->attributes.type = type;
	/* perf writes a slash after the event too. */
	if (!hfk_read_text(
		    hfk_path_text("%s/events/%.*s", pmu.s, (int)strcspn(slash + 1, "/"), slash + 1)
			    .s,
		    text, sizeof(text)))
		return hfk_fail("that PMU lists no such event in " PMUS);
	while ((term = strsep(&rest, ",")))
		if (apply_term(pmu.s, term, &event->attributes))
			return -1;
	/* A package's or a device's PMU names a CPU for each, and a hybrid's names its cores. */
	if (!hfk_read_text(hfk_path_text("%s/cpumask", pmu.s).s, event->cpus, sizeof(event->cpus)))
		hfk_read_text(hfk_path_text("%s/cpus", pmu.s).s, event->cpus, sizeof(event->cpus));
	return 0;
}

int hfk_find_pmu_event(const char *root, const char *name, struct hfk_pmu_event *event)
{
	size_t i;

	*event = (struct hfk_pmu_event){ .attributes.size = sizeof(event->attributes) };
	hfk_read_text(hfk_path_text("%s/sys/devices/system/cpu/online", root).s, event->cpus,
		      sizeof(event->cpus));
	if (strchr(name, '/'))
		return find_in_sysfs(root, name, event);
	for (i = 0; i < ARRAY_SIZE(generic); i++) {
		if (strcasecmp(name, generic[i].name) != 0)
			continue;
		event->attributes.type = generic[i].type;
		event->attributes.config = generic[i].config;
		return 0;
	}
	if (name[0] != 'r' || !name[1] || name[1 + strspn(name + 1, "0123456789abcdefABCDEF")])
		return hfk_fail("hfk knows no such event; give a generic one, PMU/EVENT or rNNNN");
	event->attributes.type = PERF_TYPE_RAW;
	event->attributes.config = strtoull(name + 1, NULL, 16);
	return 0;
}
