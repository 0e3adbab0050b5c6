// SPDX-License-Identifier: GPL-2.0
/* One open of /dev/hfk. A session is new, then running, then stopped, and never goes back. */
#include <linux/cpu.h>
#include <linux/idr.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/pid_namespace.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "core/emit.h"
#include "core/source.h"
#include "core/watch.h"
#include "hooks/hooks.h"
#include "session.h"
#include "sources/admit.h"
#include "sources/calls/libraries.h"
#include "sources/cgroups.h"
#include "sources/devices.h"
#include "sources/paging.h"

/* The rings of all sessions together may take at most 1/MEMORY_SHARE of the machine's memory. */
#define MEMORY_SHARE 4
/* What the offline CPUs' rings share, with HFK_START_SMALL_OFFLINE. */
#define OFFLINE_SIZE SZ_16M

enum session_state {
	SESSION_NEW,
	SESSION_RUNNING,
	SESSION_STOPPED,
};

struct hfk_session {
	struct mutex lock; /* for every field that changes; taken before sessions_lock */
	struct mutex calls_lock; /* taken after lock, and held while probes wait for processes */
	bool takes_calls; /* under calls_lock */
	__poll_t library_events; /* how poll() tells of a waiting library */
	enum session_state state;
	unsigned int number;
	unsigned long ring_size;
	long data_pages;
	struct hfk_writer **writers; /* by CPU; fixed once the session has started */
	struct pid_namespace *reader_ns;
	struct hfk_source_set sources;
	unsigned int misses; /* of the sources, as last seen */
	unsigned int reported_misses;
	wait_queue_head_t readers;
};

/* For what sessions share: the sources and the watch table. */
static DEFINE_MUTEX(sessions_lock);
static DEFINE_IDA(session_numbers);
static atomic_long_t ring_pages;

/* mmap and poll ask this without session->lock, which must not be taken under mmap_lock. */
static bool has_rings(const struct hfk_session *session)
{
	/* Pairs with the release in begin(). */
	return smp_load_acquire(&session->state) != SESSION_NEW;
}

static void free_writers(struct hfk_session *session)
{
	int cpu;

	if (!session->writers)
		return;
	for_each_possible_cpu(cpu) {
		if (session->writers[cpu])
			hfk_ring_destroy(&session->writers[cpu]->ring);
		kfree(session->writers[cpu]);
	}
	kfree(session->writers);
	session->writers = NULL;
	atomic_long_sub(session->data_pages, &ring_pages);
}

static unsigned long offline_ring_size(const struct hfk_start *start)
{
	unsigned long offline = num_possible_cpus() - num_online_cpus();

	if (!(start->flags & HFK_START_SMALL_OFFLINE) || !offline)
		return start->ring_size;
	return clamp_t(unsigned long, rounddown_pow_of_two(OFFLINE_SIZE / offline), PAGE_SIZE,
		       start->ring_size);
}

/* Only the writers and their rings' sizes, so that too large a request is refused at once. */
static int plan_writers(struct hfk_session *session, const struct hfk_start *start)
{
	unsigned long offline_size = offline_ring_size(start);
	int cpu;

	for_each_possible_cpu(cpu) {
		bool is_online = cpu_online(cpu);
		struct hfk_writer *writer =
			kzalloc_node(sizeof(*writer), GFP_KERNEL_ACCOUNT,
				     is_online ? cpu_to_node(cpu) : NUMA_NO_NODE);

		if (!writer)
			return -ENOMEM;
		session->writers[cpu] = writer;
		writer->reader_ns = session->reader_ns;
		writer->ring.size = is_online ? start->ring_size : offline_size;
	}
	return 0;
}

static int allocate_writers(struct hfk_session *session, const struct hfk_start *start)
{
	int cpu, err;

	session->data_pages = 0;
	session->writers = kcalloc(nr_cpu_ids, sizeof(struct hfk_writer *), GFP_KERNEL_ACCOUNT);
	err = session->writers ? plan_writers(session, start) : -ENOMEM;
	if (err)
		return err;
	for_each_possible_cpu(cpu)
		session->data_pages += session->writers[cpu]->ring.size >> PAGE_SHIFT;
	if (atomic_long_add_return(session->data_pages, &ring_pages) >
	    totalram_pages() / MEMORY_SHARE)
		return -E2BIG;
	for_each_possible_cpu(cpu) {
		struct hfk_writer *writer = session->writers[cpu];

		writer->start_time = hfk_now();
		err = hfk_ring_init(&writer->ring, writer->ring.size,
				    cpu_online(cpu) ? cpu_to_node(cpu) : NUMA_NO_NODE,
				    &session->readers);
		if (err)
			return err;
	}
	return 0;
}

