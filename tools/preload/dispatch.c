// SPDX-License-Identifier: LGPL-2.1
/* What each stub does: it records a call, counts a launch, or only passes the call on. */
#include <errno.h>
#include <linux/prctl.h>
#include <string.h>
#include <sys/syscall.h>

#include "imports.h"
#include "lookups.h"
#include "recorder.h"
#include "symbols.h"

/* Those of the whole process since its latest traced call: PyTorch launches from several threads. */
static struct {
	u64 first_ns;
	u64 first_ticks;
	u64 last_ticks;
	u32 count;
	bool were_missed; /* some came while nobody recorded */
} launches;

/* The frame of the thread's outermost traced call. */
static __thread const struct hfk_frame *open_call;
static __thread u8 serial;

/* The CPU's own counter takes a third of the clock's time. */
static u64 now_ticks(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	u64 ticks;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
#endif
}

static noinline void note_first_launch(void)
{
	if (!hfk_is_recorded()) {
		launches.were_missed = true;
		return;
	}
	launches.first_ns = hfk_now(CLOCK_MONOTONIC);
	launches.first_ticks = now_ticks();
	launches.last_ticks = launches.first_ticks;
	__atomic_store_n(&launches.count, 1, __ATOMIC_RELEASE);
}

/* Threads that launch at once may count one launch for two, which a locked add would cost too much to avoid. */
static void note_launch(void)
{
	u32 count = __atomic_load_n(&launches.count, __ATOMIC_RELAXED);

	if (likely(count)) {
		__atomic_store_n(&launches.last_ticks, now_ticks(), __ATOMIC_RELAXED);
		__atomic_store_n(&launches.count, count + (count < UINT32_MAX), __ATOMIC_RELAXED);
	} else if (!launches.were_missed) {
		note_first_launch();
	}
}

static void take_launches(struct hfk_call_message *message)
{
	u64 ticks;

	if (!launches.were_missed)
		message->flags |= HFK_CALL_SEES_LAUNCHES;
	launches.were_missed = false;
	if (!__atomic_load_n(&launches.count, __ATOMIC_ACQUIRE))
		return;
	ticks = now_ticks();
	message->first_launch_ns = sub_sat(hfk_now(CLOCK_MONOTONIC), launches.first_ns);
	message->last_launch_ns =
		min_u64(message->first_launch_ns,
			mul_div(message->first_launch_ns, sub_sat(ticks, launches.last_ticks),
				sub_sat(ticks, launches.first_ticks)));
	message->launches = __atomic_exchange_n(&launches.count, 0, __ATOMIC_RELAXED);
}

/* The real function reads the structure too, but may refuse a null pointer. */
static u64 read_operand(const struct hfk_frame *frame, struct hfk_operand operand)
{
	u64 value = operand.argument ? hfk_argument(frame, operand.argument) : 0;

	if (!(operand.flags & HFK_OPERAND_INDIRECT))
		return value;
	return value >= HFK_LOWEST_ADDRESS ? *(const u64 *)hfk_pointer(value + operand.offset) : 0;
}

/* False for a call that is to be left out. */
static bool send_entry(const struct hfk_stub *stub, const struct hfk_frame *frame)
{
	const struct hfk_signature *signature = &stub->signature;
	struct hfk_call_message message = { .type = HFK_RECORD_CALL };
	u32 flags = hfk_probe_flags(signature);
	size_t i;

	for (i = 0; i < HFK_CALL_ADDRESSES; i++)
		message.addresses[i] = read_operand(frame, signature->addresses[i]);
	if (flags & HFK_PROBE_NEEDS_MEMORY && message.addresses[0] < HFK_LOWEST_ADDRESS)
		return false;
	for (i = 0; i < HFK_CALL_VALUES; i++)
		message.values[i] = read_operand(frame, signature->values[i]);
	if (hfk_call_kind(signature, message.values) == HFK_CALL_DEVICE_COPY) {
		note_launch();
		return false;
	}
	if (!(flags & HFK_PROBE_ENTRY_ONLY)) {
		message.serial = ++serial;
		take_launches(&message);
	}
	memcpy(message.symbol, stub->name, sizeof(message.symbol));
	hfk_send_call(&message);
	return !(flags & HFK_PROBE_ENTRY_ONLY);
}

