// SPDX-License-Identifier: GPL-2.0
/* A library that is linked to a runtime, as a Python module is. It also serves as another preload. */
#include <dlfcn.h>
#include <stdio.h>

#include "../../guest/workloads/runtime/stand_in.h"

int plugin_work(void);

int plugin_work(void)
{
	return cuCtxSynchronize();
}

#ifdef INTERPOSES
int cuCtxSynchronize(void)
{
	__typeof__(cuCtxSynchronize) *next = dlsym(RTLD_NEXT, "cuCtxSynchronize");

	puts("interposed");
	return next();
}
#endif
