// SPDX-License-Identifier: GPL-2.0
/* The merging of paging records, in two sessions whose rings only these tests write to. */
#include <linux/sizes.h>

#include "core/emit.h"
#include "reader.h"
#include "session.h"

#define SESSIONS 2
#define MAX_RECORDS 4
#define BUFFER 0x7f0000000000
#define US NSEC_PER_USEC

struct step {
	struct hfk_record_long_paging record;
	unsigned int sessions;
	unsigned int repeats;
};

static struct hfk_session *sessions[SESSIONS];
static u64 epoch;
static struct hfk_record_long_paging found[MAX_RECORDS];

/* A first touch of that page, with its times in microseconds. */
static struct step fault(unsigned int page, u64 begin, u64 end)
{
	struct step step = { .sessions = BIT(0) };

	step.record.paging = (struct hfk_record_paging){
		.header = HFK_HEADER(HFK_RECORD_PAGING, struct hfk_record_paging),
		.mapping = 7,
		.address = BUFFER + page * PAGE_SIZE,
		.length = PAGE_SIZE,
		.span = (end - begin) * US,
		.faults = 1,
		.cause = HFK_CAUSE_FIRST_TOUCH,
	};
	step.record.paging.header.time = epoch + end * US;
	return step;
}

static struct step call(u64 begin, u64 end)
{
	struct step step = fault(0, begin, end);

	step.record.paging.header.size = sizeof(step.record);
	step.record.paging.cause = HFK_CAUSE_COMPACTION;
	step.record.paging.faults = 0;
	step.record.calls = 1;
	return step;
}

static struct step other_record(void)
{
	struct step step = { .sessions = BIT(0) };

	step.record.paging.header =
		(struct hfk_record)HFK_HEADER(HFK_RECORD_EXEC, struct hfk_record);
	return step;
}

static void emit(struct step step)
{
	if (step.record.paging.header.type == HFK_RECORD_PAGING)
		hfk_emit_paging(step.sessions, &step.record);
	else
		hfk_emit(step.sessions, &step.record.paging.header);
}

/* Into found[], without the names of tasks. Returns how many. */
static unsigned int read_session(struct kunit *test, unsigned int number)
{
	const struct hfk_ring *ring = &per_cpu(hfk_cpus, 0).writers[number]->ring;
	unsigned int count = 0;

	while (take_record(test, ring, &found[count], sizeof(*found)))
		if (found[count].paging.header.type != HFK_RECORD_TASK)
			KUNIT_ASSERT_LT(test, ++count, MAX_RECORDS);
	return count;
}

/* Emits the steps with no context switch between them, flushes, and reads the first session. */
static unsigned int play(struct kunit *test, const struct step *steps, size_t count)
{
	struct hfk_flush flush;
	unsigned int i, j;

	local_irq_disable();
	for (i = 0; i < count; i++)
		for (j = 0; j <= steps[i].repeats; j++)
			emit(steps[i]);
	local_irq_enable();
	KUNIT_ASSERT_EQ(test, hfk_session_flush(sessions[0], &flush), 0);
	return read_session(test, 0);
}

#define PLAY(test, steps) play(test, steps, ARRAY_SIZE(steps))

static void adjacent_faults_sum_exactly(struct kunit *test)
{
	struct step steps[] = { fault(5, 0, 10), fault(9, 13, 33), fault(2, 40, 45) };
	const struct hfk_record_paging *sum = &found[0].paging;

	steps[1].record.paging.major = 1;
	KUNIT_ASSERT_EQ(test, PLAY(test, steps), 1);
	KUNIT_EXPECT_EQ(test, sum->header.time, epoch + 45 * US);
	KUNIT_EXPECT_EQ(test, sum->header.tid, current->pid);
	KUNIT_EXPECT_EQ(test, sum->span, 45 * US);
	KUNIT_EXPECT_EQ(test, sum->gaps, (3 + 7) * US);
	KUNIT_EXPECT_EQ(test, sum->address, BUFFER + 2 * PAGE_SIZE);
	KUNIT_EXPECT_EQ(test, sum->length, 8 * PAGE_SIZE);
	KUNIT_EXPECT_EQ(test, sum->faults, 3);
	KUNIT_EXPECT_EQ(test, sum->major, 1);
}

static void adjacent_calls_sum_exactly(struct kunit *test)
{
	struct step steps[] = { call(0, 10), call(10, 20), call(25, 30) };

	steps[0].record.failures = 1;
	steps[2].record.failures = 1;
	KUNIT_ASSERT_EQ(test, PLAY(test, steps), 1);
	KUNIT_EXPECT_EQ(test, found[0].calls, 3);
	KUNIT_EXPECT_EQ(test, found[0].failures, 2);
	KUNIT_EXPECT_EQ(test, found[0].paging.span - found[0].paging.gaps, 25 * US);
}

