/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * A handler call is one call, by a kernel thread, of a driver's function that serves a device's
 * faults. The paging inside the call is the device's, and so is the rest of the call's time, once
 * it is known whose memory was served.
 */
#ifndef HFK_MODEL_DEVICE_FAULT_HANDLERS_H
#define HFK_MODEL_DEVICE_FAULT_HANDLERS_H

#include "model/state.h"

struct hfk_fault_handler_call;

/*
 * A driver's file calls these five. Handler calls nest, and the outermost counts. Only kernel
 * threads count.
 */
int hfk_fault_handler_enter(struct hfk_model *model, const struct hfk_event *event,
			    const struct hfk_fault_handler *handler);
int hfk_fault_handler_leave(struct hfk_model *model, const struct hfk_event *event);
/* The driver turns to this process's memory. @host_pid is 0 if it is not known whose. */
int hfk_fault_handler_name_owner(struct hfk_model *model, const struct hfk_event *event,
				 u32 host_pid);
/* The driver begins or ends evicting other memory, on behalf of whoever it is serving. */
int hfk_fault_handler_make_room(struct hfk_model *model, const struct hfk_event *event,
				bool begins);
/* The device runs again, so what remains of the handler call is a prefetch. */
int hfk_fault_handler_resume(struct hfk_model *model, const struct hfk_event *event);
/*
 * A job that waits for all of the process's GPU work has just been submitted. Makes a new burst of
 * the faults that go on, so that the job can be charged them.
 */
int hfk_fault_handlers_begin_wait(struct hfk_model *model, struct hfk_process *process);

/*
 * The handler call that an event lies in, or NULL. The next two functions take the events inside
 * one.
 */
struct hfk_fault_handler_call *hfk_fault_handler_call_of(const struct hfk_model *model,
							 const struct hfk_event *event);
int hfk_fault_handler_begin_pin(struct hfk_model *model, struct hfk_fault_handler_call *call,
				const struct hfk_event *event);
int hfk_fault_handler_add_paging(struct hfk_model *model, struct hfk_fault_handler_call *call,
				 struct hfk_paging *paging);
/* Drops the open calls, whose returns may never be seen. */
void hfk_fault_handlers_forget(struct hfk_model *model);

#endif
