/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * The event that every input produces. Its types, flags and causes are those of the rings' records.
 */
#ifndef HFK_EVENT_EVENT_H
#define HFK_EVENT_EVENT_H

#include "uapi/hfk_records.h"

#include "base/base.h"
#include "event/call_event.h"
#include "event/counter_event.h"
#include "event/event_types.h"
#include "event/range_event.h"
#include "event/sample_event.h"

#define HFK_MAX_NOTE 12000
#define HFK_RING_NAME_SIZE 128 /* an imported file may have longer names than hfkmod records */
#define HFK_PYTHON_MARK 'p' /* begins a Python frame's line in a stack's note */
#define HFK_NO_MAPPING "[none]"

enum hfk_name_type {
	HFK_NAME_NOTE = 0xff, /* other names have the types of their records */
};

/*
 * A name is an object that events refer to: a task, a mapping, a timeline, a limit or a note. Each
 * begins with this head, is shared by counted references, and never changes.
 */
struct hfk_name {
	unsigned int references;
	u8 type;
	/* The rest is a cache for the one consumer of the stream, and is zero at first. */
	u32 index; /* the writer's number for the name, in the chunk of the stamp */
	union {
		u64 chunk; /* the writer: the number of the latest chunk that holds the name */
		u64 hash; /* the model and the decoder: a hash of a timeline or a format */
		u64 file; /* the unwinder: the identity of the file behind its own copy of a mapping */
	} stamp;
};

struct hfk_task {
	struct hfk_name head;
	u64 start_time;
	u32 host_tid;
	u32 host_pid;
	u32 tid; /* as the recorder saw it, or the host's if it could not */
	u32 pid;
	u32 inner_pid; /* as the process sees itself */
	u32 inner_tid; /* the same of a thread in a container, or 0 */
	char comm[HFK_COMM_SIZE];
	char process_comm[HFK_COMM_SIZE];
	char cgroup[HFK_CGROUP_SIZE]; /* empty if unknown */
};

struct hfk_mapping {
	struct hfk_name head;
	u64 start;
	u64 end;
	u64 offset;
	u64 inode;
	u32 device;
	u32 mode;
	u32 owner_pid; /* the host's */
	char name[];
};

struct hfk_timeline {
	struct hfk_name head;
	char driver[HFK_FENCE_NAME_SIZE];
	char name[HFK_RING_NAME_SIZE];
};

/* A memory cgroup's limits, in bytes or HFK_UNKNOWN for none. */
struct hfk_limit {
	struct hfk_name head;
	u64 max;
	u64 high;
	char cgroup[HFK_CGROUP_SIZE];
};

/* HFK_UNKNOWN if neither limit is set. */
static inline u64 hfk_lower_limit(const struct hfk_limit *limit)
{
	return min_u64(limit->max, limit->high);
}

/*
 * A string: a stack, the format of a module's event, or what a call, library or counter is called.
 */
struct hfk_note {
	struct hfk_name head;
	char text[];
};

struct hfk_module_event {
	struct hfk_note *format;
	const u8 *data;
	u32 size;
	u32 ioctl;
};

struct hfk_fence_event {
	u64 id;
	u64 context;
	u64 seqno;
	struct hfk_timeline *timeline; /* at init only */
	u32 ioctl;
	u32 flags;
};

/* The detail of a buffer move. */
enum hfk_direction {
	HFK_DIRECTION_UNKNOWN,
	HFK_DIRECTION_TO_DEVICE,
	HFK_DIRECTION_TO_HOST,
	HFK_DIRECTIONS,
};

/* How a driver came to hold its device up, where its own events tell. */
enum hfk_trigger {
	HFK_TRIGGER_NONE,
	HFK_TRIGGER_SVM, /* these three stop KFD's queues */
	HFK_TRIGGER_USERPTR,
	HFK_TRIGGER_TTM,
	HFK_TRIGGER_NOTIFIER_LOCK,
	HFK_TRIGGER_OVERSUBSCRIPTION, /* a GPU's fault found its memory full */
};

/* Faults or calls that took @ns in all, somewhere between @begin and @end. */
struct hfk_paging {
	struct hfk_mapping *mapping;
	struct hfk_note *stack; /* this and the next may be NULL */
	union {
		void *origin;
		struct hfk_limit *limit; /* for memory-limit */
		struct hfk_task *culprit; /* for invalidation, what follows it, and mmap-lock */
	};
	u64 begin;
	u64 end;
	u64 ns;
	u64 stack_doubt; /* in a sum, @ns less the time by which @stack leads all other stacks */
	u64 address;
	u64 length;
	u64 bytes; /* of a driver's buffers, or 0 */
	u32 faults;
	u32 major;
	u32 calls;
	u32 failures;
	u32 ioctl;
	u8 cause;
	u8 via;
	u8 detail;
	u8 trigger;
};

/* An event's names last until the next event is read. hfk_get() keeps one for longer. */
struct hfk_event {
	u64 time;
	u32 cpu;
	u8 type;
	u8 flags;
	struct hfk_task *task; /* NULL in an interrupt, and for loss and counters */
	union {
		struct hfk_fence_event fence;
		struct hfk_module_event module;
		struct hfk_call_event call;
		struct hfk_library_event library;
		struct hfk_counter_event counter;
		struct hfk_range_event range;
		struct hfk_sample_event sample;
		struct {
			struct hfk_paging paging;
			u32 owner_pid; /* the host's, of the memory that was invalidated */
			u64 work; /* the work item that an invalidation queued, or that is done */
			u64 work_begin;
		};
		struct {
			struct hfk_task *target;
			struct hfk_mapping *served;
		};
		struct {
			u64 count;
			u64 until;
		} lost;
	};
};

