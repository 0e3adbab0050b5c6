// SPDX-License-Identifier: LGPL-2.1
/* Keeps the sums of each suspect and fix, and shares a fix's gain among its suspects. */
#include <stdlib.h>
#include <string.h>

#include "verdict/fixes.h"

static u64 hash_of(struct hfk_name *name, const char *text)
{
	if (!name->stamp.hash)
		name->stamp.hash = hfk_hash_string(0, text);
	return name->stamp.hash;
}

/* Each of these differences takes another remedy. */
static u64 remedy_key(struct hfk_task *task, const struct hfk_paging *paging)
{
	u64 key = paging->cause;

	if (paging->cause == HFK_CAUSE_INVALIDATION || hfk_is_refault(paging))
		key |= (u64)paging->detail << 8;
	if (hfk_is_faultless(paging) && paging->cause != HFK_CAUSE_BUFFER_MOVE)
		key |= (u64)paging->via << 16;
	return hfk_hash_number(hash_of(&task->head, task->process_comm), key);
}

u64 hfk_suspect_key(struct hfk_task *task, const struct hfk_paging *paging)
{
	return hfk_hash_number(hfk_hash_number(remedy_key(task, paging), task->host_pid),
			       hash_of(&paging->mapping->head, paging->mapping->name));
}

/* The other causes come from the state of the process or the machine, whatever the buffer. */
static bool depends_on_file(const struct hfk_paging *paging)
{
	return paging->mapping->mode & HFK_MAPPING_FILE &&
	       (paging->cause == HFK_CAUSE_FILE_READ || paging->cause == HFK_CAUSE_FILE_MAP ||
		paging->cause == HFK_CAUSE_FILE_WRITE || paging->cause == HFK_CAUSE_COPY_ON_WRITE ||
		paging->cause == HFK_CAUSE_FIRST_TOUCH);
}

static u64 fix_key(struct hfk_task *task, const struct hfk_paging *paging)
{
	const char *name = paging->mapping->name, *folder_end = strrchr(name, '/') ?: name;
	u64 key = remedy_key(task, paging);

	if (!depends_on_file(paging))
		return key;
	if (hfk_is_executable_file(paging->mapping))
		return hfk_hash_number(key, UINT64_MAX);
	do
		key = hfk_hash_number(key, (u8)*name);
	while (name++ < folder_end);
	return key;
}

int hfk_fixes_find(struct hfk_fixes *fixes, struct hfk_task *task, const struct hfk_paging *paging,
		   struct hfk_suspect **suspect)
{
	u64 key = hfk_suspect_key(task, paging), of_fix;
	struct hfk_fix *fix;

	*suspect = hfk_map_get(&fixes->suspects, key);
	if (*suspect || fixes->suspects.count == HFK_MAX_SUSPECTS)
		return 0;
	of_fix = fix_key(task, paging);
	fix = hfk_map_get_or_add(&fixes->by_key, of_fix, sizeof(*fix));
	*suspect = fix ? hfk_map_get_or_add(&fixes->suspects, key, sizeof(**suspect)) : NULL;
	if (!*suspect)
		return -1;
	fix->key = of_fix;
	**suspect = (struct hfk_suspect){ key, fix, hfk_get(task), *paging,
					  .first_offset = UINT64_MAX };
	hfk_paging_hold(paging);
	return 0;
}

/* The leads of the fix that loses its slot stay there, and are small beside the newcomer's. */
static void seek_slot(struct hfk_fixes *fixes, struct hfk_fix *fix)
{
	unsigned int slot = 1, i;

	if (fixes->slots_given < HFK_SLOTS - 1) {
		slot = ++fixes->slots_given;
	} else {
		for (i = 2; i < HFK_SLOTS; i++)
			if (fixes->in_slot[i]->ns < fixes->in_slot[slot]->ns)
				slot = i;
		if (fix->ns <= 2 * fixes->in_slot[slot]->ns)
			return;
		fixes->in_slot[slot]->slot = HFK_ALL_PAGING;
	}
	fixes->in_slot[slot] = fix;
	fix->slot = slot;
}

