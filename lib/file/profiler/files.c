// SPDX-License-Identifier: LGPL-2.1
/* Keeps what the parsers find, and the totals that need no order. */
#include <stdarg.h>
#include <stdlib.h>

#include "file/profiler/files.h"

#define MAX_THREADS 65536
#define MAX_NAME_BYTES (32 << 20)
#define LEAST_TIMED_COPY (1 << 20)
/* A call that is no job, such as cudaMalloc, is worth naming as a range if it takes this long. */
#define LEAST_NAMED_CALL_NS (200 * NS_PER_US)

/* A call comes before its work, since its begin is 0. */
static int compare_correlations(const void *first, const void *second)
{
	const struct hfk_span *a = first, *b = second;
	int order = descending(b->order, a->order) ?: descending(b->correlation, a->correlation);

	order = order ?: descending(b->begin, a->begin);
	return order ?: descending(b->call_begin, a->call_begin);
}

struct hfk_profiler_files *hfk_profiler_files_new(void)
{
	struct hfk_profiler_files *files = hfk_zalloc(sizeof(*files));
	u32 none;

	if (!files)
		return NULL;
	files->spans = (struct hfk_sorter){ .size = sizeof(struct hfk_span),
					    .compare = compare_correlations };
	files->unplaced_ranges.size = sizeof(struct hfk_profiled_range);
	if (!hfk_profiled_name(files, "(unnamed)", strlen("(unnamed)"), &none))
		return files;
	hfk_profiler_files_free(files);
	return NULL;
}

void hfk_profiler_files_free(struct hfk_profiler_files *files)
{
	if (!files)
		return;
	while (files->thread_count)
		hfk_put(files->threads[--files->thread_count].task);
	while (files->name_count--) {
		hfk_put(files->names[files->name_count]->call);
		free(files->names[files->name_count]);
	}
	free(files->threads);
	free(files->names);
	hfk_map_clear(&files->devices, NULL);
	hfk_map_clear(&files->processes, free);
	hfk_map_clear(&files->thread_numbers, free);
	hfk_map_clear(&files->names_by_text, NULL);
	hfk_sorter_clear(&files->spans);
	hfk_sorter_clear(&files->unplaced_ranges);
	hfk_sorter_clear(&files->marks);
	hfk_sorter_clear(&files->ranges);
	free(files);
}

void hfk_add_notice(struct hfk_profiler_files *files, const char *format, ...)
{
	va_list arguments;
	size_t i = 0;

	if (files->notice_count == HFK_MAX_PROFILER_NOTICES)
		return;
	va_start(arguments, format);
	vsnprintf(files->notices[files->notice_count], sizeof(files->notices[0]), format,
		  arguments);
	va_end(arguments);
	while (strcmp(files->notices[i], files->notices[files->notice_count]) != 0)
		i++;
	files->notice_count += i == files->notice_count;
}

static int refuse_more(const struct hfk_profiled_run *run, u64 limit, const char *things)
{
	return hfk_fail("%s takes the profilers' files past hfk's limit of %s %s; give fewer files",
			run->shown->name, hfk_format_count(limit).s, things);
}

struct hfk_profiled_run *hfk_run_new(struct hfk_profiler_files *files, enum hfk_profiler profiler,
				     const char *name)
{
	struct hfk_profiled_run *run = &files->runs[files->totals.run_count];

	if (files->totals.run_count == HFK_MAX_PROFILER_FILES) {
		hfk_fail("%s is past hfk's limit of %d profilers' files; give fewer", name,
			 HFK_MAX_PROFILER_FILES);
		return NULL;
	}
	*run = (struct hfk_profiled_run){ .shown = &files->totals.runs[files->totals.run_count++],
					  .begin = UINT64_MAX,
					  .base = HFK_UNKNOWN };
	*run->shown = (struct hfk_profiler_run){ .profiler = profiler, .rank = HFK_UNKNOWN };
	snprintf(run->shown->name, sizeof(run->shown->name), "%s", name);
	return run;
}

static u64 key_in(const struct hfk_profiler_files *files, const struct hfk_profiled_run *run,
		  u32 id)
{
	return (u64)(run - files->runs) << 32 | id;
}

struct hfk_profiled_process *hfk_profiled_process(struct hfk_profiler_files *files,
						  struct hfk_profiled_run *run, u32 pid)
{
	struct hfk_profiled_process *process;

