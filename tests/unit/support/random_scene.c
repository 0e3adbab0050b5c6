// SPDX-License-Identifier: GPL-2.0
/* The random scene's threads, and the jobs that are plain fences. */
#include "random_scene.h"

#define MOST_THREADS 32
#define MOST_IN_FLIGHT 8
#define MOST_NESTED 3
#define RINGS 3

enum thread_state {
	RUNNING,
	RUNNABLE,
	ASLEEP
};

/* A fault or a call that is under way. */
struct call {
	double begin;
	u64 inner_ns;
};

struct thread {
	struct hfk_task *task; /* NULL before its fork and after its exit */
	enum thread_state state;
	struct call calls[MOST_NESTED];
	size_t depth;
	size_t buffer;
	unsigned int records_left; /* before it moves on to another buffer */
	u8 cause;
};

struct random_scene random_scene;

static struct generator {
	double lost_until;
	struct thread threads[MOST_THREADS];
	struct hfk_timeline *rings[RINGS];
	u64 in_flight[MOST_IN_FLIGHT]; /* seqnos, or 0 */
	struct hfk_name **names;
	size_t name_count;
	size_t name_capacity;
} generator;

unsigned int random_below(unsigned int choices)
{
	return (next_random(&random_scene.seed) >> 16) % choices;
}

static void *keep(void *name)
{
	assert_non_null(name);
	assert_false(hfk_grow(&generator.names, &generator.name_capacity, generator.name_count,
			      sizeof(void *)));
	generator.names[generator.name_count++] = name;
	return name;
}

struct hfk_task *random_new_task(u32 tid, u32 pid)
{
	struct hfk_task *task = keep(hfk_name_new(HFK_RECORD_TASK, sizeof(*task)));

	task->start_time = generator.name_count;
	task->tid = tid;
	task->pid = pid;
	task->host_tid = tid;
	task->host_pid = pid;
	snprintf(task->comm, sizeof(task->comm), "thread-%u", tid);
	snprintf(task->process_comm, sizeof(task->process_comm), "process-%u", pid);
	return task;
}

bool random_is_superseded(const struct hfk_task *task)
{
	const struct hfk_task *holder = generator.threads[task->tid - BYSTANDER_TID].task;

	return holder && holder != task;
}

size_t random_new_buffer(const struct hfk_task *owner)
{
	struct hfk_mapping *mapping = keep(hfk_mapping_new("[anon]", sizeof("[anon]")));

	assert_false(hfk_grow(&random_scene.buffers, &random_scene.buffer_capacity,
			      random_scene.buffer_count, sizeof(*random_scene.buffers)));
	random_scene.buffers[random_scene.buffer_count++] =
		(struct random_buffer){ .mapping = mapping };
	mapping->inode = random_scene.buffer_count;
	mapping->start = mapping->inode << 32;
	mapping->end = mapping->start + (1 << 30);
	mapping->owner_pid = owner->host_pid;
	return random_scene.buffer_count - 1;
}

u64 random_paging(enum actor actor, size_t buffer, u8 cause, double begin, u64 inner_ns)
{
	struct hfk_paging *paging;

	scene.buffers[ANON] = random_scene.buffers[buffer].mapping;
	paging = faults_in(actor, begin, random_scene.now, cause, ANON);
	paging->ioctl = random_below(4) ? 0 : IOCTL_SUBMIT;
	/* Merged faults have gaps between them. */
	if (!inner_ns && !random_below(3))
		paging->ns -= random_below(paging->ns / 2);
	if (random_scene.losing)
		return 0;
	random_scene.buffers[buffer].paged_ns += paging->ns - inner_ns;
	return paging->ns - inner_ns;
}

static bool is_bystander(const struct thread *thread)
{
	return thread == generator.threads;
}

/* Never the bystander. */
static struct thread *pick_thread(void)
{
	return &generator.threads[1 + random_below(random_scene.plan->threads)];
}

