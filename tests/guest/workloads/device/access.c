// SPDX-License-Identifier: GPL-2.0
/* Who may open the device, what its mappings allow, what it may cost, and what it gives away. */
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/uio.h>
#include <unistd.h>

#include "checks.h"

#define NOBODY 65534
#define OWN_NODE "hfk-of-nobody"
#define WRITABLE (PROT_READ | PROT_WRITE)
#define CAPABILITY(name) (1ULL << CAP_##name)

static void require_refusal(void)
{
	FAILS_WITH(open("hfk", O_RDWR), EPERM);
	FAILS_WITH(open("hfk", O_RDONLY), EPERM);
	FAILS_WITH(open(OWN_NODE, O_RDWR), EPERM);
}

static void open_as_nobody(void)
{
	REQUIRE(!setresgid(NOBODY, NOBODY, NOBODY) && !setresuid(NOBODY, NOBODY, NOBODY));
	require_refusal();
}

/* It has every capability there, as the second unshare() shows. */
static void open_in_user_namespace(void)
{
	int devices = open(".", O_PATH);

	/* The guest runs in a chroot, from which no user namespace can be made. */
	REQUIRE(!setns(open("/proc/self/ns/mnt", O_RDONLY), CLONE_NEWNS) && !fchdir(devices));
	REQUIRE(!unshare(CLONE_NEWUSER) && !unshare(CLONE_NEWUTS));
	require_refusal();
}

static void check_opening(void)
{
	struct stat device;

	REQUIRE(!chdir("/dev"));
	REQUIRE(!stat("hfk", &device) && !mknod(OWN_NODE, S_IFCHR, device.st_rdev));
	REQUIRE(!chown(OWN_NODE, NOBODY, NOBODY) && !chmod(OWN_NODE, 0777));
	await_success(spawn(open_as_nobody));
	await_success(spawn(open_in_user_namespace));
	limit_capabilities(~(CAPABILITY(PERFMON) | CAPABILITY(SYS_ADMIN)));
	require_refusal();
	limit_capabilities(CAPABILITY(PERFMON));
	REQUIRE(open(OWN_NODE, O_RDWR) >= 0);
	limit_capabilities(CAPABILITY(SYS_ADMIN));
	REQUIRE(open_device() >= 0 && !unlink(OWN_NODE));
}

/* Only the three parts of a ring can be mapped, whole and shared, and only the tail to write. */
static bool may_map(const struct session *session, uint64_t offset, size_t size, int protection)
{
	const size_t page = getpagesize();
	const struct ring *ring;

	for (ring = session->rings; ring < session->rings + CPUS; ring++) {
		if (offset == ring->layout.tail_offset)
			return size == page && !(protection & PROT_EXEC);
		if (offset == ring->layout.head_offset)
			return size == page && protection == PROT_READ;
		if (offset == ring->layout.data_offset)
			return size == session->ring_size && protection == PROT_READ;
	}
	return false;
}

static void request_mappings(const struct session *session, uint64_t offset)
{
	static const int protections[] = { PROT_READ, PROT_WRITE, PROT_READ | PROT_EXEC };
	const size_t page = getpagesize(), whole = session->ring_size;
	const size_t sizes[] = { page, 2 * page, whole, whole + page, 1UL << 30 };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(sizes) * ARRAY_SIZE(protections); i++) {
		int protection = protections[i % ARRAY_SIZE(protections)];
		size_t size = sizes[i / ARRAY_SIZE(protections)];
		void *mapped = map_part(session->fd, size, protection, offset);

		REQUIRE((mapped != MAP_FAILED) == may_map(session, offset, size, protection));
		REQUIRE(mapped == MAP_FAILED || !munmap(mapped, size));
		REQUIRE(mmap(NULL, size, protection, MAP_PRIVATE, session->fd, offset) ==
			MAP_FAILED);
	}
}

