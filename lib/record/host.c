// SPDX-License-Identifier: LGPL-2.1
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/text.h"
#include "record/host.h"

/* These majors are fixed, so their devices are watched even if the drivers are loaded later. */
#define DRM_MAJOR 226
#define ACCEL_MAJOR 261
#define NVIDIA_MAJOR 195
#define INFINIBAND_MAJOR 231

/* The default ring is the largest in this range that keeps all of them within the total. */
#define LARGEST_DEFAULT_RING (4U << 20)
#define SMALLEST_DEFAULT_RING (512U << 10)
#define DEFAULT_TOTAL (64U << 20)

struct process {
	pid_t pid;
	pid_t parent;
	bool watched;
};

struct process_list {
	struct process *items;
	size_t count;
	size_t capacity;
};

bool hfk_read_text(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length;

	if (fd < 0)
		return false;
	length = read(fd, text, size - 1);
	close(fd);
	if (length <= 0)
		return false;
	text[length - (text[length - 1] == '\n')] = '\0';
	return true;
}

/* A list of choices has the current one in brackets. */
static const char *chosen_value(char *text)
{
	char *bracket = strchr(text, '[');

	if (!bracket)
		return text;
	bracket[strcspn(bracket, "]")] = '\0';
	return bracket + 1;
}

/* A bit for each node, or 0 if a GPU's is unknown. A server's console has no render node. */
static u64 nodes_of_gpus(void)
{
	glob_t files = { 0 };
	u64 nodes = 0;
	char text[16];
	size_t i;

	glob("/sys/{class/drm/renderD*/device,bus/pci/drivers/nvidia/*}/numa_node", GLOB_BRACE,
	     NULL, &files);
	for (i = 0; i < files.gl_pathc; i++) {
		unsigned long node = hfk_read_text(files.gl_pathv[i], text, sizeof(text)) ?
					     strtoul(text, NULL, 10) :
					     ULONG_MAX;

		if (node >= 64) {
			nodes = 0;
			break;
		}
		nodes |= UINT64_C(1) << node;
	}
	globfree(&files);
	return nodes;
}

static int note_gpu_nodes(struct hfk_capture *capture)
{
	struct hfk_long_text text = { "" };
	u64 nodes;

	for (nodes = nodes_of_gpus(); nodes; nodes &= nodes - 1)
		hfk_append(&text, "%s%d", text.s[0] ? " " : "", __builtin_ctzll(nodes));
	return text.s[0] ? hfk_capture_note(capture, HFK_FACT_GPU_NODES, text.s) : 0;
}

static int note_suspended_time(struct hfk_capture *capture)
{
	u64 since_boot = hfk_clock_ns(CLOCK_BOOTTIME);
	u64 ns = sub_sat(since_boot, hfk_clock_ns(CLOCK_MONOTONIC));
	char text[24];

	snprintf(text, sizeof(text), "%" PRIu64, ns);
	return ns ? hfk_capture_note(capture, HFK_FACT_SUSPENDED, text) : 0;
}

bool hfk_host_ftrace_is_off(void)
{
#ifdef __x86_64__
	char setting[8];

	return hfk_read_text("/proc/sys/kernel/ftrace_enabled", setting, sizeof(setting)) &&
	       setting[0] == '0';
#else
	return false;
#endif
}

int hfk_host_describe(struct hfk_capture *capture)
{
	static const struct {
		const char *key;
		const char *path;
	} settings[] = {
		{ HFK_FACT_HOST, "/proc/sys/kernel/hostname" },
		{ HFK_FACT_BOOT, "/proc/sys/kernel/random/boot_id" },
		{ HFK_FACT_KERNEL, "/proc/sys/kernel/osrelease" },
		{ HFK_FACT_SWAPPINESS, "/proc/sys/vm/swappiness" },
		{ HFK_FACT_DIRTY_RATIO, "/proc/sys/vm/dirty_ratio" },
		{ HFK_FACT_NUMA_BALANCING, "/proc/sys/kernel/numa_balancing" },
		{ HFK_FACT_COMPACTION, "/proc/sys/vm/compaction_proactiveness" },
		{ HFK_FACT_COMPACT_LOCKED, "/proc/sys/vm/compact_unevictable_allowed" },
		{ HFK_FACT_ZONE_RECLAIM, "/proc/sys/vm/zone_reclaim_mode" },
		{ HFK_FACT_TTM_LIMIT, "/sys/module/ttm/parameters/pages_limit" },
		{ HFK_FACT_WATERMARK_SCALE, "/proc/sys/vm/watermark_scale_factor" },
		{ HFK_FACT_THP, "/sys/kernel/mm/transparent_hugepage/enabled" },
		{ HFK_FACT_THP_DEFRAG, "/sys/kernel/mm/transparent_hugepage/defrag" },
	};
	char text[256];
	size_t i;

	for (i = 0; i < ARRAY_SIZE(settings); i++)
		if (hfk_read_text(settings[i].path, text, sizeof(text)) &&
		    hfk_capture_note(capture, settings[i].key, chosen_value(text)))
			return -1;
	if (note_suspended_time(capture))
		return -1;
	snprintf(text, sizeof(text), "%ld", sysconf(_SC_PAGESIZE));
	return hfk_capture_note(capture, HFK_FACT_PAGE_SIZE, text) ?: note_gpu_nodes(capture);
}

