// SPDX-License-Identifier: LGPL-2.1
#include <inttypes.h>

#include "output/device_delays.h"
#include "output/print.h"

const char *hfk_copy_direction_name(enum hfk_copy_direction direction)
{
	static const char *const names[HFK_COPY_DIRECTIONS] = {
		[HFK_COPY_TO_DEVICE] = "to-device",
		[HFK_COPY_TO_HOST] = "to-host",
		[HFK_COPY_WITHIN_DEVICE] = "within-device",
	};

	return names[direction];
}

struct hfk_long_text hfk_copy_way_text(enum hfk_copy_direction direction, u8 memory)
{
	struct hfk_long_text text = { "" };

	if (direction == HFK_COPY_WITHIN_DEVICE)
		hfk_append(&text, "within the device");
	else if (direction == HFK_COPY_UNKNOWN)
		hfk_append(&text, "in no known direction");
	else if (memory)
		hfk_append(&text, "%s %s memory", direction == HFK_COPY_TO_HOST ? "to" : "from",
			   hfk_memory_name(memory));
	else
		hfk_append(&text, "to the %s", direction == HFK_COPY_TO_HOST ? "host" : "device");
	return text;
}

struct hfk_long_text hfk_device_text(const struct hfk_profiler_totals *totals, size_t device)
{
	const struct hfk_device_totals *own = &totals->devices[device];
	const struct hfk_profiler_run *run = &totals->runs[own->run];
	struct hfk_long_text text = { "" };

	if (own->number == HFK_UNKNOWN)
		hfk_append(&text, "A GPU");
	else
		hfk_append(&text, "%s %" PRIu64,
			   run->profiler == HFK_PROFILER_ROCPROF ? "Agent" : "GPU", own->number);
	if (totals->run_count > 1 && run->rank != HFK_UNKNOWN)
		hfk_append(&text, " of rank %" PRIu64, run->rank);
	else if (totals->run_count > 1)
		hfk_append(&text, " in %s", run->name);
	return text;
}

struct hfk_long_text hfk_delay_text(const struct hfk_profiler_totals *totals,
				    const struct hfk_device_delay *delay)
{
	struct hfk_long_text text = hfk_device_text(totals, delay->device);

	if (delay->is_copy) {
		hfk_append(&text, " copied %s %s, which should take %s%s",
			   hfk_format_size(delay->bytes).s,
			   hfk_copy_way_text(delay->direction, delay->memory).s,
			   hfk_format_duration(delay->expected_ns).s,
			   hfk_range_text(delay->range).s);
		return text;
	}
	hfk_append(&text, " was idle%s", hfk_range_text(delay->range).s);
	if (delay->next_range &&
	    (!delay->range || strcmp(delay->range->text, delay->next_range->text) != 0))
		hfk_append(&text, ", until \"%s\"", hfk_label_text(delay->next_range).s);
	else if (delay->call)
		hfk_append(&text, ", until %s", hfk_without_runtime(delay->call->text));
	return text;
}

const char *hfk_record_both_text(enum hfk_profiler profiler)
{
	static const char *const commands[] = {
		[HFK_PROFILER_KINETO] = "sudo hfkread record -o run.hfk -- PROGRAM",
		[HFK_PROFILER_NSIGHT] =
			"sudo hfkread record -o run.hfk -- nsys profile --export sqlite PROGRAM",
		[HFK_PROFILER_ROCPROF] =
			"sudo hfkread record -o run.hfk -- rocprofv3 -r --output-format csv -- PROGRAM",
	};

	return commands[profiler];
}
