// SPDX-License-Identifier: GPL-2.0
/* The SQLite export of Nsight Systems. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	view_profilers_file(data, size);
	return 0;
}
