// SPDX-License-Identifier: GPL-2.0
/* Attaches the hooks in other modules, from a worker, as those modules and the CPUs come and go. */
#include <linux/cpuhotplug.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "compat/compat.h"
#include "core/source.h"
#include "hooks/event_hook.h"
#include "hooks/function_hook.h"

#define HOOK_TABLE(id) &hfk_hooks_##id,

static const struct hfk_hooked_module *const modules[] = { HFK_FOR_EACH_HOOK_TABLE(HOOK_TABLE) };

struct row {
	const struct hfk_hooked_module *module;
	const struct hfk_hook *hook;
	struct hfk_event_hook *event;
	struct hfk_function_hook *function;
	bool tried; /* since its module was loaded */
	bool seen; /* its module has been loaded, at some time since the source was attached */
	int error;
};

enum presence {
	ABSENT,
	LOADED,
	BUILT_IN
};

/* Held while attaching, so that no module is freed meanwhile: see on_module(). */
static DEFINE_MUTEX(attach_lock);
static struct row *rows;
static size_t row_count; /* 0 unless the module notifier guards the rows */
static struct cpumask new_cpus; /* CPUs that have been offline, which kills their counters */
static int hotplug_state;

#define for_each_row(row) for (row = rows; row < rows + row_count; row++)

/* find_module() is not exported, and a search for each symbol would take long. */
static enum presence find(const char *name)
{
	struct kobject *object = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, name);
	enum presence presence = BUILT_IN;
	const struct module *module;

	if (!object)
		return ABSENT;
	module = container_of(object, struct module_kobject, kobj)->mod;
	if (module)
		presence = READ_ONCE(module->state) == MODULE_STATE_LIVE ? LOADED : ABSENT;
	kobject_put(object);
	return presence;
}

static void attach_row(struct row *row, enum presence presence)
{
	const struct hfk_hook *hook = row->hook;
	bool in_image = presence == BUILT_IN || hook->flags & HFK_HOOK_IN_IMAGE;
	void *attached;

	if (hook->kind == HFK_HOOK_EVENT)
		attached = hfk_event_hook_find(row->module->system, hook->name);
	else
		attached = hfk_function_hook_attach(in_image ? NULL : row->module->name, hook);
	row->error = PTR_ERR_OR_ZERO(attached);
	row->tried = presence != ABSENT || !row->error;
	row->seen |= row->tried;
	if (!row->error && hook->kind == HFK_HOOK_EVENT)
		row->event = attached;
	else if (!row->error)
		row->function = attached;
}

static void attach_what_is_new(struct work_struct *work)
{
	struct row *row;
	int cpu;

	mutex_lock(&attach_lock);
	for_each_row(row) {
		enum presence presence = row->tried ? ABSENT : find(row->module->name);

		if (!row->tried && (presence != ABSENT || row->module->any_module))
			attach_row(row, presence);
		if (row->event && row->module->any_module)
			row->error = hfk_event_hook_add_twins(row->event) ?: row->error;
	}
	for_each_online_cpu(cpu) {
		bool is_new = cpumask_test_and_clear_cpu(cpu, &new_cpus);

		for_each_row(row)
			if (row->event)
				row->error =
					hfk_event_hook_open(row->event, cpu, is_new) ?: row->error;
	}
	mutex_unlock(&attach_lock);
}

static void detach_function(struct row *row)
{
	if (!row->function)
		return;
	/* The source's sum of misses must not step back. */
	atomic_add(hfk_function_hook_misses(row->function), &hfk_source_modules.set.misses);
	hfk_function_hook_detach(row->function);
	row->function = NULL;
}

static DECLARE_WORK(attach_work, attach_what_is_new);

static int on_module(struct notifier_block *block, unsigned long state, void *module)
{
	struct row *row;

	if (state == MODULE_STATE_LIVE)
		queue_work(HFK_UNBOUND_WQ, &attach_work);
	if (state != MODULE_STATE_GOING)
		return NOTIFY_DONE;
	mutex_lock(&attach_lock);
	for_each_row(row) {
		if (strcmp(row->module->name, ((struct module *)module)->name) != 0 || row->event)
			continue;
		detach_function(row);
		row->tried = false;
	}
	mutex_unlock(&attach_lock);
	return NOTIFY_DONE;
}

