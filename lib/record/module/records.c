// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>
#include <string.h>

#include "base/recent.h"
#include "event/range_text.h"
#include "record/call_messages.h"
#include "record/module/python_records.h"
#include "record/module/records.h"
#include "record/python/frames.h"

/*
 * The module names everything again after a flush, so old names can go. They
 * get a second generation because a fault may sleep through many flushes.
 */
#define NAMES_PER_GENERATION 32768
/* A smaller generation ends too once it is this old, so that a long recording does not grow. */
#define GENERATION_NS (60 * NS_PER_S)
#define FEW_NAMES 256
#define UNKNOWN "[unknown]"

struct names {
	struct hfk_recent by_id; /* aged only between passes, when no event uses a name */
	u64 aged_at;
};

enum kind_of_name {
	TASKS,
	MAPPINGS,
	TIMELINES,
	FORMATS,
	LIMITS,
	STACKS,
	PYTHON_CODES,
	PYTHON_STACKS,
	KINDS_OF_NAME
};

struct hfk_records {
	struct names names[KINDS_OF_NAME];
	struct hfk_name_cache cache;
	struct hfk_unwinder *unwinder;
	struct hfk_call_probes *call_probes;
	struct hfk_call_messages messages;
	bool takes_messages;
	u64 latest;
	bool met_unknown_python;
	struct hfk_note *note; /* of the latest range or sample */
	u8 module_data[HFK_MODULE_DATA_SIZE]; /* a copy, since the ring moves on */
};

static void *look_up(const struct names *names, u64 id)
{
	return hfk_recent_get(&names->by_id, id);
}

/* Takes @name. A repeat keeps the old object, which the stream's consumer already knows. */
static void *define(struct names *names, u64 id, void *name, size_t size)
{
	const size_t head = sizeof(struct hfk_name);
	void *old = hfk_map_get(&names->by_id.newer, id);

	if (!name)
		return NULL;
	if (old && size && !memcmp((u8 *)old + head, (u8 *)name + head, size - head)) {
		hfk_put(name);
		return old;
	}
	if (hfk_map_put(&names->by_id.newer, id, name)) {
		hfk_put(name);
		return NULL;
	}
	hfk_put(old);
	return name;
}

static void copy_string(char *to, const char *from, size_t size)
{
	memcpy(to, from, strnlen(from, size - 1));
}

/*
 * Whoever replaces a task or a timeline must update the cache with one of these two, even to NULL.
 */
static struct hfk_task *cache_task(struct hfk_records *records, u32 tid, struct hfk_task *task)
{
	records->cache.tasks[tid % ARRAY_SIZE(records->cache.tasks)] = task;
	return task;
}

static struct hfk_timeline *cache_timeline(struct hfk_records *records, u64 id,
					   struct hfk_timeline *timeline)
{
	size_t i = id % ARRAY_SIZE(records->cache.timelines);

	records->cache.timelines[i].id = id;
	records->cache.timelines[i].timeline = timeline;
	return timeline;
}

static struct hfk_task *define_task(struct hfk_records *records,
				    const struct hfk_record_task *record)
{
	struct hfk_task *known = look_up(&records->names[TASKS], record->header.tid);
	struct hfk_task *task;

	/*
	 * An exiting task is named again when it no longer has pids, and the earlier name is
	 * better.
	 */
	if (!record->inner_tgid && known && known->start_time == record->start_time)
		return known;
	task = hfk_name_new(HFK_RECORD_TASK, sizeof(*task));
	if (!task)
		return NULL;
	task->start_time = record->start_time;
	task->host_tid = record->header.tid;
	task->host_pid = record->tgid;
	task->tid = record->reader_tid ?: task->host_tid;
	task->pid = record->reader_tgid ?: task->host_pid;
	task->inner_pid = record->inner_tgid ?: task->pid;
	copy_string(task->comm, record->comm, sizeof(task->comm));
	copy_string(task->process_comm,
		    record->process_comm[0] ? record->process_comm : record->comm,
		    sizeof(task->process_comm));
	if (record->header.size > sizeof(*record))
		copy_string(task->cgroup, (const char *)(record + 1),
			    min_u64(record->header.size - sizeof(*record), sizeof(task->cgroup)));
	if (record->header.size >= sizeof(struct hfk_record_contained_task))
		task->inner_tid = ((const struct hfk_record_contained_task *)record)->inner_tid;
	return cache_task(records, record->header.tid,
			  define(&records->names[TASKS], record->header.tid, task, sizeof(*task)));
}

