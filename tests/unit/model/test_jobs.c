// SPDX-License-Identifier: GPL-2.0
/* How fences become jobs, and what a job is charged besides the rules of the walk. */
#include "support/scene.h"

static void stall_describes_job_and_buffer(void **state)
{
	struct hfk_paging *paging = faults_in(APP, 2, 10, HFK_CAUSE_FILE_READ, MODEL);

	paging->via = HFK_VIA_PIN;
	paging->address += 0x3000;
	job(APP, 12, 7);
	report();
	assert_int_equal(number_at("/schema"), 1);
	assert_string_equal(string_at("/capture/source"), "module");
	assert_int_equal(count_at("/capture/blind_spots"), 0);
	assert_int_equal(number_at("/stalls/0/pid"), scene.tasks[APP]->pid);
	assert_string_equal(string_at("/stalls/0/comm"), "app");
	assert_string_equal(string_at("/stalls/0/driver"), "msm");
	assert_string_equal(string_at("/stalls/0/ring"), "gfx");
	assert_null(json_at("/stalls/0/call"));
	assert_int_equal(number_at("/stalls/0/context"), 1);
	assert_int_equal(number_at("/stalls/0/begin_ns"), AT(2));
	assert_int_equal(number_at("/stalls/0/submit_ns"), AT(12));
	assert_int_equal(number_at("/stalls/0/end_ns"), AT(13));
	assert_int_equal(number_at("/stalls/0/inherited_ns"), 0);
	assert_string_equal(string_at("/stalls/0/causes/0/cause"), "file-read");
	assert_string_equal(string_at("/stalls/0/causes/0/via"), "pin");
	assert_string_equal(string_at("/stalls/0/causes/0/address"), "0x7f0100003000");
	assert_string_equal(string_at("/stalls/0/causes/0/mapping"), "/data/model.bin");
	assert_int_equal(number_at("/stalls/0/causes/0/length"), 8 * 4096);
	assert_int_equal(number_at("/stalls/0/causes/0/offset"), 0x3000);
	assert_true(contains(string_at("/findings/0/advice"), "MADV_WILLNEED"));
}

static void each_link(void **state)
{
	sleeps(APP, 0, 3, WORKER);
	faults(WORKER, 1, 2);
	faults(APP, 4, 6);
	faults(APP, 6, 10)->ioctl = IOCTL_SUBMIT + 1;
	faults(APP, 10, 18)->ioctl = IOCTL_SUBMIT;
	submits(APP, 20, 1);
	faults(OTHER, 10, 36);
	signals(OTHER, 37, 1);
	faults(OTHER, 38, 50);
	report();
	assert_ms(charged_by(1, "producer"), 1);
	assert_ms(charged_by(1, "staging"), 2 + 4);
	assert_ms(charged_by(1, "submit"), 8);
	assert_ms(charged_by(1, "execution"), 16);
}

static void short_paging_makes_findings_but_no_stall(void **state)
{
	scene.min_stall_ns = HFK_DEFAULT_MIN_STALL_NS;
	faults(APP, 0, 0.999);
	job(APP, 2, 1);
	faults(APP, 4, 5);
	job(APP, 6, 2);
	report();
	assert_int_equal(count_at("/stalls"), 1);
	assert_ms(charged(2), 1);
	assert_ms(number_at("/findings/0/ns"), 1.999);
	assert_int_equal(number_at("/findings/0/jobs"), 2);
}

static void startup_is_set_apart(void **state)
{
	happens(APP, HFK_RECORD_EXEC, 0);
	faults_in(APP, 0, 1, HFK_CAUSE_FILE_READ, LIBRARY);
	faults_in(APP, 1, 3, HFK_CAUSE_FIRST_TOUCH, ANON);
	faults_in(APP, 3, 7, HFK_CAUSE_COPY_ON_WRITE, ANON);
	faults_in(APP, 7, 15, HFK_CAUSE_FILE_READ, MODEL);
	faults_in(APP, 15, 31, HFK_CAUSE_SWAP_IN, ANON);
	faults_in(APP, 31, 63, HFK_CAUSE_FIRST_TOUCH, ANON)->ioctl = IOCTL_SUBMIT;
	job(APP, 64, 1);
	faults_in(APP, 66, 69, HFK_CAUSE_FIRST_TOUCH, ANON);
	faults_in(APP, 69, 71, HFK_CAUSE_FILE_READ, LIBRARY);
	job(APP, 72, 2);
	report();
	assert_ms(number_at("/capture/startup_ns"), 1 + 2 + 4);
	assert_ms(charged_by(1, "staging"), 8 + 16);
	assert_ms(charged_by(1, "submit"), 32);
	assert_ms(charged(2), 5);
}

