/* SPDX-License-Identifier: LGPL-2.1 */
/* The libraries whose calls are traced by default, and what those calls' arguments mean. */
#ifndef HFK_EVENT_RUNTIMES_H
#define HFK_EVENT_RUNTIMES_H

#include "event/event.h"

/* How a call's values give its bytes. */
enum hfk_size_rule {
	HFK_SIZE_PRODUCT,
	HFK_SIZE_INT, /* one value, of 32 bits */
	HFK_SIZE_PIXELS, /* GL's format and type, and then up to three extents */
};

#define HFK_ANY_VERSION UINT8_MAX
/* The last of a copy's values may be its hipMemcpyKind. */
#define HFK_DIRECTION_VALUE (HFK_CALL_VALUES - 1)

struct hfk_signature {
	const char *name; /* without the suffixes of its variants */
	struct hfk_operand addresses[HFK_CALL_ADDRESSES];
	struct hfk_operand values[HFK_CALL_VALUES];
	u8 kind; /* an hfk_call_kind */
	u8 size_rule;
	u8 version; /* if not 0, only NAME_vN has these arguments, and otherwise only NAME itself */
	bool no_extensions; /* NAMEEXT takes other arguments */
};

struct hfk_runtime {
	const char *name;
	const char *files[6]; /* how their names begin */
	const struct hfk_signature *signatures; /* NULL for a runtime that is only a blind spot */
	size_t signature_count;
};

extern const struct hfk_runtime hfk_runtimes[];
extern const size_t hfk_runtime_count;

/* NULL if the file belongs to none. */
const struct hfk_runtime *hfk_runtime_of(const char *file_name);
/* False if the symbol is not traced. A variant with unknown arguments gets none. */
bool hfk_find_signature(const struct hfk_runtime *runtime, const char *symbol,
			struct hfk_signature *signature);
/* The same among all runtimes. NULL if the symbol is not traced. */
const struct hfk_runtime *hfk_find_function(const char *symbol, struct hfk_signature *signature);
/* HFK_UNKNOWN where the arguments do not tell. */
u64 hfk_call_bytes(const struct hfk_signature *signature, const __u64 values[HFK_CALL_VALUES]);

/* The signature's kind, unless the values tell better. */
static inline u8 hfk_call_kind(const struct hfk_signature *signature,
			       const __u64 values[HFK_CALL_VALUES])
{
	const u32 device_to_device = 3, without_compute_units = 1024;
	u32 direction = values[HFK_DIRECTION_VALUE];

	if (signature->size_rule == HFK_SIZE_PRODUCT &&
	    signature->values[HFK_DIRECTION_VALUE].argument &&
	    (direction == device_to_device || direction == without_compute_units))
		return HFK_CALL_DEVICE_COPY;
	return signature->kind;
}

static inline u32 hfk_probe_flags(const struct hfk_signature *signature)
{
	if (signature->kind == HFK_CALL_RELEASE || signature->kind == HFK_CALL_COMMUNICATOR)
		return HFK_PROBE_ENTRY_ONLY;
	/* With no pixels, or an offset into a buffer object, GL transfers nothing of the host's. */
	if (signature->kind == HFK_CALL_TRANSFER)
		return HFK_PROBE_NEEDS_MEMORY;
	return signature->kind == HFK_CALL_ALLOCATE && signature->values[0].argument ?
		       HFK_PROBE_ALLOCATES :
		       0;
}

#endif
