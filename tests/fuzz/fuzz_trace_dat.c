// SPDX-License-Identifier: GPL-2.0
/*
 * A trace.dat, of either version. Reading one takes a child process, which is slow under the
 * sanitizers. So most inputs go only as far as the index and the mended copy.
 */
#include <string.h>
#include <unistd.h>

#include "file/import/dat_copy.h"

#include "fuzz.h"

#define INPUTS_PER_FULL_READ 7

static void mend(const u8 *data, size_t size)
{
	struct hfk_dat_index index;
	int fd = empty_file();

	append(fd, data, size);
	if (!hfk_dat_index_read(&index, fd, "input") && !hfk_dat_check_sizes(&index)) {
		fd = hfk_dat_mend(&index);
		if (fd >= 0)
			close(fd);
	}
	hfk_dat_index_release(&index);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	u64 hash = 0;
	size_t i;

	if (size < strlen(HFK_DAT_MAGIC) || memcmp(data, HFK_DAT_MAGIC, strlen(HFK_DAT_MAGIC)) != 0)
		return 0;
	for (i = 0; i < size; i += sizeof(u64))
		hash += data[i];
	if (hash % INPUTS_PER_FULL_READ)
		mend(data, size);
	else
		view_bytes(data, size);
	return 0;
}