static void startup_covers_every_thread(void **state)
{
	happens(APP, HFK_RECORD_EXEC, 0);
	forks(APP, 1, WORKER);
	sleeps(APP, 2, 20, WORKER);
	faults_in(WORKER, 3, 19, HFK_CAUSE_FILE_MAP, LIBRARY);
	job(APP, 21, 1);
	report();
	assert_ms(charged(1), 0);
	assert_ms(number_at("/capture/startup_ns"), 16);
	assert_ms(number_at("/capture/unproven_ns"), 0);
}

static void exec_leaves_the_parent_behind(void **state)
{
	faults(APP, 0, 5);
	forks(APP, 6, CHILD);
	faults(CHILD, 7, 9);
	happens(CHILD, HFK_RECORD_EXEC, 10);
	faults(CHILD, 11, 12);
	job(CHILD, 13, 1);
	report();
	assert_ms(charged(1), 1);
}

static void starved_only_while_the_ring_is_idle(void **state)
{
	submits(UNWATCHED, 0, 1);
	signals(IRQ, 25, 1);
	faults(APP, 10, 30);
	job(APP, 31, 2);
	/* Less paging, but all of it lost, since the other ring's work does not hide it. */
	faults(APP, 40, 48);
	job(APP, 49, 3);
	use_ring("msm", "copy");
	submits(UNWATCHED, 35, 4);
	signals(IRQ, 60, 4);
	report();
	assert_int_equal(number_at("/stalls/0/seqno"), 3);
	assert_ms(number_at("/stalls/0/starved_ns"), 8);
	assert_ms(number_at("/stalls/1/paging_ns"), 20);
	assert_ms(number_at("/stalls/1/starved_ns"), 5);
}

static void job_does_not_hide_its_own_execution(void **state)
{
	submits(APP, 0, 1);
	faults(OTHER, 1, 11);
	job(UNWATCHED, 4, 2);
	signals(OTHER, 12, 1);
	report();
	assert_ms(number_at("/stalls/0/starved_ns"), 9);
}

static void vgem_shows_no_idleness(void **state)
{
	use_ring("vgem", "unbound");
	submits(APP, 0, 1)->flags = HFK_FENCE_LAZY;
	faults(APP, 1, 11);
	signals(APP, 12, 1);
	report();
	assert_ms(charged_by(1, "execution"), 10);
	assert_null(json_at("/stalls/0/starved_ns"));
	assert_int_equal(number_at("/rings/0/inexact"), 0);
}

static void first_to_finish_gets_shared_paging(void **state)
{
	u64 first;

	for (first = 1; first <= 2; first++) {
		new_scene();
		sleeps(APP, 0, 21, LOADER);
		sleeps(WORKER, 0, 22, LOADER);
		faults(LOADER, 1, 20);
		submits(APP, 23, 1);
		submits(WORKER, 24, 2);
		signals(IRQ, 30, first);
		signals(IRQ, 31, 3 - first);
		report();
		assert_ms(charged(first), 19);
		assert_ms(charged(3 - first), 0);
	}
}

static void later_job_gets_the_rest_of_a_record(void **state)
{
	sleeps(WORKER, 0, 22, LOADER);
	faults(LOADER, 1, 20);
	sleeps(APP, 15, 21, LOADER);
	job(APP, 23, 1);
	job(WORKER, 25, 2);
	report();
	assert_ms(charged(1), 5);
	assert_ms(charged(2), 14);
}

static void virtio_gpu_submits_at_emit(void **state)
{
	use_ring("virtio_gpu", "controlq");
	submits(APP, 1, 7)->seqno = 0;
	faults(APP, 2, 6)->ioctl = IOCTL_SUBMIT;
	fence(APP, HFK_RECORD_FENCE_EMIT, 7, 7);
	signals(IRQ, 10, 7);
	/* Never emitted, so never a job. */
	submits(APP, 11, 8)->seqno = 0;
	fence(APP, HFK_RECORD_FENCE_DESTROY, 12, 8)->seqno = 0;
	report();
	assert_ms(charged_by(7, "submit"), 4);
	assert_int_equal(number_at("/stalls/0/submit_ns"), AT(7));
	assert_ms(number_at("/rings/0/run_ns/max"), 3);
	assert_int_equal(number_at("/rings/0/jobs"), 1);
	assert_int_equal(number_at("/rings/0/unfinished"), 0);
}

static void drivers_own_job_ends_no_walk(void **state)
{
	use_ring("virtio_gpu", "controlq");
	faults(APP, 0, 5);
	submits(APP, 6, 1)->ioctl = IOCTL_RESOURCE_CREATE;
	fence(APP, HFK_RECORD_FENCE_EMIT, 6, 1)->ioctl = IOCTL_RESOURCE_CREATE;
	signals(IRQ, 7, 1);
	faults(APP, 8, 10);
	job(APP, 11, 2);
	fence(APP, HFK_RECORD_FENCE_EMIT, 11, 2);
	report();
	assert_int_equal(count_at("/stalls"), 1);
	assert_ms(charged(2), 7);
	assert_int_equal(number_at("/rings/0/jobs"), 2);
}

