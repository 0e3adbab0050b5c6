// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: queues SHAPE
 * Runs jobs through the test driver's schedulers, and prints what the driver measured of each.
 */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/scheduled.h"

#define BURST 8
#define BACKLOG 9000
#define PINNED_SIZE (256 * MIB)

static void await_and_print(struct job *jobs, size_t count)
{
	size_t i;

	for (i = 0; i < count; i++)
		await_job(&jobs[i]);
	for (i = 0; i < count; i++)
		print_job(&jobs[i]);
}

/* More than the rings hold, so that most wait in the scheduler. */
static void burst(void)
{
	struct job jobs[2 * BURST];
	size_t i;

	for (i = 0; i < ARRAY_SIZE(jobs); i++) {
		jobs[i] = i % 2 ? new_job("burst", TIMERGPU_GFX, 35) :
				  new_job("burst", TIMERGPU_DMA, 20);
		submit_job(&jobs[i]);
	}
	await_and_print(jobs, ARRAY_SIZE(jobs));
}

static struct job pinning_job(const char *role, enum timergpu_access access)
{
	struct job job = new_job(role, TIMERGPU_DMA, 1);
	struct buffer buffer = map_anonymous(PINNED_SIZE);

	map_repeated(&buffer);
	use_buffer(&job, &buffer, access);
	return job;
}

static void pin_resident(enum timergpu_access access)
{
	struct job job = pinning_job("stalled", access);

	rest();
	submit_and_await(&job);
	print_job(&job);
}

static void pin(void)
{
	pin_resident(TIMERGPU_PIN_READ);
}

static void hmm(void)
{
	pin_resident(TIMERGPU_HMM);
}

/* The driver looks for the region only after it has reached the buffer. */
static void *pin_in_vain(void *argument)
{
	struct timergpu_submit *submit = argument;

	submit->region = UINT32_MAX;
	submit->access = TIMERGPU_PIN_READ;
	REQUIRE(timer_ioctl(TIMERGPU_IOCTL_SUBMIT, submit) && errno == ENOENT);
	submit->access = TIMERGPU_HMM;
	REQUIRE(timer_ioctl(TIMERGPU_IOCTL_SUBMIT, submit) && errno == ENOENT);
	return NULL;
}

static void pin_beside(void)
{
	struct job refused = pinning_job("refused", TIMERGPU_PIN_READ);
	struct job job = new_job("healthy", TIMERGPU_DMA, ENDLESS_MS);
	pthread_t thread;

	rest();
	submit_job(&job);
	REQUIRE(!pthread_create(&thread, NULL, pin_in_vain, &refused.submit));
	pthread_join(thread, NULL);
	rest();
	cut_short(&job);
	await_and_print(&job, 1);
}

static struct job faulting_job(const char *role)
{
	struct buffer buffer = make_buffer("swap", 2 * MIB);
	struct job job = new_job(role, TIMERGPU_DMA, 5);

	use_buffer(&job, &buffer, TIMERGPU_NO_BUFFER);
	job.submit.region = map_on_demand(&buffer);
	rest();
	return job;
}

static void device_fault(void)
{
	struct job job = faulting_job("stalled");

	submit_job(&job);
	await_and_print(&job, 1);
}

static void fault_beside_other_ring(void)
{
	struct job jobs[] = { faulting_job("stalled"), new_job("healthy", TIMERGPU_GFX, 60) };

	submit_job(&jobs[0]);
	rest();
	submit_job(&jobs[1]);
	await_and_print(jobs, ARRAY_SIZE(jobs));
}

static void fault_in_other_process(void)
{
	struct job job = new_job("healthy", TIMERGPU_GFX, ENDLESS_MS);
	pid_t child;

	submit_job(&job);
	child = fork();
	if (!child) {
		start_process();
		device_fault();
		exit(0);
	}
	await_child(child);
	cut_short(&job);
	await_and_print(&job, 1);
}

static void depend(bool on_timeline, bool whole)
{
	enum {
		EARLY,
		UPLOAD,
		BEHIND,
		DRAW,
		READBACK,
		LATE
	};
	struct job jobs[] = {
		[EARLY] = new_job("early", TIMERGPU_DMA, 30),
		[UPLOAD] = faulting_job("upload"),
		[BEHIND] = new_job("behind", TIMERGPU_DMA, 5),
		[DRAW] = new_job("draw", TIMERGPU_GFX, 20),
		[READBACK] = new_job("readback", TIMERGPU_DMA, 5),
		[LATE] = new_job("late", TIMERGPU_GFX, 5),
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(jobs); i++)
		jobs[i].submit.signal = (struct timergpu_sync){
			.syncobj = create_syncobj(),
			.point = on_timeline ? i + 1 : 0,
			.whole = whole,
		};
	if (on_timeline)
		jobs[UPLOAD].submit.signal.syncobj = jobs[EARLY].submit.signal.syncobj;
	jobs[DRAW].submit.after[0] = jobs[EARLY].submit.signal;
	jobs[DRAW].submit.after[1] = jobs[UPLOAD].submit.signal;
	jobs[READBACK].submit.after[0] = jobs[DRAW].submit.signal;
	jobs[LATE].submit.after[0] = jobs[UPLOAD].submit.signal;

	rest();
	for (i = 0; i < LATE; i++)
		submit_job(&jobs[i]);
	await_and_print(jobs, LATE);
	rest();
	submit_job(&jobs[LATE]);
	await_and_print(&jobs[LATE], 1);
}

