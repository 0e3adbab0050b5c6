// SPDX-License-Identifier: GPL-2.0
#include <kunit/test.h>
#include <trace/events/sched.h>

#include "core/source.h"

static struct {
	struct task_struct *task;
	unsigned int entries, returns, sleeps, prepared, released;
	long argument, result;
	bool reenter;
	int prepare_error;
} seen;

static __attribute__((noipa)) long hfk_kunit_target(long argument)
{
	return argument + 1;
}

static int on_entry(struct kprobe *probe, struct pt_regs *regs)
{
	seen.entries++;
	seen.argument = regs_get_kernel_argument(regs, 0);
	return 0;
}

/* It wants no call with a negative argument. */
static int on_call(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	long *argument = (long *)instance->data;

	*argument = regs_get_kernel_argument(regs, 0);
	return *argument < 0;
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	seen.returns++;
	seen.argument = *(long *)instance->data;
	seen.result = regs_return_value(regs);
	if (seen.reenter)
		hfk_kunit_target(0);
	return 0;
}

static void on_switch(void *data, bool preempt, struct task_struct *previous,
		      struct task_struct *next, unsigned int state)
{
	if (previous == seen.task && !preempt)
		seen.sleeps++;
}

/* How many the handler sees of the sleeps that this takes. */
static unsigned int sleeps_seen(void)
{
	unsigned int before = READ_ONCE(seen.sleeps);

	schedule_timeout_uninterruptible(2);
	schedule_timeout_uninterruptible(2);
	return READ_ONCE(seen.sleeps) - before;
}

static struct hfk_probe *make_probe(struct kunit *test, enum hfk_probe_kind kind, const char *name)
{
	struct hfk_probe *probe = kunit_kzalloc(test, sizeof(*probe), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, probe);
	*probe = (struct hfk_probe){
		.kind = kind,
		.name = name,
		.on_tracepoint = HFK_CHECKED(sched_switch, on_switch),
		.on_entry = on_entry,
		.on_call = on_call,
		.on_return = on_return,
		.call_size = sizeof(long),
	};
	return probe;
}

static void tracepoint_is_found_by_name(struct kunit *test)
{
	struct hfk_probe *probe = make_probe(test, HFK_PROBE_TRACEPOINT, "sched_switch");

	KUNIT_ASSERT_EQ(test, hfk_probe_attach(probe), 0);
	KUNIT_EXPECT_GT(test, sleeps_seen(), 0);
	hfk_probe_detach(probe);
	tracepoint_synchronize_unregister();
	KUNIT_EXPECT_EQ(test, sleeps_seen(), 0);
}

static void entry_probe_attaches_again(struct kunit *test)
{
	struct hfk_probe *probe = make_probe(test, HFK_PROBE_ENTRY, "hfk_kunit_target");
	unsigned int round;

	for (round = 1; round <= 2; round++) {
		KUNIT_ASSERT_EQ(test, hfk_probe_attach(probe), 0);
		KUNIT_EXPECT_EQ(test, hfk_kunit_target(round), round + 1);
		hfk_probe_detach(probe);
		hfk_kunit_target(-1);
		KUNIT_EXPECT_EQ(test, seen.entries, round);
		KUNIT_EXPECT_EQ(test, seen.argument, round);
	}
}

static void timed_probe_counts_only_true_misses(struct kunit *test)
{
	struct hfk_probe *probe = make_probe(test, HFK_PROBE_TIMED, "hfk_kunit_target");

	KUNIT_ASSERT_EQ(test, hfk_probe_attach(probe), 0);
	KUNIT_EXPECT_EQ(test, hfk_kunit_target(41), 42);
	KUNIT_EXPECT_EQ(test, hfk_kunit_target(-5), -4);
	KUNIT_EXPECT_EQ(test, seen.returns, 1);
	KUNIT_EXPECT_EQ(test, seen.argument, 41);
	KUNIT_EXPECT_EQ(test, seen.result, 42);
	KUNIT_EXPECT_EQ(test, hfk_probe_misses(probe), 0);

	seen.reenter = true;
	hfk_kunit_target(1);
	KUNIT_EXPECT_EQ(test, hfk_probe_misses(probe), 1);
	hfk_probe_detach(probe);
	hfk_kunit_target(1);
	KUNIT_EXPECT_EQ(test, seen.returns, 2);
}

static void unknown_name_is_refused(struct kunit *test)
{
	enum hfk_probe_kind kind;

	for (kind = HFK_PROBE_TRACEPOINT; kind <= HFK_PROBE_TIMED; kind++)
		KUNIT_EXPECT_EQ(test, hfk_probe_attach(make_probe(test, kind, "sched_switc")),
				-ENOENT);
}

