/* SPDX-License-Identifier: LGPL-2.1 */
#ifndef HFK_BASE_THREAD_H
#define HFK_BASE_THREAD_H

#include <pthread.h>

#include "base/base.h"

/* The thread takes no signal, since those are the calling program's. */
int hfk_start_thread(pthread_t *thread, const char *name, void *(*run)(void *argument),
		     void *argument);
/* False if the thread still runs at @deadline, by CLOCK_REALTIME. */
bool hfk_join_by(pthread_t thread, u64 deadline);

#endif
