// SPDX-License-Identifier: LGPL-2.1
#include <signal.h>
#include <string.h>

#include "base/thread.h"

int hfk_start_thread(pthread_t *thread, const char *name, void *(*run)(void *argument),
		     void *argument)
{
	sigset_t all, old;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	error = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (error)
		return hfk_fail("cannot start a thread: %s; check ulimit -u", strerror(error));
	pthread_setname_np(*thread, name);
	return 0;
}

bool hfk_join_by(pthread_t thread, u64 deadline)
{
	const struct timespec until = { (time_t)(deadline / NS_PER_S),
					(long)(deadline % NS_PER_S) };

	return !pthread_timedjoin_np(thread, NULL, &until);
}
