// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: no_memory STEP...
 * Repeats each step of a session's start, while the kernel fails its first allocation or copy, then
 * its second, and so on until the step gets through untouched. That last round would also meet any
 * tracepoint handler that an earlier one left, since the kernel refuses a second registration.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "uapi/hfk.h"

#include "common/common.h"

#define DEBUGFS "/run/hfk/debugfs/"
#define RING_SIZE 8192
#define BIT(number) (1U << (number))

/* step.flags */
#define ALLOCATES 0x1 /* so at least one failure must come back as ENOMEM */
#define IN_WORKER 0x2

struct step {
	const char *name;
	void (*prepare)(int fd);
	int (*run)(int fd); /* returns an errno */
	unsigned int sources; /* of the session that it takes, if that has started */
	unsigned int flags;
};

static unsigned int wanted;
static struct hfk_ring_layout layout;
static int fail_nth, cgroup;

static int error_of(long result)
{
	return result < 0 ? errno : 0;
}

static int open_device(void)
{
	return open("/dev/hfk", O_RDWR | O_CLOEXEC);
}

static struct hfk_start request(unsigned int sources)
{
	return (struct hfk_start){ HFK_ABI_VERSION, .sources = sources, .ring_size = RING_SIZE };
}

static int start_session(unsigned int sources, unsigned int *attached)
{
	struct hfk_start start = request(sources);
	int fd = open_device();

	REQUIRE(fd >= 0 && !ioctl(fd, HFK_IOC_START, &start));
	REQUIRE((start.sources & sources) == sources);
	if (attached)
		*attached = start.sources;
	return fd;
}

static int try_open(int fd)
{
	fd = open_device();
	return fd < 0 ? errno : close(fd);
}

/* A source that is left out must say why. */
static int try_start(int fd)
{
	struct hfk_source_status status = { .id = __builtin_ctz(wanted) };
	struct hfk_start start = request(wanted);

	if (ioctl(fd, HFK_IOC_START, &start))
		return errno;
	if (start.sources & wanted)
		return 0;
	REQUIRE(!ioctl(fd, HFK_IOC_SOURCE, &status) && status.error);
	return status.error;
}

static int try_hooks(int fd)
{
	struct hfk_hook_status status = {};
	int err = try_start(fd);

	for (; !err && !ioctl(fd, HFK_IOC_HOOK, &status); status.index++)
		if (status.error == ENOMEM)
			err = ENOMEM;
	return err;
}

static int try_layout(int fd)
{
	return error_of(ioctl(fd, HFK_IOC_RING, &layout));
}

static void get_layout(int fd)
{
	REQUIRE(!try_layout(fd));
}

/* Far from all else, so that it takes new page tables. */
static int try_mmap(int fd)
{
	char *far = (char *)sbrk(0) - (1UL << 44);
	void *data = mmap(far, RING_SIZE, PROT_READ, MAP_SHARED, fd, (off_t)layout.data_offset);

	return data == MAP_FAILED ? errno : munmap(data, RING_SIZE);
}

static int try_watch(int fd)
{
	return error_of(ioctl(fd, HFK_IOC_WATCH, &(int){ getpid() }));
}

static int try_cgroup(int fd)
{
	return error_of(ioctl(fd, HFK_IOC_WATCH_CGROUP, &cgroup));
}

static int try_seek(int fd)
{
	return error_of(ioctl(fd, HFK_IOC_SEEK_LIBRARY, &(struct hfk_sought){ "no_memory" }));
}

static void seek_self(int fd)
{
	REQUIRE(!try_watch(fd) && !try_seek(fd));
}

static int try_next(int fd)
{
	struct hfk_found_library found;

	if (ioctl(fd, HFK_IOC_NEXT_LIBRARY, &found))
		return errno;
	return found.fd < 0 ? -found.fd : close(found.fd);
}

static void find_self(int fd)
{
	seek_self(fd);
	REQUIRE(!try_next(fd));
}

static __attribute__((noinline)) int probed(int fd)
{
	asm volatile("" : : "r"(fd));
	return 0;
}

static int try_probe(int fd)
{
	struct hfk_call_probe probe = {};
	Dl_info self;

	REQUIRE(dladdr(probed, &self));
	probe.offset = (char *)probed - (char *)self.dli_fbase;
	return error_of(ioctl(fd, HFK_IOC_PROBE, &probe));
}

static void probe_self(int fd)
{
	find_self(fd);
	REQUIRE(!try_probe(fd));
}

static int try_flush(int fd)
{
	return error_of(ioctl(fd, HFK_IOC_FLUSH, &(struct hfk_flush){}));
}

static void set(const char *path, unsigned int value)
{
	FILE *file = fopen(path, "we");

	REQUIRE(file && fprintf(file, "%u", value) > 0 && !fclose(file));
}

static char *read_text(const char *path, char *text, size_t size)
{
	FILE *file = fopen(path, "re");

	REQUIRE(file);
	text[fread(text, 1, size - 1, file)] = '\0';
	REQUIRE(feof(file) && !fclose(file));
	return text;
}

/* Returns whether there was an nth. */
static bool run_failing_own(const struct step *step, int fd, unsigned int nth, int *err)
{
	char text[16];
	bool failed;

	REQUIRE(pwrite(fail_nth, text, snprintf(text, sizeof(text), "%u", nth), 0) > 0);
	*err = step->run(fd);
	/* If one of these two is the nth itself, that leaves it off too. */
	failed = pread(fail_nth, text, sizeof(text), 0) > 0 && text[0] == '0';
	REQUIRE(pwrite(fail_nth, "0", 1, 0) > 0 || errno == EFAULT);
	return failed;
}

