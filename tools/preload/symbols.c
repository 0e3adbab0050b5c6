// SPDX-License-Identifier: LGPL-2.1
/* Reads the hash tables of the loaded objects, as the dynamic loader does. */
#include <link.h>

#include "stub.h"
#include "symbols.h"

#define HIDDEN_VERSION 0x8000

struct object {
	u64 base;
	const Elf64_Dyn *dynamic;
	const Elf64_Sym *symbols;
	const char *strings;
	const u32 *gnu_hash;
	const u32 *hash;
	const Elf64_Half *versions;
	const char *soname;
};

struct search {
	const char *name;
	const void *caller;
	const void *wanted; /* if set, only this address will do */
	struct object calling;
	size_t seen;
	struct hfk_segment segment; /* of the caller */
	bool is_past_this_library;
	struct hfk_definition found;
};

static size_t first_objects = SIZE_MAX;

/* The loader has relocated these addresses, unless the section is read-only. */
static const void *table_at(u64 base, const Elf64_Dyn *entry)
{
	return hfk_pointer(entry->d_un.d_ptr + (entry->d_un.d_ptr < base ? base : 0));
}

static struct object read_object(u64 base, const Elf64_Dyn *dynamic)
{
	struct object object = { base, .dynamic = dynamic };
	const Elf64_Dyn *soname = NULL;

	for (; dynamic && dynamic->d_tag != DT_NULL; dynamic++) {
		if (dynamic->d_tag == DT_SYMTAB)
			object.symbols = table_at(base, dynamic);
		else if (dynamic->d_tag == DT_STRTAB)
			object.strings = table_at(base, dynamic);
		else if (dynamic->d_tag == DT_GNU_HASH)
			object.gnu_hash = table_at(base, dynamic);
		else if (dynamic->d_tag == DT_HASH)
			object.hash = table_at(base, dynamic);
		else if (dynamic->d_tag == DT_VERSYM)
			object.versions = table_at(base, dynamic);
		else if (dynamic->d_tag == DT_SONAME)
			soname = dynamic;
	}
	object.soname = soname ? object.strings + soname->d_un.d_val : "";
	return object;
}

static void *definition_at(const struct object *object, u32 index, const char *name)
{
	const Elf64_Sym *symbol = &object->symbols[index];
	void *address = hfk_pointer(object->base + symbol->st_value);

	if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT ||
	    (object->versions && object->versions[index] & HIDDEN_VERSION) ||
	    !hfk_same_name(object->strings + symbol->st_name, name))
		return NULL;
	return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? ((void *(*)(u64))address)(0) :
								 address;
}

static void *look_up_by_gnu_hash(const struct object *object, const char *name)
{
	const u32 *header = object->gnu_hash, *buckets = header + 4 + 2 * (size_t)header[2];
	const u32 *chains = buckets + header[0];
	u32 hash = 5381, index;
	const char *at;
	void *address;

	for (at = name; *at; at++)
		hash = hash * 33 + (u8)*at;
	index = header[0] ? buckets[hash % header[0]] : 0;
	for (; index && index >= header[1]; index++) {
		address = (chains[index - header[1]] | 1) == (hash | 1) ?
				  definition_at(object, index, name) :
				  NULL;
		if (address || chains[index - header[1]] & 1)
			return address;
	}
	return NULL;
}

static void *look_up(const struct object *object, const char *name)
{
	void *address = NULL;
	u32 index;

	if (!object->symbols || !object->strings)
		return NULL;
	if (object->gnu_hash)
		return look_up_by_gnu_hash(object, name);
	/* The older table is rare, and gives the number of symbols. */
	for (index = 1; object->hash && index < object->hash[1] && !address; index++)
		address = definition_at(object, index, name);
	return address;
}

static struct object object_of(const struct dl_phdr_info *info)
{
	const Elf64_Dyn *dynamic = NULL;
	size_t i;

	for (i = 0; i < info->dlpi_phnum; i++)
		if (info->dlpi_phdr[i].p_type == PT_DYNAMIC)
			dynamic = hfk_pointer(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
	return read_object(info->dlpi_addr, dynamic);
}

static int find_caller(struct dl_phdr_info *info, size_t size, void *data)
{
	struct search *search = data;
	size_t i;

	(void)size;
	for (i = 0; i < info->dlpi_phnum; i++)
		if (info->dlpi_phdr[i].p_type == PT_LOAD &&
		    (u64)search->caller - info->dlpi_addr - info->dlpi_phdr[i].p_vaddr <
			    info->dlpi_phdr[i].p_memsz) {
			search->calling = object_of(info);
			search->segment =
				(struct hfk_segment){ info->dlpi_addr + info->dlpi_phdr[i].p_vaddr,
						      info->dlpi_phdr[i].p_memsz };
		}
	return search->calling.dynamic != NULL;
}

static bool needs(const struct object *object, const struct object *other)
{
	const Elf64_Dyn *entry;

	for (entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == DT_NEEDED &&
		    hfk_same_name(object->strings + entry->d_un.d_val, other->soname))
			return true;
	return object->dynamic == other->dynamic;
}

/* The program's own libraries come first. Among later ones, a caller's own dependency does. */
static int visit(struct dl_phdr_info *info, size_t size, void *data)
{
	struct object object = object_of(info);
	struct search *search = data;
	bool is_first = search->seen++ < first_objects;
	void *address = search->is_past_this_library ? look_up(&object, search->name) : NULL;

	(void)size;
	search->is_past_this_library |= object.dynamic == _DYNAMIC;
	if (!address || (search->wanted && address != search->wanted))
		return 0;
	if (!search->found.address ||
	    (!search->found.is_needed && needs(&search->calling, &object)))
		search->found =
			(struct hfk_definition){ address,
						 .is_needed = needs(&search->calling, &object) };
	return is_first;
}

/* The first objects are never unloaded, so this needs no function that a sanitizer may replace. */
void *hfk_find_among_first(const char *name)
{
	const struct link_map *map = _r_debug.r_map;
	bool is_past_this_library = false;
	void *address = NULL;
	size_t seen;

	for (seen = 0; map && seen < first_objects && !address; seen++) {
		struct object object = read_object(map->l_addr, map->l_ld);

		address = is_past_this_library ? look_up(&object, name) : NULL;
		is_past_this_library |= map->l_ld == _DYNAMIC;
		map = seen + 1 < first_objects ? map->l_next : NULL;
	}
	return address;
}

struct hfk_definition hfk_find_definition(const char *name, const void *caller)
{
	struct search search = { name, caller,
				 .found = { hfk_find_among_first(name), .is_for_all = true } };

	if (search.found.address)
		return search.found;
	dl_iterate_phdr(find_caller, &search);
	dl_iterate_phdr(visit, &search);
	search.found.is_for_all = false;
	search.found.callers = search.segment;
	return search.found;
}

bool hfk_comes_before(const void *caller)
{
	struct search search = { .caller = caller };
	const struct link_map *map;

	dl_iterate_phdr(find_caller, &search);
	for (map = _r_debug.r_map; map && map->l_ld != _DYNAMIC; map = map->l_next)
		if (map->l_ld == search.calling.dynamic)
			return true;
	return false;
}

bool hfk_is_defined_at(const char *name, const void *address)
{
	struct search search = { name, .wanted = address };

	dl_iterate_phdr(visit, &search);
	return search.found.address;
}

void hfk_note_first_objects(void)
{
	const struct link_map *map;
	size_t count = 0;

	for (map = _r_debug.r_map; map; map = map->l_next)
		count++;
	first_objects = count;
}
