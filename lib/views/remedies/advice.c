// SPDX-License-Identifier: LGPL-2.1
/* Fills in the words of a remedy that depend on the finding: names, amounts and commands. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "event/survey_facts.h"
#include "views/remedies/advice.h"

#define CGROUP_ROOT "/sys/fs/cgroup"
#define DELETED " (deleted)"
#define MIB (UINT64_C(1) << 20)

static const struct hfk_circumstances *known_of(const struct hfk_subject *subject)
{
	return &subject->group->sum.circumstances;
}

static const struct hfk_mapping *mapping_of(const struct hfk_subject *subject)
{
	return subject->group->sum.worst.paging.mapping;
}

/* Shared anonymous memory is a file to the kernel. */
static bool has_own_name(const struct hfk_mapping *mapping)
{
	return mapping->mode & HFK_MAPPING_FILE && strcmp(mapping->name, "/dev/zero" DELETED) != 0;
}

static int folder_length(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? (int)max_u64(slash - path, 1) : 0;
}

/* By what a person can find. */
static void name_buffer(struct hfk_long_text *text, const struct hfk_subject *subject)
{
	const struct hfk_finding *finding = &subject->group->sum;
	const struct hfk_mapping *mapping = mapping_of(subject);
	bool is_many = subject->group->has_many_mappings;

	if (is_many && known_of(subject)->cause == HFK_CAUSE_SWAP_IN)
		hfk_append(text, "the program's memory");
	else if (is_many && known_of(subject)->conditions & HFK_IF(CODE))
		hfk_append(text, "the program's libraries");
	else if (is_many && has_own_name(mapping))
		hfk_append(text, "each file in %.*s", folder_length(mapping->name), mapping->name);
	else if (has_own_name(mapping))
		hfk_append(text, "%s", mapping->name);
	else if (subject->place.s[0])
		hfk_append(text, "the buffer that %s uses", subject->place.s);
	else if (finding->range)
		hfk_append(text, "the buffer that \"%s\" uses", finding->range->text);
	else if (finding->is_passed)
		hfk_append(text, "the buffer that is passed to %s",
			   hfk_engine_symbol(finding->engine));
	else if (!strcmp(mapping->name, "[heap]"))
		hfk_append(text, "the heap");
	else if (hfk_has_address(&finding->worst.paging))
		hfk_append(text, "the buffer at 0x%" PRIx64, finding->worst.paging.address);
	else
		hfk_append(text, "that memory");
}

/* As one word for the shell, whatever the name holds. */
static void quote(struct hfk_long_text *text, const char *name, size_t length)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+:@,";
	size_t i;

	if (strspn(name, plain) >= length) {
		hfk_append(text, "%.*s", (int)length, name);
		return;
	}
	hfk_append(text, "'");
	for (i = 0; i < length; i++)
		hfk_append(text, name[i] == '\'' ? "'\\''" : "%c", name[i]);
	hfk_append(text, "'");
}

/* A path that was too long for its record begins with dots. */
static bool has_folder(const char *cgroup)
{
	return cgroup[0] == '/' && cgroup[1];
}

static void write_to_cgroup(struct hfk_long_text *text, const char *cgroup, const char *file,
			    const char *value)
{
	hfk_append(text, "echo %s >" CGROUP_ROOT, value);
	quote(text, cgroup, strlen(cgroup));
	hfk_append(text, "/%s", file);
}

/* Rounded up, as the kernel and systemd take it. */
static struct hfk_text needed_size(const struct hfk_subject *subject)
{
	u64 mib = known_of(subject)->needed_bytes / MIB + 1;
	struct hfk_text text;

	if (!known_of(subject)->needed_bytes)
		snprintf(text.s, sizeof(text.s), "as large as its working set");
	else if (mib > 4096)
		snprintf(text.s, sizeof(text.s), "%" PRIu64 "G", mib / 1024 + 1);
	else
		snprintf(text.s, sizeof(text.s), "%" PRIu64 "M", (mib + 3) / 4 * 4);
	return text;
}

static struct hfk_text limit_text(u64 bytes)
{
	return bytes == HFK_UNKNOWN ? (struct hfk_text){ "not set" } : hfk_format_size(bytes);
}

static void raise_limit(struct hfk_long_text *text, const struct hfk_subject *subject)
{
	const struct hfk_limit *limit = known_of(subject)->limit;
	u64 needed = known_of(subject)->needed_bytes;

	if (!limit) {
		hfk_append(text, "Raise the memory limit of the program's cgroup.");
		return;
	}
	hfk_append(text, "Raise the memory limit of the cgroup %s", limit->cgroup);
	if (has_folder(limit->cgroup) && hfk_lower_limit(limit) < needed) {
		hfk_append(text, ". Try `");
		if (limit->max < needed)
			write_to_cgroup(text, limit->cgroup, "memory.max", needed_size(subject).s);
		if (limit->max < needed && limit->high < needed)
			hfk_append(text, "; ");
		if (limit->high < needed)
			write_to_cgroup(text, limit->cgroup, "memory.high", needed_size(subject).s);
		hfk_append(text, "`, or give the container or the job that much");
	}
	hfk_append(text, ". Its memory.max is %s, and its memory.high is %s.",
		   limit_text(limit->max).s, limit_text(limit->high).s);
}

/* Only a cgroup that the recorder could read is known to have cgroup2's files. */
static void set_for_program(struct hfk_long_text *text, const struct hfk_subject *subject,
			    const char *file, const char *value)
{
	const char *cgroup = subject->group->sum.worst.owner->cgroup;
	struct hfk_cgroup_memory memory;

	if (!has_folder(cgroup) || !hfk_find_cgroup(subject->capture, cgroup, &memory) ||
	    !memory.bytes) {
		hfk_append(text, "run it in a cgroup whose %s is %s", file, value);
		return;
	}
	hfk_append(text, "`");
	write_to_cgroup(text, cgroup, file, value);
	hfk_append(text, "`");
}

