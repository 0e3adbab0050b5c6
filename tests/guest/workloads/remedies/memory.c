// SPDX-License-Identifier: GPL-2.0
/* Jobs that are short of memory. The scenario sets their limits. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../trials/counters.h"
#include "../trials/trial.h"
#include "patient.h"

#define RECLAIMS 12

/* The cgroup above reclaims, as the machine would for another program's sake. */
static void press(void)
{
	int fd = open(cgroup_file("../memory.reclaim"), O_WRONLY | O_CLOEXEC), i;

	for (i = 0; i < RECLAIMS; i++) {
		REQUIRE(dprintf(fd, "2M") > 0 || errno == EAGAIN);
		sleep_ms(20);
	}
	close(fd);
}

static void swapped(void)
{
	int (*pin)(void *host, size_t size, unsigned int flags) =
		runtime_function("libcuda.so.1", "cuMemHostRegister_v2");
	struct buffer buffer = make_buffer("warm", 2 * MIB);

	lock_all_but(&buffer);
	start_clock();
	if (follows("lock"))
		REQUIRE(!mlock(buffer.bytes, buffer.size));
	if (follows("allocate-pinned"))
		REQUIRE(!pin(buffer.bytes, buffer.size, 0));
	stop_clock();
	press();
	start_clock();
	use(&buffer);
	stop_clock();
}

static void over_limit(void)
{
	const size_t total = 10 * MIB;
	struct buffer buffer = map_anonymous(follows("stream") ? MIB : total);
	size_t done;

	lock_all_but(&buffer);
	start_clock();
	for (done = 0; done < total; done += buffer.size) {
		memset(buffer.bytes, 0x5a, buffer.size);
		use(&buffer);
	}
	stop_clock();
}

static void evicted_file(void)
{
	struct buffer model = make_buffer("model", 6 * MIB);
	size_t piece = follows("read-once") ? MIB / 2 : model.size, at;
	int pass;

	lock_all_but(&model);
	start_clock();
	for (at = 0; at < model.size; at += piece) {
		struct buffer part = part_of(&model, at, piece);

		for (pass = 0; pass < 2; pass++)
			use(&part);
	}
	stop_clock();
}

static void as_hog(void)
{
	prctl(PR_SET_NAME, "hog");
	REQUIRE(!mlock(make_buffer("warm", 9 * MIB).bytes, 9 * MIB));
	raise(SIGSTOP);
}

static void crowded(void)
{
	struct buffer model = make_buffer("model", 6 * MIB);
	pid_t hog = 0;

	touch(&model);
	if (!follows("move-neighbour")) {
		hog = spawn_as("as-hog");
		REQUIRE(waitpid(hog, NULL, WUNTRACED) == hog);
	}
	start_clock();
	use(&model);
	stop_clock();
	if (hog)
		REQUIRE(!kill(hog, SIGKILL) && waitpid(hog, NULL, 0) == hog);
}

/* That state lasts only as long as this process, so an admin's command has to come after it. */
static struct buffer set_up_as(const char *name, size_t size)
{
	const struct trial *trial = pressure_trials;
	struct sample sample = { 0 };

	while (strcmp(trial->name, name) != 0)
		trial++;
	trial->prepare(&sample, size);
	REQUIRE(!system(getenv("PATIENT_COMMAND") ?: "true")); /* NOLINT(cert-env33-c) */
	lock_all_but(&sample.buffer);
	return sample.buffer;
}

static void full_node(void)
{
	const size_t burst = 5 * MIB;
	struct buffer buffer = set_up_as("full-node", STEPS * burst);
	size_t at;

	for (at = 0; at < buffer.size; at += burst) {
		struct buffer part = part_of(&buffer, at, burst);

		sleep_ms(200);
		start_clock();
		use(&part);
		stop_clock();
	}
}

static void fragmented(void)
{
	struct buffer buffer = set_up_as("fragmented", 12 * MIB);

	start_clock();
	use(&buffer);
	stop_clock();
}

const struct shape short_of_memory[] = {
	{ "swapped", swapped },
	{ "over-limit", over_limit },
	{ "evicted-file", evicted_file },
	{ "crowded", crowded },
	{ "as-hog", as_hog },
	{ "full-node", full_node },
	{ "fragmented", fragmented },
	{ 0 },
};
