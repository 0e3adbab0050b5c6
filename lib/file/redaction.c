// SPDX-License-Identifier: LGPL-2.1
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "event/stack_text.h"
#include "event/survey_facts.h"
#include "file/redaction.h"

static size_t number_of(struct hfk_redaction *redaction, const char *path)
{
	size_t *number =
		hfk_map_get_or_add(&redaction->numbers, hfk_hash_string(0, path), sizeof(*number));

	redaction->failed |= !number;
	if (number && !*number)
		*number = redaction->numbers.count;
	return number ? *number : 0;
}

/* Blame and advice depend on these folders, which are the same on all machines. */
static const char *public_start_of(const char *folder)
{
	static const char *const starts[] = {
		"/dev/shm/",
		"/dev/dri/",
		"/dev/",
		"/etc/",
		"/usr/lib/x86_64-linux-gnu/",
		"/usr/lib/aarch64-linux-gnu/",
		"/usr/lib64/",
		"/usr/lib/",
		"/usr/share/",
		"/usr/bin/",
		"/lib/",
		"/tmp/",
		"/",
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(starts); i++)
		if (hfk_begins_with(folder, starts[i]))
			return starts[i];
	return "";
}

static struct hfk_long_text redact_path(struct hfk_redaction *redaction, const char *path)
{
	const char *file = strrchr(path, '/'), *start;
	struct hfk_long_text folder, text = { "" };

	file = file ? file + 1 : path;
	snprintf(folder.s, sizeof(folder.s), "%.*s", (int)(file - path), path);
	start = public_start_of(folder.s);
	hfk_append(&text, "%s", start);
	if (strcmp(start, folder.s) != 0)
		hfk_append(&text, "folder%zu/", number_of(redaction, folder.s));
	if (hfk_is_runtime_data(folder.s))
		hfk_append(&text, "share/locale/");
	else if (strstr(folder.s, "-packages/") || strstr(folder.s, "/lib/python3"))
		hfk_append(&text, "lib/python3/");
	hfk_append(&text, "%s", file);
	return text;
}

static void redact_cgroup(struct hfk_redaction *redaction, char path[HFK_CGROUP_SIZE])
{
	if (*path && strcmp(path, "/") != 0)
		snprintf(path, HFK_CGROUP_SIZE, "/cgroup%zu", number_of(redaction, path));
}

/* A path may have spaces, so all goes from the word with the first slash to the last slash. */
static struct hfk_long_text redact_text(struct hfk_redaction *redaction, const char *text)
{
	const char *path = strchrnul(text, '/');
	struct hfk_long_text result = { "" };

	while (*path && path > text && path[-1] != ' ')
		path--;
	hfk_append(&result, "%.*s%s", (int)(path - text), text, redact_path(redaction, path).s);
	return result;
}

static struct hfk_note *redact_stack(struct hfk_redaction *redaction, const char *cursor)
{
	struct hfk_stack_text text = { 0 };
	struct hfk_stack_line line;

	while (hfk_stack_next_line(&cursor, &line)) {
		if (line.kind == HFK_LINE_KERNEL)
			hfk_stack_add_symbol(&text, line.name, strlen(line.name));
		else if (line.kind == HFK_LINE_GAP)
			hfk_stack_add_gap(&text, line.name);
		else if (line.kind == HFK_LINE_PYTHON)
			hfk_stack_add_python(&text, line.function,
					     redact_path(redaction, line.name).s, line.offset);
		else
			hfk_stack_add_code(&text,
					   line.kind == HFK_LINE_CODE ? &line.build_id : NULL,
					   line.offset, redact_path(redaction, line.name).s);
	}
	return hfk_note_new(text.s, text.length);
}

/* All but the head, and what follows @size. */
static void *copy_fields(void *to, const void *from, size_t size)
{
	const size_t head = sizeof(struct hfk_name);

	if (to)
		memcpy((u8 *)to + head, (const u8 *)from + head, size - head);
	return to;
}

