// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: on_amdgpu CASE
 * Copies memory on the real amdgpu. Most cases do the same work a few times as "control", and once
 * as "sick", and print a line of truth each time.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vega10_sdma_pkt_open.h>

#include "case.h"

#define REST_MS 100

void begin_role(struct truth *truth)
{
	sleep_ms(REST_MS);
	begin_truth(truth);
}

void end_role(struct truth *truth, const char *role, const struct buffer *buffer)
{
	end_truth(truth);
	print_truth_and(truth, buffer, "\"role\": \"%s\"", role);
}

void write_pattern(const struct buffer *buffer)
{
	uint64_t *words = (uint64_t *)buffer->bytes;
	size_t i;

	for (i = 0; i < buffer->size / sizeof(*words); i++)
		words[i] = ~i;
}

void check_pattern(const char *bytes, size_t size)
{
	const uint64_t *words = (const uint64_t *)bytes;
	size_t i = 0;

	while (i < size / sizeof(*words) && words[i] == ~i)
		i++;
	REQUIRE(i == size / sizeof(*words));
}

uint32_t *write_copy(uint32_t *words, uint64_t to, uint64_t from, size_t size)
{
	size_t at;

	for (at = 0; at < size; at += COPY_PIECE, words += COPY_WORDS) {
		const uint32_t packet[COPY_WORDS] = {
			SDMA_PKT_HEADER_OP(SDMA_OP_COPY),
			(size - at < COPY_PIECE ? size - at : COPY_PIECE) - 1,
			0,
			from + at,
			(from + at) >> 32,
			to + at,
			(to + at) >> 32,
		};

		memcpy(words, packet, sizeof(packet));
	}
	return words;
}

void discard(const struct buffer *buffer)
{
	REQUIRE(!madvise(buffer->bytes, buffer->size, MADV_DONTNEED));
}

struct partner start_partner(void (*run)(const struct partner *parent))
{
	int sockets[2];
	pid_t pid;

	REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
	pid = fork();
	REQUIRE(pid >= 0);
	close(sockets[!!pid]);
	if (!pid) {
		run(&(struct partner){ getppid(), sockets[1] });
		exit(0);
	}
	return (struct partner){ pid, sockets[0] };
}

void meet(const struct partner *partner)
{
	char byte = 0;

	REQUIRE(write(partner->socket, &byte, 1) == 1 && read(partner->socket, &byte, 1) == 1);
}

void join_partner(const struct partner *partner)
{
	int status;

	REQUIRE(waitpid(partner->pid, &status, 0) == partner->pid && !status);
}

int main(int argc, char **argv)
{
	const struct test_case *const groups[] = { graphics_cases, compute_cases, hip_cases };
	const struct test_case *known;
	size_t i;

	for (i = 0; argc == 2 && i < ARRAY_SIZE(groups); i++) {
		for (known = groups[i]; known->name; known++) {
			if (!strcmp(known->name, argv[1])) {
				known->run();
				return 0;
			}
		}
	}
	fputs("usage: on_amdgpu CASE\n", stderr);
	return 2;
}
