/* SPDX-License-Identifier: GPL-2.0 */
/* The socket that --listen names. */
#ifndef HFK_LISTEN_SOCKET_H
#define HFK_LISTEN_SOCKET_H

#include <netdb.h>
#include <stdbool.h>

#define DEFAULT_LISTEN "127.0.0.1:9471"

struct listen_socket {
	int fd;
	char url[NI_MAXHOST + NI_MAXSERV + 32];
	bool is_loopback;
};

/* Returns the exit status. No name is looked up, but for localhost. */
int open_listen_socket(struct listen_socket *listen_socket, const char *address);

#endif
