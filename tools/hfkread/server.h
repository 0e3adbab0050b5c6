/* SPDX-License-Identifier: GPL-2.0 */
/* Serves /metrics, and the blind spots at /, over HTTP. It has no thread, and never waits. */
#ifndef HFK_SERVER_H
#define HFK_SERVER_H

#include "hfkread.h"

struct server;

/* Returns the exit status, having said why if there can be no server. */
int load_server(void);
/* Takes the socket @fd. NULL after a message. */
struct server *start_server(int fd, const struct hfk_monitor *monitor);
/* Call serve() when the descriptor is readable, or after the timeout; -1 is no timeout. */
int server_fd(const struct server *server);
int server_timeout_ms(const struct server *server);
void serve(struct server *server);
/* Call this when the metrics have changed though the monitor has read nothing. */
void forget_pages(struct server *server);
void stop_server(struct server *server);

#endif
