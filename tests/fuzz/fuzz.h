/* SPDX-License-Identifier: GPL-2.0 */
/* What the libFuzzer targets share. Each tests/fuzz/fuzz_NAME.c is one. */
#ifndef HFK_TESTS_FUZZ_H
#define HFK_TESTS_FUZZ_H

#include "base/base.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* Aborts, which the fuzzer takes for a finding, unless @condition holds. */
void require(bool condition, const char *what);

/* A file in memory. There is only one, and each call empties it. */
int empty_file(void);
void append(int fd, const void *data, size_t size);
/* Reads the file in one of the library's views, which @choice picks. False if it is refused. */
bool view(int fd, size_t choice);
bool view_report(int fd, size_t choice);
void view_bytes(const u8 *data, size_t size);
/* By itself, and beside the capture that HFK_FUZZ_CAPTURE names. */
void view_profilers_file(const u8 *data, size_t size);

#endif
