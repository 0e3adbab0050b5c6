// SPDX-License-Identifier: GPL-2.0
/* A driver that stays in its init until it is told how that ends. */
#include <linux/completion.h>
#include <linux/module.h>
#include <linux/string.h>

#define CREATE_TRACE_POINTS
#include "hesitant_event.h"

static DECLARE_COMPLETION(decided);
static int result;

static void fire(void *pointer)
{
	trace_drm_sched_job_add_dep(pointer);
}

static int take_order(const char *order, const struct kernel_param *parameter)
{
	if (sysfs_streq(order, "fire")) {
		fire(&result);
	} else if (sysfs_streq(order, "fire-in-nmi")) {
		interrupter_call_in_nmi(fire, &result);
	} else {
		result = sysfs_streq(order, "succeed") ? 0 : -ENODEV;
		complete(&decided);
	}
	return 0;
}

static const struct kernel_param_ops order_ops = { .set = take_order };
module_param_cb(order, &order_ops, NULL, 0200);
MODULE_PARM_DESC(order, "succeed, fail, fire or fire-in-nmi");

static int __init hesitant_init(void)
{
	return wait_for_completion_killable(&decided) ?: result;
}

static void __exit hesitant_exit(void)
{
}

module_init(hesitant_init);
module_exit(hesitant_exit);

MODULE_DESCRIPTION("A driver whose init may fail, for hfk's tests");
MODULE_LICENSE("GPL");
