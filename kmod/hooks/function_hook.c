// SPDX-License-Identifier: GPL-2.0
/* Writes the entries and returns of a module's function as if they were its trace events. */
#include <linux/slab.h>

#include "core/watch.h"
#include "hooks/function_hook.h"
#include "hooks/layout.h"
#include "sources/invalidation.h"
#include "sources/timed.h"

/* Laid out as a trace record: the arguments, and at a return also ns and result. */
struct call {
	struct trace_entry common;
	u64 words[HFK_MAX_HOOK_ARGUMENTS + 2];
};

struct saved_call {
	struct call call;
	u64 begin;
	unsigned int sessions;
};

struct hfk_function_hook {
	struct hfk_probe probe;
	const struct hfk_hook *hook;
	unsigned int argument_count;
	struct hfk_layout on_entry;
	struct hfk_layout on_return;
	char symbol[MODULE_NAME_LEN + 64];
};

/* Sets @owner if the argument is an mm or a vma. */
static u64 read_argument(const struct hfk_hook_argument *argument, struct pt_regs *regs,
			 struct task_struct **owner)
{
	unsigned long value = regs_get_kernel_argument(regs, argument->index);
	struct mm_struct *mm = (struct mm_struct *)value;

	switch (argument->type) {
	case HFK_ARGUMENT_U32:
		return (u32)value;
	case HFK_ARGUMENT_U64:
		/* A build with another signature must not give a kernel address away. */
		return value < TASK_SIZE_MAX ? value : U64_MAX;
	case HFK_ARGUMENT_VMA:
		if (get_kernel_nofault(mm, &((struct vm_area_struct *)value)->vm_mm))
			return 0;
		fallthrough;
	case HFK_ARGUMENT_MM:
		*owner = hfk_untrusted_mm_owner(mm);
		return *owner ? (*owner)->tgid : 0;
	default:
		return value;
	}
}

/* So that the reader knows a watched process by its pid, though none of its threads has run. */
static void name_owner(unsigned int sessions, struct task_struct *owner)
{
	struct hfk_record_target named = { .header = HFK_HEADER(HFK_RECORD_OWNER, named) };

	if (owner && sessions & hfk_watchers(owner))
		hfk_emit_about(sessions & hfk_watchers(owner), &named, owner);
}

/* Returns the sessions that got a record of the entry. */
static unsigned int enter(const struct hfk_function_hook *function, struct call *call,
			  struct pt_regs *regs)
{
	const struct hfk_hook *hook = function->hook;
	struct task_struct *owner = NULL;
	unsigned int sessions, i;
	unsigned long irq_flags;

	if (hook->flags & HFK_HOOK_WORKERS_ONLY && !(in_task() && hfk_in_worker()))
		return 0;
	if (in_nmi()) {
		atomic_inc(&hfk_source_modules.set.misses);
		return 0;
	}
	memset(call, 0, sizeof(*call));
	local_irq_save(irq_flags);
	sessions = hfk_listeners(HFK_SOURCE_MODULES);
	for (i = 0; sessions && i < function->argument_count; i++)
		call->words[i] = read_argument(&hook->arguments[i], regs, &owner);
	if (sessions && hook->flags & HFK_HOOK_WATCHED_ONLY)
		sessions &=
			(in_task() ? hfk_watchers(current) : 0) | (owner ? hfk_watchers(owner) : 0);
	if (sessions && hook->flags & HFK_HOOK_INVALIDATES && !hfk_notifier_met_device())
		sessions &= in_task() ? hfk_watchers(current) : 0;
	name_owner(sessions, owner);
	if (sessions)
		hfk_layout_emit(sessions, &function->on_entry, call, sizeof(*call));
	local_irq_restore(irq_flags);
	return sessions;
}

static int on_entry(struct kprobe *probe, struct pt_regs *regs)
{
	struct call call;

	enter(container_of(probe, struct hfk_function_hook, probe.kretprobe.kp), &call, regs);
	return 0;
}

/* NULL once the probe has been detached. */
static const struct hfk_function_hook *function_of(struct kretprobe_instance *instance)
{
	struct kretprobe *probe = get_kretprobe(instance);

	return probe ? container_of(probe, struct hfk_function_hook, probe.kretprobe) : NULL;
}

