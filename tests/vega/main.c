// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: vega SOCKET
 * A model of AMD's Vega 10 that copies memory and runs no shaders. It serves one QEMU over
 * vfio-user, and prints its log. One thread takes turns between QEMU's messages and the queues.
 */
#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "log.h"
#include "memory.h"
#include "queue.h"
#include "registers.h"
#include "vfio_user.h"

static bool await_message(int connection, uint64_t until_ns)
{
	struct pollfd watched = { .fd = connection, .events = POLLIN };
	uint64_t ns = until_ns - least(now_ns(), until_ns);
	struct timespec timeout = { ns / 1000000000, ns % 1000000000 };

	return ppoll(&watched, 1, until_ns == NEVER ? NULL : &timeout, NULL) > 0;
}

int main(int argc, char **argv)
{
	int connection;

	if (argc != 2)
		fail("usage: vega SOCKET");
	/* The log is read as soon as QEMU has ended. */
	setlinebuf(stdout);
	prctl(PR_SET_TIMERSLACK, 1);
	memory_init();
	registers_init();
	connection = vfio_user_accept(argv[1]);
	while (!await_message(connection, queues_run()) || vfio_user_serve(connection))
		;
	return 0;
}
