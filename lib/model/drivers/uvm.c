// SPDX-License-Identifier: LGPL-2.1
/* The threads of NVIDIA's unified memory driver that serve a GPU's faults. */
#include "model/device/fault_handlers.h"
#include "model/drivers/driver_events.h"

static const struct hfk_fault_handler faults = { .driver = "nvidia_uvm", .without_fences = true };
/* The GPU does not stop while pages that it often reads from afar are moved closer. */
static const struct hfk_fault_handler moves = { .driver = "nvidia_uvm", .prefetches = true };

static int on_faults(const struct hfk_driver_event *event)
{
	return hfk_fault_handler_enter(event->model, event->raw, &faults);
}

static int on_moves(const struct hfk_driver_event *event)
{
	return hfk_fault_handler_enter(event->model, event->raw, &moves);
}

static int on_return(const struct hfk_driver_event *event)
{
	return hfk_fault_handler_leave(event->model, event->raw);
}

/*
 * Runs once for each process in a batch of faults. The result is 0 where several processes share a
 * VA space.
 */
static int on_retained(const struct hfk_driver_event *event)
{
	u64 host_pid;

	if (!hfk_driver_event_number(event, "result", &host_pid))
		return 0;
	return hfk_fault_handler_name_owner(event->model, event->raw, host_pid);
}

/* It retains the address space of its victim, which has not faulted. */
static int on_evict(const struct hfk_driver_event *event)
{
	return hfk_fault_handler_make_room(event->model, event->raw, true);
}

static int on_evicted(const struct hfk_driver_event *event)
{
	return hfk_fault_handler_make_room(event->model, event->raw, false);
}

static const struct hfk_event_rule rules[] = {
	{ "uvm_parent_gpu_service_replayable_faults__enter", on_faults },
	{ "uvm_parent_gpu_service_replayable_faults__return", on_return },
	{ "uvm_gpu_service_replayable_faults__enter", on_faults },
	{ "uvm_gpu_service_replayable_faults__return", on_return },
	{ "uvm_parent_gpu_service_non_replayable_fault_buffer__enter", on_faults },
	{ "uvm_parent_gpu_service_non_replayable_fault_buffer__return", on_return },
	{ "uvm_gpu_service_non_replayable_fault_buffer__enter", on_faults },
	{ "uvm_gpu_service_non_replayable_fault_buffer__return", on_return },
	{ "uvm_service_access_counters__enter", on_moves },
	{ "uvm_service_access_counters__return", on_return },
	{ "uvm_parent_gpu_service_access_counters__enter", on_moves },
	{ "uvm_parent_gpu_service_access_counters__return", on_return },
	{ "uvm_gpu_service_access_counters__enter", on_moves },
	{ "uvm_gpu_service_access_counters__return", on_return },
	{ "uvm_va_block_evict_chunks__enter", on_evict },
	{ "uvm_va_block_evict_chunks__return", on_evicted },
	{ "uvm_va_space_mm_retain__return", on_retained },
};

const struct hfk_driver_ops hfk_uvm_ops = { .rules = rules, .rule_count = ARRAY_SIZE(rules) };
