// SPDX-License-Identifier: GPL-2.0
#include <linux/hrtimer.h>
#include <linux/hw_breakpoint.h>
#include <linux/prandom.h>

#include "reader.h"

#define RING_SIZE (2 * PAGE_SIZE)
#define CPU 0 /* a ring is one CPU's */
#define MAX_WORDS 24
#define TYPE HFK_RECORD_MODULE

enum context {
	TASK,
	IRQ,
	NMI,
	CONTEXTS
};

/* Its tid is the context that wrote it, its time counts that context's, and both fix the words. */
struct sample {
	struct hfk_record header;
	u64 words[MAX_WORDS];
};

struct fixture {
	struct hfk_ring ring;
	wait_queue_head_t readers;
	struct sample samples[CONTEXTS];
	/* What the writers know. */
	u64 offered[CONTEXTS];
	u64 refused[CONTEXTS];
	/* What the reader has found. */
	u64 read[CONTEXTS];
	u64 next[CONTEXTS];
	u64 lost;
	struct hfk_record_lost last_loss;

	struct hrtimer timer;
	struct perf_event *watchpoint;
	unsigned int traps; /* a bit for each coming access, set if an NMI is to write there */
	bool writing; /* the task is */
	unsigned int nested[CONTEXTS];
	u64 head_before;
	bool published_early; /* by a nested writer */

	wait_queue_entry_t waiter;
	unsigned int wakes;
};

static u64 word_of(const struct hfk_record *header, size_t index)
{
	return (header->time * CONTEXTS + header->tid) << 8 | index;
}

static void compose(struct fixture *fixture, enum context context, size_t words)
{
	struct sample *sample = &fixture->samples[context];

	sample->header = (struct hfk_record){
		.size = offsetof(struct sample, words[words]),
		.type = TYPE,
		.tid = context,
		.time = fixture->offered[context]++,
	};
	while (words--)
		sample->words[words] = word_of(&sample->header, words);
}

static bool send(struct fixture *fixture, enum context context)
{
	bool written;

	preempt_disable();
	written = hfk_ring_write(&fixture->ring, &fixture->samples[context].header);
	preempt_enable();
	fixture->refused[context] += !written;
	return written;
}

static bool offer(struct fixture *fixture, enum context context, size_t words)
{
	compose(fixture, context, words);
	return send(fixture, context);
}

static void report_loss(struct fixture *fixture, u64 now)
{
	preempt_disable();
	hfk_ring_report_loss(&fixture->ring, now);
	preempt_enable();
}

/* Returns how many fitted. One more was refused. */
static unsigned int fill(struct kunit *test, size_t words)
{
	unsigned int count = 0;

	while (offer(test->priv, TASK, words))
		KUNIT_ASSERT_LT(test, count++, RING_SIZE);
	return count;
}

/* Every record must be whole, and follow the earlier ones of its context. */
static bool read_one(struct kunit *test)
{
	struct fixture *fixture = test->priv;
	union {
		struct hfk_record header;
		struct hfk_record_lost lost;
		struct sample sample;
	} record;
	size_t i;

	if (!take_record(test, &fixture->ring, &record, sizeof(record)))
		return false;
	if (record.header.type == HFK_RECORD_LOST) {
		fixture->lost += record.lost.count;
		fixture->last_loss = record.lost;
		return true;
	}
	KUNIT_ASSERT_EQ(test, record.header.type, TYPE);
	KUNIT_ASSERT_LT(test, record.header.tid, CONTEXTS);
	KUNIT_ASSERT_LE(test, record.header.size, sizeof(record.sample));
	KUNIT_ASSERT_GE(test, record.header.time, fixture->next[record.header.tid]);
	for (i = 0; offsetof(struct sample, words[i]) < record.header.size; i++)
		KUNIT_ASSERT_EQ(test, record.sample.words[i], word_of(&record.header, i));
	fixture->next[record.header.tid] = record.header.time + 1;
	fixture->read[record.header.tid]++;
	return true;
}

