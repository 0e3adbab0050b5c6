// SPDX-License-Identifier: LGPL-2.1
/* Adds readings to a round, from the kinds of file that several sources read. */
#include <ctype.h>
#include <errno.h>
#include <glob.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "record/counters/source.h"
#include "record/host.h"

/* Absent counters may take only half of the facts, since later facts need room too. */
#define MOST_FACTS (HFK_MAX_FACTS / 2)

struct hfk_path_text hfk_path_text(const char *format, ...)
{
	struct hfk_path_text path;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path.s, sizeof(path.s), format, arguments);
	va_end(arguments);
	return path;
}

const char *hfk_parse_count(const char *text, u64 *value)
{
	char *end;

	text += strspn(text, " \t");
	if (!isdigit((u8)*text))
		return NULL;
	errno = 0;
	*value = strtoull(text, &end, 10);
	return errno ? NULL : end;
}

void hfk_round_add(struct hfk_round *round, const struct hfk_counter_field *field, const char *of,
		   u64 value)
{
	struct hfk_readings *readings = &round->readings;
	struct hfk_reading *reading;

	if (readings->count == HFK_MAX_ROUND ||
	    hfk_grow(&readings->items, &readings->capacity, readings->count, sizeof(*reading))) {
		round->is_cut = true;
		return;
	}
	reading = &readings->items[readings->count++];
	snprintf(reading->name, sizeof(reading->name), "%s.%s", round->source,
		 field->name ?: field->key);
	snprintf(reading->of, sizeof(reading->of), "%s", of);
	reading->value = value * (field->factor ?: 1);
	reading->kind = field->kind;
	reading->unit = field->unit;
}

void hfk_round_lack(struct hfk_round *round, const char *name, const char *of, const char *why)
{
	const char *joint = *of ? " of " : "";
	struct hfk_path_text key;

	if (!round->capture || round->capture->fact_count >= MOST_FACTS)
		return;
	key = hfk_path_text(HFK_FACT_UNCOUNTED "%s.%s%s%s", round->source, name, joint, of);
	hfk_capture_note(round->capture, key.s, why);
}

void hfk_round_add_keys(struct hfk_round *round, const char *path, const char *of,
			const struct hfk_counter_field *fields, size_t count)
{
	FILE *file = fopen(path, "re");
	u64 found = 0, value;
	size_t i, length;
	char line[256];

	while (file && fgets(line, sizeof(line), file)) {
		length = strcspn(line, " ");
		for (i = 0; i < count; i++) {
			if (strncmp(line, fields[i].key, length) != 0 || fields[i].key[length] ||
			    !hfk_parse_count(line + length, &value))
				continue;
			hfk_round_add(round, &fields[i], of, value);
			found |= UINT64_C(1) << i;
		}
	}
	if (!file)
		return;
	fclose(file);
	for (i = 0; i < count; i++)
		if (!(found >> i & 1))
			hfk_round_lack(round, fields[i].name ?: fields[i].key, of,
				       "this kernel does not count it");
}

void hfk_round_add_files(struct hfk_round *round, const char *folder, const char *of,
			 const struct hfk_counter_field *fields, size_t count)
{
	char text[32];
	u64 value;
	size_t i;

	for (i = 0; i < count; i++)
		if (hfk_read_text(hfk_path_text("%s/%s", folder, fields[i].key).s, text,
				  sizeof(text)) &&
		    hfk_parse_count(text, &value))
			hfk_round_add(round, &fields[i], of, value);
}

void hfk_round_each(struct hfk_round *round, const char *parent, const char *pattern,
		    void (*add)(struct hfk_round *round, const char *folder))
{
	glob_t found;
	size_t i;

	if (glob(hfk_path_text("%s%s/%s", round->root, parent, pattern).s, 0, NULL, &found))
		return;
	for (i = 0; i < found.gl_pathc; i++)
		add(round, found.gl_pathv[i]);
	globfree(&found);
}