/* An annotation only adds to what is shown. Blame must come out the same without it. */
static inline bool hfk_is_annotation(const struct hfk_event *event)
{
	return event->type == HFK_RECORD_RANGE || event->type >= HFK_EVENT_COUNTER;
}

/* Whether a call or a library is CUDA's or HIP's. */
static inline bool hfk_is_compute_call(const struct hfk_note *name)
{
	return hfk_is_of_runtime(name->text, HFK_RUNTIME_CUDA) ||
	       hfk_is_of_runtime(name->text, HFK_RUNTIME_HIP);
}

/* Its time is the profiler's, so it does not show that its thread was running just then. */
static inline bool hfk_is_profiled(const struct hfk_event *event)
{
	return (event->type == HFK_RECORD_CALL || event->type == HFK_RECORD_RETURN) &&
	       event->call.flags & HFK_CALL_PROFILED;
}

const char *hfk_cause_name(unsigned int cause);
const char *hfk_via_name(unsigned int via);
/* NULL for an unknown reason. */
const char *hfk_reason_name(unsigned int reason);
/* These two are NULL where it is unknown, or does not apply. */
const char *hfk_direction_name(const struct hfk_paging *paging);
const char *hfk_trigger_name(const struct hfk_paging *paging);

/* Zeroed, with one reference. */
void *hfk_name_new(u8 type, size_t size);
struct hfk_mapping *hfk_mapping_new(const char *name, size_t length);
struct hfk_timeline *hfk_timeline_new(const char *driver, const char *name);
struct hfk_note *hfk_note_new(const char *text, size_t length);
/* hfk_put() drops a reference and hfk_get() takes one. Both accept NULL. */
void hfk_put(void *name);

static inline void *hfk_get(void *name)
{
	if (name)
		((struct hfk_name *)name)->references++;
	return name;
}

/* Takes references to the names in @paging, for a copy that outlives its event. */
static inline void hfk_paging_hold(const struct hfk_paging *paging)
{
	hfk_get(paging->mapping);
	hfk_get(paging->stack);
	hfk_get(paging->origin);
}

void hfk_paging_drop(const struct hfk_paging *paging);

/* Whether @mapping stands for no buffer, or for a buffer whose record was lost. */
static inline bool hfk_is_placeless(const struct hfk_mapping *mapping)
{
	return !mapping->end;
}

/* Of a read or a driver's own work, which is timed as a call, and has no address in the process. */
static inline bool hfk_is_faultless(const struct hfk_paging *paging)
{
	return paging->via == HFK_VIA_READ || paging->via == HFK_VIA_DRIVER;
}

/* Records and files keep the bytes of a driver's buffers in the place of the length. */
static inline void hfk_paging_unpack_bytes(struct hfk_paging *paging)
{
	if (paging->via == HFK_VIA_DRIVER) {
		paging->bytes = paging->length;
		paging->length = 0;
	}
}

/* For a read, @address and @length are a range of the file. */
static inline bool hfk_has_address(const struct hfk_paging *paging)
{
	return paging->length && paging->via != HFK_VIA_READ;
}

static inline bool hfk_has_offset(const struct hfk_paging *paging)
{
	return paging->mapping->mode & HFK_MAPPING_FILE &&
	       (paging->length || paging->via != HFK_VIA_READ);
}

static inline u64 hfk_paging_offset(const struct hfk_paging *paging)
{
	return paging->mapping->offset + sub_sat(paging->address, paging->mapping->start);
}

/* Whether a file's pages had been evicted, and were read again. */
static inline bool hfk_is_refault(const struct hfk_paging *paging)
{
	return paging->cause == HFK_CAUSE_FILE_READ && paging->detail == HFK_READ_REFAULT &&
	       !paging->origin;
}

/* Why the memory was invalidated, for an invalidation or a device's fault after one; or NULL. */
static inline const char *hfk_paging_reason(const struct hfk_paging *paging)
{
	if (paging->cause == HFK_CAUSE_INVALIDATION ||
	    (paging->via == HFK_VIA_DEVICE && paging->origin && !paging->trigger))
		return hfk_reason_name(paging->detail);
	return NULL;
}

/* Whether it is a program, a library or a file that every program loads, and so is no data. */
bool hfk_is_executable_file(const struct hfk_mapping *mapping);
/* The same buffer, even if its mapping has since grown, shrunk or been named again. */
bool hfk_same_buffer(const struct hfk_mapping *a, const struct hfk_mapping *b);
/* Whether the two may be summed: the same cause and origin, whatever the buffer. */
bool hfk_same_cause(const struct hfk_paging *a, const struct hfk_paging *b);
/* Adds @more to @sum, which holds its names. Its times and addresses widen to cover both. */
void hfk_paging_add(struct hfk_paging *sum, const struct hfk_paging *more);
/* The share of @paging that lies in a window. Shares of adjoining windows add up exactly. */
struct hfk_paging hfk_paging_within(const struct hfk_paging *paging, u64 begin, u64 end);

/* The loader and the C library map these files for every program. */
bool hfk_is_runtime_data(const char *path);

#endif
