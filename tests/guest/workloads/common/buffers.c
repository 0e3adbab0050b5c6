// SPDX-License-Identifier: GPL-2.0
/* A buffer for each cause of paging. */
#include <errno.h>
#include <fcntl.h>
#include <libdrm/drm.h>
#include <linux/userfaultfd.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

#define DEFAULT_FILE DISK "/weights.bin"
/*
 * Newer kernels cache a write as one folio. One that is larger than the limit on dirty pages is
 * cleaned before each fault on it returns, and so can never be written to.
 */
#define FILE_PIECE (64 << 10)

static struct buffer map(void *at, size_t size, int protection, int flags, int fd, off_t offset)
{
	char *bytes = mmap(at, size, protection, flags, fd, offset);

	REQUIRE(bytes != MAP_FAILED);
	return (struct buffer){ .bytes = bytes, .size = size };
}

struct buffer map_anonymous(size_t size)
{
	const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
	char *around = map(NULL, size + 2 * HUGE_PAGE, PROT_NONE, flags, -1, 0).bytes;
	struct buffer buffer = map(around + HUGE_PAGE - (uintptr_t)around % HUGE_PAGE, size,
				   PROT_READ | PROT_WRITE, flags | MAP_FIXED, -1, 0);

	REQUIRE(!madvise(buffer.bytes, size, MADV_NOHUGEPAGE));
	return buffer;
}

void touch(const struct buffer *buffer)
{
	size_t page = getpagesize(), at;

	for (at = 0; at < buffer->size; at += page) {
		if (buffer->write)
			__atomic_store_n(&buffer->bytes[at], 1, __ATOMIC_RELAXED);
		else
			(void)__atomic_load_n(&buffer->bytes[at], __ATOMIC_RELAXED);
	}
}

void populate(const struct buffer *buffer)
{
	int advice = buffer->write ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;

	/* Linux knows that advice from 5.14. */
	if (madvise(buffer->bytes, buffer->size, advice))
		REQUIRE(errno == EINVAL && !mlock(buffer->bytes, buffer->size));
}

static struct buffer filled(struct buffer buffer)
{
	memset(buffer.bytes, 0x5a, buffer.size);
	return buffer;
}

/* Maps again what is still in the swap cache, and returns how many pages that was. */
static size_t map_cached_pages(const struct buffer *buffer)
{
	size_t page = getpagesize(), pages = buffer->size / page, cached = 0, i;
	unsigned char *resident = calloc(pages, 1);

	REQUIRE(resident && !mincore(buffer->bytes, buffer->size, resident));
	for (i = 0; resident && i < pages; i++) {
		if (resident[i] & 1) {
			touch(&(struct buffer){ .bytes = buffer->bytes + i * page, .size = page });
			cached++;
		}
	}
	free(resident);
	return cached;
}

/* From each CPU in turn, since it misses the pages that another CPU has yet to put on a list. */
static void page_out(const struct buffer *buffer)
{
	cpu_set_t allowed;
	int cpu;

	REQUIRE(!sched_getaffinity(0, sizeof(allowed), &allowed));
	for (cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &allowed))
			continue;
		run_on_cpu(cpu);
		REQUIRE(!madvise(buffer->bytes, buffer->size, MADV_PAGEOUT));
	}
	REQUIRE(!sched_setaffinity(0, sizeof(allowed), &allowed));
	/* The writes end meanwhile, and the idle time parts this set-up from the job. */
	sleep_ms(20 + 5 * buffer->size / MIB);
}

/* Pages that had to be written stay cached. Once clean, paging them out again drops them. */
void swap_out(const struct buffer *buffer)
{
	size_t stragglers = buffer->size / getpagesize() / 50;
	int attempts = 30;

	do {
		REQUIRE(attempts--);
		page_out(buffer);
	} while (map_cached_pages(buffer) > stragglers);
	sleep_ms(20);
}

static struct buffer warm(size_t size)
{
	return filled(map_anonymous(size));
}

static struct buffer swapped(size_t size)
{
	struct buffer buffer = warm(size);

	swap_out(&buffer);
	return buffer;
}

static struct buffer in_swap_cache(size_t size)
{
	struct buffer buffer = warm(size);

	page_out(&buffer);
	return buffer;
}

/* For zram, which would store a page of one repeated byte without compressing it. */
static struct buffer compressed(size_t size)
{
	struct buffer buffer = map_anonymous(size);
	uint32_t state = 1;
	size_t at;

	for (at = 0; at < size; at++) {
		state = state * 69069 + 1;
		buffer.bytes[at] = (char)('a' + (state >> 30));
	}
	page_out(&buffer);
	return buffer;
}

static struct buffer swapped_shared(size_t size)
{
	struct buffer buffer =
		filled(map(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));

	/* It stays in the swap cache: reading shared memory back makes it dirty again. */
	page_out(&buffer);
	return buffer;
}

static struct buffer map_file(size_t size, bool cold, int protection, int flags)
{
	const char *path = getenv("WORKLOAD_FILE") ?: DEFAULT_FILE;
	int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	struct buffer contents = warm(FILE_PIECE), buffer;
	size_t at;

