/* SPDX-License-Identifier: GPL-2.0 */
/* The misc device /dev/hfk. */
#ifndef HFK_DEVICE_H
#define HFK_DEVICE_H

int hfk_device_register(void);
void hfk_device_unregister(void);

#endif