static void polling_a_lazy_fence_is_no_work(void **state)
{
	submits(APP, 0, 1)->flags = HFK_FENCE_LAZY;
	faults(OTHER, 1, 200);
	signals(OTHER, 201, 1);
	submits(APP, 210, 2)->flags = HFK_FENCE_LAZY;
	fence(APP, HFK_RECORD_FENCE_ENABLE, 211, 2);
	signals(IRQ, 213, 2);
	report();
	assert_ms(charged(1), 0);
	assert_int_equal(number_at("/rings/0/jobs"), 2);
	assert_int_equal(number_at("/rings/0/inexact"), 1);
	assert_int_equal(count_at("/slow"), 0);
	assert_true(has_blind_spot("lazily"));
}

static void slow_but_not_paging(void **state)
{
	submits(APP, 0, 1);
	faults(OTHER, 1, 499);
	signals(IRQ, 500, 1);
	report();
	assert_ms(charged(1), 0);
	assert_int_equal(number_at("/slow/0/seqno"), 1);
}

static void loss_cuts_the_path(void **state)
{
	/* A sleep that would have ended the walk may be among what was lost. */
	faults(APP, 0, 5);
	loses(6, 30, 9);
	faults(APP, 31, 34);
	job(APP, 35, 1);
	faults(APP, 40, 42);
	job(APP, 43, 2);
	report();
	assert_int_equal(number_at("/capture/lost"), 9);
	assert_ms(charged(1), 3);
	assert_true(true_at("/stalls/0/inexact"));
	assert_ms(charged(2), 2);
	assert_false(true_at("/stalls/1/inexact"));
	assert_true(has_blind_spot("For 1 job, part of the path is missing"));
}

static void loss_after_the_submit_keeps_the_path(void **state)
{
	faults(APP, 0, 5);
	submits(APP, 6, 1);
	loses(7, 8, 1);
	signals(IRQ, 9, 1);
	report();
	assert_ms(charged(1), 5);
}

static void lost_signal_does_not_keep_the_ring_busy(void **state)
{
	submits(APP, 0, 1);
	loses(1, 2, 1);
	faults(APP, 3, 9);
	job(APP, 10, 2);
	report();
	assert_ms(number_at("/stalls/0/starved_ns"), 6);
}

static void fence_destroyed_unsignalled(void **state)
{
	struct hfk_fence_event *event;

	faults(APP, 0, 5);
	submits(APP, 6, 1);
	fence(APP, HFK_RECORD_FENCE_DESTROY, 7, 1);
	/* The next fence has the same address. */
	faults(APP, 8, 10);
	submits(APP, 11, 1)->seqno = 2;
	event = fence(IRQ, HFK_RECORD_FENCE_SIGNAL, 12, 1);
	event->seqno = 2;
	report();
	assert_int_equal(count_at("/stalls"), 1);
	assert_ms(charged(2), 2);
	assert_ms(number_at("/stalls/0/starved_ns"), 2);
	assert_int_equal(number_at("/rings/0/jobs"), 1);
	assert_int_equal(number_at("/rings/0/unfinished"), 1);
}

static void reused_tid_has_no_past(void **state)
{
	int exit_seen;

	for (exit_seen = 0; exit_seen <= 1; exit_seen++) {
		new_scene();
		scene.tasks[CHILD]->host_tid = scene.tasks[OTHER]->host_tid;
		scene.tasks[CHILD]->host_pid = scene.tasks[OTHER]->host_pid;
		faults(OTHER, 0, 5);
		if (exit_seen)
			happens(OTHER, HFK_RECORD_EXIT, 6);
		faults(CHILD, 7, 9);
		job(CHILD, 10, 1);
		report();
		assert_ms(charged(1), 2);
		assert_string_equal(string_at("/stalls/0/comm"), "child");
	}
}

static void exited_producer_is_still_walked(void **state)
{
	sleeps(APP, 0, 8, WORKER);
	faults(WORKER, 1, 7);
	happens(WORKER, HFK_RECORD_EXIT, 9);
	job(APP, 10, 1);
	report();
	assert_ms(charged_by(1, "producer"), 6);
}

static void containers_are_no_jobs(void **state)
{
	static const char *const drivers[] = { "dma_fence_array", "dma_fence_chain", "stub",
					       "amdgpu_amdkfd_fence" };
	size_t i;

	faults(APP, 0, 5);
	job(APP, 20, 9);
	for (i = 0; i < ARRAY_SIZE(drivers); i++) {
		use_ring(drivers[i], "unbound");
		job(APP, 6 + 2.0 * i, i + 1);
	}
	report();
	assert_ms(charged(9), 5);
	assert_int_equal(count_at("/rings"), 1);
	assert_int_equal(number_at("/capture/watched_jobs"), 1);
}

