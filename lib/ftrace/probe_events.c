// SPDX-License-Identifier: LGPL-2.1
/* Pairs the entries and returns of each thread. record/tracefs/probes.c defines the probes. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "ftrace/probe_events.h"

#define MAX_THREADS 16384
#define MAX_DEPTH 8
#define RESULT_FALLBACK 0x800
#define COMPACT_SUCCESS 8
#define ADDRESS_BITS_OF_ENTRY 48
#define MINOR_BITS 20

enum kind {
	FAULT,
	PIN,
	HMM,
	MIGRATION,
	COMPACTION,
	RECLAIM,
	CGROUP_RECLAIM,
	OVER_HIGH,
	NUMA_SCAN,
};

static const u8 causes[] = {
	[PIN] = HFK_CAUSE_PINNING,
	[HMM] = HFK_CAUSE_PINNING,
	[MIGRATION] = HFK_CAUSE_MIGRATION,
	[COMPACTION] = HFK_CAUSE_COMPACTION,
	[RECLAIM] = HFK_CAUSE_RECLAIM,
	[CGROUP_RECLAIM] = HFK_CAUSE_MEMORY_LIMIT,
	[OVER_HIGH] = HFK_CAUSE_MEMORY_LIMIT,
	[NUMA_SCAN] = HFK_CAUSE_NUMA,
};

struct call {
	enum kind kind;
	u64 begin;
	unsigned int seen;
	u8 order;
	struct hfk_probed_fault fault; /* of a pin, only the start and the end */
};

struct thread {
	u64 start_time;
	struct call calls[MAX_DEPTH]; /* the calls under way, the innermost last */
	size_t depth;
	struct hfk_mapping *last_mapping; /* this and the next three are of its latest fault */
	u64 last_end;
	u64 retried_page; /* or 0 */
	u8 retried_cause;
};

struct state {
	struct hfk_probed_memory memory;
	struct hfk_recent threads;
	struct hfk_mapping *no_mapping;
	u64 gap_end; /* of the latest loss */
};

enum {
	ADDRESS,
	FLAGS,
	REGS,
	START,
	END,
	VM_FLAGS,
	OPS,
	VM_FILE,
	PGOFF,
	HEAP_START,
	HEAP_END
};

static const struct hfk_trace_field fault_fields[] = {
	{ .name = "address" },	  { .name = "flags" },	  { .name = "regs" },
	{ .name = "start" },	  { .name = "end" },	  { .name = "vm_flags" },
	{ .name = "ops" },	  { .name = "file" },	  { .name = "pgoff" },
	{ .name = "heap_start" }, { .name = "heap_end" }, { 0 },
};

enum {
	POINTER,
	INODE,
	MODE,
	DEVICE,
	MAGIC,
	PROGRAM,
	NAME
};

static const struct hfk_trace_field file_fields[] = {
	{ .name = "file" },
	{ .name = "inode" },
	{ .name = "mode" },
	{ .name = "device" },
	{ .name = "magic" },
	{ .name = "program" },
	{ "name", HFK_TRACE_TEXT, NULL },
	{ 0 },
};

enum {
	FIRST,
	LAST,
	PAGES,
	ORDER
};

static const struct hfk_trace_field call_fields[] = {
	{ .name = "start" }, { .name = "end" }, { .name = "pages" }, { .name = "order" }, { 0 },
};

static const struct hfk_trace_field write_fields[] = { { .name = "entry" },
						       { .name = "zero" },
						       { 0 } };
static const struct hfk_trace_field result_fields[] = { { .name = "result" }, { 0 } };
static const struct hfk_trace_field open_fields[] = { { .name = "device" }, { 0 } };

static void free_thread(void *thread)
{
	hfk_put(((struct thread *)thread)->last_mapping);
	free(thread);
}

static void start(void *own_state)
{
	struct state *state = own_state;

	hfk_probed_memory_init(&state->memory);
	state->threads = (struct hfk_recent){ .limit = MAX_THREADS, .release = free_thread };
}

static void forget(void *own_state)
{
	hfk_recent_clear(&((struct state *)own_state)->threads);
}

static void release(void *own_state)
{
	struct state *state = own_state;

	forget(state);
	hfk_probed_memory_clear(&state->memory);
	hfk_put(state->no_mapping);
}

struct hfk_probe_setup *hfk_probe_setup(struct hfk_translator *translator)
{
	return &((struct state *)hfk_translator_state(translator, &hfk_probe_rule_set))
			->memory.setup;
}

