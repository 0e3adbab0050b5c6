// SPDX-License-Identifier: GPL-2.0
/*
 * Copies what the reader needs to name a thread's Python frames, since the process may be gone by
 * then. CPython keeps each thread's state under a key of pthread_setspecific(), with the GIL or
 * without, so this needs no symbol and knows nothing of the process. All that it reads is untrusted.
 */
#include <linux/perf_event.h>
#include <linux/slab.h>

#include "compat/registers.h"
#include "core/emit.h"
#include "core/source.h"
#include "probe/user_memory.h"
#include "shared/python.h"
#include "sources/python.h"
#include "uapi/hfk_stacks.h"

/* No structure of glibc's for a thread is larger. Its address is the thread's id in Python. */
#define THREAD_SIZE_AT_MOST 4096
#define STATE_WORDS 23
#define FRAME_WORDS 13
/* A string's header, and what is kept of its characters, which take up to four bytes each. */
#define STRING_HEAD_SIZE 72
#define MAX_STRING_SIZE (STRING_HEAD_SIZE + HFK_PATH_SIZE)
#define MAX_TABLE_SIZE 16384
#define MAX_CODE_SIZE (sizeof(struct hfk_record_python_code) + 2 * MAX_STRING_SIZE + MAX_TABLE_SIZE)
/* These bound the time for which interrupts are off. */
#define MAX_CANDIDATES 32
#define MAX_COPIED_SIZE (128 << 10)

struct walk {
	struct hfk_user_page last;
	const struct hfk_python_layout *layout;
	unsigned int count;
	bool is_cut;
	u64 keys[HFK_THREAD_KEY_WORDS];
	struct hfk_python_frame frames[HFK_PYTHON_MAX_FRAMES]; /* with each code's address */
	struct hfk_record_python_code *code;
	struct hfk_record_python_stack *stack;
};

static DEFINE_PER_CPU(struct walk *, walks);
static unsigned int users;

static bool read_at(struct walk *walk, void *to, u64 address, size_t size)
{
	return address >= PAGE_SIZE && hfk_user_page_copy(&walk->last, to, address, size) == size;
}

/* 0 if it cannot be read. */
static u64 read_word(struct walk *walk, u64 object, unsigned int offset)
{
	u64 word;

	return read_at(walk, &word, object + offset, sizeof(word)) ? word : 0;
}

static u64 word_in(const void *copy, unsigned int offset)
{
	return ((const u64 *)copy)[offset / sizeof(u64)];
}

static bool is_code(struct walk *walk, u64 object)
{
	u64 type = read_word(walk, object, HFK_PYTHON_TYPE);
	char name[sizeof("code")];

	return read_at(walk, name, read_word(walk, type, HFK_PYTHON_TYPE_NAME), sizeof(name)) &&
	       !memcmp(name, "code", sizeof(name));
}

/* The lowest bit may be a tag. */
static u64 code_in(const struct hfk_python_layout *layout, const u64 *frame)
{
	return word_in(frame, layout->code) & ~1ULL;
}

/* 0 unless @state is this thread's, in that layout. */
static u64 innermost_frame(struct walk *walk, const struct hfk_python_layout *layout,
			   const u64 *state)
{
	u64 frame = word_in(state, layout->frame), copy[FRAME_WORDS];

	if (hfk_thread_pointer() - word_in(state, layout->thread_id) >= THREAD_SIZE_AT_MOST)
		return 0;
	if (layout->frame_in_cframe >= 0)
		frame = read_word(walk, frame, layout->frame_in_cframe);
	if (!read_at(walk, copy, frame, layout->code + sizeof(u64)))
		return 0;
	walk->layout = layout;
	return is_code(walk, code_in(layout, copy)) ? frame : 0;
}

