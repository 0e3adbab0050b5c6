// SPDX-License-Identifier: LGPL-2.1
/*
 * Work varies from turn to turn. Where a timer paces a loop, the variation shows in the sleeps'
 * lengths, and where it pauses the loop, in their period. The system call is no evidence: Python
 * pauses with an absolute timer, and many frame limiters pace with a relative one.
 */
#include "verdict/timers.h"

#define FEWEST_SLEEPS 3
/* One of the two must be this many times as steady as the other. */
#define CONTRAST 4
/* No timer is steadier than this. */
#define LEAST_JITTER_NS (10 * NS_PER_US)

static void sort(u64 *values, size_t count)
{
	size_t i, j;

	for (i = 1; i < count; i++) {
		u64 value = values[i];

		for (j = i; j && values[j - 1] > value; j--)
			values[j] = values[j - 1];
		values[j] = value;
	}
}

static u64 distance(u64 a, u64 b)
{
	return a > b ? a - b : b - a;
}

/* A late frame misses ticks, and so takes a multiple of the period. */
static u64 off_tick(u64 ns, u64 period)
{
	return ns < period ? period - ns : min_u64(ns % period, period - ns % period);
}

struct spread {
	u64 usual;
	u64 jitter;
	u64 worst;
	u64 largest;
};

static struct spread spread_of(const u64 *samples, size_t count, size_t rank, u64 divisor,
			       u64 (*deviation)(u64 value, u64 usual))
{
	u64 values[HFK_LATEST_SLEEPS] = { 0 };
	struct spread spread;
	size_t i;

	for (i = 0; i < count; i++)
		values[i] = samples[i];
	sort(values, count);
	spread.usual = max_u64(values[rank] / divisor, 1);
	spread.largest = values[count - 1];
	for (i = 0; i < count; i++)
		values[i] = deviation(values[i], spread.usual);
	sort(values, count);
	spread.jitter = max_u64(values[count * 2 / 3], LEAST_JITTER_NS);
	spread.worst = values[count - 1];
	return spread;
}

static bool is_steady(const struct spread *periods)
{
	return periods->jitter <= periods->usual / 32;
}

/*
 * Where the work is as steady as the timer, only the rate tells. Returns the period of a display
 * whose ticks the latest wake-ups have kept to, or 0.
 */
static u64 display_period(const struct hfk_sleep_samples *samples, u64 usual_ns)
{
	static const u64 rates[] = { 24, 30, 50, 60, 75, 90, 120, 144, 165, 240 };
	u64 ns = 0, period;
	size_t i;

	if (samples->count <= HFK_LATEST_SLEEPS)
		return 0;
	for (i = 0; i < HFK_LATEST_SLEEPS; i++)
		ns += samples->periods[i];
	for (i = 0; i < ARRAY_SIZE(rates); i++) {
		period = NS_PER_S / rates[i];
		if (distance(usual_ns, period) <= period / 16 &&
		    off_tick(ns, period) <= period / 24)
			return period;
	}
	return 0;
}

struct hfk_timer hfk_timer_judge(struct hfk_sleep_samples *samples, u64 begin, u64 end)
{
	struct hfk_timer timer = { .period = HFK_UNKNOWN };
	size_t count = min_u64(samples->count + 1, HFK_LATEST_SLEEPS);
	size_t period_count = min_u64(samples->count, HFK_LATEST_SLEEPS);
	struct spread lengths, periods;
	u64 ticks, tick;

	samples->lengths[samples->count % HFK_LATEST_SLEEPS] = end - begin;
	timer.since_last = end - samples->last_end;
	timer.is_early = samples->count < HFK_LATEST_SLEEPS / 2;
	if (samples->count)
		samples->periods[(samples->count - 1) % HFK_LATEST_SLEEPS] = timer.since_last;
	samples->last_end = end;
	if (++samples->count < FEWEST_SLEEPS)
		return timer;

	lengths = spread_of(samples->lengths, count, count / 2, 1, distance);
	periods = spread_of(samples->periods, period_count, period_count / 4, 1, off_tick);
	timer.period = periods.usual;
	timer.longest = lengths.largest;
	if (lengths.jitter * CONTRAST < periods.jitter && lengths.jitter <= lengths.usual / 8 &&
	    distance(end - begin, lengths.usual) <= lengths.usual / 4) {
		timer.kind = HFK_TIMER_PAUSES;
		timer.always = samples->count == count && lengths.worst <= lengths.usual / 4;
		return timer;
	}
	tick = display_period(samples, periods.usual);
	if (tick) {
		timer.kind = HFK_TIMER_PACES;
		timer.period = tick;
		return timer;
	}
	for (ticks = 2; ticks <= HFK_MOST_TICKS && !is_steady(&periods) &&
			timer.period / ticks >= timer.longest;
	     ticks++)
		periods = spread_of(samples->periods, period_count, period_count / 4, ticks,
				    off_tick);
	if (!is_steady(&periods) || off_tick(timer.since_last, periods.usual) > periods.usual / 8)
		return timer;
	timer.period = periods.usual;
	timer.is_on_tick = true;
	if (periods.jitter * CONTRAST < lengths.jitter)
		timer.kind = HFK_TIMER_PACES;
	return timer;
}

bool hfk_timer_is_due(const struct hfk_sleep_samples *samples, u64 time)
{
	u64 period, earlier;

	if (samples->count < FEWEST_SLEEPS)
		return false;
	period = samples->periods[(samples->count - 2) % HFK_LATEST_SLEEPS];
	earlier = samples->periods[(samples->count - 3) % HFK_LATEST_SLEEPS];
	return distance(period, earlier) <= period / 64 &&
	       distance(time - samples->last_end, period) <= period / 64;
}