static void forbid_swap(struct hfk_long_text *text, const struct hfk_subject *subject)
{
	set_for_program(text, subject, "memory.swap.max", "0");
}

static void protect(struct hfk_long_text *text, const struct hfk_subject *subject)
{
	set_for_program(text, subject, "memory.min", needed_size(subject).s);
}

static void if_it_fits(struct hfk_long_text *text, const struct hfk_subject *subject)
{
	if (!(known_of(subject)->conditions & HFK_IF(NO_LIMIT)))
		hfk_append(
			text,
			" Do so only if the job fits within its cgroup's memory limit, or it may be killed.");
}

static void name_pinning(struct hfk_long_text *text, const struct hfk_subject *subject)
{
	hfk_append(text, known_of(subject)->conditions & HFK_IF(TORCH) ? "pin_memory()" :
									 "cudaHostRegister()");
}

static void raise_ttm_limit(struct hfk_long_text *text, const struct hfk_subject *subject)
{
	u64 pages =
		strtoull(hfk_capture_fact(subject->capture, HFK_FACT_TTM_LIMIT) ?: "", NULL, 10);

	hfk_append(text, "raise ttm.pages_limit");
	if (pages)
		hfk_append(text, ": `echo %" PRIu64 " >/sys/module/ttm/parameters/pages_limit`",
			   pages + pages / 2);
}

static void cache_files(struct hfk_long_text *text, const struct hfk_subject *subject)
{
	const char *name = mapping_of(subject)->name;

	if (subject->group->has_many_mappings || name[0] != '/' || strstr(name, DELETED)) {
		hfk_append(text, "read it into the page cache");
		return;
	}
	hfk_append(text, "cache it with `cat ");
	quote(text, name, strlen(name));
	hfk_append(text, " >/dev/null`");
}

static struct hfk_file_system file_system_of(const struct hfk_subject *subject)
{
	struct hfk_file_system system;

	hfk_find_file_system(subject->capture, mapping_of(subject)->device, &system);
	return system;
}

static void name_file_system(struct hfk_long_text *text, const struct hfk_subject *subject)
{
	hfk_append(text, "a file system of the type %s", file_system_of(subject).type);
}

static void raise_read_ahead(struct hfk_long_text *text, const struct hfk_subject *subject)
{
	struct hfk_file_system system = file_system_of(subject);

	hfk_append(text, "`echo %d >/sys/class/bdi/%s/read_ahead_kb`. It is %" PRIu64,
		   HFK_LONG_READ_AHEAD_KB, system.bdi, system.read_ahead_kb);
}

static void name_holder(struct hfk_long_text *text, const struct hfk_subject *subject)
{
	const struct hfk_task *holder = subject->group->sum.worst.paging.culprit;

	hfk_append(text, "%s %u", holder->process_comm, holder->pid);
}

static void name_neighbour(struct hfk_long_text *text, const struct hfk_subject *subject)
{
	const struct hfk_task *neighbour = known_of(subject)->neighbour;

	hfk_append(text, "%s %u", neighbour->process_comm, neighbour->pid);
}

/* Returns the length of the word that @at begins with. */
static size_t fill_in(struct hfk_long_text *text, const char *at, const struct hfk_subject *subject)
{
	static const struct {
		const char *word;
		void (*append)(struct hfk_long_text *text, const struct hfk_subject *subject);
	} words[] = {
		{ "{buffer}", name_buffer },
		{ "{cache}", cache_files },
		{ "{file-system}", name_file_system },
		{ "{holder}", name_holder },
		{ "{if-it-fits}", if_it_fits },
		{ "{neighbour}", name_neighbour },
		{ "{no-swap}", forbid_swap },
		{ "{pin}", name_pinning },
		{ "{protect}", protect },
		{ "{raise-limit}", raise_limit },
		{ "{raise-read-ahead}", raise_read_ahead },
		{ "{raise-ttm-limit}", raise_ttm_limit },
	};
	size_t i, length;

	for (i = 0; i < ARRAY_SIZE(words); i++) {
		length = strlen(words[i].word);
		if (strncmp(at, words[i].word, length) != 0)
			continue;
		words[i].append(text, subject);
		return length;
	}
	length = 1 + strcspn(at + 1, "{");
	hfk_append(text, "%.*s", (int)length, at);
	return length;
}

struct hfk_long_text hfk_remedy_text(const struct hfk_remedy *remedy,
				     const struct hfk_subject *subject)
{
	const char *value =
		remedy->setting ? hfk_capture_fact(subject->capture, remedy->setting) : NULL;
	struct hfk_long_text text = { "" };
	const char *at = remedy->text;

	while (*at)
		at += fill_in(&text, at, subject);
	if (value)
		hfk_append(&text, " %s is %s.", remedy->setting, value);
	return text;
}

struct hfk_long_text hfk_copies_advice(const struct hfk_copies *copies)
{
	bool is_hip = hfk_is_of_runtime(copies->slowest.engine->call->text, HFK_RUNTIME_HIP);
	struct hfk_long_text text = { "" };

	if (copies->is_torch)
		hfk_append(
			&text,
			"Pass pin_memory=True to the DataLoader, or call pin_memory() once on a tensor that is copied again and again.");
	else
		hfk_append(
			&text,
			"Allocate the buffer that those calls copy with %s, or register it once with %s.",
			is_hip ? "hipHostMalloc" : "cudaHostAlloc",
			is_hip ? "hipHostRegister" : "cudaHostRegister");
	hfk_append(&text, " That time includes any wait for earlier work.");
	return text;
}
