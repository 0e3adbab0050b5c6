// SPDX-License-Identifier: GPL-2.0
/* Begins to watch a process when it is found under a session's cgroup, or comes there. */
#include <linux/cgroup.h>
#include <linux/sched/signal.h>
#include <trace/events/cgroup.h>

#include "core/source.h"
#include "sources/admit.h"
#include "sources/cgroups.h"

static struct cgroup *session_cgroups[HFK_MAX_SESSIONS];

/* Call under RCU. */
static void admit_if_under(struct task_struct *task, unsigned int session_number)
{
	struct cgroup *cgroup = READ_ONCE(session_cgroups[session_number]);

	if (cgroup && cgroup_is_descendant(task_dfl_cgroup(task), cgroup))
		hfk_admit(task, BIT(session_number));
}

void hfk_cgroups_admit(struct task_struct *task)
{
	unsigned long sessions = hfk_listeners(HFK_SOURCE_CGROUPS);
	unsigned int number;

	rcu_read_lock();
	for_each_set_bit(number, &sessions, HFK_MAX_SESSIONS)
		admit_if_under(task, number);
	rcu_read_unlock();
}

int hfk_cgroups_watch(unsigned int session_number, int fd)
{
	struct task_struct *process;
	struct cgroup *cgroup;

	if (session_cgroups[session_number])
		return -EALREADY;
	cgroup = cgroup_get_from_fd(fd);
	if (IS_ERR(cgroup))
		return PTR_ERR(cgroup);
	WRITE_ONCE(session_cgroups[session_number], cgroup);
	/* After this the probes see the cgroup, so no process slips between them and the walk. */
	synchronize_rcu();
	rcu_read_lock();
	for_each_process(process)
		admit_if_under(process, session_number);
	rcu_read_unlock();
	return 0;
}

void hfk_cgroups_forget(unsigned int session_number)
{
	if (session_cgroups[session_number])
		cgroup_put(session_cgroups[session_number]);
	session_cgroups[session_number] = NULL;
}

static void on_attach(void *data, struct cgroup *cgroup, const char *path, struct task_struct *task,
		      bool whole_process)
{
	unsigned long irq_flags;

	local_irq_save(irq_flags);
	hfk_cgroups_admit(task);
	local_irq_restore(irq_flags);
}

static struct hfk_probe probes[] = {
	HFK_TRACEPOINT(cgroup_attach_task, on_attach),
};

struct hfk_source hfk_source_cgroups = {
	HFK_PROBES(probes),
};
