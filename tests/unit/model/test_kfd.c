// SPDX-License-Identifier: GPL-2.0
/* KFD's evictions and restores of compute queues, with events in the order of its source. */
#include "support/call_events.h"
#include "support/devices.h"
#include "support/explain_checks.h"
#include "support/driver_events.h"

#define MAP_MEMORY 0xc0184b18
#define GEM_CREATE 0xc0206440
#define QUEUES 0xabc /* a kfd_process */
#define OTHER_QUEUES 0xdef
#define WORK 9

enum trigger {
	SVM,
	USERPTR,
	TTM,
	SUSPEND,
	CHECKPOINT
};

static void about(enum actor actor, double at, const char *event, enum actor owner)
{
	if (owner != UNWATCHED)
		happens(actor, HFK_RECORD_OWNER, at)->target = scene.tasks[owner];
	tells(actor, at, 0, event, "owner=%u", scene.tasks[owner]->host_pid);
}

static void opens(enum actor actor, double at, int queues)
{
	tells(actor, at, 0, "kfd_create_process_device_data__enter", "process=%d", queues);
}

/* What a capture has of an eviction. Older ones have its second argument, and not its callers. */
static enum {
	CALLERS,
	MAINLINE_ARGUMENT,
	DKMS_ARGUMENT,
} recorded;

static void evicts(enum actor actor, double at, int queues, enum trigger trigger, int result)
{
	const char *name = "kfd_process_evict_queues__enter";

	if (recorded == CALLERS && trigger == TTM)
		tells(actor, at, 0, "evict_process_worker__enter", "none=0");
	if (recorded == CALLERS)
		tells(actor, at, 0, name, "process=%d", queues);
	else
		tells(actor, at, 0, name, "process=%d trigger=%d", queues,
		      recorded == DKMS_ARGUMENT ? trigger != TTM : (int)trigger);
	tells(actor, at + 0.1, 0, "kfd_process_evict_queues__return", "process=%d result=%d",
	      queues, result);
}

static void restores(double at, int queues)
{
	tells(KWORKER, at, 0, "kfd_process_restore_queues__enter", "process=%d", queues);
}

static void requests(enum actor actor, double at, enum actor owner)
{
	about(actor, at, "kgd2kfd_schedule_evict_and_restore_process__enter", owner);
}

/* By a task whose own time is not recorded. */
static void quiesces(double at, enum actor owner, enum trigger trigger)
{
	bool is_userptr = recorded == CALLERS && trigger == USERPTR;

	if (is_userptr)
		tells(UNWATCHED, at, 0, "amdgpu_amdkfd_evict_userptr__enter", "none=0");
	about(UNWATCHED, at, "kgd2kfd_quiesce_mm__enter", owner);
	evicts(UNWATCHED, at, QUEUES, trigger, 0);
	if (is_userptr)
		tells(UNWATCHED, at + 0.15, 0, "amdgpu_amdkfd_evict_userptr__return", "result=0");
	invalidates(UNWATCHED, at - 0.2, at + 0.2, owner, HFK_REASON_MIGRATION, WORK);
}

static void resumes(double at, enum actor owner)
{
	about(KWORKER, at, "kgd2kfd_resume_mm__enter", owner);
	restores(at, QUEUES);
	ends_work(at + 0.5, WORK);
}

/* Whatever was paging in the scene has been charged to that many jobs. */
static void report_stalls(size_t count, double paging_ms)
{
	scene.paging_ns = MS(paging_ms);
	report();
	assert_int_equal(count_at("/stalls"), count);
	assert_ms(number_at("/capture/charged_ns"), paging_ms);
}

static void userptr_pause_counts_once(void **state)
{
	quiesces(10, APP, USERPTR);
	serves(APP, 12, 17, ANON);
	resumes(50, APP);
	report_stalls(1, 40);
	assert_string_equal(string_at("/stalls/0/driver"), "[device]");
	assert_string_equal(string_at("/stalls/0/comm"), "app");
	assert_ms(number_at("/stalls/0/causes/0/ns"), 35);
	assert_int_equal(number_at("/stalls/0/causes/0/calls"), 1);
	assert_string_equal(string_at("/stalls/0/causes/0/cause"), "invalidation");
	assert_string_equal(string_at("/stalls/0/causes/0/trigger"), "userptr");
	assert_string_equal(string_at("/stalls/0/causes/0/reason"), "migration");
	assert_string_equal(string_at("/stalls/0/causes/0/by/comm"), "stranger");
	assert_string_equal(string_at("/stalls/0/causes/0/mapping"), "[anon]");
	assert_string_equal(string_at("/stalls/0/causes/1/cause"), "swap-in");
	check_explanation((struct hfk_job_choice){ .seqno = 1 });
	assert_says("userptr");
}

