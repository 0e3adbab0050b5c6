// SPDX-License-Identifier: GPL-2.0
/* amdgpu's jobs, moves and notifier lock, with events in the order that its source has them. */
#include "support/explain_checks.h"
#include "support/driver_events.h"

#define CS 0xc0186444
#define GEM_VA 0x40286448
#define DRAW 7 /* its seqno, which no other job has */
#define MIB (1U << 20)

enum placement {
	SYSTEM,
	GTT,
	VRAM,
	GDS,
	PREEMPTIBLE = 6
};

static struct ring_job copy, update, draw;

static void use_amdgpu(bool loaded_at_start)
{
	if (loaded_at_start)
		assert_false(hfk_capture_note(&scene.capture, HFK_FACT_DRIVER "amdgpu", "hooked"));
	copy = first_job("amdgpu", "sdma0", 11);
	update = first_job("amdgpu", "page0", 21);
	draw = first_job("amdgpu", "gfx_0.0.0", 31);
	draw.seqno = DRAW;
}

static void announce(struct ring_job job, enum actor actor, double at)
{
	tells(actor, at, CS, "amdgpu_cs_ioctl", "context=%" PRIu64 " seqno=%" PRIu64, job.context,
	      job.seqno);
}

static void submit(struct ring_job job, enum actor actor, double at)
{
	arm_job(job, actor, at, CS);
	announce(job, actor, at);
	push_job(job, actor, at + 0.01, CS);
}

static void own_job(struct ring_job job, enum actor actor, double at, u32 ioctl)
{
	arm_job(job, actor, at, ioctl);
	push_job(job, actor, at, ioctl);
}

static void userptr_faults(enum actor actor, double begin, double end)
{
	struct hfk_paging *paging = faults(actor, begin, end);

	paging->via = HFK_VIA_HMM;
	paging->ioctl = CS;
}

static void move(enum actor actor, double begin, double end, int from, int to, u32 size)
{
	tells(actor, begin, CS, "amdgpu_bo_move__enter", "none=0");
	tells(actor, begin, CS, "amdgpu_bo_move", "old_placement=%u new_placement=%u bo_size=%u",
	      from, to, size);
	tells(actor, end, CS, "amdgpu_bo_move__return", "result=0");
}

/* The move takes its thread no time to speak of, and leaves the copy to the ring. */
static void queued_move(enum actor actor, double at, int from, int to, u32 size, double run,
			double done)
{
	move(actor, at, at + 0.002, from, to, size);
	own_job(copy, actor, at + 0.001, CS);
	run_job(copy, run, done, 1);
}

static void waits_for(struct ring_job job, enum actor actor, double begin, double end)
{
	finished_fence(job, actor, HFK_RECORD_WAIT_BEGIN, begin);
	sleeps(actor, begin, end, IRQ);
	finished_fence(job, actor, HFK_RECORD_WAIT_END, end);
}

static void first_submit_keeps_its_faults(void **state)
{
	use_amdgpu(true);
	userptr_faults(APP, 0, 20);
	own_job(update, APP, 21, CS);
	run_job(update, 21.5, 22, 1);
	submit(draw, APP, 23);
	/* The flush of the job's address space takes a fence too. */
	run_job(draw, 25, 30, 2);
	tells(KWORKER, 25.5, 0, "amdgpu_sched_run_job", "context=31 seqno=%d", DRAW);
	report();
	assert_ms(charged_by(DRAW, "submit"), 20);
	assert_int_equal(number_at("/capture/watched_jobs"), 1);
	assert_int_equal(number_at("/stalls/0/submit_ns"), AT(23));
	assert_int_equal(number_at("/stalls/0/handed_over_ns"), AT(25.5));
	assert_int_equal(count_at("/rings"), 2);
	assert_true(true_at("/rings/%zu/copy", ring_index("amdgpu", "page0")));
	assert_false(true_at("/rings/%zu/copy", ring_index("amdgpu", "gfx_0.0.0")));
	assert_int_equal(number_at("/rings/%zu/jobs", ring_index("amdgpu", "gfx_0.0.0")), 1);
	assert_int_equal(count_at("/capture/blind_spots"), 0);
}

static void binds(double at, int buffer, int from, int to)
{
	tells(APP, at, CS, "amdgpu_bo_move", "bo=%d old_placement=%u new_placement=%u bo_size=%u",
	      buffer, from, to, MIB);
	tells(APP, at, CS, "amdgpu_bo_move__return", "ns=%" PRIu64, MS(1));
}