/* NULL unless the event is a watched thread's. */
static const struct hfk_traced_task *watched_task(const struct hfk_translator *translator,
						  const struct hfk_trace_event *event)
{
	const struct hfk_traced_task *traced = hfk_translator_find_task(translator, event->tid);

	return traced && traced->is_watched && !traced->is_kernel &&
			       event->context != HFK_TRACE_IN_INTERRUPT ?
		       traced :
		       NULL;
}

static struct thread *find_thread(const struct state *state, const struct hfk_traced_task *traced)
{
	struct thread *thread =
		traced ? hfk_recent_get(&state->threads, traced->task->host_tid) : NULL;

	return thread && thread->start_time == traced->task->start_time ? thread : NULL;
}

static struct call *innermost(struct thread *thread, enum kind kind)
{
	size_t depth;

	for (depth = thread ? thread->depth : 0; depth; depth--)
		if (thread->calls[depth - 1].kind == kind)
			return &thread->calls[depth - 1];
	return NULL;
}

static struct hfk_probed_fault read_fault(const struct hfk_trace_value *values, u64 page_size)
{
	return (struct hfk_probed_fault){
		.address = values[ADDRESS].number,
		.flags = values[FLAGS].number,
		.regs = values[REGS].number,
		.start = values[START].number,
		.end = values[END].number,
		.vm_flags = values[VM_FLAGS].number,
		.ops = values[OPS].number,
		.file = values[VM_FILE].number,
		.offset = values[PGOFF].number * page_size,
		.is_heap = values[START].number < values[HEAP_END].number &&
			   values[END].number > values[HEAP_START].number,
	};
}

static int on_entry(struct hfk_translator *translator, void *own_state,
		    const struct hfk_trace_event *event)
{
	const struct hfk_traced_task *traced = watched_task(translator, event);
	const struct hfk_trace_value *values = event->values;
	struct state *state = own_state;
	struct thread *thread = find_thread(state, traced);
	struct call call = { .kind = event->match.rule->variant, .begin = event->time };
	u64 page_size = state->memory.page_size;

	/* During a loss this call's return may be dropped, and a later return be taken for it. */
	if (!traced || event->time < state->gap_end)
		return 0;
	if (!thread) {
		thread = hfk_zalloc(sizeof(*thread));
		if (!thread || hfk_recent_put(&state->threads, event->tid, thread))
			return -1;
		thread->start_time = traced->task->start_time;
	}
	if (call.kind == FAULT) {
		call.fault = read_fault(values, page_size);
	} else {
		call.order = values[ORDER].number;
		call.fault.start = values[FIRST].number - values[FIRST].number % page_size;
		call.fault.end =
			values[LAST].number ?: call.fault.start + values[PAGES].number * page_size;
	}
	/*
	 * A fault from user mode nests in nothing, so any open call is one whose return was missed.
	 */
	if (call.fault.flags & HFK_FAULT_FROM_USER || thread->depth == MAX_DEPTH)
		thread->depth = 0;
	thread->calls[thread->depth++] = call;
	return 0;
}

/*
 * Notes @seen for the innermost call only, so that what reclaim does is not credited to its fault.
 */
static struct call *note_seen(struct hfk_translator *translator, const struct state *state,
			      const struct hfk_trace_event *event, unsigned int seen)
{
	struct thread *thread = find_thread(state, watched_task(translator, event));

	if (!thread || !thread->depth)
		return NULL;
	thread->calls[thread->depth - 1].seen |= seen;
	return &thread->calls[thread->depth - 1];
}

void hfk_probes_observe(struct hfk_translator *translator, const struct hfk_event *event)
{
	struct state *state = hfk_translator_state(translator, &hfk_probe_rule_set);
	struct thread *thread;

	if (event->type == HFK_RECORD_LOST)
		state->gap_end = max_u64(state->gap_end, event->lost.until);
	if (event->type != HFK_RECORD_SLEEP && event->type != HFK_RECORD_BLOCK)
		return;
	thread = hfk_recent_get(&state->threads, event->task->host_tid);
	if (thread && thread->depth)
		thread->calls[thread->depth - 1].seen |= HFK_SEEN_SLEPT;
}

static int on_seen(struct hfk_translator *translator, void *state,
		   const struct hfk_trace_event *event)
{
	note_seen(translator, state, event, event->match.rule->variant);
	return 0;
}

static int on_huge_page(struct hfk_translator *translator, void *state,
			const struct hfk_trace_event *event)
{
	if (!(event->values[0].number & RESULT_FALLBACK))
		note_seen(translator, state, event, HFK_SEEN_HUGE);
	return 0;
}

