// SPDX-License-Identifier: GPL-2.0
/* Numbers and names as text, the hash table, and percentiles. */
#include "base/map.h"
#include "base/text.h"
#include "model/quantiles.h"

#include "support/scene.h"

#define assert_text(call, expected) assert_string_equal((call).s, expected)

static void counts(void **state)
{
	assert_text(hfk_format_count(0), "0");
	assert_text(hfk_format_count(999), "999");
	assert_text(hfk_format_count(1000), "1,000");
	assert_text(hfk_format_count(UINT64_MAX), "18,446,744,073,709,551,615");
}

static void durations(void **state)
{
	assert_text(hfk_format_duration(0), "0 ms");
	assert_text(hfk_format_duration(999), "999 ns");
	assert_text(hfk_format_duration(1000), "1 us");
	assert_text(hfk_format_duration(MS(1.249)), "1.2 ms");
	assert_text(hfk_format_duration(MS(1.25)), "1.3 ms");
	assert_text(hfk_format_duration(MS(9.96)), "10 ms");
	assert_text(hfk_format_duration(MS(1037.5)), "1,038 ms");
	assert_text(hfk_format_duration(100 * NS_PER_S), "100 s");
	assert_text(hfk_format_duration(UINT64_MAX), "18,446,744,074 s");
	assert_text(hfk_format_seconds(MS(1260), 2), "1.26");
	assert_text(hfk_format_seconds(1, 9), "0.000000001");
}

static void sizes(void **state)
{
	assert_text(hfk_format_size(0), "0 B");
	assert_text(hfk_format_size(1023), "1,023 B");
	assert_text(hfk_format_size(1536), "1.5 KiB");
	assert_text(hfk_format_size(16 << 20), "16 MiB");
	assert_text(hfk_format_size(UINT64_MAX), "16,777,216 TiB");
}

static void names(void **state)
{
	char longest[8192] = "";

	assert_text(hfk_printable("é€😀"), "é€😀");
	assert_text(hfk_printable("\t\033\x7f"), "\\x09\\x1b\\x7f");
	assert_text(hfk_valid_utf8("\t\033\xff"), "\t\033\\xff");
	/* CSI in one character, and a right-to-left override. */
	assert_text(hfk_printable("\xc2\x9b"), "\\xc2\\x9b");
	assert_text(hfk_printable("\xe2\x80\xae\xe2\x80\xac"), "\\xe2\\x80\\xae\\xe2\\x80\\xac");
	/* Overlong, a surrogate, past the last code point, and cut off. */
	assert_text(hfk_valid_utf8("\xc0\xaf"), "\\xc0\\xaf");
	assert_text(hfk_valid_utf8("\xed\xa0\x80"), "\\xed\\xa0\\x80");
	assert_text(hfk_valid_utf8("\xf4\x90\x80\x80"), "\\xf4\\x90\\x80\\x80");
	assert_text(hfk_valid_utf8("\xe2\x82"), "\\xe2\\x82");

	memset(longest, 0xff, HFK_PATH_SIZE - 1);
	assert_int_equal(strlen(hfk_printable(longest).s), 4 * (HFK_PATH_SIZE - 1));
	memset(longest, 0xff, sizeof(longest) - 1);
	assert_int_equal(strlen(hfk_printable(longest).s) % 4, 0);
}

static void count_release(void *value)
{
	++*(int *)value;
}

static void check_map(size_t key_count)
{
	int releases[512] = { 0 };
	bool present[512] = { 0 };
	u64 keys[512] = { 0, UINT64_MAX };
	size_t count = 0, cursor = 0, i;
	struct hfk_map map = { 0 };
	u64 seed = key_count;
	int *value, step;

	for (i = 2; i < key_count; i++)
		keys[i] = next_random(&seed);
	for (step = 0; step < 20000; step++) {
		bool put = next_random(&seed) >> 63;

		i = next_random(&seed) % key_count;
		value = present[i] ? &releases[i] : NULL;
		assert_ptr_equal(hfk_map_get(&map, keys[i]), value);
		if (put)
			assert_false(hfk_map_put(&map, keys[i], &releases[i]));
		else
			assert_ptr_equal(hfk_map_remove(&map, keys[i]), value);
		count += put - present[i];
		present[i] = put;
		assert_int_equal(map.count, count);
	}
	while ((value = hfk_map_next(&map, &cursor)))
		count_release(value);
	hfk_map_clear(&map, count_release);
	for (i = 0; i < key_count; i++)
		assert_int_equal(releases[i], 2 * present[i]);
	assert_null(hfk_map_get(&map, 0));
}

static void map_agrees_with_an_array(void **state)
{
	/* In a small table, clusters often wrap around its end. */
	check_map(7);
	check_map(24);
	check_map(512);
}

/* Of @unit times 1 to @count, added out of order. */
static struct hfk_percentiles percentiles_of(u64 count, u64 unit)
{
	struct hfk_quantiles quantiles = { 0 };
	struct hfk_percentiles result;
	u64 i;

	for (i = 0; i < count; i++)
		assert_false(hfk_quantiles_add(&quantiles, (1 + (i + count / 3) % count) * unit));
	result = hfk_quantiles_summary(&quantiles);
	hfk_quantiles_release(&quantiles);
	return result;
}

static void percentiles_are_nearest_rank(void **state)
{
	static const struct {
		u64 count, p50, p99;
	} cases[] = {
		{ 1, 1, 1 },	 { 2, 1, 2 },	   { 3, 2, 3 },
		{ 100, 50, 99 }, { 101, 51, 100 }, { 1000000, 500000, 990000 },
	};
	size_t i;

	assert_int_equal(percentiles_of(0, 1).p50, HFK_UNKNOWN);
	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		struct hfk_percentiles result = percentiles_of(cases[i].count, 1);

		assert_int_equal(result.p50, cases[i].p50);
		assert_int_equal(result.p99, cases[i].p99);
		assert_int_equal(result.max, cases[i].count);
	}
}

static void percentiles_past_a_million(void **state)
{
	static const u64 units[] = { 1, 1000, UINT64_MAX / 1300000 };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(units); i++) {
		struct hfk_percentiles result = percentiles_of(1200000, units[i]);

		assert_in_range(result.p50 / units[i], 600000 - 6000, 600000 + 6000);
		assert_in_range(result.p99 / units[i], 1188000 - 11880, 1188000 + 11880);
		assert_int_equal(result.max, 1200000 * units[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counts),
		cmocka_unit_test(durations),
		cmocka_unit_test(sizes),
		cmocka_unit_test(names),
		cmocka_unit_test(map_agrees_with_an_array),
		cmocka_unit_test(percentiles_are_nearest_rank),
		cmocka_unit_test(percentiles_past_a_million),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
