/* SPDX-License-Identifier: LGPL-2.1 */
/* JSON through json-c, an item at a time, so that no output is ever whole in memory. */
#ifndef HFK_OUTPUT_JSON_JSON_H
#define HFK_OUTPUT_JSON_JSON_H

#include <json-c/json.h>
#include <stdio.h>

#include "base/base.h"

#define HFK_JSON_SCHEMA 1

struct hfk_symbols;

/* A failure to allocate sticks, and hfk_json_print() reports it. */
struct hfk_json {
	FILE *out;
	struct hfk_symbols *symbols; /* where stacks are printed */
	bool failed;
};

/* With a NULL @key these append to an array. Numbers that are HFK_UNKNOWN become null. */
void hfk_json_number(struct hfk_json *json, json_object *parent, const char *key, u64 value);
void hfk_json_signed(struct hfk_json *json, json_object *parent, const char *key, s64 value);
void hfk_json_fraction(struct hfk_json *json, json_object *parent, const char *key, double value);
void hfk_json_string(struct hfk_json *json, json_object *parent, const char *key, const char *text);
void hfk_json_bool(struct hfk_json *json, json_object *parent, const char *key, bool value);
json_object *hfk_json_object(struct hfk_json *json, json_object *parent, const char *key);
json_object *hfk_json_array(struct hfk_json *json, json_object *parent, const char *key);

/* "by.pid" is a key of a member. NULL if it is absent, or null. */
json_object *hfk_json_member(json_object *object, const char *path);

/* Prints @prefix and @object, and frees the object. */
int hfk_json_print(struct hfk_json *json, const char *prefix, json_object *object);

static inline const char *hfk_json_separator(size_t index)
{
	return index ? ",\n  " : "\n  ";
}

#endif
