// SPDX-License-Identifier: LGPL-2.1
/* Translates hfkmod's own trace events, which carry the paging in another tool's trace. */
#include <errno.h>
#include <string.h>

#include "shared/causes.h"
#include "shared/mm_functions.h"

#include "base/recent.h"
#include "base/text.h"
#include "ftrace/translator.h"

#define MAX_MAPPINGS 4096
/*
 * hfkmod times a call by CLOCK_MONOTONIC, which NTP slews from ftrace's clock by at most 1 in this.
 */
#define CLOCK_AGREEMENT 2000
/* ftrace stamps an event a little after its end, and may print only microseconds. */
#define STAMP_ERROR_NS 2000

enum kind {
	FAULT,
	PIN,
	INVALIDATION,
	PRESSURE,
	FAULTLESS,
	KINDS
};

struct state {
	struct hfk_recent mappings;
	struct hfk_limit *limit; /* the latest */
	bool has[KINDS];
	bool pages_in_ioctl;
	bool follows_ioctls;
	u64 worker_ns;
};

/* Every paging event has these. WHY is its cause, via or reason. */
enum {
	NS,
	TGID,
	WHY,
	OWNER,
	IOCTL,
	SLEPT,
	MISSED,
	OWN_FIELDS
};

enum {
	ADDRESS = OWN_FIELDS,
	LENGTH,
	START,
	END,
	NAME,
	OFFSET,
	INODE,
	DEVICE,
	MODE,
	RESULT, /* of a pin, in the place of the rest */
	VIA = RESULT,
	FAULTS,
	MAJOR,
	REFAULT
};

enum {
	ORDER = OWN_FIELDS,
	FAILED,
	MAX,
	HIGH,
	CGROUP
};

#define SPAN_FIELDS(why)                                                          \
	[NS] = { .name = "ns" }, [TGID] = { .name = "tgid" },                     \
	[WHY] = { (why), HFK_TRACE_SYMBOL, NULL }, [OWNER] = { .name = "owner" }, \
	[IOCTL] = { .name = "ioctl" }, [SLEPT] = { .name = "slept" },             \
	[MISSED] = { .name = "missed" }
#define MAPPING_FIELDS                                                              \
	[START] = { .name = "start" }, [END] = { .name = "end" },                   \
	[NAME] = { "name", HFK_TRACE_REST, NULL }, [OFFSET] = { .name = "offset" }, \
	[INODE] = { .name = "inode" }, [DEVICE] = { .name = "device" },             \
	[MODE] = { .name = "mode" }

static const struct hfk_trace_field fault_fields[] = {
	SPAN_FIELDS("cause"),
	[ADDRESS] = { .name = "address" },
	[LENGTH] = { .name = "length" },
	MAPPING_FIELDS,
	[VIA] = { "via", HFK_TRACE_SYMBOL, NULL },
	[FAULTS] = { .name = "faults" },
	[MAJOR] = { .name = "major" },
	[REFAULT] = { .name = "refault" },
	{ 0 },
};

static const struct hfk_trace_field pin_fields[] = {
	SPAN_FIELDS("via"), [ADDRESS] = { .name = "address" }, [LENGTH] = { .name = "length" },
	MAPPING_FIELDS,	    [RESULT] = { .name = "result" },   { 0 },
};

static const struct hfk_trace_field invalidation_fields[] = {
	SPAN_FIELDS("reason"),
	[ADDRESS] = { .name = "address" },
	[LENGTH] = { .name = "length" },
	{ 0 },
};

static const struct hfk_trace_field pressure_fields[] = {
	SPAN_FIELDS("cause"),
	[ORDER] = { .name = "order" },
	[FAILED] = { .name = "failed" },
	[MAX] = { .name = "max" },
	[HIGH] = { .name = "high" },
	[CGROUP] = { "cgroup", HFK_TRACE_REST, NULL },
	{ 0 },
};

