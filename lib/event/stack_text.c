// SPDX-License-Identifier: LGPL-2.1
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "event/stack_text.h"

#define LAST_LINE "! " HFK_GAP_CUT "\n"
#define HEX_DIGITS "0123456789abcdef"

static void add_line(struct hfk_stack_text *text, const char *fields, const char *name,
		     size_t length)
{
	char *to = text->s + text->length;
	size_t i;

	if (text->full)
		return;
	text->full = text->length + strlen(fields) + length + sizeof(LAST_LINE) >= sizeof(text->s);
	to = stpcpy(to, text->full ? LAST_LINE : fields);
	if (!text->full) {
		for (i = 0; i < length; i++)
			*to++ = name[i] == '\n' ? '?' : name[i];
		to = stpcpy(to, "\n");
	}
	text->length = to - text->s;
}

void hfk_stack_add_symbol(struct hfk_stack_text *text, const char *symbol, size_t length)
{
	add_line(text, "k ", symbol, length);
}

void hfk_stack_add_code(struct hfk_stack_text *text, const struct hfk_build_id *build_id,
			u64 offset, const char *name)
{
	char fields[sizeof(build_id->s) + 24];

	snprintf(fields, sizeof(fields), "%c %s %" PRIx64 " ",
		 build_id ? HFK_LINE_CODE : HFK_LINE_UNREAD,
		 build_id && build_id->s[0] ? build_id->s : "-", offset);
	add_line(text, fields, name, strlen(name));
}

void hfk_stack_add_python(struct hfk_stack_text *text, const char *function, const char *file,
			  u32 line)
{
	char fields[160];
	size_t at = snprintf(fields, sizeof(fields), "%c %u ", HFK_LINE_PYTHON, line);

	for (; *function && at < sizeof(fields) - 24; function++)
		fields[at++] = (char)((u8)*function <= ' ' ? '_' : *function);
	memcpy(fields + at, " ", sizeof(" "));
	add_line(text, fields, file, strlen(file));
}

void hfk_stack_add_gap(struct hfk_stack_text *text, const char *reason)
{
	add_line(text, "! ", reason, strlen(reason));
}

/* Returns the rest of the line, or NULL. A build id becomes part of a path, so it must be hex. */
static const char *parse_place(const char *from, struct hfk_stack_line *line)
{
	size_t digits = strspn(from, HEX_DIGITS);

	if (digits >= sizeof(line->build_id.s) || digits % 2 || (!digits && *from != '-'))
		return NULL;
	memcpy(line->build_id.s, from, digits);
	line->build_id.s[digits] = '\0';
	from += digits ?: 1;
	if (*from++ != ' ')
		return NULL;
	digits = strspn(from, HEX_DIGITS);
	if (!digits || digits > 16 || from[digits] != ' ')
		return NULL;
	line->offset = strtoull(from, NULL, 16);
	return from + digits + 1;
}

/* Returns the rest of the line, or NULL. */
static const char *parse_python(const char *from, struct hfk_stack_line *line)
{
	size_t digits = strspn(from, "0123456789"), length;

	if (!digits || digits > 9 || from[digits] != ' ')
		return NULL;
	line->offset = strtoull(from, NULL, 10);
	from += digits + 1;
	length = strcspn(from, "\n ");
	snprintf(line->function, sizeof(line->function), "%.*s", (int)length, from);
	return from[length] == ' ' ? from + length + 1 : NULL;
}

static bool parse_line(const char *from, const char *end, struct hfk_stack_line *line)
{
	if (end - from < 2 || from[1] != ' ')
		return false;
	line->kind = (u8)from[0];
	line->build_id.s[0] = '\0';
	line->offset = 0;
	from += 2;
	if (line->kind == HFK_LINE_CODE || line->kind == HFK_LINE_UNREAD)
		from = parse_place(from, line);
	else if (line->kind == HFK_LINE_PYTHON)
		from = parse_python(from, line);
	else if (line->kind != HFK_LINE_KERNEL && line->kind != HFK_LINE_GAP)
		return false;
	if (!from || from == end)
		return false;
	snprintf(line->name, sizeof(line->name), "%.*s", (int)(end - from), from);
	return true;
}

bool hfk_stack_next_line(const char **cursor, struct hfk_stack_line *line)
{
	while (**cursor) {
		const char *from = *cursor, *end = strchrnul(from, '\n');

		*cursor = *end ? end + 1 : end;
		if (parse_line(from, end, line))
			return true;
	}
	return false;
}
