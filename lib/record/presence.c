// SPDX-License-Identifier: LGPL-2.1
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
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

/* These run inside any program, where open(), read() and close() would be points of cancellation. */
static long open_to_read(const char *path)
{
	return syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

static void read_start(const char *path, char *text, size_t size)
{
	long fd = open_to_read(path), length = fd < 0 ? 0 : syscall(SYS_read, fd, text, size - 1);

	text[length > 0 ? length : 0] = '\0';
	if (fd >= 0)
		syscall(SYS_close, fd);
}

static bool is_locked(void)
{
	long fd = open_to_read(LOCKED_FILE);
	struct flock lock = lock_of(F_WRLCK);
	bool locked;

	if (fd < 0)
		return false;
	locked = !syscall(SYS_fcntl, fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
	syscall(SYS_close, fd);
	return locked;
}

static bool module_has_users(void)
{
	char count[2];

	read_start(MODULE_USERS, count, sizeof(count));
	return count[0] && count[0] != '0';
}

unsigned int hfk_count_filters(void)
{
	static const char key[] = "Seccomp_filters:\t";
	char status[4096];
	const char *at;

	read_start("/proc/self/status", status, sizeof(status));
	at = strstr(status, key);
	return at ? hfk_small_number(at + strlen(key)) : 0;
}

bool hfk_presence_detect(void)
{
	return module_has_users() || is_locked();
}