/* Reads a number up to @most, or its name. Returns -1 for any other, as from a later module. */
static int read_symbol(const struct hfk_trace_value *value, const char *(*name_of)(unsigned int),
		       unsigned int most)
{
	unsigned int i;

	if (!value->text || (value->length && value->text[0] >= '0' && value->text[0] <= '9'))
		return value->number <= most ? (int)value->number : -1;
	for (i = 0; i <= most; i++)
		if (name_of(i) && hfk_value_is(value, name_of(i)))
			return (int)i;
	return -1;
}

static int read_cause(const struct hfk_trace_value *value)
{
	int cause = read_symbol(value, hfk_cause_name, HFK_CAUSE_COUNT - 1);

	return cause >= 0 && HFK_TRACED_CAUSES >> cause & 1 ? cause : -1;
}

static struct hfk_mapping *new_mapping(const struct hfk_trace_value values[])
{
	const struct hfk_trace_value *name = &values[NAME];
	struct hfk_mapping *mapping = hfk_mapping_new(name->text ?: "", name->length);

	if (!mapping)
		return NULL;
	mapping->start = values[START].number;
	mapping->end = values[END].number;
	mapping->offset = values[OFFSET].number;
	mapping->inode = values[INODE].number;
	mapping->device = values[DEVICE].number;
	mapping->mode = values[MODE].number;
	mapping->owner_pid = values[OWNER].number;
	return mapping;
}

/* Each event describes its mapping in full. @values is NULL for none. */
static struct hfk_mapping *mapping_of(struct state *state, const struct hfk_trace_value values[])
{
	static const unsigned int numbers[] = { OWNER, START, END, OFFSET, INODE, DEVICE, MODE };
	bool has_place = values && values[START].number < values[END].number;
	u64 key = has_place ? hfk_value_hash(1, &values[NAME]) : 1;
	struct hfk_mapping *mapping;
	size_t i;

	for (i = 0; has_place && i < ARRAY_SIZE(numbers); i++)
		key = hfk_hash_number(key, values[numbers[i]].number);
	mapping = hfk_recent_get(&state->mappings, key);
	if (mapping)
		return mapping;
	mapping = has_place ? new_mapping(values) :
			      hfk_mapping_new(HFK_NO_MAPPING, sizeof(HFK_NO_MAPPING));
	return !mapping || hfk_recent_put(&state->mappings, key, mapping) ? NULL : mapping;
}

static struct hfk_limit *limit_of(struct state *state, const struct hfk_trace_value values[])
{
	struct hfk_limit *limit = state->limit;

	if (limit && limit->max == values[MAX].number && limit->high == values[HIGH].number &&
	    hfk_value_is(&values[CGROUP], limit->cgroup))
		return limit;
	limit = hfk_name_new(HFK_RECORD_LIMIT, sizeof(*limit));
	if (!limit)
		return NULL;
	limit->max = values[MAX].number;
	limit->high = values[HIGH].number;
	hfk_value_copy(&values[CGROUP], limit->cgroup, sizeof(limit->cgroup));
	hfk_put(state->limit);
	state->limit = limit;
	return limit;
}

static void emit_misses(struct hfk_translator *translator, u64 count)
{
	struct hfk_event *event;

	if (!count)
		return;
	event = hfk_translator_emit_as(translator, HFK_RECORD_MISSED, NULL);
	event->flags = 0;
	event->lost.count = min_u64(count, UINT32_MAX);
	event->lost.until = event->time;
}

/*
 * The event's time is the end. The begin moves back by the clocks' error, since a sleep that seemed
 * to precede it would hide the wait.
 */
static void place_in_time(struct hfk_paging *paging, const struct hfk_trace_value values[], u64 end)
{
	u64 ns = min_u64(values[NS].number, end);

	paging->ns = ns;
	paging->end = end;
	paging->begin =
		sub_sat(end - ns, values[SLEPT].number ? ns / CLOCK_AGREEMENT + STAMP_ERROR_NS : 0);
}

