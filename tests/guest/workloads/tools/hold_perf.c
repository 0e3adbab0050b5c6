// SPDX-License-Identifier: GPL-2.0
/*
 * Leaves a child behind that holds a perf event of its own. The machine's first such event patches
 * the scheduler, and so does the end of the last, and a traced call needs one.
 */
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../common/common.h"

int main(void)
{
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
	};

	REQUIRE(syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0) >= 0);
	REQUIRE(!daemon(0, 0));
	return pause();
}
