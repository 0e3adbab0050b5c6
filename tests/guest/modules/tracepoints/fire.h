/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Fires another module's tracepoints, so that its own code serializes the event for every
 * listener. They are not exported, so they are found by name.
 */
#ifndef HFK_TESTS_FIRE_H
#define HFK_TESTS_FIRE_H

#include <linux/module.h>
#include <linux/tracepoint.h>

static const char *sought_name;
static struct tracepoint *sought;

static int search_module(struct notifier_block *block, unsigned long state, void *data)
{
	struct module *module = ((struct tp_module *)data)->mod;
	unsigned int i;

	for (i = 0; state == MODULE_STATE_COMING && i < module->num_tracepoints; i++) {
		struct tracepoint *tracepoint = tracepoint_ptr_deref(&module->tracepoints_ptrs[i]);

		if (!strcmp(tracepoint->name, sought_name))
			sought = tracepoint;
	}
	return NOTIFY_DONE;
}

/* Registering replays the modules that are loaded. The caller's listeners pin the one found. */
static struct tracepoint *find_tracepoint(const char *name)
{
	struct notifier_block block = { .notifier_call = search_module };

	sought_name = name;
	sought = NULL;
	if (!register_tracepoint_module_notifier(&block))
		unregister_tracepoint_module_notifier(&block);
	return sought;
}

/*
 * As trace_EVENT(...), whose prototype the driver's trace header must have declared.
 * Gives 0, or -ENOENT if there is no such tracepoint or nobody listens to it.
 */
#define FIRE(event, ...)                                                                           \
	({                                                                                         \
		struct tracepoint *__point = find_tracepoint(#event);                              \
		struct tracepoint_func *__probe;                                                   \
		preempt_disable();                                                                 \
		__probe = __point ? rcu_dereference_sched(__point->funcs) : NULL;                  \
		for (; __probe && __probe->func; __probe++)                                        \
			((typeof(&__traceiter_##event))__probe->func)(__probe->data, __VA_ARGS__); \
		preempt_enable();                                                                  \
		__probe ? 0 : -ENOENT;                                                             \
	})

#endif