static bool is_worth_emitting(struct state *state, const struct hfk_trace_event *event,
			      const struct hfk_traced_task *traced)
{
	const struct hfk_trace_value *values = event->values;
	enum kind kind = event->match.rule->variant;

	if (kind == INVALIDATION)
		return values[SLEPT].number || values[NS].number >= HFK_LEAST_NOTIFIER_NS;
	/*
	 * A worker's fault is only summed: to find its job, the model would have to hear of it as
	 * it begins.
	 */
	if (traced->is_kernel && kind == FAULT)
		state->worker_ns += values[NS].number;
	return !traced->is_kernel;
}

/* Fills in the fields that all of the events share, and emits @paging. */
static int emit_paging(struct hfk_translator *translator, struct state *state,
		       const struct hfk_trace_event *event, struct hfk_paging paging)
{
	const struct hfk_trace_value *values = event->values;
	enum kind kind = event->match.rule->variant;
	const struct hfk_traced_task *traced;
	struct hfk_event *emitted;

	if (!event->tid)
		return 1;
	traced = hfk_translator_learn_task(translator, event->tid, values[TGID].number, NULL);
	paging.mapping =
		mapping_of(state, kind == INVALIDATION || kind == PRESSURE ? NULL : values);
	if (!traced || !paging.mapping)
		return -1;
	state->has[kind] = true;
	emit_misses(translator, values[MISSED].number);
	if (!is_worth_emitting(state, event, traced))
		return 0;

	emitted = hfk_translator_emit_as(translator, HFK_RECORD_PAGING, traced);
	hfk_translator_hold(translator, paging.mapping);
	hfk_translator_hold(translator, paging.limit);
	place_in_time(&paging, values, emitted->time);
	paging.ioctl = values[IOCTL].number;
	state->pages_in_ioctl |= paging.ioctl;
	state->follows_ioctls |= traced->ioctl;
	paging.calls = kind != FAULT;
	emitted->paging = paging;
	emitted->owner_pid = kind == INVALIDATION ? values[OWNER].number : 0;
	return 0;
}

/* Also for hfk_faultless, which has the same fields but for the counts of faults. */
static int on_fault(struct hfk_translator *translator, void *state,
		    const struct hfk_trace_event *event)
{
	const struct hfk_trace_value *values = event->values;
	int cause = read_cause(&values[WHY]);
	int via = read_symbol(&values[VIA], hfk_via_name, HFK_VIA_DRIVER);
	struct hfk_paging paging = {
		.address = values[ADDRESS].number,
		.length = values[LENGTH].number,
		.faults = !!values[FAULTS].number,
		.major = !!values[MAJOR].number,
		.cause = cause,
		.via = via,
		.detail = values[REFAULT].number ? HFK_READ_REFAULT : 0,
	};

	if (event->match.rule->variant == FAULT)
		paging.address &= -paging.length;
	hfk_paging_unpack_bytes(&paging);
	return cause < 0 || via < 0 || via == HFK_VIA_DEVICE ?
		       1 :
		       emit_paging(translator, state, event, paging);
}

static int on_pin(struct hfk_translator *translator, void *state,
		  const struct hfk_trace_event *event)
{
	const struct hfk_trace_value *values = event->values;
	int via = read_symbol(&values[WHY], hfk_via_name, HFK_VIA_HMM);
	struct hfk_paging paging = {
		.address = values[ADDRESS].number,
		.length = values[LENGTH].number,
		.failures = via == HFK_VIA_HMM && (int)values[RESULT].number == -EBUSY,
		.cause = HFK_CAUSE_PINNING,
		.via = via,
	};

	return via < 0 ? 1 : emit_paging(translator, state, event, paging);
}

static int on_invalidation(struct hfk_translator *translator, void *state,
			   const struct hfk_trace_event *event)
{
	const struct hfk_trace_value *values = event->values;
	int reason = read_symbol(&values[WHY], hfk_reason_name, HFK_REASON_DEVICE_MIGRATION);
	struct hfk_paging paging = { .cause = HFK_CAUSE_INVALIDATION };

	/* A thread that only waited has invalidated nothing. */
	if (reason > HFK_REASON_UNKNOWN) {
		paging.detail = reason;
		paging.address = values[ADDRESS].number;
		paging.length = values[LENGTH].number;
	}
	return emit_paging(translator, state, event, paging);
}

