// SPDX-License-Identifier: GPL-2.0
/* The .hfk format: whole, cut off, damaged, and from a later release. */
#include <unistd.h>
#include <zstd.h>

#include "file/hfk/format.h"
#include "file/input.h"

#include "support/annotations.h"
#include "support/devices.h"

#define EVENTS_PER_CHUNK 12
#define MAX_FILE 8192

struct bytes {
	u8 data[MAX_FILE];
	size_t length;
};

static void append(struct bytes *to, const void *data, size_t length)
{
	assert_true(to->length + length <= MAX_FILE);
	memcpy(to->data + to->length, data, length);
	to->length += length;
}

/* Three chunks of events, between one of facts and one that ends the file. */
static struct bytes every_event(void)
{
	struct hfk_paging *paging;
	struct bytes file;
	size_t i;
	int type;

	happens(APP, HFK_RECORD_EXEC, 0);
	happens(APP, HFK_RECORD_OPEN, 0);
	forks(APP, 1, WORKER);
	sleeps(APP, 2, 9, WORKER);
	paging = faults_in(WORKER, 3, 8, HFK_CAUSE_FILE_READ, MODEL);
	paging->ns -= 17;
	paging->major = 3;
	paging->calls = 4;
	paging->failures = 2;
	paging->detail = 9;
	paging->stack = keep_name(hfk_note_new("k shrink_node\n", HFK_MAX_NOTE));
	scene.events[scene.count - 1].work = 77;
	strcpy(scene.tasks[APP]->cgroup, "/jobs/7");
	paging->ioctl = IOCTL_SUBMIT;
	paging->via = HFK_VIA_HMM;
	scene.buffers[MODEL]->offset = UINT64_C(1) << 40;
	scene.buffers[MODEL]->device = 0x803;
	for (type = HFK_RECORD_FENCE_INIT; type <= HFK_RECORD_SYNCOBJ_END; type++)
		fence(type == HFK_RECORD_FENCE_SIGNAL ? IRQ : APP, type, 10 + type, 5);
	/* Numbers that step back, and an id of all 64 bits. */
	*submits(KWORKER, 30, 1) = (struct hfk_fence_event){
		.id = UINT64_MAX << 8 | 5,
		.seqno = UINT64_MAX,
		.timeline = scene.ring,
		.flags = HFK_FENCE_LAZY,
	};
	signals(UNWATCHED, 31, 5);
	begins_range(APP, 31, "step 1");
	ends_range(APP, 31);
	is_sampled(APP, 31, 32, "k read_zero\n");
	loses_samples(32, 33, 7);
	happens(IRQ, HFK_EVENT_COUNTER, 32)->counter = (struct hfk_counter_event){
		.name = note_of("vmstat.pswpin"), .begin = AT(1), .end = AT(2), .value = 3
	};
	happens(WORKER, HFK_RECORD_BLOCK, 32);
	loses(33, 34, 1000);
	loses(35, 35, 2000);
	scene.events[scene.count - 1].type = HFK_RECORD_MISSED;
	happens(APP, HFK_RECORD_RUN, 36);
	happens(APP, HFK_RECORD_PREEMPT, 36);
	happens(KWORKER, HFK_RECORD_OWNER, 36)->target = scene.tasks[APP];
	fence(APP, HFK_RECORD_FENCE_MEMBER, 36, 5);
	begins_worker_pin(KWORKER, 37, APP, MODEL);
	happens(KWORKER, HFK_RECORD_WORK_DONE, 38)->work = 77;
	happens(IRQ, HFK_RECORD_MODULE, 39)->module =
		(struct hfk_module_event){ keep_name(hfk_note_new("not a format", HFK_MAX_NOTE)),
					   (const u8 *)"a\0b", 3, 0 };
	happens(APP, HFK_RECORD_LIBRARY, 31)->library =
		(struct hfk_library_event){ scene.tasks[OTHER], NULL, HFK_LIBRARY_PAST_LIMIT };
	happens(APP, HFK_RECORD_CALL, 31)->call =
		(struct hfk_call_event){ keep_name(hfk_note_new("hip hipMemcpy", HFK_MAX_NOTE)),
					 4096,
					 77,
					 1,
					 2,
					 3,
					 4,
					 3,
					 5,
					 7,
					 6 };
	happens(APP, HFK_RECORD_RETURN, 39)->call.bytes = HFK_UNKNOWN;
	happens(APP, HFK_RECORD_EXIT, 40);
	assert_int_equal(scene.count, 3 * EVENTS_PER_CHUNK);
	for (i = 0; i < scene.count; i++)
		scene.events[i].cpu = i / 2 * 100;

