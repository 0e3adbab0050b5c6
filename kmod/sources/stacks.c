// SPDX-License-Identifier: GPL-2.0
/*
 * Copies the stack behind a fault, for the reader to unwind. A copy is hundreds
 * of times the size of a paging record, so one copy serves a run of faults from
 * one call site, short faults are rate-limited, and stacks fill at most half a ring.
 */
#include <linux/kallsyms.h>
#include <linux/mm.h>
#include <linux/random.h>
#include <linux/sched/task_stack.h>
#include <linux/siphash.h>
#include <linux/slab.h>
#include <linux/stacktrace.h>

#include "compat/registers.h"
#include "core/emit.h"
#include "core/watch.h"
#include "probe/user_memory.h"
#include "sources/python.h"
#include "sources/stacks.h"
#include "uapi/hfk_stacks.h"

#define MAX_KERNEL_FRAMES 48
/* A call site is told by this many words at the top of the stack, and the code around the fault. */
#define SITE_WORDS 64
#define SITE_CODE_SHIFT 8

/* A run of faults that is long enough to be a stall outlasts the interval. */
#define RATE_INTERVAL_NS NSEC_PER_MSEC
#define RATE_BURST 32
#define UNLIMITED_NS (100 * NSEC_PER_USEC)

#define MAX_FIXED_SIZE                                                             \
	(sizeof(struct hfk_record_stack) + HFK_STACK_MAX_REGISTERS * sizeof(u64) + \
	 HFK_STACK_MAX_KERNEL_SIZE)

struct scratch {
	struct hfk_record_stack *record;
	u64 limited_until;
	unsigned int frame_count;
	unsigned long frames[MAX_KERNEL_FRAMES];
	u64 site[SITE_WORDS];
	char symbol[KSYM_SYMBOL_LEN];
};

/* Allocated only while a session wants stacks. */
static DEFINE_PER_CPU(struct scratch *, scratches);
static siphash_key_t id_key __read_mostly;
/* Counts of submits, by process. A collision or a lost update costs one copy more or less. */
static u32 submits[256];

void hfk_stacks_release(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct scratch *scratch = per_cpu(scratches, cpu);

		if (scratch)
			kfree(scratch->record);
		kfree(scratch);
		per_cpu(scratches, cpu) = NULL;
	}
	hfk_python_release();
}

int hfk_stacks_prepare(void)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN;
	int cpu, err = hfk_python_prepare();

	if (err)
		return err;
	BUILD_BUG_ON(MAX_FIXED_SIZE + HFK_STACK_MAX_USER_SIZE > U16_MAX);
	get_random_bytes(&id_key, sizeof(id_key));
	for_each_possible_cpu(cpu) {
		/* The node of an offline CPU may not have been set up. */
		int node = cpu_online(cpu) ? cpu_to_node(cpu) : NUMA_NO_NODE;
		struct scratch *scratch = kzalloc_node(sizeof(*scratch), gfp, node);

		per_cpu(scratches, cpu) = scratch;
		if (scratch)
			scratch->record =
				kmalloc_node(MAX_FIXED_SIZE + HFK_STACK_MAX_USER_SIZE, gfp, node);
		if (!scratch || !scratch->record) {
			hfk_stacks_release();
			return -ENOMEM;
		}
	}
	return 0;
}

static u32 *submits_of_current(void)
{
	return &submits[current->tgid % ARRAY_SIZE(submits)];
}

void hfk_stacks_note_submit(void)
{
	WRITE_ONCE(*submits_of_current(), READ_ONCE(*submits_of_current()) + 1);
}

/* Above the main thread's frames lie the arguments, and above another thread's, its TCB. */
static size_t bytes_to_top(unsigned long address)
{
	/* A top that lies below @address wraps around, and so bounds nothing. */
	return min(current->mm->start_stack - address, hfk_thread_pointer() - address);
}

/* Returns the bytes copied, in whole words. */
static size_t copy_user_stack(void *to, unsigned long from, size_t size)
{
	return round_down(hfk_copy_resident(to, from, min(size, bytes_to_top(from))), sizeof(u64));
}

static u64 user_site(struct scratch *scratch, struct pt_regs *regs)
{
	unsigned long sp = user_stack_pointer(regs);
	size_t words = copy_user_stack(scratch->site, sp, sizeof(scratch->site)) / sizeof(u64);
	u64 site = hfk_key_add(sp, instruction_pointer(regs) >> SITE_CODE_SHIFT);
	size_t i;

	for (i = 0; i < words; i++)
		site = rol64(site, 7) + scratch->site[i];
	return hfk_key_add(hfk_key_add(site, hfk_python_walk()), READ_ONCE(*submits_of_current()));
}

