// SPDX-License-Identifier: LGPL-2.1
/* Parses a line of ftrace's text. It avoids <ctype.h>, which depends on the locale. */
#include <string.h>

#include "file/import/line.h"

#define DIGITS "0123456789"
#define WORD_LETTERS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define MAX_FLAGS 6
/* Room for an instance's name and a thread's name, at the start of a line. */
#define MAX_PREFIX 128

static bool is_digit(char letter)
{
	return letter >= '0' && letter <= '9';
}

static const char *skip_spaces(const char *text)
{
	while (*text == ' ')
		text++;
	return text;
}

static int digit_value(char letter)
{
	if (is_digit(letter))
		return letter - '0';
	letter |= 'a' - 'A';
	return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : 16;
}

/* Each take_ function moves @text on. This one returns false for no digit, or too many. */
static bool take_digits(const char **text, int base, u64 *number)
{
	const char *first = *text;

	for (*number = 0; digit_value(**text) < base; ++*text)
		if (__builtin_mul_overflow(*number, base, number) ||
		    __builtin_add_overflow(*number, digit_value(**text), number))
			return false;
	return *text > first;
}

static bool take_u32(const char **text, u32 *number)
{
	u64 whole;

	if (!take_digits(text, 10, &whole) || whole > UINT32_MAX)
		return false;
	*number = whole;
	return true;
}

static bool take(const char **text, const char *wanted)
{
	size_t length = strlen(wanted);

	if (strncmp(*text, wanted, length) != 0)
		return false;
	*text += length;
	return true;
}

/* "(  1234)", or dashes where the kernel does not know. */
static bool take_process(const char **text, u32 *pid)
{
	if (!take(text, "("))
		return true;
	*text += strspn(*text, " -");
	if ((is_digit(**text) && !take_u32(text, pid)) || !take(text, ")"))
		return false;
	*text = skip_spaces(*text);
	return true;
}

/* The third flag is a dot outside interrupts. */
static void take_flags(const char **text, enum hfk_trace_context *context)
{
	size_t length = strcspn(*text, " :");

	*context = HFK_TRACE_UNSURE;
	if (length < 3 || length > MAX_FLAGS || is_digit(**text) || (*text)[length] != ' ')
		return;
	*context = (*text)[2] == '.' ? HFK_TRACE_IN_TASK : HFK_TRACE_IN_INTERRUPT;
	*text = skip_spaces(*text + length);
}

/* "[003] d..1." in the usual layout, and "3d..1." in that for latencies. */
static bool take_cpu(const char **text, struct hfk_trace_event *event)
{
	bool is_bracketed = take(text, "[");

	if (!take_u32(text, &event->cpu) || (is_bracketed && !take(text, "]")))
		return false;
	if (is_bracketed)
		*text = skip_spaces(*text);
	take_flags(text, &event->context);
	return is_bracketed || event->context != HFK_TRACE_UNSURE;
}

static bool take_time(const char **text, u64 *time, bool *is_counted)
{
	u64 unit = NS_PER_S, whole;

	if (!take_digits(text, 10, &whole))
		return false;
	*time = 0;
	*is_counted = false;
	if (take(text, ".") || take(text, ",")) {
		u64 place = NS_PER_S;

		for (; is_digit(**text); ++*text) {
			place /= 10;
			*time += place * digit_value(**text);
		}
	} else if (take(text, "us")) {
		unit = NS_PER_US;
		*text += strspn(*text, " +!#*@$");
	} else {
		unit = 1;
		*is_counted = true;
	}
	/* trace-cmd's --ts-diff */
	if (**text == ':' && (*text)[1] == ' ' && *skip_spaces(*text + 1) == '(')
		*text = strchrnul(*text, ')');
	if (unit > 1 && whole > INT64_MAX / unit)
		return false;
	*time += whole * unit;
	return take(text, ":") || take(text, ")");
}

/* perf leaves the CPU out unless it is asked for. The time then has to be in seconds. */
static bool take_cpu_and_time(const char **text, struct hfk_trace_event *event,
			      struct hfk_trace_line *line)
{
	bool has_cpu =
		(*text)[strspn(*text, DIGITS)] != '.' || (*text)[strspn(*text, DIGITS ".")] != ':';

	event->cpu = 0;
	event->context = HFK_TRACE_UNSURE;
	return (!has_cpu || take_cpu(text, event)) &&
	       take_time(text, &event->time, &line->is_counted);
}

/*
 * perf puts the system before the event's name, and the kernel prints a system call like a call in
 * C.
 */
static void read_name(const char *text, struct hfk_trace_line *line)
{
	size_t length;

	text = skip_spaces(text);
	length = strspn(text, WORD_LETTERS);
	if (text[length] == ':' && strspn(text + length + 1, WORD_LETTERS)) {
		text += length + 1;
		length = strspn(text, WORD_LETTERS);
	}
	line->name = (struct hfk_trace_value){ 0, text, length, true };
	line->fields = skip_spaces(text + length + (text[length] == ':'));
	if (hfk_value_is(&line->name, "sys_ioctl"))
		line->name =
			hfk_text_value(text[length] == '(' ? "sys_enter_ioctl" : "sys_exit_ioctl");
	else if (text[length] != ':')
		line->name.length = 0;
}