static void install_writers(const struct hfk_session *session, bool install)
{
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(hfk_cpus, cpu).writers[session->number] =
			install ? session->writers[cpu] : NULL;
}

static int check_start(const struct hfk_start *start)
{
	if (start->abi != HFK_ABI_VERSION)
		return -EPROTO;
	if (start->flags & ~(HFK_START_WATCH_ALL | HFK_START_SMALL_OFFLINE) ||
	    memchr_inv(start->reserved, 0, sizeof(start->reserved)))
		return -EINVAL;
	if (!is_power_of_2(start->ring_size) || start->ring_size < PAGE_SIZE ||
	    start->ring_size > HFK_MAX_RING_SIZE)
		return -EINVAL;
	return 0;
}

static int begin(struct hfk_session *session, struct hfk_start *start)
{
	unsigned int bit = BIT(session->number);
	int err;

	err = hfk_watch_open(bit, start->flags & HFK_START_WATCH_ALL);
	if (err)
		return err;
	hfk_sources_get(&session->sources, start->sources | BIT(HFK_SOURCE_TASKS));
	err = session->sources.errors[HFK_SOURCE_TASKS];
	if (err) {
		/* Without forks the watch table would go stale. */
		hfk_sources_put(&session->sources);
		hfk_watch_close(bit);
		return err;
	}

	session->misses = hfk_sources_misses(&session->sources);
	session->reported_misses = session->misses;
	hfk_devices_set_majors(session->number, start->majors);
	install_writers(session, true);
	hfk_sources_listen(&session->sources, bit, true);
	session->takes_calls = session->sources.attached & BIT(HFK_SOURCE_CALLS);
	/* Pairs with the acquire in has_rings(). */
	smp_store_release(&session->state, SESSION_RUNNING);
	start->sources = session->sources.attached;
	start->cpus = nr_cpu_ids;
	return 0;
}

int hfk_session_start(struct hfk_session *session, struct hfk_start *start)
{
	int err = check_start(start);

	if (err)
		return err;
	mutex_lock(&session->lock);
	if (session->state != SESSION_NEW) {
		err = -EALREADY;
		goto unlock;
	}
	session->ring_size = start->ring_size;
	err = allocate_writers(session, start);
	if (!err) {
		mutex_lock(&sessions_lock);
		err = begin(session, start);
		mutex_unlock(&sessions_lock);
	}
	if (err)
		free_writers(session);
unlock:
	mutex_unlock(&session->lock);
	return err;
}

/* If the ring is full, the misses wait for the next flush, which may come after the stop. */
static void report_misses(struct hfk_session *session)
{
	struct hfk_record_lost record = {
		.header = HFK_HEADER(HFK_RECORD_MISSED, record),
		.count = session->misses - session->reported_misses,
	};
	unsigned long irq_flags;

	if (!record.count)
		return;
	local_irq_save(irq_flags);
	hfk_close_paging();
	record.header.time = hfk_now();
	record.until = record.header.time;
	if (hfk_ring_write(&session->writers[smp_processor_id()]->ring, &record.header))
		session->reported_misses = session->misses;
	local_irq_restore(irq_flags);
}

static void flush_this_cpu(void *data)
{
	const struct hfk_session *session = data;

	hfk_close_paging();
	hfk_emit_flush(session->writers[smp_processor_id()]);
}

static void flush_rings(struct hfk_session *session, struct hfk_flush *flush)
{
	int cpu;

	if (session->state == SESSION_RUNNING)
		session->misses = hfk_sources_misses(&session->sources);
	report_misses(session);
	flush->time = hfk_now();
	flush->offered = 0;
	cpus_read_lock();
	on_each_cpu(flush_this_cpu, session, true);
	for_each_possible_cpu(cpu) {
		if (!cpu_online(cpu)) {
			preempt_disable();
			hfk_emit_flush(session->writers[cpu]);
			preempt_enable();
		}
		flush->offered += local_read(&session->writers[cpu]->ring.offered);
	}
	cpus_read_unlock();
}