	if (files->processes.count > MAX_THREADS) {
		refuse_more(run, MAX_THREADS, "processes");
		return NULL;
	}
	process = hfk_map_get_or_add(&files->processes, key_in(files, run, pid), sizeof(*process));
	if (process) {
		process->run = run;
		process->pid = pid;
	}
	return process;
}

int hfk_profiled_thread(struct hfk_profiler_files *files, struct hfk_profiled_run *run, u32 pid,
			u32 tid, u32 *number)
{
	u32 *known;

	tid = tid ?: pid;
	known = hfk_map_get_or_add(&files->thread_numbers, key_in(files, run, tid), sizeof(*known));
	if (!known)
		return -1;
	if (!*known) {
		if (files->thread_count == MAX_THREADS)
			return refuse_more(run, MAX_THREADS, "threads");
		if (hfk_grow(&files->threads, &files->thread_capacity, files->thread_count,
			     sizeof(*files->threads)))
			return -1;
		files->threads[files->thread_count++] =
			(struct hfk_profiled_thread){ .run = run, .tid = tid };
		*known = files->thread_count;
	}
	*number = *known - 1;
	files->threads[*number].pid = files->threads[*number].pid ?: pid;
	run->pid = run->pid ?: pid;
	return 0;
}

/* Under emit_nvtx, PyTorch follows an operator's name with numbers that are new for each call. */
static void drop_counters(char *text)
{
	char *comma = strchr(text, ',');

	if (comma && (hfk_begins_with(comma, ", seq = ") || hfk_begins_with(comma, ", op_id = ")))
		*comma = '\0';
}

int hfk_profiled_name(struct hfk_profiler_files *files, const char *text, size_t length,
		      u32 *number)
{
	char kept[HFK_MAX_PROFILED_NAME + 1];
	struct hfk_profiled_name *name;
	size_t size;
	u64 key;

	*(char *)mempcpy(kept, text, min_u64(length, HFK_MAX_PROFILED_NAME)) = '\0';
	drop_counters(kept);
	key = hfk_hash_string(0, kept);
	name = hfk_map_get(&files->names_by_text, key);
	*number = name ? name->number : HFK_NO_NAME;
	if (name || !*kept)
		return 0;
	if (files->name_bytes > MAX_NAME_BYTES) {
		hfk_add_notice(files, "Past the limit of %s of names, operators have none.",
			       hfk_format_size(MAX_NAME_BYTES).s);
		return 0;
	}
	size = sizeof(*name) + strlen(kept) + 1;
	if (hfk_grow(&files->names, &files->name_capacity, files->name_count, sizeof(void *)))
		return -1;
	name = hfk_zalloc(size);
	if (!name)
		return -1;
	memcpy(name->text, kept, size - sizeof(*name));
	*number = name->number = files->name_count;
	files->names[files->name_count++] = name;
	/* With its places in the tables. */
	files->name_bytes += size + 64;
	return hfk_map_put(&files->names_by_text, key, name);
}

/* By the words that the runtimes share, so that each version and variant of a function is known. */
static u8 kind_of_call(const char *name)
{
	static const struct {
		const char *words[2];
		u8 kind;
	} kinds[] = {
		{ { "Graph", "Node" }, HFK_CALL_OTHER },
		{ { "Memcpy", "Async" }, HFK_CALL_ASYNC_COPY },
		{ { "Memcpy", "" }, HFK_CALL_COPY },
		{ { "DeviceSynchronize", "" }, HFK_CALL_SYNCHRONISE_ALL },
		{ { "CtxSynchronize", "" }, HFK_CALL_SYNCHRONISE_ALL },
		{ { "Synchronize", "" }, HFK_CALL_SYNCHRONISE },
		{ { "HostRegister", "" }, HFK_CALL_REGISTER },
		{ { "Host", "lloc" }, HFK_CALL_ALLOCATE },
		{ { "MemPrefetch", "" }, HFK_CALL_PREFETCH },
		{ { "Launch", "" }, HFK_CALL_LAUNCH },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(kinds); i++)
		if (strstr(name, kinds[i].words[0]) && strstr(name, kinds[i].words[1]))
			return kinds[i].kind;
	return HFK_CALL_OTHER;
}

