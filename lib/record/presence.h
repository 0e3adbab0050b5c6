/* SPDX-License-Identifier: LGPL-2.1 */
/* How a program without privileges learns that somebody records. No sign outlives its recorder. */
#ifndef HFK_RECORD_PRESENCE_H
#define HFK_RECORD_PRESENCE_H

#include "base/base.h"

/* For a recorder without hfkmod. It is lit until the descriptor is closed. -1 if it cannot be, which is no failure. */
int hfk_presence_announce(void);
/* Safe in a signal handler, but for errno. */
bool hfk_presence_detect(void);

#endif
