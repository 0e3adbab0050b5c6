// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "uapi/hfk.h"

#include "clock.h"
#include "command.h"
#include "progress.h"
#include "recording.h"

#define GRACE_MS 2000

enum watched_fd {
	FD_RINGS,
	FD_SIGNALS,
	FD_PROCESS,
	FD_COUNT
};

struct state {
	const struct options *options;
	struct hfk_recorder *recorder;
	struct command command;
	struct pollfd fds[FD_COUNT];
	int ending_signal; /* the signal that cut the recording short, or 0 */
	bool command_has_signal;
};

static void join_words(char *const *words, char *line, size_t size)
{
	size_t used = 0;

	for (; words && *words && used < size; words++)
		used += snprintf(line + used, size - used, "%s%s", used ? " " : "", *words);
}

static int trace_calls(struct hfk_recorder *recorder, const struct options *options)
{
	char library[PATH_MAX];
	size_t i;

	for (i = 0; i < options->call_count; i++) {
		const char *call = options->calls[i], *colon = strrchr(call, ':');

		snprintf(library, sizeof(library), "%.*s", (int)(colon - call), call);
		if (hfk_recorder_trace_call(recorder, library, colon + 1))
			return -1;
	}
	return 0;
}

static int add_counters(struct hfk_recorder *recorder, const struct options *options)
{
	uint64_t interval_ns = options->counter_interval_ns ?: HFK_DEFAULT_COUNTER_INTERVAL_NS;
	int result = options->counters ?
			     hfk_recorder_add_counters(recorder, options->counters, interval_ns) :
			     0;

	if (result > 0)
		notify("%s", hfk_last_error());
	return result < 0 ? -1 : 0;
}

/* Only breakpoints can tell that a runtime's call lies inside a chosen one. */
static bool takes_only_breakpoints(const struct options *options)
{
	return options->call_way == CALLS_BREAKPOINTS ||
	       (options->call_way == CALLS_AUTO && options->call_count);
}

struct hfk_record_options recording_request(const struct options *options)
{
	struct hfk_record_options request = {
		.size = sizeof(request),
		.ring_size = options->ring_size,
		.backend = options->backend,
		.sample_hz = options->sample_hz,
		.flags = (options->stacks ? HFK_WITH_STACKS : 0) |
			 (options->no_calls ? HFK_WITHOUT_RUNTIME_CALLS : 0) |
			 (options->call_way == CALLS_PRELOAD ? HFK_WITHOUT_BREAKPOINTS : 0) |
			 (takes_only_breakpoints(options) ? HFK_ONLY_BREAKPOINTS : 0),
	};

	if (options->all)
		request.watch = HFK_WATCH_ALL;
	else if (options->command || options->pid || options->cgroup)
		request.watch = HFK_WATCH_CHOSEN;
	return request;
}

int watch_chosen(struct hfk_recorder *recorder, const struct options *options, pid_t command)
{
	if ((options->pid && hfk_recorder_watch(recorder, options->pid)) ||
	    (options->cgroup && hfk_recorder_watch_cgroup(recorder, options->cgroup)) ||
	    (command && hfk_recorder_watch(recorder, command)) || trace_calls(recorder, options) ||
	    add_counters(recorder, options))
		return fail_in_library();
	if (options->backend == HFK_BACKEND_AUTO &&
	    hfk_recorder_backend(recorder) == HFK_BACKEND_TRACEFS)
		notify("hfkmod is not there, so tracefs stands in; it sees less and costs more");
	return STATUS_OK;
}

/* Where this fails, as for a thread's id, Ctrl-C and -d still end the recording. */
int open_chosen_process(const struct options *options)
{
	return options->pid && !options->command ? (int)syscall(SYS_pidfd_open, options->pid, 0) :
						   -1;
}

/* If hfkmod refuses root, that has a reason which a fallback would hide. */
static bool may_record_as_user(const struct options *options)
{
	return options->backend == HFK_BACKEND_AUTO && options->command && !options->pid &&
	       !options->cgroup && !options->all && !options->call_count && !options->sample_hz &&
	       !options->no_calls && options->call_way != CALLS_BREAKPOINTS &&
	       (geteuid() || access(HFK_DEVICE_PATH, F_OK));
}

static int choose_preload(const struct state *state, struct preload *preload)
{
	const char *channel = hfk_recorder_channel(state->recorder);
	const struct options *options = state->options;

	snprintf(preload->channel, sizeof(preload->channel), "%s", channel ?: "");
	preload->is_needed = channel || options->call_way == CALLS_PRELOAD;
	if (!preload->is_needed && (options->no_calls || takes_only_breakpoints(options) ||
				    hfk_recorder_backend(state->recorder) != HFK_BACKEND_MODULE))
		return STATUS_OK;
	return find_preload(preload);
}

static int start_recorder(struct state *state, int output_fd)
{
	const struct options *options = state->options;
	struct hfk_record_options request = recording_request(options);
	char line[2048] = "";

	join_words(options->command, line, sizeof(line));
	request.command = options->command ? line : NULL;
	state->recorder = hfk_recorder_start(&request, output_fd);
	if (!state->recorder && may_record_as_user(options)) {
		request.backend = HFK_BACKEND_USER;
		state->recorder = hfk_recorder_start(&request, output_fd);
	}
	if (!state->recorder)
		return fail_in_library();
	state->fds[FD_RINGS].fd = hfk_recorder_fd(state->recorder);
	state->fds[FD_PROCESS].fd = open_chosen_process(options);
	return watch_chosen(state->recorder, options, state->command.pid);
}

