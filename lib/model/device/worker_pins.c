// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>
#include <string.h>

#include "model/job.h"

#define MAX_SERVICES 4096
#define SEARCH_DEPTH 32

struct hfk_bout *hfk_bout_new(struct hfk_mapping *mapping, u64 begin)
{
	struct hfk_bout *bout = hfk_zalloc(sizeof(*bout));

	if (bout)
		*bout = (struct hfk_bout){
			.references = 1, .mapping = hfk_get(mapping), .begin = begin, .end = begin
		};
	return bout;
}

void hfk_bout_drop(struct hfk_bout *bout)
{
	if (!bout || --bout->references)
		return;
	hfk_put(bout->mapping);
	free(bout);
}

static bool may_go_on(const struct hfk_bout *bout, u64 time)
{
	return bout->serving || (!bout->pause && time <= bout->end + HFK_GRACE_NS);
}

struct hfk_bout *hfk_services_find_bout(struct hfk_services *services,
					const struct hfk_server *server,
					struct hfk_mapping *mapping, u64 time)
{
	struct hfk_bout **oldest = services->bouts, **place, *bout;

	for (place = services->bouts; place < services->bouts + HFK_BOUTS; place++) {
		bout = *place;
		if (bout && !bout->over && bout->server == server && may_go_on(bout, time) &&
		    hfk_same_buffer(bout->mapping, mapping)) {
			bout->references++;
			return bout;
		}
		if (*oldest && (!bout || bout->last_begin < (*oldest)->last_begin))
			oldest = place;
	}
	bout = hfk_bout_new(mapping, time);
	if (bout) {
		bout->server = server;
		bout->without_fences = server && server->without_fences;
		hfk_bout_drop(*oldest);
		*oldest = bout;
		bout->references++;
	}
	return bout;
}

void hfk_services_end_lone_bouts(struct hfk_services *services)
{
	struct hfk_bout **bout;

	for (bout = services->bouts; bout < services->bouts + HFK_BOUTS; bout++)
		if (*bout && (*bout)->lone && !((*bout)->server && (*bout)->server->own_jobs))
			(*bout)->over = true;
}

static void release(struct hfk_service *service)
{
	hfk_paging_drop(&service->paging);
	hfk_put(service->worker);
	hfk_bout_drop(service->bout);
}

static void forget(struct hfk_services *services, size_t count)
{
	size_t i;

	for (i = 0; i < count; i++) {
		services->forgotten_until =
			max_u64(services->forgotten_until, services->items[i].paging.end);
		release(&services->items[i]);
	}
	services->count -= count;
	if (services->count)
		memmove(services->items, services->items + count,
			services->count * sizeof(*services->items));
}

/* Pauses with no job in flight each have a bout of their own, and all go to one job. */
static bool belong_together(const struct hfk_service *sum, const struct hfk_paging *paging,
			    const struct hfk_bout *bout)
{
	return (sum->bout == bout || (sum->bout->lone && bout->lone)) &&
	       sum->bout->server == bout->server && sum->paging.ns &&
	       hfk_same_cause(&sum->paging, paging) &&
	       hfk_same_buffer(sum->paging.mapping, paging->mapping);
}

int hfk_services_add(struct hfk_services *services, const struct hfk_paging *paging,
		     struct hfk_task *worker, struct hfk_bout *bout)
{
	size_t i;

	if (!paging->ns)
		return 0;
	for (i = services->count; i > sub_sat(services->count, SEARCH_DEPTH); i--) {
		struct hfk_service *sum = &services->items[i - 1];

		if (sum->epoch == services->epoch && belong_together(sum, paging, bout)) {
			hfk_paging_add(&sum->paging, paging);
			return 0;
		}
	}
	if (services->count == MAX_SERVICES)
		forget(services, MAX_SERVICES / 4);
	if (hfk_grow(&services->items, &services->capacity, services->count,
		     sizeof(*services->items)))
		return -1;
	hfk_paging_hold(paging);
	bout->references++;
	services->items[services->count++] =
		(struct hfk_service){ *paging, hfk_get(worker), bout, services->epoch };
	return 0;
}

void hfk_services_prune(struct hfk_services *services, u64 oldest_submit, u64 now)
{
	size_t kept = 0, i;

	for (i = 0; i < services->count; i++) {
		struct hfk_service *service = &services->items[i];

		/* A bout that goes on may yet become a job of its own, as may a lone one. */
		if (service->paging.ns &&
		    (service->paging.end > oldest_submit || may_go_on(service->bout, now) ||
		     (service->bout->lone && oldest_submit != UINT64_MAX)))
			services->items[kept++] = *service;
		else
			release(service);
	}
	services->count = kept;
}

void hfk_services_release(struct hfk_services *services)
{
	size_t i;

	forget(services, services->count);
	free(services->items);
	hfk_invalidations_release(&services->invalidations);
	for (i = 0; i < HFK_BOUTS; i++)
		hfk_bout_drop(services->bouts[i]);
}
