// SPDX-License-Identifier: LGPL-2.1
/* Recording through hfkmod: joins a session, its ring reader and its probes on calls. */
#include <stdio.h>
#include <sys/ioctl.h>

#include "record/backend.h"
#include "record/module/hooks.h"
#include "record/host.h"
#include "record/module/prober.h"
#include "record/python/frames.h"
#include "record/module/ring_reader.h"

struct module {
	struct hfk_session session;
	struct hfk_capture *capture;
	struct hfk_ring_reader *ring_reader;
	struct hfk_unwinder *unwinder; /* if stacks or samples are recorded */
	struct hfk_call_probes *call_probes; /* if the module can trace calls */
	struct hfk_prober *prober; /* once anything is sought */
	bool stopped;
};

static int note_sources(struct module *module, u32 attached)
{
	struct hfk_source_status status;
	char key[64], reason[160], names[32 * sizeof(status.name)] = "";
	size_t used = 0;
	u32 id;

	for (id = 0; id < min_u64(module->session.version.sources, 32); id++) {
		if (hfk_session_source(&module->session, id, &status))
			return -1;
		if (attached & 1U << id)
			used += snprintf(names + used, sizeof(names) - used, "%s%.22s",
					 used ? " " : "", status.name);
		if (!status.error)
			continue;
		snprintf(key, sizeof(key), HFK_FACT_ABSENT "%s", status.name);
		hfk_describe_absence(&status, reason, sizeof(reason));
		if (hfk_capture_note(module->capture, key, reason))
			return -1;
	}
	return hfk_capture_note(module->capture, HFK_FACT_SOURCES, names);
}

static int check_probes(const struct module *module)
{
	return hfk_session_fires(&module->session) ?
		       0 :
		       hfk_capture_note(module->capture, HFK_FACT_ABSENT "paging",
					HFK_SILENT_PROBES);
}

static int place_probes(struct module *module)
{
	return module->prober ? hfk_prober_settle(module->prober) : 0;
}

static int use_prober(struct module *module)
{
	module->prober = module->prober ?: hfk_prober_new(module->call_probes, module->session.fd);
	return module->prober ? 0 : -1;
}

static int start_calls(struct module *module, u32 flags)
{
	if (!hfk_call_probes_supported(&module->session))
		return hfk_capture_note(module->capture, HFK_FACT_ABSENT "calls",
					"the loaded hfkmod is older than this hfk; reload it");
	module->call_probes = hfk_call_probes_new(&module->session, flags);
	if (!module->call_probes ||
	    hfk_capture_note(module->capture, HFK_FACT_COMMUNICATORS, "traced"))
		return -1;
	hfk_ring_reader_use_call_probes(module->ring_reader, module->call_probes);
	return flags & HFK_WITHOUT_RUNTIME_CALLS ? 0 : use_prober(module) ?: place_probes(module);
}

static int watch_one(void *session, pid_t pid)
{
	return hfk_session_watch(session, pid);
}

static int start(void *state, const struct hfk_record_options *options, struct hfk_capture *capture)
{
	struct module *module = state;
	struct hfk_session *session = &module->session;
	struct hfk_start request = { 0 };

	module->capture = capture;
	if (hfk_session_open(session))
		return -1;
	if (options->watch == HFK_WATCH_ALL)
		request.flags = HFK_START_WATCH_ALL;
	if (options->watch == HFK_WATCH_GPU_USERS)
		hfk_host_device_majors(request.majors);
	request.sources = (options->flags & HFK_WITH_STACKS ? 1U << HFK_SOURCE_STACKS : 0) |
			  (options->sample_hz ? 1U << HFK_SOURCE_PYTHON_SAMPLES : 0);
	if (request.sources) {
		module->unwinder = hfk_unwinder_new();
		if (!module->unwinder)
			return -1;
	}
	capture->begin = hfk_clock_ns(CLOCK_MONOTONIC);
	if (hfk_session_start(session, &request, options->ring_size) ||
	    (request.majors[0] && hfk_host_watch_holders(watch_one, session, request.majors)) ||
	    hfk_capture_note(capture, "hfkmod", session->version.release) ||
	    note_sources(module, request.sources) || hfk_note_hooks(session, capture) ||
	    check_probes(module))
		return -1;
	if (options->flags & HFK_WITHOUT_BREAKPOINTS &&
	    hfk_capture_note(capture, HFK_FACT_CALLS, HFK_CALLS_PRELOADED))
		return -1;
	module->ring_reader = hfk_ring_reader_new(session->rings, session->ring_count);
	if (!module->ring_reader)
		return -1;
	hfk_ring_reader_use_unwinder(module->ring_reader, module->unwinder);
	if (!(options->flags & (HFK_WITHOUT_RUNTIME_CALLS | HFK_ONLY_BREAKPOINTS)))
		hfk_ring_reader_take_messages(module->ring_reader);
	return request.sources & 1U << HFK_SOURCE_CALLS ? start_calls(module, options->flags) : 0;
}

