// SPDX-License-Identifier: GPL-2.0
/* Writers that interrupt each other. The counts to match are interrupter.ko's. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../../modules/stress/interrupter.h"
#include "checks.h"

#define TIMER_PERIOD_NS 500000
#define LOSS_SIZE sizeof(struct hfk_record_lost)
#define EVENT_SIZE sizeof(struct hfk_record_fence)

static int interrupter = -1;
static struct interrupter_counts counts;
static struct buffer page;
static struct {
	uint64_t events[INTERRUPTER_LEVELS], seqnos[INTERRUPTER_LEVELS];
	uint64_t faults;
} seen;

static void count_event(const struct hfk_record *record)
{
	const struct hfk_record_fence *fence = (const void *)record;
	uint64_t level;

	seen.faults += faults_in(record, &page);
	if (record->type != HFK_RECORD_FENCE_SIGNAL)
		return;
	level = fence->context - counts.context;
	REQUIRE(level < INTERRUPTER_LEVELS && record->size == EVENT_SIZE);
	level %= INTERRUPTER_LEVELS;
	REQUIRE(fence->seqno > seen.seqnos[level]);
	if (level == INTERRUPTER_TASK)
		REQUIRE((pid_t)record->tid == getpid());
	else
		REQUIRE(!record->tid && record->flags == HFK_CONTEXT_INTERRUPT);
	seen.seqnos[level] = fence->seqno;
	seen.events[level]++;
}

static struct session begin(unsigned int sources, size_t ring_size)
{
	struct session session = start_session(SOURCE(FENCES) | sources, ring_size);

	close(interrupter);
	interrupter = open("/dev/interrupter", O_RDWR | O_CLOEXEC);
	REQUIRE(!ioctl(interrupter, INTERRUPTER_COUNTS, &counts));
	memset(&seen, 0, sizeof(seen));
	session.visit = count_event;
	watch_self(&session);
	return session;
}

static uint64_t unread_events(void)
{
	uint64_t unread = 0;
	int level;

	REQUIRE(!ioctl(interrupter, INTERRUPTER_COUNTS, &counts));
	for (level = 0; level < INTERRUPTER_LEVELS; level++) {
		REQUIRE(seen.events[level] <= counts.fired[level]);
		unread += counts.fired[level] - seen.events[level];
	}
	return unread;
}

/* Each event that was fired has been read once, or counted as lost. */
static void settle(struct session *session)
{
	finish(session);
	REQUIRE(unread_events() == session->lost);
	close_session(session);
}

static void fire(unsigned long times)
{
	REQUIRE(!ioctl(interrupter, INTERRUPTER_FIRE, times));
}

static bool step(void)
{
	int interruptions = ioctl(interrupter, INTERRUPTER_STEP);

	REQUIRE(interruptions >= 0);
	return interruptions;
}

static void run_under_timers(unsigned int interrupts)
{
	struct session session = begin(SOURCE(PAGING), MIB);
	uint64_t faults = 0;

	REQUIRE(!ioctl(interrupter, INTERRUPTER_TIMERS, TIMER_PERIOD_NS));
	while (seen.events[INTERRUPTER_IRQ] < interrupts) {
		faults += refault(&page) + refault(&page);
		fire(1);
		read_rings(&session);
	}
	REQUIRE(!ioctl(interrupter, INTERRUPTER_TIMERS, 0));
	settle(&session);
	REQUIRE(!session.lost && seen.faults == faults && seen.events[INTERRUPTER_SOFTIRQ]);
}

/* The writer has a fault's record to close, and its task to name. */
static void step_with_room(void)
{
	struct session session = begin(SOURCE(PAGING), MIB);
	uint64_t faults = 0;

	do {
		/* The last writer to leave has published all, with no flush. */
		read_rings(&session);
		REQUIRE(!unread_events());
		drain(&session);
		faults += refault(&page);
	} while (step());
	settle(&session);
	REQUIRE(!session.lost && seen.faults == faults);
	printf("measured: %llu NMIs and %llu interrupts broke into a writer\n",
	       counts.in_hfkmod[INTERRUPTER_NMI], counts.in_hfkmod[INTERRUPTER_IRQ]);
	REQUIRE(counts.in_hfkmod[INTERRUPTER_NMI] > 100 && counts.in_hfkmod[INTERRUPTER_IRQ]);
}

/* The writer has a loss to report, and that much room. No flush makes it name its task. */
static void step_after_loss(struct session *session, size_t room)
{
	const struct ring *ring = &session->rings[0];
	bool more;

	REQUIRE(!ioctl(interrupter, INTERRUPTER_FORGET));
	do {
		uint64_t head;

		fire(session->ring_size / EVENT_SIZE);
		read_rings(session);
		head = *ring->head;
		*ring->tail = head - (session->ring_size - room);
		more = step();
		*ring->tail = head;
		read_rings(session);
	} while (more);
}

static void step_with_loss(void)
{
	struct session session = begin(0, getpagesize());

	step_after_loss(&session, session.ring_size);
	/* For one loss and one event, beside what is kept free: whoever comes first gets it. */
	step_after_loss(&session, 2 * LOSS_SIZE + EVENT_SIZE);
	settle(&session);
	REQUIRE(session.lost && counts.in_hfkmod[INTERRUPTER_NMI] > 100);
}

/* Takes the number of timer interrupts to sit through. */
static void check_nesting(void)
{
	/* It keeps the probes attached from one part to the next. */
	start_session(SOURCE(FENCES) | SOURCE(PAGING), getpagesize());
	page = map_anonymous(getpagesize());
	run_under_timers(argument_as_number());
	/* Elsewhere the interrupter has no NMIs. */
	if (!counts.fired[INTERRUPTER_NMI])
		return;
	step_with_room();
	step_with_loss();
}

const struct check nesting_checks[] = { { "nesting", check_nesting }, { NULL, NULL } };
