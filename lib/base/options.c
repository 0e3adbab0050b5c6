// SPDX-License-Identifier: LGPL-2.1
#include "hfk/hfk.h"

#include "base/options.h"

int hfk_refuse_newer_options(void)
{
	return hfk_fail("libhfk %s lacks one of these options; upgrade it", hfk_version());
}

int hfk_check_options(const void *options, size_t first_size, size_t known_size,
		      const char *if_invalid)
{
	size_t size = *(const size_t *)options, i;

	if (size < first_size)
		return hfk_fail("%s", if_invalid);
	for (i = known_size; i < size; i++)
		if (((const u8 *)options)[i])
			return hfk_refuse_newer_options();
	return 0;
}
