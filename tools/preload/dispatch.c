// SPDX-License-Identifier: LGPL-2.1
/* What each stub does: it records a call, counts a launch, or only passes the call on. */
#include <errno.h>
#include <linux/prctl.h>
#include <string.h>
#include <sys/syscall.h>

#include "bindings.h"
#include "lookups.h"
#include "recorder.h"
#include "symbols.h"

/* What CUDA and HIP call "not found". Only a weak reference can lead to a missing function. */
#define NOT_FOUND 500
/* A smaller address is an offset into a buffer object. */
#define LOWEST_ADDRESS 0x10000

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
	return value >= LOWEST_ADDRESS ? *(const u64 *)hfk_pointer(value + operand.offset) : 0;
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
	if (flags & HFK_PROBE_NEEDS_MEMORY && message.addresses[0] < LOWEST_ADDRESS)
		return false;
	for (i = 0; i < HFK_CALL_VALUES; i++)
		message.values[i] = read_operand(frame, signature->values[i]);
	if (!(flags & HFK_PROBE_ENTRY_ONLY)) {
		message.serial = ++serial;
		take_launches(&message);
	}
	memcpy(message.symbol, stub->name, strnlen(stub->name, sizeof(message.symbol) - 1));
	hfk_send_call(&message);
	return !(flags & HFK_PROBE_ENTRY_ONLY);
}

static void send_return(const struct hfk_stub *stub, const struct hfk_frame *frame, u64 result)
{
	struct hfk_call_message message = { .type = HFK_RECORD_RETURN, .serial = serial };

	if ((int)result)
		message.flags = HFK_RETURN_NONZERO;
	else if (hfk_probe_flags(&stub->signature) & HFK_PROBE_ALLOCATES && hfk_argument(frame, 1))
		message.addresses[0] = *(const u64 *)hfk_pointer(hfk_argument(frame, 1));
	hfk_send_call(&message);
}

static noinline struct hfk_outcome trace_call(const struct hfk_stub *stub, void *real,
					      const struct hfk_frame *frame)
{
	u64 result;

	/* A nested call lies deeper in the stack. Any other has followed a longjmp or an exception. */
	if ((open_call && frame < open_call) || !hfk_is_recorded() || !send_entry(stub, frame))
		return (struct hfk_outcome){ .target = real };
	open_call = frame;
	result = hfk_call_real(real, frame);
	open_call = NULL;
	send_return(stub, frame, result);
	return (struct hfk_outcome){ .result = result };
}

static enum hfk_role role_of(struct hfk_stub *stub)
{
	static const struct {
		const char *prefix;
		enum hfk_role role;
	} others[] = {
		{ "dlsym", HFK_ROLE_DLSYM },
		{ "dlclose", HFK_ROLE_DLCLOSE },
		{ "prctl", HFK_ROLE_PRCTL },
		{ "syscall", HFK_ROLE_SYSCALL },
		{ "cuGetProcAddress", HFK_ROLE_CUDA_LOOKUP },
		{ "eglGetProcAddress", HFK_ROLE_GL_LOOKUP },
		{ "glXGetProcAddress", HFK_ROLE_GL_LOOKUP },
		{ "roctxRangePush", HFK_ROLE_RANGE_BEGIN },
		{ "roctxRangePop", HFK_ROLE_RANGE_END },
	};
	struct hfk_signature signature;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(others); i++)
		if (hfk_after_prefix(stub->name, others[i].prefix))
			return others[i].role;
	if (!hfk_find_function(stub->name, &signature))
		return HFK_ROLE_NONE;
	stub->signature = signature;
	return signature.kind == HFK_CALL_LAUNCH ? HFK_ROLE_LAUNCH : HFK_ROLE_CALL;
}

/* Returns the real function, or NULL. */
static void *prepare(struct hfk_stub *stub, const struct hfk_frame *frame)
{
	if (!__atomic_load_n(&stub->role, __ATOMIC_ACQUIRE))
		__atomic_store_n(&stub->role, role_of(stub), __ATOMIC_RELEASE);
	return __atomic_load_n(&stub->real, __ATOMIC_RELAXED) ?: hfk_bind(stub, frame->caller);
}

static bool installs_filter(const struct hfk_stub *stub, const struct hfk_frame *frame)
{
	if (stub->role == HFK_ROLE_PRCTL)
		return (int)hfk_argument(frame, 1) == PR_SET_SECCOMP;
	return (int)hfk_argument(frame, 1) == SYS_seccomp ||
	       ((int)hfk_argument(frame, 1) == SYS_prctl &&
		(int)hfk_argument(frame, 2) == PR_SET_SECCOMP);
}

static noinline struct hfk_outcome dispatch(struct hfk_stub *stub, const struct hfk_frame *frame)
{
	void *real = prepare(stub, frame);
	u64 result;

	if (!real)
		return (struct hfk_outcome){ .result = NOT_FOUND };
	switch ((enum hfk_role)stub->role) {
	case HFK_ROLE_CALL:
		return trace_call(stub, real, frame);
	case HFK_ROLE_LAUNCH:
		note_launch();
		break;
	case HFK_ROLE_DLSYM:
		return hfk_on_dlsym(real, frame);
	case HFK_ROLE_DLCLOSE:
		result = hfk_call_real(real, frame);
		hfk_forget_bindings();
		return (struct hfk_outcome){ .result = result };
	case HFK_ROLE_CUDA_LOOKUP:
		return (struct hfk_outcome){ .result = hfk_on_cuda_lookup(real, frame) };
	case HFK_ROLE_GL_LOOKUP:
		return (struct hfk_outcome){ .result = hfk_on_gl_lookup(real, frame) };
	case HFK_ROLE_RANGE_BEGIN:
		hfk_send_range(hfk_pointer(hfk_argument(frame, 1)) ?: "");
		break;
	case HFK_ROLE_RANGE_END:
		hfk_send_range(NULL);
		break;
	case HFK_ROLE_PRCTL:
	case HFK_ROLE_SYSCALL:
		if (installs_filter(stub, frame))
			hfk_prepare_for_filter();
		break;
	case HFK_ROLE_UNKNOWN:
	case HFK_ROLE_NONE:
		break;
	}
	return (struct hfk_outcome){ .target = real };
}

struct hfk_outcome hfk_dispatch(struct hfk_stub *stub, const struct hfk_frame *frame)
{
	enum hfk_role role = __atomic_load_n(&stub->role, __ATOMIC_ACQUIRE);
	void *real = __atomic_load_n(&stub->real, __ATOMIC_RELAXED);

	if (likely(real && role == HFK_ROLE_LAUNCH))
		note_launch();
	else if (!real || role != HFK_ROLE_CALL || hfk_is_recorded())
		return dispatch(stub, frame);
	return (struct hfk_outcome){ .target = real };
}

/* This runs before any other constructor can load a library, and so before getenv() works. */
__attribute__((constructor)) static void start(int argc, char **argv, char **environment)
{
	(void)argc;
	(void)argv;
	hfk_note_first_objects();
	hfk_read_environment(environment);
}

/* GCC's AddressSanitizer otherwise refuses to run behind a preloaded library. */
__attribute__((visibility("default"))) const char *__asan_default_options(void); /* NOLINT */

const char *__asan_default_options(void) /* NOLINT */
{
	return "verify_asan_link_order=0";
}
