// SPDX-License-Identifier: GPL-2.0
/* i915's requests, in the orders that i915_request.c and its two backends give their events. */
#include "support/driver_events.h"

#define EXECBUFFER 0x40406469
#define GEM_CREATE 0xc010645b
#define DEVICE "0000:00:02.0"
#define RENDER 0
#define COPY 1
#define VIDEO 2

struct request {
	u64 context;
	u64 seqno;
	unsigned int class;
	unsigned int instance;
};

#define REQUEST(...) ((struct request){ .context = __VA_ARGS__ })

static void use_i915(void)
{
	assert_false(hfk_capture_note(&scene.capture, HFK_FACT_DRIVER "i915", "hooked"));
	use_ring(DEVICE, "app[100]");
}

static struct hfk_fence_event *its_fence(struct request request, enum actor actor, u8 type,
					 double at)
{
	return finished_fence((struct ring_job){ request.context, request.seqno, NULL }, actor,
			      type, at);
}

static void traces(struct request request, enum actor actor, double at, u32 ioctl,
		   const char *event, const char *more)
{
	tells(actor, at, ioctl, event,
	      "dev=1 ctx=%" PRIu64 " class=%u instance=%u seqno=%" PRIu64 "%s", request.context,
	      request.class, request.instance, request.seqno, more);
}

static void adds_in(struct request request, enum actor actor, double at, u32 ioctl)
{
	struct hfk_fence_event *made = its_fence(request, actor, HFK_RECORD_FENCE_INIT, at - 0.5);

	made->ioctl = ioctl;
	made->flags = HFK_FENCE_LAZY;
	traces(request, actor, at, ioctl, "i915_request_add", "");
}

static void adds(struct request request, enum actor actor, double at)
{
	adds_in(request, actor, at, EXECBUFFER);
}

static void waits(struct request request, double from, double done)
{
	its_fence(request, APP, HFK_RECORD_FENCE_ENABLE, from);
	its_fence(request, IRQ, HFK_RECORD_FENCE_SIGNAL, done);
}

static void runs(struct request request, enum actor actor, double at, double done)
{
	adds(request, actor, at);
	waits(request, at, done);
}

/* It signals the fence, if nothing else has. */
static void retires(struct request request, double at)
{
	traces(request, KWORKER, at, 0, "i915_request_retire", "");
	its_fence(request, KWORKER, HFK_RECORD_FENCE_SIGNAL, at);
}

static u64 ring_has(const char *ring, const char *key)
{
	return number_at("/rings/%zu/%s", ring_index("i915", ring), key);
}

static void ring_is_the_engine_and_not_the_client(void **state)
{
	use_i915();
	runs(REQUEST(7, 1, RENDER), APP, 10, 14);
	use_ring(DEVICE, "other[200]");
	runs(REQUEST(8, 1, RENDER), OTHER, 20, 26);
	runs(REQUEST(9, 1, COPY), OTHER, 30, 31);
	runs(REQUEST(10, 1, VIDEO, 1), OTHER, 40, 41);
	runs(REQUEST(11, 1, VIDEO, 0xfffe), OTHER, 50, 51);
	runs(REQUEST(12, 1, 0xffff), OTHER, 60, 61);
	report();
	assert_int_equal(count_at("/rings"), 5);
	assert_int_equal(ring_has("rcs0", "jobs"), 2);
	assert_ms(ring_has("rcs0", "run_ns/max"), 6);
	assert_null(json_at("/rings/0/queue_ns"));
	assert_string_equal(string_at("/rings/0/device"), "card1");
	assert_false(true_at("/rings/%zu/copy", ring_index("i915", "rcs0")));
	assert_true(true_at("/rings/%zu/copy", ring_index("i915", "bcs0")));
	assert_int_equal(ring_has("vcs1", "jobs") + ring_has("vcs-any", "jobs") +
				 ring_has("other0", "jobs"),
			 3);
	assert_int_equal(count_at("/capture/blind_spots"), 0);
}

