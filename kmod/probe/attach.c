// SPDX-License-Identifier: GPL-2.0
/* Registers tracepoint handlers, kprobes, kretprobes and ftrace callbacks, singly and in sets. */
#include <linux/cpumask.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "hfk_features.h"
#include "probe/attach.h"

/*
 * Each thread that sleeps in a timed call holds one slot; beyond these slots, calls are missed.
 * From Linux 6.7 every CPU keeps a pointer for every slot, so only faults get many.
 */
#define TIMED_SLOTS 512
#define TIMED_SLOTS_PER_CPU 4
#define MANY_SLOTS 2048
#define MANY_SLOTS_PER_CPU 4

#ifdef HFK_HAVE_KRETPROBE_POOLS
#define SHARES_SLOTS false
#else
#define SHARES_SLOTS true
#endif

static void match_tracepoint(struct tracepoint *tracepoint, void *data)
{
	struct hfk_probe *probe = data;

	if (!strcmp(tracepoint->name, probe->name))
		probe->tracepoint = tracepoint;
}

static int filter_call(struct kprobe *kprobe, struct pt_regs *regs)
{
	const struct hfk_probe *probe = container_of(kprobe, struct hfk_probe, kretprobe.kp);

	if (!probe->filter(regs))
		return 0;
	/* Pairs with the release in put_filter_first(), after the kernel's read of the handler. */
	smp_rmb();
	return READ_ONCE(probe->take_slot)(kprobe, regs);
}

/*
 * Before Linux 6.7, all CPUs take their slots from one list, and do so before on_call can refuse.
 * The kernel reads the kprobe's handler at each hit.
 */
static void put_filter_first(struct hfk_probe *probe)
{
	if (!probe->filter || !SHARES_SLOTS)
		return;
	WRITE_ONCE(probe->take_slot, probe->kretprobe.kp.pre_handler);
	/* Pairs with the barrier in filter_call(). */
	smp_store_release(&probe->kretprobe.kp.pre_handler, filter_call);
}

static int attach_function(struct hfk_probe *probe, const char *name)
{
	struct kretprobe *kretprobe = &probe->kretprobe;
	int err;

	/* A kprobe that has been registered before must be cleared. */
	memset(kretprobe, 0, sizeof(*kretprobe));
	kretprobe->kp.symbol_name = name;
	if (probe->kind == HFK_PROBE_ENTRY) {
		kretprobe->kp.pre_handler = probe->on_entry;
		return register_kprobe(&kretprobe->kp);
	}
	kretprobe->entry_handler = probe->on_call;
	kretprobe->handler = probe->on_return;
	kretprobe->data_size = probe->call_size;
	kretprobe->maxactive = probe->many_slots ?
				       MANY_SLOTS + MANY_SLOTS_PER_CPU * num_online_cpus() :
				       TIMED_SLOTS + TIMED_SLOTS_PER_CPU * num_online_cpus();
	err = register_kretprobe(kretprobe);
	if (!err)
		put_filter_first(probe);
	return err;
}

#ifdef CONFIG_DYNAMIC_FTRACE

struct named_ftrace_ops {
	struct ftrace_ops ops;
	struct kprobe finders[HFK_MAX_FTRACE_FUNCTIONS];
};

/* A disabled kprobe finds a function at once. ftrace's own search by name looks up every one. */
static int filter_functions(struct named_ftrace_ops *named, const char *const *functions)
{
	struct kprobe *finders[HFK_MAX_FTRACE_FUNCTIONS];
	int err, i;

	for (i = 0; i < ARRAY_SIZE(finders); i++) {
		finders[i] = &named->finders[i];
		finders[i]->symbol_name = functions[i];
		finders[i]->flags = KPROBE_FLAG_DISABLED;
	}
	err = register_kprobes(finders, ARRAY_SIZE(finders));
	if (err)
		return err;
	for (i = 0; i < ARRAY_SIZE(finders) && !err; i++) {
		err = ftrace_set_filter_ip(&named->ops, (unsigned long)finders[i]->addr, 0, 0);
		/* Before Linux 5.18, arm64 wants the address of the patched instruction. */
		if (err == -EINVAL)
			err = ftrace_set_filter(&named->ops, (unsigned char *)functions[i],
						strlen(functions[i]), 0);
	}
	unregister_kprobes(finders, ARRAY_SIZE(finders));
	return err;
}