	scene.events_per_chunk = EVENTS_PER_CHUNK;
	write_scene();
	file.length = pread(scene.fd, file.data, MAX_FILE, 0);
	assert_in_range(file.length, 1, MAX_FILE - 1);
	return file;
}

static size_t chunk_offset(const struct bytes *file, size_t index)
{
	size_t offset = HFK_FILE_HEADER_SIZE;
	u32 size;

	while (index--) {
		memcpy(&size, file->data + offset + HFK_CHUNK_MAGIC_SIZE, sizeof(size));
		offset += HFK_CHUNK_HEADER_SIZE + le32toh(size);
	}
	return offset;
}

static void assert_same_name(const void *a, const void *b, size_t size)
{
	const size_t head = sizeof(struct hfk_name);

	assert_int_equal(!a, !b);
	if (a)
		assert_memory_equal((const u8 *)a + head, (const u8 *)b + head, size - head);
}

#define assert_same(field) assert_int_equal(a->field, b->field)

static void assert_same_paging(const struct hfk_paging *a, const struct hfk_paging *b)
{
	assert_same_name(a->mapping, b->mapping, offsetof(struct hfk_mapping, name));
	assert_string_equal(a->mapping->name, b->mapping->name);
	assert_same(begin);
	assert_same(end);
	assert_same(ns);
	assert_same(address);
	assert_same(length);
	assert_same(faults);
	assert_same(major);
	assert_same(ioctl);
	assert_same(cause);
	assert_same(via);
	assert_same(calls);
	assert_same(failures);
	assert_same(detail);
	assert_string_equal(a->stack ? a->stack->text : "", b->stack ? b->stack->text : "");
}

static void assert_same_event(const struct hfk_event *a, const struct hfk_event *b)
{
	assert_same(time);
	assert_same(type);
	assert_same(cpu);
	assert_same(flags);
	assert_same_name(a->task, b->task, offsetof(struct hfk_task, cgroup) + HFK_CGROUP_SIZE);
	switch (hfk_event_types[a->type].shape) {
	case HFK_SHAPE_LOSS:
	case HFK_SHAPE_SAMPLE_LOSS:
		assert_same(lost.count);
		assert_same(lost.until);
		break;
	case HFK_SHAPE_FENCE_START:
	case HFK_SHAPE_FENCE:
		assert_same(fence.id);
		assert_same(fence.context);
		assert_same(fence.seqno);
		assert_same(fence.ioctl);
		assert_same(fence.flags);
		assert_same_name(a->fence.timeline, b->fence.timeline, sizeof(struct hfk_timeline));
		break;
	case HFK_SHAPE_PAGING:
		assert_same_paging(&a->paging, &b->paging);
		assert_same(work);
		break;
	case HFK_SHAPE_WORK:
		assert_same(work);
		break;
	case HFK_SHAPE_SERVICE:
		assert_same(target->host_tid);
		assert_same(served->inode);
		break;
	case HFK_SHAPE_MODULE:
		assert_same(module.size);
		assert_memory_equal(a->module.data, b->module.data, a->module.size);
		assert_string_equal(a->module.format->text, b->module.format->text);
		break;
	case HFK_SHAPE_CALL:
	case HFK_SHAPE_RETURN:
		assert_same(call.address);
		assert_same(call.bytes);
		assert_same(call.kind);
		assert_same(call.memory);
		assert_same(call.serial);
		assert_same(call.flags);
		assert_same(call.node_number);
		assert_same(call.launches);
		assert_same(call.first_launch_ns);
		assert_same(call.last_launch_ns);
		break;
	case HFK_SHAPE_LIBRARY:
		assert_same(library.process->host_tid);
		assert_same(library.flags);
		break;
	case HFK_SHAPE_RANGE:
		assert_same(range.edge);
		assert_string_equal(a->range.name ? a->range.name->text : "",
				    b->range.name ? b->range.name->text : "");
		break;
	case HFK_SHAPE_SAMPLE:
		assert_same(sample.ns);
		assert_string_equal(a->sample.stack->text, b->sample.stack->text);
		break;
	case HFK_SHAPE_COUNTER:
		assert_same(counter.begin);
		assert_same(counter.end);
		assert_same(counter.value);
		break;
	case HFK_SHAPE_TARGET:
		assert_same(target->host_tid);
		break;
	default:
		break;
	}
}

