/* SPDX-License-Identifier: LGPL-2.1 */
/* Charges a job with the device's faults and pauses that it waited for. */
#ifndef HFK_BLAME_DEVICE_H
#define HFK_BLAME_DEVICE_H

#include "blame/path.h"

int hfk_charge_device_paging(const struct hfk_job *job, struct hfk_path *path);
/*
 * For a job that will never finish: takes the device's paging that awaits it, and returns its
 * time.
 */
u64 hfk_take_unfinished_paging(const struct hfk_job *job);

#endif