static void maps(double begin, double end)
{
	tells(APP, end, CS, "amdgpu_vm_update_range__return", "ns=%" PRIu64, MS(end - begin));
}

static void only_a_buffer_that_is_bound_again_is_charged_its_mapping(void **state)
{
	use_amdgpu(true);
	binds(1, 1, GTT, SYSTEM);
	binds(2, 2, SYSTEM, GTT);
	maps(3, 8);
	binds(9, 1, SYSTEM, GTT);
	maps(10, 30);
	submit(draw, APP, 31);
	run_job(draw, 32, 33, 1);
	maps(40, 50);
	draw.seqno++;
	submit(draw, APP, 51);
	run_job(draw, 52, 53, 1);
	scene.paging_ns = MS(21);
	report();
	assert_ms(charged_by(DRAW, "submit"), 21);
	assert_string_equal(string_at("/stalls/0/causes/0/cause"), "pinning");
	assert_ms(charged(DRAW + 1), 0);
}

/* amdgpu clears a program's VRAM as it exits, which may outlast the recording. */
static void own_job_that_does_not_finish_is_no_blind_spot(void **state)
{
	use_amdgpu(true);
	submit(draw, APP, 1);
	run_job(draw, 2, 3, 1);
	own_job(update, APP, 4, GEM_VA);
	report();
	assert_int_equal(number_at("/rings/%zu/unfinished", ring_index("drm_sched", "page0")), 1);
	assert_int_equal(count_at("/capture/blind_spots"), 0);
	draw.seqno++;
	submit(draw, APP, 5);
	report();
	assert_true(has_blind_spot("1 job did not finish"));
}

static void program_may_use_the_copy_ring(void **state)
{
	use_amdgpu(true);
	faults(APP, 0, 20);
	copy.seqno = DRAW;
	submit(copy, APP, 21);
	run_job(copy, 22, 23, 1);
	report();
	assert_ms(charged_by(DRAW, "staging"), 20);
}

/* As in a capture from before these events were taken, or with a build that lacks them. */
static void without_the_event_only_the_ioctl_tells(void **state)
{
	int lacking;

	for (lacking = 0; lacking < 2; lacking++) {
		new_scene();
		use_amdgpu(lacking);
		if (lacking)
			assert_false(hfk_capture_note(&scene.capture, HFK_FACT_UNSEEN "8",
						      "amdgpu_cs_ioctl is absent."));
		faults(APP, 0, 20);
		own_job(update, APP, 21, GEM_VA);
		run_job(update, 21.5, 22, 1);
		copy.seqno = DRAW;
		own_job(copy, APP, 23, CS);
		run_job(copy, 24, 25, 1);
		report();
		assert_ms(charged(DRAW), 20);
	}
}

static void job_whose_event_is_lost_stays_the_program_s(void **state)
{
	use_amdgpu(true);
	faults(APP, 0, 20);
	arm_job(copy, APP, 21, CS);
	loses(21.1, 21.2, 1);
	push_job(copy, APP, 21.3, CS);
	run_job(copy, 22, 23, 1);
	report();
	assert_int_equal(number_at("/capture/watched_jobs"), 1);
	assert_true(has_blind_spot("part of the path"));
}

static void gang_is_charged_once(void **state)
{
	struct ring_job member;

	use_amdgpu(true);
	member = first_job("amdgpu", "comp_1.0.0", 41);
	userptr_faults(APP, 0, 20);
	arm_job(member, APP, 21, CS);
	arm_job(draw, APP, 21, CS);
	announce(member, APP, 21.1);
	push_job(member, APP, 21.1, CS);
	announce(draw, APP, 21.2);
	push_job(draw, APP, 21.2, CS);
	add_dependency(draw, (struct ring_job){ member.context - 1, 1, NULL }, 21.3);
	run_job(member, 22, 26, 1);
	run_job(draw, 22.1, 25, 1);
	report();
	assert_int_equal(number_at("/capture/watched_jobs"), 2);
	assert_int_equal(count_at("/stalls"), 1);
	assert_ms(charged_by(1, "submit"), 20);
	assert_int_equal(count_at("/capture/blind_spots"), 0);
}

