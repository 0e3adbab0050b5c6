// SPDX-License-Identifier: LGPL-2.1
/* Translates ranges: writes to trace_marker, or what the tracefs backend's probes saw of them. */
#include <string.h>

#include "event/range_text.h"
#include "ftrace/translator.h"

#define WRITER "tracing_mark_write: "

enum {
	TEXT,
	LENGTH,
};

static const struct hfk_trace_field marker_fields[] = { { "buf", HFK_TRACE_REST, NULL }, { 0 } };

static const struct hfk_trace_field probe_fields[] = {
	[TEXT] = { "text", HFK_TRACE_REST, NULL },
	[LENGTH] = { "length", HFK_TRACE_NUMBER, NULL },
	{ 0 },
};

static int emit_range(struct hfk_translator *translator, const struct hfk_trace_event *event,
		      size_t length)
{
	const struct hfk_traced_task *traced = hfk_translator_find_task(translator, event->tid);
	struct hfk_range_event range;
	int result;

	if (!traced || !traced->is_watched || traced->is_kernel ||
	    event->context == HFK_TRACE_IN_INTERRUPT)
		return 0;
	result = hfk_range_text_parse(event->values[TEXT].text, length, &range);
	if (result <= 0)
		return result;
	hfk_put(hfk_translator_hold(translator, range.name));
	hfk_translator_emit_as(translator, HFK_RECORD_RANGE, traced)->range = range;
	return 0;
}

static int on_marker(struct hfk_translator *translator, void *state,
		     const struct hfk_trace_event *event)
{
	const struct hfk_trace_value *text = &event->values[TEXT];

	(void)state;
	if (!text->length)
		return 0;
	return emit_range(translator, event,
			  hfk_value_begins(text, "<faulted>") ? 0 : text->length);
}

/* A probe reads up to a NUL, which need not be where the write ended. */
static int on_probe(struct hfk_translator *translator, void *state,
		    const struct hfk_trace_event *event)
{
	u64 length = event->values[LENGTH].number;

	(void)state;
	return length ? emit_range(translator, event, min_u64(length, event->values[TEXT].length)) :
			0;
}

/* trace-cmd names the event and then its writer. The kernel names only the writer. */
static bool read_marker(const char *text, struct hfk_trace_value values[])
{
	values[TEXT] =
		hfk_text_value(text + (strncmp(text, WRITER, strlen(WRITER)) ? 0 : strlen(WRITER)));
	return true;
}

static const struct hfk_trace_rule rules[] = {
	{ "ftrace", "print", on_marker, marker_fields, 0, .read_text = read_marker },
	{ NULL, "tracing_mark_write", on_marker, marker_fields, 0, .read_text = read_marker },
	{ NULL, "probe_range", on_probe, probe_fields, .needs = 0 },
};

const struct hfk_rule_set hfk_range_rule_set = {
	.rules = rules,
	.rule_count = ARRAY_SIZE(rules),
};
