// SPDX-License-Identifier: LGPL-2.1
/*
 * Reads the SQLite export of Nsight Systems. The file may come from anyone, so only plain tables
 * are read, and nothing that the file defines is run.
 */
#include "file/profiler/parsers.h"

#define SIGNATURE "SQLite format 3"

static bool is_database(const u8 *start, size_t length)
{
	return length >= sizeof(SIGNATURE) && !memcmp(start, SIGNATURE, sizeof(SIGNATURE));
}

#ifdef HFK_HAVE_SQLITE

#include <errno.h>
#include <limits.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/scratch.h"

#define MAX_VALUE (1 << 20)
#define MAX_STRINGS (1 << 20)
#define MAX_COLUMNS 10
/* A damaged table can lead in a circle. No row is smaller than this. */
#define LEAST_ROW_SIZE 4
#define ID_MASK 0xffffff
#define PID_SHIFT 24

struct reader {
	struct hfk_profiler_files *files;
	struct hfk_profiled_run *run;
	sqlite3 *database;
	u64 size;
	struct hfk_map strings; /* names, by the file's ids */
	struct hfk_long_text missing;
	sqlite3_stmt *rows;
	int places[MAX_COLUMNS]; /* of the table's columns in @rows, or -1 */
};

struct table {
	const char *name;
	int (*add)(struct reader *reader);
	bool is_expected; /* its absence is worth telling */
	unsigned int needs; /* how many columns, from the first, it must have */
	const char *columns[MAX_COLUMNS];
};

/* The first columns of a call, a range or a piece of work. */
enum {
	START,
	END,
	OWNER,
};

enum {
	CALL_NAME = OWNER + 1,
	CALL_CORRELATION
};

enum {
	RANGE_TYPE = OWNER + 1,
	RANGE_TEXT,
	RANGE_TEXT_ID
};

enum {
	CORRELATION = OWNER + 1,
	DEVICE,
	STREAM,
	BYTES,
	COPY_KIND,
	SOURCE_KIND,
	TARGET_KIND
};

static bool has(const struct reader *reader, int column)
{
	return reader->places[column] >= 0 &&
	       sqlite3_column_type(reader->rows, reader->places[column]) != SQLITE_NULL;
}

static u64 number_in(const struct reader *reader, int column, u64 otherwise)
{
	return has(reader, column) ?
		       (u64)sqlite3_column_int64(reader->rows, reader->places[column]) :
		       otherwise;
}

static u64 time_in(const struct reader *reader, int column)
{
	return hfk_span_time((s64)number_in(reader, column, 0));
}

static int name_in(const struct reader *reader, int column, u32 *name)
{
	const char *text = (const char *)sqlite3_column_text(reader->rows, reader->places[column]);

	return hfk_profiled_name(reader->files, text ?: "", strlen(text ?: ""), name);
}

static u32 string_in(const struct reader *reader, int column)
{
	const struct hfk_profiled_name *name =
		hfk_map_get(&reader->strings, number_in(reader, column, HFK_UNKNOWN));

	return name ? name->number : HFK_NO_NAME;
}

static int find_owner(const struct reader *reader, u32 *thread)
{
	u64 id = number_in(reader, OWNER, 0);

	return hfk_profiled_thread(reader->files, reader->run, id >> PID_SHIFT & ID_MASK,
				   id & ID_MASK, thread);
}

static int add_start(struct reader *reader)
{
	reader->run->base = min_u64(number_in(reader, 0, 0), HFK_MAX_PROFILED_TIME);
	return 0;
}

static int add_string(struct reader *reader)
{
	u32 name;

	if (reader->strings.count == MAX_STRINGS) {
		hfk_add_notice(reader->files,
			       "Past the limit of %s strings, operators have no name.",
			       hfk_format_count(MAX_STRINGS).s);
		return 0;
	}
	return name_in(reader, 1, &name) ?:
					   hfk_map_put(&reader->strings, number_in(reader, 0, 0),
						       reader->files->names[name]);
}

