/* SPDX-License-Identifier: GPL-2.0 */
/* Starts COMMAND, and holds it before its exec until the recorder watches it. */
#ifndef HFK_COMMAND_H
#define HFK_COMMAND_H

#include <signal.h>

#include "preload.h"
#include "user.h"

struct command {
	const char *name;
	pid_t pid; /* 0 if there is none, or no longer */
	int socket;
	int wait_status;
};

/* These two return the exit status. @mask is the child's mask of signals. */
int hold_command(struct command *command, char **argv, const struct user *user,
		 const sigset_t *mask, bool stdout_to_stderr);
int release_command(struct command *command, const struct preload *preload);
/* Whether it has ended, if need be after waiting for up to @timeout_ms. */
bool reap_command(struct command *command, int timeout_ms);
/* Kills a command that has not been released, or has only just been. */
void kill_command(struct command *command);

#endif
