// SPDX-License-Identifier: GPL-2.0
/* Jobs from stock trace events, under old and new names, and from captures of real GPUs. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "support/imported_files.h"

/* Beside the checkout, with their right answers. They are not the project's to hand on. */
#define CAPTURES "../shared/captures/"

#define APP_AT(ms) "app-41 [000] ..... 10.00" #ms ": "
#define RING_AT(ms) "gfx-9 [000] ..... 10.00" #ms ": "
#define IRQ_AT(ms) "other-77 [000] d.h1. 10.00" #ms ": "
#define SCHEDULED "driver=drm_sched timeline=gfx context=20 seqno=5\n"
#define FINISHED "driver=drm_sched timeline=gfx context=21 seqno=5\n"
#define ARMED APP_AT(0) "dma_fence_init: " SCHEDULED APP_AT(0) "dma_fence_init: " FINISHED
#define OLD_JOB \
	"entity=00000000a1, id=3, fence=000000007e57ab1e, ring=gfx, job count:0, hw job count:0\n"
#define NEW_JOB "dev=0000:03:00.0, fence=21:5, ring=gfx, job count:0, hw job count:0, client_id:4\n"
#define OLD_QUEUE APP_AT(1) "drm_sched_job: " OLD_JOB
#define OLD_RUN RING_AT(3) "drm_run_job: " OLD_JOB
#define OLD_DONE IRQ_AT(7) "drm_sched_process_job: fence=000000007e57ab1e signaled\n"
#define TAKEN RING_AT(3) "dma_fence_signaled: " SCHEDULED
#define SIGNALLED IRQ_AT(7) "dma_fence_signaled: " FINISHED
#define AMDGPU_JOB "sched_job=3, timeline=gfx, context=21, seqno=5, ring_name=gfx, num_ibs=1\n"
#define NEW_AMDGPU_JOB "timeline=gfx, fence=21:5, ring_name=gfx, num_ibs=1\n"

static const struct imported_job *only_job(const char *text)
{
	const struct imported_job *job;
	size_t count;

	import_text(text);
	assert_int_equal(number_at("/capture/unreadable"), 0);
	job = imported_jobs(&count);
	assert_int_equal(count, 1);
	assert_string_equal(job->comm, "app");
	return job;
}

static void assert_ring(size_t ring, const char *name, u64 jobs, u64 inexact)
{
	assert_string_equal(string_at("/rings/%zu/ring", ring), name);
	assert_int_equal(number_at("/rings/%zu/jobs", ring), jobs);
	assert_int_equal(number_at("/rings/%zu/inexact", ring), inexact);
}

static void assert_submit_run_done(const char *text)
{
	const struct imported_job *job = only_job(text);

	assert_ms(job->submit, 10001);
	assert_ms(job->run, 10003);
	assert_ms(job->done, 10007);
	assert_int_equal(count_at("/rings"), 1);
	assert_int_equal(number_at("/rings/0/unfinished"), 0);
}

static void scheduler_with_any_set_of_its_events(void **state)
{
	assert_submit_run_done(ARMED OLD_QUEUE OLD_RUN TAKEN OLD_DONE SIGNALLED);
	assert_false(has_blind_spot("signalled whose"));
	assert_submit_run_done(OLD_QUEUE OLD_RUN OLD_DONE);
	assert_submit_run_done(OLD_QUEUE OLD_RUN TAKEN OLD_DONE SIGNALLED);
	assert_submit_run_done(
		APP_AT(1) "drm_sched_job_queue: " NEW_JOB RING_AT(3) "drm_sched_job_run: " NEW_JOB
			IRQ_AT(7) "drm_sched_job_done: fence=21:5 signaled\n");
	assert_string_equal(string_at("/rings/0/device"), "0000:03:00.0");
}

static void scheduler_with_only_its_fences(void **state)
{
	const struct imported_job *job = only_job(ARMED TAKEN SIGNALLED);

	assert_ms(job->done - job->submit, 7);
	assert_true(has_blind_spot("scheduler's events were not recorded"));
}

static void amdgpu_old_and_new(void **state)
{
	assert_submit_run_done(
		APP_AT(1) "amdgpu_cs_ioctl: " AMDGPU_JOB RING_AT(
			3) "amdgpu_sched_run_job: " AMDGPU_JOB
			IRQ_AT(7) "fence_signaled: driver=amd_sched timeline=gfx context=21 seqno=5\n");
	assert_string_equal(string_at("/rings/0/driver"), "amdgpu");
	assert_submit_run_done(
		ARMED APP_AT(1) "amdgpu_cs_ioctl: " AMDGPU_JOB OLD_QUEUE OLD_RUN RING_AT(
			3) "amdgpu_sched_run_job: " AMDGPU_JOB TAKEN OLD_DONE SIGNALLED);
	assert_submit_run_done(APP_AT(1) "amdgpu_cs_ioctl: " NEW_AMDGPU_JOB RING_AT(
		3) "amdgpu_sched_run_job: " NEW_AMDGPU_JOB SIGNALLED);
}

