/* SPDX-License-Identifier: GPL-2.0 */
/* The values of options. Each parser returns false for a text that is no such value. */
#ifndef HFK_VALUES_H
#define HFK_VALUES_H

#include "hfkread.h"

struct unit {
	const char *name;
	double factor;
};

extern const struct unit time_units[], size_units[];

/* @bare is the factor of a number without a unit; 0 if only zero may go without. */
bool parse_quantity(const char *text, const struct unit *units, double bare, uint64_t *quantity);
bool parse_pid(const char *text, pid_t *pid);
bool parse_rate(const char *text, uint32_t *hz);
/* A percentage, with or without its sign, as a share below 1. */
bool parse_share(const char *text, double *share);
bool parse_job(const char *text, struct hfk_job_choice *job);
bool parse_choice(const char *text, const char *const names[], unsigned int *choice);
/* As in "a, b or c". The text lasts until the next call. */
const char *list_choices(const char *const names[]);
/* HOST=TIME, with or without a sign. It cuts @text off after HOST. */
bool parse_offset(char *text, struct hfk_merge_offset *offset);

#endif
