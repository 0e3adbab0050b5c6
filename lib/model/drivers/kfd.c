// SPDX-License-Identifier: LGPL-2.1
/*
 * KFD, amdgpu's compute half. Its queues make no fences, but each eviction and restore of a
 * process's queues is a call. The queues stand still until every eviction has had its restore.
 */
#include <linux/ioctl.h>
#include <stdlib.h>
#include <string.h>

#include "model/device/workers.h"
#include "model/drivers/amdgpu.h"
#include "model/drivers/driver_events.h"
#include "model/job.h"

#define MAX_ENTRIES 4096
#define MAX_EVICTIONS 16

/* Older captures have the second argument of an eviction. In mainline Linux that is one of these. */
enum kfd_trigger {
	KFD_SVM = 0,
	KFD_USERPTR = 1,
	KFD_TTM = 2,
};

struct eviction {
	struct hfk_paging paging; /* holds references to what it points to */
	u32 tid;
	bool by_notifier;
	bool is_ownerless; /* the address space had no task left */
	bool counts; /* the eviction is paging, and nothing else has stopped the queues meanwhile */
};

/* The compute queues of one kfd_process. */
struct queues {
	u32 owner_pid; /* 0 if unknown */
	/* The owner if it is watched, held while there are evictions. */
	struct hfk_process *stopped;
	/* TTM's first, and then the oldest. The stopped time goes to the first. */
	struct eviction evictions[MAX_EVICTIONS];
	size_t count;
	u64 since; /* since when evictions[0] has been the first */
	u64 served_before_ns;
};

/* What a thread's earlier calls in KFD say about its next call. */
struct caller {
	u32 quiescing_pid;
	bool is_quiescing;
	bool is_in_userptr_notifier;
	bool makes_room;
	u32 resuming_pid;
	u64 stopped_key; /* the key of the queues that the thread's notifier has stopped */
	u64 stopped_at;
	u64 restored_bytes;
	bool restoring;
};

/* Something needs the memory of a process's buffers, and a worker is about to stop its queues. */
struct request {
	u32 owner_pid;
	struct hfk_task *task; /* NULL where a kernel thread acts for a task that is not known */
};

struct state {
	struct hfk_map queues; /* by the hash of the kfd_process */
	struct hfk_map callers; /* by tid */
	struct hfk_map requests; /* by the owner's pid */
	struct hfk_map
		restores; /* by the worker's tid: the paging of the last pause that it ended */
};

static void free_request(void *request)
{
	if (request)
		hfk_put(((struct request *)request)->task);
	free(request);
}

static void free_restore(void *paging)
{
	if (paging)
		hfk_paging_drop(paging);
	free(paging);
}

static void remove_eviction(struct hfk_model *model, struct queues *queues, size_t index)
{
	struct eviction *eviction = &queues->evictions[index];

	hfk_paging_drop(&eviction->paging);
	memmove(eviction, eviction + 1, (--queues->count - index) * sizeof(*eviction));
	if (queues->count || !queues->stopped)
		return;
	queues->stopped->device_paging.stopped--;
	hfk_process_drop(&model->threads, queues->stopped);
	queues->stopped = NULL;
}

/*
 * A process that exits unmaps its buffers, and its queues are never restored. The recording may end
 * before the record of that exit.
 */
static void abandon(struct hfk_model *model, struct queues *queues)
{
	if (queues->stopped && queues->evictions[0].counts && !queues->evictions[0].is_ownerless &&
	    hfk_map_get(&model->threads.by_tid, queues->owner_pid))
		hfk_driver_note_gap(
			model,
			"The compute queues of %s were stopped, and their restart is not in the capture. That pause is left out.",
			queues->stopped->task->process_comm);
	while (queues->count)
		remove_eviction(model, queues, 0);
}

static void forget(struct hfk_model *model, void *own_state)
{
	struct state *state = own_state;
	struct queues *queues;
	size_t cursor = 0;

	while ((queues = hfk_map_next(&state->queues, &cursor)))
		abandon(model, queues);
	hfk_map_clear(&state->queues, free);
	hfk_map_clear(&state->callers, free);
	hfk_map_clear(&state->requests, free_request);
	hfk_map_clear(&state->restores, free_restore);
}

/*
 * Every rule begins by calling this, which also keeps the state bounded. NULL for lack of memory.
 */
