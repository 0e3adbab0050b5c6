/* SPDX-License-Identifier: LGPL-2.1 */
/* Types, errors and small helpers for every layer. */
#ifndef HFK_BASE_BASE_H
#define HFK_BASE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

typedef uint8_t u8;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int64_t s64;

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define noinline __attribute__((__noinline__))
#define __printf(string, first) __attribute__((format(printf, string, first)))

/* For a quantity that the capture cannot tell. */
#define HFK_UNKNOWN UINT64_MAX

static inline u64 min_u64(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 max_u64(u64 a, u64 b)
{
	return a > b ? a : b;
}

/* a - b, or 0 where that would be negative. */
static inline u64 sub_sat(u64 a, u64 b)
{
	return a > b ? a - b : 0;
}

static inline u64 mul_div(u64 value, u64 numerator, u64 denominator)
{
	__uint128_t product = (__uint128_t)value * numerator;

	/* Division is slow, and that of 128 bits is a call. */
	if (!product || !denominator)
		return 0;
	if (numerator == denominator)
		return value;
	return product >> 64 ? product / denominator : (u64)product / denominator;
}

/* For qsort, with the largest first. */
static inline int descending(u64 a, u64 b)
{
	return (a < b) - (a > b);
}

/* These two set hfk_last_error(), and return -1. */
int hfk_fail(const char *format, ...) __printf(1, 2);
int hfk_out_of_memory(void);

/* These two set the error when they fail. */
void *hfk_zalloc(size_t size);
/* Makes room for one more than @count in the array that @array_address points to. */
int hfk_grow(void *array_address, size_t *capacity, size_t count, size_t element_size);

static inline u64 hfk_hash_number(u64 seed, u64 number)
{
	u64 hash = (seed * 0xd6e8feb86659fd93 + number + 1) * 0x9e3779b97f4a7c15;

	return hash ^ hash >> 32;
}

u64 hfk_hash_string(u64 seed, const char *string);
u64 hfk_clock_ns(clockid_t clock);

#endif