static void pause_needs_no_fault(void **state)
{
	quiesces(10, APP, SVM);
	resumes(14, APP);
	report_stalls(1, 4);
	assert_string_equal(string_at("/stalls/0/causes/0/trigger"), "svm");
}

/* The graphics rings go on meanwhile. */
static void job_with_a_fence_is_spared(void **state)
{
	submits(APP, 1, 77);
	quiesces(10, APP, USERPTR);
	serves(APP, 12, 14, ANON);
	serves(APP, 14.5, 17, MODEL);
	resumes(20, APP);
	signals(IRQ, 30, 77);
	report_stalls(1, 10);
	assert_ms(charged(77), 0);
}

static void ttm_pause_is_a_buffer_move(void **state)
{
	opens(APP, 0, QUEUES);
	requests(OTHER, 9, APP);
	evicts(KWORKER, 10, QUEUES, TTM, 0);
	tells(KWORKER, 11, 0, "amdgpu_bo_move", "old_placement=1 new_placement=2 bo_size=1");
	tells(KWORKER, 110, 0, "restore_process_worker__enter", "none=0");
	tells(KWORKER, 111, 0, "amdgpu_bo_move", "old_placement=2 new_placement=1 bo_size=512");
	tells(KWORKER, 112, 0, "amdgpu_bo_move", "old_placement=1 new_placement=2 bo_size=8192");
	restores(130, QUEUES);
	report_stalls(1, 120);
	assert_string_equal(string_at("/stalls/0/causes/0/cause"), "buffer-move");
	assert_string_equal(string_at("/stalls/0/causes/0/trigger"), "ttm");
	assert_string_equal(string_at("/stalls/0/causes/0/by/comm"), "other");
	assert_null(json_at("/stalls/0/causes/0/reason"));
	assert_int_equal(number_at("/stalls/0/causes/0/bytes"), 8192);
	assert_true(contains(string_at("/findings/0/advice"), "stops all of its queues"));
}

/* The copy stays on its queue, since it depends on the eviction fence. */
static void moves_out(enum actor actor, double at, struct ring_job copy)
{
	tells(actor, at, GEM_CREATE, "amdgpu_bo_move__enter", "none=0");
	tells(actor, at, GEM_CREATE, "amdgpu_bo_move",
	      "old_placement=2 new_placement=1 bo_size=512");
	arm_job(copy, actor, at, GEM_CREATE);
	push_job(copy, actor, at, GEM_CREATE);
	tells(actor, at, GEM_CREATE, "amdgpu_bo_move__return", "result=0");
}

static void scheduler_s_request_is_the_waiting_mover_s(void **state)
{
	struct ring_job copy = first_job("amdgpu", "page0", 11);

	opens(APP, 0, QUEUES);
	moves_out(CHILD, 1, copy);
	run_job(copy, 2, 20, 1);
	copy.seqno++;
	moves_out(UNWATCHED, 3, copy);
	copy.seqno++;
	moves_out(OTHER, 4, copy);
	requests(KWORKER, 9, APP);
	evicts(KWORKER, 10, QUEUES, TTM, 0);
	restores(130, QUEUES);
	report_stalls(1, 120);
	assert_string_equal(string_at("/stalls/0/causes/0/by/comm"), "stranger");
}

static void overlapping_evictions_take_turns(void **state)
{
	quiesces(10, APP, USERPTR);
	evicts(KWORKER, 11, QUEUES, TTM, 0);
	resumes(13, APP);
	quiesces(50, APP, USERPTR);
	resumes(55, APP);
	restores(110, QUEUES);
	report_stalls(1, 100);
	assert_string_equal(string_at("/stalls/0/causes/0/trigger"), "ttm");
	assert_ms(number_at("/stalls/0/causes/0/ns"), 99);
}

static void older_eviction_waits_for_the_buffers(void **state)
{
	quiesces(10, APP, USERPTR);
	evicts(KWORKER, 15, QUEUES, TTM, 0);
	restores(100, QUEUES);
	resumes(103, APP);
	report_stalls(1, 93);
	assert_string_equal(string_at("/stalls/0/causes/0/trigger"), "ttm");
	assert_ms(number_at("/stalls/0/causes/0/ns"), 85);
	assert_ms(number_at("/stalls/0/causes/1/ns"), 8);
	assert_int_equal(number_at("/stalls/0/causes/1/calls"), 1);
}

static void suspend_is_not_paging(void **state)
{
	enum trigger trigger;

	for (trigger = SUSPEND; trigger <= CHECKPOINT; trigger++) {
		new_scene();
		opens(APP, 0, QUEUES);
		evicts(KWORKER, 5, QUEUES, TTM, 0);
		evicts(UNWATCHED, 10, QUEUES, trigger, 0);
		restores(900, QUEUES);
		restores(901, QUEUES);
		evicts(KWORKER, 1000, QUEUES, TTM, 0);
		restores(1003, QUEUES);
		report_stalls(1, 3);
	}
}

