// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "clock.h"
#include "recording.h"
#include "watching.h"

/*
 * A monitor's rings are smaller than a recording's, since they are held all day. They are read
 * early when they fill.
 */
#define ALL_RINGS (16 << 20)
#define LARGEST_RING (4 << 20)
#define SMALLEST_RING (256 << 10)

#define LARGE_BLOCK (128 << 10)

static uint64_t choose_ring_size(void)
{
	uint64_t size = LARGEST_RING;

	while (size > SMALLEST_RING && size * sysconf(_SC_NPROCESSORS_CONF) > ALL_RINGS)
		size /= 2;
	return size;
}

static int start_recording(struct watching *watching, const struct hfk_monitor_options *wanted)
{
	const struct options *options = watching->options;
	struct hfk_record_options request = recording_request(options);

	request.ring_size = request.ring_size ?: choose_ring_size();
	watching->monitor = hfk_monitor_start(wanted, &request);
	if (!watching->monitor)
		return fail_in_library();
	watching->process = open_chosen_process(options);
	return watch_chosen(hfk_monitor_recorder(watching->monitor), options, 0);
}

/* Each saved capture takes a writer of several MB, and touches little of it. */
static void keep_memory_small(void)
{
	/* Otherwise glibc raises this threshold, and each writer then leaves a hole in the heap. */
	mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
}

int start_watching(struct watching *watching, const struct options *options, uint32_t flags, int fd,
		   const char *name)
{
	const struct hfk_monitor_options wanted = {
		.size = sizeof(wanted),
		.min_stall_ns = options->reading.min_stall_ns,
		.max_labels = options->live.max_labels,
		.flags = flags,
	};

	keep_memory_small();
	*watching = (struct watching){ .options = options, .process = -1 };
	watching->signals = divert_signals(SIGUSR1, NULL);
	if (watching->signals < 0)
		return fail("cannot watch for signals: %s; check ulimit -n", strerror(errno));
	if (fd < 0)
		return start_recording(watching, &wanted);
	watching->monitor = hfk_monitor_replay(&wanted, fd, name);
	return watching->monitor ? STATUS_OK : fail_in_library();
}

static void read_signals(struct watching *watching)
{
	struct signalfd_siginfo info;

	while (read(watching->signals, &info, sizeof(info)) == sizeof(info)) {
		watching->wants_save |= info.ssi_signo == SIGUSR1;
		watching->must_stop |= info.ssi_signo == SIGINT || info.ssi_signo == SIGTERM ||
				       info.ssi_signo == SIGHUP;
	}
}

static int read_pass(struct watching *watching)
{
	uint64_t duration_ns = watching->options->duration_ns;
	int more = hfk_monitor_read(watching->monitor);

	if (more < 0)
		return -1;
	watching->has_ended = !more;
	if (watching->is_paced || hfk_monitor_recorder(watching->monitor))
		watching->next_read_ms = now_ms() + HFK_READ_INTERVAL_MS;
	watching->must_stop |=
		duration_ns && hfk_monitor_elapsed_ns(watching->monitor) >= duration_ns;
	return 0;
}

int keep_watching(struct watching *watching, int fd, int most_ms)
{
	const struct hfk_recorder *recorder = hfk_monitor_recorder(watching->monitor);
	enum {
		RINGS,
		SIGNALS,
		PROCESS,
		OWN
	};
	struct pollfd fds[] = {
		[RINGS] = { recorder ? hfk_recorder_fd(recorder) : -1, POLLIN, 0 },
		[SIGNALS] = { watching->signals, POLLIN, 0 },
		[PROCESS] = { watching->process, POLLIN, 0 },
		[OWN] = { fd, POLLIN, 0 },
	};
	uint64_t now = now_ms();
	int until_read = watching->next_read_ms > now ? (int)(watching->next_read_ms - now) : 0;

	if (!watching->has_ended && (most_ms < 0 || until_read < most_ms))
		most_ms = until_read;
	poll(fds, ARRAY_SIZE(fds), most_ms);
	if (fds[SIGNALS].revents)
		read_signals(watching);
	watching->is_ready = fds[OWN].revents;
	watching->must_stop |= fds[PROCESS].revents || fds[OWN].revents & (POLLHUP | POLLERR);
	if (watching->has_ended || (!fds[RINGS].revents && now_ms() < watching->next_read_ms))
		return 0;
	return read_pass(watching);
}

void stop_watching(struct watching *watching)
{
	hfk_monitor_free(watching->monitor);
	if (watching->process >= 0)
		close(watching->process);
	if (watching->signals >= 0)
		close(watching->signals);
}

bool interval_is_over(const struct watching *watching, uint64_t *since)
{
	uint64_t elapsed = hfk_monitor_elapsed_ns(watching->monitor);
	uint64_t interval = watching->options->live.interval_ns;

	if (elapsed < *since + interval)
		return false;
	*since = elapsed - elapsed % interval;
	return true;
}