static struct hfk_mapping *define_mapping(struct hfk_records *records,
					  const struct hfk_record_mapping *record, const char *name,
					  size_t length)
{
	const struct hfk_mapping *known = look_up(&records->names[MAPPINGS], record->id);
	/* A file that is deleted or renamed while it is being read keeps its name. */
	bool keeps_name = known && !record->start && record->mode & HFK_MAPPING_FILE;
	struct hfk_mapping *mapping = keeps_name ? hfk_mapping_new(known->name, HFK_PATH_SIZE) :
						   hfk_mapping_new(name, length);

	if (!mapping)
		return NULL;
	mapping->start = record->start;
	mapping->end = record->end;
	mapping->offset = record->offset;
	mapping->inode = record->inode;
	mapping->device = record->device;
	mapping->mode = record->mode;
	mapping->owner_pid = record->owner_tgid;
	if (records->unwinder && hfk_unwinder_note_mapping(records->unwinder, mapping)) {
		hfk_put(mapping);
		return NULL;
	}
	return define(&records->names[MAPPINGS], record->id, mapping,
		      known && !strcmp(known->name, mapping->name) ?
			      offsetof(struct hfk_mapping, name) :
			      0);
}

static struct hfk_timeline *define_timeline(struct hfk_records *records,
					    const struct hfk_record_timeline *record)
{
	struct hfk_timeline *timeline = hfk_name_new(HFK_RECORD_TIMELINE, sizeof(*timeline));

	if (!timeline)
		return NULL;
	copy_string(timeline->driver, record->driver, sizeof(timeline->driver));
	copy_string(timeline->name, record->name, sizeof(record->name));
	return cache_timeline(
		records, record->id,
		define(&records->names[TIMELINES], record->id, timeline, sizeof(*timeline)));
}

static struct hfk_limit *define_limit(struct hfk_records *records,
				      const struct hfk_record_limit *record)
{
	struct hfk_limit *limit = hfk_name_new(HFK_RECORD_LIMIT, sizeof(*limit));

	if (!limit)
		return NULL;
	limit->max = record->max;
	limit->high = record->high;
	copy_string(limit->cgroup, record->cgroup, sizeof(limit->cgroup));
	return define(&records->names[LIMITS], record->id, limit, sizeof(*limit));
}

/* Takes @note. */
static struct hfk_note *define_note(struct names *names, u64 id, struct hfk_note *note)
{
	const struct hfk_note *known = look_up(names, id);

	return define(names, id, note,
		      note && known && !strcmp(known->text, note->text) ? sizeof(*note) : 0);
}

/* NULL if the process is not seen to have one. */
static const char *interpreter_of(struct hfk_records *records, u32 tgid)
{
	const char *path = hfk_unwinder_find_file(records->unwinder, tgid, hfk_is_python);

	records->met_unknown_python |= path && !hfk_python_layout_of(path);
	return path;
}

static struct hfk_note *read_python_stack(struct hfk_records *records,
					  const struct hfk_record_python_stack *record)
{
	const struct hfk_task *task = look_up(&records->names[TASKS], record->header.tid);
	const char *interpreter;

	if (task && hfk_unwinder_meet(records->unwinder, task, record->header.time))
		return NULL;
	interpreter = interpreter_of(records, record->tgid);
	records->met_unknown_python |= task && !interpreter;
	return hfk_python_stack_new(record, &records->names[PYTHON_CODES].by_id, interpreter);
}

static struct hfk_note *define_stack(struct hfk_records *records,
				     const struct hfk_record_stack *record)
{
	const struct hfk_note *python = look_up(&records->names[PYTHON_STACKS], record->id);
	struct hfk_note *stack = hfk_unwind(records->unwinder, record,
					    look_up(&records->names[TASKS], record->header.tid));
	struct hfk_note *native = stack;

	if (native && python && python->text[0]) {
		stack = hfk_python_join(native->text, python->text, true);
		hfk_put(native);
	} else if (record->ip) {
		interpreter_of(records, record->tgid);
	}
	return define_note(&records->names[STACKS], record->id, stack);
}

#define EVENT_CASE(id, ...) case HFK_RECORD_##id:

