// SPDX-License-Identifier: GPL-2.0
/* Receives another module's trace event through a perf counter on each CPU. */
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/slab.h>

#include "compat/compat.h"
#include "core/source.h"
#include "hooks/event_hook.h"

struct hfk_event_hook {
	struct trace_event_file *file;
	struct hfk_layout layout;
	struct perf_event *counters[]; /* by CPU */
};

static void on_event(struct perf_event *counter, struct perf_sample_data *sample,
		     struct pt_regs *regs)
{
	unsigned long irq_flags;
	unsigned int sessions;

	local_irq_save(irq_flags);
	sessions = hfk_listeners(HFK_SOURCE_MODULES);
	/* An NMI could find the scratch record in use. */
	if (in_nmi())
		atomic_inc(&hfk_source_modules.set.misses);
	else if (sessions && sample->raw)
		hfk_layout_emit(sessions, counter->overflow_handler_context, sample->raw->frag.data,
				sample->raw->frag.size);
	local_irq_restore(irq_flags);
}

/* A module that is still loading may yet fail, and is then freed though pinned. */
static bool is_live(const struct trace_event_call *call)
{
	const struct module *module = hfk_event_module(call);

	return call->flags & TRACE_EVENT_FL_TRACEPOINT &&
	       (!module || READ_ONCE(module->state) == MODULE_STATE_LIVE);
}

struct hfk_event_hook *hfk_event_hook_find(const char *system, const char *name)
{
	struct trace_event_file *file = trace_get_event_file(NULL, system, name);
	struct hfk_event_hook *event = NULL;
	int err = -ENOENT;

	if (IS_ERR(file))
		return ERR_PTR(-ENOENT);
	if (is_live(file->event_call)) {
		event = kzalloc(struct_size(event, counters, nr_cpu_ids), GFP_KERNEL);
		err = event ? hfk_layout_read(&event->layout, file->event_call, name) : -ENOMEM;
	}
	if (!err) {
		event->file = file;
		return event;
	}
	kfree(event);
	trace_put_event_file(file);
	return ERR_PTR(err);
}

static void close_counter(struct hfk_event_hook *event, int cpu)
{
	if (event->counters[cpu])
		perf_event_release_kernel(event->counters[cpu]);
	event->counters[cpu] = NULL;
}

int hfk_event_hook_open(struct hfk_event_hook *event, int cpu, bool is_new)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_TRACEPOINT,
		.size = sizeof(attributes),
		.config = event->file->event_call->event.type,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_RAW,
	};
	struct perf_event *counter;

	if (is_new)
		close_counter(event, cpu);
	if (event->counters[cpu])
		return 0;
	counter =
		perf_event_create_kernel_counter(&attributes, cpu, NULL, on_event, &event->layout);
	if (!IS_ERR(counter))
		event->counters[cpu] = counter;
	/* The CPU has gone offline again. */
	return PTR_ERR(counter) == -ENODEV ? 0 : PTR_ERR_OR_ZERO(counter);
}

void hfk_event_hook_close(struct hfk_event_hook *event)
{
	int cpu;

	for_each_possible_cpu(cpu)
		close_counter(event, cpu);
}

void hfk_event_hook_free(struct hfk_event_hook *event)
{
	trace_put_event_file(event->file);
	kfree(event);
}