/* A counter may be of a cgroup, whose last part is no file's name. */
static struct hfk_note *redact_note(struct hfk_redaction *redaction, const char *text)
{
	char cgroup[HFK_CGROUP_SIZE];

	if (*text != '/')
		return hfk_note_new(redact_text(redaction, text).s, HFK_MAX_NOTE);
	snprintf(cgroup, sizeof(cgroup), "%s", text);
	redact_cgroup(redaction, cgroup);
	return hfk_note_new(cgroup, sizeof(cgroup));
}

void *hfk_redact_name(struct hfk_redaction *redaction, const void *name, bool is_stack)
{
	u8 type = ((const struct hfk_name *)name)->type;
	const struct hfk_mapping *mapping = name;
	const struct hfk_note *note = name;
	void *copy;

	if (type == HFK_RECORD_TASK) {
		copy = copy_fields(hfk_name_new(type, sizeof(struct hfk_task)), name,
				   sizeof(struct hfk_task));
		if (copy)
			redact_cgroup(redaction, ((struct hfk_task *)copy)->cgroup);
	} else if (type == HFK_RECORD_LIMIT) {
		copy = copy_fields(hfk_name_new(type, sizeof(struct hfk_limit)), name,
				   sizeof(struct hfk_limit));
		if (copy)
			redact_cgroup(redaction, ((struct hfk_limit *)copy)->cgroup);
	} else if (type == HFK_RECORD_MAPPING) {
		copy = copy_fields(
			hfk_mapping_new(redact_path(redaction, mapping->name).s, HFK_PATH_SIZE),
			name, offsetof(struct hfk_mapping, name));
	} else {
		copy = is_stack ? redact_stack(redaction, note->text) :
				  redact_note(redaction, note->text);
	}
	if (!redaction->failed)
		return copy;
	hfk_put(copy);
	return NULL;
}

static int redact_cgroup_fact(struct hfk_redaction *redaction, const struct hfk_capture *from,
			      const char *path, struct hfk_capture *to)
{
	struct hfk_cgroup_memory memory;
	char cgroup[HFK_CGROUP_SIZE];

	if (!hfk_find_cgroup(from, path, &memory))
		return 0;
	snprintf(cgroup, sizeof(cgroup), "%s", path);
	redact_cgroup(redaction, cgroup);
	redact_cgroup(redaction, memory.limit.cgroup);
	return hfk_note_cgroup(to, cgroup, &memory);
}

static int keep_rank(const struct hfk_capture *from, u32 pid, struct hfk_capture *to)
{
	struct hfk_labels labels;

	if (!hfk_find_labels(from, pid, &labels) || labels.rank == HFK_UNKNOWN)
		return 0;
	return hfk_note_labels(to, pid, &(struct hfk_labels){ labels.rank, HFK_UNKNOWN, "" });
}

int hfk_redact_fact(struct hfk_redaction *redaction, const struct hfk_capture *from, size_t index,
		    struct hfk_capture *to)
{
	const char *key = from->facts[index].key, *value = from->facts[index].value;

	if (!strcmp(key, HFK_FACT_HOST) || !strcmp(key, HFK_FACT_BOOT))
		return 0;
	if (hfk_begins_with(key, HFK_FACT_CGROUP))
		return redact_cgroup_fact(redaction, from, key + strlen(HFK_FACT_CGROUP), to);
	if (hfk_begins_with(key, HFK_FACT_LABELS))
		return keep_rank(from, strtoul(key + strlen(HFK_FACT_LABELS), NULL, 10), to);
	/* A folder's name may have a space, and the first word then ends in the middle of it. */
	if (!strcmp(key, HFK_FACT_COMMAND))
		return 0;
	/* These have slashes, and no path. */
	if (!strcmp(key, HFK_FACT_COUNTERS) || !strcmp(key, HFK_FACT_ABSENT "paging"))
		return hfk_capture_note(to, key, value);
	return hfk_capture_note(to, key, redact_text(redaction, value).s);
}

void hfk_redaction_release(struct hfk_redaction *redaction)
{
	hfk_map_clear(&redaction->numbers, free);
}
