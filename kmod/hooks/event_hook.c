// SPDX-License-Identifier: GPL-2.0
/* Receives another module's trace event through a perf counter on each CPU. */
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>

#include "compat/compat.h"
#include "core/source.h"
#include "hooks/event_hook.h"

struct hfk_event_hook {
	struct trace_event_call *call;
	struct trace_event_file *file; /* NULL for a twin, which pins its module itself */
	struct hfk_event_hook *twin; /* the same event of another module, or NULL */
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

static struct hfk_event_hook *new_hook(struct trace_event_call *call)
{
	struct hfk_event_hook *event =
		kzalloc(struct_size(event, counters, nr_cpu_ids), GFP_KERNEL);
	int err = event ? hfk_layout_read(&event->layout, call, trace_event_name(call)) : -ENOMEM;

	if (err) {
		kfree(event);
		return ERR_PTR(err);
	}
	event->call = call;
	return event;
}

struct hfk_event_hook *hfk_event_hook_find(const char *system, const char *name)
{
	struct trace_event_file *file = trace_get_event_file(NULL, system, name);
	struct hfk_event_hook *event;

	if (IS_ERR(file))
		return ERR_PTR(-ENOENT);
	event = is_live(file->event_call) ? new_hook(file->event_call) : ERR_PTR(-ENOENT);
	if (IS_ERR(event))
		trace_put_event_file(file);
	else
		event->file = file;
	return event;
}

struct twin_search {
	struct notifier_block block;
	struct hfk_event_hook *first;
	int error;
};

static bool is_new_twin(const struct hfk_event_hook *event, struct trace_event_call *call)
{
	if (!is_live(call) || !call->event.type ||
	    strcmp(call->class->system, event->call->class->system) ||
	    strcmp(trace_event_name(call), trace_event_name(event->call)))
		return false;
	while (event && event->call != call)
		event = event->twin;
	return !event;
}

static int search_module(struct notifier_block *block, unsigned long state, void *tp_module)
{
	struct twin_search *search = container_of(block, struct twin_search, block);
	struct module *module = ((struct tp_module *)tp_module)->mod;
	struct hfk_event_hook *twin;
	unsigned int i;

	if (state != MODULE_STATE_COMING || READ_ONCE(module->state) != MODULE_STATE_LIVE)
		return NOTIFY_DONE;
	for (i = 0; i < module->num_trace_events; i++) {
		if (!is_new_twin(search->first, module->trace_events[i]) || !try_module_get(module))
			continue;
		twin = new_hook(module->trace_events[i]);
		if (IS_ERR(twin)) {
			search->error = PTR_ERR(twin);
			module_put(module);
			continue;
		}
		twin->twin = search->first->twin;
		search->first->twin = twin;
	}
	return NOTIFY_DONE;
}

/* The kernel finds only one event by its name. But registering this notifier lists every module. */
int hfk_event_hook_add_twins(struct hfk_event_hook *event)
{
	struct twin_search search = { .block.notifier_call = search_module, .first = event };

	if (!register_tracepoint_module_notifier(&search.block))
		unregister_tracepoint_module_notifier(&search.block);
	return search.error;
}

static void close_counter(struct hfk_event_hook *event, int cpu)
{
	if (event->counters[cpu])
		perf_event_release_kernel(event->counters[cpu]);
	event->counters[cpu] = NULL;
}

static int open_counter(struct hfk_event_hook *event, int cpu, bool is_new)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_TRACEPOINT,
		.size = sizeof(attributes),
		.config = event->call->event.type,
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

int hfk_event_hook_open(struct hfk_event_hook *event, int cpu, bool is_new)
{
	int err = 0;

	for (; event; event = event->twin)
		err = open_counter(event, cpu, is_new) ?: err;
	return err;
}

void hfk_event_hook_close(struct hfk_event_hook *event)
{
	int cpu;

	for (; event; event = event->twin)
		for_each_possible_cpu(cpu)
			close_counter(event, cpu);
}

void hfk_event_hook_free(struct hfk_event_hook *event)
{
	struct hfk_event_hook *twin;

	for (; event; event = twin) {
		twin = event->twin;
		if (event->file)
			trace_put_event_file(event->file);
		else
			module_put(hfk_event_module(event->call));
		kfree(event);
	}
}
