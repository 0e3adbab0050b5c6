// SPDX-License-Identifier: LGPL-2.1
/*
 * The library exports no runtime's name, since the loader would bind variables and weak references
 * of that name to it too. The loader binds as it always does, and this rewrites the result.
 */
#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "imports.h"
#include "recorder.h"
#include "symbols.h"

#ifdef __x86_64__
#define CALLED R_X86_64_JUMP_SLOT
#define ADDRESSED R_X86_64_GLOB_DAT
#define STORED R_X86_64_64
#else
#define CALLED R_AARCH64_JUMP_SLOT
#define ADDRESSED R_AARCH64_GLOB_DAT
#define STORED R_AARCH64_ABS64
#endif

static void store(void **slot, void *address)
{
	__atomic_store_n(slot, address, __ATOMIC_RELEASE);
}

/* Once it has relocated an object, the loader protects the whole pages of one segment. */
static bool is_protected(const struct hfk_object *object, u64 page, u64 page_size)
{
	return hfk_segment_at(object, PT_GNU_RELRO, hfk_pointer(page + page_size - 1));
}

static void rewrite(const struct hfk_object *object, void **slot, void *address)
{
	const Elf64_Phdr *segment = hfk_segment_at(object, PT_LOAD, slot);
	u64 size = getauxval(AT_PAGESZ), page = (u64)slot & -size;

	if (!segment || !(segment->p_flags & PF_W) || (u64)slot % sizeof(*slot))
		return;
	if (!is_protected(object, page, size)) {
		store(slot, address);
	} else if (!hfk_is_filtered() &&
		   !syscall(SYS_mprotect, page, size, PROT_READ | PROT_WRITE)) {
		store(slot, address);
		syscall(SYS_mprotect, page, size, PROT_READ);
	}
}

static const char *name_if_traced(const struct hfk_object *object, u64 index)
{
	const Elf64_Sym *symbol = &object->symbols[index];
	const char *name = object->strings + symbol->st_name;

	return index && symbol->st_shndx == SHN_UNDEF && hfk_needs_stub(name) ? name : NULL;
}

static void divert(const struct hfk_object *object, const Elf64_Rela *relocation)
{
	void **slot = hfk_pointer(object->base + relocation->r_offset), *bound;
	u32 type = ELF64_R_TYPE(relocation->r_info);
	const char *name;

	if ((type != CALLED && type != ADDRESSED && type != STORED) || relocation->r_addend)
		return;
	name = name_if_traced(object, ELF64_R_SYM(relocation->r_info));
	if (!name)
		return;
	bound = *slot;
	/* A lazy import leads back into its own object. */
	if (type == CALLED && hfk_segment_at(object, PT_LOAD, bound))
		rewrite(object, slot, hfk_stub_for(name, bound, slot));
	else if (type == CALLED || hfk_is_defined_at(name, bound))
		rewrite(object, slot, hfk_stub_for(name, bound, NULL));
}

static void divert_all(const struct hfk_object *object, Elf64_Sxword table, Elf64_Sxword size)
{
	const Elf64_Rela *relocations = hfk_dynamic_table(object, table);
	size_t count = hfk_dynamic_value(object, size) / sizeof(*relocations), i;

	for (i = 0; relocations && i < count; i++)
		divert(object, &relocations[i]);
}

/* Most objects import nothing traced. Imports come before the hashed symbols, if there are any. */
static bool may_import_traced(const struct hfk_object *object)
{
	u32 end = object->gnu_hash ? object->gnu_hash[1] : 0, index;

	for (index = 1; index < end; index++)
		if (name_if_traced(object, index))
			return true;
	/* Those whose address a program takes are hashed too. */
	return end <= 1 || !object->base;
}

void hfk_divert_imports(const void *address)
{
	int old_errno = errno;
	struct hfk_object object = hfk_object_at(address);

	if (object.symbols && object.strings && may_import_traced(&object)) {
		divert_all(&object, DT_JMPREL, DT_PLTRELSZ);
		divert_all(&object, DT_RELA, DT_RELASZ);
	}
	errno = old_errno;
}

/* While the loader's own binding stands, other threads' calls go past the stub. */
const struct hfk_stub *hfk_bind_if_certain(const struct hfk_stub *stub)
{
	struct hfk_definitions found = hfk_find_definitions(stub->name);
	struct hfk_object importer = hfk_object_at(stub->unbound);
	void *code;

	if (found.count != 1 || !found.function ||
	    (!found.object.is_first && !hfk_object_needs(&importer, &found.object)))
		return stub;
	code = hfk_stub_for(stub->name, found.function, NULL);
	store(stub->unbound, code);
	return hfk_stub_at(code) ?: stub;
}

void hfk_divert_again(const struct hfk_stub *stub)
{
	store(stub->unbound, hfk_stub_for(stub->name, *stub->unbound, NULL));
}
