// SPDX-License-Identifier: GPL-2.0
/* The world's threads, and the jobs that are plain fences. */
#include "world.h"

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

struct world world;

static struct generator {
	double lost_until;
	struct thread threads[MOST_THREADS];
	struct hfk_timeline *rings[RINGS];
	u64 in_flight[MOST_IN_FLIGHT]; /* seqnos, or 0 */
	struct hfk_name **names;
	size_t name_count;
	size_t name_capacity;
} generator;

unsigned int world_pick(unsigned int choices)
{
	return (next_random(&world.seed) >> 16) % choices;
}

static void *keep(void *name)
{
	assert_non_null(name);
	assert_false(hfk_grow(&generator.names, &generator.name_capacity, generator.name_count,
			      sizeof(void *)));
	generator.names[generator.name_count++] = name;
	return name;
}

struct hfk_task *world_new_task(u32 tid, u32 pid)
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

bool world_is_superseded(const struct hfk_task *task)
{
	const struct hfk_task *holder = generator.threads[task->tid - BYSTANDER_TID].task;

	return holder && holder != task;
}

size_t world_new_buffer(const struct hfk_task *owner)
{
	struct hfk_mapping *mapping = keep(hfk_mapping_new("[anon]", sizeof("[anon]")));

	assert_false(hfk_grow(&world.buffers, &world.buffer_capacity, world.buffer_count,
			      sizeof(*world.buffers)));
	world.buffers[world.buffer_count++] = (struct world_buffer){ .mapping = mapping };
	mapping->inode = world.buffer_count;
	mapping->start = mapping->inode << 32;
	mapping->end = mapping->start + (1 << 30);
	mapping->owner_pid = owner->host_pid;
	return world.buffer_count - 1;
}

u64 world_page(enum actor actor, size_t buffer, u8 cause, double begin, u64 inner_ns)
{
	struct hfk_paging *paging;

	scene.buffers[ANON] = world.buffers[buffer].mapping;
	paging = faults_in(actor, begin, world.now, cause, ANON);
	paging->ioctl = world_pick(4) ? 0 : IOCTL_SUBMIT;
	/* Merged faults have gaps between them. */
	if (!inner_ns && !world_pick(3))
		paging->ns -= world_pick(paging->ns / 2);
	if (world.losing)
		return 0;
	world.buffers[buffer].paged_ns += paging->ns - inner_ns;
	return paging->ns - inner_ns;
}

static bool is_bystander(const struct thread *thread)
{
	return thread == generator.threads;
}

/* Never the bystander. */
static struct thread *pick_thread(void)
{
	return &generator.threads[1 + world_pick(world.plan->threads)];
}

/* Each place has one tid, so a thread that is born there reuses it. */
static void give_birth(struct thread *thread, const struct hfk_task *sibling)
{
	u32 tid = BYSTANDER_TID + (thread - generator.threads);

	*thread = (struct thread){ .task = world_new_task(tid, sibling ? sibling->pid : tid) };
}

static void does_to(enum actor actor, u8 type, const struct thread *target)
{
	happens(actor, type, world.now)->target = target->task;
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
		thread->buffer = world_new_buffer(thread->task);
		thread->records_left = world.plan->records_per_buffer;
		thread->cause = causes[world_pick(ARRAY_SIZE(causes))];
		cause = thread->cause;
	}
	thread->records_left--;
	if (world.plan->pauses && !is_bystander(thread) && !world_pick(20))
		cause = HFK_CAUSE_INVALIDATION;
	own_ns = world_page(APP, thread->buffer, cause, call->begin, call->inner_ns);
	if (cause == HFK_CAUSE_INVALIDATION)
		invalidate_in_world(call->begin);
	if (thread->depth)
		call[-1].inner_ns += call->inner_ns + own_ns;
}

static void wake(struct thread *sleeper)
{
	const struct thread *waker = pick_thread();
	bool by_thread = waker->task && waker->state == RUNNING && world_pick(5);

	scene.tasks[OTHER] = waker->task;
	if (by_thread)
		does_to(OTHER, HFK_RECORD_WAKE, sleeper);
	else
		does_to(world_pick(4) ? IRQ : UNWATCHED, HFK_RECORD_WAKE, sleeper);
	sleeper->state = RUNNABLE;
}

static void leave_cpu(struct thread *thread)
{
	static const u8 ways[] = { HFK_RECORD_PREEMPT, HFK_RECORD_BLOCK, HFK_RECORD_SLEEP,
				   HFK_RECORD_SLEEP, HFK_RECORD_SLEEP };
	u8 way = ways[world_pick(thread->depth ? 3 : ARRAY_SIZE(ways))];

	happens(APP, way, world.now);
	thread->state = way == HFK_RECORD_PREEMPT ? RUNNABLE : ASLEEP;
}