/* An invalidation gives -EAGAIN after the fences were made, and libdrm tries again. */
static void abandoned_submit_ends_no_walk(void **state)
{
	use_amdgpu(true);
	userptr_faults(APP, 0, 10);
	draw.seqno--;
	arm_job(draw, APP, 11, CS);
	finished_fence(draw, APP, HFK_RECORD_FENCE_DESTROY, 11.5);
	userptr_faults(APP, 12, 17);
	draw.seqno++;
	submit(draw, APP, 18);
	run_job(draw, 19, 20, 1);
	report();
	assert_ms(charged_by(DRAW, "submit"), 15);
	assert_int_equal(count_at("/capture/blind_spots"), 0);
}

static void only_moves_across_the_bus_count(void **state)
{
	static const struct {
		int from, to;
		const char *direction;
	} moves[] = {
		{ GTT, VRAM, "to-device" }, { PREEMPTIBLE, VRAM, "to-device" },
		{ VRAM, GTT, "to-host" },   { VRAM, SYSTEM, "to-host" },
		{ -1, VRAM, NULL },	    { SYSTEM, VRAM, NULL },
		{ SYSTEM, GTT, NULL },	    { GTT, SYSTEM, NULL },
		{ VRAM, VRAM, NULL },	    { VRAM, -1, NULL },
		{ GDS, SYSTEM, NULL },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(moves); i++) {
		new_scene();
		use_amdgpu(true);
		move(APP, 1, 9, moves[i].from, moves[i].to, 16 * MIB);
		submit(draw, APP, 10);
		run_job(draw, 11, 12, 1);
		scene.paging_ns = moves[i].direction ? MS(8) : 0;
		report();
		assert_int_equal(charged_by(DRAW, "submit"), scene.paging_ns);
		if (!moves[i].direction)
			continue;
		assert_string_equal(string_at("/stalls/0/causes/0/cause"), "buffer-move");
		assert_string_equal(string_at("/stalls/0/causes/0/direction"), moves[i].direction);
		assert_int_equal(number_at("/stalls/0/causes/0/bytes"), 16 * MIB);
	}
}

/* The scheduler keeps only the latest dependency of a context, and the page tables come last. */
static void job_waits_for_an_eviction_and_an_upload(void **state)
{
	use_amdgpu(true);
	queued_move(UNWATCHED, 1, VRAM, GTT, 64 * MIB, 2, 20);
	copy.seqno++;
	queued_move(UNWATCHED, 3, GTT, VRAM, 32 * MIB, 4, 32);
	own_job(update, APP, 9, CS);
	run_job(update, 32.1, 33, 1);
	submit(draw, APP, 10);
	add_dependency(draw, copy, 10.1);
	add_dependency(draw, update, 10.1);
	run_job(draw, 33.1, 35, 1);
	scene.paging_ns = MS(22);
	report();
	assert_ms(charged_by(DRAW, "execution"), 22);
	assert_ms(number_at("/stalls/0/starved_ns"), 22);
	assert_ms(number_at("/stalls/0/causes/0/ns"), 12);
	assert_int_equal(number_at("/stalls/0/causes/0/bytes"), 32 * MIB);
	assert_string_equal(string_at("/stalls/0/causes/1/direction"), "to-host");
	assert_int_equal(number_at("/stalls/0/causes/1/bytes"), 64 * MIB);
	assert_false(true_at("/stalls/0/inexact"));
	assert_true(contains(string_at("/findings/0/summary"),
			     "32 MiB from system memory to the device"));
	assert_true(contains(string_at("/findings/0/advice"), "do not fit"));
	assert_null(strstr(string_at("/findings/0/advice"), "prefetch"));
	check_explanation((struct hfk_job_choice){ .context = draw.context, .seqno = DRAW });
	assert_says("buffer-move");
}

static void large_move_counts_its_bytes_once(void **state)
{
	use_amdgpu(true);
	move(UNWATCHED, 1, 2, GTT, VRAM, 512 * MIB);
	own_job(copy, UNWATCHED, 1.1, CS);
	run_job(copy, 3, 10, 1);
	copy.seqno++;
	own_job(copy, UNWATCHED, 1.2, CS);
	run_job(copy, 3.1, 17, 1);
	submit(draw, APP, 2.5);
	add_dependency(draw, copy, 2.6);
	run_job(draw, 17.1, 18, 1);
	scene.paging_ns = MS(14);
	report();
	assert_ms(charged(DRAW), 14);
	assert_int_equal(number_at("/stalls/0/causes/0/bytes"), 512 * MIB);
	assert_int_equal(number_at("/stalls/0/causes/0/calls"), 1);
}

