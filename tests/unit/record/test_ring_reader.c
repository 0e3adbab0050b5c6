// SPDX-License-Identifier: GPL-2.0
/* Reading the module's rings, with the test as their writer. */
#include "record/module/ring_reader.h"
#include "record/module/batch.h"

#include "support/scene.h"

#define RINGS 5
#define RING_SIZE 4096

static struct {
	u64 head, tail;
	u8 data[2 * RING_SIZE];
} memory[RINGS];
static struct hfk_mapped_ring rings[RINGS];
static struct hfk_ring_reader *ring_reader;
static struct hfk_event event;

static int setup(void **state)
{
	u32 i;

	memset(memory, 0, sizeof(memory));
	/* CPU numbers may have holes. */
	for (i = 0; i < RINGS; i++)
		rings[i] = (struct hfk_mapped_ring){ 2 * i, &memory[i].tail, &memory[i].head,
						     memory[i].data, RING_SIZE };
	ring_reader = hfk_ring_reader_new(rings, RINGS);
	return ring_reader ? 0 : -1;
}

static int teardown(void **state)
{
	hfk_ring_reader_free(ring_reader);
	return 0;
}

#define LIVE_TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

static void put(int ring, const void *record, size_t size)
{
	size_t i;

	assert_true(memory[ring].head + size - memory[ring].tail <= RING_SIZE);
	for (i = 0; i < size; i++) {
		size_t at = memory[ring].head++ % RING_SIZE;

		memory[ring].data[at] = ((const u8 *)record)[i];
		memory[ring].data[at + RING_SIZE] = ((const u8 *)record)[i];
	}
}

static struct hfk_record header(u8 type, size_t size, u32 tid, u64 time)
{
	return (struct hfk_record){ size, type, HFK_CONTEXT_WATCHED, tid, time };
}

static void put_sleep(int ring, u32 tid, u64 time)
{
	struct hfk_record record = header(HFK_RECORD_SLEEP, sizeof(record), tid, time);

	put(ring, &record, sizeof(record));
}

static void put_task(int ring, u32 tid, u64 time, const char *comm)
{
	struct hfk_record_task record = {
		header(HFK_RECORD_TASK, sizeof(record), tid, time),
		.start_time = 1,
		.tgid = 40,
		.reader_tid = tid + 100,
		.reader_tgid = 140,
		.inner_tgid = 1,
	};

	memcpy(record.comm, comm, strnlen(comm, sizeof(record.comm)));
	put(ring, &record, sizeof(record));
}

/* With no NUL, as its size is all that a reader may trust. */
static void put_mapping(u64 id, u64 time, const char name[8])
{
	struct hfk_record_mapping record = {
		header(HFK_RECORD_MAPPING, sizeof(record) + 8, 0, time),
		.id = id,
		.start = 0x1000,
		.end = 0x9000,
	};

	put(0, &record, sizeof(record));
	put(0, name, 8);
}

static void put_paging(u64 mapping, u64 time, u64 span)
{
	struct hfk_record_paging record = {
		header(HFK_RECORD_PAGING, sizeof(record), 41, time),
		.mapping = mapping,
		.address = 0x2000,
		.length = 0x3000,
		.span = span,
		.gaps = 10,
		.ioctl = IOCTL_SUBMIT,
		.faults = 3,
		.major = 2,
		.cause = HFK_CAUSE_FILE_READ,
		.via = HFK_VIA_PIN,
	};

	put(0, &record, sizeof(record));
}

static void put_init(u64 timeline, u64 time)
{
	struct hfk_record_fence_start record = {
		{ header(HFK_RECORD_FENCE_INIT, sizeof(record), 41, time), 7, 8, 9 },
		.timeline = timeline,
		.flags = HFK_FENCE_LAZY,
	};

	put(0, &record, sizeof(record));
}

static void expect(u8 type, u64 time)
{
	assert_int_equal(hfk_ring_reader_next(ring_reader, &event), 1);
	assert_int_equal(event.type, type);
	assert_int_equal(event.time, time);
}

static void expect_end(void)
{
	assert_int_equal(hfk_ring_reader_next(ring_reader, &event), 0);
}