/* Jobs end in any order, by an interrupt or by any thread. */
static void submit_or_signal(void)
{
	u64 *seqno = &generator.in_flight[world_pick(world.plan->devices ? 1 : MOST_IN_FLIGHT)];

	if (*seqno) {
		signals(world_pick(2) ? IRQ : APP, world.now, *seqno);
		*seqno = 0;
	} else if (world.plan->devices && world_pick(3)) {
		queue_world_job();
	} else {
		*seqno = ++world.last_seqno;
		scene.ring = generator.rings[world_pick(RINGS)];
		submits(APP, world.now, *seqno);
	}
}

static void change_life(struct thread *thread)
{
	struct thread *other = pick_thread();

	if (!other->task) {
		give_birth(other, world_pick(2) ? thread->task : NULL);
		other->state = RUNNABLE;
		does_to(APP, HFK_RECORD_FORK, other);
	} else if (world.plan->tireless || thread->depth || world_pick(4)) {
		return;
	} else if (thread->task->tid == thread->task->pid) {
		happens(APP, HFK_RECORD_EXEC, world.now);
	} else {
		happens(APP, HFK_RECORD_EXIT, world.now);
		thread->task = NULL;
	}
}

static void run(struct thread *thread)
{
	bool may_nest = thread->depth < (world.plan->nesting ? MOST_NESTED : 1);
	const struct thread *other = pick_thread();
	unsigned int choice = world_pick(100);

	if (choice < 25)
		leave_cpu(thread);
	else if (may_nest && choice < (thread->depth ? 45 : 70))
		thread->calls[thread->depth++] = (struct call){ .begin = world.now };
	else if (thread->depth && choice < 99)
		end_call(thread);
	else if (is_bystander(thread))
		return;
	else if (choice < 73 && other->task && other->state == RUNNING && other != thread)
		does_to(APP, HFK_RECORD_WAKE, other); /* it overtook the other's switch */
	else if (choice < 80)
		change_life(thread);
	else if (!world_pick(world.plan->submit_rarity))
		submit_or_signal(); /* at times from inside a fault, as drivers do */
}

static void act(struct thread *thread)
{
	scene.tasks[APP] = thread->task;
	if (world.plan->devices && !is_bystander(thread) && !world_pick(3)) {
		step_world_devices();
	} else if (thread->state == ASLEEP) {
		wake(thread);
	} else if (thread->state == RUNNABLE) {
		happens(APP, HFK_RECORD_RUN, world.now);
		thread->state = RUNNING;
	} else {
		run(thread);
	}
}

static void step(void)
{
	const struct world_plan *plan = world.plan;
	struct thread *thread = &generator.threads[world_pick(plan->threads + 1)];
	unsigned int longest_us = plan->tireless || world_pick(30) ? 2000 / plan->threads : 15000;
	size_t count = scene.count;

	world.now += (1 + world_pick(longest_us)) / 1000.0;
	/* A loss hits one CPU and spares the others, so it takes half of the events. */
	world.losing = world.now < generator.lost_until && world_pick(2);
	if (plan->losses && world.now > generator.lost_until && !world_pick(150)) {
		generator.lost_until = world.now + 1 + world_pick(5);
		loses(world.now, generator.lost_until, 3);
	} else if (thread->task) {
		act(thread);
	}
	if (world.losing)
		scene.count = count;
}

void generate_world(const struct world_plan *plan, u64 seed)
{
	static const char *const rings[RINGS][2] = {
		{ "gpu", "gfx" },
		{ "gpu", "copy" },
		{ "vgem", "unbound" },
	};
	struct thread *threads = generator.threads;
	unsigned int i;

	end_world();
	new_scene();
	assert_true(plan->threads < MOST_THREADS);
	world = (struct world){ .plan = plan, .seed = seed * 0x9e3779b97f4a7c15 };
	for (i = 0; i < RINGS; i++) {
		use_ring(rings[i][0], rings[i][1]);
		generator.rings[i] = scene.ring;
	}
	if (plan->devices)
		begin_world_devices();
	/* The first were there before the capture, and the bystander shares their process. */
	give_birth(&threads[1], NULL);
	give_birth(&threads[0], threads[1].task);
	for (i = 2; i <= plan->threads / 2 + 1; i++)
		give_birth(&threads[i], world_pick(3) ? threads[i - 1].task : NULL);
	for (i = 0; i < plan->steps; i++)
		step();
}

void scatter_over_cpus(void)
{
	size_t i;

	for (i = 0; i < scene.count; i++)
		scene.events[i].cpu = world_pick(512);
	/* An earlier writer has left its marks. */
	for (i = 0; i < generator.name_count; i++)
		generator.names[i]->stamp = 0;
}

void end_world(void)
{
	while (generator.name_count)
		hfk_put(generator.names[--generator.name_count]);
	free(generator.names);
	free(world.buffers);
	generator = (struct generator){ 0 };
	world = (struct world){ 0 };
}
