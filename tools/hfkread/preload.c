// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shared/channel.h"

#include "hfkread.h"
#include "preload.h"

#define FROM_PROGRAM "/../lib/hfk/libhfk-preload.so"

int find_preload(struct preload *preload)
{
	char program[PATH_MAX] = "", path[PATH_MAX + sizeof(FROM_PROGRAM)];

	if (readlink("/proc/self/exe", program, sizeof(program) - 1) < 0)
		return fail("cannot find hfkread's own path: %s; mount /proc", strerror(errno));
	snprintf(path, sizeof(path), "%s" FROM_PROGRAM, dirname(program));
	if (!realpath(path, preload->library))
		return fail("cannot find %s: %s; install it with 'make install-tools'", path,
			    strerror(errno));
	if (strpbrk(preload->library, " :"))
		return fail(
			"cannot preload %s, whose path has a space or a colon; install hfk elsewhere",
			preload->library);
	return STATUS_OK;
}

int use_preload(const struct preload *preload)
{
	const char *others = getenv("LD_PRELOAD");
	char *list;

	if (!preload->library[0])
		return 0;
	/* It comes last, so that it sees what the others really call. Another tool's NVTX stays. */
	if (asprintf(&list, "%s%s%s", others ?: "", others && *others ? ":" : "",
		     preload->library) < 0 ||
	    setenv("LD_PRELOAD", list, true) ||
	    setenv("NVTX_INJECTION64_PATH", preload->library, false))
		return -1;
	free(list);
	return preload->channel[0] ? setenv(HFK_CHANNEL_VARIABLE, preload->channel, true) :
				     unsetenv(HFK_CHANNEL_VARIABLE);
}
