// SPDX-License-Identifier: GPL-2.0
#include <kunit/test.h>
#include <linux/threads.h>

#include "core/watch.h"
#include "uapi/hfk.h"

#define FIRST BIT(0)
#define LAST BIT(HFK_MAX_SESSIONS - 1)
#define THIRD BIT(2)

/* The filter reads only a task's ids and flags. */
static struct task_struct *make_task(struct kunit *test, pid_t tgid, pid_t pid)
{
	struct task_struct *task = kunit_kzalloc(test, sizeof(*task), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, task);
	task->tgid = tgid;
	task->pid = pid;
	return task;
}

static struct task_struct *make_process(struct kunit *test, pid_t tgid)
{
	return make_task(test, tgid, tgid);
}

static void watch_covers_one_process(struct kunit *test)
{
	hfk_watch_add(make_task(test, 100, 105), FIRST);
	KUNIT_EXPECT_EQ(test, hfk_watchers(make_process(test, 100)), FIRST);
	KUNIT_EXPECT_EQ(test, hfk_watchers(make_task(test, 100, 107)), FIRST);
	KUNIT_EXPECT_EQ(test, hfk_watchers(make_process(test, 99)), 0);
	KUNIT_EXPECT_EQ(test, hfk_watchers(make_process(test, 101)), 0);
	KUNIT_EXPECT_EQ(test, hfk_watchers(make_process(test, 105)), 0);
}

static void child_inherits_running_sessions(struct kunit *test)
{
	struct task_struct *parent = make_process(test, 100), *child = make_process(test, 200);
	struct task_struct *late_child = make_process(test, 300);

	hfk_watch_add(parent, FIRST);
	hfk_watch_add(parent, LAST);
	hfk_watch_inherit(parent, child, FIRST | LAST);
	hfk_watch_inherit(parent, late_child, LAST);
	KUNIT_EXPECT_EQ(test, hfk_watchers(child), FIRST | LAST);
	KUNIT_EXPECT_EQ(test, hfk_watchers(late_child), LAST);
}

static void new_thread_changes_nothing(struct kunit *test)
{
	struct task_struct *parent = make_process(test, 100);

	hfk_watch_add(parent, FIRST | LAST);
	hfk_watch_inherit(parent, make_task(test, 100, 101), FIRST);
	KUNIT_EXPECT_EQ(test, hfk_watchers(parent), FIRST | LAST);
	KUNIT_EXPECT_EQ(test, hfk_watchers(make_process(test, 101)), 0);
}

static void reused_pid_inherits_nothing(struct kunit *test)
{
	struct task_struct *stranger = make_process(test, 200);

	hfk_watch_add(make_process(test, 200), FIRST | LAST);
	hfk_watch_inherit(make_process(test, 1), stranger, FIRST | LAST);
	KUNIT_EXPECT_EQ(test, hfk_watchers(stranger), 0);
}

static void everyone_leaves_out_kernel_threads(struct kunit *test)
{
	struct task_struct *process = make_process(test, 100), *worker = make_process(test, 2);

	worker->flags = PF_KTHREAD;
	KUNIT_ASSERT_EQ(test, hfk_watch_open(THIRD, true), 0);
	hfk_watch_add(worker, FIRST);
	hfk_watch_inherit(worker, process, FIRST | THIRD);
	KUNIT_EXPECT_EQ(test, hfk_watchers(worker), 0);
	KUNIT_EXPECT_EQ(test, hfk_watchers(process), THIRD);
	hfk_watch_close(THIRD);
	KUNIT_EXPECT_EQ(test, hfk_watchers(process), 0);
}

static void next_session_starts_empty(struct kunit *test)
{
	static const pid_t pids[] = { 1, 4095, 4096, 70000, PID_MAX_LIMIT - 1 };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(pids); i++)
		hfk_watch_add(make_process(test, pids[i]), FIRST | LAST);
	hfk_watch_close(FIRST);
	KUNIT_EXPECT_EQ(test, hfk_watch_open(FIRST, false), 0);
	for (i = 0; i < ARRAY_SIZE(pids); i++)
		KUNIT_EXPECT_EQ(test, hfk_watchers(make_process(test, pids[i])), LAST);
}

static int set_up(struct kunit *test)
{
	return hfk_watch_open(FIRST, false) ?: hfk_watch_open(LAST, false);
}

static void tear_down(struct kunit *test)
{
	hfk_watch_close(FIRST);
	hfk_watch_close(LAST);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(watch_covers_one_process),
	KUNIT_CASE(child_inherits_running_sessions),
	KUNIT_CASE(new_thread_changes_nothing),
	KUNIT_CASE(reused_pid_inherits_nothing),
	KUNIT_CASE(everyone_leaves_out_kernel_threads),
	KUNIT_CASE(next_session_starts_empty),
	{},
};

static struct kunit_suite suite = {
	.name = "watch",
	.init = set_up,
	.exit = tear_down,
	.test_cases = cases,
};

kunit_test_suite(suite);
