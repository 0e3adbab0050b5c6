// SPDX-License-Identifier: LGPL-2.1
/* Joins the recorder's survey of a cgroup with the paging of the processes in it. */
#include <stdlib.h>
#include <string.h>

#include "event/survey_facts.h"
#include "views/remedies/pressure.h"

/* Pages that thrash come back many times, so their count is only an upper bound. */
#define MOST_SWAPPED_LIMITS 4
#define LEAST_NEIGHBOUR_BYTES (1 << 20)
/* Past so many processes with findings, the rest get no estimate and no neighbour. */
#define MOST_COMPARED 256

/* What did not fit in memory. */
struct shortage {
	const struct hfk_task *task;
	u64 swapped_bytes;
	u64 file_bytes[2]; /* the sizes of the files that were read, and of those read again */
};

static int sum_shortages(struct hfk_pressures *pressures)
{
	const struct hfk_analysis *analysis = pressures->analysis;
	const struct hfk_suspect *suspect;
	size_t cursor = 0;

	while ((suspect = hfk_map_next(&analysis->replay.fixes.suspects, &cursor))) {
		const struct hfk_paging *worst = &suspect->worst;
		u64 size = worst->mapping->end - worst->mapping->start;
		struct shortage *shortage = hfk_map_get_or_add(
			&pressures->shortages, suspect->task->host_pid, sizeof(*shortage));

		if (!shortage)
			return -1;
		shortage->task = suspect->task;
		if (worst->cause == HFK_CAUSE_SWAP_IN)
			shortage->swapped_bytes +=
				suspect->faults ? suspect->faults * analysis->traits.page_size :
				worst->bytes	?:
						  size;
		else if (worst->cause == HFK_CAUSE_FILE_READ &&
			 !hfk_is_executable_file(worst->mapping))
			shortage->file_bytes[hfk_is_refault(worst)] += size;
	}
	return 0;
}

static bool is_within(const char *cgroup, const char *ancestor)
{
	size_t length = strcmp(ancestor, "/") ? strlen(ancestor) : 0;

	return !strncmp(cgroup, ancestor, length) && (!cgroup[length] || cgroup[length] == '/');
}

/* Processes that read the same files share their pages, so files are not summed. */
static struct shortage shortage_within(const struct hfk_pressures *pressures, const char *cgroup)
{
	const struct shortage *each;
	struct shortage sum = { 0 };
	size_t cursor = 0, i;

	while ((each = hfk_map_next(&pressures->shortages, &cursor))) {
		if (!is_within(each->task->cgroup, cgroup))
			continue;
		sum.swapped_bytes += each->swapped_bytes;
		for (i = 0; i < ARRAY_SIZE(sum.file_bytes); i++)
			sum.file_bytes[i] = max_u64(sum.file_bytes[i], each->file_bytes[i]);
	}
	return sum;
}

static u64 bytes_needed(const struct shortage *shortage, const struct hfk_limit *limit,
			u64 used_bytes)
{
	u64 allowed = limit ? hfk_lower_limit(limit) : HFK_UNKNOWN, bytes;

	if (allowed == HFK_UNKNOWN)
		bytes = max_u64(used_bytes, shortage->swapped_bytes);
	else if (used_bytes > allowed + allowed / 8)
		bytes = used_bytes;
	else
		bytes = allowed + max_u64(allowed / 4, min_u64(shortage->swapped_bytes,
							       MOST_SWAPPED_LIMITS * allowed));
	bytes += max_u64(shortage->file_bytes[0], shortage->file_bytes[1]);
	return bytes + bytes / 4;
}

/* The other program that took the most memory, if that is enough to matter. */
static const struct hfk_traits *find_neighbour(const struct hfk_analysis *analysis,
					       const struct hfk_task *task,
					       const struct hfk_limit *limit, u64 evicted_bytes)
{
	u64 most = max_u64(evicted_bytes / 2, LEAST_NEIGHBOUR_BYTES);
	const struct hfk_traits *other, *found = NULL;
	size_t cursor = 0;

	while ((other = hfk_map_next(&analysis->traits.by_pid, &cursor))) {
		const char *program = other->task->process_comm;

		if (other->taken_bytes <= most || other->task->host_pid == task->host_pid ||
		    (other->flags & HFK_IS_FORKED && !strcmp(program, task->process_comm)) ||
		    !strcmp(program, "hfkread") ||
		    (limit && !is_within(other->task->cgroup, limit->cgroup)))
			continue;
		most = other->taken_bytes;
		found = other;
	}
	return found;
}

static struct hfk_limit *copy_limit(const struct hfk_limit *limit)
{
	struct hfk_limit *copy = hfk_name_new(HFK_RECORD_LIMIT, sizeof(*copy));

	if (!copy)
		return NULL;
	copy->max = limit->max;
	copy->high = limit->high;
	memcpy(copy->cgroup, limit->cgroup, sizeof(copy->cgroup));
	return copy;
}

static int work_out(const struct hfk_pressures *pressures, const struct hfk_task *task,
		    struct hfk_pressure *pressure)
{
	const struct hfk_analysis *analysis = pressures->analysis;
	const struct hfk_traits *traits = hfk_map_get(&analysis->traits.by_pid, task->host_pid);
	struct hfk_cgroup_memory memory = { 0 };
	bool is_known = hfk_find_cgroup(&analysis->capture, task->cgroup, &memory);
	struct shortage shortage = { 0 };

	if (traits && traits->limit) {
		pressure->limit = hfk_get(traits->limit);
	} else if (memory.was_reached) {
		pressure->limit = copy_limit(&memory.limit);
		if (!pressure->limit)
			return -1;
	} else {
		pressure->has_no_limit = is_known && hfk_lower_limit(&memory.limit) == HFK_UNKNOWN;
	}
	if (pressures->by_pid.count <= MOST_COMPARED) {
		shortage = shortage_within(pressures, pressure->limit ? pressure->limit->cgroup :
									task->cgroup);
		pressure->neighbour =
			find_neighbour(analysis, task, pressure->limit,
				       shortage.swapped_bytes + shortage.file_bytes[1]);
	}
	/* Paging alone does not show the memory that stayed in place, or in swap. */
	if (is_known)
		pressure->needed_bytes = bytes_needed(&shortage, pressure->limit, memory.bytes);
	return 0;
}

const struct hfk_pressure *hfk_pressure_of(struct hfk_pressures *pressures,
					   const struct hfk_task *task)
{
	struct hfk_pressure *pressure = hfk_map_get(&pressures->by_pid, task->host_pid);

	if (pressure)
		return pressure;
	if (!pressures->by_pid.count && sum_shortages(pressures))
		return NULL;
	pressure = hfk_map_get_or_add(&pressures->by_pid, task->host_pid, sizeof(*pressure));
	return pressure && !work_out(pressures, task, pressure) ? pressure : NULL;
}

static void free_pressure(void *pressure)
{
	hfk_put(((struct hfk_pressure *)pressure)->limit);
	free(pressure);
}

void hfk_pressures_release(struct hfk_pressures *pressures)
{
	hfk_map_clear(&pressures->by_pid, free_pressure);
	hfk_map_clear(&pressures->shortages, free);
}