static int describe_call(struct hfk_profiler_totals *totals, struct hfk_profiled_name *name)
{
	struct hfk_long_text text = { "" };

	hfk_append(&text, "%s %s",
		   hfk_begins_with(name->text, "cu")  ? HFK_RUNTIME_CUDA :
		   hfk_begins_with(name->text, "hip") ? HFK_RUNTIME_HIP :
							HFK_RUNTIME_CHOSEN,
		   name->text);
	name->call = hfk_note_new(text.s, sizeof(text.s));
	name->call_kind = kind_of_call(name->text);
	if (totals->function_count < HFK_MAX_PROFILED_FUNCTIONS) {
		name->totals = &totals->functions[totals->function_count++];
		snprintf(name->totals->name, sizeof(name->totals->name), "%s", name->text);
	}
	return name->call ? 0 : -1;
}

static void note_times(struct hfk_profiler_files *files, u32 thread, u64 begin, u64 *end)
{
	struct hfk_profiled_run *run = files->threads[thread].run;

	*end = max_u64(*end, begin);
	run->begin = min_u64(run->begin, begin);
	run->end = max_u64(run->end, *end);
}

/* Only Nsight Systems has several processes' correlations in one file. */
static int add_span(struct hfk_profiler_files *files, struct hfk_span *span)
{
	const struct hfk_profiled_thread *thread = &files->threads[span->thread];

	span->order = key_in(files, thread->run,
			     thread->run->shown->profiler == HFK_PROFILER_NSIGHT ? thread->pid : 0);
	return hfk_sorter_add(&files->spans, span);
}

int hfk_add_call(struct hfk_profiler_files *files, struct hfk_span span)
{
	struct hfk_profiled_thread *thread = &files->threads[span.thread];
	struct hfk_profiled_name *name = files->names[span.name];

	if (!name->call && describe_call(&files->totals, name))
		return -1;
	note_times(files, span.thread, span.call_begin, &span.call_end);
	thread->first_call = min_u64(thread->first_call ?: UINT64_MAX, span.call_begin);
	thread->last_call = max_u64(thread->last_call, span.call_end);
	span.call_kind = name->call_kind;
	if (name->totals) {
		name->totals->count++;
		name->totals->ns += span.call_end - span.call_begin;
	}
	/* It begins just after the call, so as not to be the call's own label. */
	if (!hfk_is_job_call(span.call_kind) &&
	    span.call_end - span.call_begin >= LEAST_NAMED_CALL_NS &&
	    hfk_add_range(files, (struct hfk_profiled_range){ span.call_begin + 1, span.call_end,
							      span.thread, span.name }))
		return -1;
	return add_span(files, &span);
}

static void count_copy(struct hfk_profiler_files *files, const struct hfk_span *span)
{
	struct hfk_copy_totals *totals = &files->totals.copies[span->direction][span->memory];
	u64 *fastest = &files->fastest[span->direction][span->memory];

	totals->count++;
	totals->ns += span->end - span->begin;
	if (__builtin_add_overflow(totals->bytes, span->bytes, &totals->bytes))
		totals->bytes = HFK_UNKNOWN;
	if (span->bytes != HFK_UNKNOWN && span->bytes >= LEAST_TIMED_COPY)
		*fastest =
			max_u64(*fastest, mul_div(span->bytes, NS_PER_S, span->end - span->begin));
}

int hfk_add_work(struct hfk_profiler_files *files, struct hfk_span span, u64 device)
{
	struct hfk_profiled_run *run = files->threads[span.thread].run;
	struct hfk_profiler_totals *totals = &files->totals;
	u64 key = key_in(files, run, device);
	struct hfk_device_totals *own = hfk_map_get(&files->devices, key);

	if (!own) {
		if (totals->device_count == HFK_MAX_PROFILED_DEVICES)
			return refuse_more(run, HFK_MAX_PROFILED_DEVICES, "devices");
		own = &totals->devices[totals->device_count++];
		*own = (struct hfk_device_totals){ .number = device, .run = run - files->runs };
		if (hfk_map_put(&files->devices, key, own))
			return -1;
	}
	span.device = own - totals->devices;
	note_times(files, span.thread, span.begin, &span.end);
	if (span.is_copy)
		count_copy(files, &span);
	return add_span(files, &span);
}

int hfk_add_range(struct hfk_profiler_files *files, struct hfk_profiled_range range)
{
	note_times(files, range.thread, range.begin, &range.end);
	return hfk_sorter_add(&files->unplaced_ranges, &range);
}