static void failed_eviction_stops_nothing(void **state)
{
	opens(APP, 0, QUEUES);
	evicts(KWORKER, 5, QUEUES, TTM, -22);
	evicts(KWORKER, 500, QUEUES, TTM, 0);
	restores(600, QUEUES);
	report_stalls(1, 100);
}

static void owner_is_learnt_from_its_ioctls(void **state)
{
	tells(APP, 0, MAP_MEMORY, "kfd_bind_process_to_device__enter", "process=%d", QUEUES);
	tells(KWORKER, 1, 0, "kfd_bind_process_to_device__enter", "process=%d", QUEUES);
	tells(OTHER, 2, 0, "kfd_bind_process_to_device__enter", "process=%d", QUEUES);
	evicts(KWORKER, 5, QUEUES, TTM, 0);
	restores(15, QUEUES);
	/* The address passes to another process. */
	opens(CHILD, 100, QUEUES);
	evicts(KWORKER, 105, QUEUES, TTM, 0);
	restores(110, QUEUES);
	report_stalls(2, 15);
	assert_string_equal(string_at("/stalls/0/comm"), "app");
	assert_string_equal(string_at("/stalls/1/comm"), "child");
}

static void owner_is_learnt_from_the_only_request(void **state)
{
	opens(OTHER, 0, OTHER_QUEUES);
	requests(KWORKER, 3, OTHER);
	requests(KWORKER, 4, APP);
	evicts(KWORKER, 5, QUEUES, TTM, 0);
	restores(15, QUEUES);
	report_stalls(1, 10);
	assert_string_equal(string_at("/stalls/0/comm"), "app");
	assert_null(json_at("/stalls/0/causes/0/by"));
}

static void unknown_owner_is_a_blind_spot(void **state)
{
	requests(KWORKER, 3, UNWATCHED);
	requests(KWORKER, 4, APP);
	evicts(KWORKER, 5, QUEUES, TTM, 0);
	restores(15, QUEUES);
	report_stalls(0, 0);
	assert_true(has_blind_spot("could not identify"));
}

static void half_a_pause_is_a_blind_spot(void **state)
{
	opens(APP, 0, QUEUES);
	evicts(KWORKER, 5, QUEUES, TTM, 0);
	loses(20, 21, 5);
	restores(500, QUEUES);
	report_stalls(0, 0);
	assert_true(has_blind_spot("app were stopped, and their restart is not"));
	assert_true(has_blind_spot("whose stop is not in the capture"));
}

static void exit_leaves_its_queues_stopped(void **state)
{
	about(APP, 5, "kgd2kfd_quiesce_mm__enter", APP);
	evicts(APP, 5, QUEUES, USERPTR, 0);
	happens(APP, HFK_RECORD_EXIT, 6);
	report_stalls(0, 0);
	assert_false(has_blind_spot("compute queues"));
}

static void capture_ends_during_the_exit(void **state)
{
	opens(APP, 0, QUEUES);
	tells(APP, 5, 0, "kgd2kfd_quiesce_mm__enter", "owner=0");
	evicts(APP, 5, QUEUES, USERPTR, 0);
	report_stalls(0, 0);
	assert_false(has_blind_spot("compute queues"));
}

static void retry_fault_is_the_driver_s_job(void **state)
{
	submits(APP, 1, 77);
	tells(KWORKER, 10, 0, "svm_range_restore_pages__enter", "none=0");
	serves(APP, 11, 16, ANON);
	tells(KWORKER, 18, 0, "svm_range_restore_pages__return", "result=0");
	signals(IRQ, 30, 77);
	report_stalls(1, 8);
	assert_string_equal(string_at("/stalls/0/driver"), "amdgpu");
	assert_string_equal(string_at("/stalls/0/causes/0/cause"), "swap-in");
	assert_string_equal(string_at("/stalls/0/causes/1/cause"), "fault-service");
}

/* Any order of calls, as after a loss that went unseen, and more than is kept of them. */
static void any_calls_are_survived(void **state)
{
	u64 seed = 1;
	int at;

	for (at = 1; at < 3000; at++) {
		enum actor actor = next_random(&seed) % ACTORS;
		enum actor owner = APP + next_random(&seed) % UNWATCHED;
		int queues = next_random(&seed) % 3;

		switch (next_random(&seed) % 8) {
		case 0:
			opens(actor, at, queues + at % 20);
			break;
		case 1:
			requests(actor, at, owner);
			break;
		case 2:
			about(actor, at, "kgd2kfd_quiesce_mm__enter", owner);
			break;
		case 3:
			about(KWORKER, at, "kgd2kfd_resume_mm__enter", owner);
			break;
		case 4:
		case 5:
			restores(at, queues);
			break;
		default:
			evicts(actor, at, queues, next_random(&seed) % 4, -(at % 9 == 0));
		}
	}
	show(REPORT_JSON);
	assert_in_range(number_at("/capture/charged_ns"), 1, 3 * MS(at));
}

