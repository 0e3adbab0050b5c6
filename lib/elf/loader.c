// SPDX-License-Identifier: LGPL-2.1
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "elf/loader.h"

struct search {
	const char *name;
	int (*try_path)(void *owner, const char *path);
	void *owner;
};

bool hfk_file_has_name(const char *file_name, const char *name)
{
	size_t length = strlen(name);

	return !strncmp(file_name, name, length) &&
	       (!file_name[length] || file_name[length] == '.');
}

static int try_folders(const struct search *search, const char *folders)
{
	char path[PATH_MAX];
	int result = 0;

	while (folders && *folders && !result) {
		int length = (int)strcspn(folders, ":");

		snprintf(path, sizeof(path), "%.*s/%s", length ?: 1, length ? folders : ".",
			 search->name);
		result = search->try_path(search->owner, path);
		folders += length + !!folders[length];
	}
	return result;
}

/* Whatever its format, the loader's cache holds each path as a string. */
static int try_cache(const struct search *search)
{
	FILE *cache = fopen("/etc/ld.so.cache", "re");
	char *string = NULL;
	size_t size = 0;
	int result = 0;

	while (cache && !result && getdelim(&string, &size, '\0', cache) > 0)
		if (string[0] == '/' && hfk_file_has_name(basename(string), search->name))
			result = search->try_path(search->owner, string);
	free(string);
	if (cache)
		fclose(cache);
	return result;
}

int hfk_each_candidate(const char *name, int (*try_path)(void *owner, const char *path),
		       void *owner)
{
	const struct search search = { name, try_path, owner };
	int result;

	if (strchr(name, '/'))
		return try_path(owner, name);
	result = try_folders(&search, secure_getenv("LD_LIBRARY_PATH"));
	result = result ?: try_cache(&search);
	result = result ?: try_folders(&search, "/usr/local/lib:/usr/lib64:/usr/lib:/lib");
	return result ?: try_folders(&search, secure_getenv("PATH"));
}
