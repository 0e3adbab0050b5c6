// SPDX-License-Identifier: LGPL-2.1
/*
 * Reads rocprofv3's CSV. It writes a file for each kind of row, and columns come and go between
 * releases. A header may stand on any line, so that files may be joined with cat.
 */
#include <stdlib.h>
#include <strings.h>

#include "file/profiler/parsers.h"

/* The last two are of the files that hold no times, which a wildcard gives with the others. */
static const char *const telling_columns[] = { "Start_Timestamp", "Correlation_Id", "Node_Id",
					       "TotalDurationNs" };

static bool is_table(const u8 *start, size_t length)
{
	size_t at = hfk_blank_length(start, length), i;
	char header[512];

	snprintf(header, sizeof(header), "%.*s", (int)(length - at), start + at);
	header[strcspn(header, "\r\n")] = '\0';
	for (i = 0; i < ARRAY_SIZE(telling_columns); i++)
		if (strcasestr(header, telling_columns[i]))
			return true;
	return false;
}

#ifdef HFK_HAVE_CSV

#include <csv.h>

#define MAX_ROW (1 << 20)
#define MAX_FIELDS 64
#define BLOCK (64 << 10)

enum column {
	BEGIN,
	END,
	CORRELATION,
	DOMAIN,
	FUNCTION,
	PID,
	TID,
	KERNEL,
	AGENT,
	QUEUE,
	STREAM,
	DIRECTION,
	SOURCE,
	TARGET,
	BYTES,
	COUNTER,
	KIND,
	COLUMNS
};

static const char *const column_names[COLUMNS] = {
	[BEGIN] = "Start_Timestamp",
	[END] = "End_Timestamp",
	[CORRELATION] = "Correlation_Id",
	[DOMAIN] = "Domain",
	[FUNCTION] = "Function",
	[PID] = "Process_Id",
	[TID] = "Thread_Id",
	[KERNEL] = "Kernel_Name",
	[AGENT] = "Agent_Id",
	[QUEUE] = "Queue_Id",
	[STREAM] = "Stream_Id",
	[DIRECTION] = "Direction",
	[SOURCE] = "Source_Agent_Id",
	[TARGET] = "Destination_Agent_Id",
	[BYTES] = "Bytes",
	[COUNTER] = "Counter_Name",
	[KIND] = "Kind",
};

struct reader {
	struct hfk_profiler_files *files;
	struct hfk_profiled_run *run;
	const char *name;
	int places[COLUMNS]; /* each plus 1, or 0 */
	size_t header_width;
	int (*add)(struct reader *reader, u64 begin, u64 end); /* NULL for rows of no use */
	char fields[MAX_FIELDS][HFK_MAX_PROFILED_NAME + 1];
	size_t width;
	u64 rows;
	u64 unreadable;
	u64 first_unreadable;
	bool has_failed;
	bool is_unended; /* no newline ends the present row */
};

static const char *text_in(const struct reader *reader, enum column column)
{
	return reader->places[column] ? reader->fields[reader->places[column] - 1] : "";
}

/* Later releases write an agent as "Agent 2". */
static u64 number_in(const struct reader *reader, enum column column, u64 otherwise)
{
	const char *text = text_in(reader, column);
	char *end;
	u64 number;

	text += strcspn(text, "0123456789");
	number = strtoull(text, &end, 10);
	return *text && !*end ? number : otherwise;
}

static int find_thread(const struct reader *reader, u32 *thread)
{
	return hfk_profiled_thread(reader->files, reader->run, number_in(reader, PID, 0),
				   number_in(reader, TID, 0), thread);
}

static int add_call(struct reader *reader, u64 begin, u64 end)
{
	const char *domain = text_in(reader, DOMAIN), *function = text_in(reader, FUNCTION);
	struct hfk_span span = { .correlation = number_in(reader, CORRELATION, 0),
				 .call_begin = begin,
				 .call_end = end,
				 .bytes = HFK_UNKNOWN };
	bool is_range = hfk_begins_with(domain, "MARKER_CORE");

	if (!is_range && !hfk_begins_with(function, "hip"))
		return 0;
	if (find_thread(reader, &span.thread) ||
	    hfk_profiled_name(reader->files, function, strlen(function), &span.name))
		return -1;
	if (is_range)
		return hfk_add_range(reader->files, (struct hfk_profiled_range){
							    begin, end, span.thread, span.name });
	return hfk_add_call(reader->files, span);
}

