// SPDX-License-Identifier: LGPL-2.1
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "elf/debug_info.h"
#include "elf/symbols.h"

/* A cache that reaches its limit is emptied. */
#define MAX_BUILDS 256
#define MAX_ADDRESSES 65536

#define MAX_INLINED 32
#define MAX_MANGLED_LENGTH 1024

struct hfk_symbols {
	struct hfk_map builds; /* by build id and path */
	struct hfk_map resolutions; /* by build id, path and address */
	struct hfk_resolution python; /* the latest, which points into the next two */
	struct hfk_source_function python_function;
	struct hfk_stack_line python_line;
	bool hides_folders;
	bool sought_demangler;
	char *(*demangle)(const char *name, char *buffer, size_t *size, int *status);
};

static struct hfk_resolution *new_resolution(size_t count, const char *problem)
{
	struct hfk_resolution *resolution =
		hfk_zalloc(sizeof(*resolution) + count * sizeof(struct hfk_source_function));

	if (resolution)
		*resolution = (struct hfk_resolution){ problem, count, (void *)(resolution + 1) };
	return resolution;
}

static void free_resolution(void *value)
{
	struct hfk_resolution *resolution = value;
	size_t i;

	for (i = 0; i < resolution->count; i++) {
		free(resolution->functions[i].name);
		free(resolution->functions[i].file);
	}
	free(resolution);
}

static u64 build_key(const struct hfk_stack_line *line)
{
	return hfk_hash_string(hfk_hash_string(line->kind, line->build_id.s), line->name);
}

#ifdef HFK_HAVE_LIBDW
static void free_build(void *files)
{
	hfk_debug_files_close(files);
	free(files);
}

static const struct hfk_debug_files *files_of(struct hfk_symbols *symbols,
					      const struct hfk_stack_line *line)
{
	struct hfk_debug_files *files = hfk_map_get(&symbols->builds, build_key(line));

	if (files)
		return files;
	if (symbols->builds.count == MAX_BUILDS)
		hfk_map_clear(&symbols->builds, free_build);
	files = hfk_zalloc(sizeof(*files));
	if (!files || hfk_map_put(&symbols->builds, build_key(line), files)) {
		free(files);
		return NULL;
	}
	hfk_debug_files_open(files, &line->build_id, line->name);
	return files;
}

/* A machine with C++ programs has the C++ library, so hfk need not depend on it. */
static char *readable_name(struct hfk_symbols *symbols, const char *name)
{
	void *library;
	int status;

	if (strncmp(name, "_Z", 2) != 0 || strlen(name) > MAX_MANGLED_LENGTH)
		return strdup(name);
	if (!symbols->sought_demangler) {
		symbols->sought_demangler = true;
		library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);
		symbols->demangle = library ? dlsym(library, "__cxa_demangle") : NULL;
	}
	return (symbols->demangle ? symbols->demangle(name, NULL, NULL, &status) : NULL) ?:
		       strdup(name);
}

static struct hfk_resolution *look_up(struct hfk_symbols *symbols,
				      const struct hfk_stack_line *line)
{
	const struct hfk_debug_files *files = files_of(symbols, line);
	struct hfk_source_line sources[MAX_INLINED];
	struct hfk_resolution *resolution;
	size_t i;

	if (!files)
		return NULL;
	if (!files->symbols)
		return new_resolution(1, files->saw_other_build ? HFK_PROBLEM_MISMATCH :
								  HFK_PROBLEM_MISSING);
	resolution = new_resolution(
		hfk_find_source_lines(files, line->offset, sources, ARRAY_SIZE(sources)), NULL);
	for (i = 0; resolution && i < resolution->count; i++) {
		struct hfk_source_function *function = &resolution->functions[i];

		if (sources[i].function)
			function->name = readable_name(symbols, sources[i].function);
		if (sources[i].file && sources[i].line) {
			function->file = strdup(symbols->hides_folders ? basename(sources[i].file) :
									 sources[i].file);
			function->line = sources[i].line;
		}
	}
	return resolution;
}
#else
#pragma GCC diagnostic ignored "-Wunused-parameter"

static void free_build(void *files)
{
}

static struct hfk_resolution *look_up(struct hfk_symbols *symbols,
				      const struct hfk_stack_line *line)
{
	return new_resolution(1, HFK_PROBLEM_NO_LIBDW);
}
#endif

struct hfk_symbols *hfk_symbols_new(void)
{
	return hfk_zalloc(sizeof(struct hfk_symbols));
}

void hfk_symbols_hide_folders(struct hfk_symbols *symbols)
{
	symbols->hides_folders = true;
}

void hfk_symbols_free(struct hfk_symbols *symbols)
{
	if (!symbols)
		return;
	hfk_map_clear(&symbols->resolutions, free_resolution);
	hfk_map_clear(&symbols->builds, free_build);
	free(symbols);
}

/* The line has its names already. */
static const struct hfk_resolution *resolve_python(struct hfk_symbols *symbols,
						   const struct hfk_stack_line *line)
{
	symbols->python_line = *line;
	symbols->python_function =
		(struct hfk_source_function){ symbols->python_line.function,
					      symbols->python_line.name, line->offset };
	symbols->python = (struct hfk_resolution){ NULL, 1, &symbols->python_function };
	return &symbols->python;
}

const struct hfk_resolution *hfk_resolve(struct hfk_symbols *symbols,
					 const struct hfk_stack_line *line)
{
	u64 key = build_key(line) ^ hfk_hash_string(line->offset, "offset");
	struct hfk_resolution *resolution = hfk_map_get(&symbols->resolutions, key);

	if (line->kind == HFK_LINE_PYTHON)
		return resolve_python(symbols, line);
	if (resolution)
		return resolution;
	if (symbols->resolutions.count == MAX_ADDRESSES)
		hfk_map_clear(&symbols->resolutions, free_resolution);
	if (line->kind == HFK_LINE_UNREAD)
		resolution = new_resolution(1, HFK_PROBLEM_UNREAD);
	else if (!line->build_id.s[0])
		resolution = new_resolution(1, HFK_PROBLEM_NO_BUILD_ID);
	else
		resolution = look_up(symbols, line);
	if (resolution && hfk_map_put(&symbols->resolutions, key, resolution)) {
		free_resolution(resolution);
		return NULL;
	}
	return resolution;
}
