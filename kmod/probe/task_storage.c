// SPDX-License-Identifier: GPL-2.0
#include <linux/atomic.h>
#include <linux/hash.h>
#include <linux/sched.h>
#include <linux/vmalloc.h>

#include "probe/task_storage.h"

#define BUCKET_BITS 9
#define WAYS 8

/* A search reads one cache line. Only its own task touches a word. */
struct hfk_marks {
	struct bucket {
		struct task_struct *tasks[WAYS];
		u64 words[WAYS];
	} buckets[1 << BUCKET_BITS];
};

struct hfk_marks *hfk_marks_new(void)
{
	return vzalloc(sizeof(struct hfk_marks));
}

void hfk_marks_free(struct hfk_marks *marks)
{
	vfree(marks);
}

static struct bucket *bucket_of(struct hfk_marks *marks)
{
	return &marks->buckets[hash_ptr(current, BUCKET_BITS)];
}

u64 *hfk_find_mark(struct hfk_marks *marks)
{
	struct bucket *bucket = bucket_of(marks);
	unsigned int way;

	for (way = 0; way < WAYS; way++)
		if (READ_ONCE(bucket->tasks[way]) == current)
			return &bucket->words[way];
	return NULL;
}

bool hfk_mark(struct hfk_marks *marks, u64 word)
{
	struct bucket *bucket = bucket_of(marks);
	unsigned int way;

	if (hfk_find_mark(marks))
		return false;
	for (way = 0; way < WAYS; way++) {
		if (!READ_ONCE(bucket->tasks[way]) &&
		    !cmpxchg(&bucket->tasks[way], NULL, current)) {
			bucket->words[way] = word;
			return true;
		}
	}
	return false;
}

u64 hfk_unmark(struct hfk_marks *marks)
{
	struct bucket *bucket = bucket_of(marks);
	const u64 *mark = hfk_find_mark(marks);
	u64 word;

	if (!mark)
		return 0;
	word = *mark;
	/* Pairs with the cmpxchg of the next task to take this place. */
	smp_store_release(&bucket->tasks[mark - bucket->words], NULL);
	return word;
}
