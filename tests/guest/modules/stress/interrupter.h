/* SPDX-License-Identifier: GPL-2.0 */
/* The ioctls of /dev/interrupter. Keep each open file to one CPU while its timers run. */
#ifndef HFK_INTERRUPTER_H
#define HFK_INTERRUPTER_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* What hesitant.ko leaves in those bytes of its event that hold no value. */
#define HESITANT_STALE_BYTE 0xa5

enum interrupter_level {
	INTERRUPTER_TASK,
	INTERRUPTER_SOFTIRQ,
	INTERRUPTER_IRQ,
	INTERRUPTER_NMI, /* on x86 only, as is stepping */
	INTERRUPTER_LEVELS,
};

/* Each level signals a fence of its own, whose context is @context plus the level. */
struct interrupter_counts {
	__u64 context;
	__u64 fired[INTERRUPTER_LEVELS]; /* and so the last seqno */
	__u64 in_hfkmod[INTERRUPTER_LEVELS]; /* steps at which it broke into hfkmod's own code */
};

#define INTERRUPTER_COUNTS _IOR('i', 0x70, struct interrupter_counts)
/* The argument says how often. */
#define INTERRUPTER_FIRE _IO('i', 0x71)
/* The argument is their period in ns, or 0 to stop them. They fire at the other three levels. */
#define INTERRUPTER_TIMERS _IO('i', 0x72)
/*
 * Fires once, an instruction at a time. Some instructions that have not had one get an NMI, and
 * an interrupt too where those are on. Returns how many did: at 0, all have had their turn.
 */
#define INTERRUPTER_STEP _IO('i', 0x73)
/* No instruction has had its turn. */
#define INTERRUPTER_FORGET _IO('i', 0x74)

#ifdef __KERNEL__
void interrupter_call_in_nmi(void (*function)(void *argument), void *argument);
#endif

#endif
