// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: seed hfk|records <CAPTURE >SEED, or seed channel >SEED
 * Turns a .hfk file into an input for that target, or makes one up.
 */
#include <endian.h>
#include <stdio.h>
#include <string.h>
#include <zstd.h>

#include "hfk/hfk.h"
#include "shared/channel.h"

#include "file/hfk/format.h"
#include "file/input.h"

static int unpack(void)
{
	static u8 frame[HFK_MAX_CHUNK_SIZE], contents[HFK_MAX_CHUNK_SIZE];
	u8 header[HFK_FILE_HEADER_SIZE];
	u32 words[2];

	if (!fread(header, sizeof(header), 1, stdin))
		return hfk_fail("no header");
	putchar(header[HFK_FILE_MAGIC_SIZE]);
	while (fread(words, sizeof(words), 1, stdin)) {
		size_t size = fread(frame, 1, min_u64(le32toh(words[1]), sizeof(frame)), stdin);

		size = ZSTD_decompress(contents, sizeof(contents), frame, size);
		if (ZSTD_isError(size))
			return hfk_fail("a chunk is damaged");
		fputs(HFK_CHUNK_MAGIC, stdout);
		fwrite(contents, 1, size, stdout);
	}
	return 0;
}

static struct hfk_record header;

/* @record starts with room for the header. */
static void put(u8 type, void *record, size_t size, const void *more, size_t more_size)
{
	size_t padding = -(size + more_size) % HFK_RECORD_ALIGN;

	header.type = type;
	header.size = size + more_size + padding;
	fwrite(memcpy(record, &header, sizeof(header)), size, 1, stdout);
	fwrite(more, more_size, 1, stdout);
	fwrite("\0\0\0\0\0\0\0", padding, 1, stdout);
}

static void put_task(const struct hfk_task *task)
{
	struct hfk_record_task record = { .start_time = task->start_time,
					  .tgid = task->host_pid,
					  .inner_tgid = task->inner_pid };
	u32 actor = header.tid;

	memcpy(record.comm, task->comm, sizeof(record.comm));
	header.tid = task->host_tid;
	put(HFK_RECORD_TASK, &record, sizeof(record), task->cgroup, strlen(task->cgroup));
	header.tid = actor;
}

static void put_mapping(const struct hfk_mapping *mapping, u64 id)
{
	struct hfk_record_mapping record = { .id = id,
					     .start = mapping->start,
					     .end = mapping->end,
					     .mode = mapping->mode,
					     .owner_tgid = mapping->owner_pid };

	put(HFK_RECORD_MAPPING, &record, sizeof(record), mapping->name, strlen(mapping->name) + 1);
}

static void put_timeline(const struct hfk_timeline *timeline, u64 id)
{
	struct hfk_record_timeline record = { .id = id };

	memcpy(record.driver, timeline->driver, sizeof(record.driver));
	memcpy(record.name, timeline->name, sizeof(record.name));
	put(HFK_RECORD_TIMELINE, &record, sizeof(record), "", 0);
}

/* Names it first, if need be. */
static u64 id_of(void *named)
{
	static u64 last_id;
	struct hfk_name *name = named;
	const struct hfk_note *note = named;

	if (!name || name->stamp.chunk)
		return name ? name->stamp.chunk : 0;
	name->stamp.chunk = ++last_id;
	if (name->type == HFK_RECORD_TASK)
		put_task(named);
	else if (name->type == HFK_RECORD_MAPPING)
		put_mapping(named, last_id);
	else if (name->type == HFK_RECORD_TIMELINE)
		put_timeline(named, last_id);
	else
		put(HFK_RECORD_FORMAT, &(struct hfk_record_format){ .id = last_id },
		    sizeof(struct hfk_record_format), note->text, strlen(note->text) + 1);
	return last_id;
}

static void put_fence(const struct hfk_event *event)
{
	const struct hfk_fence_event *fence = &event->fence;
	struct hfk_record_fence_start record = {
		.fence = { .id = fence->id, .context = fence->context, .seqno = fence->seqno },
		.timeline = id_of(fence->timeline),
		.ioctl = fence->ioctl,
	};

	put(event->type, &record, sizeof(record), "", 0);
}

