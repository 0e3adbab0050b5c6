/* SPDX-License-Identifier: GPL-2.0 */
/* A probe on one of a module's functions. It pins nothing, so detach it before the module goes. */
#ifndef HFK_HOOKS_FUNCTION_HOOK_H
#define HFK_HOOKS_FUNCTION_HOOK_H

#include "hooks/hooks.h"

struct hfk_module_function;

/* @module is NULL for a function of the kernel image. Returns an ERR_PTR on failure. */
struct hfk_module_function *hfk_module_function_attach(const char *module,
						       const struct hfk_hook *hook);
/* Frees it too. */
void hfk_module_function_detach(struct hfk_module_function *function);
unsigned int hfk_module_function_misses(const struct hfk_module_function *function);

#endif
