// SPDX-License-Identifier: LGPL-2.1
/* The recorder: writes a backend's events into a capture file. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hfk/hfk.h"

#include "api/recorder.h"
#include "base/options.h"
#include "record/backend.h"
#include "record/counters/poller.h"
#include "record/host.h"
#include "record/module/batch.h"
#include "record/sampler.h"
#include "record/survey.h"
#include "file/hfk/writer.h"

/*
 * This and the read interval add up to less than a second, the most that a killed recorder loses.
 */
#define CHUNK_INTERVAL_NS (400 * NS_PER_MS)

struct hfk_recorder {
	const struct hfk_backend_kind *backend;
	void *state; /* the backend's */
	struct hfk_sampler *sampler; /* or NULL */
	struct hfk_capture capture;
	struct hfk_survey survey;
	unsigned int chosen_calls;
	struct hfk_capture_writer *writer;
	u64 last_chunk;
	struct hfk_counted_host watched; /* the first process, and the cgroup */
	struct hfk_poller *poller; /* if there are counters */
};

static const char *const watch_names[] = {
	[HFK_WATCH_GPU_USERS] = "gpu-users",
	[HFK_WATCH_CHOSEN] = "chosen",
	[HFK_WATCH_ALL] = "all",
};

/* The fields that an older caller's structure lacks are zero in @options. */
static int read_options(const struct hfk_record_options *given, struct hfk_record_options *options)
{
	const char *invalid = HFK_INVALID_OPTIONS(hfk_record_options);

	*options = (struct hfk_record_options){ 0 };
	memcpy(options, given, min_u64(given->size, sizeof(*options)));
	if ((unsigned int)options->watch >= ARRAY_SIZE(watch_names))
		return hfk_fail("%s", invalid);
	if (options->flags & ~(HFK_WITH_STACKS | HFK_WITHOUT_RUNTIME_CALLS |
			       HFK_WITHOUT_BREAKPOINTS | HFK_ONLY_BREAKPOINTS) ||
	    (unsigned int)options->backend > HFK_BACKEND_USER)
		return hfk_refuse_newer_options();
	return hfk_check_options(given, offsetof(struct hfk_record_options, backend),
				 sizeof(*given), invalid);
}

static int describe(struct hfk_recorder *recorder, const struct hfk_record_options *options)
{
	struct hfk_capture *capture = &recorder->capture;

	if (hfk_capture_note(capture, HFK_FACT_SOURCE, recorder->backend->name) ||
	    hfk_capture_note(capture, "libhfk", hfk_version()) ||
	    hfk_capture_note(capture, HFK_FACT_WATCH, watch_names[options->watch]) ||
	    (options->command && hfk_capture_note(capture, HFK_FACT_COMMAND, options->command)))
		return -1;
	return hfk_host_describe(capture);
}

/* If the device exists and hfkmod refuses, falling back to tracefs would hide the reason. */
static const struct hfk_backend_kind *choose_backend(enum hfk_backend wanted)
{
	if (wanted == HFK_BACKEND_USER)
		return &hfk_user_backend;
	if (wanted == HFK_BACKEND_AUTO && access(HFK_DEVICE_PATH, F_OK))
		wanted = HFK_BACKEND_TRACEFS;
	return wanted == HFK_BACKEND_TRACEFS ? &hfk_tracefs_backend : &hfk_module_backend;
}

/*
 * Puts the module's failure before that of tracefs, since loading the module is the first remedy.
 */
static void explain_failed_fallback(void)
{
	struct hfk_session session;
	char fallback[512], first[512];

	snprintf(fallback, sizeof(fallback), "%s", hfk_last_error());
	if (hfk_session_open(&session)) {
		snprintf(first, sizeof(first), "%s", hfk_last_error());
		hfk_fail("%s. Without it: %s", first, fallback);
	}
	hfk_session_close(&session);
}

