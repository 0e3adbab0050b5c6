/* SPDX-License-Identifier: LGPL-2.1 */
/* Places a session's probes in the libraries that hfkmod finds, and reads their records. */
#ifndef HFK_RECORD_MODULE_CALL_PROBES_H
#define HFK_RECORD_MODULE_CALL_PROBES_H

#include "event/event.h"
#include "record/module/session.h"

struct hfk_tracer;

/* The session must have the source "calls", and outlive the tracer. */
struct hfk_tracer *hfk_tracer_new(const struct hfk_session *session, bool built_in);
void hfk_tracer_free(struct hfk_tracer *tracer);
/* Due between each flush and the reading of its records. Processes may be waiting for it. */
int hfk_tracer_update(struct hfk_tracer *tracer);
/* Fails unless a copy of @library that has @symbol is in use, or can be found. */
int hfk_tracer_choose(struct hfk_tracer *tracer, const char *library, const char *symbol);

/* Fills in the rest of an event of a call, a return or a library. 0 if it is to be left out. */
int hfk_tracer_read(const struct hfk_tracer *tracer, const struct hfk_record *record,
		    struct hfk_event *event);

#endif