static void job_whose_run_went_unseen_has_no_times(void **state)
{
	only_job(APP_AT(1) "amdgpu_cs_ioctl: " AMDGPU_JOB SIGNALLED);
	assert_null(json_at("/rings/0/queue_ns"));
	assert_null(json_at("/rings/0/run_ns"));
}

static void i915_old_and_new(void **state)
{
	assert_submit_run_done(APP_AT(1) "i915_gem_request_add: dev=0, ring=1, ctx=8, seqno=5, global=0\n" IRQ_AT(
		3) "i915_gem_request_in: dev=0, ring=1, ctx=8, seqno=5, global=9, port=0\n" IRQ_AT(7) "i915_gem_request_out: dev=0, ring=1, ctx=8, seqno=5, global=9\n");
	assert_submit_run_done(
		APP_AT(0) "dma_fence_init: driver=0000:00:02.0 timeline=Web Content[41] context=8 seqno=5\n" APP_AT(1) "i915_request_add: dev=0, engine=1:0, ctx=8, seqno=5, tail=96\n" IRQ_AT(3) "i915_request_in: dev=0, engine=1:0, ctx=8, seqno=5, prio=0, port=0\n" IRQ_AT(
			4) "i915_request_out: dev=0, engine=1:0, ctx=8, seqno=5, completed?=0\n" IRQ_AT(5) "i915_request_in: dev=0, engine=1:0, ctx=8, seqno=5, prio=0, port=0\n" IRQ_AT(6) "dma_fence_signaled: driver=i915 timeline=signaled context=8 seqno=5\n" IRQ_AT(7) "i915_request_out: dev=0, engine=1:0, ctx=8, seqno=5, completed?=1\n");
	assert_string_equal(string_at("/rings/0/ring"), "bcs0");
	assert_true(true_at("/rings/0/copy"));
}

static void names_may_change_during_a_fences_life(void **state)
{
	const struct imported_job *job = only_job(
		APP_AT(0) "dma_fence_init: driver=stub timeline=stub context=0 seqno=0\n" APP_AT(1) "dma_fence_init: driver=msm timeline=ring 0 context=3 seqno=5\n" APP_AT(2) "dma_fence_init: driver=dma_fence_chain timeline=unbound context=4 seqno=1\n" IRQ_AT(
			7) "dma_fence_signaled: driver=detached-driver timeline=signaled-timeline context=3 seqno=5\n" APP_AT(8) "dma_fence_destroy: driver=dma_fence_chain timeline=unbound context=4 seqno=1\n");

	assert_string_equal(job->ring, "ring 0");
	assert_int_equal(count_at("/rings"), 1);
	assert_false(has_blind_spot("did not finish"));
}

static void counter_in_the_drivers_name_makes_no_ring(void **state)
{
	import_text(
		"a-1 [000] 1.0: dma_fence_init: driver=sde_fence:crtc7:9 timeline=crtc7 context=3 seqno=9\n"
		"a-1 [000] 1.1: dma_fence_init: driver=sde_fence:crtc7:10 timeline=crtc7 context=3 seqno=10\n"
		"a-1 [000] 1.2: dma_fence_signaled: driver=sde_fence:crtc7:9 timeline=crtc7 context=3 seqno=9\n"
		"a-1 [000] 1.3: dma_fence_signaled: driver=stub timeline=stub context=3 seqno=10\n");
	assert_int_equal(count_at("/rings"), 1);
	assert_string_equal(string_at("/rings/0/driver"), "sde_fence:crtc7");
	assert_ring(0, "crtc7", 2, 0);
}

static void unfinished_only_while_every_cpu_recorded(void **state)
{
	import_text(
		APP_AT(1) "dma_fence_init: driver=msm timeline=r context=3 seqno=1\n" APP_AT(2) "dma_fence_init: driver=msm timeline=r context=3 seqno=2\n" APP_AT(
			3) "dma_fence_destroy: driver=msm timeline=r context=3 seqno=2\n"
			   "x-5 [001] ..... 10.004: irq_handler_entry: irq=9 name=acpi\n");
	assert_int_equal(count_at("/rings"), 0);
	assert_true(has_blind_spot("2 earlier jobs have no end"));

	import_text("x-5 [001] ..... 10.000: irq_handler_entry: irq=9 name=acpi\n" APP_AT(
		1) "dma_fence_init: driver=msm timeline=r context=3 seqno=1\n");
	assert_int_equal(number_at("/rings/0/unfinished"), 1);
}

