/* SPDX-License-Identifier: LGPL-2.1 */
/* As much of protobuf's wire format as a Perfetto trace takes. A message is built in memory. */
#ifndef HFK_OUTPUT_EXPORT_PROTOBUF_H
#define HFK_OUTPUT_EXPORT_PROTOBUF_H

#include "base/base.h"

/* Ready for use when zeroed. A failure to allocate sticks. */
struct hfk_protobuf {
	u8 *bytes;
	size_t length;
	size_t capacity;
	bool failed;
};

void hfk_protobuf_number(struct hfk_protobuf *message, u32 field, u64 number);
void hfk_protobuf_fixed(struct hfk_protobuf *message, u32 field, u64 number);
void hfk_protobuf_string(struct hfk_protobuf *message, u32 field, const char *text);
/* A nested message. The first function returns what the second takes. */
size_t hfk_protobuf_open(struct hfk_protobuf *message, u32 field);
void hfk_protobuf_close(struct hfk_protobuf *message, size_t begin);

#endif
