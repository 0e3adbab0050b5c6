/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HFK_PROBE_ATTACH_H
#define HFK_PROBE_ATTACH_H

#include <linux/kprobes.h>
#include <linux/tracepoint.h>

enum hfk_probe_kind {
	HFK_PROBE_TRACEPOINT,
	HFK_PROBE_ENTRY,
	HFK_PROBE_TIMED,
};

/* A tracepoint or a function of the kernel image, found by name. */
struct hfk_probe {
	enum hfk_probe_kind kind;
	const char *name;
	void *on_tracepoint;
	kprobe_pre_handler_t on_entry;
	kretprobe_handler_t on_call;
	kretprobe_handler_t on_return;
	size_t call_size; /* of the data kept from on_call to on_return */
	bool many_slots;

	struct tracepoint *tracepoint;
	struct kretprobe kretprobe;
};

/* Fails to compile unless @handler has exactly the tracepoint's prototype. */
#define HFK_CHECKED(event, handler) \
	((void *)(handler) + 0 * sizeof((check_trace_callback_type_##event(handler), 0)))

#define HFK_TRACEPOINT(event, handler)                        \
	{                                                     \
		.kind = HFK_PROBE_TRACEPOINT, .name = #event, \
		.on_tracepoint = HFK_CHECKED(event, handler)  \
	}

#define HFK_TIMED(function, entry, exit, state)                                 \
	{                                                                       \
		.kind = HFK_PROBE_TIMED, .name = #function, .on_call = (entry), \
		.on_return = (exit), .call_size = sizeof(state)                 \
	}

int hfk_probe_attach(struct hfk_probe *probe);
void hfk_probe_detach(struct hfk_probe *probe);
unsigned int hfk_probe_misses(const struct hfk_probe *probe);

#endif
