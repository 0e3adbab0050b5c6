// SPDX-License-Identifier: GPL-2.0
#include "simulator.h"

#define GIL_INTERVAL_MS 5
#define IDLE UINT64_MAX

const u8 sim_causes[SIM_CAUSES] = { HFK_CAUSE_FILE_READ, HFK_CAUSE_SWAP_IN };

struct runner {
	const struct sim_thread *thread;
	unsigned int turn;
	unsigned int step;
	u64 due; /* when it next acts by itself, or IDLE */
	u64 began; /* its present step, or 0 before that */
	bool asleep;
	bool waits; /* for the object of its present step to change */
};

struct run {
	const struct sim_program *program;
	unsigned int removed;
	u64 now;
	struct runner runners[SIM_THREADS];
	unsigned int counts[SIM_OBJECTS]; /* a queue's items; 1 for a lock that is held */
	u64 device_free_at;
	u64 fences_done[SIM_JOBS];
	unsigned int submitted;
	unsigned int signalled;
	struct sim_jobs jobs;
	u8 serial;
	struct hfk_note *copy;
	struct hfk_note *synchronise;
};

/* The event, or one that is thrown away. */
static struct hfk_event *emit(const struct run *run, enum actor actor, u8 type)
{
	static struct hfk_event nowhere;
	struct hfk_event *event = run->removed ? &nowhere : happens(actor, type, 0);

	event->time = run->now;
	return event;
}

/* The same in each run, whatever the order in which the threads come to ask. */
static double draw(const struct run *run, const struct runner *runner, u64 salt)
{
	u64 hash = hfk_hash_number(run->program->seed, runner - run->runners);

	hash = hfk_hash_number(hfk_hash_number(hash, runner->turn), runner->step * 4 + salt);
	return (double)(hfk_hash_number(hash, 0) % 1000000) / 1e6;
}

static const struct sim_step *step_of(const struct runner *runner)
{
	return &runner->thread->steps[runner->step];
}

static u64 time_of(const struct run *run, const struct runner *runner)
{
	const struct sim_step *step = step_of(runner);

	return MS(step->ms * (1 + step->spread * (2 * draw(run, runner, 0) - 1)));
}

/* A timer fires a little late. */
static u64 slack(const struct run *run, const struct runner *runner)
{
	return MS(0.05 + 0.05 * draw(run, runner, 1));
}

static unsigned int object_of(const struct runner *runner)
{
	const struct sim_step *step = step_of(runner);
	bool is_queue = step->action >= SIM_PUT && step->action <= SIM_POLL_GET;

	return step->object +
	       (is_queue && runner->thread->rotation ? runner->turn % runner->thread->rotation : 0);
}

static void fall_asleep(const struct run *run, struct runner *runner, u64 until)
{
	struct hfk_event *event = emit(run, runner->thread->actor, HFK_RECORD_SLEEP);

	if (step_of(runner)->action == SIM_LOCK && !run->program->hides_mutexes)
		event->flags |= HFK_CONTEXT_MUTEX;
	runner->asleep = true;
	runner->due = until;
}

static void wake(const struct run *run, enum actor waker, struct runner *runner)
{
	if (runner->asleep)
		emit(run, waker, HFK_RECORD_WAKE)->target = scene.tasks[runner->thread->actor];
	runner->asleep = false;
	runner->waits = false;
	runner->due = run->now;
}

static bool wait_for_object(const struct run *run, struct runner *runner, u64 timeout)
{
	runner->waits = true;
	fall_asleep(run, runner, timeout);
	return false;
}

static void change_object(struct run *run, struct runner *runner, int change)
{
	unsigned int object = object_of(runner), i;

	run->counts[object] += change;
	for (i = 1; i <= SIM_THREADS; i++) {
		struct runner *other = &run->runners[(runner - run->runners + i) % SIM_THREADS];

		if (!other->waits || step_of(other)->action == SIM_WAIT_FOR_FENCES ||
		    object_of(other) != object)
			continue;
		wake(run, runner->thread->actor, other);
		break;
	}
}

static void page(const struct run *run, const struct runner *runner)
{
	struct hfk_paging *paging = &emit(run, runner->thread->actor, HFK_RECORD_PAGING)->paging;
	unsigned int cause = step_of(runner)->object;

	*paging = (struct hfk_paging){ .mapping = scene.buffers[cause ? ANON : MODEL],
				       .begin = runner->began,
				       .end = run->now,
				       .ns = run->now - runner->began,
				       .length = 4096,
				       .faults = 1,
				       .cause = sim_causes[cause] };
	paging->address = paging->mapping->start;
}

static void emit_fence(const struct run *run, enum actor actor, u8 type, unsigned int number)
{
	emit(run, actor, type)->fence = (struct hfk_fence_event){
		.id = number + 1,
		.context = 1,
		.seqno = number + 1,
		.timeline = type == HFK_RECORD_FENCE_INIT ? scene.ring : NULL,
		.ioctl = IOCTL_SUBMIT,
	};
}

static void end_job(struct run *run)
{
	assert_true(run->jobs.count < SIM_JOBS);
	run->jobs.done[run->jobs.count++] = run->now;
}

/* True once the call has returned. */
static bool call(struct run *run, struct runner *runner, bool is_new, u64 until)
{
	bool is_copy = step_of(runner)->action == SIM_COPY;

	run->serial += is_new;
	emit(run, runner->thread->actor, is_new ? HFK_RECORD_CALL : HFK_RECORD_RETURN)->call =
		(struct hfk_call_event){ .name = is_copy ? run->copy : run->synchronise,
					 .bytes = is_copy ? 1 << 20 : HFK_UNKNOWN,
					 .kind = is_copy ? HFK_CALL_COPY : HFK_CALL_SYNCHRONISE,
					 .serial = run->serial };
	if (is_new)
		runner->due = max_u64(until, run->now + NS_PER_US);
	else
		end_job(run);
	return !is_new;
}

