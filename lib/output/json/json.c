// SPDX-License-Identifier: LGPL-2.1
#include <string.h>

#include "base/text.h"
#include "output/json/json.h"
#include "output/print.h"

/* Returns @value, or NULL after freeing it. */
static json_object *add(struct hfk_json *json, json_object *parent, const char *key,
			json_object *value, bool is_null)
{
	if (parent && (value || is_null) &&
	    !(key ? json_object_object_add_ex(parent, key, value,
					      JSON_C_OBJECT_ADD_KEY_IS_NEW |
						      JSON_C_OBJECT_KEY_IS_CONSTANT) :
		    json_object_array_add(parent, value)))
		return value;
	json->failed = true;
	json_object_put(value);
	return NULL;
}

void hfk_json_number(struct hfk_json *json, json_object *parent, const char *key, u64 value)
{
	bool unknown = value == HFK_UNKNOWN;

	add(json, parent, key, unknown ? NULL : json_object_new_uint64(value), unknown);
}

void hfk_json_signed(struct hfk_json *json, json_object *parent, const char *key, s64 value)
{
	add(json, parent, key, json_object_new_int64(value), false);
}

void hfk_json_fraction(struct hfk_json *json, json_object *parent, const char *key, double value)
{
	add(json, parent, key, json_object_new_double(value), false);
}

void hfk_json_string(struct hfk_json *json, json_object *parent, const char *key, const char *text)
{
	add(json, parent, key, text ? json_object_new_string(hfk_valid_utf8(text).s) : NULL, !text);
}

void hfk_json_bool(struct hfk_json *json, json_object *parent, const char *key, bool value)
{
	add(json, parent, key, json_object_new_boolean(value), false);
}

json_object *hfk_json_object(struct hfk_json *json, json_object *parent, const char *key)
{
	return add(json, parent, key, json_object_new_object(), false);
}

json_object *hfk_json_array(struct hfk_json *json, json_object *parent, const char *key)
{
	return add(json, parent, key, json_object_new_array(), false);
}

json_object *hfk_json_member(json_object *object, const char *path)
{
	const char *dot = strchr(path, '.');
	char key[32];

	if (!dot)
		return json_object_object_get(object, path);
	snprintf(key, sizeof(key), "%.*s", (int)(dot - path), path);
	return json_object_object_get(json_object_object_get(object, key), dot + 1);
}

int hfk_json_print(struct hfk_json *json, const char *prefix, json_object *object)
{
	const int flags = JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
	const char *text = json->failed ? NULL : json_object_to_json_string_ext(object, flags);

	if (text) {
		fputs(prefix, json->out);
		hfk_put_json_text(json->out, text);
	}
	json_object_put(object);
	return text ? hfk_check_output(json->out, false) : hfk_out_of_memory();
}
