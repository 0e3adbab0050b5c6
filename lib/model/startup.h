/* SPDX-License-Identifier: LGPL-2.1 */
/* The paging of a program that is starting, which makes no stall. */
#ifndef HFK_MODEL_STARTUP_H
#define HFK_MODEL_STARTUP_H

#include "model/thread.h"

void hfk_mark_startup(const struct hfk_process *process, struct hfk_paging_step *step);

#endif