/* Runs before the tracing core's notifier, which frees the events of a module that goes. */
static struct notifier_block module_notifier = { .notifier_call = on_module, .priority = 10 };

/* Making a counter takes the hotplug lock, so that is left to the worker. */
static int on_cpu_online(unsigned int cpu)
{
	cpumask_set_cpu(cpu, &new_cpus);
	queue_work(HFK_UNBOUND_WQ, &attach_work);
	return 0;
}

/* Freeing a hook reads its event after unpinning the module, so on_module() must hold that up. */
static void detach_all(void)
{
	struct row *row;

	mutex_lock(&attach_lock);
	for_each_row(row) {
		detach_function(row);
		if (row->event)
			hfk_event_hook_close(row->event);
	}
	/* Closing an event's last counter has waited for its handlers, unless perf shares it. */
	synchronize_rcu();
	for_each_row(row)
		if (row->event)
			hfk_event_hook_free(row->event);
	row_count = 0;
	kfree(rows);
	rows = NULL;
	mutex_unlock(&attach_lock);
}

static int make_rows(void)
{
	size_t count = 0, i, j;

	for (i = 0; i < ARRAY_SIZE(modules); i++)
		count += modules[i]->count;
	mutex_lock(&attach_lock);
	rows = kcalloc(count, sizeof(*rows), GFP_KERNEL);
	for (i = 0; rows && i < ARRAY_SIZE(modules); i++)
		for (j = 0; j < modules[i]->count; j++)
			rows[row_count++] = (struct row){ modules[i], &modules[i]->hooks[j] };
	mutex_unlock(&attach_lock);
	return rows ? 0 : -ENOMEM;
}

static void release(void)
{
	if (hotplug_state > 0)
		cpuhp_remove_state_nocalls(hotplug_state);
	detach_all();
	unregister_module_notifier(&module_notifier);
	cancel_work_sync(&attach_work);
	hfk_layouts_release();
}

static int prepare(void)
{
	int err = hfk_layouts_prepare();

	if (err)
		return err;
	err = register_module_notifier(&module_notifier);
	if (err) {
		hfk_layouts_release();
		return err;
	}
	hotplug_state =
		cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "hfk:modules", on_cpu_online, NULL);
	err = hotplug_state < 0 ? hotplug_state : make_rows();
	if (err) {
		release();
		return err;
	}
	queue_work(HFK_UNBOUND_WQ, &attach_work);
	flush_work(&attach_work);
	return 0;
}

/* A flush must not wait for an attach, so it may get the previous sum. */
static unsigned int count_misses(void)
{
	static unsigned int sum;
	const struct row *row;
	unsigned int misses;

	if (mutex_trylock(&attach_lock)) {
		misses = atomic_read(&hfk_source_modules.set.misses);
		for_each_row(row)
			if (row->function)
				misses += hfk_function_hook_misses(row->function);
		WRITE_ONCE(sum, misses);
		mutex_unlock(&attach_lock);
	}
	return READ_ONCE(sum);
}

int hfk_hook_status(struct hfk_hook_status *status)
{
	u32 index = status->index;
	const struct row *row;

	flush_work(&attach_work);
	mutex_lock(&attach_lock);
	row = index < row_count ? &rows[array_index_nospec(index, row_count)] : NULL;
	if (row) {
		*status = (struct hfk_hook_status){
			.index = index,
			.error = row->seen ? -row->error : ENODEV,
			.kind = row->hook->kind,
			.flags = row->hook->flags & HFK_HOOK_OPTIONAL,
		};
		strscpy(status->module, row->module->name, sizeof(status->module));
		strscpy(status->name, row->hook->name, sizeof(status->name));
		strscpy(status->purpose, row->hook->purpose, sizeof(status->purpose));
	}
	mutex_unlock(&attach_lock);
	return row ? 0 : -ENOENT;
}

struct hfk_source hfk_source_modules = {
	.needs = BIT(HFK_SOURCE_FENCES),
	.set.prepare = prepare,
	.set.release = release,
	.count_misses = count_misses,
};
