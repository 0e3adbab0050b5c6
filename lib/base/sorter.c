// SPDX-License-Identifier: LGPL-2.1
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/heap.h"
#include "base/scratch.h"
#include "base/sorter.h"
#include "base/text.h"

#define RUN_RECORDS (1U << 18)
#define BUFFERED_RECORDS 512

/* The run's records from @next to @end are still to come. The first few are in @buffer. */
struct hfk_sorted_run {
	const struct hfk_sorter *sorter;
	u8 *buffer;
	u64 next;
	u64 end;
};

static int fail_in_file(void)
{
	return hfk_fail("cannot keep a working file in %s: %s; set TMPDIR to a folder with room",
			hfk_printable(hfk_scratch_folder()).s, strerror(errno));
}

static void sort(struct hfk_sorter *sorter)
{
	if (sorter->compare && sorter->count)
		qsort(sorter->records, sorter->count, sorter->size, sorter->compare);
}

static int spill(struct hfk_sorter *sorter)
{
	char path[PATH_MAX];
	int fd;

	if (!sorter->file) {
		fd = hfk_scratch_open(path, sizeof(path));
		if (fd < 0)
			return fail_in_file();
		unlink(path);
		sorter->file = fdopen(fd, "w+");
		if (!sorter->file) {
			close(fd);
			return hfk_out_of_memory();
		}
	}
	sort(sorter);
	if (fwrite(sorter->records, sorter->size, sorter->count, sorter->file) != sorter->count ||
	    fflush(sorter->file))
		return fail_in_file();
	sorter->spilled += sorter->count;
	sorter->count = 0;
	return 0;
}

int hfk_sorter_add(struct hfk_sorter *sorter, const void *record)
{
	if ((sorter->count == RUN_RECORDS && spill(sorter)) ||
	    hfk_grow(&sorter->records, &sorter->capacity, sorter->count, sorter->size))
		return -1;
	memcpy(sorter->records + sorter->count++ * sorter->size, record, sorter->size);
	return 0;
}

static const void *first_of(const struct hfk_sorted_run *run)
{
	return run->buffer + run->next % BUFFERED_RECORDS * run->sorter->size;
}

static bool is_less(const void *first, const void *second)
{
	const struct hfk_sorted_run *a = first, *b = second;
	int order = a->sorter->compare ? a->sorter->compare(first_of(a), first_of(b)) : 0;

	return order ? order < 0 : a->next < b->next;
}

static int fill(const struct hfk_sorted_run *run)
{
	const struct hfk_sorter *sorter = run->sorter;
	size_t bytes = min_u64(run->end - run->next, BUFFERED_RECORDS) * sorter->size;

	return pread(fileno(sorter->file), run->buffer, bytes, (off_t)(run->next * sorter->size)) ==
			       (ssize_t)bytes ?
		       0 :
		       fail_in_file();
}

static void sift_down(struct hfk_sorter *sorter, size_t place)
{
	hfk_heap_sift_down(sorter->runs, sorter->run_count, sizeof(*sorter->runs), place, is_less);
}

/* The memory that held a whole run now holds the buffers of all. */
static int close_runs(struct hfk_sorter *sorter)
{
	size_t runs;

	if (spill(sorter))
		return -1;
	runs = sorter->spilled / RUN_RECORDS + 1;
	free(sorter->records);
	sorter->records = hfk_zalloc(runs * BUFFERED_RECORDS * sorter->size);
	sorter->runs = hfk_zalloc(runs * sizeof(*sorter->runs));
	return sorter->records && sorter->runs ? 0 : -1;
}

int hfk_sorter_rewind(struct hfk_sorter *sorter)
{
	size_t place;
	u64 first;

	if (!sorter->is_closed && sorter->file && close_runs(sorter))
		return -1;
	if (!sorter->is_closed)
		sort(sorter);
	sorter->is_closed = true;
	sorter->position = 0;
	sorter->run_count = 0;
	for (first = 0; first < sorter->spilled; first += RUN_RECORDS) {
		place = sorter->run_count++;
		sorter->runs[place] = (struct hfk_sorted_run){
			sorter, sorter->records + place * BUFFERED_RECORDS * sorter->size, first,
			min_u64(first + RUN_RECORDS, sorter->spilled)
		};
		if (fill(&sorter->runs[place]))
			return -1;
	}
	for (place = sorter->run_count; place--;)
		sift_down(sorter, place);
	return 0;
}

int hfk_sorter_next(struct hfk_sorter *sorter, void *record)
{
	struct hfk_sorted_run *run = sorter->runs;

	if (sorter->position < sorter->count) {
		memcpy(record, sorter->records + sorter->position++ * sorter->size, sorter->size);
		return 1;
	}
	if (!sorter->run_count)
		return 0;
	memcpy(record, first_of(run), sorter->size);
	if (++run->next == run->end)
		*run = sorter->runs[--sorter->run_count];
	else if (!(run->next % BUFFERED_RECORDS) && fill(run))
		return -1;
	sift_down(sorter, 0);
	return 1;
}

void hfk_sorter_clear(struct hfk_sorter *sorter)
{
	if (sorter->file)
		fclose(sorter->file);
	free(sorter->records);
	free(sorter->runs);
	*sorter = (struct hfk_sorter){ .size = sorter->size, .compare = sorter->compare };
}