/* Reads the columns after the thread's name. perf may print "pid/tid". */
static bool read_columns(const char *text, struct hfk_trace_event *event,
			 struct hfk_trace_line *line)
{
	event->pid = 0;
	if (!take_u32(&text, &event->tid))
		return false;
	if (take(&text, "/")) {
		event->pid = event->tid;
		if (!take_u32(&text, &event->tid))
			return false;
	}
	if (*text != ' ')
		return false;
	text = skip_spaces(text);
	if (!take_process(&text, &event->pid) || !take_cpu_and_time(&text, event, line))
		return false;
	read_name(text, line);
	return true;
}

/* trace-cmd puts an instance's name before the column, and perf pads the column's end. */
static struct hfk_trace_value name_before(const char *text, const char *end)
{
	while (*end == ' ' && end > text && end[-1] == ' ')
		end--;
	if (end - text >= HFK_COMM_SIZE)
		text = end - (HFK_COMM_SIZE - 1);
	while (text < end && *text == ' ')
		text++;
	return (struct hfk_trace_value){ 0, text, end - text, true };
}

static bool read_from(const char *text, char separator, struct hfk_trace_event *event,
		      struct hfk_trace_line *line)
{
	const char *end;

	/* A name may hold anything, but is too short to hold the columns that follow it. */
	for (end = text; *end && end < text + MAX_PREFIX; end++) {
		if (*end != separator || !read_columns(end + 1, event, line))
			continue;
		event->comm = name_before(text, end);
		return true;
	}
	return false;
}

bool hfk_read_line(const char *text, struct hfk_trace_event *event, struct hfk_trace_line *line)
{
	return read_from(text, '-', event, line) || read_from(text, ' ', event, line);
}

static size_t key_length(const char *text)
{
	size_t length = strspn(text, WORD_LETTERS "?");

	return text[length] == '=' ? length : 0;
}

static const char *next_key(const char *text)
{
	do
		text = strchrnul(text, ' ');
	while (*text && !key_length(++text));
	return text;
}

static bool take_number(const char **text, int base, u64 *number)
{
	bool is_negative = take(text, "-");

	if (!take_digits(text, take(text, "0x") ? 16 : base, number))
		return false;
	if (is_negative)
		*number = -*number;
	return true;
}

static struct hfk_trace_value read_value(const char *text, const char *end,
					 enum hfk_trace_syntax syntax)
{
	struct hfk_trace_value value = { 0, text, strcspn(text, " ,"), true };

	if (syntax == HFK_TRACE_TEXT)
		value.length = end - text - (*end != '\0');
	else if (syntax == HFK_TRACE_REST)
		value.length = strlen(text);
	else if (syntax == HFK_TRACE_SECOND)
		value.present = take_number(&text, 10, &value.number) && take(&text, ":") &&
				take_number(&text, 10, &value.number);
	else if (syntax != HFK_TRACE_WORD)
		value.present =
			take_number(&text, syntax == HFK_TRACE_POINTER ? 16 : 10, &value.number) ||
			(syntax == HFK_TRACE_SYMBOL && value.length);
	/* A pointer is no half of a pair, and a cut or damaged number is no number. */
	if (syntax == HFK_TRACE_FIRST)
		value.present &= *text == ':';
	else if (syntax == HFK_TRACE_NUMBER || syntax == HFK_TRACE_POINTER)
		value.present &= !*text || strchr(" ,)", *text);
	return value.present ? value : (struct hfk_trace_value){ 0 };
}

/* A repeated key fills the next field that wants it. */
static void read_pair(const char *text, const char *end, struct hfk_trace_event *event)
{
	struct hfk_trace_value key = { 0, text, key_length(text), true };
	const struct hfk_trace_field *fields = event->match.rule->fields;
	unsigned int served = 0;
	size_t i;

	for (i = 0; fields[i].name; i++) {
		enum hfk_trace_syntax syntax = fields[i].syntax;
		bool by_name = hfk_value_is(&key, fields[i].name);

		if (event->values[i].present ||
		    !(by_name || (fields[i].alias && hfk_value_is(&key, fields[i].alias))))
			continue;
		if (by_name && syntax >= HFK_TRACE_FIRST)
			syntax = HFK_TRACE_NUMBER;
		if (served & 1U << syntax)
			continue;
		served |= 1U << syntax;
		event->values[i] = read_value(text + key.length + 1, end, syntax);
	}
}

void hfk_read_fields(const char *text, struct hfk_trace_event *event)
{
	const struct hfk_trace_rule *rule = event->match.rule;
	const char *end;

	memset(event->values, 0, sizeof(event->values));
	if (rule->read_text && rule->read_text(text, event->values))
		return;
	memset(event->values, 0, sizeof(event->values));
	if (!key_length(text))
		text = next_key(text);
	for (; *text; text = end) {
		end = next_key(text);
		read_pair(text, end, event);
	}
}
