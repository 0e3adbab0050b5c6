/* SPDX-License-Identifier: LGPL-2.1 */
/* Remembers where each caller's calls go, for libraries that were loaded after the start. */
#ifndef HFK_PRELOAD_BINDINGS_H
#define HFK_PRELOAD_BINDINGS_H

#include "stub.h"

/* The real function behind an export, or NULL. Two callers may each have a runtime of their own. */
void *hfk_bind(struct hfk_stub *stub, const void *caller);
/* A library has been unloaded. */
void hfk_forget_bindings(void);

#endif
