// SPDX-License-Identifier: LGPL-2.1
/* Imports ftrace's text as people save it: from "trace", "trace_pipe", trace-cmd or perf. */
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "base/text.h"
#include "file/import/import.h"
#include "file/import/line.h"

#define MAX_LINE (64 << 10)
#define MAX_PREAMBLE (1 << 20)
#define ESCAPE 0x1b
#define SHOWN_BYTES 80
#define MAX_KINDS 8192
/* Perfetto's converter writes these into every header. */
#define PERFETTO_COUNTS " 30624/30624 "

/* What the importer remembers for each name of an event. */
struct kind {
	struct hfk_trace_match match;
	size_t fewest_keys;
};

struct text_reader {
	struct hfk_import import;
	struct hfk_stream *stream;
	struct hfk_map kinds;
	u64 line_number;
	u64 preamble; /* bytes before the first event */
	bool has_header;
	bool is_last_line; /* the line is the last, and has no newline */
	u64 promised; /* the number of events that the header announces */
	bool kept_all; /* the header says that nothing was overwritten */
	bool has_loss; /* a loss is pending until the next event, whose time ends it */
	u64 lost;
	u32 lost_cpu;
	bool is_held; /* the event has been read, and waits behind that loss */
	struct hfk_trace_event event;
	struct hfk_trace_line parts;
	bool seen_cpus[HFK_MAX_TRACE_CPUS];
	char line[MAX_LINE + 1];
};

/* Skips a terminal's escape sequence: a colour, a movement of the cursor or a window's title. */
static const u8 *skip_escape(const u8 *byte, const u8 *end)
{
	if (++byte == end)
		return end;
	if (*byte == '[') {
		while (++byte < end && (*byte < '@' || *byte > '~'))
			;
	} else if (*byte == ']') {
		while (++byte < end && *byte != '\a' && !(*byte == '\\' && byte[-1] == ESCAPE))
			;
	} else if (*byte == '(') {
		byte++;
	}
	return byte < end ? byte + 1 : end;
}

static void clean(char *line, const u8 *byte, const u8 *end)
{
	size_t length = 0;

	while (byte < end) {
		if (*byte == ESCAPE) {
			byte = skip_escape(byte, end);
		} else if (end - byte >= 3 && !memcmp(byte, "\xef\xbb\xbf", 3)) {
			/* A byte-order mark. */
			byte += 3;
		} else if (end - byte >= 2 && !memcmp(byte, "\xc2\xa0", 2)) {
			/* A web page's spaces. */
			line[length++] = ' ';
			byte += 2;
		} else {
			line[length++] = (char)(*byte == '\t' ? ' ' : *byte);
			byte++;
		}
	}
	while (length && (line[length - 1] == ' ' || line[length - 1] == '\x1a'))
		length--;
	line[length] = '\0';
}

/* Zeroes end a line too: a crash leaves them at the end of a file. */
static size_t line_length(const u8 *bytes, size_t length)
{
	size_t i = 0;

	while (i < length &&
	       (bytes[i] > '\r' || (bytes[i] != '\n' && bytes[i] != '\r' && bytes[i])))
		i++;
	return i;
}

/* 0 at the end. */
static int next_line(struct text_reader *reader)
{
	size_t length = 0, wanted;
	const u8 *bytes;
	ssize_t got;

	do {
		wanted = length + 2;
		got = hfk_stream_peek_all(reader->stream, wanted, &bytes);
		if (got <= 0)
			return (int)got;
		length += line_length(bytes + length, got - length);
	} while (length + 2 > (size_t)got && (size_t)got >= wanted && length <= MAX_LINE);

	reader->line_number++;
	if (length > MAX_LINE)
		return hfk_fail(
			"line %s of %s is longer than %s, as no event is; it " HFK_NO_CAPTURE,
			hfk_format_count(reader->line_number).s, reader->import.name,
			hfk_format_size(MAX_LINE).s);
	clean(reader->line, bytes, bytes + length);
	reader->is_last_line = length == (size_t)got || !bytes[length];
	if (length + 2 <= (size_t)got && !memcmp(bytes + length, "\r\n", 2))
		length++;
	hfk_stream_skip(reader->stream, min_u64(length + 1, got));
	if (!reader->import.events)
		reader->preamble += length + 1;
	return 1;
}