static void put_paging(const struct hfk_event *event)
{
	const struct hfk_paging *paging = &event->paging;
	struct hfk_record_long_paging record = {
		.paging = { .mapping = id_of(paging->mapping),
			    .address = paging->address,
			    .length = paging->length,
			    .span = paging->end - paging->begin,
			    .faults = paging->faults,
			    .cause = paging->cause,
			    .via = paging->via },
		.work = event->work,
		.owner_tgid = event->owner_pid,
	};

	put(event->type, &record, event->work ? sizeof(record) : sizeof(record.paging), "", 0);
}

static void put_module(const struct hfk_module_event *module)
{
	struct hfk_record_module record = { .format = id_of(module->format), .size = module->size };

	put(HFK_RECORD_MODULE, &record, sizeof(record), module->data, module->size);
}

static void put_range(const struct hfk_range_event *range)
{
	char text[HFK_RANGE_TEXT_SIZE] = "";

	if (range->edge != HFK_RANGE_UNREAD)
		snprintf(text, sizeof(text), range->name ? "B|1|%s" : "E%s",
			 range->name ? range->name->text : "");
	put(HFK_RECORD_RANGE, &(struct hfk_record){ 0 }, sizeof(header), text, strlen(text));
}

static void put_event(const struct hfk_event *event)
{
	enum hfk_event_shape shape = hfk_event_types[event->type].shape;
	struct hfk_record_service other = { 0 };

	header = (struct hfk_record){ .flags = event->flags, .time = event->time };
	if (id_of(event->task))
		header.tid = event->task->host_tid;
	if ((shape == HFK_SHAPE_TARGET || shape == HFK_SHAPE_SERVICE) && id_of(event->target))
		other.owner.target_tid = event->target->host_tid;
	if (shape == HFK_SHAPE_SERVICE)
		other.mapping = id_of(event->served);

	if (shape == HFK_SHAPE_FENCE_START || shape == HFK_SHAPE_FENCE)
		put_fence(event);
	else if (shape == HFK_SHAPE_PAGING)
		put_paging(event);
	else if (shape == HFK_SHAPE_MODULE)
		put_module(&event->module);
	else if (shape == HFK_SHAPE_RANGE)
		put_range(&event->range);
	else if (shape != HFK_SHAPE_CALL)
		put(event->type, &other, shape == HFK_SHAPE_THREAD ? sizeof(header) : sizeof(other),
		    "", 0);
}

static int put_records(void)
{
	struct hfk_capture capture = { 0 };
	struct hfk_input input;
	struct hfk_event event;
	int result;

	if (hfk_input_open(&input, 0, "the capture", &capture))
		return -1;
	while ((result = hfk_input_next(&input, &event)) > 0)
		put_event(&event);
	hfk_input_close(&input);
	hfk_capture_release(&capture);
	return result;
}

static int put_channel(void)
{
	const struct hfk_channel_entry entries[] = {
		{ 1, 10, UINT32_MAX, true, .text = "B||step" },
		{ 2, 20, UINT32_MAX,
		  .call = { HFK_RECORD_CALL,
			    1,
			    HFK_CALL_SEES_LAUNCHES,
			    0,
			    2,
			    5,
			    3,
			    { 0x1000, 0x2000 },
			    { 4096 },
			    "hipMemcpy" } },
		{ 3, 30, UINT32_MAX, .call = { HFK_RECORD_RETURN, 1 } },
		{ 4, 40, UINT32_MAX, true, .text = "E" },
	};

	return !fwrite(entries, sizeof(entries), 1, stdout);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	if (!strcmp(argv[1], "channel"))
		return put_channel();
	if (!(!strcmp(argv[1], "hfk") ? unpack() : put_records()))
		return 0;
	fprintf(stderr, "seed: %s\n", hfk_last_error());
	return 1;
}
