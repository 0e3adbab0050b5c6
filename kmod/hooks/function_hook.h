/* SPDX-License-Identifier: GPL-2.0 */
/* A probe on one of a module's functions. It pins nothing, so detach it before the module goes. */
#ifndef HFK_HOOKS_FUNCTION_HOOK_H
#define HFK_HOOKS_FUNCTION_HOOK_H

#include "hooks/hooks.h"

struct hfk_function_hook;

/* @module is NULL for a function of the kernel image. Returns an ERR_PTR on failure. */
struct hfk_function_hook *hfk_function_hook_attach(const char *module, const struct hfk_hook *hook);
/* Also frees @function. */
void hfk_function_hook_detach(struct hfk_function_hook *function);
unsigned int hfk_function_hook_misses(const struct hfk_function_hook *function);

#endif
