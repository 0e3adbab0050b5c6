// SPDX-License-Identifier: LGPL-2.1
#include <dirent.h>
#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "record/host.h"
#include "record/tracefs/watch.h"

#define MAX_PROCESSES 65536
#define KTHREADD 2

static bool read_proc(u32 tid, const char *file, char *text, size_t size)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%u/%s", tid, file);
	return hfk_read_text(path, text, size);
}

/* The last number on the line of @status that has @key, or 0. */
static u32 status_number(const char *status, const char *key)
{
	const char *line = strstr(status, key);
	const char *last = line ? memrchr(line, '\t', strchrnul(line + 1, '\n') - line) : NULL;

	return last ? strtoul(last, NULL, 10) : 0;
}

static bool is_listed(const struct hfk_watch_list *list, u32 pid)
{
	return hfk_recent_get(&list->processes, pid);
}

/*
 * Describes a thread that is older than the recording, or whose fork was lost. If the thread is
 * gone, only its id is known.
 */
static void describe_task(void *own_list, struct hfk_traced_task *traced)
{
	const struct hfk_watch_list *list = own_list;
	struct hfk_task *task = traced->task;
	const struct hfk_traced_task *ancestor;
	char status[8192];
	u32 parent;

	traced->is_watched = list->has_everyone || is_listed(list, task->host_pid);
	if (!read_proc(task->host_tid, "status", status, sizeof(status)))
		return;
	task->host_pid = status_number(status, "\nTgid:") ?: task->host_tid;
	task->pid = task->host_pid;
	task->inner_pid = status_number(status, "\nNStgid:") ?: task->pid;
	if (task->inner_pid != task->pid)
		task->inner_tid = status_number(status, "\nNSpid:");
	parent = status_number(status, "\nPPid:");
	read_proc(task->host_tid, "comm", task->comm, sizeof(task->comm));
	read_proc(task->host_pid, "comm", task->process_comm, sizeof(task->process_comm));
	/* The cgroup is left out, since children would seem to keep it wherever they moved. */
	traced->is_kernel =
		(task->pid == KTHREADD || parent == KTHREADD) && !strstr(status, "\nVmSize:");
	ancestor = hfk_translator_find_task(list->translator,
					    task->pid == task->tid ? parent : task->pid);
	traced->is_watched |= is_listed(list, task->pid) || (ancestor && ancestor->is_watched);
}

int hfk_watch_list_init(struct hfk_watch_list *list, bool everyone)
{
	const struct hfk_task_lookup lookup = { describe_task, list };

	list->has_everyone = everyone;
	list->processes = (struct hfk_recent){ .limit = MAX_PROCESSES, .release = free };
	list->translator = hfk_translator_new(&lookup);
	return list->translator ? 0 : -1;
}

void hfk_watch_list_release(struct hfk_watch_list *list)
{
	hfk_translator_free(list->translator);
	hfk_recent_clear(&list->processes);
	free(list->cgroup);
	free(list->new_tids);
}

int hfk_watch_list_note(struct hfk_watch_list *list, u32 pid, u64 time)
{
	u64 *when = hfk_zalloc(sizeof(*when));

	if (!when)
		return -1;
	*when = time;
	return hfk_recent_put(&list->processes, pid, when);
}

/* A thread that began after its pid was listed has reused the pid, or inherits from its creator. */
void hfk_watch_list_apply(const struct hfk_watch_list *list, u32 tid)
{
	struct hfk_traced_task *traced = hfk_translator_find_task(list->translator, tid);
	const u64 *when;

	if (!traced || traced->is_watched)
		return;
	when = hfk_recent_get(&list->processes, traced->task->host_pid);
	traced->is_watched = when && traced->task->start_time <= *when;
}

/* Describes the thread at once, while /proc still has it. */
static int add_thread(struct hfk_watch_list *list, u32 tid)
{
	const struct hfk_traced_task *known = hfk_translator_find_task(list->translator, tid);
	struct hfk_traced_task *traced;

	if (known && known->is_watched)
		return 0;
	traced = hfk_translator_task(list->translator, tid);
	if (!traced || hfk_grow(&list->new_tids, &list->new_capacity, list->new_count, sizeof(tid)))
		return -1;
	traced->is_watched = true;
	list->new_tids[list->new_count++] = tid;
	return hfk_watch_list_note(list, traced->task->host_pid, hfk_clock_ns(CLOCK_MONOTONIC));
}

int hfk_watch_list_add(void *list, pid_t pid)
{
	const struct dirent *entry;
	char path[64];
	DIR *threads;
	int result = 0;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	threads = opendir(path);
	if (!threads)
		return 1;
	for (entry = readdir(threads); entry && !result; entry = readdir(threads))
		if (entry->d_name[0] != '.')
			result = add_thread(list, strtoul(entry->d_name, NULL, 10));
	closedir(threads);
	return result;
}

static int add_members(struct hfk_watch_list *list, const char *folder)
{
	char path[PATH_MAX], line[32];
	int result = 0;
	FILE *members;

	snprintf(path, sizeof(path), "%s/cgroup.threads", folder);
	members = fopen(path, "re");
	if (!members)
		return 0;
	while (!result && fgets(line, sizeof(line), members))
		result = add_thread(list, strtoul(line, NULL, 10));
	fclose(members);
	return result;
}

int hfk_watch_list_update(struct hfk_watch_list *list)
{
	char *const roots[] = { list->cgroup, NULL };
	FTS *tree = list->cgroup ? fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL) :
				   NULL;
	const FTSENT *entry;
	int result = 0;

	if (!tree)
		return list->cgroup ? hfk_out_of_memory() : 0;
	for (entry = fts_read(tree); entry && !result; entry = fts_read(tree))
		if (entry->fts_info == FTS_D)
			result = add_members(list, entry->fts_path);
	fts_close(tree);
	list->new_count = 0;
	return result;
}

int hfk_watch_list_add_cgroup(struct hfk_watch_list *list, const char *path)
{
	struct statfs system;
	char link[32];
	int fd, error;

	if (list->cgroup)
		return hfk_fail_for_cgroup(path, EALREADY);
	fd = hfk_open_cgroup(path);
	if (fd < 0)
		return hfk_fail_for_cgroup(path, errno);
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	errno = EBADF;
	if (!fstatfs(fd, &system) && system.f_type == CGROUP2_SUPER_MAGIC)
		list->cgroup = realpath(link, NULL);
	error = errno;
	close(fd);
	return list->cgroup ? hfk_watch_list_update(list) : hfk_fail_for_cgroup(path, error);
}