static void send_return(const struct hfk_stub *stub, const struct hfk_frame *frame, u64 result)
{
	u64 address = 0;

	if (!(int)result && hfk_probe_flags(&stub->signature) & HFK_PROBE_ALLOCATES &&
	    hfk_argument(frame, 1))
		address = *(const u64 *)hfk_pointer(hfk_argument(frame, 1));
	hfk_send_return(serial, (int)result ? HFK_RETURN_NONZERO : 0, address);
}

static noinline struct hfk_outcome trace_call(const struct hfk_stub *stub,
					      const struct hfk_frame *frame)
{
	u64 result;

	/* A nested call lies deeper in the stack. Any other has followed a longjmp or an exception. */
	if ((open_call && frame < open_call) || !hfk_is_recorded() || !send_entry(stub, frame))
		return (struct hfk_outcome){ .target = stub->real };
	open_call = frame;
	result = hfk_call_real(stub, frame);
	open_call = NULL;
	send_return(stub, frame, result);
	return (struct hfk_outcome){ .result = result };
}

static bool installs_filter(const struct hfk_stub *stub, const struct hfk_frame *frame)
{
	if (stub->role == HFK_ROLE_PRCTL)
		return (int)hfk_argument(frame, 1) == PR_SET_SECCOMP;
	return (int)hfk_argument(frame, 1) == SYS_seccomp ||
	       ((int)hfk_argument(frame, 1) == SYS_prctl &&
		(int)hfk_argument(frame, 2) == PR_SET_SECCOMP);
}

static struct hfk_outcome play_role(const struct hfk_stub *stub, struct hfk_frame *frame)
{
	const struct hfk_stub *asked;

	switch ((enum hfk_role)stub->role) {
	case HFK_ROLE_CALL:
		return trace_call(stub, frame);
	case HFK_ROLE_LAUNCH:
		note_launch();
		break;
	case HFK_ROLE_CUDA_LOOKUP:
		return (struct hfk_outcome){ .result = hfk_on_cuda_lookup(stub, frame) };
	case HFK_ROLE_GL_LOOKUP:
		return (struct hfk_outcome){ .result = hfk_on_gl_lookup(stub, frame) };
	case HFK_ROLE_RANGE_BEGIN:
		hfk_send_range(hfk_pointer(hfk_argument(frame, 1)) ?: "");
		break;
	case HFK_ROLE_RANGE_END:
		hfk_send_range(NULL);
		break;
	case HFK_ROLE_DLSYM:
		return hfk_on_dlsym(stub, frame);
	case HFK_ROLE_DLADDR:
		asked = hfk_stub_at(hfk_pointer(frame->registers[0]));
		frame->registers[0] = asked ? (u64)asked->real : frame->registers[0];
		break;
	case HFK_ROLE_PRCTL:
	case HFK_ROLE_SYSCALL:
		if (installs_filter(stub, frame))
			hfk_prepare_for_filter();
		break;
	case HFK_ROLE_NONE:
		break;
	}
	return (struct hfk_outcome){ .target = stub->real };
}

static noinline struct hfk_outcome dispatch(struct hfk_stub *called, struct hfk_frame *frame)
{
	const struct hfk_stub *stub = called->unbound ? hfk_bind_if_certain(called) : called;
	struct hfk_outcome outcome;

	/* Only an export lacks it. With no libdl, only a weak reference can have led here. */
	if (!stub->real)
		__atomic_store_n(&called->real, hfk_find_next(stub->name), __ATOMIC_RELAXED);
	if (!stub->real)
		return (struct hfk_outcome){ 0 };
	outcome = play_role(stub, frame);
	if (!stub->unbound)
		return outcome;
	if (outcome.target)
		outcome = (struct hfk_outcome){ .result = hfk_call_real(stub, frame) };
	hfk_divert_again(stub);
	return outcome;
}

struct hfk_outcome hfk_dispatch(struct hfk_stub *stub, struct hfk_frame *frame)
{
	if (likely(stub->role == HFK_ROLE_LAUNCH && !stub->unbound))
		note_launch();
	else if (stub->role != HFK_ROLE_CALL || stub->unbound || hfk_is_recorded())
		return dispatch(stub, frame);
	return (struct hfk_outcome){ .target = stub->real };
}
