/* SPDX-License-Identifier: GPL-2.0 */
/* The server's side of vfio-user, by which QEMU takes a PCI device from another process. */
#ifndef VEGA_VFIO_USER_H
#define VEGA_VFIO_USER_H

#include <stdbool.h>

/* Makes a socket at @path, and waits for QEMU. */
int vfio_user_accept(const char *path);
/* Answers one message. False once QEMU has gone. */
bool vfio_user_serve(int connection);

#endif
