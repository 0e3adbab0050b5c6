// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>
#include <string.h>

#include "event/capture.h"

/* The first value of a key stands. */
int hfk_capture_note(struct hfk_capture *capture, const char *key, const char *value)
{
	struct hfk_fact fact;

	if (capture->fact_count == HFK_MAX_FACTS || hfk_capture_fact(capture, key))
		return 0;
	fact.key = strdup(key);
	fact.value = strdup(value);
	if (!fact.key || !fact.value) {
		free(fact.key);
		free(fact.value);
		return hfk_out_of_memory();
	}
	capture->facts[capture->fact_count++] = fact;
	if (!strcmp(key, HFK_FACT_SOURCE)) {
		capture->is_sampled = !strcmp(value, HFK_SOURCE_IS_USER);
		capture->is_from_ftrace = !capture->is_sampled && strcmp(value, "module") != 0;
	}
	return 0;
}

const char *hfk_capture_fact(const struct hfk_capture *capture, const char *key)
{
	size_t i;

	for (i = 0; i < capture->fact_count; i++)
		if (!strcmp(capture->facts[i].key, key))
			return capture->facts[i].value;
	return NULL;
}

bool hfk_capture_has_source(const struct hfk_capture *capture, const char *name)
{
	const char *word = hfk_capture_fact(capture, HFK_FACT_SOURCES) ?: "";
	size_t length;

	for (; *word; word += length + !!word[length]) {
		length = strcspn(word, " ");
		if (length == strlen(name) && !memcmp(word, name, length))
			return true;
	}
	return false;
}

void hfk_capture_release(struct hfk_capture *capture)
{
	free(capture->profiled);
	capture->profiled = NULL;
	while (capture->fact_count) {
		capture->fact_count--;
		free(capture->facts[capture->fact_count].key);
		free(capture->facts[capture->fact_count].value);
	}
}
