// SPDX-License-Identifier: LGPL-2.1
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "hfk/hfk.h"

#include "base/thread.h"
#include "record/module/prober.h"

#define SETTLING_NS (5 * NS_PER_S)

struct hfk_prober {
	struct hfk_call_probes *call_probes;
	int session_fd;
	int stop_fd; /* readable while the thread is to end, once it has nothing to do */
	pthread_t thread;
	bool has_thread;
	char error[1024]; /* the thread's, and read once it has ended */
};

struct hfk_prober *hfk_prober_new(struct hfk_call_probes *call_probes, int session_fd)
{
	struct hfk_prober *prober = hfk_zalloc(sizeof(*prober));

	if (!prober)
		return NULL;
	prober->call_probes = call_probes;
	prober->session_fd = session_fd;
	prober->stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (prober->stop_fd >= 0)
		return prober;
	hfk_fail("cannot trace calls: %s; check ulimit -n", strerror(errno));
	free(prober);
	return NULL;
}

/* Nothing wakes it for a library that has gone out of use, or for a process that joined a cgroup. */
static void *place_probes(void *own_prober)
{
	struct hfk_prober *prober = own_prober;
	struct pollfd fds[] = { { prober->stop_fd, POLLIN, 0 },
				{ prober->session_fd, POLLPRI, 0 } };

	do {
		if (hfk_call_probes_update(prober->call_probes)) {
			snprintf(prober->error, sizeof(prober->error), "%s", hfk_last_error());
			break;
		}
		poll(fds, ARRAY_SIZE(fds), HFK_READ_INTERVAL_MS);
	} while (!fds[0].revents && !(fds[1].revents & POLLHUP));
	return NULL;
}

static int start(struct hfk_prober *prober)
{
	if (prober->error[0])
		return hfk_fail("%s", prober->error);
	if (hfk_start_thread(&prober->thread, "hfk-probes", place_probes, prober))
		return -1;
	prober->has_thread = true;
	return 0;
}

/* False if the thread still runs at @deadline, by CLOCK_REALTIME. */
static bool end_by(struct hfk_prober *prober, u64 deadline)
{
	eventfd_write(prober->stop_fd, 1);
	if (prober->has_thread && hfk_join_by(prober->thread, deadline))
		prober->has_thread = false;
	return !prober->has_thread;
}

int hfk_prober_settle(struct hfk_prober *prober)
{
	u64 deadline = hfk_clock_ns(CLOCK_REALTIME) + SETTLING_NS;

	if (!end_by(prober, deadline))
		return 0;
	if (start(prober))
		return -1;
	return end_by(prober, deadline) && prober->error[0] ? hfk_fail("%s", prober->error) : 0;
}

int hfk_prober_tend(struct hfk_prober *prober)
{
	eventfd_t stops;

	if (prober->has_thread && pthread_tryjoin_np(prober->thread, NULL))
		return 0;
	prober->has_thread = false;
	eventfd_read(prober->stop_fd, &stops);
	return start(prober);
}

void hfk_prober_pause(struct hfk_prober *prober)
{
	eventfd_write(prober->stop_fd, 1);
	if (prober->has_thread)
		pthread_join(prober->thread, NULL);
	prober->has_thread = false;
}

void hfk_prober_free(struct hfk_prober *prober)
{
	if (!prober)
		return;
	hfk_prober_pause(prober);
	close(prober->stop_fd);
	free(prober);
}
