// SPDX-License-Identifier: GPL-2.0
/* A NIC's faults and invalidations, in the order of mlx5's own source, and its reports. */
#include "model/device/invalidations.h"

#include "support/devices.h"
#include "support/explain_checks.h"
#include "support/driver_events.h"

#define PAGE UINT64_C(4096)
#define PAGE_AT(page) (scene.buffers[ANON]->start + (page)*PAGE)

static void worker_tells(double at, const char *event)
{
	tells(KWORKER, at, 0, event, "ns=0");
}

/* 3 ms in the ODP core: 1 of swap-in, 0.5 more in HMM, and 1.5 around that. */
static void maps(double at, u64 page, u64 pages)
{
	struct hfk_paging *paging;
	int i;

	worker_tells(at, "ib_umem_odp_map_dma_and_lock__enter");
	begins_worker_pin(KWORKER, at + 1, APP, ANON);
	for (i = 0; i < 2; i++) {
		paging = i ? calls(KWORKER, at + 1, at + 2.5, HFK_CAUSE_PINNING) :
			     faults(KWORKER, at + 1.25, at + 2.25);
		paging->mapping = scene.buffers[ANON];
		paging->via = HFK_VIA_HMM;
		paging->address = PAGE_AT(page);
		paging->length = pages * PAGE;
	}
	worker_tells(at + 3, "ib_umem_odp_map_dma_and_lock__return");
}

/* The NIC waits for 5 ms. */
static void resumes_after_fault(double at, u64 page, u64 pages)
{
	worker_tells(at, "mlx5_ib_eqe_pf_action__enter");
	maps(at + 0.5, page, pages);
	worker_tells(at + 4, "mlx5_ib_page_fault_resume__enter");
	worker_tells(at + 5, "mlx5_ib_page_fault_resume__return");
	scene.paging_ns += MS(5);
}

static void nic_faults(double at, u64 page, u64 pages)
{
	resumes_after_fault(at, page, pages);
	worker_tells(at + 5.1, "mlx5_ib_eqe_pf_action__return");
}

static void unmaps(enum actor actor, double at, u64 page, u64 pages)
{
	tells(actor, at, 0, "ib_umem_odp_unmap_dma_pages__enter", "start=%" PRIu64 " end=%" PRIu64,
	      PAGE_AT(page), PAGE_AT(page + pages));
}

static void takes(enum actor actor, double at, u64 page, u64 pages, u8 reason)
{
	happens(APP, HFK_RECORD_RUN, at);
	unmaps(actor, at + 0.01, page, pages);
	invalidates(actor, at, at + 0.02, APP, reason, 0);
}

static size_t stall_of(u64 seqno)
{
	size_t i = 0;

	while (number_at("/stalls/%zu/seqno", i) != seqno)
		i++;
	return i;
}

static u64 charged_as(u64 seqno, const char *cause)
{
	size_t stall = stall_of(seqno), i;
	u64 ns = 0;

	for (i = 0; i < count_at("/stalls/%zu/causes", stall); i++)
		if (!strcmp(string_at("/stalls/%zu/causes/%zu/cause", stall, i), cause))
			ns += number_at("/stalls/%zu/causes/%zu/ns", stall, i);
	return ns;
}

/* Of each cause of a job. Both are NULL for a fault that followed no invalidation. */
static void assert_follows(u64 seqno, const char *comm, const char *reason)
{
	size_t stall = stall_of(seqno), i;

	for (i = 0; i < count_at("/stalls/%zu/causes", stall); i++) {
		assert_string_equal(string_at("/stalls/%zu/causes/%zu/via", stall, i), "device");
		assert_string_equal(string_at("/stalls/%zu/causes/%zu/reason", stall, i) ?: "-",
				    reason ?: "-");
		if (comm)
			assert_string_equal(string_at("/stalls/%zu/causes/%zu/by/comm", stall, i),
					    comm);
		else
			assert_null(json_at("/stalls/%zu/causes/%zu/by", stall, i));
	}
}

static void faults_are_a_job_of_their_own(void **state)
{
	submits(APP, 0, 7);
	nic_faults(1, 0, 4);
	nic_faults(8, 4, 4);
	signals(IRQ, 20, 7);
	synchronises(WORKER, 7, 21);
	report();
	assert_int_equal(count_at("/stalls"), 1);
	assert_string_equal(string_at("/stalls/0/driver"), "mlx5_ib");
	assert_int_equal(number_at("/stalls/0/pid"), scene.tasks[APP]->pid);
	assert_int_equal(number_at("/stalls/0/submit_ns"), AT(1));
	assert_int_equal(number_at("/stalls/0/end_ns"), AT(13));
	assert_null(json_at("/stalls/0/starved_ns"));
	assert_ms(charged_as(1, "swap-in"), 2);
	assert_ms(charged_as(1, "pinning"), 1);
	assert_ms(charged_as(1, "fault-service"), 7);
	assert_follows(1, NULL, NULL);
	check_explanation((struct hfk_job_choice){ .seqno = 1 });
}