static bool use_device(struct run *run, struct runner *runner, bool is_new)
{
	const struct sim_step *step = step_of(runner);

	if (step->action == SIM_COPY)
		return call(run, runner, is_new, run->now + time_of(run, runner));
	if (step->action == SIM_SYNCHRONISE)
		return call(run, runner, is_new, run->device_free_at);
	if (step->action == SIM_WAIT_FOR_FENCES)
		return run->submitted - run->signalled <= step->object ||
		       wait_for_object(run, runner, IDLE);
	run->device_free_at = max_u64(run->device_free_at, run->now) + time_of(run, runner);
	if (step->action == SIM_SUBMIT) {
		assert_true(run->submitted < SIM_JOBS);
		emit_fence(run, runner->thread->actor, HFK_RECORD_FENCE_INIT, run->submitted);
		run->fences_done[run->submitted++] = run->device_free_at;
	}
	return true;
}

static bool use_object(struct run *run, struct runner *runner)
{
	unsigned int count = run->counts[object_of(runner)];
	unsigned int capacity = run->program->capacities[object_of(runner)];
	enum sim_action action = step_of(runner)->action;
	bool adds = action == SIM_PUT || action == SIM_LOCK || action == SIM_TAKE_GIL;

	if (action == SIM_PUT ? !capacity || count < capacity : adds == !count) {
		change_object(run, runner, adds ? 1 : -1);
		return true;
	}
	if (action == SIM_POLL_GET) {
		fall_asleep(run, runner, run->now + time_of(run, runner) + slack(run, runner));
	} else if (action == SIM_SPIN_GET) {
		runner->waits = true;
		runner->due = IDLE;
	} else {
		wait_for_object(run, runner,
				action == SIM_TAKE_GIL ?
					run->now + MS(GIL_INTERVAL_MS) + slack(run, runner) :
					IDLE);
	}
	return false;
}

/* Begins the thread's step, or goes on with it. True if the step is over. */
static bool act(struct run *run, struct runner *runner)
{
	const struct sim_step *step = step_of(runner);
	bool is_new = !runner->began;
	u64 ns = time_of(run, runner);

	if (is_new && step->chance && draw(run, runner, 2) > step->chance)
		return true;
	runner->began = runner->began ?: run->now;
	switch (step->action) {
	case SIM_PAGE:
		if (run->removed &
		    1U << (step->object + (runner->thread->actor >= OTHER) * SIM_CAUSES))
			return true;
		if (!is_new)
			page(run, runner);
		/* fall through */
	case SIM_RUN:
		runner->due = run->now + ns;
		return !is_new;
	case SIM_PAUSE:
	case SIM_TICK:
		if (is_new)
			fall_asleep(run, runner,
				    (step->action == SIM_TICK ? run->now / ns * ns : run->now) +
					    ns + slack(run, runner));
		return !is_new;
	case SIM_SUBMIT ... SIM_SYNCHRONISE:
		return use_device(run, runner, is_new);
	default:
		return use_object(run, runner);
	}
}

/* A step takes a microsecond more, so that a thread that it woke gets its turn first. */
static void advance(struct run *run, struct runner *runner)
{
	wake(run, IRQ, runner);
	if (!act(run, runner))
		return;
	if (runner == run->runners && step_of(runner)->action == SIM_GET &&
	    runner->began < run->now)
		++*(run->now - runner->began >= MS(10) ? &run->jobs.long_waits :
							 &run->jobs.brief_waits);
	runner->began = 0;
	runner->due = run->now + NS_PER_US;
	if (runner->thread->steps[++runner->step].action != SIM_END_OF_TURN)
		return;
	runner->step = 0;
	if (++runner->turn == runner->thread->turns)
		runner->due = IDLE;
}

static void signal_fence(struct run *run)
{
	struct runner *submitter = run->runners;

	emit_fence(run, IRQ, HFK_RECORD_FENCE_SIGNAL, run->signalled++);
	end_job(run);
	if (submitter->waits && step_of(submitter)->action == SIM_WAIT_FOR_FENCES)
		wake(run, IRQ, submitter);
}

static struct hfk_note *name_call(const char *name)
{
	return keep_name(hfk_note_new(name, strlen(name)));
}

struct sim_jobs simulate(const struct sim_program *program, unsigned int removed)
{
	struct run run = { program, removed, ORIGIN, .copy = name_call("cuda cuMemcpyHtoD_v2"),
			   .synchronise = name_call("cuda cuStreamSynchronize") };
	struct runner *next;
	size_t i;

	for (i = 0; i < SIM_THREADS; i++) {
		const struct sim_thread *thread = &program->threads[i];

		run.runners[i] = (struct runner){ thread, .due = thread->turns ? ORIGIN : IDLE };
		if (i && thread->turns)
			emit(&run, APP, HFK_RECORD_FORK)->target = scene.tasks[thread->actor];
	}
	for (;;) {
		for (next = run.runners, i = 1; i < SIM_THREADS; i++)
			if (run.runners[i].due < next->due)
				next = &run.runners[i];
		if (run.signalled < run.submitted && run.fences_done[run.signalled] <= next->due) {
			run.now = run.fences_done[run.signalled];
			signal_fence(&run);
		} else if (run.runners->turn < program->threads->turns) {
			assert_true(next->due != IDLE);
			run.now = next->due;
			advance(&run, next);
		} else if (run.signalled < run.submitted) {
			next->due = IDLE;
		} else {
			return run.jobs;
		}
	}
}
