/* SPDX-License-Identifier: LGPL-2.1 */
/* Turns an object's imports of traced functions to their stubs. */
#ifndef HFK_PRELOAD_IMPORTS_H
#define HFK_PRELOAD_IMPORTS_H

#include "stub.h"

/* For the object around @address, once the loader has relocated it. */
void hfk_divert_imports(const void *address);
/* Binds @stub's lazy import if the loader has no choice, and returns the new stub; or else @stub. */
const struct hfk_stub *hfk_bind_if_certain(const struct hfk_stub *stub);
/* After a call that has let the loader bind @stub's lazy import. */
void hfk_divert_again(const struct hfk_stub *stub);

#endif