static int add_process(struct reader *reader)
{
	struct hfk_profiled_process *process =
		hfk_profiled_process(reader->files, reader->run, number_in(reader, 0, 0));

	return process ? name_in(reader, 1, &process->name) : -1;
}

static int add_call(struct reader *reader)
{
	struct hfk_span span = { .correlation = number_in(reader, CALL_CORRELATION, 0),
				 .call_begin = time_in(reader, START),
				 .call_end = time_in(reader, END),
				 .bytes = HFK_UNKNOWN,
				 .name = string_in(reader, CALL_NAME) };

	return find_owner(reader, &span.thread) ?: hfk_add_call(reader->files, span);
}

static int add_range(struct reader *reader)
{
	const u64 push_and_pop = 59, start_and_end = 60;
	struct hfk_profiled_range range = { time_in(reader, START), time_in(reader, END),
					    .name = string_in(reader, RANGE_TEXT_ID) };
	u64 type = number_in(reader, RANGE_TYPE, push_and_pop);

	if (!has(reader, END) || (type != push_and_pop && type != start_and_end))
		return 0;
	if (has(reader, RANGE_TEXT) && name_in(reader, RANGE_TEXT, &range.name))
		return -1;
	return find_owner(reader, &range.thread) ?: hfk_add_range(reader->files, range);
}

static int add_span(struct reader *reader, struct hfk_span span)
{
	span.correlation = number_in(reader, CORRELATION, 0);
	span.begin = time_in(reader, START);
	span.end = time_in(reader, END);
	span.stream = number_in(reader, STREAM, 0);
	span.bytes = number_in(reader, BYTES, HFK_UNKNOWN);
	return find_owner(reader, &span.thread) ?:
		       hfk_add_work(reader->files, span, number_in(reader, DEVICE, HFK_UNKNOWN));
}

static int add_work(struct reader *reader)
{
	return add_span(reader, (struct hfk_span){ 0 });
}

/* The numbers are those of ENUM_CUDA_MEMCPY_OPER and ENUM_CUDA_MEM_KIND. */
static int add_copy(struct reader *reader)
{
	static const u8 directions[] = {
		[1] = HFK_COPY_TO_DEVICE,      [2] = HFK_COPY_TO_HOST,
		[3] = HFK_COPY_TO_DEVICE,      [4] = HFK_COPY_TO_HOST,
		[5] = HFK_COPY_WITHIN_DEVICE,  [6] = HFK_COPY_WITHIN_DEVICE,
		[7] = HFK_COPY_WITHIN_DEVICE,  [8] = HFK_COPY_WITHIN_DEVICE,
		[10] = HFK_COPY_WITHIN_DEVICE, [11] = HFK_COPY_TO_DEVICE,
		[12] = HFK_COPY_TO_HOST,       [13] = HFK_COPY_WITHIN_DEVICE,
	};
	static const u8 memories[] = { HFK_MEMORY_PAGEABLE, HFK_MEMORY_PINNED };
	u64 kind = number_in(reader, COPY_KIND, 0), memory = HFK_UNKNOWN;
	u8 direction = kind < ARRAY_SIZE(directions) ? directions[kind] : HFK_COPY_UNKNOWN;

	if (direction == HFK_COPY_TO_DEVICE)
		memory = number_in(reader, SOURCE_KIND, HFK_UNKNOWN);
	else if (direction == HFK_COPY_TO_HOST)
		memory = number_in(reader, TARGET_KIND, HFK_UNKNOWN);
	return add_span(reader, (struct hfk_span){ .is_copy = true,
						   .direction = direction,
						   .memory = memory < ARRAY_SIZE(memories) ?
								     memories[memory] :
								     HFK_MEMORY_UNKNOWN });
}

#define ACTIVITY(kind) "CUPTI_ACTIVITY_KIND_" kind
#define WORK_COLUMNS "start", "end", "globalPid", "correlationId", "deviceId", "streamId"