static void rings_merge_in_time_order(void **state)
{
	u64 seed = 1, time;
	int ring_of[300];
	int i;

	for (time = 0; time < ARRAY_SIZE(ring_of); time++) {
		ring_of[time] = next_random(&seed) % RINGS;
		put_sleep(ring_of[time], 41, time);
	}
	hfk_ring_reader_begin_pass(ring_reader, UINT64_MAX);
	for (time = 0; time < ARRAY_SIZE(ring_of); time++) {
		expect(HFK_RECORD_SLEEP, time);
		assert_int_equal(event.cpu, 2 * ring_of[time]);
	}
	expect_end();
	for (i = 0; i < RINGS; i++)
		assert_int_equal(memory[i].tail, memory[i].head);
}

static void pass_ends_before_its_limit(void **state)
{
	put_sleep(0, 41, 10);
	put_sleep(0, 41, 20);
	hfk_ring_reader_begin_pass(ring_reader, 20);
	expect(HFK_RECORD_SLEEP, 10);
	expect_end();
	assert_int_equal(memory[0].tail, sizeof(struct hfk_record));

	put_sleep(1, 42, 21);
	hfk_ring_reader_begin_pass(ring_reader, 30);
	expect(HFK_RECORD_SLEEP, 20);
	expect(HFK_RECORD_SLEEP, 21);
	expect_end();
}

static void time_never_steps_back(void **state)
{
	put_sleep(0, 41, 10);
	put_sleep(0, 41, 8);
	hfk_ring_reader_begin_pass(ring_reader, 20);
	expect(HFK_RECORD_SLEEP, 10);
	expect(HFK_RECORD_SLEEP, 10);
}

static void records_wrap_around(void **state)
{
	u64 time = 1000, i;
	int pass;

	/* Also past 32 bits. The size of these records does not divide the ring's. */
	memory[0].head = UINT32_MAX - 7;
	memory[0].tail = memory[0].head;
	for (pass = 0; pass < 8; pass++, time += 100) {
		for (i = 0; i < 70; i++)
			put_init(1, time + i);
		hfk_ring_reader_begin_pass(ring_reader, time + 100);
		for (i = 0; i < 70; i++) {
			expect(HFK_RECORD_FENCE_INIT, time + i);
			assert_int_equal(event.fence.seqno, 9);
			assert_int_equal(event.fence.flags, HFK_FENCE_LAZY);
		}
		expect_end();
	}
}

static void records_get_their_names(void **state)
{
	struct hfk_record_timeline timeline = { header(HFK_RECORD_TIMELINE, sizeof(timeline), 0, 3),
						6, "vgem", "unbound" };

	put_task(0, 41, 1, "sixteen-letters!");
	put_mapping(5, 2, "/a/b.bin");
	put(0, &timeline, sizeof(timeline));
	put_paging(5, 1000, 100);
	put_init(6, 1001);
	hfk_ring_reader_begin_pass(ring_reader, 2000);

	expect(HFK_RECORD_PAGING, 1000);
	assert_string_equal(event.task->comm, "sixteen-letters");
	assert_int_equal(event.task->host_pid, 40);
	assert_int_equal(event.task->tid, 141);
	assert_int_equal(event.task->pid, 140);
	assert_string_equal(event.paging.mapping->name, "/a/b.bin");
	assert_int_equal(event.paging.mapping->end, 0x9000);
	assert_int_equal(event.paging.begin, 900);
	assert_int_equal(event.paging.ns, 90);
	assert_int_equal(event.paging.address, 0x2000);
	assert_int_equal(event.paging.length, 0x3000);
	assert_int_equal(event.paging.faults, 3);
	assert_int_equal(event.paging.major, 2);
	assert_int_equal(event.paging.ioctl, IOCTL_SUBMIT);
	assert_int_equal(event.paging.cause, HFK_CAUSE_FILE_READ);
	assert_int_equal(event.paging.via, HFK_VIA_PIN);
	expect(HFK_RECORD_FENCE_INIT, 1001);
	assert_string_equal(event.fence.timeline->driver, "vgem");
	assert_string_equal(event.fence.timeline->name, "unbound");
	expect_end();
}

