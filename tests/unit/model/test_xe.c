// SPDX-License-Identifier: GPL-2.0
/* xe's jobs, pauses and faults, in the orders of xe_sched_job.c, xe_guc_submit.c and xe_vm.c. */
#include <errno.h>

#include "support/devices.h"
#include "support/driver_events.h"

#define EXEC 0x40386449
#define VM_BIND 0x40886445
#define DEVICE "0000:03:00.0"
#define KERNEL_QUEUE 0x3
#define BIND_QUEUE 0x4

struct queue {
	struct ring_job next;
	const char *engine;
	unsigned int flags;
	unsigned int width;
};

/* The scheduler's name ends in the queue's number. */
static struct queue new_queue(const char *scheduler, const char *engine, u64 context)
{
	return (struct queue){ first_job("", scheduler, context), engine, 0, 1 };
}

static struct ring_job hardware(struct ring_job job, u64 lane)
{
	job.context += 500 + lane;
	return job;
}

static u64 hardware_id(struct ring_job job)
{
	return hardware(job, 0).context << 32 | job.seqno;
}

static struct ring_job pushes(struct queue *queue, enum actor actor, double at, u32 ioctl)
{
	struct ring_job job = queue->next;
	unsigned int lane;

	use_ring(DEVICE, queue->engine);
	for (lane = 0; lane < queue->width; lane++)
		finished_fence(hardware(job, lane), actor, HFK_RECORD_FENCE_INIT, at)->ioctl =
			ioctl;
	arm_job(job, actor, at, ioctl);
	tells(actor, at, ioctl, "xe_sched_job_exec", "flags=%u fence=%" PRIu64, queue->flags,
	      hardware_id(job));
	push_job(job, actor, at, ioctl);
	queue->next.seqno++;
	return job;
}

static void executes(struct queue *queue, enum actor actor, double at, double done, u32 ioctl)
{
	struct ring_job job = pushes(queue, actor, at, ioctl);
	unsigned int lane;

	for (lane = 0; lane < queue->width; lane++)
		finished_fence(hardware(job, lane), IRQ, HFK_RECORD_FENCE_SIGNAL, done);
	run_job(job, at + 1, done, 0);
}

static void fails(struct queue *queue, double at, int error)
{
	struct ring_job job = pushes(queue, APP, at, EXEC);

	run_job(job, at + 1, at + 1.2, 0);
	tells(KWORKER, at + 1.1, 0, "xe_sched_job_set_error", "error=%u fence=%" PRIu64, error,
	      hardware_id(job));
}

static u64 ring_has(const char *ring, const char *key)
{
	return number_at("/rings/%zu/%s", ring_index("xe", ring), key);
}

static void queues_of_an_engine_are_one_ring(void **state)
{
	struct queue first = new_queue("rcs17", "rcs0", 11),
		     second = new_queue("rcs18", "rcs0", 21);
	struct queue copy = new_queue("bcs19", "bcs0", 31), video = new_queue("vcs20", "vcs0", 41);

	video.width = 2;
	executes(&first, APP, 10, 14, EXEC);
	executes(&second, OTHER, 20, 26, EXEC);
	executes(&copy, APP, 30, 32, EXEC);
	executes(&video, APP, 40, 42, EXEC);
	report();
	assert_int_equal(count_at("/rings"), 3);
	assert_int_equal(number_at("/capture/watched_jobs"), 4);
	assert_int_equal(ring_has("rcs0", "jobs"), 2);
	assert_ms(ring_has("rcs0", "queue_ns/max"), 1);
	assert_ms(ring_has("rcs0", "run_ns/max"), 5);
	assert_string_equal(string_at("/rings/0/device"), DEVICE);
	assert_false(true_at("/rings/%zu/copy", ring_index("xe", "rcs0")));
	assert_true(true_at("/rings/%zu/copy", ring_index("xe", "bcs0")));
	assert_int_equal(count_at("/capture/blind_spots"), 0);
}

static void pins(double begin, double end, u32 ioctl)
{
	struct hfk_paging *paging = faults(APP, begin, end);

	paging->via = HFK_VIA_HMM;
	paging->ioctl = ioctl;
}

static void own_jobs_pass_the_pins_on(void **state)
{
	struct queue binds = new_queue("bcs2", "bcs8", 11), moves = new_queue("bcs0", "bcs8", 21);
	struct queue render = new_queue("rcs3", "rcs0", 31);

	binds.flags = BIND_QUEUE;
	moves.flags = KERNEL_QUEUE;
	pins(0, 7, VM_BIND);
	executes(&binds, APP, 8, 10, VM_BIND);
	/* The exec pins what was invalidated, binds it again and moves a buffer. */
	pins(11, 31, EXEC);
	executes(&binds, APP, 32, 34, EXEC);
	executes(&moves, APP, 35, 37, EXEC);
	use_ring("xe", "invalidation_fence");
	job(APP, 38, 9);
	executes(&render, APP, 40, 45, EXEC);
	report();
	assert_int_equal(count_at("/rings"), 2);
	assert_int_equal(ring_has("bcs8", "jobs"), 3);
	assert_int_equal(number_at("/capture/watched_jobs"), 1);
	assert_string_equal(string_at("/stalls/0/ring"), "rcs0");
	assert_ms(charged_by(1, "submit"), 20);
	assert_ms(charged_by(1, "staging"), 7);
}

