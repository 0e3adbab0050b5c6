/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * A recording's place in tracefs. Its instances and its group of probes share a random id. It
 * holds a file of each instance open, so the kernel lets nobody remove one while it lives.
 */
#ifndef HFK_RECORD_TRACEFS_INSTANCE_H
#define HFK_RECORD_TRACEFS_INSTANCE_H

#include <limits.h>

#include "base/base.h"

#define HFK_TRACEFS_ID_LENGTH 16
#define HFK_TRACEFS_PREFIX "hfkread_"

struct tracefs_instance;

struct hfk_instance {
	struct tracefs_instance *files;
	int lock;
};

/* A zeroed one may be closed. */
struct hfk_tracefs {
	struct tracefs_instance *top;
	char path[PATH_MAX];
	int own_mount; /* or 0 */
	char group[sizeof(HFK_TRACEFS_PREFIX) + HFK_TRACEFS_ID_LENGTH];
	struct hfk_instance instances[2];
	size_t instance_count;
};

/* Changes nothing: where tracefs is not mounted, it takes a mount that nobody else sees. */
int hfk_tracefs_open(struct hfk_tracefs *tracefs);
/* Removes what recorders that were killed have left. */
void hfk_tracefs_sweep(const struct hfk_tracefs *tracefs);
/* The new instance is switched off, and has @ring_size bytes for each CPU. */
struct tracefs_instance *hfk_tracefs_add_instance(struct hfk_tracefs *tracefs, u64 ring_size);
/* Removes the recording's probes and instances. The instances' other files must be closed. */
void hfk_tracefs_close(struct hfk_tracefs *tracefs);

int hfk_tracefs_set(struct tracefs_instance *instance, const char *file, const char *value);
/* Adds or removes a probe. Sets errno if it fails. */
int hfk_tracefs_command(const struct hfk_tracefs *tracefs, const char *format, ...) __printf(2, 3);

#endif
