// SPDX-License-Identifier: GPL-2.0
/* Begins to watch a process when it opens one of a session's character devices. */
#include <linux/fs.h>

#include "core/emit.h"
#include "core/source.h"
#include "core/watch.h"
#include "sources/admit.h"
#include "sources/devices.h"

static u16 session_majors[HFK_MAX_SESSIONS][HFK_MAX_MAJORS];

void hfk_devices_set_majors(unsigned int session_number, const u16 majors[HFK_MAX_MAJORS])
{
	memcpy(session_majors[session_number], majors, sizeof(session_majors[0]));
}

static unsigned int sessions_with(unsigned int major, unsigned long candidates)
{
	unsigned int sessions = 0, number, i;

	for_each_set_bit(number, &candidates, HFK_MAX_SESSIONS)
		for (i = 0; i < HFK_MAX_MAJORS; i++)
			if (session_majors[number][i] == major)
				sessions |= BIT(number);
	return sessions;
}

static int on_open(struct kprobe *probe, struct pt_regs *regs)
{
	unsigned int major = imajor((const struct inode *)regs_get_kernel_argument(regs, 0));
	struct hfk_record record = HFK_HEADER(HFK_RECORD_OPEN, record);
	unsigned long irq_flags;
	unsigned int sessions;

	if (!major || current->flags & PF_KTHREAD)
		return 0;
	local_irq_save(irq_flags);
	sessions = sessions_with(major, hfk_listeners(HFK_SOURCE_DEVICES) & ~hfk_watchers(current));
	if (sessions) {
		hfk_admit(current, sessions);
		hfk_emit(sessions, &record);
	}
	local_irq_restore(irq_flags);
	return 0;
}

static struct hfk_probe probes[] = {
	{ .kind = HFK_PROBE_ENTRY, .name = "chrdev_open", .on_entry = on_open },
};

struct hfk_source hfk_source_devices = {
	HFK_PROBES(probes),
};
