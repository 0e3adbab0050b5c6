/* SPDX-License-Identifier: GPL-2.0 */
/* What a hook in a driver can tell the source "invalidation". */
#ifndef HFK_SOURCES_INVALIDATION_H
#define HFK_SOURCES_INVALIDATION_H

#include <linux/types.h>

/*
 * Has the current task's call of the MMU notifiers recorded, however short that call is.
 * False if the task is in no such call on watched memory. Call with interrupts off.
 */
bool hfk_notifier_met_device(void);

#endif