/* The export leaves out a table that would be empty. */
static const struct table tables[] = {
	{ "TARGET_INFO_SESSION_START_TIME", add_start, true, 1, { "utcEpochNs" } },
	{ "StringIds", add_string, true, 2, { "id", "value" } },
	{ "PROCESSES", add_process, false, 2, { "pid", "name" } },
	{ ACTIVITY("RUNTIME"),
	  add_call,
	  true,
	  3,
	  { "start", "end", "globalTid", "nameId", "correlationId" } },
	{ ACTIVITY("KERNEL"), add_work, true, 2, { WORK_COLUMNS } },
	{ ACTIVITY("GRAPH_TRACE"), add_work, false, 2, { WORK_COLUMNS } },
	{ ACTIVITY("MEMSET"), add_work, false, 2, { WORK_COLUMNS } },
	{ ACTIVITY("MEMCPY"),
	  add_copy,
	  true,
	  2,
	  { WORK_COLUMNS, "bytes", "copyKind", "srcKind", "dstKind" } },
	{ "NVTX_EVENTS",
	  add_range,
	  false,
	  3,
	  { "start", "end", "globalTid", "eventType", "text", "textId" } },
};

/* 1 if it is there, and is a plain table. A view or a virtual table has no pages. */
static int find_table(const struct reader *reader, const char *pattern)
{
	sqlite3_stmt *query;
	int result = sqlite3_prepare_v2(
		reader->database,
		"SELECT 1 FROM sqlite_master WHERE type = 'table' AND rootpage > 0 AND name GLOB ?",
		-1, &query, NULL);

	result = result								 ?:
			 sqlite3_bind_text(query, 1, pattern, -1, SQLITE_STATIC) ?:
			 sqlite3_step(query);
	if (result != SQLITE_ROW && result != SQLITE_DONE)
		hfk_fail("%s cannot be read as a database: %s; export it again",
			 reader->run->shown->name,
			 hfk_printable(sqlite3_errmsg(reader->database)).s);
	sqlite3_finalize(query);
	return result == SQLITE_ROW ? 1 : result == SQLITE_DONE ? 0 : -1;
}

static void note_missing(struct reader *reader, const char *table, const char *column)
{
	hfk_append(&reader->missing, "%s%s%s%s", reader->missing.s[0] ? ", " : "", table,
		   column ? "." : "", column ?: "");
}

/* False if it lacks a column that it needs. */
static bool find_columns(struct reader *reader, const struct table *table)
{
	bool is_usable = true;
	unsigned int i;

	for (i = 0; i < MAX_COLUMNS; i++) {
		int place = table->columns[i] ? sqlite3_column_count(reader->rows) - 1 : -1;

		while (place >= 0 &&
		       sqlite3_stricmp(sqlite3_column_name(reader->rows, place), table->columns[i]))
			place--;
		reader->places[i] = place;
		if (place >= 0 || !table->columns[i])
			continue;
		note_missing(reader, table->name, table->columns[i]);
		is_usable &= i >= table->needs;
	}
	return is_usable;
}

static int read_rows(struct reader *reader, const struct table *table)
{
	u64 left = reader->size / LEAST_ROW_SIZE;
	int status = SQLITE_ERROR;
	char query[128];

	snprintf(query, sizeof(query), "SELECT * FROM %s", table->name);
	if (!sqlite3_prepare_v2(reader->database, query, -1, &reader->rows, NULL) &&
	    !find_columns(reader, table))
		return 0;
	while (reader->rows && left-- && (status = sqlite3_step(reader->rows)) == SQLITE_ROW) {
		reader->files->entries++;
		if (table->add(reader))
			return -1;
	}
	if (status == SQLITE_DONE)
		return 0;
	reader->files->is_cut = true;
	hfk_add_notice(reader->files, "%.100s is cut off or damaged, so rows of %s are missing.",
		       reader->run->shown->name, table->name);
	return 0;
}