static void many_clients_pass_no_limit(void **state)
{
	static struct hfk_timeline clients[5000];
	size_t i;

	use_i915();
	runs(REQUEST(7, 1, RENDER), APP, 10, 14);
	for (i = 0; i < ARRAY_SIZE(clients); i++) {
		clients[i] = *scene.ring;
		snprintf(clients[i].name, sizeof(clients[i].name), "sh[%zu]", i);
		its_fence(REQUEST(100 + i, 1), OTHER, HFK_RECORD_FENCE_INIT, 1)->timeline =
			&clients[i];
	}
	report();
	assert_int_equal(ring_has("rcs0", "jobs"), 1);
	assert_int_equal(count_at("/capture/blind_spots"), 0);
}

static void userptr_is_paged_in_the_submit(void **state)
{
	struct hfk_paging *pinned;

	use_i915();
	faults(APP, 0, 3);
	pinned = faults(APP, 4, 24);
	pinned->via = HFK_VIA_PIN;
	pinned->ioctl = EXECBUFFER;
	runs(REQUEST(7, 1, RENDER), APP, 25, 30);
	report();
	assert_ms(charged_by(1, "submit"), 20);
	assert_ms(charged_by(1, "staging"), 3);
	assert_int_equal(number_at("/stalls/0/submit_ns"), AT(25));
	assert_false(true_at("/stalls/0/inexact"));
}

static void another_client_keeps_the_engine_busy(void **state)
{
	use_i915();
	faults(APP, 10, 30);
	runs(REQUEST(7, 1, RENDER), APP, 31, 35);
	use_ring(DEVICE, "other[200]");
	runs(REQUEST(8, 2, RENDER), OTHER, 5, 25);
	report();
	assert_ms(number_at("/stalls/0/starved_ns"), 5);
}

static void own_requests_end_no_walk(void **state)
{
	use_i915();
	faults(APP, 0, 10);
	/* A clear of a new buffer, a move inside the submit, and the barrier of an idle engine. */
	adds_in(REQUEST(3, 5, COPY), APP, 11, GEM_CREATE);
	waits(REQUEST(3, 5), 11, 12);
	use_ring(DEVICE, "[i915]");
	runs(REQUEST(4, 6, COPY), APP, 13, 14);
	its_fence(REQUEST(2, 9), KWORKER, HFK_RECORD_FENCE_INIT, 15);
	retires(REQUEST(2, 9, RENDER), 16);
	use_ring(DEVICE, "app[100]");
	runs(REQUEST(7, 1, RENDER), APP, 17, 18);
	report();
	assert_ms(charged(1), 10);
	assert_int_equal(number_at("/capture/watched_jobs"), 1);
	assert_int_equal(ring_has("bcs0", "jobs"), 2);
	assert_int_equal(ring_has("rcs0", "jobs"), 1);
	assert_int_equal(count_at("/capture/blind_spots"), 0);
}

static void other_fences_are_no_work(void **state)
{
	static const char *const names[][2] = {
		{ "i915", "CRTC:80-pipe A" },
		{ "dma-fence", "clflush" },
		{ "dma-fence", "bind" },
		{ "vma unbind fence", "unbound" },
		{ "i915_ttm_memcpy_work", "unbound" },
	};
	size_t i;

	faults(APP, 0, 10);
	for (i = 0; i < ARRAY_SIZE(names); i++) {
		use_ring(names[i][0], names[i][1]);
		job(APP, 11, 20 + i);
	}
	use_i915();
	runs(REQUEST(7, 1, RENDER), APP, 13, 14);
	report();
	assert_int_equal(count_at("/rings"), 1);
	assert_ms(charged(1), 10);
}