static u64 find_frame(struct walk *walk)
{
	unsigned int key, i, left = MAX_CANDIDATES;
	u64 state[STATE_WORDS], frame = 0;

	if (!read_at(walk, walk->keys, hfk_thread_pointer() + HFK_THREAD_KEYS, sizeof(walk->keys)))
		return 0;
	/* Each key's value follows its generation, which is small and odd. */
	for (key = 1; key < ARRAY_SIZE(walk->keys) && left && !frame; key++) {
		if (!(walk->keys[key - 1] & 1) || walk->keys[key - 1] > U16_MAX || !walk->keys[key])
			continue;
		left--;
		if (!read_at(walk, state, walk->keys[key], sizeof(state)))
			continue;
		for (i = 0; i < ARRAY_SIZE(hfk_python_layouts) && !frame; i++)
			frame = innermost_frame(walk, &hfk_python_layouts[i], state);
	}
	return frame;
}

/* Returns the frame's caller. */
static u64 add_frame(struct walk *walk, u64 frame)
{
	const struct hfk_python_layout *layout = walk->layout;
	u64 copy[FRAME_WORDS], instruction;

	if (!read_at(walk, copy, frame,
		     round_up(max(layout->instruction, layout->owner) + 1, sizeof(u64)))) {
		walk->is_cut = true;
		return 0;
	}
	instruction = word_in(copy, layout->instruction);
	/* Later releases, which look alike but for the owner, give such a frame no code. */
	if (layout->minor != 12 || ((u8 *)copy)[layout->owner] < HFK_PYTHON_OWNED_BY_C)
		walk->frames[walk->count++] = (struct hfk_python_frame){
			code_in(layout, copy), layout->bytecode ? instruction : (u32)instruction
		};
	return word_in(copy, layout->previous);
}

u64 hfk_python_walk(void)
{
	struct walk *walk = __this_cpu_read(walks);
	u64 frame = find_frame(walk), hash = 0;
	unsigned int i;

	walk->count = 0;
	walk->is_cut = false;
	for (i = 0; frame && i < HFK_PYTHON_MAX_FRAMES; i++)
		frame = add_frame(walk, frame);
	walk->is_cut |= frame != 0;
	hfk_user_page_put(&walk->last);
	for (i = 0; i < walk->count; i++)
		hash = hfk_key_add(hfk_key_add(hash, walk->frames[i].code),
				   walk->frames[i].instruction);
	return hash;
}

static void copy_parts(struct walk *walk, struct hfk_record_python_code *code)
{
	const struct hfk_python_layout *layout = walk->layout;
	const unsigned int offsets[] = { layout->name, layout->file, layout->line_table };
	size_t used = 0, size;
	unsigned int part;

	for (part = 0; part < HFK_PYTHON_PARTS; part++) {
		u64 object = word_in(code->code, offsets[part]);
		u64 length = (u32)read_word(walk, object, HFK_PYTHON_LENGTH);

		if (part == HFK_PYTHON_LINE_TABLE)
			size = min_t(u64, HFK_PYTHON_BYTES + length, MAX_TABLE_SIZE);
		else
			size = min_t(u64, STRING_HEAD_SIZE + 4 * length, MAX_STRING_SIZE);
		size = hfk_user_page_copy(&walk->last, code->data + used, object,
					  ALIGN(size, HFK_RECORD_ALIGN));
		code->sizes[part] = round_down(size, HFK_RECORD_ALIGN);
		used += code->sizes[part];
	}
	code->header = (struct hfk_record){ sizeof(*code) + used, HFK_RECORD_PYTHON_CODE,
					    .tid = current->pid };
}

/* Returns its id, or 0. Another object may later have the address, but not all of the fields too. */
static u64 name_code(struct walk *walk, unsigned int session, u64 address, size_t *room)
{
	struct hfk_record_python_code *code = walk->code;
	u64 id = hfk_key_add(current->tgid, address);
	unsigned int offset;

	if (!read_at(walk, code->code, address, sizeof(code->code)))
		return 0;
	/* What comes before is the count of references. */
	for (offset = HFK_PYTHON_TYPE; offset < sizeof(code->code); offset += sizeof(u64))
		id = hfk_key_add(id, word_in(code->code, offset));
	id = id ?: 1;
	if (!hfk_lacking_name(BIT(session), id))
		return id;
	code->id = id;
	code->address = address;
	copy_parts(walk, code);
	if (code->header.size > *room)
		return 0;
	*room -= code->header.size;
	hfk_emit_name(BIT(session), id, &code->header);
	return id;
}

