// SPDX-License-Identifier: GPL-2.0
/* The stand-in for KFD: evictions and restores of a process's queues. */
#include <linux/delay.h>

#include "amdgpu.h"

#define RESTORE_DELAY_MS 40
#define COPY_MS 20
#define POLL_MS 20

enum trigger {
	USERPTR = 1,
	TTM = 2,
	SUSPEND = 3
};

static LIST_HEAD(clients);
static DEFINE_MUTEX(clients_lock);

static struct client *client_of(const struct mm_struct *mm)
{
	struct client *client, *found = NULL;

	mutex_lock(&clients_lock);
	list_for_each_entry(client, &clients, link)
		if (client->mm == mm)
			found = client;
	mutex_unlock(&clients_lock);
	return found;
}

/* As in Linux 5.10, in later kernels, and in amdgpu-dkms. */
#if EVICT_ARGUMENTS == 1
#define EVICT(process, force, trigger) kfd_process_evict_queues(process)
#elif EVICT_ARGUMENTS == 2
#define EVICT(process, force, trigger) kfd_process_evict_queues(process, trigger)
#else
#define EVICT kfd_process_evict_queues
#endif

static PROBED int EVICT(struct client *process, bool force, u32 trigger)
{
	process->stopped_since = ktime_get_ns();
	return 0;
}

static PROBED int kfd_process_restore_queues(struct client *process)
{
	process->truth.stopped_ns += ktime_get_ns() - process->stopped_since;
	process->stopped_since = 0;
	return 0;
}

static PROBED int kgd2kfd_quiesce_mm(struct mm_struct *mm, u32 trigger)
{
	return EVICT(client_of(mm), true, trigger);
}

static PROBED int kgd2kfd_resume_mm(struct mm_struct *mm)
{
	return kfd_process_restore_queues(client_of(mm));
}

static PROBED int amdgpu_amdkfd_evict_userptr(struct client *client)
{
	kgd2kfd_quiesce_mm(client->mm, USERPTR);
	schedule_delayed_work(&client->userptr_work, msecs_to_jiffies(RESTORE_DELAY_MS));
	return 0;
}

static bool invalidate(struct mmu_interval_notifier *notifier,
		       const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct client *client = container_of(notifier, struct client, notifier);

	if (!mmu_notifier_range_blockable(range))
		return false;
	mmu_interval_set_seq(notifier, sequence);
	if (!client->stopped_since && atomic_read(&client->mm->mm_users))
		amdgpu_amdkfd_evict_userptr(client);
	return true;
}

const struct mmu_interval_notifier_ops compute_notifier = { .invalidate = invalidate };

static void restore_userptr(struct work_struct *work)
{
	struct client *client = container_of(work, struct client, userptr_work.work);

	fault_in(client);
	kgd2kfd_resume_mm(client->mm);
}

static PROBED int kgd2kfd_schedule_evict_and_restore_process(struct mm_struct *mm,
							     struct dma_fence *fence)
{
	schedule_work(&client_of(mm)->evict_work);
	return 0;
}

static PROBED void evict_process_worker(struct work_struct *work)
{
	struct client *client = container_of(work, struct client, evict_work);

	EVICT(client, false, TTM);
	schedule_delayed_work(&client->restore_work, msecs_to_jiffies(RESTORE_DELAY_MS));
}

static PROBED void restore_process_worker(struct work_struct *work)
{
	struct client *client = container_of(work, struct client, restore_work.work);
	struct buffer buffer = { client, client->evicted_bytes, COPY_MS };

	amdgpu_bo_move(&buffer, false, NULL, NULL, NULL);
	dma_fence_wait(buffer.moved, false);
	dma_fence_put(buffer.moved);
	kfd_process_restore_queues(client);
}

static PROBED void kfd_bind_process_to_device(void *device, struct client *process)
{
}

static PROBED void kfd_create_process_device_data(void *device, struct client *process)
{
}

long compute_ioctl(struct client *client, unsigned int command, unsigned long argument)
{
	kfd_bind_process_to_device(NULL, client);
	switch (command) {
	case STAND_IN_EVICT:
		client->evicted_bytes = argument;
		return kgd2kfd_schedule_evict_and_restore_process(client->mm, NULL);
	case STAND_IN_SUSPEND:
		EVICT(client, true, SUSPEND);
		msleep(RESTORE_DELAY_MS);
		return kfd_process_restore_queues(client);
	default:
		return -ENOTTY;
	}
}

void open_compute(struct client *client)
{
	INIT_WORK(&client->evict_work, evict_process_worker);
	INIT_DELAYED_WORK(&client->restore_work, restore_process_worker);
	INIT_DELAYED_WORK(&client->userptr_work, restore_userptr);
	kfd_create_process_device_data(NULL, client);
	mutex_lock(&clients_lock);
	list_add(&client->link, &clients);
	mutex_unlock(&clients_lock);
}

/* Flushing delayed work would cut its delay short. */
void finish_compute(struct client *client)
{
	flush_work(&client->evict_work);
	while (READ_ONCE(client->stopped_since))
		msleep(POLL_MS);
	flush_delayed_work(&client->restore_work);
	flush_delayed_work(&client->userptr_work);
}

void close_compute(struct client *client)
{
	finish_compute(client);
	mutex_lock(&clients_lock);
	list_del(&client->link);
	mutex_unlock(&clients_lock);
}