static void move_that_another_wait_hides(void **state)
{
	struct ring_job other;
	int known;

	for (known = 0; known < 2; known++) {
		new_scene();
		use_amdgpu(true);
		other = first_job("amdgpu", "comp_1.0.0", 41);
		if (known) {
			submit(other, OTHER, 0);
			run_job(other, 0.5, 40, 1);
		}
		queued_move(UNWATCHED, 1, GTT, VRAM, MIB, 2, 20);
		submit(draw, APP, 3);
		add_dependency(draw, copy, 3.1);
		add_dependency(draw, other, 3.1);
		run_job(draw, 40.1, 42, 1);
		report();
		assert_ms(charged(DRAW), 0);
		assert_int_equal(has_blind_spot("part of the path"), !known);
	}
}

static void move_goes_to_one_job_that_needed_it(void **state)
{
	struct ring_job second, bystander;

	use_amdgpu(true);
	second = first_job("amdgpu", "comp_1.0.0", 41);
	bystander = first_job("amdgpu", "comp_1.1.0", 51);
	bystander.seqno = 2;
	queued_move(UNWATCHED, 1, GTT, VRAM, MIB, 5, 20);
	submit(bystander, CHILD, 2);
	run_job(bystander, 2.5, 21, 1);
	submit(draw, APP, 3);
	submit(second, OTHER, 3);
	add_dependency(draw, copy, 3.1);
	add_dependency(second, copy, 3.1);
	run_job(draw, 20.1, 22, 1);
	run_job(second, 20.2, 23, 1);
	/* Until its copy began, the move was itself waiting for other work. */
	scene.paging_ns = MS(15);
	report();
	assert_ms(charged(DRAW), 15);
	assert_int_equal(count_at("/stalls"), 1);
}

static void thread_waits_for_moves(void **state)
{
	use_amdgpu(true);
	faults(APP, 0, 4);
	queued_move(UNWATCHED, 1, VRAM, GTT, 8 * MIB, 2, 15);
	copy.seqno++;
	queued_move(UNWATCHED, 3, GTT, VRAM, 4 * MIB, 4, 25);
	waits_for(copy, APP, 5, 26);
	submit(draw, APP, 27);
	run_job(draw, 28, 29, 1);
	scene.paging_ns = MS(24);
	report();
	assert_ms(charged_by(DRAW, "staging"), 24);
	assert_int_equal(count_at("/stalls/0/causes"), 3);
	assert_int_equal(number_at("/stalls/0/causes/0/bytes") +
				 number_at("/stalls/0/causes/1/bytes"),
			 12 * MIB);
}

static void wait_that_is_mostly_for_other_work(void **state)
{
	use_amdgpu(true);
	faults(APP, 0, 4);
	queued_move(UNWATCHED, 1, VRAM, GTT, 8 * MIB, 50, 52);
	waits_for(copy, APP, 5, 52.1);
	submit(draw, APP, 53);
	run_job(draw, 54, 55, 1);
	report();
	assert_ms(charged(DRAW), 0);
}

static void wait_inside_a_move_counts_once(void **state)
{
	use_amdgpu(true);
	move(APP, 1, 21, VRAM, GTT, 8 * MIB);
	own_job(copy, APP, 2, CS);
	run_job(copy, 3, 19, 1);
	waits_for(copy, APP, 2.5, 20);
	submit(draw, APP, 22);
	run_job(draw, 23, 24, 1);
	scene.paging_ns = MS(20);
	report();
	assert_ms(charged_by(DRAW, "submit"), 20);
	assert_int_equal(number_at("/stalls/0/causes/0/bytes"), 8 * MIB);
}

static void move_across_a_loss_is_dropped(void **state)
{
	use_amdgpu(true);
	move(APP, 1, 50, GTT, VRAM, MIB);
	loses(5, 6, 10);
	submit(draw, APP, 51);
	run_job(draw, 52, 53, 1);
	report();
	assert_ms(charged(DRAW), 0);
}