void hfk_fixes_add(struct hfk_fixes *fixes, struct hfk_suspect *suspect, struct hfk_task *task,
		   const struct hfk_paging *paging)
{
	struct hfk_fix *fix = suspect->fix;

	if (paging->ns > suspect->worst.ns) {
		hfk_paging_hold(paging);
		hfk_paging_drop(&suspect->worst);
		suspect->worst = *paging;
		hfk_get(task);
		hfk_put(suspect->task);
		suspect->task = task;
	}
	if (hfk_has_offset(paging))
		suspect->first_offset = min_u64(suspect->first_offset, hfk_paging_offset(paging));
	suspect->ns += paging->ns;
	suspect->faults += paging->faults;
	suspect->calls += paging->calls;
	fix->ns += paging->ns;
	if (!fix->slot)
		seek_slot(fixes, fix);
	if (!fix->slot)
		fix->unreplayed_ns += paging->ns;
}

void hfk_suspect_take_back(struct hfk_suspect *suspect, const struct hfk_paging *paging)
{
	struct hfk_fix *fix = suspect->fix;

	suspect->ns = sub_sat(suspect->ns, paging->ns);
	suspect->faults = sub_sat(suspect->faults, paging->faults);
	suspect->calls = sub_sat(suspect->calls, paging->calls);
	fix->ns = sub_sat(fix->ns, paging->ns);
	if (!fix->slot)
		fix->unreplayed_ns = sub_sat(fix->unreplayed_ns, paging->ns);
}

void hfk_fixes_sum_up(struct hfk_fixes *fixes)
{
	struct hfk_suspect *suspect;
	size_t cursor = 0;

	while ((suspect = hfk_map_next(&fixes->suspects, &cursor))) {
		suspect->ns = max_u64(suspect->ns, suspect->charged_ns);
		suspect->fix->charged_ns += suspect->charged_ns;
		suspect->fix->uncharged_ns += suspect->ns - suspect->charged_ns;
	}
}

/* The gain goes first to the paging that the walk found on jobs' paths. */
static u64 share_of(const struct hfk_suspect *suspect, u64 ns)
{
	const struct hfk_fix *fix = suspect->fix;
	u64 all_ns = fix->charged_ns + fix->uncharged_ns;

	if (ns >= all_ns)
		return mul_div(ns, suspect->ns, all_ns);
	if (ns <= fix->charged_ns)
		return mul_div(ns, suspect->charged_ns, fix->charged_ns);
	return suspect->charged_ns +
	       mul_div(ns - fix->charged_ns, suspect->ns - suspect->charged_ns, fix->uncharged_ns);
}

struct hfk_bounds hfk_suspect_gain(const struct hfk_suspect *suspect)
{
	const struct hfk_bounds *gain = &suspect->fix->gain.ns;
	u64 least = share_of(suspect, gain->least);

	return (struct hfk_bounds){ least, max_u64(least, share_of(suspect, gain->most)) };
}

enum hfk_doubt hfk_main_doubt(const struct hfk_gain *gain)
{
	enum hfk_doubt main_doubt = HFK_DOUBT_NONE, doubt;

	for (doubt = HFK_DOUBT_NONE + 1; doubt < HFK_DOUBTS; doubt++)
		if (gain->doubt_ns[doubt] > gain->doubt_ns[main_doubt])
			main_doubt = doubt;
	return main_doubt;
}

const char *hfk_doubt_name(enum hfk_doubt doubt)
{
	static const char *const names[HFK_DOUBTS] = {
		[HFK_DOUBT_SPIN] = "spin",
		[HFK_DOUBT_SLEEP] = "sleep",
		[HFK_DOUBT_DEVICE] = "device",
		[HFK_DOUBT_QUEUE] = "queue",
	};

	return names[doubt];
}

static void free_suspect(void *value)
{
	struct hfk_suspect *suspect = value;

	hfk_put(suspect->task);
	hfk_paging_drop(&suspect->worst);
	free(suspect);
}

void hfk_fixes_release(struct hfk_fixes *fixes)
{
	hfk_map_clear(&fixes->suspects, free_suspect);
	hfk_map_clear(&fixes->by_key, free);
	*fixes = (struct hfk_fixes){ 0 };
}
