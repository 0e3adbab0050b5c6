/* SPDX-License-Identifier: GPL-2.0 */
/* Probes on the kernel, described by tables and found by name. */
#ifndef HFK_PROBE_ATTACH_H
#define HFK_PROBE_ATTACH_H

#include <linux/bitops.h>
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/tracepoint.h>

enum hfk_probe_kind {
	HFK_PROBE_TRACEPOINT,
	HFK_PROBE_ENTRY,
	HFK_PROBE_TIMED,
	HFK_PROBE_FTRACE, /* several functions' entries, with no registers and so at little cost */
};

#define HFK_MAX_FTRACE_FUNCTIONS 4

/* A tracepoint or a function of the kernel image, found by name. */
struct hfk_probe {
	enum hfk_probe_kind kind;
	const char *name;
	const char *older_name; /* of a function, tried next; NULL or empty for none */
	const char *const *functions; /* HFK_MAX_FTRACE_FUNCTIONS names, for HFK_PROBE_FTRACE */
	ftrace_func_t on_function;
	void *on_tracepoint;
	kprobe_pre_handler_t on_entry;
	kretprobe_handler_t on_call;
	kretprobe_handler_t on_return;
	bool (*filter)(struct pt_regs *regs); /* may spare a call that on_call would refuse */
	size_t call_size; /* of the data kept from on_call to on_return */
	bool many_slots; /* thousands of threads may sleep in the function at once */
	bool in_module; /* which need not be loaded, so a failure is not logged */

	struct tracepoint *tracepoint;
	struct ftrace_ops *ftrace;
	struct kretprobe kretprobe;
	kprobe_pre_handler_t take_slot; /* the kretprobe's own, behind the filter */
};

/* Fails to compile unless @handler has exactly the tracepoint's prototype. */
#define HFK_CHECKED(event, handler) \
	((void *)(handler) + 0 * sizeof((check_trace_callback_type_##event(handler), 0)))

#define HFK_TRACEPOINT(event, handler)                        \
	{                                                     \
		.kind = HFK_PROBE_TRACEPOINT, .name = #event, \
		.on_tracepoint = HFK_CHECKED(event, handler)  \
	}

#define HFK_TIMED(function, entry, exit, state)                                  \
	{                                                                        \
		.kind = HFK_PROBE_TIMED, .name = (function), .on_call = (entry), \
		.on_return = (exit), .call_size = sizeof(state)                  \
	}

/* For a row of a table that exists only in kernels with the boolean @option. */
#define HFK_IF_BUILT(option, ...) __PASTE(HFK_IF_, __is_defined(option))(__VA_ARGS__)
#define HFK_IF_0(...)
#define HFK_IF_1(...) __VA_ARGS__

/* Probes that attach in their order, and detach in the reverse. The user serialises both. */
struct hfk_probe_set {
	const char *log_name; /* if set, each probe that fails is logged under this name */
	struct hfk_probe *probes;
	unsigned int count;
	unsigned int optional_count; /* the last ones, without which the set still attaches */
	int (*prepare)(void); /* before the first probe attaches */
	void (*release)(void); /* after the last handler has returned */
	atomic_t misses; /* that the handlers count, besides those that kprobes counts */
	unsigned long attached; /* a bit for each probe */
};

/* In the initializer of a structure whose member "set" is a struct hfk_probe_set. */
#define HFK_PROBES(table)      \
	.set.probes = (table), \
	.set.count = ARRAY_SIZE(table) + BUILD_BUG_ON_ZERO(ARRAY_SIZE(table) > BITS_PER_LONG)

/* On failure nothing stays attached, and @failed_probe is set if a probe was at fault. */
int hfk_probe_set_attach(struct hfk_probe_set *set, const char **failed_probe);
void hfk_probe_set_detach(struct hfk_probe_set *set);
unsigned int hfk_probe_set_misses(const struct hfk_probe_set *set);

int hfk_probe_attach(struct hfk_probe *probe);
void hfk_probe_detach(struct hfk_probe *probe);
unsigned int hfk_probe_misses(const struct hfk_probe *probe);

#endif
