/* SPDX-License-Identifier: LGPL-2.1 */
/* The events of traced calls. Captures hold these numbers and names, so they never change. */
#ifndef HFK_EVENT_CALL_EVENT_H
#define HFK_EVENT_CALL_EVENT_H

#include <string.h>

#include "uapi/hfk_calls.h"

#include "base/base.h"

#define HFK_RUNTIME_CUDA "cuda"
#define HFK_RUNTIME_HIP "hip"
#define HFK_RUNTIME_GL "gl"
#define HFK_RUNTIME_VERBS "verbs"
#define HFK_RUNTIME_COLLECTIVES "collectives"
#define HFK_RUNTIME_CHOSEN "call" /* by --call */
#define HFK_GL_DISPATCH "libGLdispatch.so"

enum hfk_call_kind {
	HFK_CALL_OTHER = 0,
	HFK_CALL_COPY = 1,
	HFK_CALL_ASYNC_COPY = 2,
	HFK_CALL_TRANSFER = 3, /* of GL, whose device work has fences */
	HFK_CALL_REGISTER = 4,
	HFK_CALL_ALLOCATE = 5, /* pinned memory */
	HFK_CALL_RELEASE = 6, /* undoes a registration or an allocation, and is no job */
	HFK_CALL_SYNCHRONISE = 7, /* with a stream or an event */
	HFK_CALL_SYNCHRONISE_ALL = 8,
	HFK_CALL_LAUNCH = 9, /* in no event: launches are only counted */
	HFK_CALL_PREFETCH = 10, /* of managed memory */
	HFK_CALL_COMMUNICATOR = 11, /* makes one for collectives, and is no job */
	HFK_CALL_DEVICE_COPY = 12, /* within the device, and so no job */
};

/* Among the flags of a call or a return: a profiler's file told of it. */
#define HFK_CALL_PROFILED 0x80

/*
 * A call or its return, which has only an address, a serial and flags. A profiled return may also
 * have the bytes and the memory.
 */
struct hfk_call_event {
	struct hfk_note *name; /* the runtime, a space, and the symbol */
	u64 address;
	u64 bytes; /* may be HFK_UNKNOWN */
	u8 kind;
	u8 memory;
	u8 serial;
	u8 flags;
	u8 node_number; /* the NUMA node of the address plus 1, or 0 */
	u32 launches; /* this and the next two are as in hfk_call_message */
	u64 first_launch_ns;
	u64 last_launch_ns;
};

/* What the recorder adds to a library's flags: why its calls are not traced. */
#define HFK_LIBRARY_STRIPPED 0x100 /* it lacks the symbols */
#define HFK_LIBRARY_UNREADABLE 0x200
#define HFK_LIBRARY_FORBIDDEN 0x400
#define HFK_LIBRARY_PARTLY_PROBED 0x800
#define HFK_LIBRARY_REWRITTEN 0x1000
#define HFK_LIBRARY_NO_PRELOAD 0x2000 /* and the recording places no breakpoints */

struct hfk_library_event {
	struct hfk_task *process;
	struct hfk_note *name; /* the runtime, a space, and the file's name; NULL past the limit */
	u32 flags;
};

/* These two take the name of a call or of a library, which begins with its runtime. */
static inline const char *hfk_without_runtime(const char *text)
{
	const char *space = strchr(text, ' ');

	return space ? space + 1 : text;
}

static inline bool hfk_is_of_runtime(const char *text, const char *runtime)
{
	return !strncmp(text, runtime, strlen(runtime)) && text[strlen(runtime)] == ' ';
}

/* NULL for an unknown kind of memory. */
static inline const char *hfk_memory_name(unsigned int memory)
{
	static const char *const names[] = {
		[HFK_MEMORY_PAGEABLE] = "pageable",
		[HFK_MEMORY_PINNED] = "pinned",
		[HFK_MEMORY_DRIVER] = "driver",
	};

	return memory < ARRAY_SIZE(names) ? names[memory] : NULL;
}

#endif
