/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * How libhfk-preload.so reaches a recorder that has no module. Each process makes a ring in a sealed
 * memfd, and sends that to the recorder's socket. The recorder trusts nothing in it.
 */
#ifndef HFK_SHARED_CHANNEL_H
#define HFK_SHARED_CHANNEL_H

#include "uapi/hfk_calls.h"

/* Holds "NAME:FILTERS": an abstract socket, and how many seccomp filters the recorder has. */
#define HFK_CHANNEL_VARIABLE "HFK_CHANNEL"
#define HFK_CHANNEL_VERSION 1
#define HFK_CHANNEL_ENTRIES 8192

struct hfk_channel_entry {
	__u64 sequence; /* its number, from 1. It is stored last, with release */
	__u64 time; /* CLOCK_MONOTONIC, in ns */
	__u32 tid;
	__u32 is_range;
	union {
		struct hfk_call_message call;
		char text[HFK_RANGE_TEXT_SIZE];
	};
};

/* The entry with the number N lies at N modulo their count. */
struct hfk_channel {
	__u64 version;
	__u64 lost;
	__u64 reserved; /* the number that a thread has last taken */
	__u64 before_consumed[5]; /* it has a cache line of its own */
	__u64 consumed; /* only the recorder writes this */
	__u64 after_consumed[7];
	struct hfk_channel_entry entries[HFK_CHANNEL_ENTRIES];
};

#endif