static int add_work(struct reader *reader, u64 begin, u64 end)
{
	const char *direction = text_in(reader, DIRECTION);
	struct hfk_span span = { .correlation = number_in(reader, CORRELATION, 0),
				 .begin = begin,
				 .end = end,
				 .bytes = number_in(reader, BYTES, HFK_UNKNOWN),
				 .stream = number_in(reader, STREAM, number_in(reader, QUEUE, 0)),
				 .is_copy = !!reader->places[DIRECTION] };
	enum column agent = span.is_copy ? TARGET : AGENT;

	if (strstr(direction, "HOST_TO_DEVICE")) {
		span.direction = HFK_COPY_TO_DEVICE;
	} else if (strstr(direction, "DEVICE_TO_DEVICE")) {
		span.direction = HFK_COPY_WITHIN_DEVICE;
	} else if (strstr(direction, "DEVICE_TO_HOST")) {
		span.direction = HFK_COPY_TO_HOST;
		agent = SOURCE;
	}
	return find_thread(reader, &span.thread) ?:
		       hfk_add_work(reader->files, span, number_in(reader, agent, HFK_UNKNOWN));
}

static void expect(const struct reader *reader, enum column first, enum column last)
{
	for (; first <= last; first++)
		if (!reader->places[first])
			hfk_add_notice(reader->files, "%.100s lacks the column %s.", reader->name,
				       column_names[first]);
}

static void read_header(struct reader *reader)
{
	const int *places = reader->places;
	size_t column, i;

	memset(reader->places, 0, sizeof(reader->places));
	reader->header_width = reader->width;
	for (column = 0; column < COLUMNS; column++)
		for (i = 0; i < reader->width; i++)
			if (!strcasecmp(reader->fields[i], column_names[column]))
				reader->places[column] = (int)i + 1;
	if (places[FUNCTION])
		reader->add = add_call;
	else if (places[DIRECTION] || (places[KERNEL] && !places[COUNTER]))
		reader->add = add_work;
	else
		reader->add = NULL;
	if (reader->add)
		expect(reader, BEGIN, places[FUNCTION] ? TID : CORRELATION);
	if (!places[BEGIN] || !places[END])
		reader->add = NULL;
}

static bool is_header(const struct reader *reader)
{
	size_t column, i;

	for (i = 0; i < reader->width; i++)
		for (column = 0; column < ARRAY_SIZE(telling_columns); column++)
			if (!strcasecmp(reader->fields[i], telling_columns[column]))
				return true;
	return false;
}

static void on_field(void *text, size_t length, void *owner)
{
	struct reader *reader = owner;

	if (reader->width < MAX_FIELDS)
		snprintf(reader->fields[reader->width++], sizeof(reader->fields[0]), "%.*s",
			 (int)length, length ? (const char *)text : "");
}

/* A spreadsheet's row of totals has none. */
static bool has_known_kind(const struct reader *reader)
{
	const char *kind = text_in(reader, KIND);

	return !reader->places[KIND] || strstr(kind, "KERNEL_DISPATCH") ||
	       strstr(kind, "MEMORY_COPY");
}

static void read_row(struct reader *reader)
{
	bool is_whole = reader->width >= reader->header_width && has_known_kind(reader);
	u64 begin = is_whole ? number_in(reader, BEGIN, 0) : 0;
	u64 end = is_whole ? number_in(reader, END, 0) : 0;

	if (begin && end >= begin && end <= HFK_MAX_PROFILED_TIME) {
		reader->files->entries++;
		reader->has_failed = reader->add(reader, begin, end);
	} else if (reader->is_unended) {
		reader->files->is_cut = true;
	} else if (!reader->unreadable++) {
		reader->first_unreadable = reader->rows;
	}
}

static bool is_blank(const struct reader *reader)
{
	size_t i = 0;

	while (i < reader->width && (!reader->fields[i][0] || reader->fields[i][0] == '\x1a'))
		i++;
	return i == reader->width;
}

static void on_row(int ending, void *owner)
{
	struct reader *reader = owner;

	reader->rows++;
	reader->is_unended = ending < 0;
	if (is_header(reader))
		read_header(reader);
	else if (reader->add && !reader->has_failed && !is_blank(reader))
		read_row(reader);
	reader->width = 0;
}