static void read_all(struct kunit *test)
{
	while (read_one(test))
		;
}

/* written + lost = offered, by the writers' own counts. */
static void expect_balance(struct kunit *test)
{
	struct fixture *fixture = test->priv;
	u64 refused = 0, offered = 0;
	enum context context;

	read_all(test);
	report_loss(fixture, 0);
	read_all(test);
	for (context = TASK; context < CONTEXTS; context++) {
		KUNIT_EXPECT_EQ(test, fixture->read[context] + fixture->refused[context],
				fixture->offered[context]);
		refused += fixture->refused[context];
		offered += fixture->offered[context];
	}
	KUNIT_EXPECT_EQ(test, fixture->lost, refused);
	KUNIT_EXPECT_EQ(test, local_read(&fixture->ring.offered), offered);
}

static void records_wrap_whole(struct kunit *test)
{
	struct fixture *fixture = test->priv;
	unsigned int i, straddlers = 0;

	for (i = 0; *ring_head(&fixture->ring) < 6 * RING_SIZE; i++) {
		u64 begin = *ring_head(&fixture->ring);

		KUNIT_ASSERT_TRUE(test, offer(fixture, TASK, i % MAX_WORDS));
		straddlers += begin / RING_SIZE != (*ring_head(&fixture->ring) - 1) / RING_SIZE;
		KUNIT_ASSERT_TRUE(test, read_one(test));
	}
	KUNIT_EXPECT_GE(test, straddlers, 3);
	expect_balance(test);
}

static void full_ring_keeps_the_oldest(struct kunit *test)
{
	const size_t words = 6, size = offsetof(struct sample, words[words]);
	struct fixture *fixture = test->priv;
	unsigned int fitted = fill(test, words);

	KUNIT_EXPECT_GE(test, fitted, RING_SIZE / size - 1);
	KUNIT_EXPECT_FALSE(test, offer(fixture, TASK, words));
	read_all(test);
	KUNIT_EXPECT_EQ(test, fixture->read[TASK], fitted);
	KUNIT_EXPECT_EQ(test, fixture->next[TASK], fitted);
	expect_balance(test);
}

static void loss_precedes_the_next_record(struct kunit *test)
{
	struct fixture *fixture = test->priv;
	unsigned int fitted = fill(test, 4);

	offer(fixture, TASK, 4);
	offer(fixture, TASK, 4);
	read_all(test);
	KUNIT_ASSERT_TRUE(test, offer(fixture, TASK, 4));
	KUNIT_ASSERT_TRUE(test, read_one(test));
	KUNIT_EXPECT_EQ(test, fixture->lost, 3);
	KUNIT_EXPECT_EQ(test, fixture->last_loss.header.time, fitted);
	KUNIT_EXPECT_EQ(test, fixture->last_loss.until, fitted + 3);
	expect_balance(test);
}

static void full_ring_can_report_loss(struct kunit *test)
{
	struct fixture *fixture = test->priv;

	fill(test, 0);
	report_loss(fixture, 12345);
	read_all(test);
	KUNIT_EXPECT_EQ(test, fixture->lost, 1);
	KUNIT_EXPECT_EQ(test, fixture->last_loss.until, 12345);
	report_loss(fixture, 12346);
	KUNIT_EXPECT_FALSE(test, read_one(test));
}

static void written_plus_lost_is_offered(struct kunit *test)
{
	struct fixture *fixture = test->priv;
	struct rnd_state random;
	unsigned int round, i;

	prandom_seed_state(&random, 1);
	for (round = 0; round < 60; round++) {
		for (i = prandom_u32_state(&random) % 100; i; i--)
			offer(fixture, TASK, prandom_u32_state(&random) % MAX_WORDS);
		if (prandom_u32_state(&random) % 3 == 0)
			report_loss(fixture, round);
		for (i = prandom_u32_state(&random) % 60; i; i--)
			read_one(test);
	}
	KUNIT_EXPECT_GT(test, fixture->refused[TASK], 100);
	KUNIT_EXPECT_GT(test, fixture->read[TASK], 100);
	expect_balance(test);
}