void hfk_python_emit(unsigned int session, u8 type, u64 id)
{
	size_t room = min_t(size_t, hfk_spare_room(session), MAX_COPIED_SIZE);
	struct walk *walk = __this_cpu_read(walks);
	struct hfk_record_python_stack *stack = walk->stack;
	struct hfk_python_frame *frame = stack->frames;
	unsigned int i;

	if (!walk->count || room < struct_size(stack, frames, walk->count))
		return;
	for (i = 0; i < walk->count; i++) {
		if (!is_code(walk, walk->frames[i].code))
			continue;
		*frame = walk->frames[i];
		frame->code = name_code(walk, session, frame->code, &room);
		if (!frame++->code)
			break;
	}
	hfk_user_page_put(&walk->last);
	*stack = (struct hfk_record_python_stack){
		.header = { struct_size(stack, frames, frame - stack->frames), type,
			    .tid = current->pid },
		.id = id,
		.tgid = current->tgid,
		.minor = walk->layout->minor,
		.is_cut = walk->is_cut,
	};
	/* Only the stack that follows may be remembered under the id. */
	hfk_emit_name(BIT(session), 0, &stack->header);
}

static void free_walks(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct walk *walk = per_cpu(walks, cpu);

		if (walk) {
			kvfree(walk->code);
			kfree(walk->stack);
		}
		kfree(walk);
		per_cpu(walks, cpu) = NULL;
	}
}

int hfk_python_prepare(void)
{
	int cpu;

	if (users++)
		return 0;
	for_each_possible_cpu(cpu) {
		struct walk *walk = kzalloc(sizeof(*walk), GFP_KERNEL);

		per_cpu(walks, cpu) = walk;
		if (walk) {
			walk->code = kvzalloc(MAX_CODE_SIZE, GFP_KERNEL);
			walk->stack =
				kzalloc(struct_size(walk->stack, frames, HFK_PYTHON_MAX_FRAMES),
					GFP_KERNEL);
		}
		if (!walk || !walk->code || !walk->stack) {
			hfk_python_release();
			return -ENOMEM;
		}
	}
	return 0;
}

void hfk_python_release(void)
{
	if (!--users)
		free_walks();
}

/* Other profilers' events come here too, also in NMIs. The recorder's come in a timer's interrupt. */
static int on_sample(struct kprobe *probe, struct pt_regs *regs)
{
	struct perf_event *event = (void *)hfk_argument(regs, 1);
	unsigned long irq_flags, sessions;
	unsigned int session;

	if (event->attr.config1 != HFK_SAMPLE_MARK || !is_software_event(event) ||
	    event->attr.config != PERF_COUNT_SW_CPU_CLOCK || !hfk_user_registers())
		return 0;
	local_irq_save(irq_flags);
	sessions = hfk_listeners(HFK_SOURCE_PYTHON_SAMPLES) & hfk_watchers(current);
	if (sessions && hfk_python_walk())
		for_each_set_bit(session, &sessions, HFK_MAX_SESSIONS)
			hfk_python_emit(session, HFK_RECORD_PYTHON_SAMPLE, 0);
	local_irq_restore(irq_flags);
	return 0;
}

static struct hfk_probe probes[] = {
	{ .kind = HFK_PROBE_ENTRY, .name = "perf_event_output_forward", .on_entry = on_sample },
};

struct hfk_source hfk_source_python_samples = {
	HFK_PROBES(probes),
	.set.prepare = hfk_python_prepare,
	.set.release = hfk_python_release,
};