static void held_name_outlasts_a_renaming(void **state)
{
	struct hfk_task *before;

	put_task(0, 41, 1, "sh");
	put_sleep(0, 41, 2);
	put_task(1, 41, 3, "sh");
	put_sleep(1, 41, 4);
	put_task(0, 41, 5, "app");
	put_sleep(0, 41, 6);
	hfk_ring_reader_begin_pass(ring_reader, 10);
	expect(HFK_RECORD_SLEEP, 2);
	before = hfk_get(event.task);
	expect(HFK_RECORD_SLEEP, 4);
	assert_ptr_equal(event.task, before);
	expect(HFK_RECORD_SLEEP, 6);
	assert_string_equal(event.task->comm, "app");
	assert_string_equal(before->comm, "sh");
	hfk_put(before);
}

static void lost_names_get_stand_ins(void **state)
{
	struct hfk_record_lost lost = { header(HFK_RECORD_LOST, sizeof(lost), 0, 1), 3, 50 };

	put(0, &lost, sizeof(lost));
	put_paging(5, 100, 20);
	put_init(6, 101);
	put_mapping(5, 102, "/a/b.bin");
	put_paging(5, 200, 20);
	hfk_ring_reader_begin_pass(ring_reader, 1000);
	expect(HFK_RECORD_LOST, 1);
	assert_null(event.task);
	assert_int_equal(event.lost.count, 3);
	assert_int_equal(event.lost.until, 50);
	expect(HFK_RECORD_PAGING, 100);
	assert_string_equal(event.task->comm, "[unknown]");
	assert_int_equal(event.task->tid, 41);
	assert_string_equal(event.paging.mapping->name, "[unknown]");
	expect(HFK_RECORD_FENCE_INIT, 101);
	assert_string_equal(event.fence.timeline->driver, "[unknown]");
	expect(HFK_RECORD_PAGING, 200);
	assert_string_equal(event.paging.mapping->name, "/a/b.bin");
}

static void interrupt_has_no_task(void **state)
{
	struct hfk_record_target wake = { header(HFK_RECORD_WAKE, sizeof(wake), 0, 2),
					  .target_tid = 41 };

	wake.header.flags = HFK_CONTEXT_INTERRUPT;
	put_task(0, 41, 1, "app");
	put(0, &wake, sizeof(wake));
	hfk_ring_reader_begin_pass(ring_reader, 10);
	expect(HFK_RECORD_WAKE, 2);
	assert_null(event.task);
	assert_string_equal(event.target->comm, "app");
}

static void newer_records_are_stepped_over(void **state)
{
	struct hfk_record records[] = { header(200, 32, 41, 1), header(0, 0, 0, 0),
					header(HFK_RECORD_BLOCK, 32, 41, 2), header(0, 0, 0, 0) };

	put(0, records, sizeof(records));
	put_sleep(0, 41, 3);
	hfk_ring_reader_begin_pass(ring_reader, 10);
	expect(HFK_RECORD_BLOCK, 2);
	expect(HFK_RECORD_SLEEP, 3);
	expect_end();
}

static void malformed_records_fail(void **state)
{
	const struct hfk_record cases[] = {
		header(HFK_RECORD_SLEEP, 0, 41, 1), /* would never be left behind */
		header(200, 8, 41, 1),
		header(HFK_RECORD_SLEEP, 20, 41, 1),
		header(HFK_RECORD_PAGING, 32, 41, 1),
		header(HFK_RECORD_SLEEP, 40, 41, 1), /* ends past the head */
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		memory[3].tail = memory[3].head;
		put(3, &cases[i], sizeof(cases[i]));
		put_sleep(3, 41, 2);
		hfk_ring_reader_begin_pass(ring_reader, 10);
		assert_int_equal(hfk_ring_reader_next(ring_reader, &event), -1);
		assert_true(contains(hfk_last_error(), "CPU 6 holds a malformed record"));
	}
}

static void put_switch(int ring, u32 from, u32 to, u64 time)
{
	struct hfk_record run = header(HFK_RECORD_RUN, sizeof(run), to, time);

	put_sleep(ring, from, time);
	put(ring, &run, sizeof(run));
}

/*
 * Adds a random record: of a type that a batch takes, or one that changes or lacks a name it needs.
 */
