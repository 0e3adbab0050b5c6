// SPDX-License-Identifier: LGPL-2.1
/* Recording without privileges: libhfk-preload.so tells of the calls, and /proc of the paging. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "record/backend.h"
#include "record/user/channels.h"
#include "record/user/processes.h"
#include "record/user/sampling.h"

/* A process that has made no call is sampled only at every so many passes, as children are sought. */
#define SLOW_PASSES 5

#define WHAT_ROOT_ADDS \
	"Without root, paging is estimated from samples, and waits for other threads are not followed. Root and hfkmod would time each fault, and show the GPU's own work."

struct user {
	struct hfk_user_recording recording;
	char channel[64];
	int socket;
	int timer;
	size_t next;
	struct hfk_user_process **due; /* in this pass */
	size_t due_capacity;
};

static int start(void *state, const struct hfk_record_options *options, struct hfk_capture *capture)
{
	const struct itimerspec period = { { 0, HFK_USER_SAMPLE_NS }, { 0, HFK_USER_SAMPLE_NS } };
	struct user *user = state;

	user->socket = -1;
	user->timer = -1;
	if (options->watch != HFK_WATCH_CHOSEN || !options->command || options->sample_hz)
		return hfk_fail(
			"the user backend records only a command that it starts, and takes no CPU samples; give one after --, or use root");
	user->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	if (user->timer < 0 || timerfd_settime(user->timer, 0, &period, NULL))
		return hfk_fail("cannot make a timer: %s; check ulimit -n", strerror(errno));
	user->socket = hfk_channels_listen(user->channel, sizeof(user->channel));
	user->recording.capture = capture;
	user->recording.fault_ns = hfk_measure_fault_ns();
	capture->begin = hfk_clock_ns(CLOCK_MONOTONIC);
	user->recording.previous = capture->begin;
	user->recording.now = capture->begin;
	return user->socket < 0 ? -1 :
				  hfk_capture_note(capture, HFK_FACT_UNSEEN "user", WHAT_ROOT_ADDS);
}

static int watch(void *state, pid_t pid)
{
	struct hfk_user_process *process;

	if (hfk_user_find_process(&((struct user *)state)->recording, pid, NULL, &process))
		return -1;
	return process ? 0 : hfk_fail("cannot read /proc/%d; check that /proc is mounted", pid);
}

static int watch_cgroup(void *state, const char *path)
{
	(void)state;
	(void)path;
	return hfk_fail("the user backend cannot watch a cgroup; use root");
}

static int trace_call(void *state, const char *library, const char *symbol)
{
	(void)state;
	(void)library;
	(void)symbol;
	return hfk_fail("the user backend traces only the runtimes' calls; load hfkmod for --call");
}

static int fd(const void *state)
{
	return ((const struct user *)state)->timer;
}

static const char *channel(const void *state)
{
	return ((const struct user *)state)->channel;
}

static int visit(struct hfk_user_recording *recording, struct hfk_user_process *process,
		 bool is_slow_pass)
{
	if (hfk_user_follow(recording, process) || hfk_channel_collect(recording, process) ||
	    (!process->has_ended && hfk_sample_threads(recording, process)) ||
	    hfk_channel_tell(recording, process) || hfk_tell_samples(recording, process))
		return -1;
	if (process->has_ended)
		return hfk_user_end_process(recording, process);
	return is_slow_pass ? hfk_user_find_children(recording, process) : 0;
}

static int begin_pass(void *state, u64 *time)
{
	struct user *user = state;
	struct hfk_user_recording *recording = &user->recording;
	bool is_slow_pass = recording->passes++ % SLOW_PASSES == 0;
	struct hfk_user_process *process;
	size_t cursor = 0, count = 0, i;
	u64 ticks;

	if (read(user->timer, &ticks, sizeof(ticks)) < 0 && errno != EAGAIN)
		return hfk_fail("cannot read a timer: %s; try again", strerror(errno));
	recording->previous = recording->now;
	recording->now = hfk_clock_ns(CLOCK_MONOTONIC);
	*time = recording->now;
	if (hfk_channels_accept(recording, user->socket))
		return -1;
	/* A visit adds and removes processes. */
	while ((process = hfk_map_next(&recording->processes, &cursor))) {
		if (hfk_grow(&user->due, &user->due_capacity, count, sizeof(void *)))
			return -1;
		if (is_slow_pass || process->channel)
			user->due[count++] = process;
	}
	for (i = 0; i < count; i++)
		if (visit(recording, user->due[i], is_slow_pass))
			return -1;
	hfk_user_sort_queue(recording);
	return 0;
}

static int next(void *state, struct hfk_event *event)
{
	struct user *user = state;

	if (user->next < user->recording.queued) {
		*event = user->recording.queue[user->next++].event;
		return 1;
	}
	hfk_user_clear_queue(&user->recording);
	user->next = 0;
	return 0;
}

static int stop(void *state, u64 *time)
{
	struct user *user = state;
	int result;

	user->recording.passes = 0;
	result = begin_pass(state, time);
	hfk_map_clear(&user->recording.processes, hfk_user_free_process);
	close(user->socket);
	user->socket = -1;
	return result;
}

static void release(void *state)
{
	struct user *user = state;

	hfk_user_clear_queue(&user->recording);
	free(user->recording.queue);
	free(user->due);
	hfk_map_clear(&user->recording.processes, hfk_user_free_process);
	hfk_call_messages_release(&user->recording.messages);
	if (user->socket >= 0)
		close(user->socket);
	if (user->timer >= 0)
		close(user->timer);
}

const struct hfk_backend_kind hfk_user_backend = {
	.name = HFK_SOURCE_IS_USER,
	.state_size = sizeof(struct user),
	.start = start,
	.watch = watch,
	.watch_cgroup = watch_cgroup,
	.trace_call = trace_call,
	.fd = fd,
	.channel = channel,
	.begin_pass = begin_pass,
	.next = next,
	.stop = stop,
	.release = release,
};
