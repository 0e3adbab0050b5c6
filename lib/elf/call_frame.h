/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * Steps from a frame of a copied stack to its caller, by the rules that libdw
 * reads from a file's unwind tables. libdwfl's own walker would parse those
 * again for each process, and follow the frame pointer where there are none.
 */
#ifndef HFK_ELF_CALL_FRAME_H
#define HFK_ELF_CALL_FRAME_H
#ifdef HFK_HAVE_LIBDW

#include <elfutils/libdw.h>

#include "uapi/hfk_stacks.h"

#include "base/base.h"

struct hfk_call_frame {
	const struct hfk_record_stack *record;
	u64 code; /* an address in the instruction that is under way: a fault, or a call */
	u64 registers[HFK_STACK_MAX_REGISTERS];
	u64 known; /* a bit per register */
};

enum hfk_step {
	HFK_STEP_TAKEN,
	HFK_STEP_OUTERMOST,
	HFK_STEP_PAST_COPY,
	HFK_STEP_NO_RULE,
};

/* The sizes in @record must have been checked. */
struct hfk_call_frame hfk_innermost_frame(const struct hfk_record_stack *record);
/* @address is the frame's code, as an address in the ELF file that @cfi belongs to. */
enum hfk_step hfk_step_to_caller(struct hfk_call_frame *frame, Dwarf_CFI *cfi, u64 address);

#endif
#endif
