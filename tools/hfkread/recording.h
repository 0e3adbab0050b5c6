/* SPDX-License-Identifier: GPL-2.0 */
/* What run and record share, and the parts of it that top and monitor use too. */
#ifndef HFK_RECORDING_H
#define HFK_RECORDING_H

#include <signal.h>

#include "hfkread.h"
#include "output.h"

struct recording {
	struct output output; /* still open; call close_output() even after a failure */
	int command_status; /* COMMAND's own failure, or 0 */
};

/* Records into @path, or with NULL into a file without a name. Returns the exit status. */
int make_recording(struct recording *recording, const struct options *options, const char *path);

struct hfk_record_options recording_request(const struct options *options);
/* @command is the pid of COMMAND, or 0. Returns the exit status. */
int watch_chosen(struct hfk_recorder *recorder, const struct options *options, pid_t command);
/* A descriptor that is readable once the process of -p has ended, or -1. */
int open_chosen_process(const struct options *options);
/*
 * Blocks the signals that end a recording, and @also unless it is 0. Returns a signalfd for them.
 */
int divert_signals(int also, sigset_t *old_mask);

#endif