static struct caller *caller_of(const struct hfk_driver_event *event)
{
	const struct hfk_task *task = event->raw->task;
	struct state *state = event->state;

	if (state->queues.count >= MAX_ENTRIES || state->requests.count >= MAX_ENTRIES)
		forget(event->model, state);
	if (state->restores.count >= MAX_ENTRIES)
		hfk_map_clear(&state->restores, free_restore);
	if (state->callers.count >= MAX_ENTRIES)
		hfk_map_clear(&state->callers, free);
	return hfk_map_get_or_add(&state->callers, task ? task->host_tid : 0,
				  sizeof(struct caller));
}

static struct queues *queues_of(const struct hfk_driver_event *event, u64 key)
{
	return hfk_map_get_or_add(&((struct state *)event->state)->queues, key,
				  sizeof(struct queues));
}

static bool is_program(const struct hfk_event *event)
{
	return event->task && !(event->flags & HFK_CONTEXT_KERNEL);
}

static int name_owner(const struct hfk_driver_event *event, bool is_new, bool is_owner)
{
	struct queues *queues;
	u64 key;

	if (!hfk_driver_event_number(event, "process", &key))
		return 0;
	queues = caller_of(event) ? queues_of(event, key) : NULL;
	if (!queues)
		return -1;
	if (is_new) {
		abandon(event->model, queues);
		queues->owner_pid = 0;
	}
	if (is_owner && !queues->stopped)
		queues->owner_pid = event->raw->task->host_pid;
	return 0;
}

/*
 * Runs as /dev/kfd is opened. Inside an ioctl, a debugger is making the data for its target
 * instead.
 */
static int on_create(const struct hfk_driver_event *event)
{
	return name_owner(event, true, is_program(event->raw) && !event->raw->module.ioctl);
}

static int on_bind(const struct hfk_driver_event *event)
{
	if (!is_program(event->raw) || _IOC_TYPE(event->raw->module.ioctl) != 'K')
		return 0;
	return name_owner(event, false, true);
}

static u32 owner_argument(const struct hfk_driver_event *event)
{
	u64 owner_pid;

	return hfk_driver_event_number(event, "owner", &owner_pid) ? owner_pid : 0;
}

static int on_quiesce(const struct hfk_driver_event *event)
{
	struct caller *caller = caller_of(event);

	if (!caller)
		return -1;
	caller->quiescing_pid = owner_argument(event);
	caller->is_quiescing = true;
	return 0;
}

static int on_userptr_notifier(const struct hfk_driver_event *event)
{
	struct caller *caller = caller_of(event);

	if (caller)
		caller->is_in_userptr_notifier = strstr(event->fields.name, "__enter");
	return caller ? 0 : -1;
}

static int on_evict_worker(const struct hfk_driver_event *event)
{
	struct caller *caller = caller_of(event);

	if (caller)
		*caller = (struct caller){ .makes_room = true };
	return caller ? 0 : -1;
}

static int on_resume(const struct hfk_driver_event *event)
{
	struct caller *caller = caller_of(event);

	if (caller)
		caller->resuming_pid = owner_argument(event);
	return caller ? 0 : -1;
}

/*
 * A move queues a copy that depends on the victim's eviction fence, and the scheduler's thread makes
 * the request as it comes to that copy. So the mover is that of the oldest such copy yet to run.
 */
static struct hfk_task *waiting_mover(const struct hfk_model *model)
{
	const struct hfk_job *job, *oldest = NULL;
	size_t cursor = 0;

	while ((job = hfk_map_next(&model->scheduler.jobs, &cursor)))
		if (job->move.id && job->move.direction == HFK_DIRECTION_TO_HOST && !job->run &&
		    (!oldest || job->submit < oldest->submit))
			oldest = job;
	/* A mover outside any ioctl may be a kernel thread itself. */
	return oldest && oldest->ioctl ? oldest->task : NULL;
}

static int on_request(const struct hfk_driver_event *event)
{
	struct state *state = event->state;
	u32 owner_pid = owner_argument(event);
	struct request *request = caller_of(event) ? hfk_map_get_or_add(&state->requests, owner_pid,
									sizeof(*request)) :
						     NULL;

	if (!request)
		return -1;
	request->owner_pid = owner_pid;
	hfk_put(request->task);
	request->task =
		hfk_get(is_program(event->raw) ? event->raw->task : waiting_mover(event->model));
	return 0;
}