/* A record is refused, or lands at the head. KASAN sees any other write. */
static void any_tail_is_harmless(struct kunit *test)
{
	static const u64 ahead[] = {
		1,
		8,
		RING_SIZE,
		S64_MAX,
		S64_MIN,
		U32_MAX + 1ULL,
		-RING_SIZE - 1,
		-RING_SIZE,
		-RING_SIZE + 1,
		-RING_SIZE + 71,
		-RING_SIZE / 2 - 3,
		-1,
	};
	struct fixture *fixture = test->priv;
	u64 *tail = ring_tail(&fixture->ring);
	unsigned int i, j;

	for (i = 0; i < 2 * ARRAY_SIZE(ahead); i++) {
		u64 head = *ring_head(&fixture->ring);

		*tail = ahead[i / 2] + (i % 2 ? head : 0);
		for (j = 0; j < 60; j++)
			offer(fixture, TASK, MAX_WORDS);
		report_loss(fixture, 0);
		KUNIT_ASSERT_LE(test, *ring_head(&fixture->ring) - head, RING_SIZE);
		*tail = head;
		expect_balance(test);
		KUNIT_EXPECT_TRUE(test, offer(fixture, TASK, 1));
		read_all(test);
	}
}

static int count_wake(wait_queue_entry_t *waiter, unsigned int mode, int flags, void *key)
{
	container_of(waiter, struct fixture, waiter)->wakes++;
	return 0;
}

static void reader_is_woken_at_a_quarter(struct kunit *test)
{
	const size_t words = 6, size = offsetof(struct sample, words[words]);
	struct fixture *fixture = test->priv;
	unsigned int i;

	init_waitqueue_func_entry(&fixture->waiter, count_wake);
	add_wait_queue(&fixture->readers, &fixture->waiter);
	for (i = 1; i < RING_SIZE / 4 / size; i++)
		offer(fixture, TASK, words);
	irq_work_sync(&fixture->ring.wake_work);
	KUNIT_EXPECT_EQ(test, fixture->wakes, 0);
	KUNIT_EXPECT_FALSE(test, hfk_ring_above_watermark(&fixture->ring));
	offer(fixture, TASK, words);
	irq_work_sync(&fixture->ring.wake_work);
	KUNIT_EXPECT_EQ(test, fixture->wakes, 1);
	KUNIT_EXPECT_TRUE(test, hfk_ring_above_watermark(&fixture->ring));
	read_all(test);
	KUNIT_EXPECT_FALSE(test, hfk_ring_above_watermark(&fixture->ring));
}

/* The kernel takes its own watchpoints as NMIs, and they strike at an exact instruction. */
static void on_trap(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	struct fixture *fixture = event->overflow_handler_context;
	bool strikes = fixture->traps & 1;

	if (!READ_ONCE(fixture->writing))
		return;
	fixture->traps >>= 1;
	if (!strikes)
		return;
	fixture->nested[NMI] += !!in_nmi();
	offer(fixture, NMI, fixture->offered[NMI] % 5);
	fixture->published_early |= *ring_head(&fixture->ring) != fixture->head_before;
}

static void trap_at(struct kunit *test, const void *word, int access)
{
	struct fixture *fixture = test->priv;
	struct perf_event_attr attributes;
	struct perf_event *watchpoint;

	hw_breakpoint_init(&attributes);
	attributes.bp_addr = (unsigned long)word;
	attributes.bp_len = HW_BREAKPOINT_LEN_8;
	attributes.bp_type = access;
	watchpoint = perf_event_create_kernel_counter(&attributes, CPU, NULL, on_trap, fixture);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, watchpoint);
	fixture->watchpoint = watchpoint;
}