/* The ways in which the kernel would write on a program's behalf. */
static void try_to_write(const void *part, size_t size)
{
	int memory = open("/proc/self/mem", O_RDWR), zeros = open("/dev/zero", O_RDONLY);
	struct iovec from = { &size, sizeof(size) }, to = { (void *)part, sizeof(size) };

	FAILS_WITH(mprotect((void *)part, size, WRITABLE), EACCES);
	FAILS_WITH(mprotect((void *)part, size, PROT_READ | PROT_EXEC), EACCES);
	FAILS_WITH(pwrite(memory, &size, sizeof(size), (off_t)part), EIO);
	/* With any error, since the debug kernel lacks the call. */
	REQUIRE(process_vm_writev(getpid(), &from, 1, &to, 1, 0) == -1);
	FAILS_WITH(read(zeros, (void *)part, sizeof(size)), EFAULT);
	REQUIRE(madvise((void *)part, size, MADV_REMOVE) == -1);
	FAILS_WITH(mremap((void *)part, size, 2 * size, MREMAP_MAYMOVE), EFAULT);
	close(memory);
	close(zeros);
}

static void check_mappings(void)
{
	const size_t page = getpagesize();
	struct session session;
	const struct ring *ring = &session.rings[0];
	uint64_t offset;
	void *tail;

	use_gpus();
	session = start_session(SOURCE(FENCES), SMALL_RING);
	run_jobs(10);
	FAILS_WITH(map_part(session.fd, SMALL_RING, WRITABLE, ring->layout.data_offset), EPERM);
	FAILS_WITH(map_part(session.fd, page, WRITABLE, ring->layout.head_offset), EPERM);
	FAILS_WITH(map_part(session.fd, SMALL_RING, WRITABLE, ring->layout.tail_offset), EINVAL);
	for (offset = 0; offset < (CPUS + 1) * (SMALL_RING + 2 * page); offset += page)
		request_mappings(&session, offset);
	/* Those that would name a part if they were cut to 32 bits, as bytes or as pages. */
	request_mappings(&session, 1ULL << 32);
	request_mappings(&session, page << 32);
	request_mappings(&session, (page << 32) * (SMALL_RING / page + 2));
	request_mappings(&session, -page);

	try_to_write(ring->head, page);
	try_to_write(ring->data, SMALL_RING);
	tail = map_part(session.fd, page, WRITABLE, ring->layout.tail_offset);
	FAILS_WITH(mremap(tail, page, 2 * page, MREMAP_MAYMOVE), EFAULT);
	REQUIRE(remap_file_pages(tail, page, 0, ring->layout.head_offset / page, 0) == -1);
	finish(&session);
	REQUIRE(fence_events(&session) == 10UL * EVENTS_PER_JOB);
}

static uint64_t draw_tail(const struct session *session, const struct ring *ring)
{
	static const uint64_t extremes[] = { 0, 1, INT64_MAX, 1ULL << 63, UINT32_MAX, UINT64_MAX };

	switch (draw() % 4) {
	case 0:
		return extremes[draw() % ARRAY_SIZE(extremes)];
	case 1:
		return draw();
	case 2:
		return *ring->head - session->ring_size + draw() % 256 - 128;
	default:
		return *ring->head + draw() % 256 - 128;
	}
}

/* Takes the number of tails to try, while every source writes. */
static void check_tails(void)
{
	unsigned int tries = argument_as_number(), i;
	uint64_t heads[CPUS] = { 0 };
	struct hfk_flush flush;
	struct session session;
	int cpu;

	use_gpus();
	session = start_session(HELD_SOURCES, 2 * SMALL_RING);
	watch_self(&session);
	start_witnessed_load(LOAD_ON_VGEM, 0);
	for (i = 0; i < tries; i++) {
		for (cpu = 0; cpu < CPUS; cpu++) {
			const struct ring *ring = &session.rings[cpu];

			*ring->tail = draw_tail(&session, ring);
			REQUIRE(*ring->head >= heads[cpu] && *ring->head % HFK_RECORD_ALIGN == 0);
			heads[cpu] = *ring->head;
		}
		run_job();
		if (i % 16 == 0)
			REQUIRE(!ioctl(session.fd, HFK_IOC_FLUSH, &flush));
	}
	stop_witnessed_load();

	/* The session goes on once the tail makes sense again. */
	for (cpu = 0; cpu < CPUS; cpu++)
		*session.rings[cpu].tail = *session.rings[cpu].head;
	drain(&session);
	memset(session.of_type, 0, sizeof(session.of_type));
	run_jobs(10);
	drain(&session);
	REQUIRE(session.of_type[HFK_RECORD_FENCE_SIGNAL] == 10);
}

