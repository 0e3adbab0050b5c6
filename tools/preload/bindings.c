// SPDX-License-Identifier: LGPL-2.1
#include "bindings.h"
#include "symbols.h"

/* Past this many, each call looks for its function again. */
#define MAX_BINDINGS 4096

/* Once it is in its stub's list, only @real changes. */
struct hfk_binding {
	struct hfk_binding *next;
	struct hfk_segment callers;
	void *real;
};

static struct hfk_binding bindings[MAX_BINDINGS];
static size_t binding_count;

static void remember(struct hfk_stub *stub, const struct hfk_definition *definition)
{
	size_t index = __atomic_fetch_add(&binding_count, 1, __ATOMIC_RELAXED);
	struct hfk_binding *binding;

	if (index >= MAX_BINDINGS)
		return;
	binding = &bindings[index];
	*binding = (struct hfk_binding){ NULL, definition->callers, definition->address };
	while (!__atomic_compare_exchange_n(&stub->bindings, &binding->next, binding, true,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		continue;
}

void *hfk_bind(struct hfk_stub *stub, const void *caller)
{
	struct hfk_binding *first = __atomic_load_n(&stub->bindings, __ATOMIC_ACQUIRE), *binding;
	struct hfk_definition definition;

	for (binding = first; binding; binding = binding->next) {
		void *real = __atomic_load_n(&binding->real, __ATOMIC_RELAXED);

		if (real && (u64)caller - binding->callers.start < binding->callers.size)
			return real;
	}
	definition = hfk_find_definition(stub->name, caller);
	if (definition.is_for_all)
		__atomic_store_n(&stub->real, definition.address, __ATOMIC_RELAXED);
	if (definition.is_for_all || !definition.address || !definition.callers.size)
		return definition.address;
	for (binding = first; binding; binding = binding->next)
		if (binding->callers.start == definition.callers.start &&
		    binding->callers.size == definition.callers.size)
			break;
	if (binding)
		__atomic_store_n(&binding->real, definition.address, __ATOMIC_RELAXED);
	else
		remember(stub, &definition);
	return definition.address;
}

void hfk_forget_bindings(void)
{
	size_t count = min_u64(__atomic_load_n(&binding_count, __ATOMIC_RELAXED), MAX_BINDINGS), i;

	for (i = 0; i < count; i++)
		__atomic_store_n(&bindings[i].real, NULL, __ATOMIC_RELAXED);
}