	for (at = 0; at < size; at += FILE_PIECE)
		REQUIRE(write(fd, contents.bytes, FILE_PIECE) == FILE_PIECE);
	REQUIRE(!ftruncate(fd, (off_t)size) && !fsync(fd));
	munmap(contents.bytes, FILE_PIECE);
	REQUIRE(!cold || !posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
	buffer = map(NULL, size, protection, flags, fd, 0);
	buffer.write = protection & PROT_WRITE;
	close(fd);
	return buffer;
}

static struct buffer cold_file(size_t size)
{
	return map_file(size, true, PROT_READ, MAP_PRIVATE);
}

static struct buffer cached_file(size_t size)
{
	return map_file(size, false, PROT_READ, MAP_PRIVATE);
}

static struct buffer private_file(size_t size)
{
	return map_file(size, false, PROT_READ | PROT_WRITE, MAP_PRIVATE);
}

static struct buffer shared_file(size_t size)
{
	return map_file(size, false, PROT_READ | PROT_WRITE, MAP_SHARED);
}

/* The end of a file that is already there, and cold. */
static struct buffer model(size_t size)
{
	int fd = open(getenv("WORKLOAD_FILE") ?: MODEL_FILE, O_RDONLY | O_CLOEXEC);
	struct buffer buffer;

	REQUIRE(fd >= 0 && !posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
	buffer = map(NULL, size, PROT_READ, MAP_PRIVATE, fd, lseek(fd, -(off_t)size, SEEK_END));
	close(fd);
	return buffer;
}

static struct buffer untouched(size_t size)
{
	struct buffer buffer = map_anonymous(size);

	buffer.write = true;
	return buffer;
}

static struct buffer huge(size_t size)
{
	struct buffer buffer = untouched(size);

	REQUIRE(!madvise(buffer.bytes, size, MADV_HUGEPAGE));
	return buffer;
}

static struct buffer huge_after_read(size_t size)
{
	struct buffer buffer = huge(size);

	touch(&(struct buffer){ .bytes = buffer.bytes, .size = size });
	return buffer;
}

static struct buffer forked(size_t size)
{
	struct buffer buffer = filled(untouched(size));
	pid_t child = fork();

	if (!child)
		_exit(0);
	REQUIRE(waitpid(child, NULL, 0) == child);
	return buffer;
}

static struct buffer device(size_t size)
{
	struct drm_mode_create_dumb create = { .width = 1024, .height = size / 4096, .bpp = 32 };
	struct drm_mode_map_dumb where = { 0 };
	int fd = open_drm("vgem", "card");

	REQUIRE(!ioctl(fd, DRM_IOCTL_MODE_CREATE_DUMB, &create));
	where.handle = create.handle;
	REQUIRE(!ioctl(fd, DRM_IOCTL_MODE_MAP_DUMB, &where));
	return map(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)where.offset);
}

size_t served_pages = 64;

/* Slowly, and with faults of its own, which must not be charged a second time. */
static void *serve_faults(void *descriptor)
{
	size_t page = getpagesize(), block = served_pages * page;
	int fd = *(int *)descriptor;
	struct uffd_msg message;

	while (read(fd, &message, sizeof(message)) == sizeof(message)) {
		struct buffer source = warm(block);
		struct uffdio_copy copy = {
			.dst = message.arg.pagefault.address / block * block,
			.src = (uintptr_t)source.bytes,
			.len = block,
		};

		spin_ms(10);
		REQUIRE(!ioctl(fd, UFFDIO_COPY, &copy));
	}
	return NULL;
}

static struct buffer served(size_t size)
{
	struct buffer buffer = map_anonymous(size);
	struct uffdio_register range = {
		.range = { (uintptr_t)buffer.bytes, size },
		.mode = UFFDIO_REGISTER_MODE_MISSING,
	};
	struct uffdio_api api = { .api = UFFD_API };
	static int fd;

	fd = (int)syscall(SYS_userfaultfd, O_CLOEXEC);
	REQUIRE(fd >= 0 && !ioctl(fd, UFFDIO_API, &api) && !ioctl(fd, UFFDIO_REGISTER, &range));
	start_small_thread(serve_faults, &fd);
	return buffer;
}

struct buffer make_buffer(const char *kind, size_t size)
{
	static const struct {
		const char *name;
		struct buffer (*make)(size_t size);
	} kinds[] = {
		{ "warm", warm },
		{ "swap", swapped },
		{ "swap-cache", in_swap_cache },
		{ "shared-swap", swapped_shared },
		{ "compressed", compressed },
		{ "model", model },
		{ "cold-file", cold_file },
		{ "cached-file", cached_file },
		{ "private-file", private_file },
		{ "untouched", untouched },
		{ "huge", huge },
		{ "huge-after-read", huge_after_read },
		{ "shared-file", shared_file },
		{ "forked", forked },
		{ "device", device },
		{ "served", served },
	};
	size_t i;

	for (i = 0; strcmp(kind, kinds[i].name) != 0; i++)
		REQUIRE(i + 1 < ARRAY_SIZE(kinds));
	return kinds[i].make(size);
}
