// SPDX-License-Identifier: LGPL-2.1
#include "elf/call_frame.h"

#ifdef HFK_HAVE_LIBDW
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#define X86_64_STACK_POINTER 7
#define ARM64_STACK_POINTER 31
/* A return address may carry a signature above these bits. */
#define ARM64_ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

/* Runs a DWARF expression. The first failure sticks. */
struct evaluation {
	const struct hfk_call_frame *frame;
	u64 frame_address; /* the CFA */
	enum hfk_step result;
	size_t depth;
	u64 values[8];
};

static u64 fail(struct evaluation *evaluation, enum hfk_step why)
{
	if (evaluation->result == HFK_STEP_TAKEN)
		evaluation->result = why;
	return 0;
}

static u64 pop(struct evaluation *evaluation)
{
	return evaluation->depth ? evaluation->values[--evaluation->depth] :
				   fail(evaluation, HFK_STEP_NO_RULE);
}

static u64 read_register(struct evaluation *evaluation, u64 number)
{
	if (number >= HFK_STACK_MAX_REGISTERS || !(evaluation->frame->known >> number & 1))
		return fail(evaluation, HFK_STEP_NO_RULE);
	return evaluation->frame->registers[number];
}

static u64 read_word(struct evaluation *evaluation, u64 address)
{
	const struct hfk_record_stack *record = evaluation->frame->record;
	const u8 *copy = (const u8 *)(record->data + record->register_count) + record->kernel_size;
	u64 offset = address - record->user_address, word;

	if (sub_sat(record->user_size, offset) < sizeof(word))
		return fail(evaluation, HFK_STEP_PAST_COPY);
	memcpy(&word, copy + offset, sizeof(word));
	return word;
}

static u64 combine(struct evaluation *evaluation, u8 operation)
{
	u64 right = pop(evaluation), left = pop(evaluation);

	switch (operation) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_and:
		return left & right;
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_ge:
		return (s64)left >= (s64)right;
	default:
		return fail(evaluation, HFK_STEP_NO_RULE);
	}
}

/* Knows the operations that compilers, linkers and the C library put into unwind tables. */
static u64 value_of(struct evaluation *evaluation, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return op->atom - DW_OP_lit0;
	case DW_OP_const1u ... DW_OP_consts:
		return op->number;
	case DW_OP_breg0 ... DW_OP_breg31:
		return read_register(evaluation, op->atom - DW_OP_breg0) + op->number;
	case DW_OP_bregx:
		return read_register(evaluation, op->number) + op->number2;
	case DW_OP_regx:
		return read_register(evaluation, op->number);
	case DW_OP_call_frame_cfa:
		return evaluation->frame_address;
	case DW_OP_plus_uconst:
		return pop(evaluation) + op->number;
	case DW_OP_deref:
		return read_word(evaluation, pop(evaluation));
	case DW_OP_stack_value:
		return pop(evaluation);
	default:
		return combine(evaluation, op->atom);
	}
}

static u64 evaluate(struct evaluation *evaluation, const Dwarf_Op *ops, size_t count)
{
	size_t i;

	evaluation->result = HFK_STEP_TAKEN;
	evaluation->depth = 0;
	for (i = 0; i < count; i++) {
		u64 value =
			ops[i].atom == DW_OP_drop ? pop(evaluation) : value_of(evaluation, &ops[i]);

		if (evaluation->depth == ARRAY_SIZE(evaluation->values))
			return fail(evaluation, HFK_STEP_NO_RULE);
		if (ops[i].atom != DW_OP_drop)
			evaluation->values[evaluation->depth++] = value;
	}
	return pop(evaluation);
}

/*
 * Restores one register of @caller, which keeps its value if there is no rule. Returns
 * HFK_STEP_OUTERMOST if the rule says that the register is undefined.
 */
static enum hfk_step restore(struct evaluation *evaluation, Dwarf_Frame *rules, int number,
			     struct hfk_call_frame *caller)
{
	Dwarf_Op room[3], *ops;
	size_t count;
	u64 value;

	if (dwarf_frame_register(rules, number, room, &ops, &count))
		return HFK_STEP_NO_RULE;
	if (!count)
		return ops ? HFK_STEP_OUTERMOST : HFK_STEP_TAKEN;
	value = evaluate(evaluation, ops, count);
	if (ops[count - 1].atom != DW_OP_stack_value && ops[count - 1].atom != DW_OP_regx)
		value = read_word(evaluation, value);
	caller->registers[number] = value;
	caller->known &= ~(UINT64_C(1) << number);
	caller->known |= (u64)(evaluation->result == HFK_STEP_TAKEN) << number;
	return evaluation->result;
}

static enum hfk_step follow(struct hfk_call_frame *frame, Dwarf_Frame *rules)
{
	bool arm64 = frame->record->machine == EM_AARCH64, is_signal;
	int link = dwarf_frame_info(rules, NULL, NULL, &is_signal), number;
	struct evaluation evaluation = { .frame = frame };
	struct hfk_call_frame caller = *frame;
	enum hfk_step step;
	Dwarf_Op *ops;
	size_t count;

	if (link < 0 || link >= frame->record->register_count ||
	    dwarf_frame_cfa(rules, &ops, &count))
		return HFK_STEP_NO_RULE;
	evaluation.frame_address = evaluate(&evaluation, ops, count);
	step = evaluation.result ?: restore(&evaluation, rules, link, &caller);
	if (step)
		return step;
	caller.registers[arm64 ? ARM64_STACK_POINTER : X86_64_STACK_POINTER] =
		evaluation.frame_address;
	for (number = 0; number < frame->record->register_count; number++)
		if (number != link)
			restore(&evaluation, rules, number, &caller);
	caller.code = caller.registers[link] & (arm64 ? ARM64_ADDRESS_MASK : UINT64_MAX);
	if (!caller.code)
		return HFK_STEP_OUTERMOST;
	/* A return address lies after the call, perhaps in the next line or function. */
	caller.code -= !is_signal;
	*frame = caller;
	return HFK_STEP_TAKEN;
}

struct hfk_call_frame hfk_innermost_frame(const struct hfk_record_stack *record)
{
	struct hfk_call_frame frame = {
		.record = record,
		.code = record->ip,
		.known = (UINT64_C(1) << record->register_count) - 1,
	};

	memcpy(frame.registers, record->data, record->register_count * sizeof(u64));
	return frame;
}

enum hfk_step hfk_step_to_caller(struct hfk_call_frame *frame, Dwarf_CFI *cfi, u64 address)
{
	enum hfk_step step;
	Dwarf_Frame *rules;

	if (!frame->record->register_count)
		return frame->record->flags & HFK_STACK_CROWDED ? HFK_STEP_PAST_COPY :
								  HFK_STEP_NO_RULE;
	if (!cfi || dwarf_cfi_addrframe(cfi, address, &rules))
		return HFK_STEP_NO_RULE;
	step = follow(frame, rules);
	free(rules);
	return step;
}
#endif