static void depend_on_binary(void)
{
	depend(false, false);
}

static void depend_on_timeline(void)
{
	depend(true, false);
}

static void depend_on_chain(void)
{
	depend(true, true);
}

static void *fault_and_poll(void *sync)
{
	struct buffer buffer = make_buffer("untouched", 8 * MIB);
	struct truth truth;

	begin_truth(&truth);
	touch(&buffer);
	end_truth(&truth);
	while (timer_ioctl(TIMERGPU_IOCTL_POLL, sync))
		REQUIRE(errno == EBUSY);
	print_truth(&truth, &buffer);
	return NULL;
}

/* One lazy fence that only a poll signals, and one whose waiter asks for the interrupt. */
static void lazy(void)
{
	struct job polled = new_job("polled", TIMERGPU_LAZY, 5);
	struct job awaited = new_job("awaited", TIMERGPU_LAZY, 300);
	pthread_t thread;

	submit_job(&polled);
	REQUIRE(!pthread_create(&thread, NULL, fault_and_poll, &polled.submit.signal));
	pthread_join(thread, NULL);
	rest();
	submit_job(&awaited);
	await_syncobj(awaited.submit.signal.syncobj, 0);
}

static void stage(void)
{
	struct buffer buffer = make_buffer("untouched", 4 * MIB);

	touch(&buffer);
}

static void drop_unsignalled(void)
{
	struct job dropped = new_job("dropped", TIMERGPU_LAZY, ENDLESS_MS);
	struct job next = new_job("healthy", TIMERGPU_DMA, 1);

	stage();
	submit_job(&dropped);
	destroy_syncobj(dropped.submit.signal.syncobj);
	submit_and_await(&next);
	print_job(&next);
}

/* The parent's job holds the ring, so that only the first of the child's gets onto it. */
static void queue_and_die(void)
{
	struct job jobs[BURST];
	size_t i;

	start_process();
	for (i = 0; i < BURST; i++) {
		jobs[i] = new_job(i ? "killed" : "survivor", TIMERGPU_GFX, 5);
		submit_job(&jobs[i]);
	}
	do {
		rest();
		ask_about_job(&jobs[0]);
	} while (!jobs[0].truth.run_ns);
	for (i = 0; i < BURST; i++) {
		ask_about_job(&jobs[i]);
		print_job(&jobs[i]);
	}
	fflush(stdout);
	raise(SIGSTOP);
}

static void killed(void)
{
	struct job job = new_job("healthy", TIMERGPU_GFX, ENDLESS_MS);
	pid_t child;

	submit_job(&job);
	child = fork();
	if (!child)
		queue_and_die();
	REQUIRE(waitpid(child, NULL, WUNTRACED) == child && !kill(child, SIGKILL));
	sleep_ms(300);
	cut_short(&job);
	REQUIRE(waitpid(child, NULL, 0) == child);
	await_and_print(&job, 1);
}

/* Says on stderr that two jobs are in flight, and goes on at a byte on stdin. */
static void under_way(void)
{
	struct job jobs[] = {
		new_job("running", TIMERGPU_DMA, ENDLESS_MS),
		new_job("queued", TIMERGPU_GFX, 5),
		new_job("stalled", TIMERGPU_DMA, 5),
	};
	struct buffer buffer = make_buffer("untouched", 8 * MIB);
	char cue;

	submit_job(&jobs[0]);
	jobs[1].submit.after[0] = jobs[0].submit.signal;
	submit_job(&jobs[1]);
	REQUIRE(write(STDERR_FILENO, "\n", 1) == 1 && read(STDIN_FILENO, &cue, 1) == 1);
	stage();
	cut_short(&jobs[0]);
	await_and_print(jobs, 2);
	rest();
	use_buffer(&jobs[2], &buffer, TIMERGPU_PIN_WRITE);
	submit_job(&jobs[2]);
	await_and_print(&jobs[2], 1);
}

/* All are in flight at once, behind a few that hold the ring. */
static void backlog(void)
{
	struct job job;
	size_t i;

	for (i = 0; i < BACKLOG; i++) {
		job = new_job("queued", TIMERGPU_GFX, i < BURST ? ENDLESS_MS : 0);
		submit_job(&job);
	}
	cut_short(&job);
	printf("{\"jobs\": %d}\n", BACKLOG + 1);
}

int main(int argc, char **argv)
{
	static const struct shape shapes[] = {
		{ "burst", burst },
		{ "pin", pin },
		{ "hmm", hmm },
		{ "pin-beside", pin_beside },
		{ "device-fault", device_fault },
		{ "other-ring", fault_beside_other_ring },
		{ "other-process", fault_in_other_process },
		{ "binary", depend_on_binary },
		{ "timeline", depend_on_timeline },
		{ "chain", depend_on_chain },
		{ "lazy", lazy },
		{ "unsignalled", drop_unsignalled },
		{ "killed", killed },
		{ "under-way", under_way },
		{ "backlog", backlog },
	};

	return run_shape(shapes, ARRAY_SIZE(shapes), argc > 1 ? argv[1] : NULL);
}
