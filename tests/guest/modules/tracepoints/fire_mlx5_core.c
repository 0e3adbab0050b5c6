// SPDX-License-Identifier: GPL-2.0
/* Fires each of mlx5_core's tracepoints that hfk takes, as it loads. No two values are alike. */
#include "diag/cmd_tracepoint.h"
#include "diag/fw_tracer_tracepoint.h"

#include "fire.h"

static struct device pci_function = { .init_name = "0000:3b:00.1" };
static struct mlx5_core_dev core = { .device = &pci_function };
static struct mlx5_fw_tracer tracer = { .dev = &core };

static int __init fire(void)
{
	int err = FIRE(mlx5_cmd, "CREATE_MKEY", 0x200, 0, "bad parameter", 3, 0x8e2f51, -EINVAL);

	err = err ?: FIRE(mlx5_fw, &tracer, 0x1a2b3c4d5e6f, false, 0xc1, "link 1 retrained");
	err = err   ?:
		      FIRE(mlx5_cmd, "MANAGE_PAGES", 0xf108, 0x8002, "limits exceeded", 0x88,
			   0xfedcba98, -ENOMEM);
	return err ?: FIRE(mlx5_fw, &tracer, 0xfedcba9876543210, true, 7, "queue 0x2f is full");
}

static void __exit leave(void)
{
}

module_init(fire);
module_exit(leave);
MODULE_DESCRIPTION("Fires mlx5_core's tracepoints, for hfk's tests");
MODULE_LICENSE("GPL");
