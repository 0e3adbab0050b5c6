// SPDX-License-Identifier: LGPL-2.1
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shared/causes.h"

#include "event/event.h"

/* clang-format off */
#define CAUSE_NAME(id, name) \
	[HFK_CAUSE_##id] = (name),
/* clang-format on */

const char *hfk_cause_name(unsigned int cause)
{
	static const char *const names[] = { HFK_FOR_EACH_CAUSE(CAUSE_NAME) };

	return cause < ARRAY_SIZE(names) ? names[cause] : "unknown";
}

const char *hfk_via_name(unsigned int via)
{
	static const char *const names[] = {
		[HFK_VIA_CPU] = "cpu",	     [HFK_VIA_PIN] = "pin",   [HFK_VIA_HMM] = "hmm",
		[HFK_VIA_DEVICE] = "device", [HFK_VIA_READ] = "read", [HFK_VIA_DRIVER] = "driver",
	};

	return via < ARRAY_SIZE(names) ? names[via] : "unknown";
}

const char *hfk_reason_name(unsigned int reason)
{
	static const char *const names[] = {
		[HFK_REASON_UNMAP] = "unmap",
		[HFK_REASON_MIGRATION] = "migration",
		[HFK_REASON_RECLAIM] = "reclaim",
		[HFK_REASON_NUMA] = "numa",
		[HFK_REASON_PROTECTION] = "protection",
		[HFK_REASON_DISCARD] = "discard",
		[HFK_REASON_DEVICE_MIGRATION] = "device-migration",
	};

	return reason < ARRAY_SIZE(names) ? names[reason] : NULL;
}

const char *hfk_direction_name(const struct hfk_paging *paging)
{
	static const char *const names[HFK_DIRECTIONS] = {
		[HFK_DIRECTION_TO_DEVICE] = "to-device",
		[HFK_DIRECTION_TO_HOST] = "to-host",
	};

	return paging->cause == HFK_CAUSE_BUFFER_MOVE && paging->detail < HFK_DIRECTIONS ?
		       names[paging->detail] :
		       NULL;
}

const char *hfk_trigger_name(const struct hfk_paging *paging)
{
	static const char *const names[] = {
		[HFK_TRIGGER_SVM] = "svm",
		[HFK_TRIGGER_USERPTR] = "userptr",
		[HFK_TRIGGER_TTM] = "ttm",
		[HFK_TRIGGER_NOTIFIER_LOCK] = "notifier-lock",
		[HFK_TRIGGER_OVERSUBSCRIPTION] = "oversubscription",
	};

	return names[paging->trigger];
}

const char *hfk_counter_kind_name(enum hfk_counter_kind kind)
{
	return kind == HFK_COUNTER_LEVEL ? "level" : "increase";
}

const char *hfk_unit_name(enum hfk_unit unit)
{
	static const char *const names[HFK_UNITS] = {
		[HFK_UNIT_COUNT] = "count",
		[HFK_UNIT_BYTES] = "bytes",
		[HFK_UNIT_NS] = "ns",
		[HFK_UNIT_PERCENT] = "percent",
		[HFK_UNIT_MICROWATTS] = "microwatts",
		[HFK_UNIT_MICROJOULES] = "microjoules",
		[HFK_UNIT_MILLICELSIUS] = "millicelsius",
		[HFK_UNIT_HERTZ] = "hertz",
	};

	return names[unit];
}

void *hfk_name_new(u8 type, size_t size)
{
	struct hfk_name *name = hfk_zalloc(size);

	if (name) {
		name->references = 1;
		name->type = type;
	}
	return name;
}

struct hfk_mapping *hfk_mapping_new(const char *name, size_t length)
{
	struct hfk_mapping *mapping;

	length = strnlen(name, min_u64(length, HFK_PATH_SIZE - 1));
	mapping = hfk_name_new(HFK_RECORD_MAPPING, sizeof(*mapping) + length + 1);
	if (mapping)
		memcpy(mapping->name, name, length);
	return mapping;
}

struct hfk_timeline *hfk_timeline_new(const char *driver, const char *name)
{
	struct hfk_timeline *timeline = hfk_name_new(HFK_RECORD_TIMELINE, sizeof(*timeline));

	if (timeline) {
		snprintf(timeline->driver, sizeof(timeline->driver), "%s", driver);
		snprintf(timeline->name, sizeof(timeline->name), "%s", name);
	}
	return timeline;
}

struct hfk_note *hfk_note_new(const char *text, size_t length)
{
	struct hfk_note *note;

	length = strnlen(text, min_u64(length, HFK_MAX_NOTE));
	note = hfk_name_new(HFK_NAME_NOTE, sizeof(*note) + length + 1);
	if (note)
		memcpy(note->text, text, length);
	return note;
}

void hfk_put(void *name)
{
	if (name && !--((struct hfk_name *)name)->references)
		free(name);
}

void hfk_paging_drop(const struct hfk_paging *paging)
{
	hfk_put(paging->mapping);
	hfk_put(paging->stack);
	hfk_put(paging->origin);
}

bool hfk_is_runtime_data(const char *path)
{
	return strstr(path, "/lib/locale/") || strstr(path, "/share/locale/") ||
	       strstr(path, "/gconv/");
}

/* A library is told by its name, since its data is mapped without the right to execute. */
bool hfk_is_executable_file(const struct hfk_mapping *mapping)
{
	const char *base = strrchr(mapping->name, '/') ?: mapping->name;
	const char *suffix;

	if (mapping->mode & (HFK_MAPPING_EXEC | HFK_MAPPING_PROGRAM) ||
	    hfk_is_runtime_data(mapping->name))
		return true;
	for (suffix = strstr(base, ".so"); suffix; suffix = strstr(suffix + 1, ".so"))
		if (!suffix[3] || suffix[3] == '.' || suffix[3] == ' ')
			return true;
	return false;
}

bool hfk_same_buffer(const struct hfk_mapping *a, const struct hfk_mapping *b)
{
	return a == b || (a->owner_pid == b->owner_pid && a->inode == b->inode &&
			  (a->start == b->start || (a->start < b->end && b->start < a->end)) &&
			  !strcmp(a->name, b->name));
}

bool hfk_same_cause(const struct hfk_paging *a, const struct hfk_paging *b)
{
	if (a->cause != b->cause || a->via != b->via || a->detail != b->detail ||
	    a->trigger != b->trigger)
		return false;
	if (a->origin == b->origin || !a->origin || !b->origin)
		return a->origin == b->origin;
	if (a->cause == HFK_CAUSE_MEMORY_LIMIT)
		return !strcmp(a->limit->cgroup, b->limit->cgroup);
	return a->culprit->host_tid == b->culprit->host_tid;
}

/* One copy faults at several instructions, so an innermost frame of machine code does not count. */
static const char *callers_in(const struct hfk_note *stack)
{
	return stack->text[0] == HFK_PYTHON_MARK ? stack->text : strchrnul(stack->text, '\n');
}

static bool same_callers(const struct hfk_note *a, const struct hfk_note *b)
{
	return a == b || (a && b && !strcmp(callers_in(a), callers_in(b)));
}

/*
 * Chooses a sum's stack by majority vote, weighted by time: different stacks cancel each other out,
 * so a stack that has most of the time is the one left.
 */
static void vote_on_stack(struct hfk_paging *sum, const struct hfk_paging *more)
{
	u64 lead = sum->stack ? sub_sat(sum->ns, sum->stack_doubt) : 0;
	u64 rival = more->stack ? sub_sat(more->ns, more->stack_doubt) : 0;

	if (same_callers(sum->stack, more->stack)) {
		lead += rival;
	} else if (more->stack && rival >= lead) {
		lead = rival - lead;
		hfk_get(more->stack);
		hfk_put(sum->stack);
		sum->stack = more->stack;
	} else {
		lead -= rival;
	}
	sum->stack_doubt = sum->ns + more->ns - lead;
}

void hfk_paging_add(struct hfk_paging *sum, const struct hfk_paging *more)
{
	u64 highest = max_u64(sum->address + sum->length, more->address + more->length);

	vote_on_stack(sum, more);
	if (more->length) {
		sum->address = sum->length ? min_u64(sum->address, more->address) : more->address;
		sum->length = highest - sum->address;
	}
	sum->bytes += more->bytes;
	sum->calls += more->calls;
	sum->failures += more->failures;
	sum->begin = min_u64(sum->begin, more->begin);
	sum->end = max_u64(sum->end, more->end);
	sum->ns += more->ns;
	sum->faults += more->faults;
	sum->major += more->major;
}

static inline u64 part_of(u64 whole, u64 from, u64 to, u64 span)
{
	return whole && from != to ? mul_div(whole, to, span) - mul_div(whole, from, span) : 0;
}

struct hfk_paging hfk_paging_within(const struct hfk_paging *paging, u64 begin, u64 end)
{
	u64 span = paging->end - paging->begin;
	struct hfk_paging share = *paging;
	u64 from, to;

	if (begin <= paging->begin && end >= paging->end)
		return share;
	share.begin = min_u64(max_u64(begin, paging->begin), paging->end);
	share.end = max_u64(min_u64(end, paging->end), share.begin);
	from = share.begin - paging->begin;
	to = share.end - paging->begin;
	share.ns = part_of(paging->ns, from, to, span);
	share.stack_doubt = part_of(paging->stack_doubt, from, to, span);
	share.faults = part_of(paging->faults, from, to, span);
	share.major = part_of(paging->major, from, to, span);
	share.bytes = part_of(paging->bytes, from, to, span);
	share.calls = part_of(paging->calls, from, to, span);
	share.failures = part_of(paging->failures, from, to, span);
	return share;
}
