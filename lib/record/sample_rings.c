// SPDX-License-Identifier: LGPL-2.1
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "uapi/hfk_stacks.h"

#include "record/sample_rings.h"

/* By default a user may lock this much for each CPU. It holds a second at the highest rate. */
#define LARGEST_RING (512U << 10)
/* PERF_FORMAT_LOST, of Linux 6.0 */
#define FORMAT_LOST (1U << 4)

/* The records that the attributes below ask for. Each but a sample ends in its ids and time. */
union record {
	struct perf_event_header header;
	struct {
		struct perf_event_header header;
		u64 address;
		u32 pid, tid;
		u64 time;
		u64 count;
		u64 chain[2]; /* PERF_CONTEXT_USER, and the program's innermost frame */
	} sample;
	struct {
		struct perf_event_header header;
		u64 id, count;
		u32 pid, tid;
		u64 time;
	} lost;
	struct {
		struct perf_event_header header;
		u64 time;
	} throttle;
};

struct ring {
	int fd;
	u32 cpu;
	struct perf_event_mmap_page *page;
	u64 latest; /* the time of its last record */
	u64 lost; /* the sum of the ring's PERF_RECORD_LOST */
	u64 queued_lost;
};

struct hfk_sample_rings {
	u64 period_ns;
	size_t page_size;
	size_t ring_size;
	struct hfk_raw_sample *queue;
	size_t taken;
	size_t queued;
	size_t capacity;
	size_t count;
	struct ring all[];
};

