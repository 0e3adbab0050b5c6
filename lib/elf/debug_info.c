// SPDX-License-Identifier: LGPL-2.1
#include "elf/debug_info.h"

#ifdef HFK_HAVE_LIBDW
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

/* Only a symbol that covers @address: in a stripped file the nearest is another function's. */
static const char *symbol_at(Elf *elf, u64 address)
{
	GElf_Shdr header;
	Elf_Scn *table = hfk_elf_section(elf, SHT_SYMTAB, &header) ?:
				 hfk_elf_section(elf, SHT_DYNSYM, &header);
	Elf_Data *data = elf_getdata(table, NULL);
	const char *best = NULL, *name;
	GElf_Sym symbol;
	int i;

	for (i = 0; gelf_getsym(data, i, &symbol); i++) {
		if (address - symbol.st_value >= symbol.st_size || symbol.st_shndx == SHN_UNDEF ||
		    GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
			continue;
		/* Of several aliases, the shortest is most often the public one. */
		name = elf_strptr(elf, header.sh_link, symbol.st_name);
		if (name && *name && (!best || strlen(name) < strlen(best)))
			best = name;
	}
	return best;
}

/* clang writes no index of addresses. */
static bool find_unit(Dwarf *dwarf, u64 address, Dwarf_Die *unit)
{
	Dwarf_CU *cursor = NULL;

	if (dwarf_addrdie(dwarf, address, unit) && dwarf_haspc(unit, address) > 0)
		return true;
	while (!dwarf_get_units(dwarf, cursor, &cursor, NULL, NULL, unit, NULL))
		if (dwarf_haspc(unit, address) > 0)
			return true;
	return false;
}

/* Moves @scope to the child that holds @address. clang nests functions in their namespaces. */
static bool enter_scope(Dwarf_Die *scope, u64 address)
{
	Dwarf_Die path[16];
	size_t depth = 0;

	if (dwarf_child(scope, &path[0]))
		return false;
	while (dwarf_haspc(&path[depth], address) <= 0) {
		if (dwarf_tag(&path[depth]) == DW_TAG_namespace && depth + 1 < ARRAY_SIZE(path) &&
		    !dwarf_child(&path[depth], &path[depth + 1])) {
			depth++;
			continue;
		}
		while (dwarf_siblingof(&path[depth], &path[depth]))
			if (!depth--)
				return false;
	}
	*scope = path[depth];
	return true;
}

static const char *string_of(Dwarf_Die *entry, unsigned int key)
{
	Dwarf_Attribute value;

	return dwarf_formstring(dwarf_attr_integrate(entry, key, &value));
}

/* A C function's linkage name is an internal alias, if it has one. */
static const char *function_name(Dwarf_Die *function)
{
	const char *linked = string_of(function, DW_AT_linkage_name);

	return linked && !strncmp(linked, "_Z", 2) ? linked : string_of(function, DW_AT_name);
}

static void note_call_site(Dwarf_Die *unit, Dwarf_Die *inlined, struct hfk_source_line *caller)
{
	Dwarf_Attribute value;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &value), &file) ||
	    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &value), &line) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return;
	caller->file = dwarf_filesrc(files, file, NULL, NULL);
	caller->line = line;
}

static void note_own_line(Dwarf_Die *unit, u64 address, struct hfk_source_line *innermost)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	int line;

	if (!row || dwarf_lineno(row, &line))
		return;
	innermost->file = dwarf_linesrc(row, NULL, NULL);
	innermost->line = line;
}

/*
 * Lists the inlined functions, the outermost first. If it stops at @most, the last entry has the
 * line of the next inlined call.
 */
static size_t descend(Dwarf_Die *unit, u64 address, struct hfk_source_line *lines, size_t most)
{
	Dwarf_Die scope = *unit;
	size_t count = 1;

	while (enter_scope(&scope, address)) {
		if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) {
			note_call_site(unit, &scope, &lines[count - 1]);
			if (count == most)
				return count;
			lines[count++] = (struct hfk_source_line){ function_name(&scope), NULL, 0 };
		} else if (dwarf_tag(&scope) == DW_TAG_subprogram) {
			lines[count - 1].function = function_name(&scope);
		}
	}
	note_own_line(unit, address, &lines[count - 1]);
	return count;
}

size_t hfk_find_source_lines(const struct hfk_debug_files *files, u64 address,
			     struct hfk_source_line *lines, size_t most)
{
	size_t count = 1, i;
	Dwarf_Die unit;

	lines[0] = (struct hfk_source_line){ 0 };
	if (files->dwarf && find_unit(files->dwarf, address, &unit))
		count = descend(&unit, address, lines, most);
	if (!lines[0].function)
		lines[0].function = symbol_at(files->symbols, address);
	for (i = 0; i < count / 2; i++) {
		struct hfk_source_line outer = lines[i];

		lines[i] = lines[count - 1 - i];
		lines[count - 1 - i] = outer;
	}
	return count;
}
#endif
