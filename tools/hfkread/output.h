/* SPDX-License-Identifier: GPL-2.0 */
/* The capture's file. It takes the place of an older one only once recording has begun. */
#ifndef HFK_OUTPUT_H
#define HFK_OUTPUT_H

#include "user.h"

struct output {
	int fd;
	const char *path;
	char *draft; /* its name until then, or NULL */
};

/* With no @path, a file without a name. Both return the exit status. */
int open_output(struct output *output, const char *path, const struct user *owner);
int publish_output(struct output *output);
/* Call this even after a failure. It removes a file that was never published. */
void close_output(struct output *output);

#endif
