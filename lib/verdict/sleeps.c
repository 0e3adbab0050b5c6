// SPDX-License-Identifier: LGPL-2.1
/*
 * A pause keeps a lead. A timer that paces the thread takes away what the thread gained since the
 * last tick, but for the ticks that it missed. Where the trace cannot tell which it was, the least
 * lead is paced and the most is paused.
 */
#include "verdict/sleeps.h"
#include "verdict/unseen_waits.h"

/* A thread that sleeps again within this much of its own running has only timed out. */
#define RESUME_NS NS_PER_MS
#define GIL_INTERVAL_NS (5 * NS_PER_MS)
/* No display is faster, and no shorter sleep is taken for a frame's. */
#define SHORTEST_TICK_NS (2 * NS_PER_MS)
#define SHORTEST_SLEEP_NS (200 * NS_PER_US)

/* The living threads share a budget of intervals. */
#define ALL_INTERVALS (1U << 18)
#define MOST_INTERVALS_EACH 1024
#define FEWEST_INTERVALS_EACH 64

static bool is_cpu_wait(const struct hfk_interval *interval)
{
	return interval->kind == HFK_KIND_CPU_WAIT || interval->kind == HFK_KIND_CPU_QUOTA;
}

static bool are_alike(u64 a_ns, u64 b_ns)
{
	return max_u64(a_ns, b_ns) <= min_u64(a_ns, b_ns) / 2 * 3;
}

static bool is_gil_timeout(u64 ns)
{
	return ns >= GIL_INTERVAL_NS && ns < GIL_INTERVAL_NS / 2 * 3;
}

/* The first sleep of a series may be a frame's or a pause, unless it is like the second. */
struct hfk_timeouts hfk_timeouts_before(const struct hfk_replayed_thread *thread, bool may_be_gil)
{
	u64 cpu_wait_ns = 0, begin = thread->since, later_ns = 0;
	struct hfk_timeouts timeouts = { .begin = begin };
	size_t left = thread->intervals.count;

	while (left) {
		const struct hfk_interval *interval = &thread->intervals.items[--left];

		if (interval->end <= thread->settled_until)
			break;
		if (is_cpu_wait(interval)) {
			cpu_wait_ns += interval->ns;
			continue;
		}
		if (interval->kind != HFK_KIND_SLEEP ||
		    begin - interval->end > max_u64(RESUME_NS, interval->ns / 8) + cpu_wait_ns)
			break;
		timeouts.like_gil |= may_be_gil && !later_ns && is_gil_timeout(interval->ns);
		if ((may_be_gil && is_gil_timeout(interval->ns)) ||
		    are_alike(interval->ns, later_ns))
			timeouts.begin = interval->begin;
		else if (later_ns)
			timeouts.begin = begin;
		begin = interval->begin;
		later_ns = interval->ns;
		cpu_wait_ns = 0;
	}
	return timeouts;
}

/* What is left of @growth after a sleep of @ns, if the timer ticks each @tick. */
static u64 after_pacing(u64 growth, u64 ns, u64 since_last, u64 tick)
{
	u64 ticks = (since_last + tick / 2) / tick;
	u64 needed = (sub_sat(since_last, ns + growth) + tick - 1) / tick;

	return growth ? sub_sat(ticks, max_u64(needed, 1)) * tick : 0;
}

/* If every frame misses a tick, the period is a multiple of the timer's. */
static u64 most_after_pacing(u64 growth, u64 ns, const struct hfk_timer *timer)
{
	u64 most = after_pacing(growth, ns, timer->since_last, timer->period), ticks;

	for (ticks = 2; ticks <= HFK_MOST_TICKS; ticks++)
		if (timer->period / ticks >= max_u64(timer->longest, SHORTEST_TICK_NS))
			most = max_u64(most, after_pacing(growth, ns, timer->since_last,
							  timer->period / ticks));
	return most;
}

static u64 least_after_unknown(u64 least, u64 at_tick, u64 ns, const struct hfk_timer *timer,
			       u64 mark)
{
	u64 growth = sub_sat(least, at_tick);

	/* A timer that left so little time to spare is a back-off, or at first may be chance. */
	if (!timer->is_early && ns < HFK_LONG_WAIT_NS && growth > HFK_LONG_WAIT_NS)
		return least;
	/* After a freeze, or before a wait that is too long for a frame's, late jobs stay late. */
	if (timer->period == HFK_UNKNOWN ? growth >= max_u64(4 * ns, HFK_FREEZE_NS) :
					   ns >= HFK_FREEZE_NS)
		growth = min_u64(growth, sub_sat(least, mark));
	return least - min_u64(growth, sub_sat(timer->period, ns));
}

