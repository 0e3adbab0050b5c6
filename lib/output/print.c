// SPDX-License-Identifier: LGPL-2.1
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "output/print.h"

/* What fits beside the deepest indent, and before a full stop. */
#define LONGEST_COMMAND 68

#define RANGE_WIDTH 56

struct hfk_task_text hfk_thread_text(const struct hfk_task *task)
{
	struct hfk_task_text text = { "an interrupt" };
	int used;

	if (!task)
		return text;
	used = snprintf(text.s, sizeof(text.s), "%.60s %u", hfk_printable(task->process_comm).s,
			task->pid);
	if (task->tid != task->pid)
		snprintf(text.s + used, sizeof(text.s) - used, " (%.60s %u)",
			 hfk_printable(task->comm).s, task->tid);
	return text;
}

struct hfk_long_text hfk_buffer_text(const struct hfk_paging *paging)
{
	struct hfk_long_text text = hfk_printable(paging->mapping->name);
	size_t used;

	if (!strcmp(text.s, HFK_NO_MAPPING) &&
	    (paging->cause == HFK_CAUSE_BUFFER_MOVE || paging->via == HFK_VIA_DRIVER))
		snprintf(text.s, sizeof(text.s), "a driver's buffers%s%s",
			 paging->bytes ? ", " : "",
			 paging->bytes ? hfk_format_size(paging->bytes).s : "");
	else if (!strcmp(text.s, HFK_NO_MAPPING))
		snprintf(text.s, sizeof(text.s), "%s", paging->length ? "the range" : "no buffer");
	used = strlen(text.s);
	if (paging->via == HFK_VIA_READ)
		snprintf(text.s + used, sizeof(text.s) - used, ", through a read call");
	else if (paging->length)
		snprintf(text.s + used, sizeof(text.s) - used, " 0x%" PRIx64 ", %s",
			 paging->address, hfk_format_size(paging->length).s);
	return text;
}

struct hfk_long_text hfk_fitted(const char *name, size_t width)
{
	struct hfk_long_text text = hfk_printable(name);
	size_t length = strlen(text.s), head, tail;

	if (length <= width)
		return text;
	head = (width - strlen("...")) / 2;
	tail = length - (width - strlen("...") - head);
	while (head && (text.s[head] & 0xc0) == 0x80)
		head--;
	while ((text.s[tail] & 0xc0) == 0x80)
		tail++;
	memset(text.s + head, '.', strlen("..."));
	memmove(text.s + head + strlen("..."), text.s + tail, length - tail + 1);
	return text;
}

/* The innermost range says the most, and then the outermost. */
struct hfk_long_text hfk_label_text(const struct hfk_note *range)
{
	const char *first = strstr(range->text, HFK_RANGE_SEPARATOR), *rest = first, *next;
	struct hfk_long_text text = { "" };

	hfk_append(&text, "%s", range->text);
	while (rest && strlen(text.s) > RANGE_WIDTH &&
	       (next = strstr(rest + 1, HFK_RANGE_SEPARATOR))) {
		rest = next;
		snprintf(text.s, sizeof(text.s), "%.*s" HFK_RANGE_SEPARATOR "...%s",
			 (int)(first - range->text), range->text, rest);
	}
	return hfk_fitted(text.s, RANGE_WIDTH);
}

struct hfk_long_text hfk_range_text(const struct hfk_note *range)
{
	struct hfk_long_text text = { "" };

	if (range)
		hfk_append(&text, ", during \"%s\"", hfk_label_text(range).s);
	return text;
}

struct hfk_text hfk_mode_text(const struct hfk_mapping *mapping)
{
	return (struct hfk_text){ {
		mapping->mode & HFK_MAPPING_READ ? 'r' : '-',
		mapping->mode & HFK_MAPPING_WRITE ? 'w' : '-',
		mapping->mode & HFK_MAPPING_EXEC ? 'x' : '-',
		mapping->mode & HFK_MAPPING_SHARED ? 's' : 'p',
	} };
}

/* The next word, with the unit if it is a number, or a whole command that can fit on one line. */
static size_t word_length(const char *text)
{
	static const char *const units[] = { " ms", " us", " ns", " KiB", " MiB", " GiB" };
	size_t length = strcspn(text, " ");
	const char *command_end = *text == '`' ? strchr(text + 1, '`') : NULL;
	size_t i;

	if (command_end && command_end - text < LONGEST_COMMAND)
		return command_end - text + strcspn(command_end, " ");
	for (i = 0; i < ARRAY_SIZE(units); i++)
		if (!strncmp(text + length, units[i], strlen(units[i])) &&
		    strspn(text, "(0123456789,.") == length)
			return length + 1 + strcspn(text + length + 1, " ");
	return length;
}

static bool shows_colour(FILE *out)
{
	const char *terminal = getenv("TERM"), *no_colour = getenv("NO_COLOR");
	int old_errno = errno;
	bool is_terminal = isatty(fileno(out));

	/* A failed write is reported later, by its errno. */
	errno = old_errno;
	return is_terminal && !(no_colour && *no_colour) && terminal && *terminal &&
	       strcmp(terminal, "dumb") != 0;
}

void hfk_set_style(FILE *out, enum hfk_style style)
{
	static const char *const codes[] = {
		[HFK_STYLE_PLAIN] = "0",  [HFK_STYLE_HEADING] = "1",  [HFK_STYLE_GOOD] = "1;32",
		[HFK_STYLE_BAD] = "1;31", [HFK_STYLE_WARNING] = "33", [HFK_STYLE_ADVICE] = "36",
	};

	if (shows_colour(out))
		fprintf(out, "\033[%sm", codes[style]);
}

void hfk_print_styled(FILE *out, enum hfk_style style, int first, int rest, const char *format, ...)
{
	struct hfk_long_text text;
	va_list arguments;
	const char *word;
	size_t column;

	va_start(arguments, format);
	vsnprintf(text.s, sizeof(text.s), format, arguments);
	va_end(arguments);
	column = hfk_plain_length(text.s);
	/* Most lines need neither escapes nor wrapping. */
	if (!text.s[column] && first + column <= HFK_COLUMNS && !(style && shows_colour(out))) {
		fprintf(out, "%*s%s\n", first, "", text.s);
		return;
	}
	text = hfk_printable(text.s);

	column = fprintf(out, "%*s", first, "");
	if (style)
		hfk_set_style(out, style);
	for (word = text.s; *word;) {
		size_t spaces = strspn(word, " ");
		size_t length = word_length(word + spaces);

		if (word != text.s && column + spaces + length > HFK_COLUMNS) {
			column = fprintf(out, "\n%*s", rest, "") - 1;
			word += spaces;
			spaces = 0;
		}
		column += fwrite(word, 1, spaces + length, out);
		word += spaces + length;
	}
	if (style)
		hfk_set_style(out, HFK_STYLE_PLAIN);
	fputc('\n', out);
}

void hfk_print_blind_spots(FILE *out, const struct hfk_blind_spots *spots)
{
	size_t i;

	for (i = 0; i < spots->count; i++)
		hfk_print_styled(out, HFK_STYLE_WARNING, 0, 2, "Blind spot: %s",
				 spots->sentences[i]);
}

int hfk_check_output(FILE *out, bool flush)
{
	if ((flush && fflush(out)) || ferror(out))
		return hfk_fail("cannot write the output: %s; send it elsewhere", strerror(errno));
	return 0;
}
