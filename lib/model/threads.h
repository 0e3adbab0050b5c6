/* SPDX-License-Identifier: LGPL-2.1 */
/* The watched threads: their processes, their histories, and who woke whom. */
#ifndef HFK_MODEL_THREADS_H
#define HFK_MODEL_THREADS_H

#include "model/thread.h"

void hfk_threads_init(struct hfk_threads *threads, int (*before_folding)(void *, u64), void *owner);
void hfk_threads_release(struct hfk_threads *threads);
/*
 * Takes every event, before the rest of the model. Sets @actor to the watched thread that the
 * event happened on, or NULL.
 */
int hfk_threads_add(struct hfk_threads *threads, const struct hfk_event *event,
		    struct hfk_thread **actor);
/* Leaves @paging with only its own time. */
int hfk_threads_add_paging(struct hfk_threads *threads, struct hfk_thread *thread,
			   struct hfk_paging *paging);
/* Forgets the threads that exited before @time, and any beyond half of the budget. */
int hfk_threads_forget_exited(struct hfk_threads *threads, u64 time, u64 now);
struct hfk_process *hfk_threads_process(struct hfk_threads *threads, struct hfk_task *task);
void hfk_process_drop(struct hfk_threads *threads, struct hfk_process *process);
int hfk_threads_note_submit(struct hfk_threads *threads, struct hfk_thread *thread, u64 time);

#endif
