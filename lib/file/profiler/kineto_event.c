// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>
#include <strings.h>

#include "file/profiler/kineto_event.h"

#define MAX_EXPONENT 40

enum category {
	OTHER,
	RANGE,
	CALL,
	WORK,
	COPY
};

enum hfk_kineto_key hfk_kineto_key(const u8 *text, size_t length, bool is_argument)
{
	static const char names[HFK_KINETO_KEYS][12] = {
		"",    "ph",	      "cat",	"name",	  "pid",   "tid",  "ts",
		"dur", "correlation", "device", "stream", "bytes", "size", "name",
	};
	enum hfk_kineto_key key = is_argument ? HFK_KINETO_CORRELATION : HFK_KINETO_PHASE;
	enum hfk_kineto_key end = is_argument ? HFK_KINETO_KEYS : HFK_KINETO_CORRELATION;

	for (; length && length < sizeof(names[0]) && key < end; key++)
		if (names[key][0] == (char)*text && !names[key][length] &&
		    !memcmp(names[key], text, length))
			return key;
	return HFK_KINETO_OTHER;
}

bool hfk_kineto_number(const char *text, int shift, s64 *number)
{
	const char *digits = text + (*text == '-'), *end = digits + strspn(digits, "0123456789");
	long left = end - digits + shift, exponent = 0;
	char *rest;
	u64 value = 0;

	if (end == digits)
		return false;
	if (*end == '.')
		end += 1 + strspn(end + 1, "0123456789");
	rest = (char *)end;
	if (*end == 'e' || *end == 'E')
		exponent = strtol(end + 1, &rest, 10);
	if (*rest || exponent > MAX_EXPONENT || exponent < -MAX_EXPONENT)
		return false;
	/* One digit more than is needed, to round by. */
	for (left += exponent; left >= 0; left--) {
		unsigned int digit;

		digits += *digits == '.';
		digit = digits < end ? *digits++ - '0' : 0;
		if (left && value > INT64_MAX / 10 - 1)
			return false;
		value = left ? 10 * value + digit : value + (digit >= 5);
	}
	*number = *text == '-' ? -(s64)value : (s64)value;
	return true;
}

static const char *text_of(const struct hfk_kineto_event *event, enum hfk_kineto_key key)
{
	return event->lengths[key] ? event->values[key] : "";
}

static u64 number_of(const struct hfk_kineto_event *event, enum hfk_kineto_key key, u64 otherwise)
{
	s64 number;

	return hfk_kineto_number(text_of(event, key), 0, &number) ? (u64)number : otherwise;
}

/* The names with capitals are those of PyTorch 1.12 and earlier. */
static enum category category_of(const char *name)
{
	static const struct {
		const char *name;
		enum category category;
	} categories[] = {
		{ "cpu_op", RANGE },	 { "python_function", OTHER }, { "cuda_runtime", CALL },
		{ "kernel", WORK },	 { "user_annotation", RANGE }, { "cuda_driver", CALL },
		{ "gpu_memcpy", COPY },	 { "gpu_memset", WORK },       { "Operator", RANGE },
		{ "Runtime", CALL },	 { "Memcpy", COPY },	       { "Memset", WORK },
		{ "xpu_runtime", CALL },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(categories); i++)
		if (!strcasecmp(name, categories[i].name))
			return categories[i].category;
	return OTHER;
}

/* As in "Memcpy HtoD (Pageable -> Device)". A is an array and P a peer, and Intel writes "H2D". */
static void describe_copy(struct hfk_span *span, const char *name)
{
	const char *ends = strchr(name, ' ');
	char from, to;

	span->is_copy = true;
	if (!ends || strlen(++ends) < 3)
		return;
	from = ends[0];
	to = ends[ends[1] == '2' ? 2 : 3];
	if (!to || !strchr("HMDAP", from) || !strchr("HMDAP", to) ||
	    (strchr("HM", from) && strchr("HM", to)))
		return;
	span->direction = strchr("HM", from) ? HFK_COPY_TO_DEVICE :
			  strchr("HM", to)   ? HFK_COPY_TO_HOST :
					       HFK_COPY_WITHIN_DEVICE;
	span->memory = strstr(name, "Pageable") ? HFK_MEMORY_PAGEABLE :
		       strstr(name, "Pinned")	? HFK_MEMORY_PINNED :
						  HFK_MEMORY_UNKNOWN;
}

static int add_work(struct hfk_profiler_files *files, struct hfk_profiled_run *run,
		    const struct hfk_kineto_event *event, struct hfk_span span, bool is_copy)
{
	u64 device =
		number_of(event, HFK_KINETO_DEVICE, number_of(event, HFK_KINETO_PID, HFK_UNKNOWN));

	span.stream = number_of(event, HFK_KINETO_STREAM, number_of(event, HFK_KINETO_TID, 0));
	span.bytes = number_of(event, HFK_KINETO_BYTES, HFK_UNKNOWN);
	if (is_copy)
		describe_copy(&span, text_of(event, HFK_KINETO_NAME));
	return hfk_profiled_thread(files, run, 0, 0, &span.thread) ?:
		       hfk_add_work(files, span, device);
}

static int name_process(struct hfk_profiler_files *files, struct hfk_profiled_run *run,
			const struct hfk_kineto_event *event)
{
	struct hfk_profiled_process *process =
		hfk_profiled_process(files, run, number_of(event, HFK_KINETO_PID, 0));

	return process ? hfk_profiled_name(files, text_of(event, HFK_KINETO_GIVEN_NAME),
					   event->lengths[HFK_KINETO_GIVEN_NAME], &process->name) :
			 -1;
}

int hfk_kineto_add(struct hfk_profiler_files *files, struct hfk_profiled_run *run,
		   const struct hfk_kineto_event *event)
{
	const char *phase = text_of(event, HFK_KINETO_PHASE);
	struct hfk_span span = { 0 };
	enum category category;
	s64 time, duration;
	u64 begin, end;

	if (*phase == 'M' && !strcmp(text_of(event, HFK_KINETO_NAME), "process_name"))
		return name_process(files, run, event);
	category = *phase == 'X' ? category_of(text_of(event, HFK_KINETO_CATEGORY)) : OTHER;
	if (category == OTHER)
		return 0;
	if (!hfk_kineto_number(text_of(event, HFK_KINETO_TIME), 3, &time) ||
	    !hfk_kineto_number(text_of(event, HFK_KINETO_DURATION), 3, &duration))
		return 1;
	begin = hfk_span_time(time);
	end = hfk_span_time((s64)(begin + min_u64(duration < 0 ? 0 : duration, INT64_MAX / 2)));
	span.correlation = number_of(event, HFK_KINETO_CORRELATION, 0);
	if (category == WORK || category == COPY) {
		span.begin = begin;
		span.end = end;
		return add_work(files, run, event, span, category == COPY);
	}
	if (hfk_profiled_thread(files, run, number_of(event, HFK_KINETO_PID, 0),
				number_of(event, HFK_KINETO_TID, 0), &span.thread) ||
	    hfk_profiled_name(files, text_of(event, HFK_KINETO_NAME),
			      event->lengths[HFK_KINETO_NAME], &span.name))
		return -1;
	if (category == RANGE)
		return hfk_add_range(
			files, (struct hfk_profiled_range){ begin, end, span.thread, span.name });
	span.call_begin = begin;
	span.call_end = end;
	span.bytes = number_of(event, HFK_KINETO_SIZE, HFK_UNKNOWN);
	return hfk_add_call(files, span);
}