/* On x86 and on Arm, an entry holds the page's address between its low and its high flags. */
static int on_write(struct hfk_translator *translator, void *own_state,
		    const struct hfk_trace_event *event)
{
	u64 address = event->values[0].number & ((UINT64_C(1) << ADDRESS_BITS_OF_ENTRY) - 1);
	const struct state *state = own_state;
	bool is_zero = address / state->memory.page_size == event->values[1].number;

	note_seen(translator, state, event, HFK_SEEN_WRITE | (is_zero ? HFK_SEEN_ZERO_PAGE : 0));
	return 0;
}

static int on_file(struct hfk_translator *translator, void *own_state,
		   const struct hfk_trace_event *event)
{
	const struct call *call = note_seen(translator, own_state, event, HFK_SEEN_FILE);
	const struct hfk_trace_value *values = event->values;
	struct hfk_probed_file file = {
		.inode = values[INODE].number,
		.device = values[DEVICE].number,
		.mode = values[MODE].number,
		.magic = values[MAGIC].number,
		.is_program = values[PROGRAM].number == values[INODE].number,
	};

	if (!call || !call->fault.file || call->fault.file != values[POINTER].number)
		return 0;
	hfk_value_copy(&values[NAME], file.name, sizeof(file.name));
	return hfk_probed_memory_learn(&((struct state *)own_state)->memory, &call->fault, &file);
}

static bool is_a_wait(u8 cause)
{
	return cause == HFK_CAUSE_SWAP_IN || cause == HFK_CAUSE_FILE_READ ||
	       cause == HFK_CAUSE_USERFAULTFD;
}

static int end_fault(struct state *state, struct thread *thread, const struct call *call, u32 pid,
		     u32 result, struct hfk_paging *paging)
{
	if (hfk_describe_fault(&state->memory, &call->fault, pid, call->seen, result, paging))
		return -1;
	if (!call->fault.regs)
		paging->via = innermost(thread, HMM) ? HFK_VIA_HMM : HFK_VIA_PIN;
	/* The retry finds the page present, and no longer shows why it was absent. */
	if (thread->retried_page == paging->address && is_a_wait(thread->retried_cause))
		paging->cause = thread->retried_cause;
	thread->retried_page = result & HFK_FAULT_RETRY ? paging->address : 0;
	thread->retried_cause = paging->cause;
	thread->last_end = paging->end;
	hfk_get(paging->mapping);
	hfk_put(thread->last_mapping);
	thread->last_mapping = paging->mapping;
	return 0;
}

static int end_call(struct state *state, struct thread *thread, const struct call *call, int result,
		    struct hfk_paging *paging)
{
	struct hfk_mapping *faulted = thread->last_end > call->begin ? thread->last_mapping : NULL;
	struct call *outer = thread->depth ? &thread->calls[thread->depth - 1] : NULL;

	if (!state->no_mapping)
		state->no_mapping = hfk_mapping_new(HFK_NO_MAPPING, sizeof(HFK_NO_MAPPING));
	paging->mapping = state->no_mapping;
	paging->cause = causes[call->kind];
	paging->detail = call->kind == CGROUP_RECLAIM ? 0 : call->order;
	paging->calls = 1;
	paging->failures = (call->kind == COMPACTION && result != COMPACT_SUCCESS) ||
			   (call->kind == HMM && result == -EBUSY);
	if (outer && call->kind == MIGRATION)
		outer->seen |= HFK_SEEN_MIGRATION;
	if (outer && call->kind == CGROUP_RECLAIM)
		outer->seen |= HFK_SEEN_CGROUP_RECLAIM;
	if (paging->cause == HFK_CAUSE_PINNING) {
		paging->via = call->kind == HMM ? HFK_VIA_HMM : HFK_VIA_PIN;
		paging->address = call->fault.start;
		paging->length = sub_sat(call->fault.end, call->fault.start);
		/* Only a fault inside the call tells which buffer was pinned. */
		if (faulted && faulted->start <= paging->address && paging->address < faulted->end)
			paging->mapping = faulted;
	}
	return state->no_mapping ? 0 : -1;
}

