// SPDX-License-Identifier: LGPL-2.1
/* The part of doctor that shows swap, pressure and limits, and warns of what hurts GPU work. */
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "api/doctor_memory.h"
#include "record/host.h"
#include "record/survey.h"
#include "output/print.h"

#define ROW "  %-29s "
#define SHOWN_CGROUPS 8
#define HIGH_PRESSURE_PERCENT 5

#define warn(out, ...) hfk_print_styled(out, HFK_STYLE_WARNING, 2, 4, "WARNING: " __VA_ARGS__)

static void print_sizes(FILE *out)
{
	struct sysinfo machine = { 0 };
	struct rlimit locked = { 0 };

	sysinfo(&machine);
	getrlimit(RLIMIT_MEMLOCK, &locked);
	fprintf(out, ROW "%s\n", "memory",
		hfk_format_size((u64)machine.totalram * machine.mem_unit).s);
	if (machine.totalswap)
		fprintf(out, ROW "%s, of which %s is in use\n", "swap",
			hfk_format_size((u64)machine.totalswap * machine.mem_unit).s,
			hfk_format_size((u64)(machine.totalswap - machine.freeswap) *
					machine.mem_unit)
				.s);
	else
		fprintf(out, ROW "none\n", "swap");
	fprintf(out, ROW "%s\n", "ulimit -l",
		locked.rlim_cur == RLIM_INFINITY ? "unlimited" :
						   hfk_format_size(locked.rlim_cur).s);
}

/* Returns the whole percent of the last minute in which some task stalled. */
static unsigned long print_pressure(FILE *out, const char *label, const char *path)
{
	char text[256], percent[16];

	if (!hfk_read_text(path, text, sizeof(text)) ||
	    sscanf(text, "some avg10=%*s avg60=%15[0-9.]", percent) != 1) {
		fprintf(out, ROW "unknown\n", label);
		return 0;
	}
	fprintf(out, ROW "%s%% of the last minute\n", label, percent);
	return strtoul(percent, NULL, 10);
}

/* Returns how many cgroups have reached their limits. */
static size_t print_limits(FILE *out)
{
	char root[] = HFK_CGROUP_ROOT, *roots[] = { root, NULL };
	size_t limited = 0, reached = 0, shown = 0;
	struct hfk_cgroup_memory memory;
	const FTSENT *entry;
	FTS *tree;

	tree = hfk_read_cgroup_memory(root, "/", &memory) ?
		       fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL) :
		       NULL;
	if (!tree) {
		fprintf(out, ROW "unknown, without cgroup2's memory controller\n", "memory limits");
		return 0;
	}
	while ((entry = fts_read(tree))) {
		const char *cgroup = entry->fts_level ? entry->fts_path + strlen(root) : "/";

		if (entry->fts_info != FTS_D || !hfk_read_own_limit(entry->fts_path, &memory))
			continue;
		limited++;
		reached += memory.was_reached;
		/* Those that have reached their limits always have room. */
		if (shown >= (memory.was_reached ? 2 * SHOWN_CGROUPS : SHOWN_CGROUPS))
			continue;
		shown++;
		fprintf(out, "  cgroup %s has %s of %s%s\n", hfk_printable(cgroup).s,
			hfk_format_size(memory.bytes).s,
			hfk_format_size(hfk_lower_limit(&memory.limit)).s,
			memory.was_reached ? ", and has reached that limit" : "");
	}
	fts_close(tree);
	fprintf(out, ROW "on %zu cgroup%s\n", "memory limits", limited, hfk_plural(limited));
	return reached;
}

static bool is_set_to(const struct hfk_capture *host, const char *setting, const char *value)
{
	return !strcmp(hfk_capture_fact(host, setting) ?: "", value);
}

static bool is_on(const struct hfk_capture *host, const char *setting)
{
	return hfk_capture_fact(host, setting) && !is_set_to(host, setting, "0");
}

static void warn_of_settings(FILE *out, const struct hfk_capture *host)
{
	bool has_nodes = !access("/sys/devices/system/node/node1", F_OK);

	if (has_nodes && is_on(host, HFK_FACT_NUMA_BALANCING))
		warn(out,
		     "NUMA balancing pauses threads, and the queues of a GPU that mirrors their memory. Set kernel.numa_balancing=0.");
	if (has_nodes && is_on(host, HFK_FACT_ZONE_RECLAIM))
		warn(out,
		     "Threads evict cached files while other NUMA nodes have room. Set vm.zone_reclaim_mode=0.");
	if (is_set_to(host, HFK_FACT_THP, "always") &&
	    is_set_to(host, HFK_FACT_THP_DEFRAG, "always"))
		warn(out,
		     "Any fault may wait for compaction. Set transparent_hugepage/defrag to madvise or defer.");
	if (is_set_to(host, HFK_FACT_THP, "never"))
		warn(out,
		     "Without huge pages, large buffers are slow to fill and to pin. Set transparent_hugepage/enabled to madvise.");
	if (!access("/sys/class/kfd", F_OK) && is_on(host, HFK_FACT_COMPACT_LOCKED))
		warn(out,
		     "Compaction moves even locked pages, which stops ROCm's queues. Set vm.compact_unevictable_allowed=0.");
}

void hfk_print_memory_state(FILE *out, const struct hfk_capture *host)
{
	unsigned long pressure;
	size_t reached;

	fputs("Memory\n", out);
	print_sizes(out);
	pressure = print_pressure(out, "memory pressure", "/proc/pressure/memory");
	print_pressure(out, "I/O pressure", "/proc/pressure/io");
	reached = print_limits(out);
	if (pressure >= HIGH_PRESSURE_PERCENT)
		warn(out,
		     "Tasks are waiting for memory. Free some, or raise the limit that holds them.");
	if (reached)
		warn(out,
		     "A cgroup that reaches its limit loses cached files, or is swapped. If it holds GPU work, record that work.");
	warn_of_settings(out, host);
}
