/* SPDX-License-Identifier: GPL-2.0 */
/* Traced calls, for a scene. */
#ifndef HFK_TESTS_CALL_EVENTS_H
#define HFK_TESTS_CALL_EVENTS_H

#include "scene.h"

#define MIB (UINT64_C(1) << 20)
#define COPY "cuda cuMemcpyHtoD_v2"

static inline struct hfk_note *note(const char *text)
{
	return keep_name(hfk_note_new(text, strlen(text)));
}

static inline struct hfk_call_event *enters(enum actor actor, double at, const char *name, u8 kind)
{
	struct hfk_call_event *call = &happens(actor, HFK_RECORD_CALL, at)->call;

	*call = (struct hfk_call_event){ .name = note(name),
					 .address = scene.buffers[ANON]->start,
					 .bytes = 16 * MIB,
					 .kind = kind,
					 .memory = HFK_MEMORY_PAGEABLE };
	return call;
}

static inline struct hfk_call_event *returns(enum actor actor, double at)
{
	struct hfk_call_event *call = &happens(actor, HFK_RECORD_RETURN, at)->call;

	call->bytes = HFK_UNKNOWN;
	return call;
}

static inline struct hfk_call_event *call(double begin, double end, const char *name, u8 kind)
{
	returns(APP, end);
	return enters(APP, begin, name, kind);
}

#endif