static void lazy_completion_is_inexact(void **state)
{
	use_i915();
	faults(APP, 0, 9);
	adds(REQUEST(7, 1, RENDER), APP, 10);
	retires(REQUEST(7, 1, RENDER), 900);
	/* A wait for a request that is long done has it signalled at once. */
	adds(REQUEST(7, 2, RENDER), APP, 1000);
	waits(REQUEST(7, 2), 1500, 1500.4);
	adds(REQUEST(7, 3, RENDER), APP, 2000);
	waits(REQUEST(7, 3), 2000.005, 2000.02);
	report();
	assert_int_equal(ring_has("rcs0", "jobs"), 3);
	assert_int_equal(ring_has("rcs0", "inexact"), 2);
	assert_ms(ring_has("rcs0", "run_ns/max"), 0.02);
	assert_true(true_at("/stalls/0/inexact"));
	assert_int_equal(count_at("/capture/blind_spots"), 1);
	assert_true(has_blind_spot("2 jobs signalled lazily"));
}

/* One interrupt signals the latest request first. */
static void completion_covers_the_earlier_requests(void **state)
{
	use_i915();
	faults(APP, 0, 9);
	adds(REQUEST(7, 1, RENDER), APP, 10);
	adds(REQUEST(8, 4, RENDER), APP, 11);
	runs(REQUEST(7, 2, RENDER), APP, 12, 20.001);
	runs(REQUEST(7, 3, RENDER), APP, 13, 20);
	retires(REQUEST(7, 1, RENDER), 900);
	report();
	assert_int_equal(number_at("/stalls/0/end_ns"), AT(20));
	assert_int_equal(ring_has("rcs0", "jobs"), 3);
	assert_int_equal(ring_has("rcs0", "inexact"), 1);
	assert_int_equal(ring_has("rcs0", "unfinished"), 1);
	assert_false(has_blind_spot("creation is not in the capture"));
}

static void low_level_events_give_run_and_done(void **state)
{
	const struct request first = { 7, 1, RENDER, 0 }, second = { 7, 2, RENDER, 0 };

	use_i915();
	adds(first, APP, 10);
	adds(second, APP, 11);
	traces(first, IRQ, 12, 0, "i915_request_in", "");
	traces(second, UNWATCHED, 15, 0, "i915_request_in", "");
	traces(second, UNWATCHED, 17, 0, "i915_request_out", " completed=0");
	traces(second, IRQ, 19, 0, "i915_request_in", "");
	traces(second, UNWATCHED, 24, 0, "i915_request_out", " completed=1");
	traces(second, IRQ, 25, 0, "i915_request_out", " completed=1");
	retires(first, 500);
	retires(second, 500);
	report();
	assert_int_equal(ring_has("rcs0", "jobs"), 2);
	assert_int_equal(ring_has("rcs0", "inexact"), 1);
	assert_ms(ring_has("rcs0", "queue_ns/p50"), 2);
	assert_ms(ring_has("rcs0", "queue_ns/max"), 4);
	assert_ms(ring_has("rcs0", "run_ns/p50"), 9);
	assert_ms(ring_has("rcs0", "run_ns/max"), 12);
	assert_false(has_blind_spot("creation is not in the capture"));
}

/* As in the traces of Linux 4, which number their engines. */
static void events_need_no_fences(void **state)
{
	tells(APP, 1, 0, "i915_request_retire", "dev=0 ring=2 ctx=5 seqno=40");
	tells(APP, 2, 0, "i915_request_add", "dev=0 ring=2 ctx=5 seqno=41");
	tells(APP, 3, 0, "i915_request_add", "dev=0 ring=2 ctx=5 seqno=42");
	tells(UNWATCHED, 9, 0, "i915_request_retire", "dev=0 ring=2 ctx=5 seqno=41");
	report();
	assert_int_equal(ring_has("2", "jobs"), 1);
	assert_int_equal(ring_has("2", "inexact"), 1);
	assert_int_equal(ring_has("2", "unfinished"), 1);
	assert_int_equal(number_at("/capture/watched_jobs"), 1);
}

