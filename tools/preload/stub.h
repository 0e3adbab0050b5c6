/* SPDX-License-Identifier: LGPL-2.1 */
/* A stub stands in for one function. stubs.S includes this too. */
#ifndef HFK_PRELOAD_STUB_H
#define HFK_PRELOAD_STUB_H

#define HFK_STUB_SIZE 80
/* For the functions that a program looks up, and does not link to. */
#define HFK_SPARE_STUBS 512

#ifndef __ASSEMBLER__
#include "event/runtimes.h"

#ifdef __x86_64__
#define HFK_REGISTER_ARGUMENTS 6
#else
#define HFK_REGISTER_ARGUMENTS 8
#endif

enum hfk_role {
	HFK_ROLE_UNKNOWN, /* until the first call */
	HFK_ROLE_NONE,
	HFK_ROLE_CALL,
	HFK_ROLE_LAUNCH,
	HFK_ROLE_DLSYM,
	HFK_ROLE_DLCLOSE,
	HFK_ROLE_CUDA_LOOKUP,
	HFK_ROLE_GL_LOOKUP,
	HFK_ROLE_RANGE_BEGIN,
	HFK_ROLE_RANGE_END,
	HFK_ROLE_PRCTL,
	HFK_ROLE_SYSCALL,
};

struct hfk_stub {
	const char *name; /* NULL while a spare stub is free */
	void *entry; /* what a program calls */
	void *real; /* NULL unless it is known, and the same for every caller */
	u64 role;
	struct hfk_signature signature;
	struct hfk_binding *bindings; /* of an export that has no @real */
};

_Static_assert(sizeof(struct hfk_stub) == HFK_STUB_SIZE, "stubs.S lays the stubs out");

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

extern struct hfk_stub hfk_exported_stubs[], hfk_spare_stubs[];

#define hfk_for_each_export(stub) for (stub = hfk_exported_stubs; stub < hfk_spare_stubs; stub++)

/* hfk_clock_ns() would bring the rest of libhfk's base into every program. */
static inline u64 hfk_now(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

struct hfk_outcome hfk_dispatch(struct hfk_stub *stub, const struct hfk_frame *frame);

/* From 1. */
static inline u64 hfk_argument(const struct hfk_frame *frame, unsigned int number)
{
	return number <= HFK_REGISTER_ARGUMENTS ? frame->registers[number - 1] :
						  frame->stack[number - 1 - HFK_REGISTER_ARGUMENTS];
}

static inline void *hfk_pointer(u64 address)
{
	return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* No function that is called this way has more arguments, and it ignores those that it lacks. */
static inline u64 hfk_call_real(void *real, const struct hfk_frame *frame)
{
	u64 (*function)(u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64) =
		real;

	return function(hfk_argument(frame, 1), hfk_argument(frame, 2), hfk_argument(frame, 3),
			hfk_argument(frame, 4), hfk_argument(frame, 5), hfk_argument(frame, 6),
			hfk_argument(frame, 7), hfk_argument(frame, 8), hfk_argument(frame, 9),
			hfk_argument(frame, 10), hfk_argument(frame, 11), hfk_argument(frame, 12),
			hfk_argument(frame, 13), hfk_argument(frame, 14));
}
#endif

#endif