/* Each place has one tid, so a thread that is born there reuses it. */
static void give_birth(struct thread *thread, const struct hfk_task *sibling)
{
	u32 tid = BYSTANDER_TID + (thread - generator.threads);

	*thread = (struct thread){ .task = random_new_task(tid, sibling ? sibling->pid : tid) };
}

static void does_to(enum actor actor, u8 type, const struct thread *target)
{
	happens(actor, type, random_scene.now)->target = target->task;
}

static void end_call(struct thread *thread)
{
	static const u8 causes[] = {
		HFK_CAUSE_SWAP_IN,	 HFK_CAUSE_FILE_READ,  HFK_CAUSE_FIRST_TOUCH,
		HFK_CAUSE_COPY_ON_WRITE, HFK_CAUSE_PINNING,    HFK_CAUSE_RECLAIM,
		HFK_CAUSE_MEMORY_LIMIT,	 HFK_CAUSE_COMPACTION, HFK_CAUSE_MMAP_LOCK,
	};
	struct call *call = &thread->calls[--thread->depth];
	u8 cause = thread->cause;
	u64 own_ns;

	if (!thread->records_left) {
		thread->buffer = random_new_buffer(thread->task);
		thread->records_left = random_scene.plan->records_per_buffer;
		thread->cause = causes[random_below(ARRAY_SIZE(causes))];
		cause = thread->cause;
	}
	thread->records_left--;
	if (random_scene.plan->pauses && !is_bystander(thread) && !random_below(20))
		cause = HFK_CAUSE_INVALIDATION;
	own_ns = random_paging(APP, thread->buffer, cause, call->begin, call->inner_ns);
	if (cause == HFK_CAUSE_INVALIDATION)
		queue_random_restore(call->begin);
	if (thread->depth)
		call[-1].inner_ns += call->inner_ns + own_ns;
}

static void wake(struct thread *sleeper)
{
	const struct thread *waker = pick_thread();
	bool by_thread = waker->task && waker->state == RUNNING && random_below(5);

	scene.tasks[OTHER] = waker->task;
	if (by_thread)
		does_to(OTHER, HFK_RECORD_WAKE, sleeper);
	else
		does_to(random_below(4) ? IRQ : UNWATCHED, HFK_RECORD_WAKE, sleeper);
	sleeper->state = RUNNABLE;
}

static void leave_cpu(struct thread *thread)
{
	static const u8 ways[] = { HFK_RECORD_PREEMPT, HFK_RECORD_BLOCK, HFK_RECORD_SLEEP,
				   HFK_RECORD_SLEEP, HFK_RECORD_SLEEP };
	u8 way = ways[random_below(thread->depth ? 3 : ARRAY_SIZE(ways))];

	happens(APP, way, random_scene.now);
	thread->state = way == HFK_RECORD_PREEMPT ? RUNNABLE : ASLEEP;
}

/* Jobs end in any order, by an interrupt or by any thread. */
static void submit_or_signal(void)
{
	u64 *seqno =
		&generator.in_flight[random_below(random_scene.plan->devices ? 1 : MOST_IN_FLIGHT)];

	if (*seqno) {
		signals(random_below(2) ? IRQ : APP, random_scene.now, *seqno);
		*seqno = 0;
	} else if (random_scene.plan->devices && random_below(3)) {
		queue_random_job();
	} else {
		*seqno = ++random_scene.last_seqno;
		scene.ring = generator.rings[random_below(RINGS)];
		submits(APP, random_scene.now, *seqno);
	}
}

static void change_life(struct thread *thread)
{
	struct thread *other = pick_thread();

	if (!other->task) {
		give_birth(other, random_below(2) ? thread->task : NULL);
		other->state = RUNNABLE;
		does_to(APP, HFK_RECORD_FORK, other);
	} else if (random_scene.plan->tireless || thread->depth || random_below(4)) {
		return;
	} else if (thread->task->tid == thread->task->pid) {
		happens(APP, HFK_RECORD_EXEC, random_scene.now);
	} else {
		happens(APP, HFK_RECORD_EXIT, random_scene.now);
		thread->task = NULL;
	}
}