static void every_build_tells_its_triggers(void **state)
{
	for (recorded = DKMS_ARGUMENT;; recorded--) {
		new_scene();
		opens(APP, 0, QUEUES);
		evicts(KWORKER, 5, QUEUES, TTM, 0);
		restores(105, QUEUES);
		quiesces(1100, APP, USERPTR);
		resumes(1102, APP);
		evicts(UNWATCHED, 2000, QUEUES, SUSPEND, 0);
		restores(2500, QUEUES);
		report_stalls(2, 102);
		assert_string_equal(string_at("/stalls/0/causes/0/trigger"), "ttm");
		assert_string_equal(string_at("/stalls/1/causes/0/trigger"), "userptr");
		if (recorded == CALLERS)
			break;
	}
}

static void unmatched_restore_closes_what_is_open(void **state)
{
	quiesces(10, APP, SVM);
	restores(20, QUEUES);
	quiesces(1020, APP, USERPTR);
	resumes(1022, APP);
	report_stalls(2, 12);
	assert_ms(number_at("/stalls/1/paging_ns"), 2);
}

static void call_and_pause_count_once(void **state)
{
	call(10, 30, "hip hipMemcpy", HFK_CALL_COPY);
	quiesces(11, APP, USERPTR);
	faults(APP, 12, 20);
	resumes(21, APP);
	scene.paging_ns = MS(18);
	report();
	assert_ms(charged_by(1, "call"), 8);
	assert_ms(charged_by(1, "execution"), 2);
}

static void wait_for_the_restore_s_lock_is_the_pause(void **state)
{
	call(10, 20, "hip hipMemcpy", HFK_CALL_COPY);
	quiesces(10.5, APP, SVM);
	blocks(APP, 10.6, 19.55, KWORKER);
	calls(APP, 10.6, 19.6, HFK_CAUSE_MMAP_LOCK);
	resumes(19.5, APP);
	scene.paging_ns = MS(18);
	report();
	assert_in_range(charged(1), MS(9), MS(9.2));
	assert_string_equal(string_at("/stalls/0/causes/0/trigger"), "svm");
	assert_string_equal(string_at("/stalls/0/causes/0/by/comm"), "stranger");
	assert_silent_on("mmap-lock");
}

/* report() checks that no call is charged more than it lasted. */
static void calls_among_any_pauses(void **state)
{
	u64 seed = 7;
	int at;

	opens(APP, 0, QUEUES);
	for (at = 100; at < 30000; at += 100) {
		double pause = at - 10 + (int)(next_random(&seed) % 40);
		double fault = at + 1 + (int)(next_random(&seed) % 20);
		double length = 1 + (int)(next_random(&seed) % 25);

		call(at, at + 50, "hip hipMemcpy", HFK_CALL_COPY);
		faults(APP, fault, fault + 28);
		quiesces(pause, APP, next_random(&seed) % 2);
		resumes(pause + length, APP);
		scene.paging_ns += MS(28 + length);
	}
	report();
	assert_in_range(count_at("/stalls"), 299, 600);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(userptr_pause_counts_once),
		SCENE_TEST(pause_needs_no_fault),
		SCENE_TEST(job_with_a_fence_is_spared),
		SCENE_TEST(ttm_pause_is_a_buffer_move),
		SCENE_TEST(scheduler_s_request_is_the_waiting_mover_s),
		SCENE_TEST(overlapping_evictions_take_turns),
		SCENE_TEST(older_eviction_waits_for_the_buffers),
		SCENE_TEST(suspend_is_not_paging),
		SCENE_TEST(failed_eviction_stops_nothing),
		SCENE_TEST(owner_is_learnt_from_its_ioctls),
		SCENE_TEST(owner_is_learnt_from_the_only_request),
		SCENE_TEST(unknown_owner_is_a_blind_spot),
		SCENE_TEST(half_a_pause_is_a_blind_spot),
		SCENE_TEST(exit_leaves_its_queues_stopped),
		SCENE_TEST(capture_ends_during_the_exit),
		SCENE_TEST(retry_fault_is_the_driver_s_job),
		SCENE_TEST(any_calls_are_survived),
		SCENE_TEST(every_build_tells_its_triggers),
		SCENE_TEST(unmatched_restore_closes_what_is_open),
		SCENE_TEST(call_and_pause_count_once),
		SCENE_TEST(wait_for_the_restore_s_lock_is_the_pause),
		SCENE_TEST(calls_among_any_pauses),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
