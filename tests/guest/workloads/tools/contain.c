// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: contain CGROUP IMAGE COMMAND [ARGUMENT...]
 * Runs COMMAND as the first process of a container: in that cgroup, in pid, mount and cgroup
 * namespaces of its own, and on an overlay of the folder IMAGE. It shares the host's programs and
 * devices, and has the working directory as /out. Its pid on the host goes to descriptor 3.
 */
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../common/common.h"

#define PID_DESCRIPTOR 3

static void join(const char *cgroup)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/cgroup.procs", cgroup);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	REQUIRE(fd >= 0 && write(fd, "0", 1) == 1);
}

static void mount_at(const char *folder, const char *source, const char *type, const char *options)
{
	mkdir(folder, 0755);
	REQUIRE(!mount(source, folder, type, type ? 0 : MS_BIND | MS_REC, options));
}

static void enter_root(const char *image)
{
	char out[PATH_MAX], layers[PATH_MAX];

	REQUIRE(getcwd(out, sizeof(out)) && !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	mount_at("/mnt", "tmpfs", "tmpfs", NULL);
	REQUIRE(!chdir("/mnt") && !mkdir("upper", 0755) && !mkdir("work", 0755));
	snprintf(layers, sizeof(layers), "lowerdir=%s,upperdir=upper,workdir=work", image);
	mount_at("root", "overlay", "overlay", layers);
	REQUIRE(!chdir("root") && !symlink("usr/lib", "lib") && !symlink("usr/lib64", "lib64"));
	mount_at("usr", "/usr", NULL, NULL);
	mount_at("dev", "/dev", NULL, NULL);
	mount_at("run", "/run", NULL, NULL);
	mount_at("out", out, NULL, NULL);
	mount_at("proc", "proc", "proc", NULL);
	mount_at("sys", "sysfs", "sysfs", NULL);
	mount_at("sys/fs/cgroup", "cgroup2", "cgroup2", NULL);
	REQUIRE(!syscall(SYS_pivot_root, ".", ".") && !umount2(".", MNT_DETACH) && !chdir("/out"));
}

int main(int argc, char **argv)
{
	pid_t child;
	int status = 0;

	REQUIRE(argc >= 4 && !unshare(CLONE_NEWPID));
	child = fork();
	if (!child) {
		close(PID_DESCRIPTOR);
		join(argv[1]);
		REQUIRE(!unshare(CLONE_NEWNS | CLONE_NEWCGROUP));
		enter_root(argv[2]);
		REQUIRE(!execvp(argv[3], argv + 3));
	}
	REQUIRE(dprintf(PID_DESCRIPTOR, "%d\n", child) > 0 && waitpid(child, &status, 0) == child);
	return !!status;
}