static bool has_known_queues(const struct state *state, u32 owner_pid)
{
	const struct queues *queues;
	size_t cursor = 0;

	while ((queues = hfk_map_next(&state->queues, &cursor)))
		if (queues->owner_pid == owner_pid)
			return true;
	return false;
}

/*
 * The owner of unknown queues that stop for TTM: that of the one request that fits no known
 * queues, or else 0.
 */
static u32 only_requested_owner(const struct state *state)
{
	const struct request *request;
	size_t cursor = 0, count = 0;
	u32 owner_pid = 0;

	while (count < 2 && (request = hfk_map_next(&state->requests, &cursor))) {
		if (request->owner_pid && has_known_queues(state, request->owner_pid))
			continue;
		owner_pid = request->owner_pid;
		count++;
	}
	return count == 1 ? owner_pid : 0;
}

static void evict_for_notifier(const struct hfk_driver_event *event, struct caller *caller,
			       struct queues *queues, struct eviction *eviction)
{
	if (caller->quiescing_pid && !queues->stopped)
		queues->owner_pid = caller->quiescing_pid;
	eviction->by_notifier = true;
	eviction->is_ownerless = !caller->quiescing_pid;
	eviction->paging.cause = HFK_CAUSE_INVALIDATION;
	eviction->paging.culprit = hfk_get(event->raw->task);
}

static void evict_for_memory(struct state *state, struct queues *queues, struct eviction *eviction)
{
	struct request *request;

	queues->owner_pid = queues->owner_pid ?: only_requested_owner(state);
	request = queues->owner_pid ? hfk_map_remove(&state->requests, queues->owner_pid) : NULL;
	eviction->paging.cause = HFK_CAUSE_BUFFER_MOVE;
	eviction->paging.detail = HFK_DIRECTION_TO_DEVICE;
	eviction->paging.culprit = request ? hfk_get(request->task) : NULL;
	free_request(request);
}

static void begin_turn(struct queues *queues, u64 time)
{
	queues->since = time;
	if (queues->stopped)
		queues->served_before_ns = queues->stopped->device_paging.served_ns;
}

/* The owner may become known only while its queues stand still. */
static void stop_owner(struct hfk_model *model, struct queues *queues)
{
	struct hfk_process *process = hfk_map_get(&model->threads.processes, queues->owner_pid);

	if (queues->stopped || !queues->owner_pid || !process)
		return;
	queues->stopped = hfk_process_hold(process);
	process->device_paging.stopped++;
	begin_turn(queues, queues->since);
}

/* None for suspend or a checkpoint. amdgpu-dkms has a flag in place of the trigger, 0 for TTM. */
static u8 trigger_of(const struct hfk_driver_event *event, const struct caller *caller)
{
	u64 old = HFK_UNKNOWN;

	hfk_field_number(&event->fields, "trigger", &old);
	if (caller->is_quiescing)
		return caller->is_in_userptr_notifier || old == KFD_USERPTR ? HFK_TRIGGER_USERPTR :
									      HFK_TRIGGER_SVM;
	return caller->makes_room || old == KFD_TTM || (old == KFD_SVM && !is_program(event->raw)) ?
		       HFK_TRIGGER_TTM :
		       HFK_TRIGGER_NONE;
}

static int note_restore(const struct hfk_driver_event *event, const struct hfk_paging *paging)
{
	struct hfk_map *restores = &((struct state *)event->state)->restores;
	struct hfk_paging *kept =
		hfk_map_get_or_add(restores, event->raw->task->host_tid, sizeof(*kept));

	if (!kept)
		return -1;
	hfk_paging_hold(paging);
	hfk_paging_drop(kept);
	*kept = *paging;
	kept->end = event->raw->time;
	return 0;
}

static int end_turn(const struct hfk_driver_event *event, struct queues *queues, u64 bytes)
{
	struct hfk_paging paging = queues->evictions[0].paging;

	if (!queues->evictions[0].counts)
		return 0;
	if (!queues->owner_pid)
		hfk_driver_note_gap(
			event->model,
			"KFD stopped the compute queues of a process that hfk could not identify. Start the program under hfkread.");
	if (!queues->stopped || !event->raw->task)
		return 0;
	paging.begin = queues->since;
	paging.bytes = paging.trigger == HFK_TRIGGER_TTM ? bytes : 0;
	return note_restore(event, &paging) ?:
		       hfk_workers_add_stop(event->model, queues->stopped, paging,
					    queues->served_before_ns, event->raw);
}

