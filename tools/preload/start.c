// SPDX-License-Identifier: LGPL-2.1
/* What the library does as a program starts, and as each further object is loaded. */
#include <sys/auxv.h>
#include <unistd.h>

#include "imports.h"
#include "recorder.h"
#include "symbols.h"

#pragma GCC visibility push(default)
void __gmon_start__(void); /* NOLINT */
const char *__asan_default_options(void); /* NOLINT */
#pragma GCC visibility pop

/* The C library's own constructor sets environ, and comes before those of its users. */
static void start(void)
{
	static bool has_started, has_environment;

	if (!has_started) {
		has_started = true;
		hfk_note_first_objects();
		hfk_divert_imports(hfk_pointer(getauxval(AT_PHDR)));
	}
	if (!has_environment && environ) {
		has_environment = true;
		hfk_read_environment(environ);
	}
}

/*
 * The start files of every object call this hook of gprof's, between its relocation and its
 * constructors. Replacing dlopen() instead would change where that looks for a file.
 */
void __gmon_start__(void) /* NOLINT */
{
	start();
	hfk_divert_imports(__builtin_return_address(0));
}

/* A program that is built for gprof keeps the hook to itself. */
__attribute__((constructor)) static void start_at_the_latest(void)
{
	start();
}

/* GCC's AddressSanitizer otherwise refuses to run behind a preloaded library. */
const char *__asan_default_options(void) /* NOLINT */
{
	return "verify_asan_link_order=0";
}
