// SPDX-License-Identifier: GPL-2.0
/* The module's ring against the library's reader, in threads that really run side by side. */
#include "../../bench/ring/harness.h"

#include "support/scene.h"

#define SIGNAL_INTERVAL_NS (100 * NS_PER_US)

static struct ring_outcome run_and_check(const struct ring_trial *trial)
{
	struct ring_outcome outcome = run_ring_trial(trial);

	assert_int_equal(outcome.wrong, 0);
	assert_int_equal(outcome.read, outcome.written);
	assert_int_equal(outcome.lost, outcome.dropped);
	return outcome;
}

static void nested_writers_lose_nothing_while_there_is_room(void **state)
{
	struct ring_trial trial = { 3, 1 << 20, 150000, SIGNAL_INTERVAL_NS, true };
	struct ring_outcome outcome = run_and_check(&trial);

	assert_true(outcome.nested > 0);
	assert_true(outcome.written >= trial.writers * trial.records);
}

static void full_rings_count_every_drop(void **state)
{
	struct ring_trial trial = { 2, 16 << 10, 300000, SIGNAL_INTERVAL_NS, false };
	struct ring_outcome outcome = run_and_check(&trial);

	assert_true(outcome.nested > 0);
	assert_true(outcome.dropped > 0 && outcome.written > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nested_writers_lose_nothing_while_there_is_room),
		cmocka_unit_test(full_rings_count_every_drop),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
