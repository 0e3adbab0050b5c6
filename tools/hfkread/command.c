// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command.h"
#include "hfkread.h"

#define REAP_INTERVAL_MS 10

/* The socket carries what to preload, to let the child go, and back an errno if it could not. */
static _Noreturn void run_child(int socket, char **argv, const struct user *user,
				const sigset_t *mask, bool stdout_to_stderr)
{
	struct preload preload;
	int error = 0;

	if (become_user(user) || (stdout_to_stderr && dup2(STDERR_FILENO, STDOUT_FILENO) < 0))
		error = -errno;
	if (recv(socket, &preload, sizeof(preload), MSG_WAITALL) != sizeof(preload))
		_exit(STATUS_FAILURE);
	if (!error && use_preload(&preload))
		error = errno;
	if (!error) {
		sigprocmask(SIG_SETMASK, mask, NULL);
		execvp(argv[0], argv);
		error = errno;
	}
	send(socket, &error, sizeof(error), MSG_NOSIGNAL);
	_exit(STATUS_FAILURE);
}

int hold_command(struct command *command, char **argv, const struct user *user,
		 const sigset_t *mask, bool stdout_to_stderr)
{
	int sockets[2], error;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return fail("cannot start %s: %s; check ulimit -n", argv[0], strerror(errno));
	pid = fork();
	error = errno;
	if (!pid) {
		close(sockets[0]);
		run_child(sockets[1], argv, user, mask, stdout_to_stderr);
	}
	close(sockets[1]);
	if (pid < 0) {
		close(sockets[0]);
		return fail("cannot start %s: %s; check ulimit -u", argv[0], strerror(error));
	}
	*command = (struct command){ .name = argv[0], .pid = pid, .socket = sockets[0] };
	return STATUS_OK;
}

int release_command(struct command *command, const struct preload *preload)
{
	int error = 0;

	if (send(command->socket, preload, sizeof(*preload), MSG_NOSIGNAL) < 0 ||
	    recv(command->socket, &error, sizeof(error), MSG_WAITALL) < 0)
		error = errno;
	close(command->socket);
	command->socket = -1;
	if (error < 0)
		return fail("cannot switch user to run %s: %s; try --user root", command->name,
			    strerror(-error));
	if (error == ENOENT)
		return fail("cannot run %s: not found; check its name, and PATH, which sudo resets",
			    command->name);
	if (error)
		return fail(
			"cannot run %s: %s; check that it is a program that this user may execute",
			command->name, strerror(error));
	return STATUS_OK;
}

bool reap_command(struct command *command, int timeout_ms)
{
	while (command->pid) {
		if (waitpid(command->pid, &command->wait_status, WNOHANG)) {
			command->pid = 0;
			break;
		}
		if (timeout_ms <= 0)
			return false;
		usleep(REAP_INTERVAL_MS * 1000);
		timeout_ms -= REAP_INTERVAL_MS;
	}
	return true;
}

void kill_command(struct command *command)
{
	if (!command->pid)
		return;
	if (command->socket >= 0)
		close(command->socket);
	kill(command->pid, SIGKILL);
	waitpid(command->pid, NULL, 0);
	command->pid = 0;
}
