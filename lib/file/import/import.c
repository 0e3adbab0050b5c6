// SPDX-License-Identifier: LGPL-2.1
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "file/import/import.h"

#define TOLERATED_DISORDER_NS (10 * NS_PER_MS)

int hfk_import_open(struct hfk_import *import, struct hfk_input *input, const char *source)
{
	import->capture = input->capture;
	import->name = input->stream.name;
	import->translator = hfk_translator_new(NULL);
	if (!import->translator || hfk_capture_note(import->capture, HFK_FACT_SOURCE, source))
		return -1;
	return hfk_capture_note(import->capture, HFK_FACT_WATCH, "all");
}

void hfk_import_close(struct hfk_import *import)
{
	hfk_translator_free(import->translator);
}

void hfk_import_note_time(struct hfk_import *import, u64 time)
{
	struct hfk_capture *capture = import->capture;

	if (!capture->end)
		capture->begin = time;
	import->disorder_ns = max_u64(import->disorder_ns, sub_sat(capture->end, time));
	capture->end = max_u64(capture->end, time);
}

void hfk_import_note_unreadable(struct hfk_import *import, const char *format, ...)
{
	va_list arguments;

	if (import->capture->unreadable++)
		return;
	va_start(arguments, format);
	vsnprintf(import->first_unreadable, sizeof(import->first_unreadable), format, arguments);
	va_end(arguments);
}

static int conclude(struct hfk_import *import)
{
	struct hfk_capture *capture = import->capture;
	char sentence[256];

	import->is_over = true;
	capture->events = import->events;
	snprintf(sentence, sizeof(sentence), "%s of the file's entries could not be read. %s %s",
		 hfk_format_count(capture->unreadable).s,
		 capture->unreadable > 1 ? "The first is" : "It is", import->first_unreadable);
	if (capture->unreadable && hfk_capture_note(capture, HFK_FACT_UNSEEN "entries", sentence))
		return -1;
	snprintf(
		sentence, sizeof(sentence),
		"Time runs backwards by up to %s, so jobs there are mistimed. If traces were joined, read each alone.",
		hfk_format_duration(import->disorder_ns).s);
	if (import->disorder_ns > TOLERATED_DISORDER_NS &&
	    hfk_capture_note(capture, HFK_FACT_UNSEEN "order", sentence))
		return -1;
	return hfk_translator_conclude(import->translator, capture);
}

int hfk_import_next(struct hfk_import *import, struct hfk_event *event,
		    int (*advance)(void *reader), void *reader)
{
	while (!hfk_translator_next(import->translator, event)) {
		int result = import->is_over ? 0 : advance(reader);

		if (result <= 0)
			return result || import->is_over ? result : conclude(import);
	}
	return 1;
}

int hfk_refuse_clock(const char *name, const char *clock)
{
	return hfk_fail(
		"%s was stamped by %s, which is not in units of time; record again with 'trace-cmd record -C mono', or with --tsc2nsec, or after 'echo mono > trace_clock'",
		name, clock);
}

int hfk_refuse_cpus(const char *name)
{
	return hfk_fail("%s has more than %s CPUs, hfk's limit; it is probably damaged", name,
			hfk_format_count(HFK_MAX_TRACE_CPUS).s);
}
