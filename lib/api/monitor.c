// SPDX-License-Identifier: LGPL-2.1
/*
 * Analysis while recording. A recorder writes each pass into a memfd, from which the monitor reads
 * it back like any capture. So a monitor sees what a report would, and the flight recorder gets
 * finished chunks.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "api/recorder.h"
#include "api/replayer.h"
#include "base/options.h"
#include "file/input.h"
#include "output/live/openmetrics.h"
#include "output/print.h"
#include "output/live/top.h"

struct hfk_monitor {
	struct hfk_recorder *recorder; /* NULL in a replay, which has a replayer instead */
	struct hfk_replayer *replayer;
	int memfd;
	struct hfk_input input;
	bool is_open;
	bool has_ended;
	u64 events; /* read from the memfd, losses included */
	struct hfk_live_analysis live;
	struct hfk_flight *flight;
};

static int memfd_failed(void)
{
	return hfk_fail(
		"cannot pass events through a file in memory: %s; check ulimit and free memory",
		strerror(errno));
}

static int check_monitor_options(const struct hfk_monitor_options *options)
{
	const char *invalid = HFK_INVALID_OPTIONS(hfk_monitor_options);

	if (hfk_check_options(options, sizeof(*options), sizeof(*options), invalid))
		return -1;
	return options->flags & ~HFK_WITH_PROCESSES ? hfk_fail("%s", invalid) : 0;
}

static struct hfk_monitor *new_monitor(const struct hfk_monitor_options *options)
{
	struct hfk_monitor *monitor;

	if (check_monitor_options(options))
		return NULL;
	monitor = hfk_zalloc(sizeof(*monitor));
	if (!monitor)
		return NULL;
	hfk_live_analysis_init(&monitor->live, options);
	monitor->memfd = memfd_create("hfk", MFD_CLOEXEC);
	if (monitor->memfd >= 0)
		return monitor;
	memfd_failed();
	hfk_monitor_free(monitor);
	return NULL;
}

static int rewind_memfd(const struct hfk_monitor *monitor)
{
	return lseek(monitor->memfd, 0, SEEK_SET) ? memfd_failed() : 0;
}

/* The input can resume after its end of file, since the memfd only ever holds whole chunks. */
static int drain_memfd(struct hfk_monitor *monitor)
{
	struct hfk_analysis *analysis = &monitor->live.analysis;
	struct hfk_event event;
	int result;

	for (; (result = hfk_input_next(&monitor->input, &event)) > 0; monitor->events++)
		if (hfk_analysis_add(analysis, &event))
			return -1;
	analysis->capture.truncated = false;
	return result ?: ftruncate(monitor->memfd, 0) ? memfd_failed() : rewind_memfd(monitor);
}

/* Opens the input on the memfd, which so far holds the facts and no event. */
static struct hfk_monitor *begin(struct hfk_monitor *monitor)
{
	monitor->is_open = (monitor->recorder || monitor->replayer) && !rewind_memfd(monitor) &&
			   !hfk_input_open(&monitor->input, monitor->memfd, "the recording",
					   &monitor->live.analysis.capture);
	if (!monitor->is_open || drain_memfd(monitor)) {
		hfk_monitor_free(monitor);
		return NULL;
	}
	hfk_live_analysis_begin(&monitor->live);
	return monitor;
}

struct hfk_monitor *hfk_monitor_start(const struct hfk_monitor_options *options,
				      const struct hfk_record_options *recording)
{
	struct hfk_monitor *monitor = new_monitor(options);

	if (!monitor)
		return NULL;
	monitor->recorder = hfk_recorder_start(recording, monitor->memfd);
	return begin(monitor);
}

struct hfk_monitor *hfk_monitor_replay(const struct hfk_monitor_options *options, int fd,
				       const char *name)
{
	struct hfk_monitor *monitor = new_monitor(options);

	if (!monitor)
		return NULL;
	monitor->replayer = hfk_replayer_new(fd, name, monitor->memfd);
	return begin(monitor);
}

struct hfk_recorder *hfk_monitor_recorder(const struct hfk_monitor *monitor)
{
	return monitor->recorder;
}

static int keep_span(struct hfk_monitor *monitor, size_t size, u64 time)
{
	struct hfk_span *span = hfk_zalloc(sizeof(*span) + size);

	if (!span)
		return -1;
	span->begin = monitor->live.now;
	span->end = time;
	span->events_before = monitor->events;
	span->size = size;
	if (pread(monitor->memfd, span->bytes, size, 0) != (ssize_t)size) {
		free(span);
		return memfd_failed();
	}
	hfk_flight_add(monitor->flight, span);
	return 0;
}

static int take_pass(struct hfk_monitor *monitor, u64 time)
{
	off_t size = lseek(monitor->memfd, 0, SEEK_CUR);

	if (size > 0 && ((monitor->flight && keep_span(monitor, size, time)) ||
			 rewind_memfd(monitor) || drain_memfd(monitor)))
		return -1;
	return hfk_live_analysis_advance(&monitor->live, time);
}

static int end(struct hfk_monitor *monitor)
{
	struct hfk_analysis *analysis = &monitor->live.analysis;
	int result = hfk_model_end(&analysis->model);

	monitor->has_ended = true;
	if (monitor->flight)
		hfk_flight_advance(monitor->flight, monitor->live.now, true);
	if (monitor->replayer) {
		const struct hfk_capture *original = hfk_replayer_capture(monitor->replayer);

		analysis->capture.truncated = original->truncated;
		analysis->capture.damaged_chunks = original->damaged_chunks;
	}
	return result;
}

