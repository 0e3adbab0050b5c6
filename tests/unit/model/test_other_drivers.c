// SPDX-License-Identifier: GPL-2.0
/* The drivers that hfk knows only by their fences, and amdgpu's user queues. */
#include "support/devices.h"
#include "support/driver_events.h"

#define SUBMIT 0x40186445

static void scheduled(struct ring_job job, double at, unsigned int fences_of_runner)
{
	arm_job(job, APP, at, SUBMIT);
	push_job(job, APP, at, SUBMIT);
	run_job(job, at + 0.1, at + 1, fences_of_runner);
}

static void waits_for_user_queues(double begin, double end)
{
	blocks(APP, begin + 0.1, end - 0.1, KWORKER);
	tells(APP, end, SUBMIT, "amdgpu_userq_ensure_ev_fence__return", "queues=7 ns=%" PRIu64,
	      MS(end - begin));
	use_ring("amdgpu_userq_fence", "gfx");
}

static void evicts_user_queues(double begin, double end)
{
	tells(KWORKER, begin, 0, "amdgpu_userq_evict__enter", "queues=7");
	tells(KWORKER, begin + 1, 0, "amdgpu_userq_restore_worker__enter", "none=0");
	tells(KWORKER, end, 0, "amdgpu_userq_restore_worker__return", "result=0");
}

static void submitter_makes_the_hardware_s_fence(void **state)
{
	static const char *const drivers[] = { "asahi", "amdxdna" };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(drivers); i++) {
		struct ring_job job;

		new_scene();
		job = first_job(drivers[i], "sched", 41);
		faults(APP, 0, 5);
		use_ring(drivers[i], "queue");
		submits(APP, 6, 99);
		signals(IRQ, 7, 99);
		scheduled(job, 6, 0);
		report();
		assert_int_equal(count_at("/rings"), 1);
		assert_int_equal(number_at("/rings/%zu/jobs", ring_index(drivers[i], "sched")), 1);
		assert_ms(charged(1), 5);
		assert_int_equal(count_at("/capture/blind_spots"), 0);
	}
}

static void binds_are_the_driver_s_jobs(void **state)
{
	faults(APP, 0, 5);
	scheduled(first_job("msm", "msm-vm-bind", 11), 6, 0);
	scheduled(first_job("panthor", "panthor-vm-bind", 21), 8, 0);
	scheduled(first_job("msm", "ring0", 31), 10, 1);
	report();
	assert_int_equal(number_at("/capture/watched_jobs"), 1);
	assert_string_equal(string_at("/stalls/0/ring"), "ring0");
	assert_ms(number_at("/stalls/0/paging_ns"), 5);
}

static void panthor_s_queues_are_one_ring(void **state)
{
	scheduled(first_job("panthor", "panthor-queue-3-1-0", 11), 1, 1);
	scheduled(first_job("panthor", "panthor-queue-9-1-2", 21), 5, 1);
	report();
	assert_int_equal(count_at("/rings"), 1);
	assert_int_equal(number_at("/rings/%zu/jobs", ring_index("panthor", "panthor-queue")), 2);
}

static void panfrost_s_heap_is_a_blind_spot(void **state)
{
	scheduled(first_job("panfrost", "pan_js", 11), 1, 1);
	report();
	assert_true(has_blind_spot("panfrost grows"));
}

static void ivpu_pins_after_its_fence(void **state)
{
	use_ring("intel_vpu", "0000:00:0b.0");
	submits(APP, 1, 1)->ioctl = SUBMIT;
	faults(APP, 2, 22)->ioctl = SUBMIT;
	faults(APP, 23, 26);
	signals(IRQ, 30, 1);
	submits(APP, 31, 2)->ioctl = SUBMIT;
	signals(IRQ, 32, 2);
	report();
	assert_ms(charged(1), 20);
	assert_ms(charged(2), 3);
}

static void flip_is_no_job(void **state)
{
	faults(APP, 0, 5);
	use_ring("vc4", "CRTC:91-crtc-2");
	job(APP, 6, 1);
	use_ring("rockchip", "CONNECTOR:40-Writeback-1");
	job(APP, 8, 2);
	use_ring("vgem", "unbound");
	job(APP, 10, 3);
	report();
	assert_int_equal(number_at("/capture/watched_jobs"), 1);
	assert_ms(charged(3), 5);
}

static void unknown_driver_is_named(void **state)
{
	use_ring("vmwgfx", "svga");
	job(APP, 1, 1);
	scheduled(first_job("v3d", "v3d_render", 11), 5, 1);
	report();
	assert_true(has_blind_spot("no rules for the driver vmwgfx."));
	assert_true(has_blind_spot("no rules for the driver v3d."));
}

static void user_queues_cost_what_the_next_job_waits(void **state)
{
	waits_for_user_queues(1, 4);
	job(APP, 4, 1);
	evicts_user_queues(10, 49);
	waits_for_user_queues(30, 50);
	job(APP, 50, 2);
	evicts_user_queues(100, 150);
	scene.paging_ns = MS(20);
	report();
	assert_int_equal(count_at("/stalls"), 1);
	assert_ms(charged(2), 20);
	assert_string_equal(string_at("/stalls/0/causes/0/cause"), "buffer-move");
}

static void restore_of_user_queues_is_no_device_fault(void **state)
{
	evicts_user_queues(10, 49);
	serves(APP, 12, 48, ANON);
	waits_for_user_queues(30, 50);
	job(APP, 50, 1);
	scene.paging_ns = MS(56);
	report();
	assert_int_equal(count_at("/stalls"), 1);
	assert_ms(charged(1), 20);
	assert_string_equal(string_at("/stalls/0/causes/0/reason"), "reclaim");
	assert_silent_on("prefetch-to-device");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(submitter_makes_the_hardware_s_fence),
		SCENE_TEST(binds_are_the_driver_s_jobs),
		SCENE_TEST(panthor_s_queues_are_one_ring),
		SCENE_TEST(panfrost_s_heap_is_a_blind_spot),
		SCENE_TEST(ivpu_pins_after_its_fence),
		SCENE_TEST(flip_is_no_job),
		SCENE_TEST(unknown_driver_is_named),
		SCENE_TEST(user_queues_cost_what_the_next_job_waits),
		SCENE_TEST(restore_of_user_queues_is_no_device_fault),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