static int watch(void *state, pid_t pid)
{
	struct module *module = state;

	if (hfk_host_watch_process(watch_one, &module->session, pid) || place_probes(module))
		return -1;
	return module->unwinder ? hfk_unwinder_note_process(module->unwinder, pid) : 0;
}

static int watch_cgroup(void *state, const char *path)
{
	struct module *module = state;

	return hfk_session_watch_cgroup(&module->session, path) ?: place_probes(module);
}

static int trace_call(void *state, const char *library, const char *symbol)
{
	struct module *module = state;

	if (!module->call_probes)
		return hfk_fail("this hfkmod cannot trace calls here; 'hfkread doctor' says why");
	if (use_prober(module))
		return -1;
	hfk_prober_pause(module->prober);
	return hfk_call_probes_choose(module->call_probes, library, symbol);
}

static int fd(const void *state)
{
	return ((const struct module *)state)->session.fd;
}

static int begin_pass(void *state, u64 *time)
{
	struct module *module = state;
	struct hfk_flush flush;

	if (check_probes(module) || hfk_session_flush(&module->session, false, &flush) ||
	    (!module->stopped && module->prober && hfk_prober_tend(module->prober)) ||
	    (hfk_ring_reader_met_unknown_python(module->ring_reader) &&
	     hfk_note_unknown_python(module->capture)))
		return -1;
	*time = flush.time;
	hfk_ring_reader_begin_pass(module->ring_reader, module->stopped ? UINT64_MAX : flush.time);
	return 0;
}

static int next(void *state, struct hfk_event *event)
{
	return hfk_ring_reader_next(((struct module *)state)->ring_reader, event);
}

static struct hfk_ring_reader *ring_reader(void *state)
{
	return ((struct module *)state)->ring_reader;
}

static int stop(void *state, u64 *time)
{
	struct module *module = state;
	struct hfk_flush flush;

	/* Drivers may have been loaded meanwhile. */
	if (hfk_note_hooks(&module->session, module->capture) || check_probes(module) ||
	    hfk_session_flush(&module->session, true, &flush))
		return -1;
	module->stopped = true;
	*time = flush.time;
	hfk_ring_reader_begin_pass(module->ring_reader, UINT64_MAX);
	return 0;
}

static void release(void *state)
{
	struct module *module = state;

	/* That ends the prober's waits. */
	if (module->prober && !module->stopped)
		ioctl(module->session.fd, HFK_IOC_STOP, &(struct hfk_flush){ 0 });
	hfk_prober_free(module->prober);
	hfk_ring_reader_free(module->ring_reader);
	hfk_call_probes_free(module->call_probes);
	if (module->unwinder)
		hfk_unwinder_free(module->unwinder);
	hfk_session_close(&module->session);
}

const struct hfk_backend_kind hfk_module_backend = {
	.name = "module",
	.state_size = sizeof(struct module),
	.start = start,
	.watch = watch,
	.watch_cgroup = watch_cgroup,
	.trace_call = trace_call,
	.fd = fd,
	.begin_pass = begin_pass,
	.next = next,
	.ring_reader = ring_reader,
	.stop = stop,
	.release = release,
};
