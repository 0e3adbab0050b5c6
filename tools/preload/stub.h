/* SPDX-License-Identifier: LGPL-2.1 */
/* A stub stands in for one function. stubs.S includes this too. */
#ifndef HFK_PRELOAD_STUB_H
#define HFK_PRELOAD_STUB_H

#define HFK_STUB_SIZE 112
#define HFK_STUB_CODE_SIZE 16
#define HFK_MAX_STUBS 2048

#ifndef __ASSEMBLER__
#include "uapi/hfk_calls.h"

#include "event/runtimes.h"
#include "symbols.h"

#ifdef __x86_64__
#define HFK_REGISTER_ARGUMENTS 6
#else
#define HFK_REGISTER_ARGUMENTS 8
#endif

enum hfk_role {
	HFK_ROLE_NONE,
	HFK_ROLE_CALL,
	HFK_ROLE_LAUNCH,
	HFK_ROLE_CUDA_LOOKUP,
	HFK_ROLE_GL_LOOKUP,
	HFK_ROLE_RANGE_BEGIN,
	HFK_ROLE_RANGE_END,
	HFK_ROLE_DLSYM, /* this and the rest are exports, in the place of the C library's */
	HFK_ROLE_DLADDR,
	HFK_ROLE_PRCTL,
	HFK_ROLE_SYSCALL,
};

struct hfk_stub {
	void *real;
	void **unbound; /* the slot of a lazy import, for which @real leads to the loader; or NULL */
	u64 role; /* it is set last */
	struct hfk_signature signature;
	char name[HFK_SYMBOL_SIZE];
};

_Static_assert(sizeof(struct hfk_stub) == HFK_STUB_SIZE, "stubs.S counts on the size");

/* A call, as the stub has saved it. No function with a stub takes a floating-point argument. */
struct hfk_frame {
	u64 registers[HFK_REGISTER_ARGUMENTS];
	const void *caller;
	const u64 *stack; /* the further arguments */
};

/* The stub jumps to @target as if the caller had, or else returns @result. */
struct hfk_outcome {
	void *target;
	u64 result;
};

extern struct hfk_stub hfk_exports[], hfk_stubs[HFK_MAX_STUBS];
extern char hfk_stub_code[HFK_MAX_STUBS][HFK_STUB_CODE_SIZE];

struct hfk_outcome hfk_dispatch(struct hfk_stub *stub, struct hfk_frame *frame);
/* Jumps to @stub's real function, with the registers that the loader needs to bind it. */
u64 hfk_jump_to_real(u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g, u64 h, u64 i, u64 j, u64 k,
		     u64 l, u64 m, u64 n, const struct hfk_stub *stub);

/* Whether a function of that name gets a stub. */
bool hfk_needs_stub(const char *name);
/* The code of the stub for @real, which is the same each time. Past the last stub, @real itself. */
void *hfk_stub_for(const char *name, void *real, void **unbound);
/* NULL unless @code is that of a stub. */
const struct hfk_stub *hfk_stub_at(const void *code);

/* hfk_clock_ns() would bring the rest of libhfk's base into every program. */
static inline u64 hfk_now(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* From 1. */
static inline u64 hfk_argument(const struct hfk_frame *frame, unsigned int number)
{
	return number <= HFK_REGISTER_ARGUMENTS ? frame->registers[number - 1] :
						  frame->stack[number - 1 - HFK_REGISTER_ARGUMENTS];
}

/* No function that is called this way has more arguments, and it ignores those that it lacks. */
static inline u64 hfk_call_real(const struct hfk_stub *stub, const struct hfk_frame *frame)
{
	return hfk_jump_to_real(
		hfk_argument(frame, 1), hfk_argument(frame, 2), hfk_argument(frame, 3),
		hfk_argument(frame, 4), hfk_argument(frame, 5), hfk_argument(frame, 6),
		hfk_argument(frame, 7), hfk_argument(frame, 8), hfk_argument(frame, 9),
		hfk_argument(frame, 10), hfk_argument(frame, 11), hfk_argument(frame, 12),
		hfk_argument(frame, 13), hfk_argument(frame, 14), stub);
}
#endif

#endif
