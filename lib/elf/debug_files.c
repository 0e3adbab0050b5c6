// SPDX-License-Identifier: LGPL-2.1
#include "elf/debug_files.h"

#ifdef HFK_HAVE_LIBDW
#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SYSTEM_FOLDER "/usr/lib/debug"

enum layout {
	AS_RECORDED,
	BY_BUILD_ID,
	BESIDE_PROGRAM,
	BY_BASE_NAME,
	LAYOUTS
};

/* Goes through each layout under the root, the system's folder and those of HFK_SYMBOL_PATH. */
struct search {
	const struct hfk_build_id *build_id;
	const char *path;
	char folders[PATH_MAX];
	const char *folder; /* ends at a colon */
	enum layout layout;
	bool saw_other_build;
};

static void begin_search(struct search *search, const struct hfk_build_id *build_id,
			 const char *path)
{
	*search = (struct search){ .build_id = build_id, .path = path, .folder = search->folders };
	snprintf(search->folders, sizeof(search->folders), ":" SYSTEM_FOLDER ":%s",
		 secure_getenv("HFK_SYMBOL_PATH") ?: "");
}

static void name_candidate(const struct search *search, char *name, size_t size)
{
	const char *id = search->build_id->s, *folder = search->folder;
	int length = strcspn(folder, ":");

	if (search->layout == BY_BUILD_ID)
		snprintf(name, size, "%.*s/.build-id/%.2s/%s.debug", length, folder, id, id + 2);
	else
		snprintf(name, size, "%.*s/%s%s", length, folder,
			 search->layout == BY_BASE_NAME ? basename(search->path) : search->path,
			 search->layout == BESIDE_PROGRAM ? ".debug" : "");
}

/* Keeps no descriptor, since a capture may name more files than a process may open. */
static Elf *open_candidate(struct search *search)
{
	struct hfk_file file;
	char name[PATH_MAX];
	Elf *elf;

	name_candidate(search, name, sizeof(name));
	if (!hfk_file_open(&file, name))
		return NULL;
	elf = hfk_elf_begin(file.fd, ELF_C_READ_MMAP);
	if (elf && !strcmp(hfk_elf_build_id(elf).s, search->build_id->s)) {
		elf_cntl(elf, ELF_C_FDREAD);
	} else {
		search->saw_other_build |=
			search->layout == AS_RECORDED || search->layout == BY_BASE_NAME;
		elf_end(elf);
		elf = NULL;
	}
	close(file.fd);
	return elf;
}

/* The next file that has the build id, or NULL. */
static Elf *next_match(struct search *search)
{
	Elf *elf = NULL;

	while (!elf && *search->folder) {
		elf = open_candidate(search);
		if (++search->layout == LAYOUTS) {
			search->layout = AS_RECORDED;
			search->folder = strchrnul(search->folder, ':');
			search->folder += *search->folder == ':';
		}
	}
	return elf;
}

/* The result holds a reference of its own to @elf. */
static Dwarf *begin_dwarf(Elf *elf)
{
	Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;

	if (dwarf)
		elf_begin(-1, ELF_C_READ_MMAP, elf);
	return dwarf;
}

static void end_dwarf(Dwarf **dwarf)
{
	Elf *elf = dwarf_getelf(*dwarf);

	dwarf_end(*dwarf);
	elf_end(elf);
	*dwarf = NULL;
}

/* Finds the file that dwz shares between builds. libdw would open whatever path the link holds. */
static void link_shared_dwarf(struct hfk_debug_files *files)
{
	struct hfk_build_id build_id;
	struct search search;
	const void *bytes;
	const char *path;
	ssize_t length;
	Elf *elf;

	length = dwelf_dwarf_gnu_debugaltlink(files->dwarf, &path, &bytes);
	if (length <= 0)
		return;
	build_id = hfk_build_id_from(bytes, length);
	begin_search(&search, &build_id, path);
	elf = next_match(&search);
	files->shared_dwarf = begin_dwarf(elf);
	elf_end(elf);
	if (files->shared_dwarf &&
	    !dwelf_dwarf_gnu_debugaltlink(files->shared_dwarf, &path, &bytes))
		dwarf_setalt(files->dwarf, files->shared_dwarf);
	else
		end_dwarf(&files->dwarf);
}

void hfk_debug_files_open(struct hfk_debug_files *files, const struct hfk_build_id *build_id,
			  const char *path)
{
	struct search search;
	GElf_Shdr header;
	Elf *elf;

	*files = (struct hfk_debug_files){ 0 };
	begin_search(&search, build_id, path);
	while (!files->dwarf && (elf = next_match(&search))) {
		files->dwarf = begin_dwarf(elf);
		if (files->symbols && !hfk_elf_section(elf, SHT_SYMTAB, &header)) {
			elf_end(elf);
			continue;
		}
		elf_end(files->symbols);
		files->symbols = elf;
	}
	files->saw_other_build = search.saw_other_build;
	if (files->dwarf)
		link_shared_dwarf(files);
}

void hfk_debug_files_close(struct hfk_debug_files *files)
{
	end_dwarf(&files->dwarf);
	end_dwarf(&files->shared_dwarf);
	elf_end(files->symbols);
}
#endif
