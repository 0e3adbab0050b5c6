// SPDX-License-Identifier: GPL-2.0
/* Looks for kernel addresses, and for anything but zeros in the bytes that hold no value. */
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "uapi/hfk_stacks.h"

#include "session.h"

/* Of each of the kernel's ranges. A guest uses no more, and a hash all but never falls there. */
#define USED_SIZE (64ULL << 30)
/* As tests/rig/boot gives them. */
#define NUMA_NODES 3
#define IS_PADDED(text) is_padded(text, (text) + sizeof(text))

static struct {
	Elf64_Ehdr header;
	Elf64_Phdr ranges[64];
} kcore;

/* Before a check gives up its privileges. */
static __attribute__((constructor)) void read_kernel_ranges(void)
{
	int fd = open("/proc/kcore", O_RDONLY | O_CLOEXEC);

	REQUIRE(read(fd, &kcore, sizeof(kcore)) == sizeof(kcore));
	REQUIRE(kcore.header.e_phoff == sizeof(kcore.header) &&
		kcore.header.e_phnum <= ARRAY_SIZE(kcore.ranges));
	close(fd);
}

bool is_kernel_address(uint64_t word)
{
	const Elf64_Phdr *range;

	for (range = kcore.ranges;
	     word >> 56 == 0xff && range < kcore.ranges + kcore.header.e_phnum; range++)
		if (range->p_type == PT_LOAD && word - range->p_vaddr < range->p_memsz &&
		    word - range->p_vaddr < USED_SIZE)
			return true;
	return false;
}

/* At the top of a stack, an address's lower half looks like the upper half of the kernel's. */
static bool ends_in_stack_address(const char *bytes, size_t size, size_t at)
{
	uint64_t next;

	at += sizeof(uint32_t);
	if (at % sizeof(next) || at + sizeof(next) > size)
		return false;
	memcpy(&next, bytes + at, sizeof(next));
	return next >> 32 == 0x7fff;
}

/* As a number, or as text. */
static bool holds_kernel_address(const char *bytes, size_t size)
{
	char digits[17] = "";
	const char *text;
	uint64_t word;
	size_t at;

	for (at = 0; at + sizeof(word) <= size; at += sizeof(uint32_t)) {
		memcpy(&word, bytes + at, sizeof(word));
		if (is_kernel_address(word) && !ends_in_stack_address(bytes, size, at))
			return true;
	}
	for (text = bytes; (text = memchr(text, 'f', bytes + size - text)); text++)
		if (text + 16 <= bytes + size &&
		    is_kernel_address(strtoull(memcpy(digits, text, 16), NULL, 16)))
			return true;
	return false;
}

static bool is_zero(const void *from, const void *to)
{
	const char *byte;

	for (byte = from; byte < (const char *)to; byte++)
		if (*byte)
			return false;
	return from <= to;
}

static bool is_padded(const char *text, const char *end)
{
	const char *nul = memchr(text, 0, end - text);

	return nul && is_zero(nul, end);
}

static bool is_clean_stack(const struct hfk_record_stack *stack, const char *end)
{
	const char *frames = (const char *)(stack->data + stack->register_count);
	const char *user = frames + stack->kernel_size;

	return !stack->reserved && user + stack->user_size == end &&
	       is_zero(frames + strnlen(frames, stack->kernel_size), user);
}

static bool is_clean_record(const struct hfk_record *header)
{
	const union {
		struct hfk_record_task task;
		struct hfk_record_timeline timeline;
		struct hfk_record_paging paging;
		struct hfk_record_limit limit;
		struct hfk_record_target target;
		struct hfk_record_call call;
		struct hfk_record_return exit;
		struct hfk_record_preloaded preloaded;
		struct hfk_record_mapping mapping;
		struct hfk_record_format format;
		struct hfk_record_module module;
		struct hfk_record_stack stack;
	} *as = (const void *)header;
	const char *end = (const char *)header + header->size;

	switch (header->type) {
	case HFK_RECORD_TASK:
		return IS_PADDED(as->task.comm) && IS_PADDED(as->task.process_comm) &&
		       is_padded((const char *)(&as->task + 1), end);
	case HFK_RECORD_MAPPING:
		return !as->mapping.reserved && is_padded(as->mapping.name, end);
	case HFK_RECORD_TIMELINE:
		return IS_PADDED(as->timeline.driver) && IS_PADDED(as->timeline.name);
	case HFK_RECORD_PAGING:
		return !as->paging.reserved;
	case HFK_RECORD_LIMIT:
		return IS_PADDED(as->limit.cgroup);
	case HFK_RECORD_FORMAT:
		return is_padded(as->format.text, end);
	case HFK_RECORD_MODULE:
		return is_zero(as->module.data + as->module.size, end);
	case HFK_RECORD_STACK:
		return is_clean_stack(&as->stack, end);
	case HFK_RECORD_WAKE:
	case HFK_RECORD_FORK:
	case HFK_RECORD_SERVICE:
	case HFK_RECORD_OWNER:
	case HFK_RECORD_LIBRARY:
		return !as->target.reserved;
	case HFK_RECORD_CALL:
		return as->call.node_number <= NUMA_NODES;
	case HFK_RECORD_PRELOADED:
		return is_zero(as->preloaded.reserved, end);
	case HFK_RECORD_RETURN:
		return is_zero(as->exit.reserved, end);
	default:
		return true;
	}
}

static bool is_clean_result(unsigned long command, const void *result)
{
	const union {
		struct hfk_version version;
		struct hfk_start start;
		struct hfk_source_status source;
		struct hfk_hook_status hook;
		struct hfk_found_library library;
	} *as = result;

	switch (command) {
	case HFK_IOC_VERSION:
		return IS_PADDED(as->version.release);
	case HFK_IOC_START:
		return is_zero(as->start.reserved, &as->start + 1);
	case HFK_IOC_SOURCE:
		return IS_PADDED(as->source.name) && IS_PADDED(as->source.failed_probe);
	case HFK_IOC_HOOK:
		return IS_PADDED(as->hook.module) && IS_PADDED(as->hook.name) &&
		       IS_PADDED(as->hook.purpose);
	case HFK_IOC_NEXT_LIBRARY:
		return IS_PADDED(as->library.name);
	default:
		return true;
	}
}

static void vet(const char *bytes, size_t size, bool is_clean)
{
	size_t at;

	if (is_clean && !holds_kernel_address(bytes, size))
		return;
	fprintf(stderr, "%s got out in:", is_clean ? "A kernel address" : "A stale byte");
	for (at = 0; at < size; at++)
		fprintf(stderr, "%s%02hhx", at % 8 ? "" : " ", bytes[at]);
	fputc('\n', stderr);
	exit(1);
}

void vet_record(const struct hfk_record *record)
{
	const struct hfk_record_stack *stack = (const void *)record;
	/* What a program has on its own stack is none of the kernel's doing. */
	size_t programs = record->type == HFK_RECORD_STACK ? stack->user_size : 0;

	REQUIRE(record->size % HFK_RECORD_ALIGN == 0 && record->type && programs < record->size);
	vet((const char *)record, record->size - programs, is_clean_record(record));
}

void vet_result(unsigned long command, const void *result)
{
	vet(result, _IOC_SIZE(command), is_clean_result(command, result));
}
