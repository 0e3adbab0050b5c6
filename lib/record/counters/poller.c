// SPDX-License-Identifier: LGPL-2.1
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/thread.h"
#include "hfk/hfk.h"

#include "base/text.h"
#include "record/counters/poller.h"
#include "record/counters/series.h"

/* With this many readings queued a round is dropped, and the next round's increases cover both. */
#define MAX_QUEUED (32 * (size_t)HFK_MAX_ROUND)

struct open_source {
	struct hfk_counter_choice choice;
	void *state;
};

struct hfk_poller {
	u64 interval_ns;
	pthread_t thread;
	bool is_running;

	/* Only the poller's thread uses these three, while it runs. */
	struct open_source sources[HFK_MAX_COUNTER_SOURCES];
	size_t source_count;
	struct hfk_round round;

	pthread_mutex_t lock; /* guards the next four */
	pthread_cond_t told_to_stop;
	bool stops;
	bool was_cut;
	struct hfk_readings queued;

	/* Only the caller's thread uses the rest. */
	struct hfk_capture *capture;
	struct hfk_readings taken;
	size_t used;
	struct hfk_series_set series;
};

static const char *argument_of(const struct open_source *source)
{
	return source->choice.argument[0] ? source->choice.argument : NULL;
}

/* Returns how many readings it gave. */
static size_t read_source(struct hfk_round *round, const struct open_source *source)
{
	size_t first = round->readings.count, i;
	u64 now;

	round->source = source->choice.source->name;
	round->argument = argument_of(source);
	source->choice.source->read(source->state, round);
	now = hfk_clock_ns(CLOCK_MONOTONIC);
	for (i = first; i < round->readings.count; i++)
		round->readings.items[i].time = now;
	return round->readings.count - first;
}

static void queue_round(struct hfk_poller *poller)
{
	struct hfk_readings *queued = &poller->queued, *readings = &poller->round.readings;
	size_t i;

	pthread_mutex_lock(&poller->lock);
	if (queued->count + readings->count > MAX_QUEUED)
		readings->count = 0;
	for (i = 0; i < readings->count && !hfk_grow(&queued->items, &queued->capacity,
						     queued->count, sizeof(*queued->items));
	     i++)
		queued->items[queued->count++] = readings->items[i];
	poller->was_cut |= poller->round.is_cut;
	pthread_mutex_unlock(&poller->lock);
	readings->count = 0;
}

static void take_round(struct hfk_poller *poller)
{
	size_t i;

	for (i = 0; i < poller->source_count; i++)
		read_source(&poller->round, &poller->sources[i]);
	queue_round(poller);
}

static void close_source(const struct open_source *source)
{
	if (source->choice.source->close)
		source->choice.source->close(source->state);
	free(source->state);
}

/* Returns NULL, or why the source is absent. */
static const char *open_source(struct hfk_round *round, const struct open_source *source,
			       const struct hfk_counted_host *host)
{
	const struct hfk_counter_source *kind = source->choice.source;

	if (kind->open && kind->open(source->state, host, argument_of(source)))
		return hfk_last_error();
	return read_source(round, source) || round->is_cut ? NULL : kind->if_empty;
}

/* Appends to @counted the name that the source's counters have, or begin with. */
static int add_source(struct hfk_poller *poller, const struct hfk_counter_choice *choice,
		      const struct hfk_counted_host *host, struct hfk_long_text *counted)
{
	struct open_source *source = &poller->sources[poller->source_count];
	const char *name = choice->source->name, *absence;
	struct hfk_path_text key;
	int result;

	*source = (struct open_source){ *choice, hfk_zalloc(choice->source->state_size + 1) };
	if (!source->state)
		return -1;
	absence = open_source(&poller->round, source, host);
	if (!absence) {
		hfk_append(counted, counted->s[0] ? " %s" : "%s", name);
		if (choice->source->default_arguments)
			hfk_append(counted, ".%s", choice->argument);
		poller->source_count++;
		return 0;
	}
	key = hfk_path_text(HFK_FACT_UNCOUNTED "%s%s%s", name, argument_of(source) ? ":" : "",
			    choice->argument);
	result = hfk_capture_note(poller->capture, key.s, absence);
	close_source(source);
	return result;
}

static int add_sources(struct hfk_poller *poller, const struct hfk_counter_list *list,
		       const struct hfk_counted_host *host)
{
	struct hfk_long_text counted = { "" };
	char interval[24];
	size_t i;

	poller->round = (struct hfk_round){ .root = host->root, .capture = poller->capture };
	for (i = 0; i < list->count; i++)
		if (add_source(poller, &list->items[i], host, &counted))
			return -1;
	poller->round.capture = NULL;
	queue_round(poller);
	snprintf(interval, sizeof(interval), "%" PRIu64, poller->interval_ns);
	if (hfk_capture_note(poller->capture, HFK_FACT_COUNTERS, counted.s))
		return -1;
	return hfk_capture_note(poller->capture, HFK_FACT_COUNTER_INTERVAL, interval);
}