static void gpu_and_nic_fault_in_turn(void **state)
{
	nic_faults(1, 0, 4);
	serves(APP, 7, 9, ANON);
	nic_faults(10, 4, 4);
	report();
	assert_ms(charged(1), 10);
	assert_ms(charged(2), 2);
	assert_string_equal(string_at("/stalls/1/driver"), "[device]");
}

static void other_drivers_show_in_the_core(void **state)
{
	submits(APP, 0, 7);
	maps(1, 0, 1);
	signals(IRQ, 20, 7);
	scene.paging_ns = MS(3);
	report();
	assert_ms(charged(1), 3);
	assert_string_equal(string_at("/stalls/0/driver"), "rdma");
}

static void prefetch_is_no_stall(void **state)
{
	submits(APP, 0, 7);
	worker_tells(1, "mlx5_ib_prefetch_mr_work__enter");
	maps(2, 0, 4);
	worker_tells(6, "mlx5_ib_prefetch_mr_work__return");
	signals(IRQ, 20, 7);
	scene.paging_ns = MS(1.5);
	report();
	assert_int_equal(count_at("/stalls"), 0);
	assert_false(has_blind_spot("spent"));
}

static void paging_after_the_resume_is_a_prefetch(void **state)
{
	resumes_after_fault(1, 0, 1);
	maps(7, 1, 64);
	worker_tells(11, "mlx5_ib_eqe_pf_action__return");
	scene.paging_ns += MS(1.5);
	report();
	assert_ms(charged(1), 5);
	assert_ms(number_at("/capture/uncharged_ns"), 1.5);
}

/* As at registration, and in a prefetch that waits. */
static void the_programs_own_call_is_no_device_fault(void **state)
{
	tells(APP, 1, 0, "ib_umem_odp_map_dma_and_lock__enter", "ns=0");
	faults(APP, 2, 4)->via = HFK_VIA_HMM;
	tells(APP, 5, 0, "ib_umem_odp_map_dma_and_lock__return", "ns=0");
	job(APP, 6, 1);
	report();
	assert_ms(charged_by(1, "staging"), 2);
	assert_false(has_blind_spot("spent"));
}

static void refault_names_task_and_reason(void **state)
{
	takes(UNWATCHED, 1, 2, 4, HFK_REASON_RECLAIM);
	nic_faults(10, 3, 2);
	report();
	assert_follows(1, "stranger", "reclaim");
	assert_ms(charged_as(1, "invalidation"), 3.5);
	assert_ms(charged_as(1, "swap-in"), 1);
	show(REPORT_TEXT);
	assert_says("invalidation by stranger 106, reclaim.");
}

static void only_the_lost_pages_follow_and_only_once(void **state)
{
	takes(UNWATCHED, 1, 2, 4, HFK_REASON_MIGRATION);
	takes(KWORKER, 2, 5, 2, HFK_REASON_RECLAIM);
	nic_faults(100, 3, 1);
	nic_faults(200, 3, 1);
	nic_faults(300, 0, 2);
	nic_faults(400, 2, 1);
	nic_faults(500, 4, 1);
	nic_faults(600, 5, 1);
	report();
	assert_follows(1, "stranger", "migration");
	assert_follows(2, NULL, NULL);
	assert_follows(3, NULL, NULL);
	assert_follows(4, "stranger", "migration");
	assert_follows(5, "stranger", "migration");
	assert_follows(6, "kworker/0:1", "reclaim");
}

static void invalidation_alone_is_no_stall(void **state)
{
	submits(APP, 0, 7);
	takes(UNWATCHED, 1, 0, 4, HFK_REASON_RECLAIM);
	signals(IRQ, 20, 7);
	show(REPORT_JSON);
	assert_int_equal(count_at("/stalls"), 0);
}

static void new_region_has_lost_nothing(void **state)
{
	takes(UNWATCHED, 1, 0, 4, HFK_REASON_RECLAIM);
	/* A deregistration, and a later notifier call that meets no NIC. */
	unmaps(APP, 2, 0, 4);
	invalidates(APP, 3, 4, APP, HFK_REASON_UNMAP, 0);
	scene.paging_ns += MS(1);
	nic_faults(10, 0, 4);
	report();
	assert_follows(1, NULL, NULL);
}

static void same_address_in_another_process(void **state)
{
	happens(OTHER, HFK_RECORD_RUN, 0);
	happens(APP, HFK_RECORD_RUN, 0);
	unmaps(UNWATCHED, 1.5, 0, 4);
	invalidates(UNWATCHED, 1, 2, OTHER, HFK_REASON_RECLAIM, 0);
	nic_faults(10, 0, 4);
	report();
	assert_follows(1, NULL, NULL);
}