/* Ignores a record that is too short, and a record of a later module. */
static int read_name(struct hfk_records *records, const struct hfk_record *record)
{
	const struct hfk_record_mapping *mapping = (const void *)record;
	const struct hfk_record_format *format = (const void *)record;
	const struct hfk_record_python_stack *python = (const void *)record;
	const struct hfk_record_python_code *code = (const void *)record;
	size_t size = record->size;
	const void *name = record;

	switch ((enum hfk_record_type)record->type) {
	case HFK_RECORD_TASK:
		if (size >= sizeof(struct hfk_record_task))
			name = define_task(records, (const void *)record);
		break;
	case HFK_RECORD_MAPPING:
		if (size >= sizeof(*mapping))
			name = define_mapping(records, mapping, mapping->name,
					      size - sizeof(*mapping));
		break;
	case HFK_RECORD_TIMELINE:
		if (size >= sizeof(struct hfk_record_timeline))
			name = define_timeline(records, (const void *)record);
		break;
	case HFK_RECORD_LIMIT:
		if (size >= sizeof(struct hfk_record_limit))
			name = define_limit(records, (const void *)record);
		break;
	case HFK_RECORD_FORMAT:
		if (size >= sizeof(*format))
			name = define_note(&records->names[FORMATS], format->id,
					   hfk_note_new(format->text, size - sizeof(*format)));
		break;
	case HFK_RECORD_STACK:
		if (size >= sizeof(struct hfk_record_stack) && records->unwinder)
			name = define_stack(records, (const void *)record);
		break;
	case HFK_RECORD_PYTHON_CODE:
		if (size >= sizeof(*code) && records->unwinder)
			name = define(&records->names[PYTHON_CODES], code->id,
				      hfk_python_code_new(code), 0);
		break;
	case HFK_RECORD_PYTHON_STACK:
		if (size >= sizeof(*python) && records->unwinder)
			name = define_note(&records->names[PYTHON_STACKS], python->id,
					   read_python_stack(records, python));
		break;
	case HFK_RECORD_PYTHON_SAMPLE:
	case HFK_RECORD_PRELOADED:
		HFK_FOR_EACH_EVENT_RECORD(EVENT_CASE)
		break;
	}
	return name ? 0 : -1;
}

/* The lookups below invent a name if its record was lost. */
static struct hfk_task *find_task(struct hfk_records *records, u32 tid)
{
	struct hfk_task *task = look_up(&records->names[TASKS], tid);

	if (task)
		return cache_task(records, tid, task);
	return define_task(records, &(struct hfk_record_task){
					    .header.tid = tid, .tgid = tid, .comm = UNKNOWN });
}

static inline struct hfk_task *task_of(struct hfk_records *records, u32 tid)
{
	return hfk_name_cache_task(&records->cache, tid) ?: find_task(records, tid);
}

static struct hfk_mapping *mapping_of(struct hfk_records *records, u64 id)
{
	struct hfk_mapping *mapping = look_up(&records->names[MAPPINGS], id);

	if (mapping)
		return mapping;
	return define_mapping(records, &(struct hfk_record_mapping){ .id = id },
			      id ? UNKNOWN : HFK_NO_MAPPING, HFK_PATH_SIZE);
}

static struct hfk_timeline *timeline_of(struct hfk_records *records, u64 id)
{
	struct hfk_timeline *timeline = look_up(&records->names[TIMELINES], id);

	if (timeline)
		return cache_timeline(records, id, timeline);
	return define_timeline(records, &(struct hfk_record_timeline){
						.id = id, .driver = UNKNOWN, .name = UNKNOWN });
}

static struct hfk_note *format_of(struct hfk_records *records, u64 id)
{
	struct names *formats = &records->names[FORMATS];

	return look_up(formats, id) ?: define_note(formats, id, hfk_note_new("", 0));
}

static void read_fence(const struct hfk_record_fence *record, struct hfk_event *event)
{
	event->fence = (struct hfk_fence_event){
		.id = record->id,
		.context = record->context,
		.seqno = record->seqno,
	};
}

static int read_fence_start(struct hfk_records *records,
			    const struct hfk_record_fence_start *record, struct hfk_event *event)
{
	read_fence(&record->fence, event);
	event->fence.ioctl = record->ioctl;
	event->fence.flags = record->flags;
	if (event->type != HFK_RECORD_FENCE_INIT)
		return 1;
	event->fence.timeline = timeline_of(records, record->timeline);
	return event->fence.timeline ? 1 : -1;
}