static int open_event(u64 period_ns, int cpu)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attributes),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.config1 = HFK_SAMPLE_MARK,
		.sample_period = period_ns,
		.sample_type =
			PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN,
		.read_format = FORMAT_LOST,
		.exclude_idle = 1,
		.exclude_callchain_kernel = 1,
		.sample_max_stack = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	long fd = syscall(SYS_perf_event_open, &attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd >= 0 || errno != EINVAL)
		return (int)fd;
	attributes.read_format = 0;
	return (int)syscall(SYS_perf_event_open, &attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static int add_ring(struct hfk_sample_rings *rings, int cpu)
{
	struct ring ring = { .latest = hfk_clock_ns(CLOCK_MONOTONIC), .cpu = cpu };

	ring.fd = open_event(rings->period_ns, cpu);
	/* The CPU is offline. */
	if (ring.fd < 0 && errno == ENODEV)
		return 0;
	if (ring.fd < 0)
		return hfk_fail("cannot sample CPU %d through perf: %s; %s", cpu, strerror(errno),
				errno == EACCES || errno == EPERM ?
					"run under sudo, and lower kernel.perf_event_paranoid" :
				errno == EMFILE ? "check ulimit -n" :
						  "leave out --sample");
	ring.page = mmap(NULL, rings->page_size + rings->ring_size, PROT_READ | PROT_WRITE,
			 MAP_SHARED, ring.fd, 0);
	if (ring.page != MAP_FAILED) {
		rings->all[rings->count++] = ring;
		return 0;
	}
	hfk_fail("cannot map the samples of CPU %d: %s; raise kernel.perf_event_mlock_kb", cpu,
		 strerror(errno));
	close(ring.fd);
	return -1;
}

struct hfk_sample_rings *hfk_sample_rings_new(u64 period_ns, u64 ring_size)
{
	int cpus = (int)sysconf(_SC_NPROCESSORS_CONF), cpu;
	struct hfk_sample_rings *rings = hfk_zalloc(sizeof(*rings) + cpus * sizeof(struct ring));

	if (!rings)
		return NULL;
	rings->period_ns = period_ns;
	rings->page_size = sysconf(_SC_PAGESIZE);
	rings->ring_size = rings->page_size;
	while (rings->ring_size < min_u64(ring_size ?: LARGEST_RING, LARGEST_RING))
		rings->ring_size *= 2;
	for (cpu = 0; cpu < cpus; cpu++) {
		if (add_ring(rings, cpu)) {
			hfk_sample_rings_free(rings);
			return NULL;
		}
	}
	return rings;
}

static int queue(struct hfk_sample_rings *rings, struct hfk_raw_sample sample)
{
	if (hfk_grow(&rings->queue, &rings->capacity, rings->queued, sizeof(sample)))
		return -1;
	rings->queue[rings->queued++] = sample;
	return 0;
}

static int queue_gap(struct hfk_sample_rings *rings, struct ring *ring, u64 count, u64 until)
{
	struct hfk_raw_sample gap = {
		.time = ring->latest, .lost = count, .until = until, .cpu = ring->cpu
	};

	ring->latest = until;
	return count ? queue(rings, gap) : 0;
}

static int queue_loss(struct hfk_sample_rings *rings, struct ring *ring, u64 total, u64 until)
{
	u64 count = sub_sat(total, ring->queued_lost);

	ring->queued_lost += count;
	return queue_gap(rings, ring, count, until);
}

/*
 * A ring reports a loss only with its next sample, so ask. An older kernel has no count: assume 1.
 */
static int ask_for_loss(struct hfk_sample_rings *rings, struct ring *ring)
{
	struct {
		u64 value, lost;
	} counts;

	if (read(ring->fd, &counts, sizeof(counts)) != sizeof(counts))
		counts.lost = ring->queued_lost + 1;
	return queue_loss(rings, ring, counts.lost, hfk_clock_ns(CLOCK_MONOTONIC));
}

static int queue_sample(struct hfk_sample_rings *rings, struct ring *ring,
			const union record *record)
{
	struct hfk_raw_sample sample = {
		.time = record->sample.time,
		.tid = record->sample.tid,
		.cpu = ring->cpu,
	};

	ring->latest = sample.time;
	if ((record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER) {
		sample.user_address = record->sample.address;
	} else {
		sample.kernel_address = record->sample.address;
		sample.user_address = record->sample.chain[1];
	}
	return queue(rings, sample);
}

static int take_record(struct hfk_sample_rings *rings, struct ring *ring,
		       const union record *record)
{
	switch (record->header.type) {
	case PERF_RECORD_SAMPLE:
		return queue_sample(rings, ring, record);
	case PERF_RECORD_LOST:
		ring->lost += record->lost.count;
		return queue_loss(rings, ring, ring->lost, record->lost.time);
	case PERF_RECORD_THROTTLE:
		ring->latest = record->throttle.time;
		return 0;
	case PERF_RECORD_UNTHROTTLE:
		return queue_gap(rings, ring,
				 sub_sat(record->throttle.time, ring->latest) / rings->period_ns,
				 record->throttle.time);
	default:
		return 0;
	}
}

static union record record_at(const struct hfk_sample_rings *rings, const struct ring *ring,
			      u64 tail)
{
	const u8 *data = (const u8 *)ring->page + rings->page_size;
	size_t mask = rings->ring_size - 1, at;
	union record record;

	memset(&record, 0, sizeof(record));
	memcpy(&record.header, data + (tail & mask), sizeof(record.header));
	/* Word by word, since it may wrap around the end. */
	for (at = sizeof(u64); at < min_u64(record.header.size, sizeof(record)); at += sizeof(u64))
		memcpy((u8 *)&record + at, data + ((tail + at) & mask), sizeof(u64));
	return record;
}

static int empty_ring(struct hfk_sample_rings *rings, struct ring *ring)
{
	u64 head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	u64 tail = ring->page->data_tail;
	union record record;
	bool is_full = head - tail + 2 * sizeof(record) > rings->ring_size;

	for (; tail < head; tail += max_u64(record.header.size, sizeof(u64))) {
		record = record_at(rings, ring, tail);
		if (take_record(rings, ring, &record))
			return -1;
	}
	__atomic_store_n(&ring->page->data_tail, head, __ATOMIC_RELEASE);
	return is_full ? ask_for_loss(rings, ring) : 0;
}

static int compare_samples(const void *first, const void *second)
{
	const struct hfk_raw_sample *a = first, *b = second;

	return descending(b->time, a->time) ?: descending(b->lost, a->lost);
}

int hfk_sample_rings_collect(struct hfk_sample_rings *rings, bool stop)
{
	struct ring *ring;

	rings->queued -= rings->taken;
	if (rings->taken)
		memmove(rings->queue, rings->queue + rings->taken,
			rings->queued * sizeof(*rings->queue));
	rings->taken = 0;
	for (ring = rings->all; ring < rings->all + rings->count; ring++) {
		if (stop)
			ioctl(ring->fd, PERF_EVENT_IOC_DISABLE, 0);
		if (empty_ring(rings, ring))
			return -1;
	}
	if (rings->queued)
		qsort(rings->queue, rings->queued, sizeof(*rings->queue), compare_samples);
	return 0;
}

const struct hfk_raw_sample *hfk_sample_rings_next(struct hfk_sample_rings *rings, u64 time)
{
	if (rings->taken == rings->queued || rings->queue[rings->taken].time >= time)
		return NULL;
	return &rings->queue[rings->taken++];
}

void hfk_sample_rings_free(struct hfk_sample_rings *rings)
{
	if (!rings)
		return;
	while (rings->count) {
		const struct ring *ring = &rings->all[--rings->count];

		munmap(ring->page, rings->page_size + rings->ring_size);
		close(ring->fd);
	}
	free(rings->queue);
	free(rings);
}