static void adjacent_pages_merge_and_the_oldest_are_forgotten(void **state)
{
	struct hfk_invalidation page = { .culprit = scene.tasks[UNWATCHED] };
	struct hfk_invalidations all = { 0 };

	for (; page.start < 3000 * PAGE; page.start += PAGE) {
		page.end = page.start + PAGE;
		assert_false(hfk_invalidations_add(&all, &page));
	}
	assert_int_equal(all.count, 1);
	/* Each hole makes one more piece. */
	for (page.start = PAGE; page.start < 2400 * PAGE; page.start += 2 * PAGE)
		assert_false(hfk_invalidations_remove(&all, page.start, page.start + PAGE));
	assert_int_equal(all.count, 1024);
	assert_null(hfk_invalidations_find(&all, 0, PAGE));
	assert_null(hfk_invalidations_find(&all, 2001 * PAGE, 2002 * PAGE));
	assert_non_null(hfk_invalidations_find(&all, 2000 * PAGE, 2001 * PAGE));
	hfk_invalidations_release(&all);
}

/* mlx5 frees an emptied part of an implicit region from work, on any kernel worker. */
static void work_from_the_notifier_is_no_pause(void **state)
{
	invalidates(UNWATCHED, 1, 2, APP, HFK_REASON_UNMAP, 9);
	nic_faults(3, 0, 1);
	ends_work(50, 9);
	report();
	assert_int_equal(count_at("/stalls"), 1);
	assert_ms(charged(1), 5);
}

static void fails_command(double at, const char *more)
{
	tells(APP, at, 0, "mlx5_cmd", "opcode=0x200 op_mod=1 status=3 err=0xffffffea%s", more);
}

static void failures_are_listed_and_bounded(void **state)
{
	int i;

	fails_command(250, " syndrome=0x8e2f51");
	for (i = 1; i < 600; i++) {
		struct hfk_event *again = happens(APP, HFK_RECORD_MODULE, 250 + i);

		again->module = scene.events[0].module;
	}
	report();
	assert_int_equal(number_at("/capture/device_events"), 600);
	assert_int_equal(count_at("/device_events"), 500);
	assert_int_equal(number_at("/device_events/1/time_ns"), AT(251));
	assert_int_equal(number_at("/device_events/1/by/tid"), scene.tasks[APP]->tid);
	assert_true(contains(string_at("/device_events/1/text"), "syndrome 0x8e2f51, error -22"));
	show(REPORT_TEXT);
	assert_says("0.25 s  mlx5_core: A command (0x200, modifier 0x1) failed");
	assert_says("and 597 more");
}

static void absent_fields_are_admitted(void **state)
{
	fails_command(1, "");
	tells(KWORKER, 2, 0, "mlx5_fw", "lost=0");
	tells(UNWATCHED, 3, 0, "ib_umem_odp_unmap_dma_pages__enter", "start=0");
	/* No thread, a range that is backwards, and a return without its entry. */
	unmaps(IRQ, 4, 0, 1);
	worker_tells(5, "mlx5_ib_eqe_pf_action__return");
	takes(UNWATCHED, 6, 4, -2, HFK_REASON_RECLAIM);
	nic_faults(10, 0, 8);
	report();
	assert_int_equal(count_at("/device_events"), 0);
	assert_true(has_blind_spot("mlx5_cmd lacks its field 'syndrome'"));
	assert_true(has_blind_spot("mlx5_fw lacks its field 'msg'"));
	assert_true(has_blind_spot("lacks its field 'end'"));
	assert_ms(charged(1), 5);
	assert_follows(1, NULL, NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(faults_are_a_job_of_their_own),
		SCENE_TEST(gpu_and_nic_fault_in_turn),
		SCENE_TEST(other_drivers_show_in_the_core),
		SCENE_TEST(prefetch_is_no_stall),
		SCENE_TEST(paging_after_the_resume_is_a_prefetch),
		SCENE_TEST(the_programs_own_call_is_no_device_fault),
		SCENE_TEST(refault_names_task_and_reason),
		SCENE_TEST(only_the_lost_pages_follow_and_only_once),
		SCENE_TEST(invalidation_alone_is_no_stall),
		SCENE_TEST(new_region_has_lost_nothing),
		SCENE_TEST(same_address_in_another_process),
		SCENE_TEST(adjacent_pages_merge_and_the_oldest_are_forgotten),
		SCENE_TEST(work_from_the_notifier_is_no_pause),
		SCENE_TEST(failures_are_listed_and_bounded),
		SCENE_TEST(absent_fields_are_admitted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
