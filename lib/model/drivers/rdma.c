// SPDX-License-Identifier: LGPL-2.1
/* On-demand paging in mlx5 and other RDMA drivers, and what mlx5's firmware reports. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "model/device/fault_handlers.h"
#include "model/drivers/driver_events.h"

/*
 * A range that a thread took from a NIC. The range's owner and the reason show when the notifier
 * returns.
 */
struct unmapping {
	u32 host_tid;
	u64 time;
	u64 start;
	u64 end;
};

struct rdma {
	struct unmapping latest[64];
	size_t next;
};

static const struct hfk_fault_handler mlx5 = { .driver = "mlx5_ib", .own_jobs = true };
/* The RDMA core's own function does not tell which driver called it. */
static const struct hfk_fault_handler any_driver = { .driver = "rdma", .own_jobs = true };
static const struct hfk_fault_handler prefetch = { .driver = "rdma", .prefetches = true };

static int on_mlx5_fault(const struct hfk_driver_event *event)
{
	return hfk_fault_handler_enter(event->model, event->raw, &mlx5);
}

static int on_fault(const struct hfk_driver_event *event)
{
	return hfk_fault_handler_enter(event->model, event->raw, &any_driver);
}

static int on_prefetch(const struct hfk_driver_event *event)
{
	return hfk_fault_handler_enter(event->model, event->raw, &prefetch);
}

static int on_return(const struct hfk_driver_event *event)
{
	return hfk_fault_handler_leave(event->model, event->raw);
}

/* Where a message's length is not known, mlx5 then faults in more, on a guess. */
static int on_resumed(const struct hfk_driver_event *event)
{
	return hfk_fault_handler_resume(event->model, event->raw);
}

static int on_unmapping(const struct hfk_driver_event *event)
{
	const struct hfk_event *raw = event->raw;
	struct rdma *rdma = event->state;
	u64 start, end;

	if (!raw->task || !hfk_driver_event_number(event, "start", &start) ||
	    !hfk_driver_event_number(event, "end", &end))
		return 0;
	rdma->latest[rdma->next++ % ARRAY_SIZE(rdma->latest)] =
		(struct unmapping){ raw->task->host_tid, raw->time, start, end };
	/*
	 * If no notifier follows, the region was deregistered, and its successor has lost nothing.
	 */
	if (!event->thread)
		return 0;
	return hfk_invalidations_remove(&event->thread->process->device_paging.invalidations, start,
					end);
}

static int on_notifier_return(struct hfk_model *model, void *state, struct hfk_event *event)
{
	const struct hfk_paging *call = &event->paging;
	const struct rdma *rdma = state;
	const struct unmapping *each;
	struct hfk_process *process;

	if (event->type != HFK_RECORD_PAGING || call->cause != HFK_CAUSE_INVALIDATION)
		return 0;
	process = hfk_map_get(&model->threads.processes, event->owner_pid);
	if (!process)
		return 0;
	for (each = rdma->latest; each < rdma->latest + ARRAY_SIZE(rdma->latest); each++) {
		const struct hfk_invalidation lost = { each->start, each->end, event->task,
						       call->detail };

		if (each->host_tid == event->task->host_tid && each->time >= call->begin &&
		    hfk_invalidations_add(&process->device_paging.invalidations, &lost))
			return -1;
	}
	return 0;
}

static int on_failed_command(const struct hfk_driver_event *event)
{
	struct hfk_notice notice = { .time = event->raw->time,
				     .driver = "mlx5_core",
				     .kind = "command-failure",
				     .is_failure = true,
				     .task = event->raw->task };
	char command[64] = "A command", meaning[64] = "unknown status";
	u64 opcode, modifier, status, syndrome, error;

	if (!hfk_driver_event_number(event, "opcode", &opcode) ||
	    !hfk_driver_event_number(event, "op_mod", &modifier) ||
	    !hfk_driver_event_number(event, "status", &status) ||
	    !hfk_driver_event_number(event, "syndrome", &syndrome) ||
	    !hfk_driver_event_number(event, "err", &error))
		return 0;
	hfk_field_text(&event->fields, "command_str", command, sizeof(command));
	hfk_field_text(&event->fields, "status_str", meaning, sizeof(meaning));
	snprintf(notice.text, sizeof(notice.text),
		 "%s (0x%" PRIx64 ", modifier 0x%" PRIx64 ") failed: %s (0x%" PRIx64
		 "), syndrome 0x%" PRIx64 ", error %d",
		 command, opcode, modifier, meaning, status, syndrome, (int)error);
	return hfk_notices_add(&event->model->notices, &notice);
}

/* The notice's time is when the driver read the line, since the device has a clock of its own. */
static int on_firmware_line(const struct hfk_driver_event *event)
{
	struct hfk_notice notice = { .time = event->raw->time,
				     .driver = "mlx5_core",
				     .kind = "firmware" };
	u64 lost;

	if (!hfk_field_text(&event->fields, "msg", notice.text, sizeof(notice.text))) {
		hfk_driver_note_gap(
			event->model,
			"The event mlx5_fw lacks its field 'msg' in this build, and was left out.");
		return 0;
	}
	notice.text[strcspn(notice.text, "\n")] = '\0';
	hfk_field_text(&event->fields, "dev_name", notice.device, sizeof(notice.device));
	if (hfk_field_number(&event->fields, "lost", &lost) && lost)
		hfk_driver_note_gap(event->model, "mlx5's firmware dropped lines of its log.");
	return hfk_notices_add(&event->model->notices, &notice);
}

static const struct hfk_event_rule rules[] = {
	{ "mlx5_ib_eqe_pf_action__enter", on_mlx5_fault },
	{ "mlx5_ib_eqe_pf_action__return", on_return },
	{ "mlx5_ib_page_fault_resume__return", on_resumed },
	{ "mlx5_ib_prefetch_mr_work__enter", on_prefetch },
	{ "mlx5_ib_prefetch_mr_work__return", on_return },
	{ "rxe_ib_prefetch_mr_work__enter", on_prefetch },
	{ "rxe_ib_prefetch_mr_work__return", on_return },
	{ "ib_umem_odp_map_dma_and_lock__enter", on_fault },
	{ "ib_umem_odp_map_dma_and_lock__return", on_return },
	{ "ib_umem_odp_unmap_dma_pages__enter", on_unmapping },
	{ "mlx5_cmd", on_failed_command },
	{ "mlx5_fw", on_firmware_line },
};

const struct hfk_driver_ops hfk_rdma_ops = {
	.rules = rules,
	.rule_count = ARRAY_SIZE(rules),
	.state_size = sizeof(struct rdma),
	.observe = on_notifier_return,
};