static void fences_need_no_events(void **state)
{
	use_ring(DEVICE, "app[100]");
	faults(APP, 0, 9);
	job(APP, 10, 1);
	report();
	assert_ms(charged(1), 9);
	assert_string_equal(string_at("/stalls/0/driver"), DEVICE);
}

static void driver_may_load_while_recording(void **state)
{
	use_ring(DEVICE, "app[100]");
	runs(REQUEST(7, 1, RENDER), APP, 10, 14);
	runs(REQUEST(7, 2, RENDER), APP, 20, 24);
	report();
	assert_int_equal(count_at("/rings"), 1);
	assert_int_equal(ring_has("rcs0", "jobs"), 2);
	assert_int_equal(count_at("/capture/blind_spots"), 0);
}

static void absent_field_falls_back_on_fences(void **state)
{
	u64 seqno;

	use_i915();
	faults(APP, 15, 19);
	for (seqno = 1; seqno <= 2; seqno++) {
		submits(APP, 10.0 * (double)seqno, seqno)->ioctl = EXECBUFFER;
		tells(APP, 10.0 * (double)seqno, EXECBUFFER, "i915_request_add",
		      "ctx=1 seqno=%" PRIu64, seqno);
		signals(IRQ, 10.0 * (double)seqno + 1, seqno);
	}
	report();
	assert_true(has_blind_spot("i915_request_add lacks its field 'class'"));
	assert_true(has_blind_spot("submit of an i915 request is missing"));
	assert_ms(charged(2), 4);
}

static void job_outlives_a_loss(void **state)
{
	use_i915();
	adds(REQUEST(7, 1, RENDER), APP, 10);
	traces(REQUEST(7, 1, RENDER), APP, 10.5, EXECBUFFER, "i915_request_add", "");
	loses(11, 12, 3);
	waits(REQUEST(7, 1), 13, 20);
	report();
	assert_int_equal(ring_has("rcs0", "jobs"), 1);
	assert_int_equal(ring_has("rcs0", "unfinished"), 0);
}

static void any_order_of_events_is_safe(void **state)
{
	static const char *const events[] = { "i915_request_add", "i915_request_in",
					      "i915_request_out", "i915_request_retire" };
	static const u8 types[] = { HFK_RECORD_FENCE_INIT, HFK_RECORD_FENCE_ENABLE,
				    HFK_RECORD_FENCE_SIGNAL, HFK_RECORD_FENCE_DESTROY };
	u64 seed = 915, adds_seen = 0, at;

	use_i915();
	for (at = 1; at < 3000; at++) {
		u64 dice = next_random(&seed);
		struct request request = { 1 + dice % 2, 1 + (dice >> 8) % 4, RENDER, 0 };
		size_t kind = (dice >> 16) % 4;

		adds_seen += dice >> 24 & 1 && !kind;
		if (dice >> 24 & 1)
			traces(request, APP, (double)at, 0, events[kind], " completed=1");
		else
			its_fence(request, APP, types[kind], (double)at)->id = 1 + (dice >> 32) % 5;
	}
	report();
	assert_in_range(ring_has("rcs0", "jobs") + ring_has("rcs0", "unfinished"), 1, adds_seen);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(ring_is_the_engine_and_not_the_client),
		SCENE_TEST(many_clients_pass_no_limit),
		SCENE_TEST(userptr_is_paged_in_the_submit),
		SCENE_TEST(another_client_keeps_the_engine_busy),
		SCENE_TEST(own_requests_end_no_walk),
		SCENE_TEST(other_fences_are_no_work),
		SCENE_TEST(lazy_completion_is_inexact),
		SCENE_TEST(completion_covers_the_earlier_requests),
		SCENE_TEST(low_level_events_give_run_and_done),
		SCENE_TEST(events_need_no_fences),
		SCENE_TEST(fences_need_no_events),
		SCENE_TEST(driver_may_load_while_recording),
		SCENE_TEST(absent_field_falls_back_on_fences),
		SCENE_TEST(job_outlives_a_loss),
		SCENE_TEST(any_order_of_events_is_safe),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
