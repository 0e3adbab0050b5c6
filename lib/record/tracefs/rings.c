// SPDX-License-Identifier: LGPL-2.1
#include <errno.h>
#include <fcntl.h>
#include <kbuffer.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <tracefs.h>
#include <unistd.h>

#include "record/tracefs/rings.h"

struct ring {
	struct tracefs_instance *instance;
	u32 cpu;
	int fd;
	void *page;
	struct kbuffer *parser;
	const void *record; /* the next, or NULL once the page is used up */
	unsigned long long time; /* of that record */
	bool follows_gap;
	u64 lost; /* so far */
};

struct hfk_trace_rings {
	int poller;
	size_t page_size;
	struct ring *all;
	size_t count;
	size_t capacity;
	u64 limit;
	struct ring **due; /* the rings with records left in this pass, the earliest last */
	size_t due_count;
	bool was_taken; /* the caller has the earliest ring's record */
};

struct hfk_trace_rings *hfk_trace_rings_new(void)
{
	struct hfk_trace_rings *rings = hfk_zalloc(sizeof(*rings));

	if (!rings)
		return NULL;
	rings->page_size = sysconf(_SC_PAGESIZE);
	rings->poller = epoll_create1(EPOLL_CLOEXEC);
	if (rings->poller >= 0)
		return rings;
	hfk_fail("cannot wait for tracefs: %s; check ulimit -n", strerror(errno));
	free(rings);
	return NULL;
}

static int add_ring(struct hfk_trace_rings *rings, struct tracefs_instance *instance, u32 cpu,
		    const char *file)
{
	struct epoll_event readable = { .events = EPOLLIN };
	struct ring *ring;

	if (hfk_grow(&rings->all, &rings->capacity, rings->count, sizeof(*ring)))
		return -1;
	ring = &rings->all[rings->count++];
	*ring = (struct ring){
		.instance = instance,
		.cpu = cpu,
		.page = malloc(rings->page_size),
		.parser =
			kbuffer_alloc(KBUFFER_LSIZE_8, tep_is_bigendian() ? KBUFFER_ENDIAN_BIG :
									    KBUFFER_ENDIAN_LITTLE),
	};
	ring->fd = tracefs_instance_file_open(instance, file, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (ring->fd < 0)
		return hfk_fail("cannot open the ring of CPU %u in tracefs: %s; check ulimit -n",
				cpu, strerror(errno));
	/* A CPU that has never been online has no ring to poll yet. The timed reads serve it. */
	epoll_ctl(rings->poller, EPOLL_CTL_ADD, ring->fd, &readable);
	return ring->page && ring->parser ? 0 : hfk_out_of_memory();
}

int hfk_trace_rings_add(struct hfk_trace_rings *rings, struct tracefs_instance *instance)
{
	char file[64];
	u32 cpu;

	for (cpu = 0;; cpu++) {
		snprintf(file, sizeof(file), "per_cpu/cpu%u/trace_pipe_raw", cpu);
		if (!tracefs_file_exists(instance, file))
			break;
		if (add_ring(rings, instance, cpu, file))
			return -1;
	}
	free(rings->due);
	rings->due = hfk_zalloc((rings->count + 1) * sizeof(struct ring *));
	return rings->due ? 0 : -1;
}

int hfk_trace_rings_fd(const struct hfk_trace_rings *rings)
{
	return rings->poller;
}

/*
 * A page holds the count of lost events only if it had room to spare, so read the ring's
 * statistics.
 */
static u64 count_new_losses(struct ring *ring)
{
	static const char key[] = "\noverrun:";
	u64 before = ring->lost;
	char file[64], *stats;
	const char *line;

	snprintf(file, sizeof(file), "per_cpu/cpu%u/stats", ring->cpu);
	stats = tracefs_instance_file_read(ring->instance, file, NULL);
	line = stats ? strstr(stats, key) : NULL;
	ring->lost = line ? strtoull(line + strlen(key), NULL, 10) : before + 1;
	free(stats);
	return sub_sat(ring->lost, before);
}

static int refill(const struct hfk_trace_rings *rings, struct ring *ring)
{
	while (!ring->record) {
		ssize_t length = read(ring->fd, ring->page, rings->page_size);

		if (!length || (length < 0 && (errno == EAGAIN || errno == ENODEV)))
			return 0;
		if (length < 0 && errno == EINTR)
			continue;
		if (length < 0 || kbuffer_load_subbuffer(ring->parser, ring->page))
			return hfk_fail("cannot read the ring of CPU %u in tracefs: %s; use hfkmod",
					ring->cpu, strerror(errno));
		ring->follows_gap |= kbuffer_missed_events(ring->parser) != 0;
		ring->record = kbuffer_read_event(ring->parser, &ring->time);
	}
	return 0;
}

static u64 rank(const struct ring *ring)
{
	return ring->follows_gap ? 0 : ring->time;
}

/*
 * Insertion beats a heap: few rings are busy at once, and the one just read is often first again.
 */
static int queue(struct hfk_trace_rings *rings, struct ring *ring)
{
	size_t place;

	if (refill(rings, ring))
		return -1;
	if (!ring->record || rank(ring) >= rings->limit)
		return 0;
	for (place = rings->due_count++; place && rank(rings->due[place - 1]) < rank(ring); place--)
		rings->due[place] = rings->due[place - 1];
	rings->due[place] = ring;
	return 0;
}

static int step(struct hfk_trace_rings *rings)
{
	struct ring *ring;

	if (!rings->was_taken)
		return 0;
	rings->was_taken = false;
	ring = rings->due[--rings->due_count];
	if (ring->follows_gap)
		ring->follows_gap = false;
	else
		ring->record = kbuffer_next_event(ring->parser, &ring->time);
	return queue(rings, ring);
}

int hfk_trace_rings_begin(struct hfk_trace_rings *rings, u64 time)
{
	size_t i;

	if (step(rings))
		return -1;
	rings->limit = time;
	rings->due_count = 0;
	for (i = 0; i < rings->count; i++)
		if (queue(rings, &rings->all[i]))
			return -1;
	return 0;
}

int hfk_trace_rings_next(struct hfk_trace_rings *rings, struct hfk_raw_record *record)
{
	struct ring *ring;

	if (step(rings))
		return -1;
	if (!rings->due_count)
		return 0;
	ring = rings->due[rings->due_count - 1];
	rings->was_taken = true;
	*record = (struct hfk_raw_record){ .time = ring->time, .cpu = ring->cpu };
	if (ring->follows_gap) {
		record->lost = count_new_losses(ring);
	} else {
		record->data = ring->record;
		record->size = kbuffer_event_size(ring->parser);
	}
	return 1;
}

void hfk_trace_rings_free(struct hfk_trace_rings *rings)
{
	if (!rings)
		return;
	close(rings->poller);
	while (rings->count) {
		const struct ring *ring = &rings->all[--rings->count];

		if (ring->fd >= 0)
			close(ring->fd);
		if (ring->parser)
			kbuffer_free(ring->parser);
		free(ring->page);
	}
	free(rings->all);
	free(rings->due);
	free(rings);
}