static void note_loss(struct text_reader *reader, u64 cpu, u64 count)
{
	reader->has_loss = true;
	reader->lost += min_u64(count, UINT32_MAX);
	reader->lost_cpu = min_u64(cpu, HFK_MAX_TRACE_CPUS - 1);
}

static u64 number_in(const char *text)
{
	return strtoull(text + strcspn(text, "0123456789"), NULL, 10);
}

static void read_comment(struct text_reader *reader, const char *text)
{
	const char *counts = strstr(text, "entries-written:");
	u64 kept, written;

	reader->has_header |= counts || !strncmp(text, "# tracer:", strlen("# tracer:"));
	if (counts && strstr(counts, PERFETTO_COUNTS))
		return;
	if (counts) {
		kept = number_in(counts);
		written = number_in(strchrnul(counts, '/'));
		reader->promised += kept;
		reader->kept_all = written <= kept;
		if (!reader->kept_all)
			note_loss(reader, 0, written - kept);
	} else if (strstr(text, " buffer started #")) {
		/* The header has counted what that CPU had lost until here. */
		note_loss(reader, number_in(text), 0);
	}
}

/* "CPU:2 [LOST 17 EVENTS]" or "CPU:2 [17 EVENTS DROPPED]". The count may be unknown. */
static bool read_loss_line(struct text_reader *reader, const char *text)
{
	const char *cpu = strstr(text, "CPU:"), *count = cpu ? strchr(cpu, '[') : NULL;

	if (!count || !(strstr(count, "[LOST ") || strstr(count, "EVENTS DROPPED]")))
		return false;
	note_loss(reader, number_in(cpu), number_in(count) ?: 1);
	return true;
}

static bool is_remark(struct text_reader *reader, const char *text)
{
	static const char *const beginnings[] = { "cpus=", "version = ", "=> ", "^C", "```" };
	size_t i;

	if (*text == '#')
		read_comment(reader, text);
	reader->has_header |= !strncmp(text, "cpus=", strlen("cpus="));
	for (i = 0; i < ARRAY_SIZE(beginnings); i++)
		if (!strncmp(text, beginnings[i], strlen(beginnings[i])))
			return true;
	return !*text || *text == '#' || (!strncmp(text, "CPU ", 4) && strstr(text, " is empty")) ||
	       read_loss_line(reader, text);
}

static void note_unreadable(struct text_reader *reader)
{
	const char *text = reader->line + strspn(reader->line, " ");

	if (reader->is_last_line)
		reader->import.capture->truncated = true;
	else
		hfk_import_note_unreadable(&reader->import, "line %s: %.*s%s",
					   hfk_format_count(reader->line_number).s, SHOWN_BYTES,
					   text, strlen(text) > SHOWN_BYTES ? "..." : "");
}

/* Before the first event, anything may stand: a prompt, a title, a tool's chatter. */
static void read_other_line(struct text_reader *reader)
{
	const char *text = reader->line + strspn(reader->line, " ");

	if (is_remark(reader, text))
		return;
	if (!reader->import.events && !(strstr(text, ": ") && strstr(text, "seqno=")))
		return;
	/* A shell's prompt may also follow the last event. */
	if (!strchr("$#>%", text[strlen(text) - 1]) || (!reader->is_last_line && strchr(text, '=')))
		note_unreadable(reader);
}

static struct kind *kind_of(struct text_reader *reader, const struct hfk_trace_value *name)
{
	u64 key = hfk_value_hash(0, name);
	struct kind *kind = hfk_map_get(&reader->kinds, key);

	if (kind)
		return kind;
	if (reader->kinds.count == MAX_KINDS)
		hfk_map_clear(&reader->kinds, free);
	kind = hfk_zalloc(sizeof(*kind));
	if (!kind || hfk_map_put(&reader->kinds, key, kind)) {
		free(kind);
		return NULL;
	}
	*kind = (struct kind){ hfk_trace_match(name->text, name->length), SIZE_MAX };
	return kind;
}

static size_t count_keys(const char *text)
{
	size_t count = 0;

	for (; (text = strchr(text, '=')); text++)
		count += text[1] != '\0';
	return count;
}

/*
 * A last line may lack only its newline. It is cut if it has fewer keys than earlier lines of its
 * kind.
 */