/* The id covers the CPU, since each ring remembers for itself which copy an id stands for. */
static u64 identify(struct scratch *scratch, u64 key, struct pt_regs *regs)
{
	u64 thread = (u64)smp_processor_id() << 32 | current->pid;
	u64 kernel = 0;

	if (scratch->frame_count)
		kernel = siphash(scratch->frames, scratch->frame_count * sizeof(scratch->frames[0]),
				 &id_key);
	return siphash_4u64(key, thread, kernel, regs ? user_site(scratch, regs) : 0, &id_key) ?: 1;
}

static bool is_within_rate(struct scratch *scratch)
{
	u64 now = hfk_now();

	if (scratch->limited_until > now + RATE_BURST * RATE_INTERVAL_NS)
		return false;
	scratch->limited_until = max(scratch->limited_until, now) + RATE_INTERVAL_NS;
	return true;
}

static const char *symbol_of(struct scratch *scratch, unsigned long return_address)
{
	sprint_symbol_no_offset(scratch->symbol, return_address - 1);
	/* For an unknown symbol the kernel prints the address, which must not leave it. */
	return str_has_prefix(scratch->symbol, "0x") ? "?" : scratch->symbol;
}

static void add_kernel_frames(struct scratch *scratch, struct hfk_record_stack *record)
{
	char *lines = (char *)(record->data + record->register_count);
	size_t used = 0, i;

	for (i = 0; i < scratch->frame_count; i++) {
		const char *symbol = symbol_of(scratch, scratch->frames[i]);
		size_t length = strlen(symbol);

		if (used + length >= HFK_STACK_MAX_KERNEL_SIZE)
			break;
		memcpy(lines + used, symbol, length);
		used += length;
		lines[used++] = '\n';
	}
	if (i < scratch->frame_count || i == MAX_KERNEL_FRAMES)
		record->flags |= HFK_STACK_KERNEL_CUT;
	record->kernel_size = ALIGN(used, HFK_RECORD_ALIGN);
	memset(lines + used, 0, record->kernel_size - used);
}

static void add_user_stack(struct hfk_record_stack *record, unsigned long sp, size_t room)
{
	void *to = (void *)(record->data + record->register_count) + record->kernel_size;
	size_t most = min_t(size_t, round_down(room, sizeof(u64)), HFK_STACK_MAX_USER_SIZE);

	record->machine = HFK_MACHINE;
	record->user_address = sp - HFK_RED_ZONE;
	record->user_size = copy_user_stack(to, record->user_address, most);
	if (!record->user_size) {
		record->user_address = sp;
		record->user_size = copy_user_stack(to, sp, most);
	}
	if (record->user_size == most && most < HFK_STACK_MAX_USER_SIZE)
		record->flags |= HFK_STACK_CROWDED;
}

static noinline void emit_stack(struct scratch *scratch, unsigned int session, u64 id,
				struct pt_regs *regs)
{
	struct hfk_record_stack *record = scratch->record;
	size_t room;

	if (regs)
		hfk_python_emit(session, HFK_RECORD_PYTHON_STACK, id);
	room = hfk_spare_room(session);
	*record = (struct hfk_record_stack){
		.header = { .type = HFK_RECORD_STACK, .tid = current->pid },
		.id = id,
		.ip = regs ? instruction_pointer(regs) : 0,
		.tgid = current->tgid,
	};
	if (room < MAX_FIXED_SIZE) {
		record->flags = HFK_STACK_CROWDED;
	} else {
		if (regs)
			record->register_count = hfk_dwarf_registers(regs, record->data);
		add_kernel_frames(scratch, record);
		if (record->register_count)
			add_user_stack(record, user_stack_pointer(regs), room - MAX_FIXED_SIZE);
	}
	record->header.size = struct_size(record, data, record->register_count) +
			      record->kernel_size + record->user_size;
	hfk_emit_name(BIT(session), id, &record->header);
}

u64 hfk_stack_name(unsigned int sessions, u64 key, bool with_kernel, u64 ns)
{
	struct scratch *scratch = __this_cpu_read(scratches);
	unsigned long watchers = hfk_watchers(current) & sessions;
	struct pt_regs *regs = watchers ? hfk_user_registers() : NULL;
	unsigned long lacking;
	unsigned int session;
	u64 id;

	if (!regs && !with_kernel)
		return 0;
	scratch->frame_count =
		with_kernel ? stack_trace_save(scratch->frames, MAX_KERNEL_FRAMES, 0) : 0;
	id = identify(scratch, key, regs);
	lacking = hfk_lacking_name(sessions, id);
	if (lacking && ns < UNLIMITED_NS && !is_within_rate(scratch))
		return 0;
	/* A session gets user memory only of the processes that it watches. */
	for_each_set_bit(session, &lacking, HFK_MAX_SESSIONS)
		emit_stack(scratch, session, id, watchers & BIT(session) ? regs : NULL);
	return id;
}
