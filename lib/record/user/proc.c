// SPDX-License-Identifier: LGPL-2.1
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "record/host.h"
#include "record/user/proc.h"

/* As proc(5) numbers the fields of stat. */
enum stat_field {
	STATE = 3,
	MINOR_FAULTS = 10,
	MAJOR_FAULTS = 12,
	KERNEL_TICKS = 15,
	THREADS = 20,
	START_TIME = 22,
	START_STACK = 28,
};

struct path {
	char s[80];
};

static struct path path_of(u32 pid, u32 tid, const char *file)
{
	struct path path;

	if (tid)
		snprintf(path.s, sizeof(path.s), "/proc/%u/task/%u/%s", pid, tid, file);
	else
		snprintf(path.s, sizeof(path.s), "/proc/%u/%s", pid, file);
	return path;
}

bool hfk_read_task_status(u32 pid, u32 tid, struct hfk_task_status *status)
{
	char text[1024], *comm, *at;
	u64 fields[START_STACK + 1];
	int field;

	if (!hfk_read_text(path_of(pid, tid, "stat").s, text, sizeof(text)))
		return false;
	/* The name stands in brackets, and may hold anything. */
	comm = strchr(text, '(');
	at = strrchr(text, ')');
	if (!comm || !at || strlen(at) < sizeof(") S"))
		return false;
	*status = (struct hfk_task_status){ .state = at[2] };
	snprintf(status->comm, sizeof(status->comm), "%.*s", (int)(at - comm - 1), comm + 1);
	at += strlen(") S");
	for (field = STATE + 1; field <= START_STACK; field++)
		fields[field] = strtoull(at, &at, 10);
	status->minor_faults = fields[MINOR_FAULTS];
	status->major_faults = fields[MAJOR_FAULTS];
	status->kernel_ns = fields[KERNEL_TICKS] * HFK_PROC_TICK_NS;
	status->threads = fields[THREADS];
	status->start_time = fields[START_TIME];
	status->stack = fields[START_STACK];
	return true;
}

static u64 bytes_after(const char *text, const char *key)
{
	const char *at = strstr(text, key);

	return at ? strtoull(at + strlen(key), NULL, 10) << 10 : 0;
}

struct hfk_resident hfk_read_resident(u32 pid)
{
	char text[4096] = "";

	hfk_read_text(path_of(pid, 0, "status").s, text, sizeof(text));
	return (struct hfk_resident){ bytes_after(text, "\nRssAnon:") +
					      bytes_after(text, "\nRssShmem:"),
				      bytes_after(text, "\nRssFile:"),
				      bytes_after(text, "\nVmSwap:") };
}

enum hfk_blocked_in hfk_read_blocked_in(u32 pid, u32 tid, u64 *fd)
{
	char text[256], *end;
	long call;

	if (!hfk_read_text(path_of(pid, tid, "syscall").s, text, sizeof(text)))
		return HFK_IN_UNKNOWN;
	call = strtol(text, &end, 10);
	if (end == text || call < 0)
		return end == text ? HFK_IN_UNKNOWN : HFK_IN_FAULT;
	*fd = strtoull(end, NULL, 16);
	return call == SYS_read || call == SYS_pread64 || call == SYS_readv || call == SYS_preadv ||
			       call == SYS_preadv2 ?
		       HFK_IN_READ :
		       HFK_IN_OTHER_CALL;
}

struct hfk_mapping *hfk_mapping_of_descriptor(u32 pid, u64 fd)
{
	char link[64], name[HFK_PATH_SIZE];
	struct hfk_mapping *mapping;
	struct statx status;
	ssize_t length;

	snprintf(link, sizeof(link), "/proc/%u/fd/%u", pid, (u32)fd);
	length = readlink(link, name, sizeof(name) - 1);
	/* Only the cache is asked, so that a dead server cannot hang the recorder. */
	if (length <= 0 || statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &status) ||
	    !S_ISREG(status.stx_mode))
		return NULL;
	mapping = hfk_mapping_new(name, length);
	if (!mapping)
		return NULL;
	mapping->end = status.stx_size;
	mapping->inode = status.stx_ino;
	mapping->device = makedev(status.stx_dev_major, status.stx_dev_minor);
	mapping->mode = HFK_MAPPING_FILE | HFK_MAPPING_READ;
	mapping->owner_pid = pid;
	return mapping;
}

void hfk_read_cgroup(u32 pid, char cgroup[HFK_CGROUP_SIZE])
{
	char text[4096] = "\n";
	const char *at;

	hfk_read_text(path_of(pid, 0, "cgroup").s, text + 1, sizeof(text) - 1);
	at = strstr(text, "\n0::");
	if (at)
		snprintf(cgroup, HFK_CGROUP_SIZE, "%.*s", (int)strcspn(at + 4, "\n"), at + 4);
}

int hfk_each_thread(u32 pid, hfk_id_visitor *visit, void *owner)
{
	DIR *threads = opendir(path_of(pid, 0, "task").s);
	const struct dirent *entry;
	int result = 0;

	if (!threads)
		return 0;
	while (!result && (entry = readdir(threads)))
		if (entry->d_name[0] != '.')
			result = visit(owner, strtoul(entry->d_name, NULL, 10));
	closedir(threads);
	return result;
}

int hfk_each_child(u32 pid, u32 tid, hfk_id_visitor *visit, void *owner)
{
	char text[4096] = "", *at = text, *end;
	int result = 0;

	hfk_read_text(path_of(pid, tid, "children").s, text, sizeof(text));
	/* The last number of a list that was cut has no space after it. */
	for (; !result; at = end) {
		u32 child = strtoul(at, &end, 10);

		if (end == at || *end != ' ')
			break;
		result = visit(owner, child);
	}
	return result;
}
