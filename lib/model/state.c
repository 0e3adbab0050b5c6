// SPDX-License-Identifier: LGPL-2.1
/* Finds and adds what several parts of the model need: engines, and paging in no buffer. */
#include "model/state.h"

int hfk_model_find_engine(struct hfk_model *model, struct hfk_timeline *timeline,
			  const char *device, struct hfk_engine **found)
{
	struct hfk_engine *engine;
	u64 key;

	if (!timeline->head.stamp.hash)
		timeline->head.stamp.hash = hfk_hash_string(
			hfk_hash_string(0, timeline->driver),
			hfk_fence_rules_find(timeline->driver, timeline->name)->ring ?:
				timeline->name);
	key = hfk_hash_string(timeline->head.stamp.hash, device);
	*found = hfk_map_get(&model->engines_by_name, key);
	if (*found || model->engine_count == HFK_MAX_ENGINES)
		return 0;
	if (hfk_grow(&model->engines, &model->engine_capacity, model->engine_count, sizeof(void *)))
		return -1;
	engine = hfk_engine_new(timeline, device);
	if (!engine)
		return -1;
	model->engines[model->engine_count++] = engine;
	*found = engine;
	return hfk_map_put(&model->engines_by_name, key, engine);
}

int hfk_model_find_named_engine(struct hfk_model *model, const char *driver, const char *name,
				const char *device, struct hfk_engine **found)
{
	struct hfk_timeline *timeline = hfk_timeline_new(driver, name);
	int result = timeline ? hfk_model_find_engine(model, timeline, device, found) : -1;

	hfk_put(timeline);
	return result;
}

struct hfk_mapping *hfk_model_no_mapping(struct hfk_model *model)
{
	if (!model->no_mapping)
		model->no_mapping = hfk_mapping_new(HFK_NO_MAPPING, sizeof(HFK_NO_MAPPING));
	return model->no_mapping;
}

int hfk_model_hold_up(struct hfk_model *model, struct hfk_thread *thread, struct hfk_paging paging)
{
	paging.mapping = hfk_model_no_mapping(model);
	if (!paging.mapping || hfk_threads_add_paging(&model->threads, thread, &paging))
		return -1;
	model->paging_ns += paging.ns;
	return 0;
}
