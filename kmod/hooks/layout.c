// SPDX-License-Identifier: GPL-2.0
/* Describes a module's trace record in tracefs's syntax, and copies it without its pointers. */
#include <linux/jhash.h>
#include <linux/string.h>

#include "compat/syscall.h"
#include "core/emit.h"
#include "hooks/layout.h"
#include "sources/fences.h"

#define DYNAMIC_STRING "__data_loc char[]"
#define SCRATCH_SIZE (sizeof(struct hfk_record_format) + HFK_FORMAT_SIZE)

static void __percpu *scratch;

enum field_kind {
	FIELD_PLAIN,
	FIELD_POINTER,
	FIELD_CHARS, /* what follows the NUL may be stale */
	FIELD_STRING, /* the offset and length of its text */
	FIELD_WITHHELD,
};

static enum field_kind kind_of(const struct trace_event_fields *field)
{
	if (!strcmp(field->type, DYNAMIC_STRING) && field->size == sizeof(u32))
		return FIELD_STRING;
	if (strstr(field->type, "_loc "))
		return FIELD_WITHHELD;
	if (strchr(field->type, '*'))
		return field->size == sizeof(void *) ? FIELD_POINTER : FIELD_WITHHELD;
	return str_has_prefix(field->type, "char[") ? FIELD_CHARS : FIELD_PLAIN;
}

static __printf(2, 3) void describe(struct hfk_layout *layout, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	layout->text_length +=
		vscnprintf(layout->text + layout->text_length,
			   sizeof(layout->text) - layout->text_length, format, arguments);
	va_end(arguments);
}

static int add_field(struct hfk_layout *layout, const struct trace_event_fields *field)
{
	unsigned int offset = ALIGN(layout->size, field->align);
	enum field_kind kind = kind_of(field);
	/* An array's brackets go after its name. */
	const char *brackets = strchrnul(field->type, kind == FIELD_STRING ? '\0' : '[');

	if (layout->field_count == HFK_MAX_FIELDS || field->size <= 0 ||
	    offset + field->size > HFK_MODULE_DATA_SIZE / 2)
		return -E2BIG;
	layout->size = offset + field->size;
	if (kind == FIELD_WITHHELD)
		return 0;
	layout->fields[layout->field_count++] = (struct hfk_field){ offset, field->size, kind };
	describe(layout, "\tfield:%.*s %s%s;\toffset:%u;\tsize:%d;\tsigned:%d;\n",
		 (int)(brackets - field->type), field->type, field->name, brackets, offset,
		 field->size, !!field->is_signed);
	return 0;
}

void hfk_layout_begin(struct hfk_layout *layout, const char *name, const char *suffix, int type)
{
	describe(layout, "name: %s%s\nID: %d\nformat:\n", name, suffix, type);
	describe(layout, "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n");
	layout->size = sizeof(struct trace_entry);
}

void hfk_layout_add_word(struct hfk_layout *layout, const char *name, bool is_pointer)
{
	const struct trace_event_fields field = {
		.type = is_pointer ? "void *" : "u64",
		.name = name,
		.size = sizeof(u64),
		.align = sizeof(u64),
	};

	add_field(layout, &field);
}

int hfk_layout_end(struct hfk_layout *layout)
{
	describe(layout, "\nprint fmt: \"\"\n");
	layout->id = hfk_key_add(jhash(layout->text, layout->text_length, 0),
				 jhash(layout->text, layout->text_length, 1));
	return layout->text_length == sizeof(layout->text) - 1 ? -E2BIG : 0;
}

int hfk_layout_read(struct hfk_layout *layout, const struct trace_event_call *call,
		    const char *name)
{
	const struct trace_event_fields *field = call->class->fields_array;
	int err = 0;

	if (!field)
		return -EINVAL;
	hfk_layout_begin(layout, name, "", call->event.type);
	for (; field->type && !err; field++)
		err = field->type == TRACE_FUNCTION_TYPE ? -EINVAL : add_field(layout, field);
	return err ?: hfk_layout_end(layout);
}

/* Appends the text at @used, and returns the new count of bytes used. */
static size_t copy_string(const struct hfk_field *field, u8 *to, size_t used, const u8 *from,
			  size_t size)
{
	size_t offset, length;
	u32 place;

	memcpy(&place, from + field->offset, sizeof(place));
	offset = place & U16_MAX;
	if (offset >= size || used == HFK_MODULE_DATA_SIZE)
		return used;
	length = min3((size_t)place >> 16, size - offset, HFK_MODULE_DATA_SIZE - used - 1);
	length = strnlen(from + offset, length);
	memcpy(to + used, from + offset, length);
	to[used + length] = '\0';
	place = (length + 1) << 16 | used;
	memcpy(to + field->offset, &place, sizeof(place));
	return used + length + 1;
}

/* Returns the size of the copy. */
static size_t copy_record(const struct hfk_layout *layout, u8 to[HFK_MODULE_DATA_SIZE],
			  const u8 *from, size_t size)
{
	size_t used = layout->size;
	const struct hfk_field *field;
	u64 word;

	memset(to, 0, layout->size);
	if (size < layout->size)
		return used;
	memcpy(to, from, sizeof_field(struct trace_entry, type));
	for (field = layout->fields; field < layout->fields + layout->field_count; field++) {
		const u8 *value = from + field->offset;

		switch (field->kind) {
		case FIELD_POINTER:
			memcpy(&word, value, sizeof(word));
			word = word ? hfk_hash_address(word) : 0;
			memcpy(to + field->offset, &word, sizeof(word));
			break;
		case FIELD_STRING:
			used = copy_string(field, to, used, from, size);
			break;
		case FIELD_CHARS:
			memcpy(to + field->offset, value, strnlen(value, field->size));
			break;
		default:
			memcpy(to + field->offset, value, field->size);
		}
	}
	return used;
}

static void pad(struct hfk_record *record, size_t size)
{
	record->size = ALIGN(size, HFK_RECORD_ALIGN);
	memset((u8 *)record + size, 0, record->size - size);
}

static noinline void name_format(unsigned int sessions, const struct hfk_layout *layout)
{
	struct hfk_record_format *record = this_cpu_ptr(scratch);

	*record = (struct hfk_record_format){ .header.type = HFK_RECORD_FORMAT, .id = layout->id };
	memcpy(record->text, layout->text, layout->text_length + 1);
	pad(&record->header, sizeof(*record) + layout->text_length + 1);
	hfk_emit_name(sessions, layout->id, &record->header);
}

void hfk_layout_emit(unsigned int sessions, const struct hfk_layout *layout, const void *data,
		     size_t size)
{
	unsigned int lacking = hfk_lacking_name(sessions, layout->id);
	struct hfk_record_module *record = this_cpu_ptr(scratch);

	if (lacking)
		name_format(lacking, layout);
	*record = (struct hfk_record_module){
		.header.type = HFK_RECORD_MODULE,
		.format = layout->id,
		.ioctl = hfk_current_ioctl(),
	};
	record->size = copy_record(layout, record->data, data, size);
	pad(&record->header, sizeof(*record) + record->size);
	hfk_emit(sessions, &record->header);
}

int hfk_layouts_prepare(void)
{
	scratch = __alloc_percpu(SCRATCH_SIZE, HFK_RECORD_ALIGN);
	return scratch ? 0 : -ENOMEM;
}

void hfk_layouts_release(void)
{
	free_percpu(scratch);
}