static int on_return(struct hfk_translator *translator, void *state,
		     const struct hfk_trace_event *event)
{
	const struct hfk_traced_task *traced = watched_task(translator, event);
	struct thread *thread = find_thread(state, traced);
	struct call *call = innermost(thread, event->match.rule->variant);
	struct hfk_paging paging = { .end = event->time };
	u64 result = event->values[0].number;

	if (!traced || !thread || !call)
		return 0;
	thread->depth = call - thread->calls;
	/*
	 * The check of memory.high runs on many returns to user mode, and nearly always does
	 * nothing.
	 */
	if (call->kind == OVER_HIGH && !(call->seen & (HFK_SEEN_SLEPT | HFK_SEEN_CGROUP_RECLAIM)))
		return 0;
	paging.begin = min_u64(call->begin, paging.end);
	paging.ns = paging.end - paging.begin;
	paging.ioctl = call->fault.flags & HFK_FAULT_FROM_USER ? 0 : traced->ioctl;
	if (call->kind == FAULT ?
		    end_fault(state, thread, call, traced->task->host_pid, result, &paging) :
		    end_call(state, thread, call, (int)result, &paging))
		return -1;
	hfk_translator_hold(translator, paging.mapping);
	hfk_translator_emit(translator, HFK_RECORD_PAGING)->paging = paging;
	return 0;
}

static int on_open(struct hfk_translator *translator, void *own_state,
		   const struct hfk_trace_event *event)
{
	const __u16 *majors = ((const struct state *)own_state)->memory.setup.majors;
	struct hfk_traced_task *traced = hfk_translator_find_task(translator, event->tid);
	size_t i;

	for (i = 0; i < HFK_MAX_MAJORS && traced && !traced->is_watched && !traced->is_kernel;
	     i++) {
		if (!majors[i] || majors[i] != event->values[0].number >> MINOR_BITS)
			continue;
		traced->is_watched = true;
		hfk_translator_emit(translator, HFK_RECORD_OPEN);
	}
	return 0;
}

#define RULE(system, event, function, fields, needs, variant)         \
	{                                                             \
		system, event, function, fields, needs, variant, NULL \
	}
#define SEEN(event, seen) RULE(NULL, event, on_seen, result_fields, 0, seen)
#define BEGINS(system, event, kind) RULE(system, event, on_entry, call_fields, 0, kind)
#define ENDS(system, event, kind) RULE(system, event, on_return, result_fields, 0, kind)

static const struct hfk_trace_rule rules[] = {
	RULE(NULL, "probe_fault", on_entry, fault_fields, 11, FAULT),
	RULE(NULL, "probe_fault_end", on_return, result_fields, 1, FAULT),
	RULE(NULL, "probe_file", on_file, file_fields, 6, 0),
	RULE(NULL, "probe_write", on_write, write_fields, 2, 0),
	RULE(NULL, "probe_huge", on_huge_page, result_fields, 1, 0),
	SEEN("probe_absent", HFK_SEEN_ABSENT),
	SEEN("probe_swap", HFK_SEEN_SWAP),
	SEEN("probe_new_shared", HFK_SEEN_NEW_SHARED),
	SEEN("probe_read_ahead", HFK_SEEN_READ_AHEAD),
	SEEN("probe_userfault", HFK_SEEN_USERFAULT),
	SEEN("probe_numa_hint", HFK_SEEN_NUMA),
	BEGINS(NULL, "probe_pin", PIN),
	ENDS(NULL, "probe_pin_end", PIN),
	BEGINS(NULL, "probe_hmm", HMM),
	ENDS(NULL, "probe_hmm_end", HMM),
	BEGINS(NULL, "probe_migration", MIGRATION),
	ENDS(NULL, "probe_migration_end", MIGRATION),
	BEGINS(NULL, "probe_compaction", COMPACTION),
	ENDS(NULL, "probe_compaction_end", COMPACTION),
	BEGINS(NULL, "probe_over_high", OVER_HIGH),
	ENDS(NULL, "probe_over_high_end", OVER_HIGH),
	BEGINS(NULL, "probe_numa_scan", NUMA_SCAN),
	ENDS(NULL, "probe_numa_scan_end", NUMA_SCAN),
	BEGINS(NULL, "probe_reclaim", RECLAIM),
	ENDS(NULL, "probe_reclaim_end", RECLAIM),
	BEGINS("vmscan", "mm_vmscan_node_reclaim_begin", RECLAIM),
	ENDS("vmscan", "mm_vmscan_node_reclaim_end", RECLAIM),
	BEGINS("vmscan", "mm_vmscan_memcg_reclaim_begin", CGROUP_RECLAIM),
	ENDS("vmscan", "mm_vmscan_memcg_reclaim_end", CGROUP_RECLAIM),
	RULE(NULL, "probe_open", on_open, open_fields, 1, 0),
};

const struct hfk_rule_set hfk_probe_rule_set = {
	.rules = rules,
	.rule_count = ARRAY_SIZE(rules),
	.state_size = sizeof(struct state),
	.start = start,
	.forget = forget,
	.release = release,
};