/* failslab counts from the boot, stops at its one failure, and fails at a multiple of the interval. */
static bool run_failing_workers(const struct step *step, int fd, unsigned int nth, int *err)
{
	static unsigned int counted;
	char text[32];

	counted += nth == 1 ? 0 : nth;
	set(DEBUGFS "failslab/interval", counted ?: 1);
	set(DEBUGFS "failslab/times", 1);
	set(DEBUGFS "failslab/probability", 100);
	*err = step->run(fd);
	set(DEBUGFS "failslab/probability", 0);
	return read_text(DEBUGFS "failslab/times", text, sizeof(text))[0] == '0';
}

struct attached {
	char kprobes[8192];
	char scheduler_users[16];
	unsigned char instruction;
};

static void look(struct attached *now)
{
	memset(now, 0, sizeof(*now));
	read_text(DEBUGFS "kprobes/list", now->kprobes, sizeof(now->kprobes));
	read_text("/sys/module/gpu_sched/refcnt", now->scheduler_users,
		  sizeof(now->scheduler_users));
	now->instruction = __atomic_load_n((unsigned char *)probed, __ATOMIC_RELAXED);
}

static void sweep(const struct step *step)
{
	unsigned int nth, refusals = 0;
	struct attached before, after;
	int fd, err = 0;
	bool failed = true;

	look(&before);
	for (nth = 1; failed; nth++) {
		fprintf(stderr, "%s %#x: %u\n", step->name, wanted, nth);
		fd = step->sources ? start_session(step->sources, NULL) : open_device();
		REQUIRE(fd >= 0);
		if (step->prepare)
			step->prepare(fd);
		if (step->flags & IN_WORKER)
			failed = run_failing_workers(step, fd, nth, &err);
		else
			failed = run_failing_own(step, fd, nth, &err);
		errno = err;
		REQUIRE(!err || (failed && (err == ENOMEM || err == EFAULT)));
		refusals += err == ENOMEM;
		close(fd);
		look(&after);
		REQUIRE(!memcmp(&before, &after, sizeof(before)));
	}
	REQUIRE(refusals || !(step->flags & ALLOCATES));
	printf("%s %#x %u %u\n", step->name, wanted, nth - 2, refusals);
}

/* Another session holds those @sources, so that each round attaches only what is under test. */
static void sweep_beside(const struct step *step, unsigned int sources)
{
	int holder = sources ? start_session(sources, NULL) : -1;

	sweep(step);
	if (sources)
		close(holder);
}

static void sweep_source(const struct step *step, unsigned int source)
{
	unsigned int attached;

	wanted = BIT(source);
	close(start_session(wanted, &attached));
	sweep_beside(step, attached & ~wanted);
}

static void sweep_each_source(const struct step *step)
{
	struct hfk_version version;
	int fd = open_device();
	unsigned int source;

	REQUIRE(!ioctl(fd, HFK_IOC_VERSION, &version) && !close(fd));
	for (source = HFK_SOURCE_TASKS + 1; source < version.sources; source++)
		sweep_source(step, source);
}

static void run_step(const char *name)
{
	static const struct step steps[] = {
		{ "open", NULL, try_open, 0, ALLOCATES },
		{ "start", NULL, try_start, 0, ALLOCATES },
		{ "sources", NULL, try_start, 0, ALLOCATES },
		{ "hooks", NULL, try_hooks, 0, ALLOCATES | IN_WORKER },
		{ "layout", NULL, try_layout, BIT(HFK_SOURCE_TASKS), 0 },
		{ "mmap", get_layout, try_mmap, BIT(HFK_SOURCE_TASKS), ALLOCATES },
		{ "watch", NULL, try_watch, BIT(HFK_SOURCE_CALLS), 0 },
		{ "cgroup", NULL, try_cgroup, BIT(HFK_SOURCE_CGROUPS), 0 },
		/* Its kvzalloc() gets over a single failure. */
		{ "seek", NULL, try_seek, BIT(HFK_SOURCE_CALLS), 0 },
		{ "next", seek_self, try_next, BIT(HFK_SOURCE_CALLS), 0 },
		/* The first probe also prepares for returns, once, and goes on without them. */
		{ "probe", find_self, try_probe, BIT(HFK_SOURCE_CALLS), 0 },
		{ "second-probe", probe_self, try_probe, BIT(HFK_SOURCE_CALLS), ALLOCATES },
		{ "call", probe_self, probed, BIT(HFK_SOURCE_CALLS), 0 },
		{ "flush", NULL, try_flush, BIT(HFK_SOURCE_TASKS), 0 },
	};
	const struct step *step = steps;

	for (; strcmp(step->name, name) != 0; step++)
		REQUIRE(step + 1 < steps + ARRAY_SIZE(steps));
	wanted = step->sources;
	if (!strcmp(name, "start"))
		sweep_source(step, HFK_SOURCE_TASKS);
	else if (!strcmp(name, "sources"))
		sweep_each_source(step);
	else if (step->flags & IN_WORKER)
		sweep_source(step, HFK_SOURCE_MODULES);
	else
		sweep_beside(step, step->sources);
}

int main(int argc, char **argv)
{
	int i;

	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC);
	cgroup = open("/sys/fs/cgroup", O_RDONLY | O_CLOEXEC);
	REQUIRE(argc > 1 && fail_nth >= 0 && cgroup >= 0);
	for (i = 1; i < argc; i++)
		run_step(argv[i]);
	/* No session's number is still taken. */
	for (i = 0; i < HFK_MAX_SESSIONS; i++)
		REQUIRE(open_device() >= 0);
	return 0;
}
