// SPDX-License-Identifier: GPL-2.0
/* A submitter and one helper, which it waits for or does not. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shape.h"

#define DISK_READS 8

static void page_and_answer(void)
{
	page();
	answer();
}

static void page_and_signal(void)
{
	page();
	end_job(shared->fence);
	answer();
}

static void hand_over_fence(void)
{
	shared->fence = begin_job();
	start_helper();
	await_answer();
}

static void slow_job(void)
{
	uint32_t fence = begin_job();

	start_helper();
	sleep_ms(SLOW_JOB_MS);
	end_job(fence);
}

/* So that interrupts land on the helper as it faults. */
static void share_one_cpu(void)
{
	run_on_cpu(0);
}

static void timer_interrupt(void)
{
	start_helper();
	run_timer_job(NULL, TIMERGPU_NO_BUFFER, SLOW_JOB_MS);
	run_job();
	set_flag();
}

static void disk_interrupt(void)
{
	static char block[256 << 10];
	int fd = open(MODEL_FILE, O_RDONLY | O_CLOEXEC), i;

	start_helper();
	for (i = 0; i < DISK_READS; i++) {
		REQUIRE(!posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
		REQUIRE(pread(fd, block, sizeof(block), 0) == sizeof(block));
		run_job();
	}
	set_flag();
}

static void page_until_flag(void)
{
	begin_truth(&shared->truth);
	while (!has_flag()) {
		touch(&shared->buffer);
		madvise(shared->buffer.bytes, shared->buffer.size, MADV_DONTNEED);
	}
	end_truth(&shared->truth);
}

static void page_then_join(void)
{
	start_helper();
	page();
	set_flag();
	await_answer();
	run_job();
}

static void outlast(void)
{
	spin_for_flag();
	spin_ms(100);
	answer();
}

static void page_and_flag(void)
{
	page();
	set_flag();
}

static void spin(void)
{
	start_helper();
	spin_for_flag();
	run_job();
}

static void poll_for_flag(void)
{
	start_helper();
	while (!has_flag())
		sleep_ms(shape->ms);
	run_job();
}

/* No idle time and no job of the submitter parts the worker's two spells of paging. */
static void hand_over_work(void)
{
	start_helper();
	spin_for_flag();
	/* The helper must be asleep by then, even if it has to share this CPU. */
	spin_ms(100);
	consume();
}

static void page_before_and_after_hand_over(void)
{
	struct buffer own = make_buffer("untouched", MIB);

	touch(&own);
	set_flag();
	sem_wait(&shared->go);
	page_and_answer();
}

const struct shape helper_shapes[] = {
	{ .name = "producer-thread", .main = consume, .thread = page_and_answer },
	{ .name = "producer-process", .main = consume, .process = page_and_answer },
	{ .name = "signaller-thread", .main = hand_over_fence, .thread = page_and_signal },
	{ .name = "signaller-process", .main = hand_over_fence, .process = page_and_signal },
	{ .name = "bystander-thread", .main = slow_job, .thread = page },
	{ .name = "bystander-process", .main = slow_job, .process = page },
	{ .name = "interrupt",
	  .main = timer_interrupt,
	  .process = page_until_flag,
	  .set_up = share_one_cpu },
	{ .name = "disk-interrupt",
	  .main = disk_interrupt,
	  .process = page_until_flag,
	  .set_up = share_one_cpu },
	{ .name = "hidden-by-worker", .main = page_then_join, .thread = outlast },
	{ .name = "spin", .main = spin, .thread = page_and_flag },
	{ .name = "poll-1", .main = poll_for_flag, .thread = page_and_flag, .ms = 1 },
	{ .name = "poll-20", .main = poll_for_flag, .thread = page_and_flag, .ms = 20 },
	{ .name = "hand-over", .main = hand_over_work, .thread = page_before_and_after_hand_over },
	{ 0 },
};
