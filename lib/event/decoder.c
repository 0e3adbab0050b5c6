// SPDX-License-Identifier: LGPL-2.1
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <traceevent/event-parse.h>

#include "event/decoder.h"

#define MAX_FORMATS 4096

/* Each format has its own parser, since a reloaded module may give an id to another event. */
struct format {
	struct tep_handle *parser;
	struct tep_event *event; /* or NULL */
};

static void free_format(void *format)
{
	tep_free(((struct format *)format)->parser);
	free(format);
}

#define WORD "[A-Za-z_][A-Za-z0-9_]*"
/* The pattern's groups: the declaration, three inside it, an array's bounds, and the rest. */
#define FIELD_LINE                                                                      \
	"^\tfield:((__data_loc )?(" WORD " ?\\**(\\[\\])? )+" WORD ")(\\[[^];\n]*\\])?" \
	"(;\toffset:[0-9]{1,5};\tsize:[0-9]{1,5};\tsigned:[01];)$"
#define DECLARATION 1
#define BOUNDS 5
#define REST 6

static bool is_wanted(const char *declaration, int length)
{
	/* libtraceevent leaks on brackets before a name, unless they are a dynamic array's. */
	if (memchr(declaration, '[', length) &&
	    !memmem(declaration, length, "_loc ", strlen("_loc ")))
		return false;
	return !memmem(declaration, length, " common_", strlen(" common_"));
}

static void copy_fields(FILE *out, const regex_t *field_line, const char *text)
{
	regmatch_t parts[REST + 1];

	for (; !regexec(field_line, text, ARRAY_SIZE(parts), parts, 0); text += parts[0].rm_eo) {
		const char *declaration = text + parts[DECLARATION].rm_so;
		int length = parts[DECLARATION].rm_eo - parts[DECLARATION].rm_so;

		if (is_wanted(declaration, length))
			fprintf(out, "\tfield:%.*s%s%.*s\n", length, declaration,
				parts[BOUNDS].rm_so < 0 ? "" : "[1]",
				parts[REST].rm_eo - parts[REST].rm_so, text + parts[REST].rm_so);
	}
}

/* libtraceevent trusts its input, and a capture may be anyone's. So it gets only plain fields. */
static char *plain_format(const char *text)
{
	char name[64] = "", *plain = NULL;
	regex_t field_line;
	size_t length;
	FILE *out;

	if (regcomp(&field_line, FIELD_LINE, REG_EXTENDED | REG_NEWLINE))
		return NULL;
	out = open_memstream(&plain, &length);
	if (out && sscanf(text, "name: %63[A-Za-z0-9_]", name) == 1) {
		fprintf(out, "name: %s\nID: 1\nformat:\n", name);
		fputs("\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n",
		      out);
		copy_fields(out, &field_line, text);
		fputs("\nprint fmt: \"\"\n", out);
	}
	regfree(&field_line);
	if (out && !fclose(out))
		return plain;
	free(plain);
	return NULL;
}

static struct format *parse(const char *text)
{
	struct format *format = hfk_zalloc(sizeof(*format));
	char *plain = plain_format(text);

	if (format && plain)
		format->parser = tep_alloc();
	if (!plain || !format || !format->parser) {
		free(format);
		free(plain);
		hfk_out_of_memory();
		return NULL;
	}
	tep_set_long_size(format->parser, sizeof(u64));
	tep_set_file_bigendian(format->parser, TEP_LITTLE_ENDIAN);
	if (!*plain ||
	    tep_parse_format(format->parser, &format->event, plain, strlen(plain), "module"))
		format->event = NULL;
	free(plain);
	return format;
}

int hfk_decode(struct hfk_decoder *decoder, const struct hfk_module_event *event,
	       struct hfk_decoded *decoded)
{
	struct hfk_note *text = event->format;
	struct format *format;

	if (!text->head.stamp.hash)
		text->head.stamp.hash = hfk_hash_string(0, text->text);
	format = hfk_map_get(&decoder->formats, text->head.stamp.hash);
	if (!format) {
		if (decoder->formats.count == MAX_FORMATS)
			hfk_decoder_release(decoder);
		format = parse(text->text);
		if (!format)
			return -1;
		if (hfk_map_put(&decoder->formats, text->head.stamp.hash, format)) {
			free_format(format);
			return -1;
		}
	}
	*decoded = (struct hfk_decoded){
		.name = format->event ? format->event->name : "[unknown]",
		.format = format->event,
		.event = event,
	};
	return 0;
}

void hfk_decoder_release(struct hfk_decoder *decoder)
{
	hfk_map_clear(&decoder->formats, free_format);
}

const char *hfk_field_name(const struct hfk_decoded *decoded, size_t index)
{
	const struct tep_format_field *field =
		decoded->format ? decoded->format->format.fields : NULL;

	while (field && index--)
		field = field->next;
	return field ? field->name : NULL;
}

static bool holds(const struct hfk_module_event *event, s64 offset, s64 size)
{
	return offset >= 0 && size >= 0 && offset + size <= event->size;
}

static const struct tep_format_field *find_field(const struct hfk_decoded *decoded,
						 const char *name)
{
	const struct tep_format_field *field =
		decoded->format ? decoded->format->format.fields : NULL;

	/* Their first letters tell most apart, and spare a call. */
	while (field && (field->name[0] != name[0] || strcmp(field->name, name) != 0))
		field = field->next;
	return field && holds(decoded->event, field->offset, field->size) ? field : NULL;
}

static u64 read_number(const struct hfk_decoded *decoded, const struct tep_format_field *field)
{
	u64 aligned = 0;

	memcpy(&aligned, decoded->event->data + field->offset,
	       min_u64(field->size, sizeof(aligned)));
	return tep_read_number(decoded->format->tep, &aligned, field->size);
}

bool hfk_field_number(const struct hfk_decoded *decoded, const char *name, u64 *number)
{
	const struct tep_format_field *field = find_field(decoded, name);

	if (!field || field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC))
		return false;
	*number = read_number(decoded, field);
	return true;
}

bool hfk_field_text(const struct hfk_decoded *decoded, const char *name, char *text, size_t size)
{
	const struct tep_format_field *field = find_field(decoded, name);
	s64 offset, length;

	if (!field || !(field->flags & TEP_FIELD_IS_STRING))
		return false;
	offset = field->offset;
	length = field->size;
	if (field->flags & TEP_FIELD_IS_DYNAMIC) {
		u32 place = read_number(decoded, field);

		offset = place & 0xffff;
		length = place >> 16;
	}
	if (!holds(decoded->event, offset, length))
		return false;
	size = min_u64(size - 1, length);
	memcpy(text, decoded->event->data + offset, size);
	text[size] = '\0';
	return true;
}