static void read_long_paging(const struct hfk_records *records,
			     const struct hfk_record_long_paging *record, struct hfk_event *event)
{
	event->paging.stack = look_up(&records->names[STACKS], record->stack);
	event->paging.limit = look_up(&records->names[LIMITS], record->limit);
	event->paging.calls = record->calls;
	event->paging.failures = record->failures;
	event->owner_pid = record->owner_tgid;
	event->work = record->work;
}

static int read_paging(struct hfk_records *records, const struct hfk_record_paging *record,
		       struct hfk_event *event)
{
	u64 span = min_u64(record->span, event->time);

	event->paging = (struct hfk_paging){
		.mapping = mapping_of(records, record->mapping),
		.begin = event->time - span,
		.end = event->time,
		.ns = sub_sat(span, record->gaps),
		.address = record->address,
		.length = record->length,
		.faults = record->faults,
		.major = record->major,
		.ioctl = record->ioctl,
		.cause = record->cause,
		.via = record->via,
		.detail = record->detail,
	};
	hfk_paging_unpack_bytes(&event->paging);
	event->owner_pid = 0;
	event->work = 0;
	if (record->header.size >= sizeof(struct hfk_record_long_paging))
		read_long_paging(records, (const void *)record, event);
	return event->paging.mapping ? 1 : -1;
}

static int read_module(struct hfk_records *records, const struct hfk_record_module *record,
		       struct hfk_event *event)
{
	size_t room = min_u64(record->header.size - sizeof(*record), HFK_MODULE_DATA_SIZE);

	event->module = (struct hfk_module_event){
		.format = format_of(records, record->format),
		.data = records->module_data,
		.size = min_u64(record->size, room),
		.ioctl = record->ioctl,
	};
	memcpy(records->module_data, record->data, event->module.size);
	return event->module.format ? 1 : -1;
}

static int read_target(struct hfk_records *records, const struct hfk_record_target *record,
		       struct hfk_event *event)
{
	event->target = task_of(records, record->target_tid);
	return event->target ? 1 : -1;
}

static int read_range(struct hfk_records *records, const struct hfk_record *record,
		      struct hfk_event *event)
{
	int result = hfk_range_text_parse((const char *)(record + 1),
					  record->size - sizeof(*record), &event->range);

	hfk_put(records->note);
	records->note = event->range.name;
	return event->task ? result : 0;
}

/* It becomes the event of a call or of a return. */
static int read_preloaded(struct hfk_records *records, const struct hfk_record_preloaded *record,
			  struct hfk_event *event)
{
	int result;

	if (!records->takes_messages || record->header.size < sizeof(*record) || !event->task)
		return 0;
	result = hfk_read_call_message(&records->messages, &record->message, event);
	event->call.memory = record->memory;
	event->call.node_number = record->node_number;
	return result;
}

/* It becomes a sample that has only those frames, and that the sampler completes. */
static int read_python_sample(struct hfk_records *records,
			      const struct hfk_record_python_stack *record, struct hfk_event *event)
{
	if (!records->unwinder || record->header.size < sizeof(*record) || !event->task)
		return 0;
	hfk_put(records->note);
	records->note = read_python_stack(records, record);
	event->type = HFK_EVENT_SAMPLE;
	event->sample = (struct hfk_sample_event){ .stack = records->note };
	return records->note ? 1 : -1;
}

static int read_record(struct hfk_records *records, const struct hfk_record *record,
		       struct hfk_event *event)
{
	enum hfk_event_shape shape = hfk_event_types[record->type].shape;

	if (shape == HFK_SHAPE_UNKNOWN && record->type != HFK_RECORD_PRELOADED &&
	    record->type != HFK_RECORD_PYTHON_SAMPLE)
		return read_name(records, record);
	/* The clock may step back by a few ns while the kernel adjusts it. */
	records->latest = max_u64(records->latest, record->time);
	event->time = records->latest;
	event->type = record->type;
	event->flags = record->flags;
	event->task = NULL;
	if (shape != HFK_SHAPE_LOSS && !(record->flags & HFK_CONTEXT_INTERRUPT)) {
		event->task = task_of(records, record->tid);
		if (!event->task)
			return -1;
	}

