// SPDX-License-Identifier: GPL-2.0
/* The placing and removing of uprobes, in a file of no-ops that nothing runs. */
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "checks.h"

#define LIBRARY "libnops.so"
#define LIBRARY_SIZE 4096
#define NOP 0x90 /* four of them are an instruction on Arm too */
#define SPACING 4
#define PROBES 64
#define LONGEST_STREAM_MS 30000

static const unsigned char *code;
static char path[256];

static void write_library(size_t size)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0755);
	char nops[2 * LIBRARY_SIZE];

	REQUIRE(write(fd, memset(nops, NOP, sizeof(nops)), size) == (ssize_t)size && !close(fd));
}

/* In the folder that is the check's argument. */
static void map_library(void)
{
	snprintf(path, sizeof(path), "%s/" LIBRARY, argument);
	unlink(path);
	write_library(LIBRARY_SIZE);
	code = mmap(NULL, LIBRARY_SIZE, PROT_READ | PROT_EXEC, MAP_PRIVATE,
		    open(path, O_RDONLY | O_CLOEXEC), 0);
	REQUIRE(code != MAP_FAILED);
}

static unsigned int breakpoints(void)
{
	unsigned int count = 0, at;

	for (at = 0; at < LIBRARY_SIZE; at += SPACING)
		count += __atomic_load_n(&code[at], __ATOMIC_RELAXED) != NOP;
	return count;
}

/* Returns its descriptor, or what stands for one. It is the session's library 0. */
static int find_library(int fd, const char *name)
{
	struct hfk_found_library found;
	struct hfk_sought sought = { "" };

	snprintf(sought.prefix, sizeof(sought.prefix), "%s", name);
	memset(&found, 0xff, sizeof(found));
	REQUIRE(!ioctl(fd, HFK_IOC_SEEK_LIBRARY, &sought));
	REQUIRE(!ioctl(fd, HFK_IOC_NEXT_LIBRARY, &found) && !found.library);
	vet_result(HFK_IOC_NEXT_LIBRARY, &found);
	return found.fd;
}

static struct session start_prober(pid_t watched)
{
	struct session session = start_session(SOURCE(CALLS), SMALL_RING);

	REQUIRE(!ioctl(session.fd, HFK_IOC_WATCH, &watched));
	REQUIRE(!close(find_library(session.fd, LIBRARY)));
	return session;
}

static int probe_at(int fd, uint64_t offset)
{
	return ioctl(fd, HFK_IOC_PROBE, &(struct hfk_call_probe){ .offset = offset });
}

static void place_probes(int fd)
{
	unsigned int i;

	for (i = 0; i < PROBES; i++)
		REQUIRE(!probe_at(fd, (uint64_t)i * SPACING));
}

static __attribute__((noinline)) void traced_function(void)
{
	asm volatile("" ::: "memory");
}

void record_own_call(const struct session *session)
{
	Dl_info program;

	/* The linker gives its code the same offset in the file as in memory. */
	REQUIRE(dladdr(traced_function, &program));
	find_library(session->fd, program_invocation_short_name);
	REQUIRE(!probe_at(session->fd, (char *)traced_function - (char *)program.dli_fbase));
	traced_function();
}

static void refuse_requests(void)
{
	static const struct hfk_call_probe malformed[] = {
		{ .offset = LIBRARY_SIZE },
		{ .offset = UINT64_MAX },
		{ .flags = 1U << 31 },
		{ .addresses[1].argument = HFK_MAX_ARGUMENT + 1 },
		{ .values[HFK_CALL_VALUES - 1].flags = 0x80 },
	};
	struct session session = start_prober(getpid()), weak;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(malformed); i++)
		FAILS_WITH(ioctl(session.fd, HFK_IOC_PROBE, &malformed[i]), EINVAL);
	FAILS_WITH(ioctl(session.fd, HFK_IOC_PROBE, &(struct hfk_call_probe){ .library = 1 }),
		   ENOENT);
	limit_capabilities(~(1ULL << CAP_SYS_ADMIN));
	FAILS_WITH(probe_at(session.fd, 0), EPERM);
	weak = start_session(SOURCE(CALLS), SMALL_RING);
	watch_self(&weak);
	REQUIRE(find_library(weak.fd, LIBRARY) == -EPERM && !breakpoints());
	limit_capabilities(UINT64_MAX);
	close_session(&weak);
	close_session(&session);
}

