/* SPDX-License-Identifier: GPL-2.0 */
/* One copy queue of KFD, by its ioctls. Addresses are the same for the CPU and for the GPU. */
#ifndef HFK_AMDGPU_KFD_H
#define HFK_AMDGPU_KFD_H

#include <linux/kfd_ioctl.h>

#include "case.h"

/* With @retries, the GPU waits at a fault. Otherwise its queues stop whenever a page goes. */
void kfd_open(bool retries);
/* @kind is KFD_IOC_ALLOC_MEM_FLAGS_GTT or _VRAM. */
struct buffer kfd_allocate(uint32_t kind, size_t size);
void kfd_register(const struct buffer *buffer);
/* Makes it shared virtual memory, which a fault of the GPU moves to VRAM or leaves in place. */
void kfd_share(const struct buffer *buffer, bool moves);
void kfd_submit(const struct buffer *to, const struct buffer *from, size_t size,
		unsigned int rounds);
/* Sleeps until the interrupt that follows the last copy. */
void kfd_wait(void);
/* As begin_role and end_role, but the truth has KFD's events and its count of evicted time. */
void kfd_begin_role(struct truth *truth);
void kfd_end_role(struct truth *truth, const char *role, const struct buffer *buffer);

#endif
