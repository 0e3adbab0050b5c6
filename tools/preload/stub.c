// SPDX-License-Identifier: LGPL-2.1
/* Hands out the stubs. None is ever given back, since a program may keep its address. */
#include <string.h>

#include "stub.h"
#include "symbols.h"

/* In the order of stubs.S. */
struct hfk_stub hfk_exports[] = {
	{ .name = "dlsym", .role = HFK_ROLE_DLSYM },
	{ .name = "dladdr", .role = HFK_ROLE_DLADDR },
	{ .name = "dladdr1", .role = HFK_ROLE_DLADDR },
	{ .name = "prctl", .role = HFK_ROLE_PRCTL },
	{ .name = "syscall", .role = HFK_ROLE_SYSCALL },
};

struct hfk_stub hfk_stubs[HFK_MAX_STUBS];

/* Every import of every library is asked about, and the tables are long. */
static bool may_be_traced(const char *name)
{
	static const char starts[][2] = { "cl", "cu", "eg", "gl", "hi", "ib", "nc", "ro", "ze" };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(starts); i++)
		if (name[0] == starts[i][0] && name[1] == starts[i][1])
			return strnlen(name, HFK_SYMBOL_SIZE) < HFK_SYMBOL_SIZE;
	return false;
}

static enum hfk_role role_of(const char *name, struct hfk_signature *signature)
{
	static const struct {
		const char *name;
		enum hfk_role role;
	} others[] = {
		{ "cuGetProcAddress", HFK_ROLE_CUDA_LOOKUP },
		{ "cuGetProcAddress_v2", HFK_ROLE_CUDA_LOOKUP },
		{ "eglGetProcAddress", HFK_ROLE_GL_LOOKUP },
		{ "glXGetProcAddress", HFK_ROLE_GL_LOOKUP },
		{ "glXGetProcAddressARB", HFK_ROLE_GL_LOOKUP },
		{ "roctxRangePushA", HFK_ROLE_RANGE_BEGIN },
		{ "roctxRangePop", HFK_ROLE_RANGE_END },
	};
	size_t i;

	if (!may_be_traced(name))
		return HFK_ROLE_NONE;
	for (i = 0; i < ARRAY_SIZE(others); i++)
		if (hfk_same_name(name, others[i].name))
			return others[i].role;
	if (!hfk_find_function(name, signature))
		return HFK_ROLE_NONE;
	return signature->kind == HFK_CALL_LAUNCH ? HFK_ROLE_LAUNCH : HFK_ROLE_CALL;
}

bool hfk_needs_stub(const char *name)
{
	struct hfk_signature signature;

	return name && role_of(name, &signature);
}

void *hfk_stub_for(const char *name, void *real, void **unbound)
{
	struct hfk_stub *stub;

	if (!real || hfk_stub_at(real))
		return real;
	for (stub = hfk_stubs; stub < hfk_stubs + HFK_MAX_STUBS; stub++) {
		void *taken = __atomic_load_n(&stub->real, __ATOMIC_RELAXED);

		if (!taken && __atomic_compare_exchange_n(&stub->real, &taken, real, false,
							  __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
			stub->unbound = unbound;
			memcpy(stub->name, name, strnlen(name, sizeof(stub->name) - 1));
			__atomic_store_n(&stub->role, role_of(name, &stub->signature),
					 __ATOMIC_RELEASE);
		}
		if (stub->real == real && __atomic_load_n(&stub->role, __ATOMIC_ACQUIRE) &&
		    stub->unbound == unbound && hfk_same_name(stub->name, name))
			return hfk_stub_code[stub - hfk_stubs];
	}
	return real;
}

const struct hfk_stub *hfk_stub_at(const void *code)
{
	u64 index = ((u64)code - (u64)hfk_stub_code) / HFK_STUB_CODE_SIZE;

	return index < HFK_MAX_STUBS ? &hfk_stubs[index] : NULL;
}