static void read_signals(struct state *state)
{
	struct signalfd_siginfo info;

	while (read(state->fds[FD_SIGNALS].fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD || info.ssi_signo == SIGPIPE ||
		    info.ssi_signo == SIGXFSZ)
			continue;
		state->ending_signal = (int)info.ssi_signo;
		/* A terminal signals the whole foreground group. */
		state->command_has_signal = info.ssi_code == SI_KERNEL;
	}
}

static int follow(struct state *state)
{
	uint64_t duration_ms = (state->options->duration_ns + 999999) / 1000000;
	uint64_t deadline = duration_ms ? now_ms() + duration_ms : UINT64_MAX;

	for (;;) {
		uint64_t now = now_ms();
		uint64_t left = deadline > now ? deadline - now : 0;

		if (!left) {
			state->ending_signal = SIGTERM;
			return STATUS_OK;
		}
		poll(state->fds, FD_COUNT,
		     left < HFK_READ_INTERVAL_MS ? (int)left : HFK_READ_INTERVAL_MS);
		if (state->fds[FD_SIGNALS].revents)
			read_signals(state);
		if (state->ending_signal || state->fds[FD_PROCESS].revents ||
		    (state->command.pid && reap_command(&state->command, 0)))
			return STATUS_OK;
		if (hfk_recorder_read(state->recorder)) {
			end_progress();
			return fail_in_library();
		}
		/* While COMMAND runs, the terminal belongs to it. */
		if (!state->options->command)
			show_progress_of_recording(state->recorder);
	}
}

/* Returns COMMAND's own failure. Dying of the signal that ended the recording is no failure. */
static int end_command(struct state *state)
{
	struct command *command = &state->command;
	int signal = state->ending_signal;

	if (signal && command->pid && !state->command_has_signal)
		kill(command->pid, signal);
	if (!reap_command(command, signal ? GRACE_MS : 0)) {
		notify("%s is still running, as process %d", command->name, command->pid);
		return 0;
	}
	if (WIFSIGNALED(command->wait_status))
		return WTERMSIG(command->wait_status) == signal ?
			       0 :
			       128 + WTERMSIG(command->wait_status);
	return signal && WEXITSTATUS(command->wait_status) == 128 + signal ?
		       0 :
		       WEXITSTATUS(command->wait_status);
}

static int start(struct state *state, struct output *output, const char *path,
		 const sigset_t *child_mask)
{
	const struct options *options = state->options;
	struct preload preload = { 0 };
	struct user user;
	int status = find_user(&user, options->user);

	/* Fork first, so that the child never holds the capture or the rings. */
	if (!status && options->command)
		status = hold_command(&state->command, options->command, &user, child_mask,
				      options->format == HFK_FORMAT_JSON);
	status = status ?: open_output(output, path, &user);
	status = status ?: start_recorder(state, output->fd);
	read_signals(state);
	if (!status && state->ending_signal)
		status = fail("interrupted before the recording began; nothing was written");
	if (!status && options->command)
		status = choose_preload(state, &preload) ?:
							   release_command(&state->command, &preload);
	status = status ?: publish_output(output);
	if (status)
		kill_command(&state->command);
	return status;
}

static int record(struct state *state, struct recording *recording, const char *path)
{
	uint64_t events = 0, lost = 0;
	int status;

	if (!state->options->command)
		notify("recording%s", state->options->duration_ns ? "" : "; Ctrl-C ends it");
	status = follow(state);
	end_progress();
	if (!status && hfk_recorder_finish(state->recorder, &events, &lost))
		status = fail_in_library();
	recording->command_status = end_command(state);
	if (!status && path)
		notify("saved %" PRIu64 " events in %s; %" PRIu64 " lost%s", events, path, lost,
		       lost ? ", so try a larger --ring-size" : "");
	return status;
}

int divert_signals(int also, sigset_t *old_mask)
{
	/* SIGPIPE and SIGXFSZ would kill hfkread where it can report a failed write. */
	static const int signals[] = { SIGINT, SIGTERM, SIGCHLD, SIGPIPE, SIGXFSZ };
	struct sigaction hang_up;
	sigset_t mask;
	size_t i;

	sigemptyset(&mask);
	for (i = 0; i < ARRAY_SIZE(signals); i++)
		sigaddset(&mask, signals[i]);
	if (also)
		sigaddset(&mask, also);
	/* Under nohup, SIGHUP stays ignored. */
	if (!sigaction(SIGHUP, NULL, &hang_up) && hang_up.sa_handler != SIG_IGN)
		sigaddset(&mask, SIGHUP);
	/* If SIGCHLD were ignored, COMMAND's status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &mask, old_mask);
	return signalfd(-1, &mask, SFD_CLOEXEC | SFD_NONBLOCK);
}

int make_recording(struct recording *recording, const struct options *options, const char *path)
{
	struct state state = { .options = options };
	sigset_t old_mask;
	int status, i;

	*recording = (struct recording){ .output.fd = -1 };
	for (i = 0; i < FD_COUNT; i++)
		state.fds[i] = (struct pollfd){ .fd = -1, .events = POLLIN };
	state.fds[FD_SIGNALS].fd = divert_signals(0, &old_mask);
	if (state.fds[FD_SIGNALS].fd < 0)
		return fail("cannot watch for signals: %s; check ulimit -n", strerror(errno));

	status = start(&state, &recording->output, path, &old_mask);
	status = status ?: record(&state, recording, path);

	hfk_recorder_free(state.recorder);
	/* A second Ctrl-C meanwhile must not kill the report. */
	read_signals(&state);
	for (i = FD_SIGNALS; i < FD_COUNT; i++)
		if (state.fds[i].fd >= 0)
			close(state.fds[i].fd);
	sigprocmask(SIG_SETMASK, &old_mask, NULL);
	return status;
}