static int on_call(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct hfk_function_hook *function = function_of(instance);
	struct saved_call *saved = (struct saved_call *)instance->data;

	saved->sessions = function ? enter(function, &saved->call, regs) : 0;
	saved->begin = hfk_now();
	return !saved->sessions;
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct hfk_function_hook *function = function_of(instance);
	struct saved_call *saved = (struct saved_call *)instance->data;
	unsigned long result = regs_return_value(regs), irq_flags;
	unsigned int sessions;

	if (!function)
		return 0;
	if (!(function->hook->flags & HFK_HOOK_RETURNS_POINTER)) {
		/* What a void function leaves in the register may be half of an address. */
		result = (int)result;
		result = IS_ERR_VALUE(result) || result <= U16_MAX ? result : U16_MAX;
	} else if (IS_ERR_VALUE(result)) {
		result = 0;
	}
	saved->call.words[function->argument_count] = hfk_now() - saved->begin;
	saved->call.words[function->argument_count + 1] = result;
	local_irq_save(irq_flags);
	sessions = saved->sessions & hfk_listeners(HFK_SOURCE_MODULES);
	if (sessions && function->hook->flags & HFK_HOOK_RETURNS_MM) {
		struct task_struct *owner = hfk_untrusted_mm_owner((void *)regs_return_value(regs));

		saved->call.words[function->argument_count + 1] = owner ? owner->tgid : 0;
		name_owner(sessions, owner);
	}
	if (sessions)
		hfk_layout_emit(sessions, &function->on_return, &saved->call, sizeof(saved->call));
	local_irq_restore(irq_flags);
	return 0;
}

static int describe(const struct hfk_function_hook *function, struct hfk_layout *layout,
		    bool returns)
{
	const struct hfk_hook *hook = function->hook;
	unsigned int i;

	hfk_layout_begin(layout, hook->name, returns ? "__return" : "__enter", 0);
	for (i = 0; i < function->argument_count; i++)
		hfk_layout_add_word(layout, hook->arguments[i].name,
				    hook->arguments[i].type == HFK_ARGUMENT_POINTER);
	if (returns) {
		hfk_layout_add_word(layout, "ns", false);
		hfk_layout_add_word(layout, "result", hook->flags & HFK_HOOK_RETURNS_POINTER);
	}
	return hfk_layout_end(layout);
}

struct hfk_function_hook *hfk_function_hook_attach(const char *module, const struct hfk_hook *hook)
{
	struct hfk_function_hook *function = kzalloc(sizeof(*function), GFP_KERNEL);
	int err = 0;

	if (!function)
		return ERR_PTR(-ENOMEM);
	function->hook = hook;
	while (function->argument_count < HFK_MAX_HOOK_ARGUMENTS &&
	       hook->arguments[function->argument_count].name)
		function->argument_count++;
	snprintf(function->symbol, sizeof(function->symbol), "%s%s%s", module ?: "",
		 module ? ":" : "", hook->name);
	function->probe = (struct hfk_probe){
		.kind = hook->kind == HFK_HOOK_ENTRY ? HFK_PROBE_ENTRY : HFK_PROBE_TIMED,
		.name = function->symbol,
		.on_entry = on_entry,
		.on_call = on_call,
		.on_return = on_return,
		.call_size = sizeof(struct saved_call),
	};
	if (hook->record_paging) {
		function->probe.on_call = hook->record_paging;
		function->probe.on_return = hfk_record_faultless_return;
		function->probe.call_size = sizeof(struct hfk_timed_faultless);
	} else {
		err = describe(function, &function->on_entry, false) ?:
			      describe(function, &function->on_return, true);
	}
	err = err ?: hfk_probe_attach(&function->probe);
	if (!err)
		return function;
	kfree(function);
	return ERR_PTR(err);
}

void hfk_function_hook_detach(struct hfk_function_hook *function)
{
	hfk_probe_detach(&function->probe);
	kfree(function);
}

unsigned int hfk_function_hook_misses(const struct hfk_function_hook *function)
{
	return hfk_probe_misses(&function->probe);
}
