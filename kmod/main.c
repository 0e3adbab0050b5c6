// SPDX-License-Identifier: GPL-2.0
/* Loading attaches no probe. Probes wait for a session, or for a trace event to be enabled. */
#include <linux/module.h>

#include "device.h"
#include "tracepoints/enable.h"

static int __init hfk_init(void)
{
	hfk_events_init();
	return hfk_device_register();
}

static void __exit hfk_exit(void)
{
	hfk_device_unregister();
	hfk_events_exit();
}

module_init(hfk_init);
module_exit(hfk_exit);

MODULE_DESCRIPTION("Fence, scheduler and paging events, to find the paging that delays GPU work");
MODULE_LICENSE("GPL");
MODULE_VERSION(HFK_RELEASE);
