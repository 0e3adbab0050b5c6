// SPDX-License-Identifier: LGPL-2.1
#include <string.h>
#include <traceevent/event-parse.h>

#include "ftrace/binary.h"

/* TEP_FIELD_IS_RELATIVE, which libtraceevent has from 1.5. */
#define FIELD_IS_RELATIVE 256
/* The bits of common_flags for a hard interrupt, a soft one, and an NMI. */
#define FLAGS_OF_INTERRUPTS (0x08 | 0x10 | 0x40)

static struct hfk_trace_place place_of(const struct tep_format_field *field)
{
	if (!field || field->offset < 0 || field->size < 0)
		return (struct hfk_trace_place){ 0 };
	/* Text up to the record's end, which older kernels do not call an array. */
	if (!field->size)
		return (struct hfk_trace_place){ field->offset, 0, TEP_FIELD_IS_STRING };
	return (struct hfk_trace_place){ field->offset, field->size, field->flags };
}

static struct tep_format_field *find_field(struct tep_event *format,
					   const struct hfk_trace_field *wanted)
{
	struct tep_format_field *field = tep_find_field(format, wanted->name);

	if (field || !wanted->alias || wanted->syntax >= HFK_TRACE_FIRST)
		return field;
	return tep_find_field(format, wanted->alias);
}

bool hfk_trace_bind(struct hfk_trace_layout *layout, struct tep_event *format)
{
	const struct hfk_trace_rule *rule;
	size_t i;

	*layout = (struct hfk_trace_layout){
		.match = hfk_trace_match(format->name, strlen(format->name)),
		.is_big_endian = tep_is_file_bigendian(format->tep),
		.tid = place_of(tep_find_common_field(format, "common_pid")),
		.flags = place_of(tep_find_common_field(format, "common_flags")),
	};
	rule = layout->match.rule;
	for (i = 0; rule && rule->fields[i].name; i++)
		layout->fields[i] = place_of(find_field(format, &rule->fields[i]));
	return rule;
}

static u64 read_number(const u8 *bytes, u32 size, bool is_big_endian)
{
	u64 number = 0;
	u32 i;

	for (i = 0; i < size; i++)
		number = number << 8 | bytes[is_big_endian ? i : size - 1 - i];
	return number;
}

static struct hfk_trace_value read_text(const char *data, size_t size, u64 offset, u64 length)
{
	if (offset + length > size)
		return (struct hfk_trace_value){ 0 };
	return (struct hfk_trace_value){ 0, data + offset, strnlen(data + offset, length), true };
}

static struct hfk_trace_value read_value(const struct hfk_trace_layout *layout,
					 const struct hfk_trace_place *place, const void *data,
					 size_t size)
{
	u64 end = (u64)place->offset + place->size, number;
	bool is_dynamic = place->flags & TEP_FIELD_IS_DYNAMIC;

	if (place->flags & TEP_FIELD_IS_STRING && !is_dynamic)
		return read_text(data, size, place->offset,
				 place->size ?: sub_sat(size, place->offset));
	if (!place->size || place->size > sizeof(number) || end > size)
		return (struct hfk_trace_value){ 0 };
	number = read_number((const u8 *)data + place->offset, place->size, layout->is_big_endian);
	if (is_dynamic)
		return read_text(data, size,
				 (number & 0xffff) + (place->flags & FIELD_IS_RELATIVE ? end : 0),
				 number >> 16 & 0xffff);
	/* Extend the sign, so that the record and its text give the same number. */
	if (place->flags & TEP_FIELD_IS_SIGNED && place->size < sizeof(number) &&
	    number >> (8 * place->size - 1))
		number |= UINT64_MAX << 8 * place->size;
	return hfk_number_value(number);
}

void hfk_trace_decode(const struct hfk_trace_layout *layout, const void *data, size_t size,
		      struct hfk_trace_event *event)
{
	struct hfk_trace_value flags = read_value(layout, &layout->flags, data, size);
	size_t i;

	event->match = layout->match;
	event->tid = read_value(layout, &layout->tid, data, size).number;
	event->pid = 0;
	event->comm = (struct hfk_trace_value){ 0 };
	if (!flags.present)
		event->context = HFK_TRACE_UNSURE;
	else
		event->context = flags.number & FLAGS_OF_INTERRUPTS ? HFK_TRACE_IN_INTERRUPT :
								      HFK_TRACE_IN_TASK;
	for (i = 0; layout->match.rule->fields[i].name; i++)
		event->values[i] = read_value(layout, &layout->fields[i], data, size);
}
