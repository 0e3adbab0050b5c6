// SPDX-License-Identifier: LGPL-2.1
/* Tests tasks, times and jobs against the filters in struct hfk_read_options. */
#include <stdlib.h>
#include <string.h>

#include "base/options.h"
#include "model/selection.h"

int hfk_check_read_options(const struct hfk_read_options *options)
{
	if (hfk_check_options(options, offsetof(struct hfk_read_options, flags), sizeof(*options),
			      HFK_INVALID_OPTIONS(hfk_read_options)))
		return -1;
	return hfk_read_flags(options) & ~(HFK_WITH_ARGUMENTS | HFK_WITHOUT_SOURCE_FOLDERS) ?
		       hfk_refuse_newer_options() :
		       0;
}

u64 hfk_read_flags(const struct hfk_read_options *options)
{
	return options->size >= offsetof(struct hfk_read_options, with) ? options->flags : 0;
}

struct hfk_profiler_files *hfk_read_with(const struct hfk_read_options *options)
{
	return options->size >= sizeof(*options) ? options->with : NULL;
}

u64 hfk_selected_until(const struct hfk_read_options *options, const struct hfk_capture *capture)
{
	return options->to_ns ? hfk_capture_time(capture, options->to_ns) : UINT64_MAX;
}

bool hfk_selects_all(const struct hfk_read_options *options)
{
	return !options->process && !options->driver && !options->ring && !options->from_ns &&
	       !options->to_ns;
}

bool hfk_selects_task(const struct hfk_read_options *options, const struct hfk_task *task)
{
	const char *process = options->process;

	if (!process || !task)
		return !process;
	/* The kernel keeps only the beginning of a long name. */
	return !strncmp(process, task->process_comm, HFK_COMM_SIZE - 1) ||
	       (*process && !process[strspn(process, "0123456789")] &&
		strtoull(process, NULL, 10) == task->pid);
}

bool hfk_selects_time(const struct hfk_read_options *options, const struct hfk_capture *capture,
		      u64 begin, u64 end)
{
	return hfk_capture_at(capture, end) >= options->from_ns &&
	       (!options->to_ns || hfk_capture_at(capture, begin) <= options->to_ns);
}

static bool fits(const char *wanted, const char *name)
{
	return !wanted || (name && !strcmp(wanted, name));
}

bool hfk_selects_timeline(const struct hfk_read_options *options,
			  const struct hfk_timeline *timeline)
{
	return fits(options->driver, timeline ? timeline->driver : NULL) &&
	       fits(options->ring, timeline ? timeline->name : NULL);
}

bool hfk_selects_job(const struct hfk_read_options *options, const struct hfk_capture *capture,
		     const struct hfk_job *job, u64 begin)
{
	const struct hfk_engine *engine = job->engine;

	return hfk_selects_task(options, job->task) &&
	       hfk_selects_time(options, capture, begin, job->done ?: UINT64_MAX) &&
	       fits(options->ring, engine->timeline->name) &&
	       (fits(options->driver, hfk_engine_driver_name(engine)) ||
		fits(options->driver, engine->timeline->driver));
}

static void add_part(struct hfk_long_text *text, const char *words, const char *value,
		     const char *unit)
{
	if (value)
		hfk_append(text, "%s%s %.64s%s", text->s[0] ? ", " : "", words, value, unit);
}

struct hfk_long_text hfk_selection_text(const struct hfk_read_options *options)
{
	struct hfk_text from = hfk_format_seconds(options->from_ns, 3),
			to = hfk_format_seconds(options->to_ns, 3);
	struct hfk_long_text text = { "" };

	add_part(&text, "of the process", options->process, "");
	add_part(&text, "of the driver", options->driver, "");
	add_part(&text, "on the ring", options->ring, "");
	add_part(&text, "from", options->from_ns ? from.s : NULL, " s");
	add_part(&text, "until", options->to_ns ? to.s : NULL, " s");
	return text;
}