struct outcome {
	bool opened;
	bool truncated;
	u64 damaged_chunks;
	size_t read;
	size_t skipped;
};

/* Reads scene.fd, in which each event must be the scene's next, or a loss that skips some. */
static struct outcome read_back(void)
{
	struct hfk_capture capture = { 0 };
	struct outcome outcome = { 0 };
	struct hfk_input input;
	struct hfk_event event;
	int result;

	assert_int_equal(lseek(scene.fd, 0, SEEK_SET), 0);
	if (hfk_input_open(&input, scene.fd, "scene.hfk", &capture)) {
		assert_true(contains(hfk_last_error(), "scene.hfk"));
		return outcome;
	}
	while ((result = hfk_input_next(&input, &event)) > 0) {
		size_t next = outcome.read + outcome.skipped;

		assert_in_range(next, 0, scene.count - 1);
		if (event.type == HFK_RECORD_LOST && scene.events[next].type != HFK_RECORD_LOST) {
			outcome.skipped += event.lost.count;
			continue;
		}
		assert_same_event(&event, &scene.events[next]);
		outcome.read++;
	}
	assert_int_equal(result, 0);
	assert_string_equal(hfk_capture_fact(&capture, HFK_FACT_PAGE_SIZE), "4096");
	outcome.opened = true;
	outcome.truncated = capture.truncated;
	outcome.damaged_chunks = capture.damaged_chunks;
	hfk_input_close(&input);
	hfk_capture_release(&capture);
	return outcome;
}

static void assert_reads_whole(void)
{
	struct outcome outcome = read_back();

	assert_int_equal(outcome.read, scene.count);
	assert_false(outcome.truncated);
	assert_int_equal(outcome.damaged_chunks, 0);
}

static void every_type_round_trips(void **state)
{
	unsigned int type;

	every_event();
	assert_reads_whole();
	assert_int_equal(read_view(EVENTS), 0);
	for (type = 0; type < ARRAY_SIZE(hfk_event_types); type++)
		if (hfk_event_types[type].name)
			assert_says(hfk_event_types[type].name);
	assert_says("# 34 events, 3000 lost\n");
}

static void writer_ends_full_chunks(void **state)
{
	char path[HFK_PATH_SIZE] = "";
	u64 seed = 1;
	int i;

	name_buffer(MODEL, memset(path, 'x', sizeof(path) - 1), HFK_MAPPING_FILE);
	/* Over 2 MiB, which does not compress. */
	for (i = 0; i < 70000; i++)
		faults_in(APP + i % 2, i, i + 1, HFK_CAUSE_FILE_MAP, MODEL)->address =
			next_random(&seed);
	write_scene();
	assert_reads_whole();
}

static void cut_at_every_byte(void **state)
{
	struct bytes file = every_event();
	size_t length, whole_chunks = 0;

	for (length = 0; length < file.length; length++) {
		struct outcome outcome;

		whole_chunks += length == chunk_offset(&file, whole_chunks + 1);
		write_bytes(file.data, length);
		outcome = read_back();
		assert_int_equal(outcome.opened, whole_chunks > 0);
		if (!outcome.opened) {
			assert_true(contains(hfk_last_error(), length ? "cut off" : "empty"));
			continue;
		}
		assert_true(outcome.truncated);
		assert_int_equal(outcome.read, (whole_chunks - 1) * EVENTS_PER_CHUNK);
		assert_int_equal(outcome.skipped, 0);
	}
	assert_int_equal(read_view(REPORT_JSON), 0);
	assert_true(true_at("/capture/truncated"));
	assert_true(has_blind_spot("cut off"));
}

static void damaged_chunk_counts_as_lost(void **state)
{
	struct bytes file = every_event();
	size_t i;

	for (i = chunk_offset(&file, 2); i < chunk_offset(&file, 3); i++) {
		struct outcome outcome;

		file.data[i] ^= 0xff;
		write_bytes(file.data, file.length);
		file.data[i] ^= 0xff;
		outcome = read_back();
		assert_int_equal(outcome.read, 2 * EVENTS_PER_CHUNK);
		assert_int_equal(outcome.skipped, EVENTS_PER_CHUNK);
		assert_int_equal(outcome.damaged_chunks, 1);
		assert_false(outcome.truncated);
	}
	assert_int_equal(read_view(REPORT_JSON), 0);
	assert_int_equal(number_at("/capture/lost"), 3000 + EVENTS_PER_CHUNK);
	assert_true(has_blind_spot("damaged"));
}