/* A little paging costs a whole tick, if it makes a loop miss one. */
static u64 most_for_missed_tick(u64 growth, u64 ns, const struct hfk_timer *timer)
{
	if (timer->is_on_tick)
		return sub_sat(most_after_pacing(growth, ns, timer), growth);
	return timer->is_early && growth >= NS_PER_MS && timer->since_last > 2 * ns ? ns : 0;
}

/* Only the period tells whether one of the first, long sleeps followed a tick that was just missed. */
static u64 most_for_first_ticks(u64 *reach, u64 growth, u64 ns, const struct hfk_timer *timer)
{
	bool was_missed = *reach > timer->period;

	if (timer->is_on_tick || timer->kind == HFK_TIMER_PACES) {
		*reach = 0;
		return was_missed ? timer->period : 0;
	}
	if (timer->is_early && growth && timer->since_last <= 2 * ns)
		*reach = max_u64(*reach, ns + growth);
	return 0;
}

/* The first sleeps have turned out to be pauses too. Returns the thread's least lead. */
static u64 give_back(struct hfk_thread *thread, unsigned int slot)
{
	struct hfk_finished_job *finished = thread->process->replayed->finished;
	const struct hfk_lead *lead = &thread->replayed->lead[slot];
	u64 ns = thread->replayed->erased[slot];
	size_t i;

	for (i = 0; finished && i < HFK_ENGINES_A_PROCESS; i++)
		finished[i].lead[slot].least += min_u64(ns, hfk_width(&finished[i].lead[slot]));
	return lead->least + min_u64(ns, hfk_width(lead));
}

static void apply_timer(const struct hfk_replay *replay, struct hfk_thread *thread,
			const struct hfk_timer *timer, u64 ns)
{
	struct hfk_replayed_thread *own = thread->replayed;
	unsigned int slot;

	hfk_for_each_slot(slot, replay) {
		struct hfk_lead *lead = &own->lead[slot];
		struct hfk_bounds *at_tick = &own->at_tick[slot];
		u64 least = lead->least, most = lead->most;
		u64 least_growth = sub_sat(least, at_tick->least);
		u64 most_growth = sub_sat(most, at_tick->most);

		switch (timer->kind) {
		case HFK_TIMER_PAUSES:
			if (timer->always)
				least = give_back(thread, slot);
			own->erased[slot] = 0;
			break;
		case HFK_TIMER_PACES:
			least += after_pacing(least_growth, ns, timer->since_last, timer->period) -
				 least_growth;
			most += most_after_pacing(most_growth, ns, timer) - most_growth;
			break;
		case HFK_TIMER_UNKNOWN:
			least = least_after_unknown(
				least, at_tick->least, ns, timer,
				thread->process->replayed->slots[slot].mark.least);
			own->erased[slot] += lead->least - least;
			most += most_for_missed_tick(most_growth, ns, timer);
			break;
		}
		most += most_for_first_ticks(&own->first_reach[slot], most_growth, ns, timer);
		hfk_lead_set(lead, least, most, HFK_DOUBT_SLEEP);
		if (timer->kind != HFK_TIMER_PAUSES)
			*at_tick = (struct hfk_bounds){ lead->least, lead->most };
	}
}

/* Whatever the thread polled for may have come no earlier. */
static void apply_polling(const struct hfk_replay *replay, struct hfk_thread *thread)
{
	struct hfk_replayed_thread *own = thread->replayed;
	bool is_first = own->jobs >= own->polls_until;
	unsigned int slot;

	own->polls_until = own->jobs + HFK_JOBS_A_RESULT;
	hfk_for_each_slot(slot, replay) {
		struct hfk_lead *lead = &own->lead[slot];
		u64 floor = own->at_tick[slot].least;

		if (is_first)
			floor = max_u64(floor, thread->process->replayed->slots[slot].mark.least);
		hfk_lead_set(lead, min_u64(lead->least, floor), lead->most, HFK_DOUBT_SLEEP);
		own->at_tick[slot] = (struct hfk_bounds){ lead->least, lead->most };
	}
}

