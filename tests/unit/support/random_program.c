// SPDX-License-Identifier: GPL-2.0
/* A program is a loop. How it is fed, how it uses the device and how it sleeps are drawn apart. */
#include "random_program.h"

enum object {
	RESULTS = 0, /* one for each worker */
	ORDERS = 3,
	LOCK = 6,
};

struct builder {
	struct random_program result;
	struct sim_thread *loop;
	unsigned int threads;
	u64 random;
	double scale; /* about the longest that one step takes, in ms */
};

static unsigned int below(struct builder *builder, unsigned int count)
{
	return (next_random(&builder->random) >> 8) % count;
}

static struct sim_step *add(struct sim_thread *thread, enum sim_action action, unsigned int object)
{
	struct sim_step *step = thread->steps;

	while (step->action)
		step++;
	assert_true(step < thread->steps + SIM_STEPS - 1);
	*step = (struct sim_step){ .action = action, .object = object };
	return step;
}

static struct sim_step *add_timed(struct builder *builder, struct sim_thread *thread,
				  enum sim_action action, double scale)
{
	struct sim_step *step = add(thread, action, 0);

	step->ms = builder->scale * scale * (0.1 + below(builder, 90) / 100.0);
	step->spread = 0.1 + below(builder, 30) / 100.0;
	return step;
}

/* Running and paging, in either order. The paging comes with each turn, or rarely and at length. */
static void add_work(struct builder *builder, struct sim_thread *thread, double scale,
		     unsigned int pages_in_ten)
{
	bool runs_first = below(builder, 2), is_rare = !below(builder, 4);
	struct sim_step *paging;

	if (runs_first)
		add_timed(builder, thread, SIM_RUN, scale);
	if (below(builder, 10) < pages_in_ten) {
		paging = add_timed(builder, thread, SIM_PAGE, is_rare ? 8 * scale : scale);
		paging->object = below(builder, SIM_CAUSES);
		paging->chance = is_rare ? 0.1 : 0;
	}
	if (!runs_first)
		add_timed(builder, thread, SIM_RUN, scale);
}

static struct sim_thread *add_thread(struct builder *builder, enum actor actor, unsigned int turns)
{
	struct sim_thread *thread = &builder->result.program.threads[builder->threads++];

	thread->actor = actor;
	thread->turns = turns;
	return thread;
}

static void feed_nothing(struct builder *builder)
{
}

static void feed_through(struct builder *builder, enum sim_action action)
{
	struct sim_thread *producer =
		add_thread(builder, action == SIM_GET && below(builder, 2) ? OTHER : WORKER,
			   builder->loop->turns);

	add_work(builder, producer, 2, 9);
	add(producer, SIM_PUT, RESULTS);
	builder->result.program.capacities[RESULTS] = 1 + below(builder, 3);
	add(builder->loop, action, RESULTS)->ms = 1;
}

static void feed_by_queue(struct builder *builder)
{
	feed_through(builder, SIM_GET);
}

static void feed_by_spin(struct builder *builder)
{
	feed_through(builder, SIM_SPIN_GET);
}

static void feed_by_polls(struct builder *builder)
{
	feed_through(builder, SIM_POLL_GET);
}

/* As PyTorch's loader does: two processes make batches in turn, and each keeps two ahead. */
static void feed_by_pool(struct builder *builder)
{
	struct sim_thread *first = add_thread(builder, OTHER, builder->loop->turns / 2);
	struct sim_thread *second = add_thread(builder, CHILD, first->turns);

	add_work(builder, first, 4, 9);
	memcpy(second->steps, first->steps, sizeof(first->steps));
	add(first, SIM_PUT, RESULTS);
	add(second, SIM_PUT, RESULTS + 1);
	builder->result.program.capacities[RESULTS] = 2;
	builder->result.program.capacities[RESULTS + 1] = 2;
	builder->loop->rotation = 2;
	add(builder->loop, SIM_GET, RESULTS);
}

static void feed_by_fork_and_join(struct builder *builder)
{
	struct sim_thread *worker = add_thread(builder, WORKER, builder->loop->turns);

	add(worker, SIM_GET, ORDERS);
	add_work(builder, worker, 2, 8);
	add(worker, SIM_PUT, RESULTS);
	add(builder->loop, SIM_PUT, ORDERS);
	if (below(builder, 2))
		add_work(builder, builder->loop, 2, 8);
	add(builder->loop, SIM_GET, RESULTS);
}

