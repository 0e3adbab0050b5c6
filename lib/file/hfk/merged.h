/* SPDX-License-Identifier: LGPL-2.1 */
/* A merged capture: a directory of hosts, and then each one's own .hfk file, whole. */
#ifndef HFK_FILE_HFK_MERGED_H
#define HFK_FILE_HFK_MERGED_H

#include "hfk/merge.h"

#include "base/text.h"
#include "file/stream.h"

#define HFK_HOST_NAME_SIZE 65

/* One host's capture. */
struct hfk_member {
	char name[HFK_HOST_NAME_SIZE];
	u64 size;
	u64 begin; /* these two on its own CLOCK_MONOTONIC */
	u64 end;
	u64 realtime; /* at its beginning, with the offset */
	s64 offset; /* as the user gave it */
	u64 spread; /* of its clock pairs */
	u64 error; /* of its wall clock, or HFK_UNKNOWN */
	u64 position; /* in the file */
	u64 at; /* of its beginning, after the earliest */
};

struct hfk_merged {
	struct hfk_member members[HFK_MAX_HOSTS];
	size_t count;
	u64 origin; /* the wall time of the earliest beginning */
	u64 span;
};

/* Collects names for a text such as "a, b, c and 4 more". Ready for use when zeroed. */
struct hfk_host_names {
	const char *first[4];
	size_t count;
};

void hfk_host_names_add(struct hfk_host_names *names, const char *name);
struct hfk_long_text hfk_host_names_text(const struct hfk_host_names *names);
struct hfk_long_text hfk_merged_names(const struct hfk_merged *merged);

/*
 * If the stream holds a merged capture, reads its directory into @merged, which the caller frees.
 * Otherwise it consumes nothing.
 */
int hfk_merged_read(struct hfk_stream *stream, struct hfk_merged **merged);
/* Works out the origin, the span, and when each host begins. */
void hfk_merged_place(struct hfk_merged *merged);
/* Skips on to a host's capture, and has the stream end with it. */
int hfk_merged_enter(struct hfk_stream *stream, const struct hfk_member *member);

/*
 * How far a host's times may be from true wall time. The kernel's bound does not cover an offset.
 */
static inline u64 hfk_member_uncertainty(const struct hfk_member *member)
{
	return member->offset || member->error == HFK_UNKNOWN ? HFK_UNKNOWN :
								member->error + member->spread;
}

static inline u64 hfk_member_until(const struct hfk_member *member)
{
	return member->at + member->end - member->begin;
}

/* The largest error between the times of any two hosts, or HFK_UNKNOWN. */
u64 hfk_merged_uncertainty(const struct hfk_merged *merged);

#endif
