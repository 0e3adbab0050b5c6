/* SPDX-License-Identifier: GPL-2.0 */
/* A reader of /dev/hfk that uses nothing but the uapi headers. It vets every record. */
#ifndef HFK_DEVICE_SESSION_H
#define HFK_DEVICE_SESSION_H

#include <errno.h>
#include <sys/ioctl.h>

#include "uapi/hfk.h"

#include "../common/common.h"

#define CPUS 2 /* of the rig */
#define SOURCE(name) (1U << HFK_SOURCE_##name)
/* Those that patch no code in the steady boot, where a recorder holds their probes. */
#define HELD_SOURCES ((2 * SOURCE(CALLS) - 1) & ~SOURCE(DEVICES))
#define FAILS_WITH(result, error) REQUIRE((long)(result) == -1 && errno == (error))

struct ring {
	struct hfk_ring_layout layout;
	uint64_t *tail;
	const uint64_t *head;
	const char *data; /* twice in a row */
};

struct session {
	int fd;
	size_t ring_size;
	struct ring rings[CPUS];
	void (*visit)(const struct hfk_record *record);
	uint64_t written, lost, missed;
	uint64_t of_type[UINT8_MAX + 1];
};

int open_device(void);
void *map_part(int fd, size_t size, int protection, uint64_t offset);
/* Returns what the ioctl does. */
int try_start(int fd, unsigned int sources, size_t ring_size);
struct session start_session(unsigned int sources, size_t ring_size);
/* With the children that it forks from now on. */
void watch_self(const struct session *session);
void map_rings(struct session *session);
void unmap_rings(const struct session *session);
void close_session(const struct session *session);
void read_rings(struct session *session);
/* Flushes and reads. Returns the records offered so far. */
uint64_t drain(struct session *session);
/* Stops it, reads the rest, and requires that written + lost = offered, which it returns. */
uint64_t finish(struct session *session);
/* How many more sessions could be opened. */
unsigned int free_sessions(void);

/* These end the program if a kernel address or a stale byte has got out. */
void vet_record(const struct hfk_record *record);
void vet_result(unsigned long command, const void *result);
bool is_kernel_address(uint64_t word);

#endif
