/* SPDX-License-Identifier: GPL-2.0 */
/* Makes a stack record of the program's own stack. */
#ifndef HFK_TESTS_OWN_STACK_H
#define HFK_TESTS_OWN_STACK_H

#include <elf.h>
#include <fcntl.h>
#include <ucontext.h>
#include <unistd.h>

#include "uapi/hfk_stacks.h"

#include "../../guest/workloads/common/call_site.h"
#include "scene.h"

static struct hfk_record_stack *record;

static OWN_FRAME void read_registers(const mcontext_t *context)
{
#ifdef __x86_64__
	static const int order[] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
				     REG_RBP, REG_RSP, REG_R8,	REG_R9,	 REG_R10, REG_R11,
				     REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP };

	for (; record->register_count < ARRAY_SIZE(order); record->register_count++)
		record->data[record->register_count] =
			context->gregs[order[record->register_count]];
	record->machine = EM_X86_64;
	record->ip = context->gregs[REG_RIP];
	record->user_address = context->gregs[REG_RSP];
#else
	memcpy(record->data, context->regs, sizeof(context->regs));
	record->data[31] = context->sp;
	record->register_count = 32;
	record->machine = EM_AARCH64;
	record->ip = context->pc;
	record->user_address = context->sp;
#endif
}

/* Does what the module does. */
static OWN_FRAME int copy_stack(void)
{
	int memory = open("/proc/self/mem", O_RDONLY);
	static ucontext_t context;
	ssize_t size;

	*record = (struct hfk_record_stack){ .header.tid = getpid(), .tgid = getpid() };
	getcontext(&context);
	read_registers(&context.uc_mcontext);
	size = pread(memory, record->data + record->register_count, HFK_STACK_MAX_USER_SIZE,
		     record->user_address);
	assert_true(size > 0);
	record->user_size = size;
	record->header.size = sizeof(*record) + record->register_count * sizeof(u64) + size;
	record->header.time = hfk_clock_ns(CLOCK_MONOTONIC);
	return close(memory);
}

#endif
