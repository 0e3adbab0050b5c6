/* SPDX-License-Identifier: GPL-2.0 */
/* Explains a job of a scene that has been written. */
#ifndef HFK_TESTS_EXPLAIN_CHECKS_H
#define HFK_TESTS_EXPLAIN_CHECKS_H

#include "scene.h"

/* Into scene.text. Returns what the library did. */
int read_explanation(struct hfk_job_choice choice, enum hfk_format format);
/* Leaves the JSON and the text in the scene, and checks what holds for every job. */
void check_explanation(struct hfk_job_choice choice);
/* Over all phases of scene.json. NULL is any state. */
u64 in_state(const char *state);

static inline struct hfk_job_choice named(u64 seqno)
{
	return (struct hfk_job_choice){ .context = 1, .seqno = seqno };
}

static inline void explain(struct hfk_job_choice choice)
{
	write_scene();
	check_explanation(choice);
}

#endif
