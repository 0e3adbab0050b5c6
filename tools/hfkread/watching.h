/* SPDX-License-Identifier: GPL-2.0 */
/* What top and monitor share: a monitor of this machine or of a capture, and the loop around it. */
#ifndef HFK_WATCHING_H
#define HFK_WATCHING_H

#include "hfkread.h"

struct watching {
	const struct options *options;
	struct hfk_monitor *monitor;
	int signals;
	int process; /* a descriptor of the process that -p names, or -1 */
	uint64_t next_read_ms;
	bool is_paced; /* a capture is replayed at its own speed */
	bool has_ended; /* nothing more will be read */
	bool must_stop;
	bool wants_save; /* SIGUSR1 has come */
	bool is_ready; /* the caller's descriptor was readable at the latest wait */
};

/* @fd is a capture to replay, or -1. Returns the exit status. */
int start_watching(struct watching *watching, const struct options *options, uint32_t flags, int fd,
		   const char *name);
/*
 * Waits for a signal, for @fd, or until a read is due, which it then makes; but no longer than
 * @most_ms, unless that is -1. Fails as the library does.
 */
int keep_watching(struct watching *watching, int fd, int most_ms);
/* Whether the interval that began at @since is over. If so, the next begins. */
bool interval_is_over(const struct watching *watching, uint64_t *since);
/* Call this even after a failure. */
void stop_watching(struct watching *watching);

#endif