static int start(struct hfk_recorder *recorder, const struct hfk_record_options *options, int fd)
{
	bool is_auto = options->backend == HFK_BACKEND_AUTO;

	recorder->backend = choose_backend(options->backend);
	if (is_auto && recorder->backend == &hfk_module_backend)
		hfk_tracefs_backend_sweep();
	if (describe(recorder, options))
		return -1;
	if (options->sample_hz && recorder->backend != &hfk_user_backend) {
		recorder->sampler = hfk_sampler_new(options->sample_hz);
		if (!recorder->sampler)
			return -1;
	}
	recorder->state = hfk_zalloc(recorder->backend->state_size);
	if (!recorder->state)
		return -1;
	if (recorder->backend->start(recorder->state, options, &recorder->capture)) {
		if (is_auto && recorder->backend == &hfk_tracefs_backend)
			explain_failed_fallback();
		return -1;
	}
	if (recorder->sampler &&
	    hfk_sampler_start(recorder->sampler, recorder->backend, recorder->state,
			      options->ring_size, &recorder->capture))
		return -1;
	recorder->writer = hfk_capture_writer_new(fd, &recorder->capture);
	return recorder->writer ? 0 : -1;
}

struct hfk_recorder *hfk_recorder_start(const struct hfk_record_options *options, int output_fd)
{
	struct hfk_record_options known;
	struct hfk_recorder *recorder;

	if (read_options(options, &known))
		return NULL;
	recorder = hfk_zalloc(sizeof(*recorder));
	if (recorder && start(recorder, &known, output_fd)) {
		hfk_recorder_free(recorder);
		return NULL;
	}
	return recorder;
}

enum hfk_backend hfk_recorder_backend(const struct hfk_recorder *recorder)
{
	if (recorder->backend == &hfk_user_backend)
		return HFK_BACKEND_USER;
	return recorder->backend == &hfk_tracefs_backend ? HFK_BACKEND_TRACEFS : HFK_BACKEND_MODULE;
}

const char *hfk_recorder_channel(const struct hfk_recorder *recorder)
{
	return recorder->backend->channel ? recorder->backend->channel(recorder->state) : NULL;
}

int hfk_recorder_watch(struct hfk_recorder *recorder, pid_t pid)
{
	if (recorder->backend->watch(recorder->state, pid))
		return -1;
	recorder->watched.pid = recorder->watched.pid ?: pid;
	return recorder->sampler ? hfk_sampler_note_process(recorder->sampler, pid) : 0;
}

int hfk_recorder_watch_cgroup(struct hfk_recorder *recorder, const char *path)
{
	if (recorder->backend->watch_cgroup(recorder->state, path))
		return -1;
	snprintf(recorder->watched.cgroup, sizeof(recorder->watched.cgroup), "%s", path);
	return 0;
}

int hfk_recorder_trace_call(struct hfk_recorder *recorder, const char *library, const char *symbol)
{
	char key[32], value[2048];

	if (recorder->backend->trace_call(recorder->state, library, symbol))
		return -1;
	snprintf(key, sizeof(key), HFK_FACT_CALL "%u", ++recorder->chosen_calls);
	snprintf(value, sizeof(value), "%s:%s", basename(library), symbol);
	return hfk_capture_note(&recorder->capture, key, value) ?:
		       hfk_capture_writer_add_facts(recorder->writer, &recorder->capture);
}

int hfk_check_counters(const char *sources)
{
	struct hfk_counter_list list;

	return hfk_parse_counter_list(sources, &list);
}

int hfk_recorder_add_counters(struct hfk_recorder *recorder, const char *sources,
			      uint64_t interval_ns)
{
	struct hfk_counter_list list;

	if (recorder->poller)
		return hfk_fail("this recorder has its counters; give them all in one list");
	if (interval_ns < HFK_MIN_COUNTER_INTERVAL_NS || interval_ns > 3600 * NS_PER_S)
		return hfk_fail(
			"counters cannot be sampled at that interval; give 10 ms to an hour");
	if (hfk_parse_counter_list(sources, &list))
		return -1;
	recorder->watched.root = "";
	recorder->poller =
		hfk_poller_new(&list, interval_ns, &recorder->watched, &recorder->capture);
	if (!recorder->poller || hfk_poller_start(recorder->poller) ||
	    hfk_capture_writer_add_facts(recorder->writer, &recorder->capture))
		return -1;
	return hfk_name_uncounted(&recorder->capture);
}

