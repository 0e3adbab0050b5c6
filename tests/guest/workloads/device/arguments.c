// SPDX-License-Identifier: GPL-2.0
/* Ioctls that are out of turn, malformed, or unknown. */
#include <linux/capability.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "checks.h"

#define CALLS_PER_SESSION 200
#define LARGEST_RING_TRIED MIB

static const unsigned long commands[] = {
	HFK_IOC_VERSION, HFK_IOC_START,	       HFK_IOC_RING,	     HFK_IOC_WATCH,
	HFK_IOC_FLUSH,	 HFK_IOC_STOP,	       HFK_IOC_SOURCE,	     HFK_IOC_WATCH_CGROUP,
	HFK_IOC_HOOK,	 HFK_IOC_SEEK_LIBRARY, HFK_IOC_NEXT_LIBRARY, HFK_IOC_PROBE,
};

union any_argument {
	struct hfk_start start;
	uint32_t words[64];
};

static void refuse_starts(int fd)
{
	struct hfk_start start = { .abi = HFK_ABI_VERSION + 1, .ring_size = SMALL_RING };

	FAILS_WITH(ioctl(fd, HFK_IOC_START, &start), EPROTO);
	start.abi = HFK_ABI_VERSION - 1;
	FAILS_WITH(ioctl(fd, HFK_IOC_START, &start), EPROTO);
	start.abi = HFK_ABI_VERSION;
	start.flags = 1U << 31;
	FAILS_WITH(ioctl(fd, HFK_IOC_START, &start), EINVAL);
	start.flags = 0;
	start.reserved[ARRAY_SIZE(start.reserved) - 1] = 1;
	FAILS_WITH(ioctl(fd, HFK_IOC_START, &start), EINVAL);
	FAILS_WITH(try_start(fd, 0, 0), EINVAL);
	FAILS_WITH(try_start(fd, 0, getpagesize() / 2), EINVAL);
	FAILS_WITH(try_start(fd, 0, SMALL_RING + 1), EINVAL);
	FAILS_WITH(ioctl(fd, HFK_IOC_START, NULL), EFAULT);
}

static void check_arguments(void)
{
	struct hfk_sought sought = { "" };
	struct hfk_flush flush;
	int fd = open_device(), i;

	FAILS_WITH(ioctl(fd, HFK_IOC_FLUSH, &flush), ENODATA);
	FAILS_WITH(map_part(fd, getpagesize(), PROT_READ, 0), ENODATA);
	refuse_starts(fd);
	REQUIRE(!try_start(fd, HELD_SOURCES, SMALL_RING));
	FAILS_WITH(try_start(fd, 0, SMALL_RING), EALREADY);
	FAILS_WITH(ioctl(fd, HFK_IOC_WATCH, &(int){ -1 }), ESRCH);
	FAILS_WITH(ioctl(fd, HFK_IOC_RING, &(struct hfk_ring_layout){ .cpu = CPUS }), ENXIO);
	FAILS_WITH(ioctl(fd, HFK_IOC_RING, &(struct hfk_ring_layout){ .reserved = 1 }), EINVAL);
	FAILS_WITH(ioctl(fd, HFK_IOC_WATCH_CGROUP, &fd), EBADF);
	FAILS_WITH(ioctl(fd, HFK_IOC_SEEK_LIBRARY, &sought), EINVAL);
	memset(&sought, '?', sizeof(sought));
	FAILS_WITH(ioctl(fd, HFK_IOC_SEEK_LIBRARY, &sought), EINVAL);
	sought.prefix[sizeof(sought.prefix) - 1] = '\0';
	for (i = 0; i < HFK_MAX_SOUGHT; i++)
		REQUIRE(!ioctl(fd, HFK_IOC_SEEK_LIBRARY, &sought));
	FAILS_WITH(ioctl(fd, HFK_IOC_SEEK_LIBRARY, &sought), ENOSPC);
	REQUIRE(!ioctl(fd, HFK_IOC_STOP, &flush));
	FAILS_WITH(ioctl(fd, HFK_IOC_STOP, &flush), ENODATA);
	FAILS_WITH(ioctl(fd, HFK_IOC_WATCH, &(int){ getpid() }), ENODATA);
	FAILS_WITH(try_start(fd, 0, SMALL_RING), EALREADY);
}