int hfk_monitor_read(struct hfk_monitor *monitor)
{
	int more;
	u64 time;

	if (monitor->has_ended)
		return 0;
	more = monitor->replayer ? hfk_replayer_pass(monitor->replayer, &time) :
	       hfk_recorder_pass(monitor->recorder, &time) ?:
							     1;
	if (monitor->replayer)
		monitor->live.analysis.capture.covered_since =
			hfk_replayer_capture(monitor->replayer)->covered_since;
	if (more < 0 || take_pass(monitor, time))
		return -1;
	if (monitor->flight && more)
		hfk_flight_advance(monitor->flight, monitor->live.now, false);
	return more ?: end(monitor);
}

int hfk_monitor_finish(struct hfk_monitor *monitor)
{
	if (monitor->has_ended)
		return 0;
	if (monitor->recorder && (hfk_recorder_finish(monitor->recorder, NULL, NULL) ||
				  take_pass(monitor, hfk_clock_ns(CLOCK_MONOTONIC))))
		return -1;
	return end(monitor);
}

uint64_t hfk_monitor_elapsed_ns(const struct hfk_monitor *monitor)
{
	return monitor->live.now - monitor->live.analysis.capture.begin;
}

static void show_to_flight(void *flight, const struct hfk_job *job, const struct hfk_path *path)
{
	hfk_flight_see_job(flight, job, path);
}

int hfk_monitor_keep_captures(struct hfk_monitor *monitor, const struct hfk_flight_options *options)
{
	const char *invalid = "invalid hfk_flight_options; set its size and its folder";

	if (hfk_check_options(options, sizeof(*options), sizeof(*options), invalid))
		return -1;
	if (!options->folder ||
	    (options->before_ns | options->after_ns | options->spacing_ns) >> 62)
		return hfk_fail("%s", invalid);
	if (monitor->flight || monitor->events)
		return hfk_fail(
			"a flight recorder is set up once, before the monitor's first read");
	monitor->flight = hfk_flight_new(options, &monitor->live.analysis.capture);
	if (!monitor->flight)
		return -1;
	monitor->live.on_job = show_to_flight;
	monitor->live.owner = monitor->flight;
	return 0;
}

int hfk_monitor_save(struct hfk_monitor *monitor)
{
	if (!monitor->flight)
		return hfk_fail("no capture can be saved without a folder for it; start with one");
	/* Read first, or the saved capture could end before what has just happened. */
	if (monitor->recorder && hfk_monitor_read(monitor) < 0)
		return -1;
	hfk_flight_request(monitor->flight, monitor->live.now);
	hfk_flight_advance(monitor->flight, monitor->live.now, monitor->has_ended);
	return 0;
}

int hfk_monitor_sample(struct hfk_monitor *monitor)
{
	return hfk_activity_sample(&monitor->live.activity, monitor->live.now);
}

static int print_blind_spots(const struct hfk_analysis *analysis, FILE *out)
{
	struct hfk_blind_spots *spots = hfk_zalloc(sizeof(*spots));

	if (!spots)
		return -1;
	hfk_find_blind_spots(spots, analysis);
	hfk_print_blind_spots(out, spots);
	free(spots);
	return 0;
}

int hfk_monitor_print(const struct hfk_monitor *monitor, enum hfk_monitor_view view, FILE *out)
{
	switch (view) {
	case HFK_VIEW_SUMMARY:
		hfk_top_summary(&monitor->live, out);
		break;
	case HFK_VIEW_BLIND_SPOTS:
		if (print_blind_spots(&monitor->live.analysis, out))
			return -1;
		break;
	case HFK_VIEW_OPENMETRICS:
	case HFK_VIEW_PROMETHEUS:
		hfk_print_metrics(&monitor->live,
				  monitor->flight ? hfk_flight_counts(monitor->flight) : NULL,
				  view == HFK_VIEW_OPENMETRICS, out);
		break;
	default:
		return hfk_fail("libhfk %s has no view %d; upgrade it", hfk_version(), view);
	}
	return hfk_check_output(out, true);
}

int hfk_monitor_print_processes(struct hfk_monitor *monitor, enum hfk_order order, pid_t *pids,
				FILE *out)
{
	size_t count;

	if ((unsigned int)order > HFK_BY_NAME)
		return hfk_fail("libhfk %s has no order %d; upgrade it", hfk_version(), order);
	hfk_activity_sort(&monitor->live.activity, order);
	count = hfk_top_processes(&monitor->live, !pids, pids, out);
	return hfk_check_output(out, true) ?: (int)count;
}

int hfk_monitor_print_stalls(const struct hfk_monitor *monitor, pid_t pid, FILE *out)
{
	hfk_top_stalls(&monitor->live, pid, out);
	return hfk_check_output(out, true);
}

void hfk_monitor_free(struct hfk_monitor *monitor)
{
	if (!monitor)
		return;
	if (!monitor->has_ended)
		end(monitor);
	hfk_flight_free(monitor->flight);
	hfk_recorder_free(monitor->recorder);
	hfk_replayer_free(monitor->replayer);
	if (monitor->is_open)
		hfk_input_close(&monitor->input);
	if (monitor->memfd >= 0)
		close(monitor->memfd);
	hfk_live_analysis_release(&monitor->live);
	free(monitor);
}
