// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shared/channel.h"

#include "hfkread.h"
#include "preload.h"

#define FROM_PROGRAM "/../lib/hfk/" HFK_PRELOAD_FILE

/* Returns why it cannot be used, or NULL. */
static const char *look_for(struct preload *preload, char *path, size_t size)
{
	char program[PATH_MAX] = "";

	snprintf(path, size, HFK_PRELOAD_FILE);
	if (readlink("/proc/self/exe", program, sizeof(program) - 1) < 0)
		return "hfkread's own path is unknown; mount /proc";
	snprintf(path, size, "%s" FROM_PROGRAM, dirname(program));
	if (!realpath(path, preload->library))
		return "it is not there; install it with 'make install-tools'";
	return strpbrk(preload->library, " :") ?
		       "LD_PRELOAD takes no space or colon; install hfk elsewhere" :
		       NULL;
}

int find_preload(struct preload *preload)
{
	char path[PATH_MAX + sizeof(FROM_PROGRAM)];
	const char *obstacle = look_for(preload, path, sizeof(path));

	if (obstacle)
		preload->library[0] = '\0';
	return obstacle && preload->is_needed ? fail("cannot use %s: %s", path, obstacle) :
						STATUS_OK;
}

int use_preload(const struct preload *preload)
{
	const char *others = getenv("LD_PRELOAD");
	char *list;

	/* COMMAND may run as a user who cannot read it. */
	if (!preload->library[0] || (!preload->is_needed && access(preload->library, R_OK)))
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
