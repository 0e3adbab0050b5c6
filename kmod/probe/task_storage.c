// SPDX-License-Identifier: GPL-2.0
/* A hash table by task, which takes no lock and allocates nothing once it is made. */
#include <linux/atomic.h>
#include <linux/hash.h>
#include <linux/sched.h>
#include <linux/vmalloc.h>

#include "probe/task_storage.h"

#define BUCKET_BITS 9
#define WAYS 8

/* A search reads one cache line. A word is touched only by the task that stored it. */
struct hfk_task_storage {
	struct bucket {
		struct task_struct *tasks[WAYS];
		u64 words[WAYS];
	} buckets[1 << BUCKET_BITS];
};

struct hfk_task_storage *hfk_task_storage_new(void)
{
	return vzalloc(sizeof(struct hfk_task_storage));
}

void hfk_task_storage_free(struct hfk_task_storage *storage)
{
	vfree(storage);
}

static struct bucket *bucket_of(struct hfk_task_storage *storage)
{
	return &storage->buckets[hash_ptr(current, BUCKET_BITS)];
}

u64 *hfk_task_storage_find(struct hfk_task_storage *storage)
{
	struct bucket *bucket = bucket_of(storage);
	unsigned int way;

	for (way = 0; way < WAYS; way++)
		if (READ_ONCE(bucket->tasks[way]) == current)
			return &bucket->words[way];
	return NULL;
}

bool hfk_task_storage_add(struct hfk_task_storage *storage, u64 word)
{
	struct bucket *bucket = bucket_of(storage);
	unsigned int way;

	if (hfk_task_storage_find(storage))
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

u64 hfk_task_storage_take(struct hfk_task_storage *storage)
{
	struct bucket *bucket = bucket_of(storage);
	const u64 *stored = hfk_task_storage_find(storage);
	u64 word;

	if (!stored)
		return 0;
	word = *stored;
	/* Pairs with the cmpxchg of the next task to take this way of the bucket. */
	smp_store_release(&bucket->tasks[stored - bucket->words], NULL);
	return word;
}