static void another_driver_keeps_its_ring(void **state)
{
	struct queue render = new_queue("rcs3", "rcs0", 31);
	struct ring_job other = first_job("msm", "gfx", 41);

	executes(&render, APP, 10, 15, EXEC);
	arm_job(other, APP, 20, IOCTL_SUBMIT);
	push_job(other, APP, 20, IOCTL_SUBMIT);
	run_job(other, 21, 22, 1);
	report();
	assert_int_equal(ring_has("rcs0", "jobs"), 1);
	assert_int_equal(number_at("/rings/%zu/jobs", ring_index("msm", "gfx")), 1);
}

static void long_running_jobs_are_not_timed(void **state)
{
	struct queue compute = new_queue("ccs4", "ccs0", 11);

	fails(&compute, 1, -EOPNOTSUPP);
	faults(APP, 10, 30);
	fails(&compute, 31, -EOPNOTSUPP);
	report();
	assert_int_equal(ring_has("ccs0", "jobs"), 2);
	assert_int_equal(ring_has("ccs0", "inexact"), 2);
	assert_null(json_at("/rings/0/run_ns"));
	assert_ms(charged(2), 20);
	assert_true(true_at("/stalls/0/inexact"));
	/* The first job may well have been running still. */
	assert_null(json_at("/stalls/0/starved_ns"));
	assert_true(has_blind_spot("long-running queue"));
	assert_false(has_blind_spot("lazily"));
}

static void other_errors_are_not_long_running(void **state)
{
	struct queue render = new_queue("rcs4", "rcs0", 11);

	fails(&render, 1, -ECANCELED);
	report();
	assert_int_equal(ring_has("rcs0", "inexact"), 0);
	assert_false(has_blind_spot("long-running"));
}

static void absent_field_is_named(void **state)
{
	struct ring_job job = first_job("", "rcs3", 11);

	faults(APP, 0, 9);
	use_ring(DEVICE, "rcs0");
	finished_fence(hardware(job, 0), APP, HFK_RECORD_FENCE_INIT, 10);
	arm_job(job, APP, 10, EXEC);
	tells(APP, 10, EXEC, "xe_sched_job_exec", "seqno=1");
	push_job(job, APP, 10, EXEC);
	run_job(job, 11, 12, 0);
	report();
	assert_ms(charged(1), 9);
	assert_true(has_blind_spot("xe_sched_job_exec lacks its field 'flags'"));
}

static void stops_queues(double at, u64 work)
{
	tells(UNWATCHED, at + 0.1, 0, "xe_vma_userptr_invalidate", "asid=0");
	invalidates(UNWATCHED, at, at + 2, APP, HFK_REASON_MIGRATION, work);
	/* The work that preempts the queues pins nothing. */
	if (work)
		ends_work(at + 2, work);
}

/* It takes 10 ms, 5 of them swap-in. */
static void rebinds(double at, bool restarts)
{
	tells(KWORKER, at, 0, "xe_vm_rebind_worker_enter", "asid=0");
	serves(APP, at + 1, at + 6, ANON);
	use_ring("xe", "preempt");
	if (restarts)
		fence(KWORKER, HFK_RECORD_FENCE_INIT, at + 9, (u64)at);
	tells(KWORKER, at + 10, 0, "xe_vm_rebind_worker_exit", "asid=0");
}

static void rebind_is_a_pause(void **state)
{
	/* A job with a fence is in another VM, which goes on. */
	struct queue render = new_queue("rcs3", "rcs0", 11);

	executes(&render, APP, 1, 100, EXEC);
	stops_queues(10, 77);
	stops_queues(13, 0);
	rebinds(20, true);
	scene.paging_ns = MS(20);
	report();
	assert_int_equal(count_at("/stalls"), 1);
	assert_string_equal(string_at("/stalls/0/comm"), "app");
	assert_string_equal(string_at("/stalls/0/ring"), "paging");
	assert_ms(number_at("/stalls/0/paging_ns"), 20);
	assert_ms(number_at("/stalls/0/causes/0/ns"), 15);
	assert_string_equal(string_at("/stalls/0/causes/0/cause"), "invalidation");
	assert_string_equal(string_at("/stalls/0/causes/0/via"), "device");
	assert_string_equal(string_at("/stalls/0/causes/0/reason"), "migration");
	assert_string_equal(string_at("/stalls/0/causes/0/by/comm"), "stranger");
	assert_string_equal(string_at("/stalls/0/causes/0/mapping"), "[anon]");
	assert_string_equal(string_at("/stalls/0/causes/1/cause"), "swap-in");
}

