// SPDX-License-Identifier: LGPL-2.1
/* Reads the hash tables of the loaded objects, as the dynamic loader does. */
#include "symbols.h"

struct search {
	const char *name;
	const void *address; /* if set, only this will do */
	const Elf64_Dyn *skipped;
	size_t seen;
	struct hfk_definitions found;
};

static size_t first_objects = SIZE_MAX;

u64 hfk_dynamic_value(const struct hfk_object *object, Elf64_Sxword tag)
{
	const Elf64_Dyn *entry;

	for (entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

/* The loader has relocated these addresses, unless the section is read-only. */
const void *hfk_dynamic_table(const struct hfk_object *object, Elf64_Sxword tag)
{
	u64 address = hfk_dynamic_value(object, tag);

	return hfk_pointer(address + (address && address < object->base ? object->base : 0));
}

static void find_tables(struct hfk_object *object)
{
	object->symbols = hfk_dynamic_table(object, DT_SYMTAB);
	object->strings = hfk_dynamic_table(object, DT_STRTAB);
	object->gnu_hash = hfk_dynamic_table(object, DT_GNU_HASH);
	object->hash = object->gnu_hash ? NULL : hfk_dynamic_table(object, DT_HASH);
}

static struct hfk_object object_of(const struct dl_phdr_info *info, struct search *search)
{
	return (struct hfk_object){ info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum,
				    .is_first = search->seen++ < first_objects };
}

static void read_object(struct hfk_object *object)
{
	size_t i;

	for (i = 0; i < object->segment_count; i++)
		if (object->segments[i].p_type == PT_DYNAMIC)
			object->dynamic = hfk_pointer(object->base + object->segments[i].p_vaddr);
	find_tables(object);
}

const Elf64_Phdr *hfk_segment_at(const struct hfk_object *object, u32 type, const void *address)
{
	const Elf64_Phdr *segment;

	for (segment = object->segments; segment < object->segments + object->segment_count;
	     segment++)
		if (segment->p_type == type &&
		    (u64)address - object->base - segment->p_vaddr < segment->p_memsz)
			return segment;
	return NULL;
}

static int keep_if_around(struct dl_phdr_info *info, size_t size, void *data)
{
	struct search *search = data;
	struct hfk_object object = object_of(info, search);

	(void)size;
	if (!hfk_segment_at(&object, PT_LOAD, search->address))
		return 0;
	read_object(&object);
	search->found.object = object;
	return 1;
}

struct hfk_object hfk_object_at(const void *address)
{
	struct search search = { .address = address };

	dl_iterate_phdr(keep_if_around, &search);
	return search.found.object;
}

bool hfk_object_needs(const struct hfk_object *object, const struct hfk_object *other)
{
	const char *name = other->strings + hfk_dynamic_value(other, DT_SONAME);
	const Elf64_Dyn *entry;

	for (entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == DT_NEEDED &&
		    hfk_same_name(object->strings + entry->d_un.d_val, name))
			return true;
	return false;
}

static void consider(struct search *search, const struct hfk_object *object, u32 index)
{
	const Elf64_Sym *symbol = &object->symbols[index];
	void *address = hfk_pointer(object->base + symbol->st_value);

	if (symbol->st_shndx == SHN_UNDEF || (search->address && address != search->address) ||
	    !hfk_same_name(object->strings + symbol->st_name, search->name))
		return;
	search->found.count++;
	if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
		return;
	search->found.function = address;
	search->found.object = *object;
}

static void look_up_by_gnu_hash(struct search *search, const struct hfk_object *object)
{
	const u32 *header = object->gnu_hash, *buckets = header + 4 + 2 * (size_t)header[2];
	const u32 *chains = buckets + header[0];
	u32 hash = 5381, index;
	const char *at;

	for (at = search->name; *at; at++)
		hash = hash * 33 + (u8)*at;
	index = header[0] ? buckets[hash % header[0]] : 0;
	for (; index && index >= header[1]; index++) {
		if ((chains[index - header[1]] | 1) == (hash | 1))
			consider(search, object, index);
		if (chains[index - header[1]] & 1)
			return;
	}
}

static void look_up(struct search *search, const struct hfk_object *object)
{
	u32 index;

	if (!object->symbols || !object->strings || object->dynamic == search->skipped)
		return;
	if (object->gnu_hash)
		look_up_by_gnu_hash(search, object);
	/* The older table is rare, and gives the number of symbols. */
	for (index = 1; object->hash && index < object->hash[1]; index++)
		consider(search, object, index);
}

static int visit(struct dl_phdr_info *info, size_t size, void *data)
{
	struct search *search = data;
	struct hfk_object object = object_of(info, search);

	(void)size;
	read_object(&object);
	look_up(search, &object);
	return search->address && search->found.function;
}

struct hfk_definitions hfk_find_definitions(const char *name)
{
	struct search search = { .name = name };

	dl_iterate_phdr(visit, &search);
	return search.found;
}

bool hfk_is_defined_at(const char *name, const void *address)
{
	struct search search = { name, .address = address };

	return address && dl_iterate_phdr(visit, &search);
}

/* The first objects are never unloaded, so this needs no function that a sanitizer may replace. */
void *hfk_find_next(const char *name)
{
	const struct link_map *map = _r_debug.r_map;
	struct search search = { name, .skipped = _DYNAMIC };
	bool is_past_this_library = false;

	while (map && !search.found.function) {
		struct hfk_object object = { map->l_addr, .dynamic = map->l_ld };

		find_tables(&object);
		if (is_past_this_library)
			look_up(&search, &object);
		is_past_this_library |= map->l_ld == _DYNAMIC;
		map = ++search.seen < first_objects ? map->l_next : NULL;
	}
	/* Before glibc 2.34, the program may have begun without libdl. */
	if (!search.found.function)
		dl_iterate_phdr(visit, &search);
	return search.found.function;
}

void hfk_note_first_objects(void)
{
	const struct link_map *map;
	size_t count = 0;

	for (map = _r_debug.r_map; map; map = map->l_next)
		count++;
	first_objects = count;
}