static bool is_cut(const struct text_reader *reader, const struct kind *kind, size_t keys)
{
	return reader->is_last_line &&
	       (reader->stream->is_cut || !*reader->parts.fields ||
		(kind->fewest_keys != SIZE_MAX && keys < kind->fewest_keys));
}

static int translate(struct text_reader *reader)
{
	struct kind *kind = kind_of(reader, &reader->parts.name);
	size_t keys = count_keys(reader->parts.fields);
	int result = 0;

	if (!kind)
		return -1;
	reader->event.match = kind->match;
	if (is_cut(reader, kind, keys)) {
		result = 1;
	} else if (kind->match.rule) {
		hfk_read_fields(reader->parts.fields, &reader->event);
		result = hfk_translate(reader->import.translator, &reader->event);
	}
	if (result > 0)
		note_unreadable(reader);
	else
		kind->fewest_keys = min_u64(kind->fewest_keys, keys);
	reader->import.events += !result;
	return result < 0 ? -1 : 1;
}

static int tell_loss(struct text_reader *reader)
{
	hfk_translate_loss(reader->import.translator, reader->lost_cpu, reader->lost,
			   reader->import.capture->end);
	reader->has_loss = false;
	reader->lost = 0;
	return 1;
}

static int read_event(struct text_reader *reader)
{
	struct hfk_capture *capture = reader->import.capture;
	const struct hfk_trace_event *event = &reader->event;

	if (reader->parts.is_counted)
		return hfk_refuse_clock(reader->import.name, "a clock such as x86-tsc or counter");
	if (event->cpu >= HFK_MAX_TRACE_CPUS)
		return hfk_refuse_cpus(reader->import.name);
	reader->has_header = true;
	hfk_import_note_time(&reader->import, event->time);
	if (!reader->seen_cpus[event->cpu] && !reader->kept_all)
		capture->covered_since = capture->end;
	reader->seen_cpus[event->cpu] = true;
	if (!strncmp(reader->parts.fields, "lost ", strlen("lost ")) && !reader->parts.name.length)
		note_loss(reader, event->cpu, number_in(reader->parts.fields));
	reader->is_held = reader->has_loss;
	return reader->has_loss ? tell_loss(reader) : translate(reader);
}

static int end(struct text_reader *reader)
{
	struct hfk_capture *capture = reader->import.capture;

	if (!reader->has_header)
		return hfk_fail("%s " HFK_NO_CAPTURE, reader->import.name);
	if (reader->has_loss)
		return tell_loss(reader);
	capture->truncated |= reader->stream->is_cut ||
			      reader->import.events + capture->unreadable < reader->promised;
	return 0;
}

static int advance(void *own_reader)
{
	struct text_reader *reader = own_reader;
	int result;

	if (reader->is_held) {
		reader->is_held = false;
		return translate(reader);
	}
	result = next_line(reader);
	if (result <= 0)
		return result ?: end(reader);
	if (hfk_read_line(reader->line, &reader->event, &reader->parts))
		return read_event(reader);
	if (reader->preamble > MAX_PREAMBLE)
		return hfk_fail("%s has no event in its first %s, so it " HFK_NO_CAPTURE,
				reader->import.name, hfk_format_size(MAX_PREAMBLE).s);
	read_other_line(reader);
	return 1;
}

static int open_text(struct hfk_input *input)
{
	struct text_reader *reader = hfk_zalloc(sizeof(*reader));

	input->state = reader;
	if (!reader)
		return -1;
	reader->stream = &input->stream;
	if (hfk_import_open(&reader->import, input, "text"))
		return -1;
	/* Any text is taken for a trace, so see that it is one. */
	while (!reader->has_header)
		if (advance(reader) < 0)
			return -1;
	return 0;
}

static int next_event(struct hfk_input *input, struct hfk_event *event)
{
	struct text_reader *reader = input->state;

	return hfk_import_next(&reader->import, event, advance, reader);
}

static void close_text(struct hfk_input *input)
{
	struct text_reader *reader = input->state;

	if (!reader)
		return;
	hfk_import_close(&reader->import);
	hfk_map_clear(&reader->kinds, free);
	free(reader);
}

const struct hfk_input_kind hfk_trace_text = { NULL, open_text, next_event, close_text };
