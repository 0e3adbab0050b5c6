/* SPDX-License-Identifier: GPL-2.0 */
/* top's interactive screen. */
#ifndef HFK_SCREEN_H
#define HFK_SCREEN_H

#include "watching.h"

/* Returns the exit status, or -1 if this build or this terminal has no screen to offer. */
int show_screen(struct watching *watching);

#endif