static void may_have_been_paging(struct hfk_replayed_thread *thread, u64 ns, enum hfk_doubt doubt)
{
	struct hfk_lead *lead = &thread->lead[HFK_ALL_PAGING];

	hfk_lead_set(lead, lead->least, lead->most + ns, doubt);
	thread->at_tick[HFK_ALL_PAGING].most += ns;
}

static void apply_sleep(const struct hfk_replay *replay, struct hfk_thread *thread,
			const struct hfk_interval *sleep)
{
	struct hfk_replayed_thread *own = thread->replayed;
	struct hfk_timer timer;

	if (sleep->ns < SHORTEST_SLEEP_NS)
		return;
	own->sleeps.last_end = own->sleeps.last_end ?: own->first_seen;
	timer = hfk_timer_judge(&own->sleeps, sleep->begin, sleep->end);
	apply_timer(replay, thread, &timer, sleep->ns);
	if (timer.kind == HFK_TIMER_PACES)
		own->free_since = sleep->end;
	else if (sleep->kind == HFK_KIND_SLEEP && !own->jobs)
		hfk_allow_for_polls(replay, thread, sleep->begin, sleep->end);
	/* A process that is not watched kept a loop waiting for far longer than usual. */
	if (sleep->kind == HFK_KIND_UNWATCHED && thread->process->replayed->jobs &&
	    sleep->ns >= HFK_FREEZE_NS && sleep->ns / 4 > timer.period)
		may_have_been_paging(own, sleep->ns, HFK_DOUBT_UNWATCHED);
}

/* Counts the short sleeps from @first on, with nothing between them. Sets @last to the last. */
static u64 count_polls(const struct hfk_interval *first, const struct hfk_interval *end,
		       const struct hfk_interval **last)
{
	u64 count = 0, resumed = first->begin, first_ns = first->ns;

	for (; first < end && first->begin <= resumed + RESUME_NS; first++) {
		if (!is_cpu_wait(first) && first->kind != HFK_KIND_SLEEP)
			break;
		if (count == 1 && !is_cpu_wait(first) && !are_alike(first->ns, first_ns))
			break;
		count += first->kind == HFK_KIND_SLEEP;
		resumed = first->end;
		*last = first;
	}
	return count;
}

void hfk_sleeps_settle(const struct hfk_replay *replay, struct hfk_thread *thread, u64 time)
{
	struct hfk_replayed_thread *own = thread->replayed;
	const struct hfk_interval *interval, *end, *last;
	size_t first = hfk_intervals_after(&own->intervals, own->settled_until);

	own->settled_until = max_u64(own->settled_until, time);
	if (first == own->intervals.count)
		return;
	end = own->intervals.items + hfk_intervals_after(&own->intervals, time);
	for (interval = own->intervals.items + first; interval < end; interval++) {
		if (interval->kind == HFK_KIND_SLEEP &&
		    count_polls(interval, end, &last) >= HFK_FEWEST_POLLS) {
			hfk_allow_for_polls(replay, thread, interval->begin, last->end);
			apply_polling(replay, thread);
			interval = last;
		} else if (interval->kind == HFK_KIND_SLEEP ||
			   interval->kind == HFK_KIND_UNWATCHED) {
			apply_sleep(replay, thread, interval);
		} else if (interval->kind == HFK_KIND_IO && replay->lacks_reads) {
			may_have_been_paging(own, interval->ns, HFK_DOUBT_READS);
		}
	}
}

int hfk_note_interval(const struct hfk_replay *replay, struct hfk_thread *thread,
		      const struct hfk_interval *interval)
{
	struct hfk_replayed_thread *own = thread->replayed;
	struct hfk_intervals *intervals = &own->intervals;
	size_t count = intervals->count;

	if (count == intervals->capacity && count >= FEWEST_INTERVALS_EACH &&
	    (count >= MOST_INTERVALS_EACH ||
	     2 * count * replay->model->threads.by_tid.count > ALL_INTERVALS)) {
		hfk_sleeps_settle(replay, thread, intervals->items[count / 2].end);
		hfk_intervals_fold(intervals, own->last_job);
	}
	return hfk_intervals_append(intervals, interval);
}