#define EXPECT_APART(test, field) \
	expect_apart(test, #field, offsetof(struct hfk_record_long_paging, field))

static void expect_apart(struct kunit *test, const char *field, size_t offset)
{
	struct step steps[] = { call(0, 10), call(11, 20) };

	((u8 *)&steps[1].record)[offset] ^= 1;
	KUNIT_EXPECT_EQ_MSG(test, PLAY(test, steps), 2, "with another %s", field);
}

static void any_difference_keeps_them_apart(struct kunit *test)
{
	struct step forms[] = { call(0, 10), call(11, 20) };

	EXPECT_APART(test, paging.mapping);
	EXPECT_APART(test, paging.cause);
	EXPECT_APART(test, paging.via);
	EXPECT_APART(test, paging.ioctl);
	EXPECT_APART(test, paging.detail);
	EXPECT_APART(test, stack);
	EXPECT_APART(test, limit);
	EXPECT_APART(test, work);
	EXPECT_APART(test, owner_tgid);
	forms[1].record.paging.header.size = sizeof(struct hfk_record_paging);
	KUNIT_EXPECT_EQ(test, PLAY(test, forms), 2);
}

static void record_closes_after_a_millisecond(struct kunit *test)
{
	struct step steps[] = { fault(0, 0, 10), fault(1, 500, 510), fault(2, 980, 990),
				fault(3, 1010, 1020) };

	KUNIT_ASSERT_EQ(test, PLAY(test, steps), 2);
	KUNIT_EXPECT_EQ(test, found[0].paging.faults, 3);
	KUNIT_EXPECT_EQ(test, found[1].paging.faults, 1);
	KUNIT_EXPECT_EQ(test, found[1].paging.span, 10 * US);
}

static void enclosing_call_stays_apart(struct kunit *test)
{
	struct step steps[] = { call(10, 20), call(5, 30) };

	KUNIT_ASSERT_EQ(test, PLAY(test, steps), 2);
	KUNIT_EXPECT_EQ(test, found[1].paging.span, 25 * US);
}

static void other_record_closes_it_first(struct kunit *test)
{
	struct step steps[] = { fault(0, 0, 10), other_record(), fault(1, 11, 20) };

	KUNIT_ASSERT_EQ(test, PLAY(test, steps), 3);
	KUNIT_EXPECT_EQ(test, found[0].paging.address, BUFFER);
	KUNIT_EXPECT_EQ(test, found[1].paging.header.type, HFK_RECORD_EXEC);
	KUNIT_EXPECT_EQ(test, found[2].paging.address, BUFFER + PAGE_SIZE);
}

static void counts_do_not_overflow(struct kunit *test)
{
	struct step faults[] = { fault(0, 0, 0) }, calls[] = { call(0, 0) };

	faults[0].repeats = U16_MAX;
	calls[0].repeats = U16_MAX;
	KUNIT_ASSERT_EQ(test, PLAY(test, faults), 2);
	KUNIT_EXPECT_EQ(test, found[0].paging.faults + found[1].paging.faults, U16_MAX + 1);
	KUNIT_ASSERT_EQ(test, PLAY(test, calls), 2);
	KUNIT_EXPECT_EQ(test, found[0].calls + found[1].calls, U16_MAX + 1);
}

static void each_session_gets_only_its_own(struct kunit *test)
{
	struct step steps[] = { fault(0, 0, 10), fault(1, 11, 20), fault(2, 21, 30) };

	steps[1].sessions = BIT(0) | BIT(1);
	steps[2].sessions = BIT(0) | BIT(1);
	KUNIT_ASSERT_EQ(test, PLAY(test, steps), 2);
	KUNIT_EXPECT_EQ(test, found[0].paging.faults + found[1].paging.faults, 3);
	KUNIT_ASSERT_EQ(test, read_session(test, 1), 1);
	KUNIT_EXPECT_EQ(test, found[0].paging.faults, 2);
}

static void fault_from_before_the_session_is_dropped(struct kunit *test)
{
	struct step steps[] = { fault(0, 0, 10) };

	steps[0].record.paging.span = epoch;
	KUNIT_EXPECT_EQ(test, PLAY(test, steps), 0);
}

static int set_up(struct kunit *test)
{
	epoch = hfk_now();
	return set_cpus_allowed_ptr(current, cpumask_of(0));
}

/* With no other session, their numbers count from 0. */
static int start_sessions(struct kunit_suite *suite)
{
	int number, err = 0;

	for (number = 0; number < SESSIONS && !err; number++) {
		struct hfk_start start = { .abi = HFK_ABI_VERSION, .ring_size = SZ_16K };

		sessions[number] = hfk_session_create();
		err = PTR_ERR_OR_ZERO(sessions[number]) ?:
							  hfk_session_start(sessions[number], &start);
	}
	return err;
}

static void destroy_sessions(struct kunit_suite *suite)
{
	int number;

	for (number = 0; number < SESSIONS; number++) {
		if (!IS_ERR_OR_NULL(sessions[number]))
			hfk_session_destroy(sessions[number]);
		sessions[number] = NULL;
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(adjacent_faults_sum_exactly),
	KUNIT_CASE(adjacent_calls_sum_exactly),
	KUNIT_CASE(any_difference_keeps_them_apart),
	KUNIT_CASE(record_closes_after_a_millisecond),
	KUNIT_CASE(enclosing_call_stays_apart),
	KUNIT_CASE(other_record_closes_it_first),
	KUNIT_CASE(counts_do_not_overflow),
	KUNIT_CASE(each_session_gets_only_its_own),
	KUNIT_CASE(fault_from_before_the_session_is_dropped),
	{},
};

static struct kunit_suite suite = {
	.name = "merge",
	.suite_init = start_sessions,
	.suite_exit = destroy_sessions,
	.init = set_up,
	.test_cases = cases,
};

kunit_test_suite(suite);
