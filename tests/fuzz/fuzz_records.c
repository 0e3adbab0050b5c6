// SPDX-License-Identifier: GPL-2.0
/*
 * The records of a ring, on their way into a capture and out of it again. There is no
 * unwinder and no call probes, since those would open whatever files an input names.
 */
#include <stdlib.h>
#include <string.h>

#include "record/python/frames.h"
#include "record/module/ring_reader.h"
#include "record/module/batch.h"

#include "fuzz.h"

#define RING_SIZE (1U << 20)

static void add_each(struct hfk_capture_writer *writer, struct hfk_ring_reader *ring_reader)
{
	struct hfk_event event;

	while (hfk_ring_reader_next(ring_reader, &event) > 0)
		require(!hfk_capture_writer_add(writer, &event), "each event is written");
}

/* @choice says whether a second CPU has the same records, and how the writer takes them. */
static void record(const u8 *data, u64 head, int fd, size_t choice)
{
	u64 tails[2] = { 0 };
	const struct hfk_mapped_ring rings[] = {
		{ .cpu = 0, .tail = &tails[0], .head = &head, .data = data, .size = RING_SIZE },
		{ .cpu = 1, .tail = &tails[1], .head = &head, .data = data, .size = RING_SIZE },
	};
	struct hfk_capture capture = { .begin = 1 };
	struct hfk_capture_writer *writer = hfk_capture_writer_new(fd, &capture);
	struct hfk_ring_reader *ring_reader = hfk_ring_reader_new(rings, choice % 5 ? 1 : 2);

	require(writer && ring_reader, "the recording starts");
	hfk_ring_reader_take_messages(ring_reader);
	hfk_ring_reader_begin_pass(ring_reader, UINT64_MAX);
	if (choice % 3)
		hfk_batch_write_pass(writer, ring_reader, &capture, NULL);
	else
		add_each(writer, ring_reader);
	require(tails[0] <= head && tails[1] <= head, "the tails stay behind the head");
	require(!hfk_capture_writer_finish(writer, 1), "the recording ends");
	hfk_ring_reader_free(ring_reader);
	hfk_capture_writer_free(writer);
}

/* The bytes are hfkmod's copy of a code object, which a program may have filled with anything. */
static void read_as_python(const u8 *data, size_t size)
{
	const struct hfk_python_layout *layout = &hfk_python_layouts[size % 5];
	struct hfk_record_python_code *copy = calloc(1, sizeof(*copy) + size);
	struct hfk_stack_text text = { 0 };
	size_t part;

	memcpy(copy, data, min_u64(size, sizeof(*copy)));
	memcpy(copy->data, data, size);
	for (part = 0; part < HFK_PYTHON_PARTS; part++)
		copy->sizes[part] = min_u64(copy->sizes[part], size / HFK_PYTHON_PARTS);
	if (hfk_python_add_copied(layout, copy, copy->id, &text))
		require(strchr(text.s, '\n') == text.s + text.length - 1, "a frame is one line");
	free(copy);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	/*
	 * A real ring can be read anywhere. A batch reads its last record, and then checks the
	 * head.
	 */
	u8 *ring = calloc(1, size + sizeof(struct hfk_record_fence_start));
	int fd = empty_file();

	read_as_python(data, size);
	memcpy(ring, data, size);
	record(ring, min_u64(size - size % HFK_RECORD_ALIGN, RING_SIZE), fd, size);
	free(ring);
	view(fd, size + size / HFK_RECORD_ALIGN);
	return 0;
}
