// SPDX-License-Identifier: LGPL-2.1
#include <dlfcn.h>

#include "lookups.h"
#include "symbols.h"

/* Every process has the C library's functions, so their stubs need no hiding. */
static bool is_of_c_library(const char *name)
{
	return name[0] == 'd' || name[0] == 'p' || name[0] == 's';
}

static struct hfk_stub *export_named(const char *name)
{
	struct hfk_stub *stub;

	if (!name || name[0] < 'c' || is_of_c_library(name))
		return NULL;
	hfk_for_each_export(stub)
		if (hfk_same_name(stub->name, name))
			return stub;
	return NULL;
}

/* The same stub each time, so that two lookups compare equal. Past the last, @real itself. */
static void *wrap(const struct hfk_stub *export, void *real)
{
	struct hfk_stub *stub;

	if (!real || real == export->entry)
		return real;
	/* That is the address that a program which links to the function has. */
	if (hfk_find_among_first(export->name) == real)
		return export->entry;
	for (stub = hfk_spare_stubs; stub < hfk_spare_stubs + HFK_SPARE_STUBS; stub++) {
		void *taken = NULL;

		if (real == stub->entry)
			return real;
		if (__atomic_compare_exchange_n(&stub->real, &taken, real, false, __ATOMIC_ACQ_REL,
						__ATOMIC_ACQUIRE))
			__atomic_store_n(&stub->name, export->name, __ATOMIC_RELEASE);
		if (stub->real == real &&
		    __atomic_load_n(&stub->name, __ATOMIC_ACQUIRE) == export->name)
			return stub->entry;
	}
	return real;
}

struct hfk_outcome hfk_on_dlsym(void *real, const struct hfk_frame *frame)
{
	void *(*real_dlsym)(void *handle, const char *name) = real;
	void *handle = hfk_pointer(hfk_argument(frame, 1)), *address;
	const struct hfk_stub *export = export_named(hfk_pointer(hfk_argument(frame, 2)));
	struct hfk_definition own;

	if (!export)
		return (struct hfk_outcome){ .target = real };
	if (handle != RTLD_NEXT) {
		address = real_dlsym(handle, export->name);
		/* Any other address is a variable's, or is in the program or an earlier preload. */
		if (address && address != export->entry && hfk_is_defined_at(export->name, address))
			return (struct hfk_outcome){ .result = (u64)wrap(export, address) };
		if (address != export->entry)
			return (struct hfk_outcome){ .result = (u64)address };
	}
	own = hfk_find_definition(export->name, frame->caller);
	if (handle == RTLD_NEXT && own.address &&
	    (hfk_find_among_first(export->name) || !hfk_comes_before(frame->caller)))
		return (struct hfk_outcome){ .target = real };
	/* The search would have ended at the export. This one goes on, and sets dlerror() if it fails. */
	address = real_dlsym(RTLD_NEXT, export->name);
	if (!address && handle == RTLD_DEFAULT && own.is_needed) {
		real_dlsym(RTLD_DEFAULT, export->name);
		address = own.address;
	}
	return (struct hfk_outcome){ .result = (u64)wrap(export, address) };
}

/* The driver chooses a variant of the name, and gives the address of that variant's export. */
u64 hfk_on_cuda_lookup(void *real, const struct hfk_frame *frame)
{
	const char *name = hfk_pointer(hfk_argument(frame, 1)), *suffix;
	void **function = hfk_pointer(hfk_argument(frame, 2));
	u64 result = hfk_call_real(real, frame);
	const struct hfk_stub *stub;

	if ((int)result || !name || !function || !*function)
		return result;
	hfk_for_each_export(stub) {
		suffix = hfk_after_prefix(stub->name, name);
		if (suffix && (!*suffix || *suffix == '_') &&
		    hfk_is_defined_at(stub->name, *function)) {
			*function = wrap(stub, *function);
			break;
		}
	}
	return result;
}

u64 hfk_on_gl_lookup(void *real, const struct hfk_frame *frame)
{
	const struct hfk_stub *export = export_named(hfk_pointer(hfk_argument(frame, 1)));
	u64 address = hfk_call_real(real, frame);

	return export ? (u64)wrap(export, hfk_pointer(address)) : address;
}