static void open_capture(const char *path)
{
	if (access(CAPTURES, F_OK)) {
		print_message(
			"# %s is absent: it holds real GPUs' traces, which the project may not ship\n",
			CAPTURES);
		skip();
	}
	if (scene.fd >= 0)
		close(scene.fd);
	scene.fd = open(path, O_RDONLY | O_CLOEXEC);
	assert_true(scene.fd >= 0);
}

static void assert_times(size_t ring, const char *key, u64 p50, u64 p99, u64 max)
{
	assert_int_equal(number_at("/rings/%zu/%s/p50", ring, key), p50);
	assert_int_equal(number_at("/rings/%zu/%s/p99", ring, key), p99);
	assert_int_equal(number_at("/rings/%zu/%s/max", ring, key), max);
}

/* Each row that has a submit and a done is a job, with those very times, and there is no other. */
static void assert_listed_jobs(void)
{
	FILE *table = fopen(CAPTURES "amdgpu-vr.jobs.csv", "r");
	size_t count, rows = 0, i;
	const struct imported_job *jobs = imported_jobs(&count);
	static char listed[1 << 20];
	char row[256];

	assert_non_null(table);
	assert_in_range(fread(listed, 1, sizeof(listed) - 1, table), 1, sizeof(listed) - 2);
	rewind(table);
	while (fgets(row, sizeof(row), table))
		rows += !strstr(row, ",,") && !strstr(row, ",\n") && !strstr(row, ",\r");
	fclose(table);
	assert_int_equal(count, rows - 1);
	for (i = 0; i < count; i++) {
		snprintf(row, sizeof(row),
			 "\n%s,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64,
			 jobs[i].ring, jobs[i].context, jobs[i].seqno, jobs[i].submit, jobs[i].run,
			 jobs[i].done);
		assert_non_null(memmem(listed, sizeof(listed), row, strlen(row)));
	}
}

static void assert_amdgpu_capture(void)
{
	import_file();
	assert_int_equal(count_at("/rings"), 1);
	assert_ring(0, "gfx", 2752, 0);
	assert_int_equal(number_at("/rings/0/unfinished"), 0);
	assert_times(0, "queue_ns", 4801795, 18665659, 21820472);
	assert_times(0, "run_ns", 302236, 7634807, 11603766);
	assert_false(true_at("/capture/truncated"));
	assert_listed_jobs();
}

static void real_amdgpu(void **state)
{
	open_capture(CAPTURES "amdgpu-vr.dat");
	assert_amdgpu_capture();
	convert_with("trace-cmd report -t $IN");
	assert_amdgpu_capture();
	open_capture(CAPTURES "amdgpu-vr.v7.dat");
	assert_amdgpu_capture();
}

static void real_i915(void **state)
{
	open_capture(CAPTURES "i915-encode.txt");
	import_file();
	assert_ring(0, "0", 958, 214);
	assert_times(0, "queue_ns", 8000, 5382000, 6771000);
	assert_times(0, "run_ns", 624000, 5060000, 5962000);
	assert_ring(1, "2", 60, 0);
	assert_times(1, "queue_ns", 2781000, 7410000, 7410000);
	assert_times(1, "run_ns", 52000, 239000, 239000);

	open_capture(CAPTURES "i915-stock-events.txt");
	import_file();
	assert_int_equal(number_at("/rings/0/jobs") + number_at("/rings/1/jobs"), 196);
	assert_int_equal(number_at("/rings/0/inexact") + number_at("/rings/1/inexact"), 196);
	assert_null(json_at("/rings/0/queue_ns"));
	assert_null(json_at("/rings/0/run_ns"));
}

static void real_virtio_gpu(void **state)
{
	open_capture(CAPTURES "virtio-gpu-upload.txt");
	import_file();
	assert_ring(0, "controlq", 8, 0);
	assert_null(json_at("/rings/0/queue_ns"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(scheduler_with_any_set_of_its_events),
		SCENE_TEST(scheduler_with_only_its_fences),
		SCENE_TEST(amdgpu_old_and_new),
		SCENE_TEST(job_whose_run_went_unseen_has_no_times),
		SCENE_TEST(i915_old_and_new),
		SCENE_TEST(names_may_change_during_a_fences_life),
		SCENE_TEST(counter_in_the_drivers_name_makes_no_ring),
		SCENE_TEST(unfinished_only_while_every_cpu_recorded),
		SCENE_TEST(real_amdgpu),
		SCENE_TEST(real_i915),
		SCENE_TEST(real_virtio_gpu),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
