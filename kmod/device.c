// SPDX-License-Identifier: GPL-2.0
/* /dev/hfk: who may open it, and the copying of ioctl arguments. */
#include <linux/capability.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "core/source.h"
#include "device.h"
#include "session.h"
#include "sources/calls/libraries.h"

union argument {
	struct hfk_version version;
	struct hfk_start start;
	struct hfk_ring_layout layout;
	struct hfk_flush flush;
	struct hfk_source_status source;
	struct hfk_hook_status hook;
	struct hfk_seek seek;
	struct hfk_handed_library library;
	struct hfk_call_probe probe;
	s32 pid;
	s32 fd;
};

static int device_open(struct inode *inode, struct file *file)
{
	struct hfk_session *session;

	if (!perfmon_capable())
		return -EPERM;
	session = hfk_session_create();
	if (IS_ERR(session))
		return PTR_ERR(session);
	file->private_data = session;
	return nonseekable_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	hfk_session_destroy(file->private_data);
	return 0;
}

static int dispatch(struct hfk_session *session, unsigned int command, union argument *argument)
{
	switch (command) {
	case HFK_IOC_VERSION:
		argument->version.abi = HFK_ABI_VERSION;
		argument->version.sources = HFK_SOURCE_COUNT;
		strscpy(argument->version.release, HFK_RELEASE, sizeof(argument->version.release));
		return 0;
	case HFK_IOC_START:
		return hfk_session_start(session, &argument->start);
	case HFK_IOC_RING:
		return hfk_session_layout(session, &argument->layout);
	case HFK_IOC_WATCH:
		return hfk_session_watch(session, argument->pid);
	case HFK_IOC_WATCH_CGROUP:
		return hfk_session_watch_cgroup(session, argument->fd);
	case HFK_IOC_FLUSH:
		return hfk_session_flush(session, &argument->flush);
	case HFK_IOC_STOP:
		return hfk_session_stop(session, &argument->flush);
	case HFK_IOC_SOURCE:
		return hfk_session_source(session, &argument->source);
	case HFK_IOC_HOOK:
		return hfk_session_hook(session, &argument->hook);
	case HFK_IOC_CHECK:
		return hfk_session_check(session);
	case HFK_IOC_SEEK_LIBRARY:
	case HFK_IOC_NEXT_LIBRARY:
	case HFK_IOC_PROBE:
	case HFK_IOC_SEEK:
	case HFK_IOC_RELEASE_LIBRARY:
		return hfk_session_calls(session, command, argument);
	default:
		return -ENOTTY;
	}
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long address)
{
	void __user *user = (void __user *)address;
	size_t size = _IOC_SIZE(command);
	union argument argument;
	int err;

	if (_IOC_TYPE(command) != HFK_IOC_MAGIC || size > sizeof(argument))
		return -ENOTTY;
	memset(&argument, 0, sizeof(argument));
	if (_IOC_DIR(command) & _IOC_WRITE && copy_from_user(&argument, user, size))
		return -EFAULT;
	err = dispatch(file->private_data, command, &argument);
	if (!err && _IOC_DIR(command) & _IOC_READ && copy_to_user(user, &argument, size))
		err = -EFAULT;
	if (command == HFK_IOC_NEXT_LIBRARY)
		hfk_libraries_hand_over(&argument.library, !err);
	return err;
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	return hfk_session_mmap(file->private_data, vma);
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	return hfk_session_poll(file->private_data, file, table);
}

static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = device_mmap,
	.poll = device_poll,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "hfk",
	.fops = &device_operations,
	/* The capability is the gate, so that CAP_PERFMON is enough without root. */
	.mode = 0666,
};

int hfk_device_register(void)
{
	return misc_register(&device);
}

void hfk_device_unregister(void)
{
	misc_deregister(&device);
}