static bool offer_with_traps(struct fixture *fixture, size_t words, unsigned int traps)
{
	bool written;

	compose(fixture, TASK, words);
	fixture->traps = traps;
	fixture->head_before = *ring_head(&fixture->ring);
	/* Interrupts that came while another task ran would otherwise count as nested. */
	preempt_disable();
	WRITE_ONCE(fixture->writing, true);
	written = send(fixture, TASK);
	WRITE_ONCE(fixture->writing, false);
	preempt_enable();
	return written;
}

/* All records must be there to read once the outer writer returns. */
static void expect_nesting_at(struct kunit *test, const void *word, int access,
			      unsigned int patterns)
{
	struct fixture *fixture = test->priv;
	unsigned int i;

	trap_at(test, word, access);
	for (i = 0; i < 128; i++) {
		KUNIT_ASSERT_TRUE(test, offer_with_traps(fixture, MAX_WORDS, i % patterns + 1));
		read_all(test);
		KUNIT_ASSERT_EQ(test, fixture->read[TASK], fixture->offered[TASK]);
		KUNIT_ASSERT_EQ(test, fixture->read[NMI], fixture->offered[NMI]);
	}
	KUNIT_EXPECT_GE(test, fixture->nested[NMI], 10);
	expect_balance(test);
}

static void nmi_while_looking_for_room(struct kunit *test)
{
	struct fixture *fixture = test->priv;

	expect_nesting_at(test, ring_tail(&fixture->ring), HW_BREAKPOINT_RW, 3);
}

static void nmi_while_moving_the_head(struct kunit *test)
{
	struct fixture *fixture = test->priv;

	expect_nesting_at(test, &fixture->ring.head, HW_BREAKPOINT_RW, 63);
}

static void nmi_while_copying(struct kunit *test)
{
	struct fixture *fixture = test->priv;

	expect_nesting_at(test, &fixture->samples[TASK].words[4], HW_BREAKPOINT_RW, 1);
	KUNIT_EXPECT_FALSE(test, fixture->published_early);
}

static void nmi_while_publishing(struct kunit *test)
{
	struct fixture *fixture = test->priv;

	expect_nesting_at(test, ring_head(&fixture->ring), HW_BREAKPOINT_W, 7);
}

static void nmi_while_reporting_loss(struct kunit *test)
{
	struct fixture *fixture = test->priv;
	unsigned int freed, i;

	trap_at(test, ring_tail(&fixture->ring), HW_BREAKPOINT_RW);
	/* With room for none, one, or both of the writers. */
	for (freed = 0; freed < 8; freed++) {
		fill(test, 2);
		for (i = 0; i < freed; i++)
			read_one(test);
		offer_with_traps(fixture, 2, 3);
		expect_balance(test);
	}
	KUNIT_EXPECT_GE(test, fixture->nested[NMI], 8);
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	struct fixture *fixture = container_of(timer, struct fixture, timer);

	fixture->nested[IRQ] += in_hardirq() && READ_ONCE(fixture->writing);
	offer(fixture, IRQ, fixture->offered[IRQ] % MAX_WORDS);
	hrtimer_forward_now(timer, 500 * NSEC_PER_USEC);
	return HRTIMER_RESTART;
}

#define WANTED_IRQS 100
#define WANTED_NMIS 50

/* None implies another: many interrupts may fall into one write, which allows only two NMIs. */
static bool has_nested_and_overflowed(const struct fixture *fixture)
{
	return READ_ONCE(fixture->nested[IRQ]) >= WANTED_IRQS &&
	       READ_ONCE(fixture->nested[NMI]) >= WANTED_NMIS && fixture->refused[TASK];
}