void hfk_host_device_majors(__u16 majors[HFK_MAX_MAJORS])
{
	static const __u16 fixed[] = { DRM_MAJOR, ACCEL_MAJOR, NVIDIA_MAJOR, INFINIBAND_MAJOR };
	FILE *devices = fopen("/proc/devices", "re");
	size_t count = ARRAY_SIZE(fixed);
	char line[128];

	memcpy(majors, fixed, sizeof(fixed));
	if (!devices)
		return;
	while (count < HFK_MAX_MAJORS && fgets(line, sizeof(line), devices)) {
		char *name;
		unsigned long number = strtoul(line, &name, 10);

		if (!strcmp(name, " kfd\n") || !strcmp(name, " nvidia-uvm\n") ||
		    !strcmp(name, " infiniband_verbs\n"))
			majors[count++] = number;
	}
	fclose(devices);
}

static pid_t parent_of(pid_t pid)
{
	char path[64], status[512];
	const char *comm_end;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	if (!hfk_read_text(path, status, sizeof(status)))
		return 0;
	/* "pid (comm) state parent", where comm may hold anything. */
	comm_end = strrchr(status, ')');
	if (!comm_end || strlen(comm_end) < sizeof(") S "))
		return 0;
	return (pid_t)strtol(comm_end + strlen(") S "), NULL, 10);
}

static int list_processes(struct process_list *list)
{
	DIR *proc = opendir("/proc");
	const struct dirent *entry;
	int result = 0;

	if (!proc)
		return hfk_fail("cannot list the processes in /proc; mount it");
	for (entry = readdir(proc); entry && !result; entry = readdir(proc)) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid <= 0)
			continue;
		result = hfk_grow(&list->items, &list->capacity, list->count, sizeof(*list->items));
		if (!result)
			list->items[list->count++] = (struct process){ pid, parent_of(pid), false };
	}
	closedir(proc);
	return result;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree of processes */
static int watch_tree(hfk_watch_fn *watch, void *context, struct process_list *list, pid_t pid)
{
	size_t i;

	if (watch(context, pid) < 0)
		return -1;
	for (i = 0; i < list->count; i++) {
		struct process *child = &list->items[i];

		if (child->parent != pid || child->watched)
			continue;
		child->watched = true;
		if (watch_tree(watch, context, list, child->pid))
			return -1;
	}
	return 0;
}

int hfk_host_watch_process(hfk_watch_fn *watch, void *context, pid_t pid)
{
	struct process_list list = { 0 };
	/*
	 * Watch the root before listing, so that the recording sees every fork that the list
	 * misses.
	 */
	int result = watch(context, pid);

	if (result > 0)
		return hfk_fail("there is no process %d; check the pid with ps", pid);
	result = result ?: list_processes(&list) ?: watch_tree(watch, context, &list, pid);
	free(list.items);
	return result;
}

static bool is_device(int folder, const char *name, const __u16 majors[HFK_MAX_MAJORS])
{
	struct statx status;
	size_t i;

	/* Ask only the cache, so that a file on a dead server cannot hang the recorder. */
	if (statx(folder, name, AT_STATX_DONT_SYNC, STATX_TYPE, &status) ||
	    !S_ISCHR(status.stx_mode))
		return false;
	for (i = 0; i < HFK_MAX_MAJORS; i++)
		if (majors[i] && majors[i] == status.stx_rdev_major)
			return true;
	return false;
}

static bool holds_device(pid_t pid, const __u16 majors[HFK_MAX_MAJORS])
{
	const struct dirent *entry;
	bool holds = false;
	char path[64];
	DIR *files;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	files = opendir(path);
	if (!files)
		return false;
	for (entry = readdir(files); entry && !holds; entry = readdir(files))
		holds = is_device(dirfd(files), entry->d_name, majors);
	closedir(files);
	return holds;
}

int hfk_host_watch_holders(hfk_watch_fn *watch, void *context, const __u16 majors[HFK_MAX_MAJORS])
{
	struct process_list list = { 0 };
	int result = list_processes(&list);
	size_t i;

	for (i = 0; i < list.count && !result; i++) {
		const struct process *process = &list.items[i];

		/* init keeps the desktop's devices open, and its descendants are everyone. */
		if (process->pid != 1 && !process->watched && holds_device(process->pid, majors))
			result = watch_tree(watch, context, &list, process->pid);
	}
	free(list.items);
	return result;
}

u64 hfk_choose_ring_size(u64 wanted)
{
	u64 size = sysconf(_SC_PAGESIZE);

	if (!wanted) {
		wanted = LARGEST_DEFAULT_RING;
		while (wanted > SMALLEST_DEFAULT_RING &&
		       wanted * sysconf(_SC_NPROCESSORS_ONLN) > DEFAULT_TOTAL)
			wanted /= 2;
	}
	while (size < wanted)
		size *= 2;
	return size;
}

int hfk_open_cgroup(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	char whole[PATH_MAX];

	if (fd >= 0 || errno != ENOENT)
		return fd;
	/* As /proc/PID/cgroup and the report give it. */
	snprintf(whole, sizeof(whole), "%s/%s", HFK_CGROUP_ROOT, path);
	return open(whole, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int hfk_fail_for_cgroup(const char *path, int error)
{
	if (error == EALREADY)
		return hfk_fail("a recording watches one cgroup; choose one that holds both");
	return hfk_fail(
		"cannot watch the cgroup %s: %s; give a folder under %s, as in /proc/PID/cgroup",
		hfk_printable(path).s,
		error == EBADF ? "it is not a cgroup2 folder" : strerror(error), HFK_CGROUP_ROOT);
}
