/* SPDX-License-Identifier: GPL-2.0 */
/* Jobs on two drivers: the stock vgem, whose fences a program signals, and the test driver. */
#ifndef HFK_GPU_H
#define HFK_GPU_H

#include "../../modules/driver/timergpu.h"
#include "common.h"

void open_gpus(void);
/* On vgem. */
void open_vgem(void);
uint32_t begin_job(void);
void end_job(uint32_t fence);
void run_job(void);

/* On the test driver. @buffer may be NULL. This returns once the job is done. */
void run_timer_job(const struct buffer *buffer, enum timergpu_access access, unsigned int ms);
/* Returns a syncobj. @point is on its timeline, or 0 for a binary one. */
uint32_t queue_timer_job(uint64_t point, unsigned int ms);
uint32_t create_syncobj(void);
void destroy_syncobj(uint32_t handle);
void await_syncobj(uint32_t handle, uint64_t point);
int timer_ioctl(unsigned long request, void *argument);

#endif