static void idle_queues_and_old_notifiers_make_no_pause(void **state)
{
	happens(APP, HFK_RECORD_OPEN, 1);
	stops_queues(10, 77);
	rebinds(20, false);
	rebinds(100, true);
	stops_queues(200, 78);
	rebinds(5000, true);
	/* Another driver's notifier. */
	invalidates(UNWATCHED, 6000, 6002, APP, HFK_REASON_MIGRATION, 79);
	rebinds(6010, true);
	report();
	assert_int_equal(count_at("/stalls"), 4);
	assert_silent_on("\"invalidation\"");
}

static void gpu_fault_is_charged_to_its_owner(void **state)
{
	struct queue render = new_queue("rcs3", "rcs0", 11);

	executes(&render, APP, 1, 100, EXEC);
	tells(KWORKER, 10, 0, "pf_queue_work_func__enter", "none=0");
	serves(APP, 11, 19, ANON);
	tells(KWORKER, 22, 0, "pf_queue_work_func__return", "result=0");
	scene.paging_ns = MS(12);
	report();
	assert_int_equal(count_at("/stalls"), 1);
	assert_string_equal(string_at("/stalls/0/driver"), "xe");
	assert_string_equal(string_at("/stalls/0/ring"), "paging");
	assert_string_equal(string_at("/stalls/0/comm"), "app");
	assert_ms(number_at("/stalls/0/causes/0/ns"), 8);
	assert_string_equal(string_at("/stalls/0/causes/1/cause"), "fault-service");
	assert_ms(number_at("/stalls/0/causes/1/ns"), 4);
}

static void moves(double begin, double end, const char *from, const char *to, bool is_new)
{
	tells(APP, begin, EXEC, "xe_bo_move__enter", "none=0");
	tells(APP, begin, EXEC, "xe_bo_move",
	      "size=4096 old_placement_name=%s new_placement_name=%s move_lacks_source=%d", from,
	      to, is_new);
	tells(APP, end, EXEC, "xe_bo_move__return", "result=0");
}

static void only_copies_to_and_from_vram_are_moves(void **state)
{
	struct queue queue = new_queue("rcs7", "rcs0", 20);

	moves(0, 1, "system", "vram0", true);
	moves(2, 4, "system", "gtt", false);
	moves(5, 13, "vram0", "gtt", false);
	moves(14, 18, "gtt", "vram1", false);
	executes(&queue, APP, 19, 22, EXEC);
	scene.paging_ns = MS(12);
	report();
	assert_int_equal(count_at("/stalls/0/causes"), 2);
	assert_string_equal(string_at("/stalls/0/causes/0/cause"), "buffer-move");
	assert_string_equal(string_at("/stalls/0/causes/0/direction"), "to-host");
	assert_ms(number_at("/stalls/0/causes/0/ns"), 8);
	assert_int_equal(number_at("/stalls/0/causes/0/bytes"), 4096);
	assert_string_equal(string_at("/stalls/0/causes/1/direction"), "to-device");
}

static void tlb_flush_is_the_driver_s_job(void **state)
{
	struct queue queue = new_queue("rcs3", "rcs0", 11);
	struct ring_job flush = first_job("", "bcs12", 21);

	faults(APP, 0, 5);
	use_ring("xe", "tlb_inval_fence");
	finished_fence(hardware(flush, 0), APP, HFK_RECORD_FENCE_INIT, 6)->ioctl = VM_BIND;
	arm_job(flush, APP, 6, VM_BIND);
	push_job(flush, APP, 6, VM_BIND);
	run_job(flush, 6.1, 6.2, 0);
	executes(&queue, APP, 8, 12, EXEC);
	report();
	assert_int_equal(number_at("/capture/watched_jobs"), 1);
	assert_string_equal(string_at("/stalls/0/ring"), "rcs0");
	assert_ms(number_at("/stalls/0/paging_ns"), 5);
	assert_int_equal(number_at("/rings/%zu/jobs", ring_index("xe", "tlb-invalidation")), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(queues_of_an_engine_are_one_ring),
		SCENE_TEST(own_jobs_pass_the_pins_on),
		SCENE_TEST(another_driver_keeps_its_ring),
		SCENE_TEST(long_running_jobs_are_not_timed),
		SCENE_TEST(other_errors_are_not_long_running),
		SCENE_TEST(absent_field_is_named),
		SCENE_TEST(only_copies_to_and_from_vram_are_moves),
		SCENE_TEST(rebind_is_a_pause),
		SCENE_TEST(idle_queues_and_old_notifiers_make_no_pause),
		SCENE_TEST(gpu_fault_is_charged_to_its_owner),
		SCENE_TEST(tlb_flush_is_the_driver_s_job),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
