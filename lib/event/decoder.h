/* SPDX-License-Identifier: LGPL-2.1 */
/* Reads the fields of a module's event by name, wherever that module's build has put them. */
#ifndef HFK_EVENT_DECODER_H
#define HFK_EVENT_DECODER_H

#include "base/map.h"
#include "event/event.h"

struct tep_event;

/* A zeroed decoder is ready for use. */
struct hfk_decoder {
	struct hfk_map formats; /* by a hash of their text */
};

/* A view of an event's fields, which lasts as long as the event does. */
struct hfk_decoded {
	const char *name; /* "[unknown]", with no fields, if the format cannot be read */
	struct tep_event *format;
	const struct hfk_module_event *event;
};

int hfk_decode(struct hfk_decoder *decoder, const struct hfk_module_event *event,
	       struct hfk_decoded *decoded);
void hfk_decoder_release(struct hfk_decoder *decoder);

/* NULL past the last field. */
const char *hfk_field_name(const struct hfk_decoded *decoded, size_t index);
/* False if there is no field of that name and kind. */
bool hfk_field_number(const struct hfk_decoded *decoded, const char *name, u64 *number);
bool hfk_field_text(const struct hfk_decoded *decoded, const char *name, char *text, size_t size);

#endif
