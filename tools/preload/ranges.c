// SPDX-License-Identifier: LGPL-2.1
/*
 * Takes the ranges of hfk_range() and of NVTX. NVTX has no symbols: each library that uses it loads
 * the file in NVTX_INJECTION64_PATH, and lets that fill in its table of functions.
 */
#include <string.h>
#include <wchar.h>

#include "ranges.h"
#include "recorder.h"

/* These numbers and structures are NVTX's interface to tools. */
#define CALLBACK_TABLES 1
#define NO_DEPTH (-2) /* what a push or a pop gives with no tool */

enum module {
	CORE = 1,
	DOMAINS = 5,
};

enum message_type {
	ASCII = 1,
	WIDE = 2,
	REGISTERED = 3,
};

struct attributes {
	uint16_t version, size;
	u32 category, colour_type, colour, payload_type, reserved;
	u64 payload;
	u32 message_type;
	const void *message;
};

struct tables {
	size_t size;
	int (*table_of)(int module, void ****table, unsigned int *count);
};

void hfk_range(const char *name)
{
	hfk_send_range(name);
}

static int push(const char *name)
{
	hfk_send_range(name ?: "");
	return NO_DEPTH;
}

static int pop(void)
{
	hfk_send_range(NULL);
	return NO_DEPTH;
}

static char *narrow(const wchar_t *wide, char name[HFK_RANGE_TEXT_SIZE])
{
	size_t i;

	for (i = 0; wide && wide[i] && i < HFK_RANGE_TEXT_SIZE - 1; i++)
		name[i] = (char)(wide[i] < 0x80 ? wide[i] : '?');
	name[i] = '\0';
	return name;
}

static int push_wide(const wchar_t *wide)
{
	char name[HFK_RANGE_TEXT_SIZE];

	return push(narrow(wide, name));
}

static int push_attributes(const struct attributes *attributes)
{
	if (!attributes || attributes->size < sizeof(*attributes))
		return push(NULL);
	if (attributes->message_type == WIDE)
		return push_wide(attributes->message);
	return push(attributes->message_type == ASCII || attributes->message_type == REGISTERED ?
			    attributes->message :
			    NULL);
}

static int push_in_domain(const void *domain, const struct attributes *attributes)
{
	(void)domain;
	return push_attributes(attributes);
}

/* The handle is the text. NVTX never gives one back. */
static const void *register_text(const void *domain, const char *text)
{
	(void)domain;
	return strndup(text ?: "", HFK_RANGE_TEXT_SIZE);
}

static const void *register_wide(const void *domain, const wchar_t *wide)
{
	char name[HFK_RANGE_TEXT_SIZE];

	return register_text(domain, narrow(wide, name));
}

int InitializeInjectionNvtx2(const void *(*tables_of)(u32 id))
{
	static const struct {
		enum module module;
		unsigned int index;
		void *function;
	} taken[] = {
		{ CORE, 8, push_attributes },	{ CORE, 9, push },
		{ CORE, 10, push_wide },	{ CORE, 11, pop },
		{ DOMAINS, 4, push_in_domain }, { DOMAINS, 5, pop },
		{ DOMAINS, 10, register_text }, { DOMAINS, 11, register_wide },
	};
	const struct tables *tables = tables_of(CALLBACK_TABLES);
	unsigned int count;
	void ***table;
	size_t i;

	if (!tables || tables->size < sizeof(*tables))
		return 0;
	for (i = 0; i < ARRAY_SIZE(taken); i++)
		if (tables->table_of(taken[i].module, &table, &count) && taken[i].index < count &&
		    table[taken[i].index])
			*table[taken[i].index] = taken[i].function;
	return 1;
}
