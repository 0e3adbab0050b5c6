// SPDX-License-Identifier: LGPL-2.1
#include <fcntl.h>
#include <unistd.h>

#include "uapi/hfk_records.h"

#include "record/presence.h"

/*
 * A recorder holds a shared lock on one byte of this file, which everyone may read. It blocks
 * nobody.
 */
#define LOCKED_FILE "/proc/version"
/* Each session counts as a user of hfkmod. Unlike the lock, the count shows in containers too. */
#define MODULE_USERS "/sys/module/hfkmod/refcnt"

static struct flock lock_of(short type)
{
	return (struct flock){ .l_type = type, .l_start = HFK_PRCTL_RANGE, .l_len = 1 };
}

int hfk_presence_announce(void)
{
	int fd = open(LOCKED_FILE, O_RDONLY | O_CLOEXEC);
	struct flock lock = lock_of(F_RDLCK);

	if (fd >= 0)
		fcntl(fd, F_OFD_SETLK, &lock);
	return fd;
}

static bool is_locked(void)
{
	int fd = open(LOCKED_FILE, O_RDONLY | O_CLOEXEC);
	struct flock lock = lock_of(F_WRLCK);
	bool locked;

	if (fd < 0)
		return false;
	locked = !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
	close(fd);
	return locked;
}

static bool module_has_users(void)
{
	int fd = open(MODULE_USERS, O_RDONLY | O_CLOEXEC);
	char digit;
	bool used;

	if (fd < 0)
		return false;
	used = read(fd, &digit, 1) == 1 && digit != '0';
	close(fd);
	return used;
}

bool hfk_presence_detect(void)
{
	return module_has_users() || is_locked();
}
