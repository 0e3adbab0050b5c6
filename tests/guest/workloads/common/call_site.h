/* SPDX-License-Identifier: GPL-2.0 */
/* A program's own account of its call stack, from the compiler. */
#ifndef HFK_CALL_SITE_H
#define HFK_CALL_SITE_H

/* Keeps a function a frame of its own, under its own name. */
#ifdef __clang__
#define OWN_FRAME __attribute__((__noinline__))
#else
#define OWN_FRAME __attribute__((noipa))
#endif

struct call_site {
	const char *function;
	const char *file;
	int line;
};

/* Notes in @site where @call is made. Use it on one line. */
#define NOTE_CALL(site, call) ((site) = (struct call_site){ __func__, __FILE__, __LINE__ }, (call))

#endif