static void absent_field_is_named(void **state)
{
	use_amdgpu(true);
	tells(APP, 1, CS, "amdgpu_bo_move__enter", "none=0");
	tells(APP, 2, CS, "amdgpu_bo_move", "old_placement=1 new_placement=2 size=4096");
	tells(APP, 9, CS, "amdgpu_bo_move__return", "result=0");
	tells(IRQ, 9, 0, "amdgpu_bo_move__enter", "none=0");
	tells(OTHER, 9, CS, "amdgpu_bo_move__return", "result=0");
	faults(APP, 10, 15);
	draw.hardware = copy.hardware;
	arm_job(draw, APP, 16, CS);
	tells(APP, 16, CS, "amdgpu_cs_ioctl", "ctx=31 seqno=%d", DRAW);
	push_job(draw, APP, 16, CS);
	run_job(draw, 17, 18, 1);
	report();
	assert_ms(charged(DRAW), 5);
	assert_true(has_blind_spot("amdgpu_bo_move lacks its field 'bo_size'"));
	assert_true(has_blind_spot("amdgpu_cs_ioctl lacks its field 'context'"));
}

static void in_notifier(enum actor actor, double begin, double end)
{
	tells(actor, begin, 0, "amdgpu_hmm_invalidate_gfx__enter", "none=0");
	tells(actor, end, 0, "amdgpu_hmm_invalidate_gfx__return", "result=1");
}

static void submit_with_a_wait(double begin, double end, enum actor waker)
{
	arm_job(draw, APP, begin - 0.1, CS);
	blocks(APP, begin, end, waker);
	announce(draw, APP, end + 0.1);
	push_job(draw, APP, end + 0.2, CS);
	run_job(draw, end + 1, end + 2, 1);
}

/* First in line, or behind the submit of a process that is not watched. */
static void submit_is_stuck_behind_a_notifier(void **state)
{
	int second;

	for (second = 0; second < 2; second++) {
		new_scene();
		use_amdgpu(true);
		in_notifier(KWORKER, 1, 20);
		in_notifier(KWORKER, 20.1, 40);
		in_notifier(CHILD, 35, 40.5);
		userptr_faults(APP, 5, 9);
		submit_with_a_wait(10, second ? 41 : 40, second ? UNWATCHED : KWORKER);
		scene.paging_ns = MS(34);
		report();
		assert_ms(charged_by(DRAW, "submit"), 34);
		assert_string_equal(string_at("/stalls/0/causes/0/cause"), "invalidation");
		assert_string_equal(string_at("/stalls/0/causes/0/trigger"), "notifier-lock");
		assert_string_equal(string_at("/stalls/0/causes/0/by/thread"), "kworker/0:1");
		assert_true(contains(string_at("/findings/0/advice"), "no process can submit"));
	}
}

static void other_sleeps_are_not_behind_it(void **state)
{
	use_amdgpu(true);
	in_notifier(KWORKER, 1, 20);
	blocks(APP, 2, 19, KWORKER);
	submit_with_a_wait(21, 30, UNWATCHED);
	report();
	assert_ms(charged(DRAW), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(first_submit_keeps_its_faults),
		SCENE_TEST(only_a_buffer_that_is_bound_again_is_charged_its_mapping),
		SCENE_TEST(own_job_that_does_not_finish_is_no_blind_spot),
		SCENE_TEST(program_may_use_the_copy_ring),
		SCENE_TEST(without_the_event_only_the_ioctl_tells),
		SCENE_TEST(job_whose_event_is_lost_stays_the_program_s),
		SCENE_TEST(gang_is_charged_once),
		SCENE_TEST(abandoned_submit_ends_no_walk),
		SCENE_TEST(only_moves_across_the_bus_count),
		SCENE_TEST(job_waits_for_an_eviction_and_an_upload),
		SCENE_TEST(large_move_counts_its_bytes_once),
		SCENE_TEST(move_that_another_wait_hides),
		SCENE_TEST(move_goes_to_one_job_that_needed_it),
		SCENE_TEST(thread_waits_for_moves),
		SCENE_TEST(wait_that_is_mostly_for_other_work),
		SCENE_TEST(wait_inside_a_move_counts_once),
		SCENE_TEST(move_across_a_loss_is_dropped),
		SCENE_TEST(absent_field_is_named),
		SCENE_TEST(submit_is_stuck_behind_a_notifier),
		SCENE_TEST(other_sleeps_are_not_behind_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
