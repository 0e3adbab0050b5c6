/* SPDX-License-Identifier: LGPL-2.1 */
/* Places a session's probes in the libraries that hfkmod finds, and reads their records. */
#ifndef HFK_RECORD_MODULE_CALL_PROBES_H
#define HFK_RECORD_MODULE_CALL_PROBES_H

#include "event/event.h"
#include "record/module/session.h"

struct hfk_call_probes;

/*
 * The session must have the source "calls", and outlive the probes. @flags are those of
 * hfk_record_options.
 */
struct hfk_call_probes *hfk_call_probes_new(const struct hfk_session *session, u32 flags);
/* False if hfkmod is too old for these probes. */
bool hfk_call_probes_supported(const struct hfk_session *session);
void hfk_call_probes_free(struct hfk_call_probes *call_probes);
/*
 * Probes the libraries that hfkmod has found, and lets go of those that are no longer used. It may
 * run beside hfk_call_probes_read(), but beside no other function here.
 */
int hfk_call_probes_update(struct hfk_call_probes *call_probes);
/* Fails unless a copy of @library that has @symbol is in use, or can be found. */
int hfk_call_probes_choose(struct hfk_call_probes *call_probes, const char *library,
			   const char *symbol);

/* Fills in the rest of an event of a call, a return or a library. 0 if it is to be left out. */
int hfk_call_probes_read(struct hfk_call_probes *call_probes, const struct hfk_record *record,
			 struct hfk_event *event);

#endif
