// SPDX-License-Identifier: GPL-2.0
/* The JSON of PyTorch's profiler. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	view_profilers_file(data, size);
	return 0;
}
