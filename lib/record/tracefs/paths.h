/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * The paths of mapped files. A probe gets only the last part of one, and /proc is gone with the
 * process, so perf's notices of mmap are kept as well.
 */
#ifndef HFK_RECORD_TRACEFS_PATHS_H
#define HFK_RECORD_TRACEFS_PATHS_H

#include "event/event.h"

struct hfk_paths;

struct hfk_paths *hfk_paths_new(void);
/* Takes in the notices so far. */
int hfk_paths_update(struct hfk_paths *paths);
/* For hfk_probe_setup. What it returns lasts until the next call. */
const char *hfk_paths_find(void *paths, const struct hfk_mapping *place, const char *name);
void hfk_paths_free(struct hfk_paths *paths);

#endif