static void give_no_descriptor_untold(void)
{
	struct session session = start_session(SOURCE(CALLS), SMALL_RING);
	int first_free = dup(0);

	close(first_free);
	watch_self(&session);
	REQUIRE(!ioctl(session.fd, HFK_IOC_SEEK_LIBRARY, &(struct hfk_sought){ LIBRARY }));
	FAILS_WITH(ioctl(session.fd, HFK_IOC_NEXT_LIBRARY, NULL), EFAULT);
	REQUIRE(dup(0) == first_free && !close(first_free));
	close_session(&session);
}

/* The second session has seen only the new contents, but would get the first one's instruction. */
static void refuse_stale_file(void)
{
	struct session first = start_prober(getpid()), second;

	REQUIRE(!probe_at(first.fd, 0) && breakpoints() == 1);
	write_library(2UL * LIBRARY_SIZE);
	FAILS_WITH(probe_at(first.fd, SPACING), ESTALE);
	second = start_prober(getpid());
	FAILS_WITH(probe_at(second.fd, 0), ESTALE);
	close_session(&first);
	REQUIRE(!breakpoints() && !probe_at(second.fd, 0) && breakpoints() == 1);
	close_session(&second);
}

static void probe_parent_and_stop(void)
{
	struct session session = start_prober(getppid());

	place_probes(session.fd);
	raise(SIGSTOP);
	finish(&session);
	pause();
}

/* On the reader's CPU and ahead of it, so that the signal comes between two removals. */
static void kill_reader_while_it_removes(void)
{
	pid_t reader = spawn(probe_parent_and_stop);
	unsigned int left = PROBES;
	int status = 0;

	REQUIRE(waitpid(reader, &status, WUNTRACED) == reader && breakpoints() == PROBES);
	REQUIRE(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }));
	kill(reader, SIGCONT);
	while (left == PROBES) {
		usleep(200);
		left = breakpoints();
	}
	kill_and_reap(reader);
	printf("measured: killed with %u of %d probes left\n", left, PROBES);
	REQUIRE(left && !breakpoints());
}

static void check_probes(void)
{
	map_library();
	refuse_requests();
	give_no_descriptor_untold();
	refuse_stale_file();
	kill_reader_while_it_removes();
}

/* The folder is on FUSE. */
static void check_fuse(void)
{
	map_library();
	FAILS_WITH(probe_at(start_prober(getpid()).fd, 0), EOPNOTSUPP);
	REQUIRE(!breakpoints());
}

static void open_gpu(void)
{
	open("/dev/dri/card0", O_RDWR);
}

/* Each comes to be watched with the library mapped, and so needs its probes spread. */
static void stream_processes(void)
{
	uint64_t end = now_ns() + LONGEST_STREAM_MS * MS;

	/* So that it interrupts the reader, whose CPU it shares, however fast that spreads. */
	REQUIRE(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }));
	signal(SIGCHLD, SIG_IGN);
	while (now_ns() < end) {
		spawn(open_gpu);
		sleep_ms(1 + now_ns() % 20);
	}
}

/* The reader gets back to its rings though there is more to spread, again and again. */
static void check_spreading(void)
{
	struct hfk_start start = { .abi = HFK_ABI_VERSION, .majors = { 226 } };
	struct pollfd pending = { .events = POLLIN };
	struct hfk_found_library found;
	unsigned int returns = 0;
	pid_t stream;

	map_library();
	run_on_cpu(0);
	/* Before the session, so that its children are not watched, and do not keep it open. */
	stream = spawn(stream_processes);
	pending.fd = open_device();
	start.sources = SOURCE(CALLS) | SOURCE(DEVICES);
	start.ring_size = 4 * MIB;
	REQUIRE(!ioctl(pending.fd, HFK_IOC_START, &start));
	REQUIRE(!ioctl(pending.fd, HFK_IOC_WATCH, &(int){ getpid() }));
	find_library(pending.fd, LIBRARY);
	place_probes(pending.fd);
	while (returns < 3) {
		REQUIRE(poll(&pending, 1, LONGEST_STREAM_MS) == 1);
		FAILS_WITH(ioctl(pending.fd, HFK_IOC_NEXT_LIBRARY, &found), EAGAIN);
		returns += poll(&pending, 1, 0);
	}
	/* This fails if the stream has ended by itself. */
	kill_and_reap(stream);
}

const struct check probe_checks[] = {
	{ "probes", check_probes },
	{ "fuse", check_fuse },
	{ "spreading", check_spreading },
	{ NULL, NULL },
};
