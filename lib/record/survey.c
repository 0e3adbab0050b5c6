// SPDX-License-Identifier: LGPL-2.1
/* Reads only /proc and /sys, and no file there that waits for a process's memory or for storage. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "record/host.h"
#include "record/survey.h"

/* A capture has room for few facts. */
#define MAX_CGROUPS 64
#define MAX_DEVICES 16
#define INITIAL_CGROUP_NAMESPACE 0xeffffffb

static bool read_in(const char *folder, const char *file, char *text, size_t size)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, file);
	return hfk_read_text(path, text, size);
}

/* @otherwise also stands for "max". */
static u64 number_in(const char *folder, const char *file, u64 otherwise)
{
	char text[32], *end;
	u64 number;

	if (!read_in(folder, file, text, sizeof(text)))
		return otherwise;
	number = strtoull(text, &end, 10);
	return end == text ? otherwise : number;
}

static bool has_met_limit(const char *folder)
{
	char events[256];

	return read_in(folder, "memory.events.local", events, sizeof(events)) &&
	       (!strstr(events, "\nhigh 0\n") || !strstr(events, "\nmax 0\n"));
}

static u64 bytes_in(const char *folder)
{
	return number_in(folder, "memory.current", 0) + number_in(folder, "memory.swap.current", 0);
}

bool hfk_read_own_limit(const char *folder, struct hfk_cgroup_memory *memory)
{
	*memory = (struct hfk_cgroup_memory){
		.limit = { .max = number_in(folder, "memory.max", HFK_UNKNOWN),
			   .high = number_in(folder, "memory.high", HFK_UNKNOWN) }
	};
	if (hfk_lower_limit(&memory->limit) == HFK_UNKNOWN)
		return false;
	memory->bytes = bytes_in(folder);
	memory->was_reached = has_met_limit(folder);
	return true;
}

static void consider_limit(struct hfk_cgroup_memory *memory, const char *folder, const char *cgroup)
{
	struct hfk_cgroup_memory own;

	if (!hfk_read_own_limit(folder, &own) ||
	    (own.was_reached == memory->was_reached ?
		     hfk_lower_limit(&own.limit) >= hfk_lower_limit(&memory->limit) :
		     memory->was_reached))
		return;
	snprintf(own.limit.cgroup, sizeof(own.limit.cgroup), "%s", cgroup);
	*memory = own;
}

bool hfk_read_cgroup_memory(const char *root, const char *cgroup, struct hfk_cgroup_memory *memory)
{
	char folder[PATH_MAX], controllers[256], *path = folder + strlen(root);
	struct stat status;

	snprintf(folder, sizeof(folder), "%s%s", root, strcmp(cgroup, "/") ? cgroup : "");
	if (cgroup[0] != '/' || stat(folder, &status) ||
	    !read_in(root, "cgroup.controllers", controllers, sizeof(controllers)) ||
	    !strstr(controllers, "memory"))
		return false;
	*memory = (struct hfk_cgroup_memory){
		.bytes = bytes_in(folder),
		.limit = { .max = HFK_UNKNOWN, .high = HFK_UNKNOWN },
	};
	for (; *path; *strrchr(path, '/') = '\0')
		consider_limit(memory, folder, path);
	/* Only a container's root has limits. */
	consider_limit(memory, folder, "/");
	return true;
}

/* Elsewhere, the paths in records are not the recorder's, and limits above its root are hidden. */
static bool sees_all_cgroups(void)
{
	struct stat status;

	return !stat("/proc/self/ns/cgroup", &status) && status.st_ino == INITIAL_CGROUP_NAMESPACE;
}

static int survey_cgroup(struct hfk_survey *survey, struct hfk_capture *capture, const char *cgroup)
{
	u64 key = hfk_hash_string(0, cgroup);
	struct hfk_cgroup_memory memory;

	if (survey->cgroups.count == MAX_CGROUPS || hfk_map_get(&survey->cgroups, key))
		return 0;
	if (sees_all_cgroups() && hfk_read_cgroup_memory(HFK_CGROUP_ROOT, cgroup, &memory) &&
	    hfk_note_cgroup(capture, cgroup, &memory))
		return -1;
	return hfk_map_put(&survey->cgroups, key, survey);
}

/* A line is "ID PARENT MAJOR:MINOR ... - TYPE ...", and its paths have no spaces. */
static bool find_type(const char *process, const char *number, struct hfk_file_system *system)
{
	char path[64], device[32], *line = NULL;
	size_t size = 0;
	FILE *mounts;

	snprintf(path, sizeof(path), "/proc/%s/mountinfo", process);
	mounts = fopen(path, "re");
	if (!mounts)
		return false;
	while (!system->type[0] && getline(&line, &size, mounts) > 0)
		if (sscanf(line, "%*s %*s %31s", device) == 1 && !strcmp(device, number))
			sscanf(strstr(line, " - ") ?: "", " - %31s", system->type);
	free(line);
	fclose(mounts);
	return system->type[0];
}

/* A partition reads ahead as its disk does. */
static void find_read_ahead(const char *number, struct hfk_file_system *system)
{
	char folder[PATH_MAX];

	snprintf(folder, sizeof(folder), "/sys/dev/block/%s", number);
	if (!read_in(folder, "../dev", system->bdi, sizeof(system->bdi)))
		snprintf(system->bdi, sizeof(system->bdi), "%s", number);
	snprintf(folder, sizeof(folder), "/sys/class/bdi/%s", system->bdi);
	system->read_ahead_kb = number_in(folder, "read_ahead_kb", HFK_UNKNOWN);
	if (system->read_ahead_kb == HFK_UNKNOWN)
		system->bdi[0] = '\0';
}

static int survey_device(struct hfk_survey *survey, struct hfk_capture *capture, u32 device,
			 const struct hfk_task *task)
{
	struct hfk_file_system system = { 0 };
	char number[32], pid[16];

	if (survey->devices.count == MAX_DEVICES || hfk_map_get(&survey->devices, device))
		return 0;
	snprintf(number, sizeof(number), "%u:%u", major(device), minor(device));
	snprintf(pid, sizeof(pid), "%u", task->pid);
	/* A container has mounts of its own. */
	if (find_type("self", number, &system) || find_type(pid, number, &system)) {
		find_read_ahead(number, &system);
		if (hfk_note_file_system(capture, device, &system))
			return -1;
	}
	return hfk_map_put(&survey->devices, device, survey);
}

/* A cgroup is read only once, so that waits until its memory is seen to be short or to be moved. */
static bool depends_on_cgroup(const struct hfk_paging *paging)
{
	return paging->cause == HFK_CAUSE_SWAP_IN || paging->cause == HFK_CAUSE_MEMORY_LIMIT ||
	       paging->cause == HFK_CAUSE_MIGRATION || hfk_is_refault(paging);
}

int hfk_survey_paging(struct hfk_survey *survey, struct hfk_capture *capture,
		      const struct hfk_event *event)
{
	const struct hfk_paging *paging = &event->paging;

	if (!event->task)
		return 0;
	if (depends_on_cgroup(paging) && survey_cgroup(survey, capture, event->task->cgroup))
		return -1;
	return paging->cause == HFK_CAUSE_FILE_READ && paging->mapping->device ?
		       survey_device(survey, capture, paging->mapping->device, event->task) :
		       0;
}

void hfk_survey_release(struct hfk_survey *survey)
{
	hfk_map_clear(&survey->cgroups, NULL);
	hfk_map_clear(&survey->devices, NULL);
	hfk_labeller_release(&survey->labeller);
}
