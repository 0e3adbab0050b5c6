// SPDX-License-Identifier: GPL-2.0
/* nouveau's jobs and moves, with events in the order that its source has them. */
#include "support/driver_events.h"

#define PUSHBUF 0xc0406481
#define EXEC 0xc0286452
#define VM_BIND 0xc0286451
#define CHANNEL_FREE 0x40046443

static void emits(const char *channel, double at, u64 seqno, u32 ioctl)
{
	struct hfk_fence_event *event;

	use_ring("nouveau", channel);
	event = submits(APP, at, seqno);
	event->ioctl = ioctl;
	event->flags = HFK_FENCE_LAZY;
}

/* Somebody waits for it, so the interrupt's worker signals it on time. */
static void pushes(double at, u64 seqno)
{
	emits("app[101]", at, seqno, PUSHBUF);
	fence(OTHER, HFK_RECORD_FENCE_ENABLE, at + 0.5, seqno);
	signals(KWORKER, at + 1, seqno);
}

/* The driver polls for the copy. */
static void moves(double begin, double end, int evict, const char *channel)
{
	tells(APP, begin, PUSHBUF, "nouveau_bo_move__enter", "evict=%d", evict);
	if (channel) {
		emits(channel, begin + 0.1, 100 + (u64)begin, PUSHBUF);
		signals(APP, end - 0.1, 100 + (u64)begin);
	}
	tells(APP, end, PUSHBUF, "nouveau_bo_move__return", "result=0");
}

static void only_pushbuf_is_the_program_s(void **state)
{
	faults(APP, 0, 20);
	emits("generic kernel channel", 21, 1, PUSHBUF);
	emits("copy engine channel", 21, 2, PUSHBUF);
	emits("app[101]", 21, 3, CHANNEL_FREE);
	signals(APP, 22, 1);
	signals(APP, 22, 2);
	signals(APP, 22, 3);
	pushes(23, 4);
	report();
	assert_ms(charged(4), 20);
	assert_int_equal(number_at("/capture/watched_jobs"), 1);
	assert_false(true_at("/stalls/0/inexact"));
	assert_true(true_at("/rings/%zu/copy", ring_index("nouveau", "copy engine channel")));
	assert_false(true_at("/rings/%zu/copy", ring_index("nouveau", "app[101]")));
}

/* The next submit finds it done, or else a waiter does as it enables the interrupt. */
static void late_completion_is_inexact(void **state)
{
	int waited;

	for (waited = 0; waited < 2; waited++) {
		new_scene();
		faults(APP, 0, 20);
		emits("app[101]", 21, 1, PUSHBUF);
		if (waited)
			fence(WORKER, HFK_RECORD_FENCE_ENABLE, 500, 1);
		signals(WORKER, 500.01, 1);
		report();
		assert_true(true_at("/stalls/0/inexact"));
		assert_int_equal(count_at("/slow"), 0);
		assert_true(has_blind_spot("signalled lazily"));
	}
}

static void exec_is_one_job_and_bind_is_the_driver_s(void **state)
{
	struct ring_job bind = first_job("nouveau", "nouveau_sched", 11);
	struct ring_job exec = first_job("nouveau", "nouveau_sched", 21);

	exec.seqno = 7;
	faults(APP, 0, 20);
	arm_job(bind, APP, 21, VM_BIND);
	push_job(bind, APP, 21, VM_BIND);
	run_job(bind, 21.5, 21.6, 0);
	arm_job(exec, APP, 22, EXEC);
	push_job(exec, APP, 22, EXEC);
	use_ring("nouveau", "app[101]");
	exec.hardware = scene.ring;
	run_job(exec, 23, 25, 1);
	report();
	assert_ms(charged(7), 20);
	assert_int_equal(count_at("/rings"), 1);
	assert_int_equal(number_at("/rings/%zu/jobs", ring_index("nouveau", "nouveau_sched")), 2);
}

static void move_counts_if_it_copies(void **state)
{
	moves(0, 12, 1, "copy engine channel");
	moves(13, 20, 0x100, "generic kernel channel");
	moves(21, 30, 1, NULL);
	pushes(31, 1);
	scene.paging_ns = MS(19);
	report();
	assert_ms(charged_by(1, "submit"), 19);
	assert_string_equal(string_at("/stalls/0/causes/0/cause"), "buffer-move");
	assert_string_equal(string_at("/stalls/0/causes/0/direction"), "to-host");
	assert_null(json_at("/stalls/0/causes/0/bytes"));
	assert_null(json_at("/stalls/0/causes/1/direction"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(only_pushbuf_is_the_program_s),
		SCENE_TEST(late_completion_is_inexact),
		SCENE_TEST(exec_is_one_job_and_bind_is_the_driver_s),
		SCENE_TEST(move_counts_if_it_copies),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