/* Resetting the filter frees it. Older kernels do not export ftrace_free_filter(). */
static void free_ftrace_ops(struct ftrace_ops *ops)
{
	ftrace_set_filter(ops, NULL, 0, 1);
	kfree(container_of(ops, struct named_ftrace_ops, ops));
}

static int attach_ftrace(struct hfk_probe *probe)
{
	struct named_ftrace_ops *named = kzalloc(sizeof(*named), GFP_KERNEL);
	int err;

	if (!named)
		return -ENOMEM;
	named->ops.func = probe->on_function;
	err = filter_functions(named, probe->functions) ?: register_ftrace_function(&named->ops);
	probe->ftrace = err ? NULL : &named->ops;
	if (err)
		free_ftrace_ops(&named->ops);
	return err;
}

/* If ftrace has shut itself down, it may still call the handler, which then must stay. */
static void detach_ftrace(struct hfk_probe *probe)
{
	if (unregister_ftrace_function(probe->ftrace)) {
		__module_get(THIS_MODULE);
		return;
	}
	/* Some kernels do not wait for readers of the list of callbacks, if no call site changed. */
	synchronize_rcu();
	free_ftrace_ops(probe->ftrace);
}

#else

static int attach_ftrace(struct hfk_probe *probe)
{
	return -EOPNOTSUPP;
}

static void detach_ftrace(struct hfk_probe *probe)
{
}

#endif

int hfk_probe_attach(struct hfk_probe *probe)
{
	int err;

	if (probe->kind == HFK_PROBE_FTRACE)
		return attach_ftrace(probe);
	if (probe->kind == HFK_PROBE_TRACEPOINT) {
		for_each_kernel_tracepoint(match_tracepoint, probe);
		if (!probe->tracepoint)
			return -ENOENT;
		return tracepoint_probe_register(probe->tracepoint, probe->on_tracepoint, NULL);
	}
	err = attach_function(probe, probe->name);
	if (err == -ENOENT && probe->older_name && *probe->older_name)
		err = attach_function(probe, probe->older_name);
	return err;
}

/* A tracepoint's handler may run on until tracepoint_synchronize_unregister(). */
void hfk_probe_detach(struct hfk_probe *probe)
{
	switch (probe->kind) {
	case HFK_PROBE_TRACEPOINT:
		tracepoint_probe_unregister(probe->tracepoint, probe->on_tracepoint, NULL);
		break;
	case HFK_PROBE_ENTRY:
		unregister_kprobe(&probe->kretprobe.kp);
		break;
	case HFK_PROBE_TIMED:
		unregister_kretprobe(&probe->kretprobe);
		break;
	case HFK_PROBE_FTRACE:
		detach_ftrace(probe);
		break;
	}
}

/*
 * An entry probe misses only calls from an interrupt that arrived in another probe's handler,
 * and no source wants such calls.
 */
unsigned int hfk_probe_misses(const struct hfk_probe *probe)
{
	if (probe->kind != HFK_PROBE_TIMED)
		return 0;
	return READ_ONCE(probe->kretprobe.nmissed) + READ_ONCE(probe->kretprobe.kp.nmissed);
}

void hfk_probe_set_detach(struct hfk_probe_set *set)
{
	unsigned int i = set->count;

	while (i--)
		if (set->attached & BIT(i))
			hfk_probe_detach(&set->probes[i]);
	tracepoint_synchronize_unregister();
	if (set->release)
		set->release();
	set->attached = 0;
}

int hfk_probe_set_attach(struct hfk_probe_set *set, const char **failed_probe)
{
	int err = set->prepare ? set->prepare() : 0;
	unsigned int i;

	if (err)
		return err;
	for (i = 0; i < set->count; i++) {
		struct hfk_probe *probe = &set->probes[i];

		err = hfk_probe_attach(probe);
		if (!err) {
			WRITE_ONCE(set->attached, set->attached | BIT(i));
			continue;
		}
		if (set->log_name && !probe->in_module)
			pr_notice("%s cannot probe %s: error %d\n", set->log_name, probe->name,
				  err);
		if (i < set->count - set->optional_count) {
			*failed_probe = probe->name;
			hfk_probe_set_detach(set);
			return err;
		}
	}
	return 0;
}

/* Handlers may call this while further probes attach. */
unsigned int hfk_probe_set_misses(const struct hfk_probe_set *set)
{
	unsigned long attached = READ_ONCE(set->attached);
	unsigned int i, misses = atomic_read(&set->misses);

	for_each_set_bit(i, &attached, set->count)
		misses += hfk_probe_misses(&set->probes[i]);
	return misses;
}
