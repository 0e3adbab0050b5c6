// SPDX-License-Identifier: GPL-2.0
/* The calls of a GPU's fault handler, in the order of the source of NVIDIA's UVM. */
#include "support/devices.h"
#include "support/driver_events.h"

static void enters(double at)
{
	tells(KWORKER, at, 0, "uvm_parent_gpu_service_replayable_faults__enter", "ns=0");
}

static void returns(double at)
{
	tells(KWORKER, at, 0, "uvm_parent_gpu_service_replayable_faults__return", "ns=0");
}

/* IRQ stands for no address space. */
static void retains(double at, enum actor owner)
{
	if (owner != IRQ && owner != UNWATCHED)
		happens(KWORKER, HFK_RECORD_OWNER, at)->target = scene.tasks[owner];
	tells(KWORKER, at, 0, "uvm_va_space_mm_retain__return", "result=%u",
	      owner == IRQ ? 0 : scene.tasks[owner]->host_pid);
}

static void moves_for(enum actor owner, double begin, double end)
{
	enters(begin);
	retains(begin + 0.1, owner);
	returns(end);
}

/* Of one process, over its stalls of one driver. */
static u64 charged_to(enum actor owner, const char *driver)
{
	u64 ns = 0;
	size_t i;

	for (i = 0; i < count_at("/stalls"); i++)
		if (number_at("/stalls/%zu/pid", i) == scene.tasks[owner]->pid &&
		    !strcmp(string_at("/stalls/%zu/driver", i), driver))
			ns += number_at("/stalls/%zu/paging_ns", i);
	return ns;
}

static void managed_memory_with_no_job(void **state)
{
	moves_for(APP, 1, 5);
	moves_for(APP, 6, 9);
	scene.paging_ns = MS(7);
	report();
	assert_ms(charged_by(1, "execution"), 7);
	assert_string_equal(string_at("/stalls/0/driver"), "nvidia_uvm");
	assert_int_equal(number_at("/stalls/0/pid"), scene.tasks[APP]->pid);
	assert_string_equal(string_at("/stalls/0/causes/0/cause"), "fault-service");
	assert_int_equal(number_at("/stalls/0/causes/0/calls"), 2);
	assert_null(json_at("/stalls/0/causes/0/address"));
}

static void direct_faults_tell_the_owner(void **state)
{
	synchronises(APP, 0, 20);
	enters(1);
	faults(KWORKER, 2, 5)->via = HFK_VIA_HMM;
	faults_in(KWORKER, 6, 10, HFK_CAUSE_FILE_READ, MODEL)->via = HFK_VIA_HMM;
	returns(10.5);
	scene.paging_ns = MS(9.5);
	report();
	assert_ms(charged_to(APP, "cuda"), 9.5);
	assert_int_equal(count_at("/stalls/0/causes"), 4);
	assert_string_equal(string_at("/stalls/0/causes/0/via"), "device");
	assert_false(has_blind_spot("spent"));
}

static void batch_is_shared_among_processes(void **state)
{
	synchronises(APP, 0, 20);
	synchronises(OTHER, 0, 21);
	enters(1);
	retains(2, APP);
	retains(5, IRQ);
	retains(7, OTHER);
	returns(10);
	scene.paging_ns = MS(7);
	report();
	assert_ms(charged_to(APP, "cuda"), 4);
	assert_ms(charged_to(OTHER, "cuda"), 3);
	assert_true(has_blind_spot("nvidia_uvm spent 2"));
}

static void owner_is_never_guessed(void **state)
{
	synchronises(APP, 0, 50);
	moves_for(IRQ, 1, 11);
	moves_for(UNWATCHED, 12, 22);
	enters(23);
	returns(33);
	report();
	assert_int_equal(count_at("/stalls"), 0);
	assert_true(has_blind_spot("nvidia_uvm spent 30 ms"));
}

static void job_may_finish_just_before_the_return(void **state)
{
	synchronises(APP, 0, 9.9);
	moves_for(APP, 1, 10);
	scene.paging_ns = MS(9);
	report();
	assert_ms(charged_to(APP, "cuda"), 8.9);
	assert_int_equal(count_at("/stalls"), 1);
}

static void job_that_finishes_in_the_middle_did_not_wait(void **state)
{
	synchronises(APP, 0, 5);
	moves_for(APP, 1, 10);
	scene.paging_ns = MS(9);
	report();
	assert_ms(charged_to(APP, "cuda"), 0);
	assert_ms(charged_to(APP, "nvidia_uvm"), 9);
}

static void call_that_begins_midway_gets_the_rest(void **state)
{
	moves_for(APP, 1, 10);
	synchronises(APP, 4, 11);
	scene.paging_ns = MS(9);
	report();
	assert_ms(charged_to(APP, "nvidia_uvm"), 3);
	assert_ms(charged_to(APP, "cuda"), 6);
}

/* CUDA's work makes no fence. */
static void graphics_job_did_not_wait(void **state)
{
	submits(APP, 0, 7);
	moves_for(APP, 1, 10);
	signals(IRQ, 20, 7);
	scene.paging_ns = MS(9);
	report();
	assert_int_equal(count_at("/stalls"), 1);
	assert_ms(charged_to(APP, "nvidia_uvm"), 9);
}

static void access_counters_stop_nobody(void **state)
{
	synchronises(APP, 0, 20);
	tells(KWORKER, 1, 0, "uvm_service_access_counters__enter", "ns=0");
	retains(2, APP);
	serves(APP, 3, 6, ANON);
	tells(KWORKER, 9, 0, "uvm_service_access_counters__return", "ns=0");
	report();
	assert_int_equal(count_at("/stalls"), 0);
}

static void lost_return_is_not_stretched(void **state)
{
	int lossy;

	for (lossy = 0; lossy < 2; lossy++) {
		new_scene();
		enters(1);
		retains(2, APP);
		if (lossy) {
			loses(3, 400, 2);
			returns(450);
		}
		moves_for(APP, 500, 504);
		scene.paging_ns = MS(4);
		report();
		assert_ms(number_at("/capture/charged_ns"), 4);
	}
}

static void victim_of_an_eviction_did_not_fault(void **state)
{
	enters(1);
	retains(1.1, APP);
	tells(KWORKER, 3, 0, "uvm_va_block_evict_chunks__enter", "ns=0");
	retains(3.1, OTHER);
	tells(KWORKER, 9, 0, "uvm_va_block_evict_chunks__return", "ns=0");
	returns(11);
	scene.paging_ns = MS(10);
	report();
	assert_ms(charged_to(APP, "nvidia_uvm"), 10);
	assert_int_equal(count_at("/stalls"), 1);
	assert_ms(number_at("/stalls/0/causes/0/ns"), 6);
	assert_string_equal(string_at("/stalls/0/causes/0/trigger"), "oversubscription");
	assert_string_equal(string_at("/findings/0/remedies/0/id"), "fit-the-gpu");
	assert_silent_on("prefetch-to-device");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(managed_memory_with_no_job),
		SCENE_TEST(direct_faults_tell_the_owner),
		SCENE_TEST(batch_is_shared_among_processes),
		SCENE_TEST(owner_is_never_guessed),
		SCENE_TEST(job_may_finish_just_before_the_return),
		SCENE_TEST(job_that_finishes_in_the_middle_did_not_wait),
		SCENE_TEST(call_that_begins_midway_gets_the_rest),
		SCENE_TEST(graphics_job_did_not_wait),
		SCENE_TEST(access_counters_stop_nobody),
		SCENE_TEST(lost_return_is_not_stretched),
		SCENE_TEST(victim_of_an_eviction_did_not_fault),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
