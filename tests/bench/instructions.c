// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../guest/workloads/common/common.h"
#include "instructions.h"

#define QUOTED(string) #string
#define BYTES(string) ".ascii " QUOTED(string)

static uint64_t number_after(const char *text, const char *label)
{
	const char *at = strstr(text, label);

	REQUIRE(at);
	return strtoull(at + strcspn(at, "0123456789"), NULL, 10);
}

/* The clock also runs while the CPU is halted, and only this file has that time to the ns. */
uint64_t guest_instructions(void)
{
	FILE *file = fopen("/proc/timer_list", "re");
	static char text[32768];
	size_t length;

	REQUIRE(file);
	length = fread(text, 1, sizeof(text) - 1, file);
	text[length] = '\0';
	fclose(file);
	__asm__ volatile(BYTES(PROFILE_MARK));
	return number_after(text, "now at") - number_after(text, ".idle_sleeptime") -
	       number_after(text, ".iowait_sleeptime");
}
