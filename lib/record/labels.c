// SPDX-License-Identifier: LGPL-2.1
/* Reading an environment may wait for the process's mmap lock or for swap, so a thread does it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/thread.h"
#include "record/labels.h"

#define MAX_SEEN 65536
#define PATIENCE_NS (50 * NS_PER_MS)
#define DIGITS "0123456789"

enum variable {
	RANK, /* a launcher such as torchrun starts several ranks in one task of Slurm's */
	MPI_RANK,
	SLURM_RANK,
	SLURM_JOB,
	POD_NAME,
	HOST_NAME, /* in a pod, that is its name */
	KUBERNETES,
	VARIABLES
};

static void keep_if_wanted(const char *setting, char values[VARIABLES][HFK_LABEL_SIZE])
{
	static const char *const names[VARIABLES] = {
		"RANK=",
		"OMPI_COMM_WORLD_RANK=",
		"SLURM_PROCID=",
		"SLURM_JOB_ID=",
		"POD_NAME=",
		"HOSTNAME=",
		"KUBERNETES_SERVICE_HOST=",
	};
	size_t i;

	for (i = 0; i < VARIABLES; i++) {
		const char *value = setting + strnlen(setting, strlen(names[i]));
		const char *allowed =
			i < POD_NAME ? DIGITS : DIGITS "abcdefghijklmnopqrstuvwxyz.-:";

		if (hfk_begins_with(setting, names[i]) && !value[strspn(value, allowed)] &&
		    strlen(value) < (i < POD_NAME ? 19 : HFK_LABEL_SIZE))
			snprintf(values[i], HFK_LABEL_SIZE, "%s", value);
	}
}

static u64 number_in(const char *value)
{
	return *value ? strtoull(value, NULL, 10) : HFK_UNKNOWN;
}

static void *read_labels(void *own_labeller)
{
	char values[VARIABLES][HFK_LABEL_SIZE] = { "" }, path[32], *setting = NULL;
	struct hfk_labeller *labeller = own_labeller;
	enum variable rank = RANK;
	FILE *environment;
	size_t size = 0;

	snprintf(path, sizeof(path), "/proc/%u/environ", labeller->pid);
	environment = fopen(path, "re");
	while (environment && getdelim(&setting, &size, '\0', environment) > 0)
		keep_if_wanted(setting, values);
	if (environment)
		fclose(environment);
	free(setting);
	while (rank < SLURM_RANK && !values[rank][0])
		rank++;
	labeller->labels =
		(struct hfk_labels){ number_in(values[rank]), number_in(values[SLURM_JOB]), "" };
	if (values[KUBERNETES][0])
		memcpy(labeller->labels.pod, values[values[POD_NAME][0] ? POD_NAME : HOST_NAME],
		       HFK_LABEL_SIZE);
	return NULL;
}

static int collect(struct hfk_labeller *labeller, struct hfk_capture *capture, u64 deadline)
{
	const struct hfk_labels *labels = &labeller->labels;

	if (!labeller->is_reading || !hfk_join_by(labeller->thread, deadline))
		return 0;
	labeller->is_reading = false;
	if (labels->rank == HFK_UNKNOWN && labels->slurm_job == HFK_UNKNOWN && !labels->pod[0])
		return 0;
	labeller->noted++;
	return hfk_note_labels(capture, labeller->pid, labels);
}

int hfk_label_process(struct hfk_labeller *labeller, struct hfk_capture *capture, u32 pid)
{
	if (collect(labeller, capture, 0))
		return -1;
	if (hfk_map_get(&labeller->seen, pid) || labeller->is_reading ||
	    labeller->noted == HFK_MAX_LABELLED || labeller->seen.count == MAX_SEEN)
		return 0;
	labeller->pid = pid;
	/* A recording does not end for want of a thread. */
	labeller->is_reading =
		!hfk_start_thread(&labeller->thread, "hfk-labels", read_labels, labeller);
	return hfk_map_put(&labeller->seen, pid, labeller) ?:
		       collect(labeller, capture, hfk_clock_ns(CLOCK_REALTIME) + PATIENCE_NS);
}

void hfk_labeller_release(struct hfk_labeller *labeller)
{
	if (labeller->is_reading)
		pthread_join(labeller->thread, NULL);
	hfk_map_clear(&labeller->seen, NULL);
}
