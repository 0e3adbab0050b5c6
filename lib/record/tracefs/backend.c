// SPDX-License-Identifier: LGPL-2.1
/* Recording with no module: stock tracepoints and kprobe events, in instances of its own. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tracefs.h>
#include <unistd.h>

#include "base/text.h"
#include "record/backend.h"
#include "record/presence.h"
#include "ftrace/probe_events.h"
#include "record/host.h"
#include "record/tracefs/coalescer.h"
#include "record/tracefs/events.h"
#include "record/tracefs/paths.h"
#include "record/tracefs/probes.h"
#include "record/tracefs/rings.h"
#include "record/tracefs/watch.h"

#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"
/*
 * A record is stamped before it can be read, so a pass ends this long before now. A record that
 * comes even later is stamped anew.
 */
#define WRITING_NS (20 * NS_PER_MS)
/* The inode numbers of the kernel's first namespaces are fixed. */
#define FIRST_PID_NAMESPACE 0xeffffffcU
#define FIRST_TIME_NAMESPACE 0xeffffffaU
#define WATCH_ROUNDS 4

struct recording {
	struct hfk_capture *capture;
	struct hfk_tracefs tracefs;
	struct hfk_enabled_events events;
	struct hfk_trace_rings *rings;
	struct hfk_paths *paths;
	struct hfk_watch_list watched;
	struct hfk_coalescer coalescer;
	int presence_fd; /* or 0 */
	bool finds_gpu_users;
	bool is_filtered; /* the kernel passes on only the watched threads' events */
	bool stopped;
	u64 now; /* the time of the latest event */
	u64 missed;
	u64 missed_told;
};

static bool is_in_first_namespace(const char *path, ino_t first)
{
	struct stat namespace;

	return stat(path, &namespace) || namespace.st_ino == first;
}

/* Makes every check that needs no tracing. */
static int prepare(struct hfk_tracefs *tracefs, struct hfk_kernel_types *types)
{
	if (!is_in_first_namespace("/proc/self/ns/pid", FIRST_PID_NAMESPACE) ||
	    !is_in_first_namespace("/proc/self/ns/time", FIRST_TIME_NAMESPACE))
		return hfk_fail(
			"tracefs has the host's pids and clock, and this namespace has its own; record on the host, or with hfkmod");
	return hfk_tracefs_open(tracefs)			  ?:
		       hfk_check_tracepoints(tracefs)		  ?:
		       hfk_kernel_types_load(types, KERNEL_TYPES) ?:
								    hfk_probes_check(types);
}

int hfk_tracefs_backend_check(void)
{
	struct hfk_kernel_types types = { 0 };
	struct hfk_tracefs tracefs = { 0 };
	int result = prepare(&tracefs, &types);

	hfk_kernel_types_release(&types);
	hfk_tracefs_close(&tracefs);
	return result;
}

void hfk_tracefs_backend_sweep(void)
{
	struct hfk_tracefs tracefs = { 0 };

	if (!hfk_tracefs_open(&tracefs))
		hfk_tracefs_sweep(&tracefs);
	hfk_tracefs_close(&tracefs);
}

/*
 * A filter on pids applies to a whole instance, but everyone's fences are wanted. So a recording of
 * chosen processes takes two instances.
 */
