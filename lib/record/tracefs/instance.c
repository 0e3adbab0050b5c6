// SPDX-License-Identifier: LGPL-2.1
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/mount.h>
#include <mntent.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <tracefs.h>
#include <unistd.h>

#include "record/tracefs/instance.h"

#define GROUP_LENGTH (strlen(HFK_TRACEFS_PREFIX) + HFK_TRACEFS_ID_LENGTH)
#define SECOND_SUFFIX "_watched"
#define TRIES 3

static bool find_mount(struct hfk_tracefs *tracefs)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char text[2 * PATH_MAX];
	struct mntent entry;

	if (!mounts)
		return false;
	while (!tracefs->path[0] && getmntent_r(mounts, &entry, text, sizeof(text)))
		if (!strcmp(entry.mnt_type, "tracefs"))
			snprintf(tracefs->path, sizeof(tracefs->path), "%s", entry.mnt_dir);
	endmntent(mounts);
	return tracefs->path[0];
}

/* The mount is attached nowhere, and goes with its descriptor. Returns an errno. */
static int mount_privately(struct hfk_tracefs *tracefs)
{
	int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC), mount = -1, error;

	if (context >= 0 && !syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		mount = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
	error = errno;
	if (context >= 0)
		close(context);
	if (mount < 0)
		return error;
	tracefs->own_mount = mount;
	snprintf(tracefs->path, sizeof(tracefs->path), "/proc/self/fd/%d", mount);
	return 0;
}

static int try_probe_list(const struct hfk_tracefs *tracefs)
{
	int fd = tracefs_instance_file_open(tracefs->top, "kprobe_events",
					    O_WRONLY | O_APPEND | O_CLOEXEC);

	return fd < 0 ? errno : close(fd);
}

int hfk_tracefs_open(struct hfk_tracefs *tracefs)
{
	int error = find_mount(tracefs) ? 0 : mount_privately(tracefs);

	if (!error) {
		tracefs->top = tracefs_instance_alloc(tracefs->path, NULL);
		error = tracefs->top ? try_probe_list(tracefs) : errno;
	}
	if (error == EACCES || (error == EPERM && geteuid()))
		return hfk_fail("no permission to use tracefs; run under sudo");
	if (error == EPERM || error == EROFS)
		return hfk_fail(
			"tracefs is closed to root here, by a container or by lockdown; record on the host, or with hfkmod");
	if (error == ENOENT || error == ENODEV)
		return hfk_fail(
			"this kernel has no kprobe events; boot one with CONFIG_KPROBE_EVENTS, or use hfkmod");
	return error ? hfk_fail("cannot open tracefs: %s; mount it on /sys/kernel/tracing",
				strerror(error)) :
		       0;
}

int hfk_tracefs_set(struct tracefs_instance *instance, const char *file, const char *value)
{
	if (tracefs_instance_file_write(instance, file, value) >= 0)
		return 0;
	return hfk_fail("cannot set %s in tracefs: %s; %s", file, strerror(errno),
			errno == ENOMEM ? "choose a smaller ring size" : "try hfkmod instead");
}

int hfk_tracefs_command(const struct hfk_tracefs *tracefs, const char *format, ...)
{
	va_list arguments;
	char line[2048];

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	/* Only ever appended: truncating this file removes every user's probes. */
	return tracefs_instance_file_append(tracefs->top, "kprobe_events", line) < 0 ? -1 : 0;
}

/* What follows the name of one of hfk's groups, or NULL if @name does not begin with one. */
static const char *after_group(const char *name)
{
	const size_t prefix = strlen(HFK_TRACEFS_PREFIX);

	if (strncmp(name, HFK_TRACEFS_PREFIX, prefix) != 0 ||
	    strspn(name + prefix, "0123456789abcdef") != HFK_TRACEFS_ID_LENGTH)
		return NULL;
	return name + GROUP_LENGTH;
}

static bool has_instance(const struct hfk_tracefs *tracefs, const char *group)
{
	char name[64];

	snprintf(name, sizeof(name), "instances/%.*s", (int)GROUP_LENGTH, group);
	return tracefs_dir_exists(tracefs->top, name);
}

/*
 * A probe without its instance is orphaned: a recorder's first instance outlives all use of its
 * probes.
 */
static void remove_orphaned_probes(const struct hfk_tracefs *tracefs)
{
	char *list = tracefs_instance_file_read(tracefs->top, "kprobe_events", NULL);
	char *rest = list, *line, name[160];

	while ((line = strsep(&rest, "\n"))) {
		const char *event =
			sscanf(line, "%*[pr0-9]:%159s", name) == 1 ? after_group(name) : NULL;

		if (event && *event == '/' && !has_instance(tracefs, name))
			hfk_tracefs_command(tracefs, "-:%s\n", name);
	}
	free(list);
}

