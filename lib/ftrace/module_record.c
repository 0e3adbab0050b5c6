// SPDX-License-Identifier: LGPL-2.1
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "ftrace/module_record.h"

#define MAX_POINTERS 65536
#define WORD_SIZE HFK_FENCE_NAME_SIZE
#define TEXT_SIZE 192

void hfk_module_record_init(struct hfk_module_record *record)
{
	record->pointers = (struct hfk_recent){ .limit = MAX_POINTERS, .release = free };
}

void hfk_module_record_release(struct hfk_module_record *record)
{
	hfk_map_clear(&record->formats, hfk_put);
	hfk_recent_clear(&record->pointers);
}

static u32 size_of(const struct hfk_trace_field *field)
{
	if (field->syntax == HFK_TRACE_TEXT)
		return TEXT_SIZE;
	return field->syntax == HFK_TRACE_WORD ? WORD_SIZE : sizeof(u64);
}

static struct hfk_note *new_format(const char *name, const struct hfk_trace_field *fields,
				   u32 present)
{
	struct hfk_long_text text = { "" };
	u32 offset = 0, size, i;

	hfk_append(&text, "name: %s\nformat:\n", name);
	for (i = 0; fields[i].name; i++) {
		if (!(present & 1U << i))
			continue;
		size = size_of(&fields[i]);
		if (size == sizeof(u64))
			hfk_append(&text, "\tfield:u64 %s", fields[i].name);
		else
			hfk_append(&text, "\tfield:char %s[%u]", fields[i].name, size);
		hfk_append(&text, ";\toffset:%u;\tsize:%u;\tsigned:0;\n", offset, size);
		offset += size;
	}
	return hfk_note_new(text.s, sizeof(text.s));
}

static struct hfk_note *format_of(struct hfk_module_record *record, const char *name,
				  const struct hfk_trace_rule *rule, u32 present)
{
	u64 key = (uintptr_t)rule << HFK_TRACE_FIELDS | present;
	struct hfk_note *format = hfk_map_get(&record->formats, key);

	if (format)
		return format;
	format = new_format(name, rule->fields, present);
	if (format && !hfk_map_put(&record->formats, key, format))
		return format;
	hfk_put(format);
	return NULL;
}

static int hide_pointer(struct hfk_module_record *record, u64 *pointer)
{
	u64 *number = hfk_recent_get(&record->pointers, *pointer);

	if (!number) {
		number = hfk_zalloc(sizeof(*number));
		if (!number || hfk_recent_put(&record->pointers, *pointer, number))
			return -1;
		/* Inverted, to differ from the fences' ids, whose upper half is a context. */
		*number = ~++record->pointer_count;
	}
	*pointer = *number;
	return 0;
}

static int store(struct hfk_module_record *record, u32 offset, const struct hfk_trace_field *field,
		 const struct hfk_trace_value *value)
{
	u64 number = value->number;

	if (size_of(field) != sizeof(number)) {
		hfk_value_copy(value, (char *)record->data + offset, size_of(field));
		return 0;
	}
	if (field->syntax == HFK_TRACE_POINTER && hide_pointer(record, &number))
		return -1;
	number = htole64(number);
	memcpy(record->data + offset, &number, sizeof(number));
	return 0;
}

int hfk_module_record_emit(struct hfk_module_record *record, struct hfk_translator *translator,
			   const char *name, const struct hfk_trace_event *event)
{
	const struct hfk_trace_field *fields = event->match.rule->fields;
	u32 present = 0, size = 0, i;
	struct hfk_note *format;

	for (i = 0; fields[i].name; i++) {
		const struct hfk_trace_value *value = &event->values[i];

		/* One name can be a number in one kernel, and text in another. */
		if (!value->present || (size_of(&fields[i]) != sizeof(u64) && !value->text))
			continue;
		if (store(record, size, &fields[i], value))
			return -1;
		present |= 1U << i;
		size += size_of(&fields[i]);
	}
	format = format_of(record, name, event->match.rule, present);
	if (!format)
		return -1;
	hfk_translator_emit(translator, HFK_RECORD_MODULE)->module = (struct hfk_module_event){
		.format = format,
		.data = record->data,
		.size = size,
		.ioctl = hfk_translator_ioctl(translator),
	};
	return 0;
}
