// SPDX-License-Identifier: GPL-2.0
/* Registers tracepoint handlers, kprobes and kretprobes, singly and in sets. */
#include <linux/cpumask.h>
#include <linux/string.h>

#include "probe/attach.h"

/*
 * Each thread that sleeps in a timed call holds one slot; beyond these slots, calls are missed.
 * From Linux 6.7 every CPU keeps a pointer for every slot, so only faults get many.
 */
#define TIMED_SLOTS 512
#define MANY_SLOTS 2048
#define MANY_SLOTS_PER_CPU 4

static void match_tracepoint(struct tracepoint *tracepoint, void *data)
{
	struct hfk_probe *probe = data;

	if (!strcmp(tracepoint->name, probe->name))
		probe->tracepoint = tracepoint;
}

int hfk_probe_attach(struct hfk_probe *probe)
{
	struct kretprobe *kretprobe = &probe->kretprobe;

	if (probe->kind == HFK_PROBE_TRACEPOINT) {
		for_each_kernel_tracepoint(match_tracepoint, probe);
		if (!probe->tracepoint)
			return -ENOENT;
		return tracepoint_probe_register(probe->tracepoint, probe->on_tracepoint, NULL);
	}

	/* A kprobe that has been registered before must be cleared. */
	memset(kretprobe, 0, sizeof(*kretprobe));
	kretprobe->kp.symbol_name = probe->name;
	if (probe->kind == HFK_PROBE_ENTRY) {
		kretprobe->kp.pre_handler = probe->on_entry;
		return register_kprobe(&kretprobe->kp);
	}
	kretprobe->entry_handler = probe->on_call;
	kretprobe->handler = probe->on_return;
	kretprobe->data_size = probe->call_size;
	kretprobe->maxactive = probe->many_slots ?
				       MANY_SLOTS + MANY_SLOTS_PER_CPU * num_possible_cpus() :
				       TIMED_SLOTS;
	return register_kretprobe(kretprobe);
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
		if (set->log_name)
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