/*
 * Copies only samples from before @time. A later one would delay the next pass's events in the
 * file.
 */
static int copy_counters(struct hfk_recorder *recorder, u64 time)
{
	struct hfk_event event;
	int result;

	if (!recorder->poller)
		return 0;
	while ((result = hfk_poller_next(recorder->poller, time, &event)) > 0) {
		hfk_capture_count(&recorder->capture, &event);
		if (hfk_capture_writer_add(recorder->writer, &event))
			return -1;
	}
	return result ?: hfk_capture_writer_add_facts(recorder->writer, &recorder->capture);
}

int hfk_recorder_fd(const struct hfk_recorder *recorder)
{
	return recorder->backend->fd(recorder->state);
}

static int collect_samples(struct hfk_recorder *recorder, u64 time, bool last)
{
	return recorder->sampler ? hfk_sampler_begin_pass(recorder->sampler, time, last) : 0;
}

static int next_event(struct hfk_recorder *recorder, struct hfk_event *event)
{
	return recorder->sampler ? hfk_sampler_next(recorder->sampler, event) :
				   recorder->backend->next(recorder->state, event);
}

static int write_events(struct hfk_recorder *recorder)
{
	struct hfk_event event;
	int result;

	if (recorder->backend->ring_reader && !recorder->sampler)
		return hfk_batch_write_pass(recorder->writer,
					    recorder->backend->ring_reader(recorder->state),
					    &recorder->capture, &recorder->survey);
	while ((result = next_event(recorder, &event)) > 0) {
		hfk_capture_count(&recorder->capture, &event);
		if (hfk_survey_event(&recorder->survey, &recorder->capture, &event) ||
		    hfk_capture_writer_add(recorder->writer, &event))
			return -1;
	}
	return result;
}

static int copy_events(struct hfk_recorder *recorder)
{
	return write_events(recorder) ?:
		       hfk_capture_writer_add_facts(recorder->writer, &recorder->capture);
}

int hfk_recorder_read(struct hfk_recorder *recorder)
{
	u64 time;

	if (recorder->backend->begin_pass(recorder->state, &time) ||
	    collect_samples(recorder, time, false) || copy_events(recorder) ||
	    copy_counters(recorder, time))
		return -1;
	if (time - recorder->last_chunk < CHUNK_INTERVAL_NS)
		return 0;
	recorder->last_chunk = time;
	return hfk_capture_writer_flush(recorder->writer);
}

int hfk_recorder_pass(struct hfk_recorder *recorder, u64 *time)
{
	int result;

	recorder->last_chunk = 0;
	result = hfk_recorder_read(recorder);
	*time = recorder->last_chunk;
	return result;
}

void hfk_recorder_count(const struct hfk_recorder *recorder, uint64_t *events, uint64_t *lost)
{
	if (events)
		*events = recorder->capture.events;
	if (lost)
		*lost = recorder->capture.lost;
}

int hfk_recorder_finish(struct hfk_recorder *recorder, uint64_t *events, uint64_t *lost)
{
	u64 end, later;

	if (recorder->poller)
		hfk_poller_stop(recorder->poller);
	/* The second pass reports a loss that the first had no room for. */
	if (collect_samples(recorder, 0, true) || recorder->backend->stop(recorder->state, &end) ||
	    hfk_capture_writer_add_facts(recorder->writer, &recorder->capture) ||
	    copy_events(recorder) || recorder->backend->begin_pass(recorder->state, &later) ||
	    copy_events(recorder) || copy_counters(recorder, UINT64_MAX) ||
	    hfk_capture_writer_finish(recorder->writer, end))
		return -1;
	hfk_recorder_count(recorder, events, lost);
	return 0;
}

void hfk_recorder_free(struct hfk_recorder *recorder)
{
	if (!recorder)
		return;
	hfk_poller_free(recorder->poller);
	hfk_capture_writer_free(recorder->writer);
	hfk_sampler_free(recorder->sampler);
	if (recorder->state)
		recorder->backend->release(recorder->state);
	free(recorder->state);
	hfk_survey_release(&recorder->survey);
	hfk_capture_release(&recorder->capture);
	free(recorder);
}