/* A stopped session can be flushed too: its reader may since have made room for a loss. */
int hfk_session_flush(struct hfk_session *session, struct hfk_flush *flush)
{
	if (!has_rings(session))
		return -ENODATA;
	mutex_lock(&session->lock);
	flush_rings(session, flush);
	mutex_unlock(&session->lock);
	return 0;
}

static void end(struct hfk_session *session, struct hfk_flush *flush)
{
	unsigned int bit = BIT(session->number);

	mutex_lock(&sessions_lock);
	hfk_sources_listen(&session->sources, bit, false);
	mutex_unlock(&sessions_lock);
	synchronize_rcu();
	/* Only open paging records still refer to the writers, and the flush closes them. */
	flush_rings(session, flush);
	install_writers(session, false);
	hfk_cgroups_forget(session->number);
	/* This waits for other processes' mmap locks, which must not hold up other sessions. */
	hfk_libraries_interrupt(session->number);
	mutex_lock(&session->calls_lock);
	session->takes_calls = false;
	hfk_libraries_forget(session->number);
	mutex_unlock(&session->calls_lock);
	mutex_lock(&sessions_lock);
	hfk_sources_put(&session->sources);
	hfk_watch_close(bit);
	mutex_unlock(&sessions_lock);
	WRITE_ONCE(session->state, SESSION_STOPPED);
}

int hfk_session_stop(struct hfk_session *session, struct hfk_flush *flush)
{
	int err = -ENODATA;

	mutex_lock(&session->lock);
	if (session->state == SESSION_RUNNING) {
		end(session, flush);
		wake_up_interruptible(&session->readers);
		err = 0;
	}
	mutex_unlock(&session->lock);
	return err;
}

int hfk_session_watch(struct hfk_session *session, pid_t pid)
{
	const struct task_struct *task;
	int err = -ENODATA;

	mutex_lock(&session->lock);
	if (session->state == SESSION_RUNNING) {
		rcu_read_lock();
		task = pid_task(find_vpid(pid), PIDTYPE_PID);
		if (task)
			hfk_admit(task, BIT(session->number));
		rcu_read_unlock();
		err = task ? 0 : -ESRCH;
	}
	mutex_unlock(&session->lock);
	return err;
}

static bool is_running_with(const struct hfk_session *session, enum hfk_source_id source)
{
	return session->state == SESSION_RUNNING && session->sources.attached & BIT(source);
}

int hfk_session_hook(struct hfk_session *session, struct hfk_hook_status *status)
{
	int err = -ENODATA;

	mutex_lock(&session->lock);
	if (is_running_with(session, HFK_SOURCE_MODULES))
		err = hfk_hook_status(status);
	mutex_unlock(&session->lock);
	return err;
}

int hfk_session_check(struct hfk_session *session)
{
	int err = -ENODATA;

	mutex_lock(&session->lock);
	if (is_running_with(session, HFK_SOURCE_PAGING))
		err = hfk_paging_check();
	mutex_unlock(&session->lock);
	return err;
}

static int run_calls_command(struct hfk_session *session, unsigned int command, void *argument)
{
	switch (command) {
	case HFK_IOC_SEEK:
		WRITE_ONCE(session->library_events, EPOLLPRI);
		fallthrough;
	case HFK_IOC_SEEK_LIBRARY: /* whose argument is the start of the other's */
		return hfk_libraries_seek(session->number, argument, &session->readers);
	case HFK_IOC_NEXT_LIBRARY:
		return hfk_libraries_next(session->number, argument);
	case HFK_IOC_RELEASE_LIBRARY:
		return hfk_libraries_release(session->number, argument);
	default:
		return hfk_libraries_probe(session->number, argument);
	}
}

int hfk_session_calls(struct hfk_session *session, unsigned int command, void *argument)
{
	int err;

	if (!has_rings(session))
		return -ENODATA;
	if (mutex_lock_killable(&session->calls_lock))
		return -EINTR;
	err = session->takes_calls ? run_calls_command(session, command, argument) : -ENODATA;
	mutex_unlock(&session->calls_lock);
	return err;
}

