// SPDX-License-Identifier: LGPL-2.1
#include <dlfcn.h>
#include <string.h>

#include "lookups.h"
#include "symbols.h"

/* A plugin may prefer its own dependencies to those that all objects see. */
static bool depends_on_caller(const void *handle, const char *name, const void *caller)
{
	return handle == RTLD_DEFAULT && !hfk_object_at(caller).is_first &&
	       hfk_find_definitions(name).count != 1;
}

struct hfk_outcome hfk_on_dlsym(const struct hfk_stub *stub, const struct hfk_frame *frame)
{
	const void *handle = hfk_pointer(hfk_argument(frame, 1));
	const char *name = hfk_pointer(hfk_argument(frame, 2));
	void *address = NULL;

	if (handle != RTLD_NEXT && hfk_needs_stub(name) &&
	    !depends_on_caller(handle, name, frame->caller))
		address = hfk_pointer(hfk_call_real(stub, frame));
	/* For anything else, the caller's own search gives the result, and the text of an error. */
	if (!hfk_is_defined_at(name, address))
		return (struct hfk_outcome){ .target = stub->real };
	return (struct hfk_outcome){ .result = (u64)hfk_stub_for(name, address, NULL) };
}

/* The driver chooses a variant of the name, and gives the address of that variant's export. */
u64 hfk_on_cuda_lookup(const struct hfk_stub *stub, const struct hfk_frame *frame)
{
	static const char *const versions[] = { "", "_v2", "_v3", "_v4" };
	static const char *const streams[] = { "", "_ptds", "_ptsz" };
	const char *name = hfk_pointer(hfk_argument(frame, 1));
	void **function = hfk_pointer(hfk_argument(frame, 2));
	char variant[HFK_SYMBOL_SIZE + sizeof("_v2_ptds")];
	u64 result = hfk_call_real(stub, frame);
	size_t i;

	if ((int)result || !function || !hfk_needs_stub(name))
		return result;
	for (i = 0; i < ARRAY_SIZE(versions) * ARRAY_SIZE(streams); i++) {
		stpcpy(stpcpy(stpcpy(variant, name), versions[i / ARRAY_SIZE(streams)]),
		       streams[i % ARRAY_SIZE(streams)]);
		if (hfk_needs_stub(variant) && hfk_is_defined_at(variant, *function))
			*function = hfk_stub_for(variant, *function, NULL);
	}
	return result;
}

u64 hfk_on_gl_lookup(const struct hfk_stub *stub, const struct hfk_frame *frame)
{
	const char *name = hfk_pointer(hfk_argument(frame, 1));
	u64 address = hfk_call_real(stub, frame);

	return hfk_needs_stub(name) ? (u64)hfk_stub_for(name, hfk_pointer(address), NULL) : address;
}