static void put_any(u64 *seed, u64 time)
{
	static const u8 types[] = { HFK_RECORD_SLEEP,	     HFK_RECORD_RUN,
				    HFK_RECORD_EXIT,	     HFK_RECORD_WAKE,
				    HFK_RECORD_FENCE_INIT,   HFK_RECORD_FENCE_EMIT,
				    HFK_RECORD_FENCE_SIGNAL, HFK_RECORD_WAIT_END };
	u64 choice = next_random(seed), more = next_random(seed);
	u32 tid = 41 + (choice >> 8) % 3 * 512; /* two of them share a slot of the name cache */
	int ring = (int)(time / 7000 + !(more % 9)) % RINGS;
	u8 type = types[choice % ARRAY_SIZE(types)];
	struct hfk_record_fence_start record = {
		{ header(type, hfk_least_record_size(type), tid, time), 41 + more % 3 * 512,
		  more % 5, more % 2 },
		.timeline = more % 3 * 32,
		.ioctl = choice >> 40 & 7 ? IOCTL_SUBMIT : more % 300,
		.flags = choice >> 44 & 7 ? 0 : more % 4,
	};
	struct hfk_record_timeline timeline = { header(HFK_RECORD_TIMELINE, sizeof(timeline), 0,
						       time),
						record.timeline,
						"vgem",
						{ 'a' + more % 7 } };

	if (!((choice >> 16) % 7))
		record.fence.header.flags =
			more % 2 && hfk_event_types[type].shape != HFK_SHAPE_THREAD ?
				HFK_CONTEXT_INTERRUPT :
				0;
	switch ((choice >> 24) % 40) {
	case 0:
		put_task(ring, tid, time, more % 2 ? "app" : "renamed");
		break;
	case 1:
		put(ring, &timeline, sizeof(timeline));
		break;
	case 3 ... 8:
		put_switch(ring, tid, 41 + more % 4 * 256, time);
		break;
	case 2:
		record.fence.header.time -= 1500;
		/* fall through */
	default:
		put(ring, &record, record.fence.header.size);
	}
}

static int add_one_by_one(struct hfk_capture_writer *writer, struct hfk_ring_reader *from,
			  struct hfk_capture *capture)
{
	while (hfk_ring_reader_next(from, &event) > 0) {
		hfk_capture_count(capture, &event);
		assert_false(hfk_capture_writer_add(writer, &event));
	}
	return 0;
}

static int add_in_batches(struct hfk_capture_writer *writer, struct hfk_ring_reader *from,
			  struct hfk_capture *capture)
{
	return hfk_batch_write_pass(writer, from, capture, NULL);
}

/* Returns the capture's events as text. */
static char *record_by(int (*add_pass)(struct hfk_capture_writer *, struct hfk_ring_reader *,
				       struct hfk_capture *))
{
	struct hfk_capture capture = { .begin = 1 };
	struct hfk_capture_writer *writer;
	u64 seed = 1, time = 10000;
	int pass, i;

	assert_false(setup(NULL));
	write_bytes("", 0);
	writer = hfk_capture_writer_new(scene.fd, &capture);
	for (pass = 0; pass < 100; pass++) {
		for (i = 0; i < 40; i++, time += 1000)
			put_any(&seed, time);
		hfk_ring_reader_begin_pass(ring_reader, time - 5000);
		assert_false(add_pass(writer, ring_reader, &capture));
		assert_false(pass % 8 ? 0 : hfk_capture_writer_flush(writer));
	}
	assert_false(hfk_capture_writer_finish(writer, time));
	hfk_capture_writer_free(writer);
	teardown(NULL);
	assert_in_range(capture.events, 4000, 4800);
	assert_int_equal(read_view(REPORT_JSON), 0);
	assert_int_equal(number_at("/capture/events"), capture.events);
	assert_int_equal(read_view(EVENTS), 0);
	return strdup(scene.text);
}

static void whole_passes_give_the_same_events(void **state)
{
	char *slow = record_by(add_one_by_one), *fast = record_by(add_in_batches);

	assert_true(contains(slow, "renamed") && contains(slow, "vgem"));
	assert_true(!strcmp(slow, fast));
	free(slow);
	free(fast);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LIVE_TEST(rings_merge_in_time_order),
		LIVE_TEST(pass_ends_before_its_limit),
		LIVE_TEST(time_never_steps_back),
		LIVE_TEST(records_wrap_around),
		LIVE_TEST(records_get_their_names),
		LIVE_TEST(held_name_outlasts_a_renaming),
		LIVE_TEST(lost_names_get_stand_ins),
		LIVE_TEST(interrupt_has_no_task),
		LIVE_TEST(newer_records_are_stepped_over),
		LIVE_TEST(malformed_records_fail),
		SCENE_TEST(whole_passes_give_the_same_events),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