/* A spreadsheet may have saved it with another. */
static u8 delimiter_of(const u8 *bytes, size_t length)
{
	while (length && !strchr(",;\t", *bytes)) {
		bytes++;
		length--;
	}
	return length ? *bytes : ',';
}

static int is_space(u8 byte)
{
	return byte == ' ';
}

static int parse(struct reader *reader, struct csv_parser *parser, struct hfk_stream *stream)
{
	u64 row_length = 0, rows = 0;
	const u8 *bytes;
	ssize_t length = hfk_stream_peek(stream, BLOCK, &bytes);

	if (length < 0)
		return -1;
	csv_set_delim(parser, delimiter_of(bytes, length));
	csv_set_space_func(parser, is_space);
	csv_set_blk_size(parser, BLOCK);
	hfk_stream_skip(stream, hfk_blank_length(bytes, length));
	while (!reader->has_failed && (length = hfk_stream_peek(stream, BLOCK, &bytes)) > 0) {
		if (csv_parse(parser, bytes, length, on_field, on_row, reader) != (size_t)length)
			return hfk_out_of_memory();
		hfk_stream_skip(stream, length);
		row_length = reader->rows == rows ? row_length + length : 0;
		rows = reader->rows;
		if (row_length > MAX_ROW)
			return hfk_fail("row %s of %s is over %s, hfk's limit; check its quotes",
					hfk_format_count(rows + 1).s, stream->name,
					hfk_format_size(MAX_ROW).s);
		hfk_stream_tell_progress(stream, reader->files->entries);
	}
	csv_fini(parser, on_field, on_row, reader);
	reader->files->is_cut |= stream->is_cut;
	return length < 0 || reader->has_failed ? -1 : 0;
}

/* "out/238_hip_api_trace.csv" and "out/238_kernel_trace.csv" are of the process 238. */
static struct hfk_profiled_run *run_of(struct hfk_profiler_files *files, const char *name)
{
	static const char *const endings[] = { "hip_api_trace", "kernel_trace", "memory_copy_trace",
					       "marker_api_trace" };
	const char *file = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
	struct hfk_long_text prefix = { "" };
	struct hfk_profiled_run *run;
	size_t i;
	u64 group;

	for (i = 0; i < ARRAY_SIZE(endings) && !prefix.s[0]; i++)
		if (strstr(file, endings[i]))
			hfk_append(&prefix, "%.*s*", (int)(strstr(file, endings[i]) - name), name);
	group = hfk_hash_string(1, prefix.s) | 1;
	for (run = files->runs; run < files->runs + files->totals.run_count; run++) {
		if (run->group != group)
			continue;
		snprintf(run->shown->name, sizeof(run->shown->name), "%s",
			 prefix.s[0] ? prefix.s : name);
		return run;
	}
	run = hfk_run_new(files, HFK_PROFILER_ROCPROF, name);
	if (run) {
		run->group = group;
		run->pid_in_name = strtoul(file, NULL, 10);
	}
	return run;
}

static int read_rocprof(struct hfk_profiler_files *files, struct hfk_stream *stream, int fd,
			off_t start)
{
	struct reader reader = { .files = files, .name = stream->name };
	struct csv_parser parser;
	int result;

	(void)fd;
	(void)start;
	reader.run = run_of(files, stream->name);
	if (!reader.run || csv_init(&parser, 0))
		return -1;
	result = parse(&reader, &parser, stream);
	csv_free(&parser);
	files->unreadable += reader.unreadable;
	if (reader.unreadable)
		hfk_add_notice(
			files,
			"%.100s has %s row%s with too few fields, an unknown kind or no whole times, first row %s. A spreadsheet rounds such long numbers.",
			stream->name, hfk_format_count(reader.unreadable).s,
			hfk_plural(reader.unreadable), hfk_format_count(reader.first_unreadable).s);
	return result;
}

#else

static int read_rocprof(struct hfk_profiler_files *files, struct hfk_stream *stream, int fd,
			off_t start)
{
	(void)files;
	(void)fd;
	(void)start;
	return hfk_refuse_without(stream, "libcsv");
}

#endif

const struct hfk_profiler_parser hfk_rocprof_parser = { is_table, read_rocprof };