static void ring_percentiles(void **state)
{
	int i;

	/* Its submit is not in the capture. */
	signals(IRQ, 0, 999);
	for (i = 1; i <= 200; i++) {
		submits(APP, i, i);
		signals(IRQ, 2 * i, i);
	}
	report();
	assert_int_equal(number_at("/rings/0/jobs"), 200);
	assert_ms(number_at("/rings/0/run_ns/p50"), 100);
	assert_ms(number_at("/rings/0/run_ns/p99"), 198);
	assert_ms(number_at("/rings/0/run_ns/max"), 200);
}

static void helper_keeps_its_own_startup(void **state)
{
	happens(OTHER, HFK_RECORD_EXEC, 0);
	sleeps(APP, 1, 2, OTHER);
	job(APP, 3, 1);
	sleeps(APP, 10, 30, OTHER);
	faults_in(OTHER, 11, 14, HFK_CAUSE_FIRST_TOUCH, ANON);
	faults_in(OTHER, 14, 29, HFK_CAUSE_FILE_READ, LIBRARY);
	job(APP, 31, 2);
	faults_in(OTHER, 40, 50, HFK_CAUSE_FIRST_TOUCH, ANON);
	job(OTHER, 51, 3);
	report();
	assert_ms(charged(2), 3);
	assert_ms(charged(3), 0);
}

static void fence_of_a_fault_is_the_drivers(void **state)
{
	faults(APP, 0, 5);
	submits(APP, 6, 1)->flags = HFK_FENCE_UNASKED;
	signals(IRQ, 7, 1);
	job(APP, 8, 2);
	report();
	assert_ms(charged(2), 5);
}

static void unseen_paging_clears_no_job(void **state)
{
	submits(APP, 0, 1);
	signals(UNWATCHED, 200, 1);
	submits(APP, 300, 2);
	faults(KWORKER, 301, 499);
	signals(IRQ, 500, 2);
	report();
	assert_int_equal(count_at("/slow"), 0);
	assert_true(has_blind_spot("For 1 job, part of the path is missing"));
}

static void lazy_job_hides_no_paging(void **state)
{
	submits(APP, 0, 1)->flags = HFK_FENCE_LAZY;
	faults(APP, 1, 20);
	submits(APP, 21, 2);
	signals(APP, 21.5, 1);
	signals(IRQ, 22, 2);
	report();
	assert_null(json_at("/stalls/0/starved_ns"));
}

static void unfinished_job_is_no_clean_result(void **state)
{
	job(APP, 0, 1);
	faults(APP, 2, 32);
	submits(APP, 33, 2);
	report();
	assert_true(has_blind_spot("30 ms of paging lay on the paths of unfinished jobs"));
	show(REPORT_TEXT);
	assert_says("The capture is incomplete");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(stall_describes_job_and_buffer),
		SCENE_TEST(each_link),
		SCENE_TEST(short_paging_makes_findings_but_no_stall),
		SCENE_TEST(startup_is_set_apart),
		SCENE_TEST(startup_covers_every_thread),
		SCENE_TEST(exec_leaves_the_parent_behind),
		SCENE_TEST(starved_only_while_the_ring_is_idle),
		SCENE_TEST(job_does_not_hide_its_own_execution),
		SCENE_TEST(vgem_shows_no_idleness),
		SCENE_TEST(first_to_finish_gets_shared_paging),
		SCENE_TEST(later_job_gets_the_rest_of_a_record),
		SCENE_TEST(virtio_gpu_submits_at_emit),
		SCENE_TEST(drivers_own_job_ends_no_walk),
		SCENE_TEST(polling_a_lazy_fence_is_no_work),
		SCENE_TEST(slow_but_not_paging),
		SCENE_TEST(loss_cuts_the_path),
		SCENE_TEST(loss_after_the_submit_keeps_the_path),
		SCENE_TEST(lost_signal_does_not_keep_the_ring_busy),
		SCENE_TEST(fence_destroyed_unsignalled),
		SCENE_TEST(reused_tid_has_no_past),
		SCENE_TEST(exited_producer_is_still_walked),
		SCENE_TEST(containers_are_no_jobs),
		SCENE_TEST(ring_percentiles),
		SCENE_TEST(helper_keeps_its_own_startup),
		SCENE_TEST(fence_of_a_fault_is_the_drivers),
		SCENE_TEST(unseen_paging_clears_no_job),
		SCENE_TEST(lazy_job_hides_no_paging),
		SCENE_TEST(unfinished_job_is_no_clean_result),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