void hfk_tracefs_sweep(const struct hfk_tracefs *tracefs)
{
	int fd = tracefs_instance_file_open(tracefs->top, "instances",
					    O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct dirent **entries;
	int count = fd < 0 ? -1 : scandirat(fd, ".", &entries, NULL, NULL), i;

	for (i = 0; i < count; i++) {
		const char *suffix = after_group(entries[i]->d_name);

		/* Removal fails for an instance that is in use. */
		if (suffix && (!*suffix || !strcmp(suffix, SECOND_SUFFIX)))
			unlinkat(fd, entries[i]->d_name, AT_REMOVEDIR);
		free(entries[i]);
	}
	if (count >= 0)
		free(entries);
	if (fd >= 0)
		close(fd);
	remove_orphaned_probes(tracefs);
}

/* Returns an errno. */
static int create(struct hfk_tracefs *tracefs, struct hfk_instance *instance, const char *name)
{
	char path[PATH_MAX + 64];
	int error;

	snprintf(path, sizeof(path), "%s/instances/%s", tracefs->path, name);
	if (mkdir(path, 0700))
		return errno;
	instance->files = tracefs_instance_alloc(tracefs->path, name);
	/* As this file is closed, even by SIGKILL, the kernel frees the rings. */
	instance->lock = instance->files ?
				 tracefs_instance_file_open(instance->files, "free_buffer",
							    O_WRONLY | O_CLOEXEC) :
				 -1;
	if (instance->lock >= 0)
		return 0;
	error = errno;
	tracefs_instance_free(instance->files);
	rmdir(path);
	return error;
}

static int configure(struct tracefs_instance *instance, u64 ring_size)
{
	static const char *const settings[][2] = {
		{ "tracing_on", "0" },
		{ "trace_clock", "mono" },
		{ "buffer_percent", "25" },
		/* An instance takes its options from the top one, where they may be anything. */
		{ "options/disable_on_free", "1" },
		{ "options/overwrite", "1" },
		{ "options/event-fork", "1" },
		{ "options/stacktrace", "0" },
		{ "options/userstacktrace", "0" },
	};
	char size[32];
	size_t i;

	for (i = 0; i < ARRAY_SIZE(settings); i++)
		if (tracefs_file_exists(instance, settings[i][0]) &&
		    hfk_tracefs_set(instance, settings[i][0], settings[i][1]))
			return -1;
	snprintf(size, sizeof(size), "%" PRIu64, ring_size >> 10);
	return hfk_tracefs_set(instance, "buffer_size_kb", size);
}

struct tracefs_instance *hfk_tracefs_add_instance(struct hfk_tracefs *tracefs, u64 ring_size)
{
	struct hfk_instance *instance = &tracefs->instances[tracefs->instance_count];
	char name[sizeof(tracefs->group) + sizeof(SECOND_SUFFIX)];
	int error = ENOENT, tries;
	u64 id;

	if (!tracefs->instance_count) {
		if (getrandom(&id, sizeof(id), GRND_NONBLOCK) != sizeof(id))
			id = hfk_hash_number(getpid(), hfk_clock_ns(CLOCK_MONOTONIC));
		snprintf(tracefs->group, sizeof(tracefs->group), HFK_TRACEFS_PREFIX "%016" PRIx64,
			 id);
	}
	snprintf(name, sizeof(name), "%s%s", tracefs->group,
		 tracefs->instance_count ? SECOND_SUFFIX : "");
	/* Until the instance is locked, another recorder may sweep it away. */
	for (tries = 0; tries < TRIES && (error == ENOENT || error == ENODEV); tries++)
		error = create(tracefs, instance, name);
	if (error) {
		hfk_fail("cannot make an instance in tracefs: %s; try hfkmod instead",
			 strerror(error));
		return NULL;
	}
	tracefs->instance_count++;
	return configure(instance->files, ring_size) ? NULL : instance->files;
}

void hfk_tracefs_close(struct hfk_tracefs *tracefs)
{
	while (tracefs->instance_count) {
		const struct hfk_instance *instance =
			&tracefs->instances[--tracefs->instance_count];

		close(instance->lock);
		tracefs_instance_destroy(instance->files);
		tracefs_instance_free(instance->files);
	}
	if (tracefs->group[0])
		remove_orphaned_probes(tracefs);
	if (tracefs->top)
		tracefs_instance_free(tracefs->top);
	if (tracefs->own_mount)
		close(tracefs->own_mount);
}