/*
 * No other restore can end before the buffers are back. So an eviction by TTM takes the time from
 * an older one by a notifier.
 */
static int let_latest_go_first(const struct hfk_driver_event *event, struct queues *queues)
{
	struct eviction *first = queues->evictions, latest = first[queues->count - 1];

	if (latest.paging.trigger != HFK_TRIGGER_TTM || !first->by_notifier)
		return 0;
	if (end_turn(event, queues, 0))
		return -1;
	first->paging.calls = 0;
	memmove(first + 1, first, (queues->count - 1) * sizeof(*first));
	*first = latest;
	begin_turn(queues, event->raw->time);
	return 0;
}

static int on_evict(const struct hfk_driver_event *event)
{
	const struct hfk_event *raw = event->raw;
	struct caller *caller = caller_of(event);
	struct eviction *eviction;
	struct queues *queues;
	u64 key;
	size_t i;

	if (!hfk_driver_event_number(event, "process", &key))
		return 0;
	queues = caller ? queues_of(event, key) : NULL;
	if (!queues)
		return -1;
	if (queues->count == MAX_EVICTIONS)
		abandon(event->model, queues);
	if (!queues->count)
		queues->since = raw->time;
	eviction = &queues->evictions[queues->count++];
	*eviction = (struct eviction){ .paging = { .calls = 1,
						   .via = HFK_VIA_DEVICE,
						   .trigger = trigger_of(event, caller) },
				       .tid = raw->task ? raw->task->host_tid : 0 };
	if (caller->is_quiescing) {
		evict_for_notifier(event, caller, queues, eviction);
		caller->stopped_key = key;
		caller->stopped_at = raw->time;
	} else if (eviction->paging.trigger) {
		evict_for_memory(event->state, queues, eviction);
	}
	caller->quiescing_pid = 0;
	caller->is_quiescing = false;
	caller->makes_room = false;
	eviction->counts = true;
	for (i = 0; i < queues->count; i++)
		eviction->counts &= !!queues->evictions[i].paging.trigger;
	for (i = 0; i < queues->count; i++)
		queues->evictions[i].counts &= eviction->counts;
	stop_owner(event->model, queues);
	return let_latest_go_first(event, queues);
}

/* The latest eviction that @task made, or NULL. */
static struct eviction *eviction_by(struct queues *queues, const struct hfk_task *task)
{
	size_t i;

	for (i = queues && task ? queues->count : 0; i > 0; i--)
		if (queues->evictions[i - 1].tid == task->host_tid)
			return &queues->evictions[i - 1];
	return NULL;
}

/* The driver rolls back an eviction that fails. */
static int on_evict_return(const struct hfk_driver_event *event)
{
	struct state *state = event->state;
	struct eviction *eviction;
	struct queues *queues;
	u64 key, result;

	if (!hfk_driver_event_number(event, "process", &key) ||
	    !hfk_driver_event_number(event, "result", &result) || !result)
		return 0;
	queues = hfk_map_get(&state->queues, key);
	eviction = eviction_by(queues, event->raw->task);
	if (eviction)
		remove_eviction(event->model, queues, eviction - queues->evictions);
	return 0;
}

/* SVM's restore holds the mmap lock until after the restart, so a wait that it ends is the pause's. */
static void claim_lock_wait(const struct hfk_model *model, const struct state *state,
			    struct hfk_event *event)
{
	const struct hfk_thread *thread =
		hfk_map_get(&model->threads.by_tid, event->task->host_tid);
	const struct hfk_paging *pause;

	if (!thread || !thread->last_waker || thread->last_woken < event->paging.begin)
		return;
	pause = hfk_map_get(&state->restores, thread->last_waker->host_tid);
	if (!pause || pause->end < event->paging.begin)
		return;
	event->paging.cause = pause->cause;
	event->paging.detail = pause->detail;
	event->paging.trigger = pause->trigger;
	event->paging.culprit = pause->culprit;
}