	switch (shape) {
	case HFK_SHAPE_LOSS:
		event->lost.count = ((const struct hfk_record_lost *)record)->count;
		event->lost.until = ((const struct hfk_record_lost *)record)->until;
		return 1;
	case HFK_SHAPE_FENCE_START:
		return read_fence_start(records, (const void *)record, event);
	case HFK_SHAPE_FENCE:
		read_fence((const void *)record, event);
		return 1;
	case HFK_SHAPE_PAGING:
		return read_paging(records, (const void *)record, event);
	case HFK_SHAPE_TARGET:
		return read_target(records, (const void *)record, event);
	case HFK_SHAPE_SERVICE:
		event->served =
			mapping_of(records, ((const struct hfk_record_service *)record)->mapping);
		return event->served ? read_target(records, (const void *)record, event) : -1;
	case HFK_SHAPE_WORK:
		event->work = ((const struct hfk_record_work *)record)->work;
		event->work_begin =
			sub_sat(event->time, ((const struct hfk_record_work *)record)->ns);
		return 1;
	case HFK_SHAPE_MODULE:
		return read_module(records, (const void *)record, event);
	case HFK_SHAPE_LIBRARY:
		event->library.process =
			task_of(records, ((const struct hfk_record_target *)record)->target_tid);
		return event->library.process ?
			       hfk_call_probes_read(records->call_probes, record, event) :
			       -1;
	case HFK_SHAPE_CALL:
	case HFK_SHAPE_RETURN:
		return hfk_call_probes_read(records->call_probes, record, event);
	case HFK_SHAPE_RANGE:
		return read_range(records, record, event);
	case HFK_SHAPE_UNKNOWN:
		return record->type == HFK_RECORD_PRELOADED ?
			       read_preloaded(records, (const void *)record, event) :
			       read_python_sample(records, (const void *)record, event);
	case HFK_SHAPE_COUNTER: /* the recorder makes these, and no ring holds them */
	case HFK_SHAPE_SAMPLE:
	case HFK_SHAPE_SAMPLE_LOSS:
		return 0;
	case HFK_SHAPE_THREAD:
		break;
	}
	return 1;
}

int hfk_records_read(struct hfk_records *records, const struct hfk_record *record,
		     struct hfk_event *event)
{
	int result = read_record(records, record, event);

	if (result > 0 && records->unwinder && hfk_unwinder_note_event(records->unwinder, event))
		return -1;
	return result;
}

void hfk_records_forget_old_names(struct hfk_records *records)
{
	struct names *names;

	for (names = records->names; names < records->names + KINDS_OF_NAME; names++) {
		bool is_old;

		names->aged_at = names->aged_at ?: records->latest;
		is_old = records->latest > names->aged_at + GENERATION_NS;
		if (names->by_id.newer.count > (is_old ? FEW_NAMES : NAMES_PER_GENERATION)) {
			names->aged_at = records->latest;
			memset(&records->cache, 0, sizeof(records->cache));
			hfk_recent_age(&names->by_id);
		}
	}
}

struct hfk_records *hfk_records_new(void)
{
	struct hfk_records *records = hfk_zalloc(sizeof(*records));
	size_t kind;

	for (kind = 0; records && kind < KINDS_OF_NAME; kind++)
		records->names[kind].by_id =
			(struct hfk_recent){ .limit = SIZE_MAX, .release = hfk_put };
	return records;
}

void hfk_records_use_unwinder(struct hfk_records *records, struct hfk_unwinder *unwinder)
{
	records->unwinder = unwinder;
}

void hfk_records_take_messages(struct hfk_records *records)
{
	records->takes_messages = true;
}

void hfk_records_use_call_probes(struct hfk_records *records, struct hfk_call_probes *call_probes)
{
	records->call_probes = call_probes;
}

bool hfk_records_met_unknown_python(const struct hfk_records *records)
{
	return records->met_unknown_python;
}

const struct hfk_name_cache *hfk_records_name_cache(const struct hfk_records *records)
{
	return &records->cache;
}

void hfk_records_free(struct hfk_records *records)
{
	struct names *names;

	for (names = records->names; names < records->names + KINDS_OF_NAME; names++)
		hfk_recent_clear(&names->by_id);
	hfk_call_messages_release(&records->messages);
	hfk_put(records->note);
	free(records);
}
