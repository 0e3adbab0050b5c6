/* SPDX-License-Identifier: GPL-2.0 */
/* The current thread's Python frames. Keep interrupts off from a walk until its last emit. */
#ifndef HFK_SOURCES_PYTHON_H
#define HFK_SOURCES_PYTHON_H

#include <linux/types.h>

/* Each user calls this pair once. The session lock serialises them. */
int hfk_python_prepare(void);
void hfk_python_release(void);
/* Returns a hash of the frames and their instructions, or 0 if the thread has none. */
u64 hfk_python_walk(void);
/* Writes the frames of the latest walk as a record of that type, after naming their code. */
void hfk_python_emit(unsigned int session, u8 type, u64 id);

#endif
