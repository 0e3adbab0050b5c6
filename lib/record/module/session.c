// SPDX-License-Identifier: LGPL-2.1
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shared/sources.h"

#include "base/text.h"
#include "record/host.h"
#include "record/module/session.h"

static int explain_open(int error)
{
	if (error == EPERM || error == EACCES)
		return hfk_fail("no permission to open %s; run under sudo, or with CAP_PERFMON",
				HFK_DEVICE_PATH);
	if (error == EBUSY)
		return hfk_fail("hfkmod already has %d sessions, its limit; end another recording",
				HFK_MAX_SESSIONS);
	if (error == ENOENT && !access("/sys/module/hfkmod", F_OK))
		return hfk_fail(
			"hfkmod is loaded, but %s is missing; in a container, pass the device in",
			HFK_DEVICE_PATH);
	if (error == ENOENT || error == ENODEV || error == ENXIO)
		return hfk_fail("the module hfkmod is not loaded; run 'sudo modprobe hfkmod'");
	return hfk_fail("cannot open %s: %s; check the kernel's log", HFK_DEVICE_PATH,
			strerror(error));
}

int hfk_session_open(struct hfk_session *session)
{
	*session = (struct hfk_session){ .fd = open(HFK_DEVICE_PATH, O_RDWR | O_CLOEXEC) };
	if (session->fd < 0)
		return explain_open(errno);
	if (ioctl(session->fd, HFK_IOC_VERSION, &session->version))
		return hfk_fail("%s is not hfkmod's device; remove it, and load hfkmod again",
				HFK_DEVICE_PATH);
	if (session->version.abi != HFK_ABI_VERSION)
		return hfk_fail(
			"hfkmod has interface %u, and this hfk needs %u; install both from one release",
			session->version.abi, HFK_ABI_VERSION);
	return 0;
}

/* Each ring is one range of addresses: the tail's page, the head's, and the data twice. */
static size_t range_size(size_t ring_size)
{
	return 2 * (sysconf(_SC_PAGESIZE) + ring_size);
}

static bool map_part(const struct hfk_session *session, const void *address, size_t size,
		     int protection, u64 offset)
{
	return mmap((void *)address, size, protection, MAP_SHARED | MAP_FIXED, session->fd,
		    (off_t)offset) != MAP_FAILED;
}