static uint32_t draw_word(void)
{
	switch (draw() % 4) {
	case 0:
		return draw() % 40;
	case 1:
		return (1U << draw() % 32) - draw() % 2;
	case 2:
		return -(draw() % 4);
	default:
		return draw();
	}
}

/* One that would do, with up to three words changed. */
static void draw_argument(unsigned long command, union any_argument *drawn)
{
	unsigned int changes = draw() % 4;

	memset(drawn, 0, sizeof(*drawn));
	if (command == HFK_IOC_START) {
		drawn->start.abi = HFK_ABI_VERSION;
		drawn->start.sources = draw();
		drawn->start.ring_size = SMALL_RING;
	}
	while (changes--)
		drawn->words[draw() % 2 ? 0 : draw() % (_IOC_SIZE(command) / 4)] = draw_word();
	if (command != HFK_IOC_START)
		return;
	drawn->start.sources &= HELD_SOURCES | 1U << 31;
	/* A large one that is in order only takes long. */
	if (drawn->start.ring_size > LARGEST_RING_TRIED &&
	    drawn->start.ring_size <= HFK_MAX_RING_SIZE)
		drawn->start.ring_size++;
}

/* Returns whether the module took it. @end is that of memory which nothing follows. */
static bool make_call(int fd, char *end)
{
	unsigned long command = commands[draw() % ARRAY_SIZE(commands)];
	const uintptr_t bad_addresses[] = { 0, (uintptr_t)end - 1, -4096UL, 1UL << 63 };
	char *flush_with_end = end - _IOC_SIZE(command);
	union any_argument drawn;

	switch (draw() % 8) {
	case 0:
		REQUIRE(ioctl(fd, command, bad_addresses[draw() % ARRAY_SIZE(bad_addresses)]) ==
			-1);
		return false;
	case 1:
		command ^= 1UL << (_IOC_SIZESHIFT + draw() % (_IOC_SIZEBITS + _IOC_DIRBITS));
		FAILS_WITH(ioctl(fd, command, end - getpagesize()), ENOTTY);
		return false;
	default:
		/* Or most calls would meet a stopped session. */
		if (command == HFK_IOC_STOP && draw() % 8)
			return false;
		draw_argument(command, &drawn);
		if (ioctl(fd, command, memcpy(flush_with_end, &drawn, _IOC_SIZE(command))))
			return false;
		vet_result(command, memcpy(&drawn, flush_with_end, _IOC_SIZE(command)));
		return true;
	}
}

/* Takes the number of sessions to spend. */
static void check_drawn_arguments(void)
{
	const unsigned int sessions = argument_as_number(), were_free = free_sessions();
	struct buffer page = map_anonymous(getpagesize());
	unsigned int taken = 0, i, call;

	/* With CAP_SYS_ADMIN, a probe at a wrong offset does harm by design. */
	limit_capabilities(1ULL << CAP_PERFMON);
	start_witnessed_load(LOAD_ON_VGEM, 0);
	for (i = 0; i < sessions; i++) {
		int fd = open_device();

		for (call = 0; call < CALLS_PER_SESSION; call++)
			taken += make_call(fd, page.bytes + page.size);
		FAILS_WITH(ioctl(fd, _IO(HFK_IOC_MAGIC, draw() % 0x40)), ENOTTY);
		close(fd);
	}
	stop_witnessed_load();
	printf("measured: %u of %u calls were in order\n", taken, sessions * CALLS_PER_SESSION);
	REQUIRE(taken > sessions * CALLS_PER_SESSION / 10);
	AWAIT(free_sessions() == were_free);
}

const struct check argument_checks[] = {
	{ "arguments", check_arguments },
	{ "drawn-arguments", check_drawn_arguments },
	{ NULL, NULL },
};
