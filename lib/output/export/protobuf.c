// SPDX-License-Identifier: LGPL-2.1
#include <string.h>

#include "output/export/protobuf.h"

#define LONGEST_VARINT 10

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_SIZED = 2,
};

static void put(struct hfk_protobuf *message, const void *bytes, size_t length)
{
	while (!message->failed && message->capacity < message->length + length)
		message->failed =
			hfk_grow(&message->bytes, &message->capacity, message->capacity, 1);
	if (message->failed || !length)
		return;
	memcpy(message->bytes + message->length, bytes, length);
	message->length += length;
}

static size_t encode(u8 bytes[LONGEST_VARINT], u64 number)
{
	size_t length = 0;

	for (; number >= 0x80; number >>= 7)
		bytes[length++] = number | 0x80;
	bytes[length++] = number;
	return length;
}

static void put_varint(struct hfk_protobuf *message, u64 number)
{
	u8 bytes[LONGEST_VARINT];

	put(message, bytes, encode(bytes, number));
}

void hfk_protobuf_number(struct hfk_protobuf *message, u32 field, u64 number)
{
	put_varint(message, field << 3 | WIRE_VARINT);
	put_varint(message, number);
}

void hfk_protobuf_fixed(struct hfk_protobuf *message, u32 field, u64 number)
{
	u8 bytes[sizeof(number)];
	size_t i;

	for (i = 0; i < sizeof(bytes); i++)
		bytes[i] = number >> 8 * i;
	put_varint(message, field << 3 | WIRE_FIXED64);
	put(message, bytes, sizeof(bytes));
}

void hfk_protobuf_string(struct hfk_protobuf *message, u32 field, const char *text)
{
	put_varint(message, field << 3 | WIRE_SIZED);
	put_varint(message, strlen(text));
	put(message, text, strlen(text));
}

size_t hfk_protobuf_open(struct hfk_protobuf *message, u32 field)
{
	put_varint(message, field << 3 | WIRE_SIZED);
	return message->length;
}

/* A message's size goes before the message, and is known only now. */
void hfk_protobuf_close(struct hfk_protobuf *message, size_t begin)
{
	size_t size = message->length - begin, length;
	u8 bytes[LONGEST_VARINT];

	length = encode(bytes, size);
	put(message, bytes, length);
	if (message->failed)
		return;
	memmove(message->bytes + begin + length, message->bytes + begin, size);
	memcpy(message->bytes + begin, bytes, length);
}
