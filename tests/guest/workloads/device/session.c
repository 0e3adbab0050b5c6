// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "session.h"

int open_device(void)
{
	return open("/dev/hfk", O_RDWR | O_CLOEXEC);
}

void *map_part(int fd, size_t size, int protection, uint64_t offset)
{
	return mmap(NULL, size, protection, MAP_SHARED, fd, (off_t)offset);
}

static const char *map_twice(int fd, size_t size, uint64_t offset)
{
	char *data = mmap(NULL, 2 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *half;

	REQUIRE(data != MAP_FAILED);
	for (half = data; half < data + 2 * size; half += size)
		REQUIRE(mmap(half, size, PROT_READ, MAP_SHARED | MAP_FIXED, fd, offset) == half);
	return data;
}

void map_rings(struct session *session)
{
	const int fd = session->fd, page = getpagesize();
	struct ring *ring;

	for (ring = session->rings; ring < session->rings + CPUS; ring++) {
		ring->layout = (struct hfk_ring_layout){ .cpu = ring - session->rings };
		REQUIRE(!ioctl(fd, HFK_IOC_RING, &ring->layout));
		ring->tail = map_part(fd, page, PROT_READ | PROT_WRITE, ring->layout.tail_offset);
		ring->head = map_part(fd, page, PROT_READ, ring->layout.head_offset);
		REQUIRE(ring->tail != MAP_FAILED && ring->head != MAP_FAILED);
		ring->data = map_twice(fd, session->ring_size, ring->layout.data_offset);
	}
}

void unmap_rings(const struct session *session)
{
	const struct ring *ring;

	for (ring = session->rings; ring < session->rings + CPUS; ring++) {
		munmap(ring->tail, getpagesize());
		munmap((void *)ring->head, getpagesize());
		munmap((void *)ring->data, 2 * session->ring_size);
	}
}

int try_start(int fd, unsigned int sources, size_t ring_size)
{
	struct hfk_start start = { .abi = HFK_ABI_VERSION, .sources = sources };

	start.ring_size = ring_size;
	if (ioctl(fd, HFK_IOC_START, &start))
		return -1;
	/* Linux before 5.19 has no lock tracepoints. */
	if (sources & ~start.sources & SOURCE(MMAP_LOCK)) {
		struct hfk_source_status status = { .id = HFK_SOURCE_MMAP_LOCK };

		REQUIRE(!ioctl(fd, HFK_IOC_SOURCE, &status) && status.error == ENOENT);
		start.sources |= SOURCE(MMAP_LOCK);
	}
	REQUIRE((start.sources & sources) == sources && start.cpus == CPUS);
	return 0;
}

struct session start_session(unsigned int sources, size_t ring_size)
{
	struct session session = { .fd = open_device(), .ring_size = ring_size };

	REQUIRE(session.fd >= 0 && !try_start(session.fd, sources, ring_size));
	map_rings(&session);
	return session;
}

void watch_self(const struct session *session)
{
	REQUIRE(!ioctl(session->fd, HFK_IOC_WATCH, &(int){ getpid() }));
}

void close_session(const struct session *session)
{
	unmap_rings(session);
	close(session->fd);
}

static void read_ring(struct session *session, int cpu)
{
	const struct ring *ring = &session->rings[cpu];
	uint64_t tail = *ring->tail, head = __atomic_load_n(ring->head, __ATOMIC_ACQUIRE);

	REQUIRE(head - tail <= session->ring_size);
	while (tail != head) {
		const struct hfk_record *record = (void *)(ring->data + tail % session->ring_size);
		const struct hfk_record_lost *loss = (const void *)record;

		REQUIRE(record->size >= sizeof(*record) && record->size <= head - tail);
		vet_record(record);
		if (record->type == HFK_RECORD_LOST)
			session->lost += loss->count;
		else
			session->written++;
		if (record->type == HFK_RECORD_MISSED)
			session->missed += loss->count;
		session->of_type[record->type]++;
		if (session->visit)
			session->visit(record);
		tail += record->size;
	}
	__atomic_store_n(ring->tail, tail, __ATOMIC_RELEASE);
}

void read_rings(struct session *session)
{
	int cpu;

	for (cpu = 0; cpu < CPUS; cpu++)
		read_ring(session, cpu);
}

uint64_t drain(struct session *session)
{
	struct hfk_flush flush;

	REQUIRE(!ioctl(session->fd, HFK_IOC_FLUSH, &flush));
	read_rings(session);
	return flush.offered;
}

uint64_t finish(struct session *session)
{
	struct hfk_flush flush;
	uint64_t offered;

	REQUIRE(!ioctl(session->fd, HFK_IOC_STOP, &flush));
	/* Only then is there sure to be room to tell of a loss. */
	read_rings(session);
	offered = drain(session);
	REQUIRE(session->written + session->lost == offered);
	return offered;
}

unsigned int free_sessions(void)
{
	int fds[HFK_MAX_SESSIONS + 1];
	unsigned int count, i;

	for (count = 0; (fds[count] = open_device()) >= 0; count++)
		REQUIRE(count < HFK_MAX_SESSIONS);
	REQUIRE(errno == EBUSY);
	for (i = 0; i < count; i++)
		close(fds[i]);
	return count;
}