struct hfk_poller *hfk_poller_new(const struct hfk_counter_list *list, u64 interval_ns,
				  const struct hfk_counted_host *host, struct hfk_capture *capture)
{
	struct hfk_poller *poller = hfk_zalloc(sizeof(*poller));
	pthread_condattr_t monotonic;

	if (!poller)
		return NULL;
	poller->interval_ns = interval_ns;
	poller->capture = capture;
	hfk_series_init(&poller->series, interval_ns);
	pthread_mutex_init(&poller->lock, NULL);
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&poller->told_to_stop, &monotonic);
	pthread_condattr_destroy(&monotonic);
	if (!add_sources(poller, list, host))
		return poller;
	hfk_poller_free(poller);
	return NULL;
}

/* Returns false if the poller is told to stop. */
static bool sleep_until(struct hfk_poller *poller, u64 time)
{
	const struct timespec until = { (time_t)(time / NS_PER_S), (long)(time % NS_PER_S) };
	bool stops;

	pthread_mutex_lock(&poller->lock);
	while (!poller->stops &&
	       !pthread_cond_timedwait(&poller->told_to_stop, &poller->lock, &until))
		;
	stops = poller->stops;
	pthread_mutex_unlock(&poller->lock);
	return !stops;
}

static void *take_rounds(void *own_poller)
{
	struct hfk_poller *poller = own_poller;
	u64 interval = poller->interval_ns, due = hfk_clock_ns(CLOCK_MONOTONIC) + interval;

	while (sleep_until(poller, due)) {
		take_round(poller);
		/* Rounds that are missed are not made up for. */
		due += (sub_sat(hfk_clock_ns(CLOCK_MONOTONIC), due) / interval + 1) * interval;
	}
	return NULL;
}

int hfk_poller_start(struct hfk_poller *poller)
{
	if (hfk_start_thread(&poller->thread, "hfk-counters", take_rounds, poller))
		return -1;
	poller->is_running = true;
	return 0;
}

static void end_thread(struct hfk_poller *poller)
{
	if (!poller->is_running)
		return;
	pthread_mutex_lock(&poller->lock);
	poller->stops = true;
	pthread_cond_signal(&poller->told_to_stop);
	pthread_mutex_unlock(&poller->lock);
	pthread_join(poller->thread, NULL);
	poller->is_running = false;
}

void hfk_poller_stop(struct hfk_poller *poller)
{
	end_thread(poller);
	take_round(poller);
}

static int take_queue(struct hfk_poller *poller)
{
	struct hfk_readings spent = poller->taken;
	bool was_cut;

	spent.count = 0;
	poller->used = 0;
	pthread_mutex_lock(&poller->lock);
	poller->taken = poller->queued;
	poller->queued = spent;
	was_cut = poller->was_cut;
	pthread_mutex_unlock(&poller->lock);
	return was_cut ? hfk_capture_note(poller->capture, HFK_FACT_UNCOUNTED "the rest",
					  "a round holds at most 1,024 counters") :
			 0;
}

int hfk_poller_next(struct hfk_poller *poller, u64 time, struct hfk_event *event)
{
	const struct hfk_readings *taken = &poller->taken;
	int result = 0;

	while (!result) {
		if (poller->used == taken->count && take_queue(poller))
			return -1;
		if (!taken->count || taken->items[poller->used].time >= time)
			return 0;
		result = hfk_series_add(&poller->series, &taken->items[poller->used++], event);
	}
	return result;
}

void hfk_poller_free(struct hfk_poller *poller)
{
	if (!poller)
		return;
	end_thread(poller);
	while (poller->source_count)
		close_source(&poller->sources[--poller->source_count]);
	hfk_series_release(&poller->series);
	free(poller->round.readings.items);
	free(poller->queued.items);
	free(poller->taken.items);
	pthread_cond_destroy(&poller->told_to_stop);
	pthread_mutex_destroy(&poller->lock);
	free(poller);
}

int hfk_name_uncounted(const struct hfk_capture *capture)
{
	const size_t prefix = strlen(HFK_FACT_UNCOUNTED);
	struct hfk_long_text names = { "" };
	size_t i;

	for (i = 0; i < capture->fact_count; i++)
		if (!strncmp(capture->facts[i].key, HFK_FACT_UNCOUNTED, prefix))
			hfk_append(&names, names.s[0] ? ", %s" : "%s",
				   capture->facts[i].key + prefix);
	if (!names.s[0])
		return 0;
	hfk_fail("these counters are absent: %.900s; explain and the exports say why",
		 hfk_printable(names.s).s);
	return 1;
}