static int on_pressure(struct hfk_translator *translator, void *state,
		       const struct hfk_trace_event *event)
{
	const struct hfk_trace_value *values = event->values;
	int cause = read_cause(&values[WHY]);
	struct hfk_paging paging = {
		.failures = !!values[FAILED].number,
		.cause = cause,
		.detail = values[ORDER].number,
	};

	if (cause < 0)
		return 1;
	if (cause == HFK_CAUSE_MEMORY_LIMIT && values[CGROUP].length) {
		paging.limit = limit_of(state, values);
		if (!paging.limit)
			return -1;
	}
	return emit_paging(translator, state, event, paging);
}

static void start(void *own_state)
{
	struct state *state = own_state;

	state->mappings = (struct hfk_recent){ .limit = MAX_MAPPINGS, .release = hfk_put };
}

static int note_absent_events(const struct state *state, struct hfk_capture *capture)
{
	static const char *const names[KINDS] = { "hfk_fault", "hfk_pin", "hfk_invalidation",
						  "hfk_pressure", "hfk_faultless" };
	struct hfk_long_text text = { "" };
	unsigned int kind;

	for (kind = 0; kind < KINDS; kind++)
		if (!state->has[kind])
			hfk_append(&text, "%s%s", *text.s ? " or " : "The file has no ",
				   names[kind]);
	if (!*text.s)
		return 0;
	hfk_append(&text, " event. %s",
		   state->has[FAULT] ?
			   "Unless '-e hfk' enabled them all, such paging went unseen." :
			   "Page faults went unseen: record with '-e hfk'.");
	return hfk_capture_note(capture, HFK_FACT_UNSEEN "events", text.s);
}

static int conclude(void *own_state, struct hfk_capture *capture)
{
	const struct state *state = own_state;
	struct hfk_long_text text = { "" };

	/*
	 * If the trace has none of these events, the translator says that paging was not recorded.
	 */
	if (!memchr(state->has, true, sizeof(state->has)))
		return 0;
	if (state->pages_in_ioctl && !state->follows_ioctls &&
	    hfk_capture_note(
		    capture, HFK_FACT_UNSEEN "ioctls",
		    "Without sys_enter_ioctl and sys_exit_ioctl, paging inside a submit reads as staging."))
		return -1;
	if (state->worker_ns >= NS_PER_MS)
		hfk_append(
			&text,
			"Kernel workers spent %s on faults in programs' memory, perhaps for a device. ",
			hfk_format_duration(state->worker_ns).s);
	hfk_append(
		&text,
		"hfk's trace events do not show which job a device's fault or pause held up; 'hfkread run' does.");
	return note_absent_events(state, capture) ?:
		       hfk_capture_note(capture, HFK_FACT_UNSEEN "device", text.s);
}

static void release(void *own_state)
{
	struct state *state = own_state;

	hfk_recent_clear(&state->mappings);
	hfk_put(state->limit);
}

/*
 * These rules have no system, since hfk never enables the events: where they exist, so does
 * /dev/hfk.
 */
static const struct hfk_trace_rule rules[] = {
	{ NULL, "hfk_fault", on_fault, fault_fields, MAJOR + 1, .variant = FAULT },
	{ NULL, "hfk_faultless", on_fault, fault_fields, VIA + 1, .variant = FAULTLESS },
	{ NULL, "hfk_pin", on_pin, pin_fields, RESULT + 1, .variant = PIN },
	{ NULL, "hfk_invalidation", on_invalidation, invalidation_fields, LENGTH + 1,
	  .variant = INVALIDATION },
	{ NULL, "hfk_pressure", on_pressure, pressure_fields, CGROUP + 1, .variant = PRESSURE },
};

const struct hfk_rule_set hfk_paging_rule_set = {
	.rules = rules,
	.rule_count = ARRAY_SIZE(rules),
	.state_size = sizeof(struct state),
	.start = start,
	.conclude = conclude,
	.release = release,
};