static void run(struct thread *thread)
{
	bool may_nest = thread->depth < (random_scene.plan->nesting ? MOST_NESTED : 1);
	const struct thread *other = pick_thread();
	unsigned int choice = random_below(100);

	if (choice < 25)
		leave_cpu(thread);
	else if (may_nest && choice < (thread->depth ? 45 : 70))
		thread->calls[thread->depth++] = (struct call){ .begin = random_scene.now };
	else if (thread->depth && choice < 99)
		end_call(thread);
	else if (is_bystander(thread))
		return;
	else if (choice < 73 && other->task && other->state == RUNNING && other != thread)
		does_to(APP, HFK_RECORD_WAKE, other); /* it overtook the other's switch */
	else if (choice < 80)
		change_life(thread);
	else if (!random_below(random_scene.plan->submit_rarity))
		submit_or_signal(); /* at times from inside a fault, as drivers do */
}

static void act(struct thread *thread)
{
	scene.tasks[APP] = thread->task;
	if (random_scene.plan->devices && !is_bystander(thread) && !random_below(3)) {
		step_random_devices();
	} else if (thread->state == ASLEEP) {
		wake(thread);
	} else if (thread->state == RUNNABLE) {
		happens(APP, HFK_RECORD_RUN, random_scene.now);
		thread->state = RUNNING;
	} else {
		run(thread);
	}
}

static void step(void)
{
	const struct random_plan *plan = random_scene.plan;
	struct thread *thread = &generator.threads[random_below(plan->threads + 1)];
	unsigned int longest_us = plan->tireless || random_below(30) ? 2000 / plan->threads : 15000;
	size_t count = scene.count;

	random_scene.now += (1 + random_below(longest_us)) / 1000.0;
	/* A loss hits one CPU and spares the others, so it takes half of the events. */
	random_scene.losing = random_scene.now < generator.lost_until && random_below(2);
	if (plan->losses && random_scene.now > generator.lost_until && !random_below(150)) {
		generator.lost_until = random_scene.now + 1 + random_below(5);
		loses(random_scene.now, generator.lost_until, 3);
	} else if (thread->task) {
		act(thread);
	}
	if (random_scene.losing)
		scene.count = count;
}

void generate_scene(const struct random_plan *plan, u64 seed)
{
	static const char *const rings[RINGS][2] = {
		{ "msm", "gfx" },
		{ "msm", "copy" },
		{ "vgem", "unbound" },
	};
	struct thread *threads = generator.threads;
	unsigned int i;

	end_random_scene();
	new_scene();
	assert_true(plan->threads < MOST_THREADS);
	random_scene = (struct random_scene){ .plan = plan, .seed = seed * 0x9e3779b97f4a7c15 };
	for (i = 0; i < RINGS; i++) {
		use_ring(rings[i][0], rings[i][1]);
		generator.rings[i] = scene.ring;
	}
	if (plan->devices)
		begin_random_devices();
	/* The first were there before the capture, and the bystander shares their process. */
	give_birth(&threads[1], NULL);
	give_birth(&threads[0], threads[1].task);
	for (i = 2; i <= plan->threads / 2 + 1; i++)
		give_birth(&threads[i], random_below(3) ? threads[i - 1].task : NULL);
	for (i = 0; i < plan->steps; i++)
		step();
}

void scatter_over_cpus(void)
{
	size_t i;

	for (i = 0; i < scene.count; i++)
		scene.events[i].cpu = random_below(512);
	/* An earlier writer has left its marks. */
	for (i = 0; i < generator.name_count; i++)
		generator.names[i]->stamp.chunk = 0;
}

void end_random_scene(void)
{
	while (generator.name_count)
		hfk_put(generator.names[--generator.name_count]);
	free(generator.names);
	free(random_scene.buffers);
	generator = (struct generator){ 0 };
	random_scene = (struct random_scene){ 0 };
}