/* Another thread pages, with the lock or without it, and gives the loop nothing. */
static void share(struct builder *builder, enum sim_action take)
{
	struct sim_thread *other = add_thread(builder, WORKER, 100000);
	bool pages_inside = below(builder, 2);

	add_work(builder, other, 1, pages_inside ? 0 : 10);
	add(other, take, LOCK);
	add_work(builder, other, pages_inside ? 1 : 0.2, pages_inside ? 10 : 0);
	add(other, SIM_UNLOCK, LOCK);
	add(builder->loop, take, LOCK);
	add_timed(builder, builder->loop, SIM_RUN, 0.1);
	add(builder->loop, SIM_UNLOCK, LOCK);
}

static void share_lock(struct builder *builder)
{
	builder->result.program.hides_mutexes = !below(builder, 4);
	share(builder, SIM_LOCK);
}

static void share_gil(struct builder *builder)
{
	share(builder, SIM_TAKE_GIL);
}

static void submit_and_wait(struct builder *builder)
{
	add_timed(builder, builder->loop, SIM_SUBMIT, 1);
	add(builder->loop, SIM_WAIT_FOR_FENCES, 0);
}

static void submit_ahead(struct builder *builder)
{
	add_timed(builder, builder->loop, SIM_SUBMIT, 3);
	add(builder->loop, SIM_WAIT_FOR_FENCES, 1 + below(builder, 2));
}

static void copy(struct builder *builder)
{
	add_timed(builder, builder->loop, SIM_COPY, 0.3);
}

/* The next turn's work is done while the device runs. */
static void launch(struct builder *builder)
{
	add(builder->loop, SIM_SYNCHRONISE, 0);
	copy(builder);
	add_timed(builder, builder->loop, SIM_LAUNCH, 3);
}

static void sleep_never(struct builder *builder)
{
}

static void sleep_for_pause(struct builder *builder)
{
	add_timed(builder, builder->loop, SIM_PAUSE, 1)->spread = 0;
}

static void sleep_for_tick(struct builder *builder)
{
	add(builder->loop, SIM_TICK, 0)->ms = builder->scale * (1 + below(builder, 5));
}

struct choice {
	const char *name;
	void (*build)(struct builder *builder);
	bool is_ambiguous;
};

static void choose(struct builder *builder, const struct choice *choices, size_t count)
{
	const struct choice *choice = &choices[below(builder, count)];
	char *end = strchr(builder->result.name, '\0');

	choice->build(builder);
	builder->result.is_ambiguous |= choice->is_ambiguous;
	sprintf(end, "%s%s", end > builder->result.name ? " " : "", choice->name);
}

struct random_program random_program(u64 seed)
{
	/* Whether a busy thread is spun for, or a queue is bounded, does not show. */
	static const struct choice feeds[] = {
		{ "alone", feed_nothing, false },
		{ "alone", feed_nothing, false },
		{ "queue", feed_by_queue, false },
		{ "pool", feed_by_pool, false },
		{ "join", feed_by_fork_and_join, false },
		{ "spin", feed_by_spin, true },
		{ "poll", feed_by_polls, true },
		{ "lock", share_lock, true },
		{ "gil", share_gil, true },
	};
	static const struct choice devices[] = {
		{ "fence", submit_and_wait, false },
		{ "ahead", submit_ahead, false },
		{ "copy", copy, false },
		{ "launch", launch, true },
	};
	/* Nor does the period of a timer, if the loop never makes two ticks in a row. */
	static const struct choice sleeps[] = {
		{ "busy", sleep_never, false },
		{ "busy", sleep_never, false },
		{ "pause", sleep_for_pause, false },
		{ "tick", sleep_for_tick, true },
	};
	static const double scales[] = { 3, 10, 30, 100 };
	struct builder builder = { .result.program.seed = seed,
				   .random = hfk_hash_number(seed, 0) | 1 };

	builder.scale = scales[below(&builder, ARRAY_SIZE(scales))];
	builder.loop = add_thread(&builder, APP, 2 * (15 + below(&builder, 20)));
	choose(&builder, feeds, ARRAY_SIZE(feeds));
	add_work(&builder, builder.loop, 1, builder.threads > 1 ? 5 : 10);
	choose(&builder, devices, ARRAY_SIZE(devices));
	choose(&builder, sleeps, ARRAY_SIZE(sleeps));
	return builder.result;
}
