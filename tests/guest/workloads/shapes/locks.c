// SPDX-License-Identifier: GPL-2.0
/* A submitter that waits for a mutex. */
#include <pthread.h>

#include "shape.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* With a job of its own, so that the hand-over is not on the next one's path. */
static void let_helper_lock(void)
{
	start_helper();
	run_job();
	spin_for_flag();
}

static void submit_after_mutex(void)
{
	pthread_mutex_lock(&mutex);
	pthread_mutex_unlock(&mutex);
	run_job();
}

static void take_mutex(void)
{
	let_helper_lock();
	submit_after_mutex();
}

static void page_then_take_mutex(void)
{
	let_helper_lock();
	page();
	clear_flag();
	submit_after_mutex();
}

static void page_then_hold_mutex(void)
{
	page();
	pthread_mutex_lock(&mutex);
	set_flag();
	spin_ms(shape->ms);
	pthread_mutex_unlock(&mutex);
}

static void page_under_mutex(void)
{
	pthread_mutex_lock(&mutex);
	set_flag();
	sleep_ms(30);
	page();
	pthread_mutex_unlock(&mutex);
}

static void hold_mutex_past_paging(void)
{
	pthread_mutex_lock(&mutex);
	set_flag();
	while (has_flag())
		sleep_ms(1);
	spin_ms(shape->ms);
	pthread_mutex_unlock(&mutex);
}

const struct shape lock_shapes[] = {
	{ .name = "before-mutex-3", .main = take_mutex, .thread = page_then_hold_mutex, .ms = 3 },
	{ .name = "before-mutex-30", .main = take_mutex, .thread = page_then_hold_mutex, .ms = 30 },
	{ .name = "under-mutex", .main = take_mutex, .thread = page_under_mutex },
	{ .name = "own-then-mutex",
	  .main = page_then_take_mutex,
	  .thread = hold_mutex_past_paging,
	  .ms = 3 },
	{ 0 },
};
