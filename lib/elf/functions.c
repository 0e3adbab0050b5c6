// SPDX-License-Identifier: LGPL-2.1
/* Without libelf, which is optional. It reads and does not map, so truncation cannot kill. */
#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

struct elf {
	int fd;
	u64 size;
	Elf64_Ehdr header;
	Elf64_Shdr *sections;
	const struct hfk_function_search *search;
};

static bool is_x86(unsigned int machine)
{
	return machine == EM_X86_64;
}

/* With a NUL after it. NULL if it is not all in the file. */
static void *read_part(const struct elf *elf, u64 offset, u64 size)
{
	char *bytes;

	if (size > MAX_SECTION_SIZE || offset > elf->size || size > elf->size - offset)
		return NULL;
	bytes = calloc(1, size + 1);
	if (bytes && pread(elf->fd, bytes, size, (off_t)offset) == (ssize_t)size)
		return bytes;
	free(bytes);
	return NULL;
}

static const Elf64_Shdr *section_at(const struct elf *elf, u64 index)
{
	return index && index < elf->header.e_shnum ? &elf->sections[index] : NULL;
}

static void *read_section(const struct elf *elf, const Elf64_Shdr *section)
{
	return section ? read_part(elf, section->sh_offset, section->sh_size) : NULL;
}

static bool is_code(const Elf64_Shdr *section)
{
	return section && section->sh_type == SHT_PROGBITS && section->sh_flags & SHF_EXECINSTR;
}

static int visit_symbol(const struct elf *elf, const Elf64_Sym *symbol, const char *name)
{
	const Elf64_Shdr *section = section_at(elf, symbol->st_shndx);
	unsigned int type = ELF64_ST_TYPE(symbol->st_info);
	struct hfk_function function = { .name = name, .is_indirect = type == STT_GNU_IFUNC };

	if ((type != STT_FUNC && type != STT_GNU_IFUNC) || !is_code(section) ||
	    symbol->st_value - section->sh_addr >= section->sh_size)
		return 0;
	function.offset = section->sh_offset + symbol->st_value - section->sh_addr;
	return function.offset < elf->size ? elf->search->visit(elf->search->owner, &function) : 0;
}

static int visit_table(const struct elf *elf, const Elf64_Shdr *table)
{
	const Elf64_Shdr *strings = section_at(elf, table->sh_link);
	Elf64_Sym *symbols = read_section(elf, table);
	char *names = read_section(elf, strings);
	int result = 0;
	size_t i;

	for (i = 0; symbols && names && !result && i < table->sh_size / sizeof(*symbols); i++)
		if (symbols[i].st_name < strings->sh_size)
			result = visit_symbol(elf, &symbols[i], names + symbols[i].st_name);
	free(symbols);
	free(names);
	return result;
}

static const Elf64_Shdr *section_named(const struct elf *elf, const char *name)
{
	const Elf64_Shdr *strings = section_at(elf, elf->header.e_shstrndx), *found = NULL;
	char *names = read_section(elf, strings);
	size_t i;

	for (i = 1; names && !found && i < elf->header.e_shnum; i++)
		if (elf->sections[i].sh_name < strings->sh_size &&
		    !strcmp(names + elf->sections[i].sh_name, name))
			found = &elf->sections[i];
	free(names);
	return found;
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
 * eglGetProcAddress and glXGetProcAddress return these. A table pairs each name
 * with a slot, and the stubs lie in the order of their slots.
 */
static int visit_stubs(const struct elf *elf)
{
	const Elf64_Shdr *stubs = section_named(elf, "wtext");
	const Elf64_Shdr *strings = section_named(elf, ".rodata");
	const Elf64_Shdr *table = section_named(elf, ".data.rel.ro");
	u8 *code = is_code(stubs) ? read_section(elf, stubs) : NULL;
	char *names = read_section(elf, strings);
	u64 *words = read_section(elf, table);
	int result = 0;
	size_t i;

	for (i = 1; code && names && words && !result && i < table->sh_size / sizeof(*words); i++) {
		u64 name = words[i - 1] - strings->sh_addr, slot = words[i];

		if (name < strings->sh_size && slot < stubs->sh_size / STUB_SIZE &&
		    is_stub_for(code + slot * STUB_SIZE, slot))
			result = elf->search->visit(
				elf->search->owner,
				&(struct hfk_function){ .name = names + name,
							.offset = stubs->sh_offset +
								  slot * STUB_SIZE });
	}
	free(code);
	free(names);
	free(words);
	return result;
}

static bool read_header(struct elf *elf)
{
	const Elf64_Ehdr *header = &elf->header;
	struct stat status;

	if (fstat(elf->fd, &status) || !S_ISREG(status.st_mode) ||
	    pread(elf->fd, &elf->header, sizeof(*header), 0) != sizeof(*header))
		return false;
	elf->size = status.st_size;
	return !memcmp(header->e_ident, ELFMAG, SELFMAG) &&
	       header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_machine == THIS_MACHINE;
}

int hfk_each_function(int fd, const struct hfk_function_search *search)
{
	struct elf elf = { .fd = fd, .search = search };
	int result = 0;
	size_t i;

	if (!read_header(&elf))
		return 1;
	/* Without its sections it is merely stripped. */
	elf.sections = read_part(&elf, elf.header.e_shoff, elf.header.e_shnum * sizeof(Elf64_Shdr));
	if (!elf.sections)
		return 0;
	for (i = 0; i < elf.header.e_shnum && !result; i++)
		if (elf.sections[i].sh_type == SHT_DYNSYM ||
		    (elf.sections[i].sh_type == SHT_SYMTAB &&
		     search->flags & HFK_WITH_LOCAL_FUNCTIONS))
			result = visit_table(&elf, &elf.sections[i]);
	if (!result && search->flags & HFK_WITH_DISPATCH_STUBS && is_x86(THIS_MACHINE))
		result = visit_stubs(&elf);
	free(elf.sections);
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
