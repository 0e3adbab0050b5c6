/* SPDX-License-Identifier: LGPL-2.1 */
/* All that the user backend knows, which each of its parts reads and changes. */
#ifndef HFK_RECORD_USER_STATE_H
#define HFK_RECORD_USER_STATE_H

#include "shared/channel.h"

#include "event/capture.h"
#include "record/call_messages.h"
#include "record/user/address_space.h"
#include "record/user/proc.h"

#define HFK_USER_SAMPLE_NS (2 * NS_PER_MS)

struct hfk_user_thread {
	struct hfk_task *task;
	u64 minor_faults; /* this and the next are as of its last sample */
	u64 major_faults;
	u64 explained_ns; /* of its time in the kernel */
	u64 sampled_at;
	u64 faulted_at;
	u64 heard_at; /* the latest pass that had a message from it */
	bool has_called;
	bool is_asleep; /* by the events so far */

	/* The call that it is in, by the messages so far. */
	u64 call_begin; /* or 0 */
	u64 call_address;
	u64 call_bytes;
	u64 lacking_pages; /* of that buffer, at the last look */
	u64 looked_at;
	u64 gained_at;

	/* What its latest paging was. It holds its names, and has no mapping before the first. */
	struct hfk_paging paging;
	u64 named_at;
	struct hfk_note *latest_stack; /* or NULL */
	/* Of the time since @told_until, this share was paging, in thousandths. */
	u64 share;
	u64 told_until;
	u64 untold_faults;
	u64 untold_major;
	bool was_blocked; /* in paging, at the sample before this one */
	bool is_blocked;
	bool sleeps; /* at this sample */
};

struct hfk_user_process {
	u32 pid;
	struct hfk_task *task;
	struct hfk_task_status status;
	struct hfk_map threads;
	struct hfk_address_space space;
	struct hfk_resident resident; /* as paging was last named */
	struct hfk_resident earlier_resident;
	u64 resident_at;
	u64 unexplained_faults; /* that no sampled thread has had */
	u64 unmapped_at; /* when a call last named an address that no mapping has */
	bool was_described; /* its libraries have had their events */
	bool has_ended;

	struct hfk_channel *channel; /* or NULL */
	u64 consumed;
	u64 lost;
	struct hfk_channel_entry *inbox; /* this pass's entries, copied */
	size_t inbox_count;
	size_t inbox_capacity;
};

struct hfk_queued_event {
	struct hfk_event event; /* holds its names */
	size_t order;
};

struct hfk_user_recording {
	struct hfk_capture *capture;
	struct hfk_map processes;
	struct hfk_call_messages messages;
	u64 fault_ns; /* what a minor fault costs on this machine */
	u64 previous; /* the time of the previous pass, which no new event precedes */
	u64 now;
	u64 passes;
	struct hfk_queued_event *queue;
	size_t queued;
	size_t queue_capacity;
};

/* Takes references of its own, and keeps the time within the pass. */
int hfk_user_queue(struct hfk_user_recording *recording, struct hfk_event event);
/* For an event that has no more than its task. */
int hfk_user_queue_plain(struct hfk_user_recording *recording, u8 type, struct hfk_task *task,
			 u64 time);
void hfk_user_sort_queue(struct hfk_user_recording *recording);
void hfk_user_clear_queue(struct hfk_user_recording *recording);

#endif
