// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: device_checks CHECK [ARGUMENT]
 * Uses /dev/hfk directly. The checks are in device/, and this is what they share.
 */
#include <fcntl.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "checks.h"

const char *argument = "";

unsigned int argument_as_number(void)
{
	REQUIRE(*argument);
	return strtoul(argument, NULL, 10);
}

void use_gpus(void)
{
	open_gpus();
	/* A vgem fence is destroyed when the next replaces it. */
	run_job();
}

void run_jobs(unsigned int count)
{
	while (count--)
		run_job();
}

uint64_t fence_events(const struct session *session)
{
	uint64_t events = 0;
	int type;

	for (type = HFK_RECORD_FENCE_INIT; type <= HFK_RECORD_FENCE_DESTROY; type++)
		events += session->of_type[type];
	return events;
}

pid_t spawn(void (*run)(void))
{
	pid_t child = fork();

	REQUIRE(child >= 0);
	if (child)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	run();
	_exit(0);
}

void await_success(pid_t child)
{
	int status = 0;

	REQUIRE(waitpid(child, &status, 0) == child && !status);
}

void kill_and_reap(pid_t child)
{
	int status = 0;

	REQUIRE(!kill(child, SIGKILL) && waitpid(child, &status, 0) == child);
	REQUIRE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

void run_command(const char *command)
{
	pid_t child = fork();

	if (!child)
		REQUIRE(!execlp("bash", "bash", "-ec", command, NULL));
	REQUIRE(child > 0);
	await_success(child);
}

void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	require(fd >= 0 && write(fd, text, strlen(text)) > 0, path, __FILE__, __LINE__);
	close(fd);
}

uint64_t draw(void)
{
	return (uint64_t)random() << 42 ^ (uint64_t)random() << 21 ^ random();
}

uint64_t refault(const struct buffer *buffer)
{
	REQUIRE(!madvise(buffer->bytes, buffer->size, MADV_DONTNEED));
	touch(buffer);
	return buffer->size / getpagesize();
}

uint64_t faults_in(const struct hfk_record *record, const struct buffer *buffer)
{
	const struct hfk_record_paging *paging = (const void *)record;

	if (record->type != HFK_RECORD_PAGING)
		return 0;
	return paging->address - (uintptr_t)buffer->bytes < buffer->size ? paging->faults : 0;
}

void limit_capabilities(uint64_t kept)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
	size_t i;

	REQUIRE(!syscall(SYS_capget, &header, sets));
	for (i = 0; i < ARRAY_SIZE(sets); i++)
		sets[i].effective = sets[i].permitted & (kept >> 32 * i);
	REQUIRE(!syscall(SYS_capset, &header, sets));
}

int main(int argc, char **argv)
{
	static const struct check *const tables[] = {
		ring_checks,   nesting_checks, access_checks, argument_checks,
		reader_checks, hotplug_checks, probe_checks,
	};
	const struct check *check;
	size_t i;

	REQUIRE(argc == 2 || argc == 3);
	argument = argv[2] ?: "";
	setlinebuf(stdout);
	run_on_cpu(0);
	for (i = 0; i < ARRAY_SIZE(tables); i++) {
		for (check = tables[i]; check->name; check++) {
			if (!strcmp(argv[1], check->name)) {
				check->run();
				return 0;
			}
		}
	}
	fprintf(stderr, "there is no check '%s'\n", argv[1]);
	return 2;
}