/* The notifier's own record follows the eviction inside it, and tells why and where. */
static int observe(struct hfk_model *model, void *own_state, struct hfk_event *event)
{
	struct state *state = own_state;
	struct eviction *eviction;
	struct caller *caller;

	if (event->type == HFK_RECORD_PAGING && event->paging.cause == HFK_CAUSE_MMAP_LOCK) {
		claim_lock_wait(model, state, event);
		return 0;
	}
	if (event->type != HFK_RECORD_PAGING || event->paging.cause != HFK_CAUSE_INVALIDATION)
		return 0;
	caller = event->task ? hfk_map_get(&state->callers, event->task->host_tid) : NULL;
	if (!caller || !caller->stopped_key || caller->stopped_at < event->paging.begin)
		return 0;
	eviction = eviction_by(hfk_map_get(&state->queues, caller->stopped_key), event->task);
	caller->stopped_key = 0;
	/* The work that the notifier queued is the restore, and must not make a second pause. */
	event->work = 0;
	if (!eviction || !eviction->by_notifier || eviction->paging.stack)
		return 0;
	eviction->paging.detail = event->paging.detail;
	eviction->paging.address = event->paging.address;
	eviction->paging.length = event->paging.length;
	eviction->paging.stack = hfk_get(event->paging.stack);
	return 0;
}

static int on_restore_worker(const struct hfk_driver_event *event)
{
	struct caller *caller = caller_of(event);

	if (caller)
		*caller = (struct caller){ .restoring = true };
	return caller ? 0 : -1;
}

static int on_move(const struct hfk_driver_event *event)
{
	const struct hfk_task *task = event->raw->task;
	struct state *state = event->state;
	struct caller *caller = task ? hfk_map_get(&state->callers, task->host_tid) : NULL;
	struct hfk_move move;

	if (caller && caller->restoring && hfk_amdgpu_read_move(event, &move) &&
	    move.direction == HFK_DIRECTION_TO_DEVICE)
		caller->restored_bytes += move.bytes;
	return 0;
}

static int on_restore(const struct hfk_driver_event *event)
{
	struct caller *caller = caller_of(event);
	struct queues *queues;
	bool by_notifier, is_matched;
	size_t i = 0;
	u64 key;

	if (!hfk_driver_event_number(event, "process", &key))
		return 0;
	queues = caller ? queues_of(event, key) : NULL;
	if (!queues)
		return -1;
	by_notifier = caller->resuming_pid &&
		      (!queues->owner_pid || queues->owner_pid == caller->resuming_pid);
	while (i < queues->count && queues->evictions[i].by_notifier != by_notifier)
		i++;
	is_matched = i < queues->count;
	if (!is_matched) {
		hfk_driver_note_gap(
			event->model,
			"KFD restarted compute queues whose stop is not in the capture. That pause is left out.");
		i = 0;
	}
	if (queues->count) {
		stop_owner(event->model, queues);
		if (!i && end_turn(event, queues, caller->restored_bytes))
			return -1;
		if (!i)
			begin_turn(queues, event->raw->time);
		remove_eviction(event->model, queues, i);
	}
	/* An eviction that was misread would otherwise keep the queues stopped for good. */
	while (!is_matched && queues->count)
		remove_eviction(event->model, queues, 0);
	*caller = (struct caller){ 0 };
	return 0;
}

static const struct hfk_event_rule rules[] = {
	{ "kfd_create_process_device_data__enter", on_create },
	{ "kfd_bind_process_to_device__enter", on_bind },
	{ "kgd2kfd_quiesce_mm__enter", on_quiesce },
	{ "amdgpu_amdkfd_evict_userptr__enter", on_userptr_notifier },
	{ "amdgpu_amdkfd_evict_userptr__return", on_userptr_notifier },
	{ "evict_process_worker__enter", on_evict_worker },
	{ "kgd2kfd_resume_mm__enter", on_resume },
	{ "kgd2kfd_schedule_evict_and_restore_process__enter", on_request },
	{ "kfd_process_evict_queues__enter", on_evict },
	{ "kfd_process_evict_queues__return", on_evict_return },
	{ "restore_process_worker__enter", on_restore_worker },
	{ "amdgpu_bo_move", on_move },
	{ "kfd_process_restore_queues__enter", on_restore },
};

const struct hfk_driver_ops hfk_kfd_ops = {
	.rules = rules,
	.rule_count = ARRAY_SIZE(rules),
	.state_size = sizeof(struct state),
	.observe = observe,
	.forget = forget,
};
