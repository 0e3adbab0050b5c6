// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: openmp SLOWER
 * Two OpenMP threads page side by side, and the first then submits. Thread SLOWER has more to
 * read. Prints its truth, and then the other's.
 */
#include <stdlib.h>

#include "common/set_up.h"

#define THREADS 2

int main(int argc, char **argv)
{
	struct buffer whole = make_buffer("swap", 3 * MIB), parts[THREADS];
	struct truth truths[THREADS];
	int slower, i;

	REQUIRE(argc == 2);
	slower = !!strtol(argv[1], NULL, 10);
	parts[slower] = (struct buffer){ .bytes = whole.bytes, .size = 2 * MIB };
	parts[!slower] = (struct buffer){ .bytes = whole.bytes + 2 * MIB, .size = MIB };
	open_gpus();

	/* The first region starts the second thread. */
#pragma omp parallel num_threads(THREADS)
	now_ns();
	lock_all_but(&whole);
	end_set_up();

#pragma omp parallel for num_threads(THREADS) schedule(static)
	for (i = 0; i < THREADS; i++) {
		begin_truth(&truths[i]);
		touch(&parts[i]);
		end_truth(&truths[i]);
	}
	run_job();

	print_truth(&truths[slower], &parts[slower]);
	print_truth(&truths[!slower], &parts[!slower]);
	return 0;
}
