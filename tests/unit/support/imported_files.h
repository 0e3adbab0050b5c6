/* SPDX-License-Identifier: GPL-2.0 */
/* Other tracers' files, read in place of a scene. */
#ifndef HFK_TESTS_IMPORTED_FILES_H
#define HFK_TESTS_IMPORTED_FILES_H

#include "scene.h"

/* Each leaves the JSON report of scene.fd in scene.json. */
void import_file(void);
void import_bytes(const void *bytes, size_t length);
void import_text(const char *text);
/* Replaces scene.fd with what a shell command makes of it. There $IN is its path. */
void convert_with(const char *command);
void assert_import_refused(const char *words);

struct imported_job {
	u64 context;
	u64 seqno;
	u64 submit;
	u64 run;
	u64 done;
	char ring[HFK_FENCE_NAME_SIZE];
	char comm[HFK_COMM_SIZE];
	u32 pid;
};

/* The finished jobs of scene.fd, in the order of their ends. They last until the next call. */
const struct imported_job *imported_jobs(size_t *count);

#endif