static int add_instances(struct recording *recording, const struct hfk_record_options *options)
{
	u64 size = hfk_choose_ring_size(min_u64(options->ring_size, 2ULL * HFK_MAX_RING_SIZE));
	u64 memory = (u64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	struct hfk_enabled_events *events = &recording->events;

	recording->is_filtered = options->watch == HFK_WATCH_CHOSEN;
	if (size > HFK_MAX_RING_SIZE ||
	    size * sysconf(_SC_NPROCESSORS_CONF) * (1 + recording->is_filtered) > memory / 4)
		return hfk_fail(
			"rings of %s per CPU would pass their limit, or a quarter of the memory; choose a smaller ring size",
			hfk_format_size(max_u64(size, options->ring_size)).s);
	events->tracefs = &recording->tracefs;
	events->of_everyone = hfk_tracefs_add_instance(&recording->tracefs, size);
	events->of_watched = events->of_everyone;
	if (!events->of_everyone || hfk_trace_rings_add(recording->rings, events->of_everyone))
		return -1;
	if (!recording->is_filtered)
		return 0;
	events->of_watched = hfk_tracefs_add_instance(&recording->tracefs, size);
	return events->of_watched ? hfk_trace_rings_add(recording->rings, events->of_watched) : -1;
}

static int add_probes(struct recording *recording, const struct hfk_kernel_types *types)
{
	struct hfk_probe_setup *setup = hfk_probe_setup(recording->watched.translator);
	struct hfk_probe_plan plan = {
		.with_devices = recording->finds_gpu_users,
		.enable = hfk_enable_probe,
		.owner = &recording->events,
	};

	if (hfk_probes_create(&recording->tracefs, types, &plan, recording->capture))
		return -1;
	recording->paths = hfk_paths_new();
	setup->tells_every_cause = !plan.lacks_a_cause;
	setup->find_path = hfk_paths_find;
	setup->paths = recording->paths;
	return recording->paths ? 0 : -1;
}

static int switch_on(struct recording *recording)
{
	__u16 *majors = hfk_probe_setup(recording->watched.translator)->majors;

	recording->missed_told = hfk_probes_missed(&recording->tracefs);
	recording->now = hfk_clock_ns(CLOCK_MONOTONIC);
	recording->capture->begin = recording->now;
	if (hfk_tracefs_set(recording->events.of_everyone, "tracing_on", "1"))
		return -1;
	if (!recording->finds_gpu_users)
		return 0;
	hfk_host_device_majors(majors);
	return hfk_host_watch_holders(hfk_watch_list_add, &recording->watched, majors);
}

static int note_limits(struct hfk_capture *capture)
{
	return hfk_capture_note(
		capture, HFK_FACT_UNSEEN "tracefs",
		"Recorded through tracefs, which does not show calls of CUDA, HIP, GL or verbs, a device's faults, invalidations, how long buffer moves take, waits for the mmap lock or on sync objects, or a driver loaded meanwhile. hfkmod does.");
}

static int next_uncoalesced(void *state, struct hfk_event *event);

static int start(void *state, const struct hfk_record_options *options, struct hfk_capture *capture)
{
	struct hfk_kernel_types types = { 0 };
	struct recording *recording = state;
	int result;

	if (options->flags & HFK_WITH_STACKS)
		return hfk_fail(
			"stacks cannot be recorded through tracefs; use hfkmod, or leave out --stacks");
	if (hfk_host_ftrace_is_off())
		return hfk_fail("kprobes cannot fire; set kernel.ftrace_enabled to 1");
	recording->capture = capture;
	recording->presence_fd = hfk_presence_announce();
	recording->finds_gpu_users = options->watch == HFK_WATCH_GPU_USERS;
	recording->coalescer =
		(struct hfk_coalescer){ .source = next_uncoalesced, .owner = recording };
	recording->rings = hfk_trace_rings_new();
	if (!recording->rings ||
	    hfk_watch_list_init(&recording->watched, options->watch == HFK_WATCH_ALL))
		return -1;
	result = prepare(&recording->tracefs, &types);
	if (!result) {
		hfk_tracefs_sweep(&recording->tracefs);
		result = note_limits(capture) || add_instances(recording, options) ||
			 hfk_enable_tracepoints(&recording->events, capture) ||
			 add_probes(recording, &types);
	}
	hfk_kernel_types_release(&types);
	return result ? -1 : switch_on(recording);
}

/*
 * Adds the new threads to the pid filter in one write, since each write waits for a grace period.
 * The kernel adds their children itself.
 */
static int let_through(struct recording *recording)
{
	struct hfk_watch_list *watched = &recording->watched;
	char *text = hfk_zalloc(watched->new_count * sizeof("4194304 ") + 1), *end = text;
	int result;

	if (!text)
		return -1;
	while (watched->new_count)
		end += sprintf(end, "%u ", watched->new_tids[--watched->new_count]);
	result = tracefs_instance_file_append(recording->events.of_watched, "set_event_pid", text);
	free(text);
	if (result < 0)
		return hfk_fail("cannot set set_event_pid in tracefs: %s; try --all",
				strerror(errno));
	return hfk_tracefs_set(recording->events.of_watched, "tracing_on", "1");
}

static int watch(void *state, pid_t pid)
{
	struct recording *recording = state;
	struct hfk_watch_list *watched = &recording->watched;
	int round;

	if (hfk_host_watch_process(hfk_watch_list_add, watched, pid))
		return -1;
	/*
	 * Repeat, for threads made before their creators were in the filter. The process may be
	 * gone.
	 */
	for (round = 0; round < WATCH_ROUNDS && recording->is_filtered && watched->new_count;
	     round++) {
		if (let_through(recording))
			return -1;
		hfk_host_watch_process(hfk_watch_list_add, watched, pid);
	}
	return 0;
}

/*
 * The recorder learns only afterwards who has joined, so the kernel must pass on everyone's events.
 */
static int watch_cgroup(void *state, const char *path)
{
	struct recording *recording = state;
	struct tracefs_instance *instance = recording->events.of_watched;

	if (hfk_watch_list_add_cgroup(&recording->watched, path))
		return -1;
	recording->is_filtered = false;
	tracefs_instance_file_clear(instance, "set_event_pid");
	return hfk_tracefs_set(instance, "tracing_on", "1") ?:
							      hfk_capture_note(
								      recording->capture, HFK_FACT_UNSEEN "cgroup",
								      "A process that entered the cgroup and ended within a quarter of a second may have gone unwatched.");
}

static int trace_call(void *state, const char *library, const char *symbol)
{
	(void)state;
	(void)library;
	(void)symbol;
	return hfk_fail("calls cannot be traced through tracefs; use hfkmod, or leave out --call");
}

static int fd(const void *state)
{
	return hfk_trace_rings_fd(((const struct recording *)state)->rings);
}

static int check_probes(const struct recording *recording)
{
	if (!hfk_host_ftrace_is_off())
		return 0;
	return hfk_capture_note(recording->capture, HFK_FACT_ABSENT "paging",
				"kprobes did not fire; set kernel.ftrace_enabled to 1");
}

static int begin_pass(void *state, u64 *time)
{
	struct recording *recording = state;

	*time = hfk_clock_ns(CLOCK_MONOTONIC) - WRITING_NS;
	if (!recording->stopped)
		recording->missed = hfk_probes_missed(&recording->tracefs);
	if (check_probes(recording) || hfk_paths_update(recording->paths) ||
	    hfk_watch_list_update(&recording->watched))
		return -1;
	return hfk_trace_rings_begin(recording->rings, recording->stopped ? UINT64_MAX : *time);
}

static int translate(struct recording *recording, const struct hfk_raw_record *record)
{
	struct hfk_translator *translator = recording->watched.translator;
	const struct hfk_trace_layout *layout;
	struct hfk_trace_event event;

	if (!record->data) {
		hfk_translate_loss(translator, record->cpu, record->lost, record->time);
		return 0;
	}
	layout = hfk_layout_of(&recording->events, record->data, record->size);
	if (!layout)
		return 0;
	hfk_trace_decode(layout, record->data, record->size, &event);
	event.time = record->time;
	event.cpu = record->cpu;
	hfk_watch_list_apply(&recording->watched, event.tid);
	return hfk_translate(translator, &event) < 0 ? -1 : 0;
}

static bool emit_misses(struct recording *recording, struct hfk_event *event)
{
	if (recording->missed <= recording->missed_told)
		return false;
	*event = (struct hfk_event){ .time = recording->now, .type = HFK_RECORD_MISSED };
	event->lost.count = recording->missed - recording->missed_told;
	event->lost.until = recording->now;
	recording->missed_told = recording->missed;
	return true;
}

/* A process that was handed its device over a socket never opens one, but makes fences. */
static int notice_gpu_user(struct recording *recording, struct hfk_event *event)
{
	if (event->type != HFK_RECORD_OPEN) {
		if (event->type != HFK_RECORD_FENCE_INIT || !event->fence.ioctl || event->flags)
			return 0;
		event->flags = HFK_CONTEXT_WATCHED;
	}
	return hfk_watch_list_note(&recording->watched, event->task->host_pid, event->time);
}

static int next_uncoalesced(void *state, struct hfk_event *event)
{
	struct recording *recording = state;
	struct hfk_raw_record record;

	while (!hfk_translator_next(recording->watched.translator, event)) {
		int result = hfk_trace_rings_next(recording->rings, &record);

		if (!result)
			return emit_misses(recording, event);
		if (result < 0 || translate(recording, &record))
			return -1;
	}
	hfk_probes_observe(recording->watched.translator, event);
	recording->now = max_u64(recording->now, event->time);
	event->time = recording->now;
	return recording->finds_gpu_users && notice_gpu_user(recording, event) ? -1 : 1;
}

static int next(void *state, struct hfk_event *event)
{
	return hfk_coalescer_next(&((struct recording *)state)->coalescer, event);
}

static int stop(void *state, u64 *time)
{
	struct recording *recording = state;
	u64 unused;

	if (hfk_tracefs_set(recording->events.of_everyone, "tracing_on", "0") ||
	    hfk_tracefs_set(recording->events.of_watched, "tracing_on", "0"))
		return -1;
	*time = hfk_clock_ns(CLOCK_MONOTONIC);
	recording->missed = hfk_probes_missed(&recording->tracefs);
	recording->stopped = true;
	return begin_pass(recording, &unused);
}

static void release(void *state)
{
	struct recording *recording = state;

	hfk_coalescer_release(&recording->coalescer);
	hfk_watch_list_release(&recording->watched);
	hfk_paths_free(recording->paths);
	hfk_trace_rings_free(recording->rings);
	hfk_enabled_events_release(&recording->events);
	hfk_tracefs_close(&recording->tracefs);
	if (recording->presence_fd > 0)
		close(recording->presence_fd);
}

const struct hfk_backend_kind hfk_tracefs_backend = {
	.name = "tracefs",
	.state_size = sizeof(struct recording),
	.start = start,
	.watch = watch,
	.watch_cgroup = watch_cgroup,
	.trace_call = trace_call,
	.fd = fd,
	.begin_pass = begin_pass,
	.next = next,
	.stop = stop,
	.release = release,
};
