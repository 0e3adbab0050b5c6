// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hfkread.h"
#include "listen_socket.h"

static struct addrinfo *parse_address(const char *text)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
					.ai_socktype = SOCK_STREAM };
	const char *colon = strrchr(text, ':');
	struct addrinfo *found;
	char host[NI_MAXHOST];
	bool has_brackets;

	if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")] ||
	    strtoul(colon + 1, NULL, 10) > UINT16_MAX)
		return NULL;
	has_brackets = *text == '[' && colon[-1] == ']';
	snprintf(host, sizeof(host), "%.*s", (int)(colon - text) - 2 * has_brackets,
		 text + has_brackets);
	/* "0" would pass for every address, and "::1:80" has no port that one can be sure of. */
	if (has_brackets != !!strchr(host, ':') || !host[strspn(host, "0123456789")])
		return NULL;
	return getaddrinfo(strcmp(host, "localhost") ? host : "127.0.0.1", colon + 1, &hints,
			   &found) ?
		       NULL :
		       found;
}

/* With the port that the kernel chose, if it was asked to. */
static int describe(struct listen_socket *listen_socket)
{
	struct sockaddr_storage address = { 0 };
	socklen_t size = sizeof(address);
	char host[NI_MAXHOST], port[NI_MAXSERV];
	bool is_v6;

	if (getsockname(listen_socket->fd, (void *)&address, &size) ||
	    getnameinfo((void *)&address, size, host, sizeof(host), port, sizeof(port),
			NI_NUMERICHOST | NI_NUMERICSERV))
		return -1;
	is_v6 = address.ss_family == AF_INET6;
	snprintf(listen_socket->url, sizeof(listen_socket->url), "http://%s%s%s:%s/metrics",
		 is_v6 ? "[" : "", host, is_v6 ? "]" : "", port);
	listen_socket->is_loopback = !strncmp(host, "127.", 4) || !strcmp(host, "::1");
	return 0;
}

int open_listen_socket(struct listen_socket *listen_socket, const char *address)
{
	struct addrinfo *found = parse_address(address);
	const int on = 1;
	int error = 0;

	if (!found)
		return fail_usage(
			"monitor",
			"--listen takes ADDRESS:PORT, such as 0.0.0.0:9471 or [::1]:9471, not '%s'",
			address);
	listen_socket->fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (listen_socket->fd < 0 ||
	    setsockopt(listen_socket->fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) ||
	    bind(listen_socket->fd, found->ai_addr, found->ai_addrlen) ||
	    listen(listen_socket->fd, SOMAXCONN) || describe(listen_socket))
		error = errno;
	freeaddrinfo(found);
	if (!error)
		return STATUS_OK;
	if (listen_socket->fd >= 0)
		close(listen_socket->fd);
	return fail("cannot listen on %s: %s; %s", address, strerror(error),
		    error == EADDRINUSE ?
			    "end what has that port, or choose another with --listen" :
			    "give --listen an address of this machine, and a port above 1023");
}
