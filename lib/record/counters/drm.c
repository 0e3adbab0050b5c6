// SPDX-License-Identifier: LGPL-2.1
/* Each DRM client's use of engines and memory, from the fdinfo of whoever holds its file. */
#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/map.h"
#include "base/text.h"
#include "record/counters/source.h"
#include "record/host.h"

/* The search through every process's files may take one part in this many of a CPU's time. */
#define SEARCH_SHARE 50

struct holder {
	int pid;
	int fd;
};

struct clients {
	struct holder *holders;
	size_t count;
	size_t capacity;
	u64 next_search;
};

/* By the beginnings of their keys, after "drm-" or "amd-". */
static const struct hfk_counter_field fields[] = {
	{ .key = "engine-capacity-", .kind = HFK_READS_LEVEL },
	{ .key = "engine-", .kind = HFK_READS_LAGGING_TOTAL, .unit = HFK_UNIT_NS },
	{ .key = "cycles-", .kind = HFK_READS_LAGGING_TOTAL },
	{ .key = "total-cycles-", .kind = HFK_READS_LAGGING_TOTAL },
	{ .key = "resident-", .kind = HFK_READS_LEVEL, .unit = HFK_UNIT_BYTES },
	{ .key = "evicted-", .kind = HFK_READS_LEVEL, .unit = HFK_UNIT_BYTES },
	{ .key = "requested-", .kind = HFK_READS_LEVEL, .unit = HFK_UNIT_BYTES },
	{ .key = "memory-", .kind = HFK_READS_LEVEL, .unit = HFK_UNIT_BYTES },
};

/* Judges by the link's text, since following the link could hang on a dead server. */
static bool is_drm_file(int folder, const char *name)
{
	char target[16] = "";

	return readlinkat(folder, name, target, sizeof(target) - 1) > 0 &&
	       (!strncmp(target, "/dev/dri/", strlen("/dev/dri/")) ||
		!strncmp(target, "/dev/accel/", strlen("/dev/accel/")));
}

static void search_process(struct clients *clients, const char *root, int pid)
{
	DIR *files = opendir(hfk_path_text("%s/proc/%d/fd", root, pid).s);
	const struct dirent *entry;

	if (!files)
		return;
	while ((entry = readdir(files)))
		if (is_drm_file(dirfd(files), entry->d_name) &&
		    !hfk_grow(&clients->holders, &clients->capacity, clients->count,
			      sizeof(*clients->holders)))
			clients->holders[clients->count++] =
				(struct holder){ pid, (int)strtol(entry->d_name, NULL, 10) };
	closedir(files);
}

static int compare_holders(const void *first, const void *second)
{
	const struct holder *a = first, *b = second;

	return descending(b->pid, a->pid) ?: descending(b->fd, a->fd);
}

static void search(struct clients *clients, const char *root)
{
	u64 spent = hfk_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	DIR *proc = opendir(hfk_path_text("%s/proc", root).s);
	const struct dirent *entry;
	u64 pid;

	if (!proc)
		return;
	clients->count = 0;
	while ((entry = readdir(proc)))
		if (hfk_parse_count(entry->d_name, &pid))
			search_process(clients, root, (int)pid);
	closedir(proc);
	/* Sorted, so that a shared client is always named after the same holder. */
	if (clients->count)
		qsort(clients->holders, clients->count, sizeof(*clients->holders), compare_holders);
	spent = hfk_clock_ns(CLOCK_THREAD_CPUTIME_ID) - spent;
	clients->next_search = hfk_clock_ns(CLOCK_MONOTONIC) + SEARCH_SHARE * spent;
}

/* @key has its colon. Empty if there is no such line. */
static void copy_value(const char *text, const char *key, char *value, size_t size)
{
	const char *at = strstr(text, key);

	at = at ? at + strlen(key) : "";
	at += strspn(at, " \t");
	snprintf(value, size, "%.*s", (int)strcspn(at, "\n"), at);
}

static void add_line(struct hfk_round *round, char *line, const char *of)
{
	char *colon = strchr(line, ':');
	struct hfk_counter_field field;
	const char *unit;
	u64 value;
	size_t i;

	unit = colon ? hfk_parse_count(colon + 1, &value) : NULL;
	if (!unit || (!hfk_begins_with(line, "drm-") && !hfk_begins_with(line, "amd-")))
		return;
	*colon = '\0';
	line += strlen("drm-");
	for (i = 0; i < ARRAY_SIZE(fields); i++) {
		if (strncmp(line, fields[i].key, strlen(fields[i].key)) != 0)
			continue;
		field = fields[i];
		field.name = line;
		field.factor = strstr(unit, "KiB") ? 1 << 10 : strstr(unit, "MiB") ? 1 << 20 : 1;
		hfk_round_add(round, &field, of, value);
		return;
	}
}

static void add_client(struct hfk_round *round, const struct holder *holder, struct hfk_map *seen)
{
	struct hfk_path_text process = hfk_path_text("%s/proc/%d", round->root, holder->pid);
	char text[4096], driver[32], device[32], id[24], comm[HFK_COMM_SIZE + 1] = "", of[160];
	char *line, *rest = text;
	u64 key;

	if (!hfk_read_text(hfk_path_text("%s/fdinfo/%d", process.s, holder->fd).s, text,
			   sizeof(text)))
		return;
	copy_value(text, "\ndrm-driver:", driver, sizeof(driver));
	copy_value(text, "\ndrm-pdev:", device, sizeof(device));
	copy_value(text, "\ndrm-client-id:", id, sizeof(id));
	/* Without its id, a client that is held twice would count twice. */
	key = hfk_hash_string(hfk_hash_string(0, device), id);
	if (!*id || hfk_map_get(seen, key) || hfk_map_put(seen, key, round))
		return;
	hfk_read_text(hfk_path_text("%s/comm", process.s).s, comm, sizeof(comm));
	snprintf(of, sizeof(of), "%s %d, client %s of %s%s%s", comm, holder->pid, id, driver,
		 *device ? " " : "", device);
	while ((line = strsep(&rest, "\n")))
		add_line(round, line, of);
}

static int open_drm(void *state, const struct hfk_counted_host *host, const char *argument)
{
	glob_t found;

	(void)state;
	(void)argument;
	if (glob(hfk_path_text("%s/sys/class/{drm/card*,drm/renderD*,accel/*}", host->root).s,
		 GLOB_BRACE, NULL, &found))
		return hfk_fail("there is no DRM device");
	globfree(&found);
	return 0;
}

static void read_drm(void *state, struct hfk_round *round)
{
	struct clients *clients = state;
	struct hfk_map seen = { 0 };
	size_t i;

	if (hfk_clock_ns(CLOCK_MONOTONIC) >= clients->next_search)
		search(clients, round->root);
	for (i = 0; i < clients->count; i++)
		add_client(round, &clients->holders[i], &seen);
	hfk_map_clear(&seen, NULL);
}

static void close_drm(void *state)
{
	free(((struct clients *)state)->holders);
}

const struct hfk_counter_source hfk_drm_counters = {
	.name = "drm",
	.state_size = sizeof(struct clients),
	.open = open_drm,
	.read = read_drm,
	.close = close_drm,
};