int hfk_session_watch_cgroup(struct hfk_session *session, int fd)
{
	int err = -ENODATA;

	mutex_lock(&session->lock);
	if (is_running_with(session, HFK_SOURCE_CGROUPS))
		err = hfk_cgroups_watch(session->number, fd);
	mutex_unlock(&session->lock);
	return err;
}

int hfk_session_source(struct hfk_session *session, struct hfk_source_status *status)
{
	unsigned int id = status->id;

	if (!has_rings(session))
		return -ENODATA;
	if (id >= HFK_SOURCE_COUNT)
		return -ENOENT;
	id = array_index_nospec(id, HFK_SOURCE_COUNT);
	status->error = -session->sources.errors[id];
	strscpy_pad(status->name, hfk_source_name(id), sizeof(status->name));
	strscpy_pad(status->failed_probe, session->sources.failed_probes[id] ?: "",
		    sizeof(status->failed_probe));
	return 0;
}

static unsigned long pages_per_ring(const struct hfk_session *session)
{
	return HFK_RING_DATA_PAGE + (session->ring_size >> PAGE_SHIFT);
}

static struct hfk_writer *writer_of(const struct hfk_session *session, unsigned long cpu)
{
	return cpu < nr_cpu_ids ? session->writers[array_index_nospec(cpu, nr_cpu_ids)] : NULL;
}

int hfk_session_layout(struct hfk_session *session, struct hfk_ring_layout *layout)
{
	const struct hfk_writer *writer;
	u64 first_page;

	if (!has_rings(session))
		return -ENODATA;
	if (layout->size)
		return -EINVAL;
	writer = writer_of(session, layout->cpu);
	if (!writer)
		return -ENXIO;
	if (writer->ring.size < session->ring_size)
		layout->size = writer->ring.size;
	first_page = layout->cpu * pages_per_ring(session);
	layout->tail_offset = (first_page + HFK_RING_TAIL_PAGE) << PAGE_SHIFT;
	layout->head_offset = (first_page + HFK_RING_HEAD_PAGE) << PAGE_SHIFT;
	layout->data_offset = (first_page + HFK_RING_DATA_PAGE) << PAGE_SHIFT;
	return 0;
}

int hfk_session_mmap(struct hfk_session *session, struct vm_area_struct *vma)
{
	struct hfk_writer *writer;

	if (!has_rings(session))
		return -ENODATA;
	writer = writer_of(session, vma->vm_pgoff / pages_per_ring(session));
	if (!writer)
		return -ENXIO;
	return hfk_ring_mmap(&writer->ring, vma, vma->vm_pgoff % pages_per_ring(session));
}

__poll_t hfk_session_poll(struct hfk_session *session, struct file *file, poll_table *table)
{
	__poll_t events = 0;
	int cpu;

	poll_wait(file, &session->readers, table);
	if (!has_rings(session))
		return 0;
	if (READ_ONCE(session->state) == SESSION_STOPPED)
		return EPOLLHUP;
	if (hfk_libraries_pending(session->number))
		events = READ_ONCE(session->library_events);
	for_each_possible_cpu(cpu)
		if (hfk_ring_above_watermark(&session->writers[cpu]->ring))
			return events | EPOLLIN | EPOLLRDNORM;
	return events;
}

struct hfk_session *hfk_session_create(void)
{
	int number = ida_alloc_max(&session_numbers, HFK_MAX_SESSIONS - 1, GFP_KERNEL);
	struct hfk_session *session;

	if (number < 0)
		return ERR_PTR(number == -ENOSPC ? -EBUSY : number);
	session = kzalloc(sizeof(*session), GFP_KERNEL_ACCOUNT);
	if (!session) {
		ida_free(&session_numbers, number);
		return ERR_PTR(-ENOMEM);
	}
	session->number = number;
	session->reader_ns = get_pid_ns(task_active_pid_ns(current));
	session->library_events = EPOLLIN | EPOLLRDNORM;
	mutex_init(&session->lock);
	mutex_init(&session->calls_lock);
	init_waitqueue_head(&session->readers);
	return session;
}

void hfk_session_destroy(struct hfk_session *session)
{
	struct hfk_flush unread;

	hfk_session_stop(session, &unread);
	free_writers(session);
	put_pid_ns(session->reader_ns);
	ida_free(&session_numbers, session->number);
	mutex_destroy(&session->calls_lock);
	mutex_destroy(&session->lock);
	kfree(session);
}