/* Writes @file with each chunk's contents edited, under a checksum that holds. */
static void repack(const struct bytes *file, void (*edit)(struct bytes *chunk, u64 *seed),
		   u64 *seed)
{
	struct bytes result = { 0 }, chunk, frame;
	size_t i;

	append(&result, file->data, HFK_FILE_HEADER_SIZE);
	for (i = 0; chunk_offset(file, i) < file->length; i++) {
		size_t start = chunk_offset(file, i) + HFK_CHUNK_HEADER_SIZE;
		u32 size;

		chunk.length = ZSTD_decompress(chunk.data, MAX_FILE, file->data + start,
					       chunk_offset(file, i + 1) - start);
		assert_false(ZSTD_isError(chunk.length));
		edit(&chunk, seed);
		frame.length = ZSTD_compress(frame.data, MAX_FILE, chunk.data, chunk.length, 1);
		assert_false(ZSTD_isError(frame.length));
		size = htole32(frame.length);
		append(&result, HFK_CHUNK_MAGIC, HFK_CHUNK_MAGIC_SIZE);
		append(&result, &size, sizeof(size));
		append(&result, frame.data, frame.length);
	}
	write_bytes(result.data, result.length);
}

/* Of the times (0) or the ids (1). */
static u32 column_size(const struct bytes *chunk, size_t column)
{
	u32 sizes[2];

	memcpy(sizes, chunk->data + chunk->length - sizeof(sizes), sizeof(sizes));
	return le32toh(sizes[column]);
}

static const u8 *end_of_entries(const struct bytes *chunk)
{
	return chunk->data + chunk->length - HFK_CHUNK_TRAILER_SIZE - column_size(chunk, 0) -
	       column_size(chunk, 1);
}

static void set_column_size(struct bytes *chunk, size_t column, u32 size)
{
	size = htole32(size);
	memcpy(chunk->data + chunk->length - HFK_CHUNK_TRAILER_SIZE + column * sizeof(size), &size,
	       sizeof(size));
}

static void add_future_entries(struct bytes *chunk, u64 *seed)
{
	static const u8 field[] = { 0x81, 0x01 };
	/* An entry that is no event, and an event after no time. */
	static const u8 unknown[] = { 0xf0, 3, 0xff, 0xff, 0xff, 0x6f, 1, 9 };
	const u8 *end = end_of_entries(chunk), *time = end, *entry;
	struct bytes result = { 0 }, times = { 0 };

	for (entry = chunk->data; entry < end; entry += 2 + entry[1]) {
		const u8 head[] = { entry[0], entry[1] + sizeof(field) };

		assert_true(head[1] < 0x80);
		append(&result, head, sizeof(head));
		append(&result, entry + 2, entry[1]);
		append(&result, field, sizeof(field));
		append(&result, unknown, sizeof(unknown));
		if (entry[0] < HFK_ENTRY_CHUNK) {
			while (*time & 0x80)
				append(&times, time++, 1);
			append(&times, time++, 1);
		}
		append(&times, "", 1);
	}
	append(&result, times.data, times.length);
	append(&result, time, column_size(chunk, 1) + HFK_CHUNK_TRAILER_SIZE);
	set_column_size(&result, 0, times.length);
	*chunk = result;
}

static void unknown_entries_and_fields_are_skipped(void **state)
{
	struct bytes file = every_event();

	repack(&file, add_future_entries, NULL);
	assert_reads_whole();
}

/* Makes each fault's mapping the chunk's first name, which is a task. */
static void confuse_names(struct bytes *chunk, u64 *seed)
{
	u8 *entry;

	for (entry = chunk->data; entry < end_of_entries(chunk); entry += 2 + entry[1])
		if (entry[0] == HFK_RECORD_PAGING)
			entry[2] = 1;
}

static void name_of_the_wrong_kind_is_damage(void **state)
{
	struct bytes file = every_event();
	struct outcome outcome;

	repack(&file, confuse_names, NULL);
	outcome = read_back();
	assert_int_equal(outcome.damaged_chunks, 1);
	/* From the fifth event to the end of its chunk. */
	assert_int_equal(outcome.skipped, EVENTS_PER_CHUNK - 4);
}