static int prepare(void)
{
	seen.prepared++;
	return seen.prepare_error;
}

static void release(void)
{
	seen.released++;
}

static struct hfk_source real_sleeps;

static void restore_sleeps(void *unused)
{
	hfk_source_sleeps = real_sleeps;
}

/* The source "sleeps", which "paging" needs, gets the hooks above and @count tracepoints. */
static void replace_sleeps(struct kunit *test, const char *second, unsigned int count)
{
	static struct hfk_probe probes[2];

	probes[0] = *make_probe(test, HFK_PROBE_TRACEPOINT, "sched_switch");
	probes[1] = *make_probe(test, HFK_PROBE_TRACEPOINT, second);
	real_sleeps = hfk_source_sleeps;
	KUNIT_ASSERT_EQ(test, kunit_add_action(test, restore_sleeps, NULL), 0);
	hfk_source_sleeps = (struct hfk_source){
		.set.probes = probes,
		.set.count = count,
		.set.prepare = prepare,
		.set.release = release,
	};
}

static void source_stays_until_its_last_user_goes(struct kunit *test)
{
	struct hfk_source_set first, second;

	replace_sleeps(test, NULL, 1);
	hfk_sources_get(&first, BIT(HFK_SOURCE_SLEEPS));
	hfk_sources_get(&second, BIT(HFK_SOURCE_SLEEPS));
	KUNIT_EXPECT_EQ(test, second.attached, BIT(HFK_SOURCE_SLEEPS));
	KUNIT_EXPECT_EQ(test, seen.prepared, 1);
	hfk_sources_put(&first);
	KUNIT_EXPECT_GT(test, sleeps_seen(), 0);
	KUNIT_EXPECT_EQ(test, seen.released, 0);
	hfk_sources_put(&second);
	KUNIT_EXPECT_EQ(test, sleeps_seen(), 0);
	KUNIT_EXPECT_EQ(test, seen.released, 1);
}

static void half_attached_source_is_undone(struct kunit *test)
{
	struct hfk_source_set set;

	replace_sleeps(test, "no_such_event", 2);
	hfk_sources_get(&set, BIT(HFK_SOURCE_SLEEPS));
	KUNIT_EXPECT_EQ(test, set.attached, 0);
	KUNIT_EXPECT_EQ(test, set.errors[HFK_SOURCE_SLEEPS], -ENOENT);
	KUNIT_EXPECT_STREQ(test, set.failed_probes[HFK_SOURCE_SLEEPS] ?: "", "no_such_event");
	KUNIT_EXPECT_EQ(test, sleeps_seen(), 0);
	hfk_sources_put(&set);
	KUNIT_EXPECT_EQ(test, seen.released, 1);
}

static void failed_source_takes_only_its_dependents(struct kunit *test)
{
	struct hfk_source_set set;

	replace_sleeps(test, NULL, 1);
	seen.prepare_error = -EIO;
	hfk_sources_get(&set, BIT(HFK_SOURCE_STACKS) | BIT(HFK_SOURCE_CGROUPS));
	KUNIT_EXPECT_EQ(test, set.attached, BIT(HFK_SOURCE_CGROUPS));
	KUNIT_EXPECT_EQ(test, set.errors[HFK_SOURCE_SLEEPS], -EIO);
	KUNIT_EXPECT_EQ(test, set.errors[HFK_SOURCE_PAGING], -ENODEV);
	KUNIT_EXPECT_EQ(test, set.errors[HFK_SOURCE_STACKS], -ENODEV);
	hfk_sources_put(&set);
	KUNIT_EXPECT_EQ(test, seen.released, 0);
}

static int set_up(struct kunit *test)
{
	memset(&seen, 0, sizeof(seen));
	seen.task = current;
	return 0;
}

static struct kunit_case cases[] = {
	KUNIT_CASE(tracepoint_is_found_by_name),
	KUNIT_CASE(entry_probe_attaches_again),
	KUNIT_CASE(timed_probe_counts_only_true_misses),
	KUNIT_CASE(unknown_name_is_refused),
	KUNIT_CASE(source_stays_until_its_last_user_goes),
	KUNIT_CASE(half_attached_source_is_undone),
	KUNIT_CASE(failed_source_takes_only_its_dependents),
	{},
};

static struct kunit_suite suite = {
	.name = "attach",
	.init = set_up,
	.test_cases = cases,
};

kunit_test_suite(suite);