static int read_tables(struct reader *reader)
{
	const char *name = reader->run->shown->name;
	const struct table *table;
	int result;

	for (table = tables; table < tables + ARRAY_SIZE(tables); table++) {
		result = find_table(reader, table->name);
		if (!result && table->is_expected)
			note_missing(reader, table->name, NULL);
		result = result > 0 ? read_rows(reader, table) : result;
		sqlite3_finalize(reader->rows);
		reader->rows = NULL;
		if (result)
			return -1;
	}
	if (reader->missing.s[0])
		hfk_add_notice(reader->files, "%.60s lacks %.240s.", name, reader->missing.s);
	if (reader->run->end)
		return 0;
	if (find_table(reader, "rocpd_*") > 0)
		return hfk_fail(
			"%s is rocprofv3's database; convert it with 'rocpd convert --output-format csv -i FILE'",
			name);
	return hfk_fail(
		"%s is a database with no readable CUDA call, kernel or NVTX range of Nsight Systems; profile with 'nsys profile --trace cuda,nvtx --export sqlite'",
		name);
}

/* Being immutable, it takes no lock, and no journal beside it is applied. */
static int read_database(struct reader *reader, const char *path)
{
	struct hfk_long_text uri = { "file:" };
	int result;

	for (; *path; path++)
		hfk_append(&uri, strchr("%?#", *path) ? "%%%02x" : "%c", *path);
	hfk_append(&uri, "?immutable=1");
	result =
		sqlite3_open_v2(uri.s, &reader->database,
				SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
	result =
		result ?: sqlite3_db_config(reader->database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	result = result ?:
			  sqlite3_db_config(reader->database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0,
					    NULL);
	result = result ?:
			  sqlite3_db_config(reader->database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0,
					    NULL);
	/* This lets a file be read that is shorter than its header says. Nothing can be written. */
	result = result ?:
			  sqlite3_db_config(reader->database, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1,
					    NULL);
	result = result ?: sqlite3_drop_modules(reader->database, NULL);
	if (result) {
		result = hfk_fail("cannot open %s as a database: %s; export it again",
				  reader->run->shown->name, sqlite3_errstr(result));
	} else {
		sqlite3_limit(reader->database, SQLITE_LIMIT_LENGTH, MAX_VALUE);
		result = read_tables(reader);
	}
	sqlite3_close(reader->database);
	hfk_map_clear(&reader->strings, NULL);
	return result;
}

/* SQLite reads only a file with a name, and not a pipe or a compressed one. */
static int read_copy(struct reader *reader, struct hfk_stream *stream)
{
	char path[PATH_MAX];
	int fd = hfk_scratch_open(path, sizeof(path)), result = 1;
	FILE *copy = fd < 0 ? NULL : fdopen(fd, "w");

	if (copy) {
		result = hfk_stream_drain(stream, copy) ?: ferror(copy) || fflush(copy);
		reader->size = stream->total;
	}
	if (result > 0)
		result = hfk_fail(
			"cannot keep a copy of %s in %s: %s; set TMPDIR to a folder with room",
			stream->name, hfk_printable(hfk_scratch_folder()).s, strerror(errno));
	result = result ?: read_database(reader, path);
	if (fd < 0)
		return result;
	unlink(path);
	if (copy)
		fclose(copy);
	else
		close(fd);
	return result;
}

static int read_nsight(struct hfk_profiler_files *files, struct hfk_stream *stream, int fd,
		       off_t start)
{
	struct reader reader = { .files = files };
	struct stat status;
	char path[32];

	reader.run = hfk_run_new(files, HFK_PROFILER_NSIGHT, stream->name);
	if (!reader.run)
		return -1;
	if (stream->source || start || fstat(fd, &status) || !status.st_nlink)
		return read_copy(&reader, stream);
	reader.size = status.st_size;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return read_database(&reader, path);
}

#else

static int read_nsight(struct hfk_profiler_files *files, struct hfk_stream *stream, int fd,
		       off_t start)
{
	(void)files;
	(void)fd;
	(void)start;
	return hfk_refuse_without(stream, "libsqlite3");
}

#endif

const struct hfk_profiler_parser hfk_nsight_parser = { is_database, read_nsight };
