/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A scene is a list of events, which is written as a capture and read back
 * through the public API. Times are in ms from the start of the capture, and
 * events may be listed in any order.
 */
#ifndef HFK_TESTS_SCENE_H
#define HFK_TESTS_SCENE_H

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#include <json-c/json.h>

#include "hfk/hfk.h"

#include "event/capture.h"

#define MS(ms) ((u64)((ms)*1e6 + 0.5))
#define ORIGIN (100 * NS_PER_S)
#define AT(ms) (ORIGIN + MS(ms))

#define IOCTL_SUBMIT 0xc0406442
#define IOCTL_RESOURCE_CREATE 0xc0386444

enum actor {
	IRQ,
	APP, /* and two more threads of its process */
	WORKER,
	LOADER,
	OTHER, /* two more watched processes */
	CHILD,
	UNWATCHED, /* not watched, nor is the next */
	KWORKER,
	ACTORS
};

enum buffer {
	ANON,
	MODEL,
	LIBRARY,
	NOWHERE,
	BUFFERS
};

enum view {
	REPORT_JSON,
	REPORT_TEXT,
	FENCES_JSON,
	FENCES_TEXT,
	EVENTS,
	VIEWS
};

struct scene {
	struct hfk_capture capture;
	struct hfk_task *tasks[ACTORS];
	struct hfk_mapping *buffers[BUFFERS];
	struct hfk_timeline *ring; /* of the fences that follow */
	struct hfk_event *events;
	size_t count;
	size_t capacity;
	size_t events_per_chunk; /* 0 leaves it to the writer */
	u64 min_stall_ns;
	struct hfk_profiler_files *with; /* for a report; the scene frees them */
	u64 paging_ns; /* in all, if that is not the sum of the events: some nest, or are pauses */
	int fd;
	char *text; /* the latest view */
	json_object *json;
};

extern struct scene scene;

int scene_setup(void **state);
int scene_teardown(void **state);
#define SCENE_TEST(test) cmocka_unit_test_setup_teardown(test, scene_setup, scene_teardown)
/* For a test that goes through several cases. */
void new_scene(void);

/* The scene frees the name when it ends. */
void *keep_name(void *name);
void use_ring(const char *driver, const char *name);
void name_buffer(enum buffer buffer, const char *name, u32 mode);

/* The event that these return may be adjusted until the next is added. */
struct hfk_event *happens(enum actor actor, u8 type, double at);
/* A fault per ms of swap-in in ANON, unless adjusted. */
struct hfk_paging *faults(enum actor actor, double begin, double end);
struct hfk_paging *faults_in(enum actor actor, double begin, double end, u8 cause,
			     enum buffer buffer);
struct hfk_fence_event *fence(enum actor actor, u8 type, double at, u64 seqno);
struct hfk_fence_event *submits(enum actor actor, double at, u64 seqno);
void signals(enum actor actor, double at, u64 seqno);
/* A job that an interrupt completes 1 ms later. */
void job(enum actor actor, double at, u64 seqno);
void wakes(enum actor actor, double at, enum actor target);
void forks(enum actor actor, double at, enum actor target);
void sleeps(enum actor actor, double begin, double end, enum actor waker);
void blocks(enum actor actor, double begin, double end, enum actor waker);
void loses(double begin, double end, u64 count);

/* A timed call that is no fault, in no buffer. It may enclose earlier paging of its thread. */
struct hfk_paging *calls(enum actor actor, double begin, double end, u8 cause);

/* These two replace scene.fd. The first also sorts the events. */
void write_scene(void);
void write_bytes(const void *bytes, size_t length);
/* Reads scene.fd into scene.text, and scene.json if it is JSON. Returns what the library did. */
int read_view(enum view view);
void show(enum view view);
/* Shows the JSON report, and checks the sums that hold for every capture. */
void report(void);

/* Paths are JSON pointers into scene.json, and must exist. */
json_object *json_at(const char *path, ...) __printf(1, 2);
u64 number_of(json_object *value);
#define number_at(...) number_of(json_at(__VA_ARGS__))
#define string_at(...) json_object_get_string(json_at(__VA_ARGS__))
#define count_at(...) json_object_array_length(json_at(__VA_ARGS__))
#define true_at(...) json_object_get_boolean(json_at(__VA_ARGS__))

/* What the report charges a job: in all, or by one link. Fails if it judged no such job. */
u64 charged(u64 seqno);
u64 charged_by(u64 seqno, const char *link);
bool has_blind_spot(const char *words);

/* The same numbers on every machine. @seed must not be 0. */
u64 next_random(u64 *seed);

#define assert_ms(ns, ms)                                                                      \
	do {                                                                                   \
		u64 actual = (ns), expected = MS(ms);                                          \
		if (actual != expected)                                                        \
			fail_msg("%s is %" PRIu64 " ns, not %" PRIu64, #ns, actual, expected); \
	} while (0)

bool contains(const char *text, const char *words);
#define assert_says(words) assert_true(contains(scene.text, words))
#define assert_silent_on(words) assert_null(strstr(scene.text, words))

#endif
