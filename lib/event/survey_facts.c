// SPDX-License-Identifier: LGPL-2.1
/* Each fact's value is several words, which Documentation/reference/format.md lists. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "event/survey_facts.h"

struct key {
	char s[HFK_CGROUP_SIZE + 16];
};

static struct key key_of_cgroup(const char *cgroup)
{
	struct key key;

	snprintf(key.s, sizeof(key.s), HFK_FACT_CGROUP "%s", cgroup);
	return key;
}

static struct key key_of_device(u32 device)
{
	struct key key;

	snprintf(key.s, sizeof(key.s), "file_system.%u:%u", major(device), minor(device));
	return key;
}

static struct key key_of_process(u32 pid)
{
	struct key key;

	snprintf(key.s, sizeof(key.s), HFK_FACT_LABELS "%u", pid);
	return key;
}

/* Moves @text past a number and its space. */
static bool take_number(const char **text, u64 *number)
{
	char *end;

	*number = strtoull(*text, &end, 10);
	if (end == *text || *end != ' ')
		return false;
	*text = end + 1;
	return true;
}

int hfk_note_labels(struct hfk_capture *capture, u32 pid, const struct hfk_labels *labels)
{
	char value[sizeof(*labels) + 32];

	snprintf(value, sizeof(value), "%" PRIu64 " %" PRIu64 " %s", labels->rank,
		 labels->slurm_job, labels->pod);
	return hfk_capture_note(capture, key_of_process(pid).s, value);
}

bool hfk_find_labels(const struct hfk_capture *capture, u32 pid, struct hfk_labels *labels)
{
	const char *value = hfk_capture_fact(capture, key_of_process(pid).s);

	if (!value || !take_number(&value, &labels->rank) ||
	    !take_number(&value, &labels->slurm_job))
		return false;
	snprintf(labels->pod, sizeof(labels->pod), "%s", value);
	return true;
}

int hfk_note_cgroup(struct hfk_capture *capture, const char *cgroup,
		    const struct hfk_cgroup_memory *memory)
{
	char value[HFK_CGROUP_SIZE + 80];

	snprintf(value, sizeof(value), "%" PRIu64 " %" PRIu64 " %" PRIu64 " %d %s", memory->bytes,
		 memory->limit.max, memory->limit.high, memory->was_reached, memory->limit.cgroup);
	return hfk_capture_note(capture, key_of_cgroup(cgroup).s, value);
}

bool hfk_find_cgroup(const struct hfk_capture *capture, const char *cgroup,
		     struct hfk_cgroup_memory *memory)
{
	const char *value = hfk_capture_fact(capture, key_of_cgroup(cgroup).s);
	struct hfk_cgroup_memory found = { 0 };
	u64 was_reached;

	if (!value || !take_number(&value, &found.bytes) ||
	    !take_number(&value, &found.limit.max) || !take_number(&value, &found.limit.high) ||
	    !take_number(&value, &was_reached))
		return false;
	found.was_reached = was_reached && hfk_lower_limit(&found.limit) != HFK_UNKNOWN;
	snprintf(found.limit.cgroup, sizeof(found.limit.cgroup), "%s", value);
	*memory = found;
	return true;
}

int hfk_note_file_system(struct hfk_capture *capture, u32 device,
			 const struct hfk_file_system *system)
{
	char value[sizeof(*system) + 32];

	snprintf(value, sizeof(value), "%" PRIu64 " %s %s", system->read_ahead_kb, system->type,
		 system->bdi);
	return hfk_capture_note(capture, key_of_device(device).s, value);
}

bool hfk_find_file_system(const struct hfk_capture *capture, u32 device,
			  struct hfk_file_system *system)
{
	const char *value = hfk_capture_fact(capture, key_of_device(device).s);

	*system = (struct hfk_file_system){ 0 };
	return value && take_number(&value, &system->read_ahead_kb) &&
	       sscanf(value, "%31s %31[0-9:]", system->type, system->bdi) >= 1;
}
