// SPDX-License-Identifier: LGPL-2.1
/* One perf event, counted on every CPU and summed. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/counters/pmu_names.h"
#include "record/counters/source.h"

struct count {
	u64 value;
	u64 enabled_ns;
	u64 running_ns;
};

struct cpu {
	int fd;
	struct count last;
};

struct event {
	struct cpu *cpus;
	size_t count;
	size_t capacity;
	u64 total;
};

static int refuse(int error)
{
	if (error == EACCES || error == EPERM)
		return hfk_fail("counting it takes CAP_PERFMON");
	if (error == ENOENT || error == EOPNOTSUPP || error == ENODEV)
		return hfk_fail("this machine has no counter for it");
	return hfk_fail("perf_event_open says: %s", strerror(error));
}

static int open_event(void *state, const struct hfk_counted_host *host, const char *name)
{
	struct event *event = state;
	struct hfk_pmu_event found;
	const char *ranges = found.cpus;
	u64 cpu, last;
	int fd;

	if (hfk_find_pmu_event(host->root, name, &found))
		return -1;
	found.attributes.read_format =
		PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	while (hfk_next_range(&ranges, &cpu, &last)) {
		for (; cpu <= last; cpu++) {
			if (hfk_grow(&event->cpus, &event->capacity, event->count,
				     sizeof(*event->cpus)))
				return -1;
			fd = (int)syscall(SYS_perf_event_open, &found.attributes, -1, (int)cpu, -1,
					  PERF_FLAG_FD_CLOEXEC);
			if (fd < 0)
				return refuse(errno);
			event->cpus[event->count++] = (struct cpu){ .fd = fd };
		}
	}
	return event->count ? 0 : hfk_fail("sysfs lists no CPU to count it on");
}

/* Where events take turns on the hardware, each count is scaled up to the whole time. */
static void read_event(void *state, struct hfk_round *round)
{
	const struct hfk_counter_field field = { .key = round->argument };
	struct event *event = state;
	bool is_whole = true;
	struct count now;
	struct cpu *cpu;

	for (cpu = event->cpus; cpu < event->cpus + event->count; cpu++) {
		/*
		 * An event that had no turn in this round is scaled over both rounds at the next.
		 */
		if (read(cpu->fd, &now, sizeof(now)) != sizeof(now) ||
		    (now.running_ns == cpu->last.running_ns &&
		     now.enabled_ns != cpu->last.enabled_ns)) {
			is_whole = false;
			continue;
		}
		event->total +=
			mul_div(now.value - cpu->last.value, now.enabled_ns - cpu->last.enabled_ns,
				now.running_ns - cpu->last.running_ns);
		cpu->last = now;
	}
	if (is_whole)
		hfk_round_add(round, &field, "", event->total);
}

static void close_event(void *state)
{
	struct event *event = state;

	while (event->count)
		close(event->cpus[--event->count].fd);
	free(event->cpus);
}

const struct hfk_counter_source hfk_pmu_counters = {
	.name = "pmu",
	.argument = "EVENT",
	.default_arguments = (const char *const[]){ "cycles", "instructions", NULL },
	.state_size = sizeof(struct event),
	.open = open_event,
	.read = read_event,
	.close = close_event,
};
