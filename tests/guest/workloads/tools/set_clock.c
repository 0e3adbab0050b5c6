// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: set_clock SECONDS [ERROR_US]
 * Sets the guest's wall clock, and as a time daemon would, declares it synchronised to that bound.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timex.h>
#include <time.h>

#include "../common/common.h"

int main(int argc, char **argv)
{
	struct timex claim = { .modes = ADJ_STATUS | ADJ_MAXERROR };
	FILE *file = fopen("/proc/cmdline", "re");
	struct timespec time = { 0 };
	char line[1024];

	REQUIRE(file && fgets(line, sizeof(line), file) && strstr(line, " hfk.guest=1"));
	REQUIRE(argc >= 2);
	time.tv_sec = strtol(argv[1], NULL, 10);
	REQUIRE(!clock_settime(CLOCK_REALTIME, &time));
	if (argc > 2) {
		claim.maxerror = strtol(argv[2], NULL, 10);
		REQUIRE(adjtimex(&claim) == TIME_OK);
	}
	return 0;
}
