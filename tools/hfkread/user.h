/* SPDX-License-Identifier: GPL-2.0 */
/* The user for whom root works: the one who called sudo, or the one that --user names. */
#ifndef HFK_USER_H
#define HFK_USER_H

#include <stdbool.h>
#include <sys/types.h>

struct user {
	bool differs; /* from this process's own; if not, the rest is unset */
	uid_t uid;
	gid_t gid;
	char name[256]; /* these two are empty for an id without an account */
	char home[4096];
};

/* @name may be NULL. Returns the exit status. */
int find_user(struct user *user, const char *name);
/* Switches user for good, in a child. Returns -1 with errno set. */
int become_user(const struct user *user);

#endif
