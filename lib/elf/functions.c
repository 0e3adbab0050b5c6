// SPDX-License-Identifier: LGPL-2.1
#include <gelf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "elf/elf_file.h"
#include "elf/functions.h"

#define MAX_SECTION_SIZE (UINT64_C(256) << 20)
#define STUB_SIZE 32

#if defined(__x86_64__)
#define THIS_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define THIS_MACHINE EM_AARCH64
#else
#define THIS_MACHINE EM_NONE
#endif

struct walk {
	Elf *elf;
	u64 file_size;
	const struct hfk_function_search *search;
};

static bool is_x86(unsigned int machine)
{
	return machine == EM_X86_64;
}

/* NULL if the section is absent or damaged, or would take too much memory. */
static Elf_Data *read_section(Elf_Scn *section, GElf_Shdr *header)
{
	Elf_Data *data;

	if (!gelf_getshdr(section, header) || header->sh_size > MAX_SECTION_SIZE ||
	    header->sh_flags & SHF_COMPRESSED)
		return NULL;
	data = elf_getdata(section, NULL);
	return data && data->d_buf ? data : NULL;
}

static bool is_code(const GElf_Shdr *section)
{
	return section->sh_type == SHT_PROGBITS && section->sh_flags & SHF_EXECINSTR;
}

static int visit_symbol(const struct walk *walk, const GElf_Sym *symbol, const char *name)
{
	unsigned int type = GELF_ST_TYPE(symbol->st_info);
	struct hfk_function function = { .name = name, .is_indirect = type == STT_GNU_IFUNC };
	GElf_Shdr section;

	if (!name || (type != STT_FUNC && type != STT_GNU_IFUNC) ||
	    !gelf_getshdr(elf_getscn(walk->elf, symbol->st_shndx), &section) ||
	    !is_code(&section) || symbol->st_value - section.sh_addr >= section.sh_size)
		return 0;
	function.offset = section.sh_offset + symbol->st_value - section.sh_addr;
	return function.offset < walk->file_size ?
		       walk->search->visit(walk->search->owner, &function) :
		       0;
}

/* Only the first table of @type, since libelf keeps in memory each section that it has read. */
static int visit_table(const struct walk *walk, u32 type)
{
	GElf_Shdr table, strings;
	Elf_Data *symbols = read_section(hfk_elf_section(walk->elf, type, &table), &table);
	GElf_Sym symbol;
	int result = 0, i;

	if (!symbols || !read_section(elf_getscn(walk->elf, table.sh_link), &strings))
		return 0;
	for (i = 0; !result && gelf_getsym(symbols, i, &symbol); i++)
		result = visit_symbol(walk, &symbol,
				      elf_strptr(walk->elf, table.sh_link, symbol.st_name));
	return result;
}

static Elf_Data *read_named_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(elf, &names) || !read_section(elf_getscn(elf, names), header))
		return NULL;
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, header))
		if (!strcmp(elf_strptr(elf, names, header->sh_name) ?: "", name))
			return read_section(section, header);
	return NULL;
}

/* On x86-64: an optional endbr64, two loads of the thread's table, and a jump through the slot. */
static bool is_stub_for(const u8 *code, u32 slot)
{
	u32 displacement;

	if (!memcmp(code, "\xf3\x0f\x1e\xfa", 4))
		code += 4;
	memcpy(&displacement, code + 14, sizeof(displacement));
	return !memcmp(code, "\x48\x8b\x05", 3) &&
	       !memcmp(code + 7, "\x64\x4c\x8b\x18\x41\xff\xa3", 7) && displacement == 8 * slot;
}

/*
 * Visits the stubs that eglGetProcAddress and glXGetProcAddress return. A table pairs each name
 * with a slot, and the stubs lie in the order of their slots.
 */
static int visit_stubs(const struct walk *walk)
{
	GElf_Shdr stubs, strings, table;
	const Elf_Data *code = read_named_section(walk->elf, "wtext", &stubs);
	const Elf_Data *names = read_named_section(walk->elf, ".rodata", &strings);
	const Elf_Data *words = read_named_section(walk->elf, ".data.rel.ro", &table);
	struct hfk_function function = { 0 };
	int result = 0;
	size_t i;

	if (!code || !is_code(&stubs) || !names || !words)
		return 0;
	for (i = 1; !result && i < words->d_size / sizeof(u64); i++) {
		const u64 *pair = (const u64 *)words->d_buf + i - 1;
		u64 name = pair[0] - strings.sh_addr, slot = pair[1];

		if (name >= names->d_size || slot >= code->d_size / STUB_SIZE ||
		    !is_stub_for((const u8 *)code->d_buf + slot * STUB_SIZE, slot))
			continue;
		function.name = (const char *)names->d_buf + name;
		function.offset = stubs.sh_offset + slot * STUB_SIZE;
		if (memchr(function.name, '\0', names->d_size - name))
			result = walk->search->visit(walk->search->owner, &function);
	}
	return result;
}

int hfk_each_function(int fd, const struct hfk_function_search *search)
{
	struct walk walk = { .search = search };
	struct stat status;
	Elf64_Ehdr header;
	int result;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode) ||
	    pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != THIS_MACHINE)
		return 1;
	/* Zero may also stand for billions of sections, for each of which libelf would allocate. */
	if (!header.e_shnum)
		return 0;
	walk.file_size = status.st_size;
	/* Read and not mapped: truncating a mapped file would kill the recorder. */
	walk.elf = hfk_elf_begin(fd, ELF_C_READ);
	if (!walk.elf)
		return 1;
	result = visit_table(&walk, SHT_DYNSYM);
	if (!result && search->flags & HFK_WITH_LOCAL_FUNCTIONS)
		result = visit_table(&walk, SHT_SYMTAB);
	if (!result && search->flags & HFK_WITH_DISPATCH_STUBS && is_x86(THIS_MACHINE))
		result = visit_stubs(&walk);
	elf_end(walk.elf);
	return result;
}

/* Uprobes take some VEX and EVEX instructions for the jumps that have the same opcodes. */
bool hfk_is_safe_to_probe(int fd, const struct hfk_function *function)
{
	u8 first;

	if (function->is_indirect || pread(fd, &first, 1, (off_t)function->offset) != 1)
		return false;
	return !is_x86(THIS_MACHINE) || (first != 0xc4 && first != 0xc5 && first != 0x62);
}