static uint64_t charged_bytes(void)
{
	char path[256], text[32] = "";
	int fd;

	snprintf(path, sizeof(path), "%s/memory.current", argument);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	REQUIRE(read(fd, text, sizeof(text) - 1) > 0);
	close(fd);
	return strtoull(text, NULL, 10);
}

/* Takes an empty cgroup whose memory.max is 16 MiB. */
static void check_charge(void)
{
	const size_t ring_size = 4 * MIB, rings = CPUS * ring_size;
	char path[256];
	int fd;

	snprintf(path, sizeof(path), "%s/cgroup.procs", argument);
	write_file(path, "0");
	fd = open_device();
	REQUIRE(charged_bytes() < rings / 2);
	FAILS_WITH(try_start(fd, 0, 2 * HFK_MAX_RING_SIZE), EINVAL);
	FAILS_WITH(try_start(fd, 0, 4 * ring_size), ENOMEM);
	AWAIT(charged_bytes() < rings / 2);
	REQUIRE(!try_start(fd, 0, ring_size) && charged_bytes() >= rings);
	close(fd);
	AWAIT(charged_bytes() < rings / 2);
}

/* The rings of one session fit in a quarter of the memory, and those of two do not. */
static void check_share(void)
{
	int first = open_device(), second = open_device();
	size_t ring_size = HFK_MAX_RING_SIZE;
	struct sysinfo machine;

	REQUIRE(!sysinfo(&machine));
	for (; CPUS * ring_size > machine.totalram * machine.mem_unit / 4; ring_size /= 2)
		FAILS_WITH(try_start(first, 0, ring_size), E2BIG);
	REQUIRE(!try_start(first, 0, ring_size));
	FAILS_WITH(try_start(second, 0, ring_size), E2BIG);
	close(first);
	REQUIRE(!try_start(second, 0, ring_size));
}

/* With the output's bytes all set beforehand. False past the last. */
static bool ask(int fd, unsigned long command, uint32_t index)
{
	uint64_t result[64];

	memset(result, 0xff, sizeof(result));
	memcpy(result, &index, sizeof(index));
	if (ioctl(fd, command, result)) {
		REQUIRE(errno == ENOENT && index);
		return false;
	}
	vet_result(command, result);
	return true;
}

static uint64_t address_of_kernel_text(void)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	char line[1024] = "";

	REQUIRE(symbols);
	while (!strstr(line, " T "))
		REQUIRE(fgets(line, sizeof(line), symbols));
	fclose(symbols);
	return strtoull(line, NULL, 16);
}

/* Takes a command, whose records are vetted as any are. Prints the types that came. */
static void check_leaks(void)
{
	struct session session = start_session(HELD_SOURCES, 16 * MIB);
	uint32_t i;

	REQUIRE(is_kernel_address(address_of_kernel_text()));
	REQUIRE(ask(session.fd, HFK_IOC_VERSION, 0) && ask(session.fd, HFK_IOC_FLUSH, 0));
	for (i = 0; ask(session.fd, HFK_IOC_SOURCE, i); i++)
		continue;
	for (i = 0; ask(session.fd, HFK_IOC_HOOK, i); i++)
		continue;
	watch_self(&session);
	run_command(argument);
	record_own_call(&session);
	finish(&session);
	printf("types:");
	for (i = 0; i < ARRAY_SIZE(session.of_type); i++)
		if (session.of_type[i])
			printf(" %u", i);
	printf("\nmeasured: %lu records\n", (unsigned long)session.written);
}

const struct check access_checks[] = {
	{ "opening", check_opening },
	{ "mappings", check_mappings },
	{ "tails", check_tails },
	{ "charge", check_charge },
	{ "share", check_share },
	{ "leaks", check_leaks },
	{ NULL, NULL },
};
