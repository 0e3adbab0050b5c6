/* SPDX-License-Identifier: LGPL-2.1 */
/* What reading a trace.dat and reading text have in common. */
#ifndef HFK_FILE_IMPORT_IMPORT_H
#define HFK_FILE_IMPORT_IMPORT_H

#include "ftrace/translator.h"
#include "file/input.h"

struct hfk_import {
	struct hfk_translator *translator;
	struct hfk_capture *capture;
	const char *name;
	u64 events; /* all events of the file, whether or not hfk has a use for them */
	bool is_over;
	char first_unreadable[160]; /* worded as the end of a sentence */
	u64 disorder_ns; /* the furthest that time has stepped back */
};

int hfk_import_open(struct hfk_import *import, struct hfk_input *input, const char *source);
void hfk_import_close(struct hfk_import *import);
/* Takes the time of each event of the file, or of the first and the last. */
void hfk_import_note_time(struct hfk_import *import, u64 time);
void hfk_import_note_unreadable(struct hfk_import *import, const char *format, ...) __printf(2, 3);
/*
 * Implements an input's next(). @advance feeds the translator at most one event, and returns 0 at
 * the end.
 */
int hfk_import_next(struct hfk_import *import, struct hfk_event *event,
		    int (*advance)(void *reader), void *reader);
int hfk_refuse_clock(const char *name, const char *clock);
int hfk_refuse_cpus(const char *name);

#endif