/* The NMIs strike in the interrupts' writes too, which makes three deep. */
static void irqs_and_nmis_at_random(struct kunit *test)
{
	unsigned long deadline = jiffies + 60 * HZ;
	struct fixture *fixture = test->priv;
	unsigned int i;

	trap_at(test, &fixture->samples[IRQ].words[0], HW_BREAKPOINT_RW);
	hrtimer_start(&fixture->timer, 0, HRTIMER_MODE_REL_PINNED_HARD);
	for (i = 1; !has_nested_and_overflowed(fixture) && time_before(jiffies, deadline); i++) {
		offer_with_traps(fixture, i % MAX_WORDS, 3);
		if (i % 100 == 0)
			read_all(test);
	}
	hrtimer_cancel(&fixture->timer);
	KUNIT_EXPECT_GE(test, fixture->nested[IRQ], WANTED_IRQS);
	KUNIT_EXPECT_GE(test, fixture->nested[NMI], WANTED_NMIS);
	KUNIT_EXPECT_GT(test, fixture->refused[TASK], 0);
	expect_balance(test);
}

/* kmemleak does not follow pages. */
static void pages_start_clear_and_are_freed(struct kunit *test)
{
	struct page *pages[HFK_RING_DATA_PAGE + RING_SIZE / PAGE_SIZE];
	struct fixture *fixture = test->priv;
	struct hfk_ring ring = {};
	unsigned int i;

	KUNIT_ASSERT_EQ(test, hfk_ring_init(&ring, RING_SIZE, NUMA_NO_NODE, &fixture->readers), 0);
	for (i = 0; i < ARRAY_SIZE(pages); i++) {
		pages[i] = ring.pages[i];
		get_page(pages[i]);
		KUNIT_EXPECT_NULL(test, memchr_inv(page_address(pages[i]), 0, PAGE_SIZE));
	}
	hfk_ring_destroy(&ring);
	for (i = 0; i < ARRAY_SIZE(pages); i++) {
		KUNIT_EXPECT_EQ(test, page_ref_count(pages[i]), 1);
		put_page(pages[i]);
	}
}

static int set_up(struct kunit *test)
{
	struct fixture *fixture = kunit_kzalloc(test, sizeof(*fixture), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, fixture);
	test->priv = fixture;
	init_waitqueue_head(&fixture->readers);
	hrtimer_init(&fixture->timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	fixture->timer.function = on_timer;
	return set_cpus_allowed_ptr(current, cpumask_of(CPU)) ?:
		       hfk_ring_init(&fixture->ring, RING_SIZE, NUMA_NO_NODE, &fixture->readers);
}

static void tear_down(struct kunit *test)
{
	struct fixture *fixture = test->priv;

	if (!fixture)
		return;
	hrtimer_cancel(&fixture->timer);
	if (fixture->watchpoint)
		perf_event_release_kernel(fixture->watchpoint);
	hfk_ring_destroy(&fixture->ring);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(records_wrap_whole),
	KUNIT_CASE(full_ring_keeps_the_oldest),
	KUNIT_CASE(loss_precedes_the_next_record),
	KUNIT_CASE(full_ring_can_report_loss),
	KUNIT_CASE(written_plus_lost_is_offered),
	KUNIT_CASE(any_tail_is_harmless),
	KUNIT_CASE(reader_is_woken_at_a_quarter),
	KUNIT_CASE(nmi_while_looking_for_room),
	KUNIT_CASE(nmi_while_moving_the_head),
	KUNIT_CASE(nmi_while_copying),
	KUNIT_CASE(nmi_while_publishing),
	KUNIT_CASE(nmi_while_reporting_loss),
	KUNIT_CASE(irqs_and_nmis_at_random),
	KUNIT_CASE(pages_start_clear_and_are_freed),
	{},
};

static struct kunit_suite suite = {
	.name = "ring",
	.init = set_up,
	.exit = tear_down,
	.test_cases = cases,
};

kunit_test_suite(suite);
