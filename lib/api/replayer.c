// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hfk/hfk.h"

#include "api/replayer.h"
#include "file/input.h"
#include "file/hfk/writer.h"

#define PASS_NS (HFK_READ_INTERVAL_MS * NS_PER_MS)
/* The replay skips a long stretch without events, except for this much at each end. */
#define IDLE_MARGIN_NS (5 * NS_PER_S)

struct hfk_replayer {
	struct hfk_capture capture;
	struct hfk_input input;
	bool is_open;
	struct hfk_capture_writer *writer;
	struct hfk_event next;
	int has_next; /* or -1 */
	u64 last_event;
	u64 time;
};

static int read_facts(int fd, const char *name, struct hfk_capture *capture)
{
	struct hfk_input input;
	struct hfk_event event;
	int result;

	if (hfk_input_open(&input, fd, name, capture))
		return -1;
	do
		result = hfk_input_next(&input, &event);
	while (result > 0 && capture->is_from_ftrace);
	hfk_input_close(&input);
	return result < 0 ? -1 : 0;
}

/*
 * What an ftrace file lacks is known only at its end, so read it once ahead. Otherwise the
 * monitor's zeros would look like health.
 */
static int read_absences_ahead(struct hfk_replayer *replayer, int fd, const char *name)
{
	off_t start = lseek(fd, 0, SEEK_CUR);
	struct hfk_capture whole = { 0 };
	const struct hfk_fact *fact;
	int result;

	if (start < 0)
		return 0;
	result = read_facts(fd, name, &whole);
	for (fact = whole.facts; !result && fact < whole.facts + whole.fact_count; fact++)
		if (!strncmp(fact->key, HFK_FACT_ABSENT, strlen(HFK_FACT_ABSENT)))
			result = hfk_capture_note(&replayer->capture, fact->key, fact->value);
	hfk_capture_release(&whole);
	lseek(fd, start, SEEK_SET);
	return result;
}

struct hfk_replayer *hfk_replayer_new(int fd, const char *name, int output_fd)
{
	struct hfk_replayer *replayer = hfk_zalloc(sizeof(*replayer));

	if (!replayer)
		return NULL;
	replayer->is_open = !read_absences_ahead(replayer, fd, name) &&
			    !hfk_input_open(&replayer->input, fd, name, &replayer->capture);
	/* The facts precede the first event. */
	replayer->has_next =
		replayer->is_open ? hfk_input_next(&replayer->input, &replayer->next) : -1;
	if (replayer->has_next >= 0 &&
	    !hfk_capture_note(&replayer->capture, HFK_FACT_REPLAYED, "yes"))
		replayer->writer = hfk_capture_writer_new(output_fd, &replayer->capture);
	replayer->time = replayer->capture.begin;
	if (replayer->writer)
		return replayer;
	hfk_replayer_free(replayer);
	return NULL;
}

int hfk_replayer_pass(struct hfk_replayer *replayer, u64 *time)
{
	u64 due = replayer->has_next ? replayer->next.time : replayer->capture.end;

	if (replayer->time > replayer->last_event + IDLE_MARGIN_NS)
		replayer->time = max_u64(replayer->time, sub_sat(due, IDLE_MARGIN_NS));
	replayer->time += PASS_NS;
	while (replayer->has_next > 0 && replayer->next.time < replayer->time) {
		replayer->last_event = replayer->next.time;
		if (hfk_capture_writer_add(replayer->writer, &replayer->next))
			return -1;
		replayer->has_next = hfk_input_next(&replayer->input, &replayer->next);
	}
	if (replayer->has_next < 0 ||
	    hfk_capture_writer_add_facts(replayer->writer, &replayer->capture))
		return -1;
	*time = replayer->time;
	if (replayer->has_next || replayer->time < replayer->capture.end)
		return hfk_capture_writer_flush(replayer->writer) ?: 1;
	*time = replayer->capture.end;
	return hfk_capture_writer_finish(replayer->writer, *time);
}

const struct hfk_capture *hfk_replayer_capture(const struct hfk_replayer *replayer)
{
	return &replayer->capture;
}

void hfk_replayer_free(struct hfk_replayer *replayer)
{
	if (!replayer)
		return;
	hfk_capture_writer_free(replayer->writer);
	if (replayer->is_open)
		hfk_input_close(&replayer->input);
	hfk_capture_release(&replayer->capture);
	free(replayer);
}