static bool map_ring(struct hfk_session *session, const struct hfk_ring_layout *layout)
{
	size_t page = sysconf(_SC_PAGESIZE), size = layout->size ?: session->ring_size;
	u8 *range = mmap(NULL, range_size(size), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct hfk_mapped_ring *ring = &session->rings[session->ring_count];

	if (range == MAP_FAILED)
		return false;
	session->ring_count++;
	ring->cpu = layout->cpu;
	ring->size = size;
	ring->tail = (u64 *)range;
	ring->head = (const u64 *)(range + page);
	ring->data = range + 2 * page;
	return map_part(session, ring->tail, page, PROT_READ | PROT_WRITE, layout->tail_offset) &&
	       map_part(session, ring->head, page, PROT_READ, layout->head_offset) &&
	       map_part(session, ring->data, size, PROT_READ, layout->data_offset) &&
	       map_part(session, ring->data + size, size, PROT_READ, layout->data_offset);
}

static int map_rings(struct hfk_session *session, u32 cpus)
{
	u32 cpu;

	session->rings = hfk_zalloc(cpus * sizeof(*session->rings));
	if (!session->rings)
		return -1;
	for (cpu = 0; cpu < cpus; cpu++) {
		struct hfk_ring_layout layout = { .cpu = cpu };
		bool failed = ioctl(session->fd, HFK_IOC_RING, &layout);

		if (failed && errno == ENXIO)
			continue;
		if (failed || !map_ring(session, &layout))
			return hfk_fail(
				"cannot map the ring of CPU %u: %s; try a smaller ring size", cpu,
				strerror(errno));
	}
	return 0;
}

/* An older hfkmod refuses the flag. */
static int start_session(const struct hfk_session *session, struct hfk_start *start)
{
	start->flags |= HFK_START_SMALL_OFFLINE;
	if (!ioctl(session->fd, HFK_IOC_START, start))
		return 0;
	start->flags &= ~HFK_START_SMALL_OFFLINE;
	return errno == EINVAL ? ioctl(session->fd, HFK_IOC_START, start) : -1;
}

int hfk_session_start(struct hfk_session *session, struct hfk_start *start, u64 ring_size)
{
	if (ring_size > HFK_MAX_RING_SIZE)
		return hfk_fail("a ring holds at most %s; choose a smaller ring size",
				hfk_format_size(HFK_MAX_RING_SIZE).s);
	session->ring_size = hfk_choose_ring_size(ring_size);
	start->abi = HFK_ABI_VERSION;
	start->ring_size = session->ring_size;
	start->sources |= HFK_DEFAULT_SOURCES;
	if (start->majors[0])
		start->sources |= 1U << HFK_SOURCE_DEVICES;
	session->lacks_kprobes = hfk_host_ftrace_is_off();
	if (session->lacks_kprobes)
		start->sources &= 1U << HFK_SOURCE_TASKS | 1U << HFK_SOURCE_SLEEPS |
				  1U << HFK_SOURCE_FENCES | 1U << HFK_SOURCE_CGROUPS;

	if (!start_session(session, start))
		return map_rings(session, start->cpus);
	if (errno == E2BIG || errno == ENOMEM)
		return hfk_fail("rings of %s per CPU %s; choose a smaller ring size",
				hfk_format_size(session->ring_size).s,
				errno == E2BIG ? "would take hfkmod past a quarter of the memory" :
						 "do not fit in the free memory");
	return hfk_fail("hfkmod cannot start a session: %s; check the kernel's log",
			strerror(errno));
}

int hfk_session_watch(const struct hfk_session *session, pid_t pid)
{
	if (!ioctl(session->fd, HFK_IOC_WATCH, &pid))
		return 0;
	return errno == ESRCH ? 1 : hfk_fail("cannot watch process %d: %s", pid, strerror(errno));
}

int hfk_session_watch_cgroup(const struct hfk_session *session, const char *path)
{
	int fd = hfk_open_cgroup(path);
	int error = fd < 0 || ioctl(session->fd, HFK_IOC_WATCH_CGROUP, &fd) ? errno : 0;

	if (fd >= 0)
		close(fd);
	if (error == ENOTTY)
		return hfk_fail("this hfkmod cannot watch a cgroup; upgrade it");
	return error ? hfk_fail_for_cgroup(path, error) : 0;
}

int hfk_session_flush(const struct hfk_session *session, bool stop, struct hfk_flush *flush)
{
	if (ioctl(session->fd, stop ? HFK_IOC_STOP : HFK_IOC_FLUSH, flush))
		return hfk_fail("cannot flush hfkmod's rings: %s", strerror(errno));
	return 0;
}

bool hfk_session_fires(const struct hfk_session *session)
{
	return !session->lacks_kprobes && (!ioctl(session->fd, HFK_IOC_CHECK) || errno != EIO);
}

int hfk_session_source(const struct hfk_session *session, u32 id, struct hfk_source_status *status)
{
	*status = (struct hfk_source_status){ .id = id };
	if (ioctl(session->fd, HFK_IOC_SOURCE, status))
		return hfk_fail("cannot ask hfkmod about its sources: %s", strerror(errno));
	return 0;
}

void hfk_session_close(struct hfk_session *session)
{
	while (session->ring_count) {
		const struct hfk_mapped_ring *ring = &session->rings[--session->ring_count];

		munmap(ring->tail, range_size(ring->size));
	}
	free(session->rings);
	if (session->fd >= 0)
		close(session->fd);
}

void hfk_describe_absence(const struct hfk_source_status *status, char *text, size_t size)
{
	if (status->failed_probe[0])
		snprintf(text, size, "cannot attach to %s: %s", status->failed_probe,
			 status->error == ENOENT ? "this kernel lacks it" :
						   strerror(status->error));
	else
		snprintf(text, size, "%s",
			 status->error == ENODEV ? "it needs another source that is absent" :
						   strerror(status->error));
}
