/* SPDX-License-Identifier: LGPL-2.1 */
/* Sorts any number of records of one size in bounded memory, through a working file. */
#ifndef HFK_BASE_SORTER_H
#define HFK_BASE_SORTER_H

#include <stdio.h>

#include "base/base.h"

struct hfk_sorted_run;

/* Set the first two fields, and zero the rest. */
struct hfk_sorter {
	size_t size;
	int (*compare)(const void *a, const void *b); /* NULL keeps the order of adding */

	u8 *records;
	size_t count;
	size_t capacity;
	size_t position;
	bool is_closed;

	FILE *file; /* the sorted runs, once the records no longer fit in memory */
	u64 spilled;
	struct hfk_sorted_run *runs; /* a heap */
	size_t run_count;
};

int hfk_sorter_add(struct hfk_sorter *sorter, const void *record);
/* Goes to the first record. Nothing may be added afterwards. */
int hfk_sorter_rewind(struct hfk_sorter *sorter);
/* Copies the next record. Returns 1, or 0 at the end, or -1 on failure. */
int hfk_sorter_next(struct hfk_sorter *sorter, void *record);
/* Leaves it empty, and ready for use. */
void hfk_sorter_clear(struct hfk_sorter *sorter);

#endif