/* Of the first chunk of events, in the way that @how chooses. */
static void spoil_columns(struct bytes *chunk, u64 *how)
{
	u32 times = column_size(chunk, 0), ids = column_size(chunk, 1);
	u8 *first_id = chunk->data + chunk->length - HFK_CHUNK_TRAILER_SIZE - ids;

	if (!ids || chunk->data[2])
		return;
	if (*how == 0) {
		set_column_size(chunk, 1, UINT32_MAX);
	} else if (*how == 1) {
		*first_id = 1; /* refers to an id before there is any */
	} else {
		set_column_size(chunk, 0, *how == 2 ? 0 : times + ids - 1);
		set_column_size(chunk, 1, *how == 2 ? times + ids : 1);
	}
}

static void spoilt_columns_are_damage(void **state)
{
	struct bytes file = every_event();
	u64 how;

	for (how = 0; how < 4; how++) {
		struct outcome outcome;

		repack(&file, spoil_columns, &how);
		outcome = read_back();
		assert_true(outcome.damaged_chunks > 0 && outcome.skipped > 0);
		assert_int_equal(outcome.read + outcome.skipped, scene.count);
	}
}

/* More than the slots hold, and than one chunk does. Ids return while in a slot, and after. */
static void many_fences_round_trip(void **state)
{
	u64 seed = 1;
	int i;

	for (i = 0; i < 90000; i++) {
		u64 id = next_random(&seed) % (i % 8 ? 40000 : 100);

		*submits(APP, i, 1) = (struct hfk_fence_event){
			hfk_hash_number(0, id), id % 7, i / 1000, scene.ring, 0, 0
		};
	}
	write_scene();
	assert_reads_whole();
}

static void longer_header_is_skipped(void **state)
{
	struct bytes file = every_event(), longer = { 0 };

	append(&longer, file.data, HFK_FILE_HEADER_SIZE);
	append(&longer, "HFKcHFKc", 8);
	longer.data[HFK_FILE_HEADER_SIZE - sizeof(u32)] += 8;
	append(&longer, file.data + HFK_FILE_HEADER_SIZE, file.length - HFK_FILE_HEADER_SIZE);
	write_bytes(longer.data, longer.length);
	assert_reads_whole();
}

static void assert_refused(const void *bytes, size_t length, const char *why)
{
	enum view view;

	write_bytes(bytes, length);
	for (view = 0; view < VIEWS; view++) {
		assert_int_equal(read_view(view), -1);
		assert_true(contains(hfk_last_error(), why));
		assert_string_equal(scene.text, "");
	}
}

static void newer_version_is_refused(void **state)
{
	struct bytes file = every_event();

	file.data[HFK_FILE_MAGIC_SIZE] = HFK_MERGED_VERSION + 1;
	assert_refused(file.data, file.length, "upgrade hfk");
}

static void empty_and_unsupported_files_are_refused(void **state)
{
	assert_refused("", 0, "scene.hfk is empty");
	assert_refused("\x89PNG\r\n\x1a\n", 8, "scene.hfk is not a");
}

static void mutate(struct bytes *chunk, u64 *seed)
{
	int edits = next_random(seed) % 3;

	while (edits--) {
		u8 *byte = &chunk->data[next_random(seed) % chunk->length];
		u64 choice = next_random(seed);

		/* Small values are types, lengths and the numbers of names. */
		*byte = choice % 2 ? (choice >> 8) % 24 : choice >> 8;
	}
}

static void mutated_chunks_never_crash(void **state)
{
	struct bytes file = every_event();
	int round, with_stall = 0;
	u64 seed = 1;

	for (round = 0; round < 150; round++) {
		enum view view;
		int status;

		repack(&file, mutate, &seed);
		status = read_view(REPORT_JSON);
		with_stall += !status && count_at("/stalls");
		for (view = REPORT_TEXT; view < VIEWS; view++) {
			assert_int_equal(read_view(view), status);
			assert_silent_on("\033");
		}
	}
	/* The mutations must both get as far as blame, and matter. */
	assert_in_range(with_stall, 10, round - 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(every_type_round_trips),
		SCENE_TEST(writer_ends_full_chunks),
		SCENE_TEST(cut_at_every_byte),
		SCENE_TEST(damaged_chunk_counts_as_lost),
		SCENE_TEST(unknown_entries_and_fields_are_skipped),
		SCENE_TEST(name_of_the_wrong_kind_is_damage),
		SCENE_TEST(spoilt_columns_are_damage),
		SCENE_TEST(many_fences_round_trip),
		SCENE_TEST(longer_header_is_skipped),
		SCENE_TEST(newer_version_is_refused),
		SCENE_TEST(empty_and_unsupported_files_are_refused),
		SCENE_TEST(mutated_chunks_never_crash),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
