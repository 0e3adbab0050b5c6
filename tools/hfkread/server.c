// SPDX-License-Identifier: GPL-2.0
#include "server.h"

#ifdef HFK_HAVE_MICROHTTPD
#include <dlfcn.h>
#include <linux/tcp.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "clock.h"

/* Further clients wait in the socket's backlog. */
#define MAX_CLIENTS 256
#define CLIENT_MEMORY (16 << 10)
/* The limit on a connection's whole life, which is one request. */
#define DEADLINE_MS 10000
#define COMPLAINT_SPACING_MS 60000

/* libmicrohttpd has twice renamed its constant for this status. */
#define CONTENT_TOO_LARGE 413
#define PLAIN_TEXT "text/plain; charset=utf-8"
#define SIGNPOST "hfk's metrics are at /metrics.\n"
#define TOO_SLOW "HTTP/1.1 408 Request Timeout\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"

/* Loaded only here, since it brings a dozen libraries for TLS that would slow every start. */
#define LIBRARY "libmicrohttpd.so.12"
#define FIND(library, name) (mhd.name = dlsym(library, "MHD_" #name))

static struct {
	typeof(&MHD_start_daemon) start_daemon;
	typeof(&MHD_stop_daemon) stop_daemon;
	typeof(&MHD_run) run;
	typeof(&MHD_get_timeout) get_timeout;
	typeof(&MHD_get_daemon_info) get_daemon_info;
	typeof(&MHD_get_connection_info) get_connection_info;
	typeof(&MHD_lookup_connection_value) lookup_connection_value;
	typeof(&MHD_create_response_from_buffer) create_response_from_buffer;
	typeof(&MHD_add_response_header) add_response_header;
	typeof(&MHD_queue_response) queue_response;
	typeof(&MHD_destroy_response) destroy_response;
} mhd;

enum page_kind {
	OVERVIEW,
	OPENMETRICS,
	PROMETHEUS,
	PAGE_KINDS
};

static const char *const page_types[] = {
	[OVERVIEW] = PLAIN_TEXT,
	[OPENMETRICS] = "application/openmetrics-text; version=1.0.0; charset=utf-8",
	[PROMETHEUS] = "text/plain; version=0.0.4; charset=utf-8",
};

/* A page as it was rendered once, which all clients that ask at that time share. */
struct page {
	struct MHD_Response *response;
	uint64_t elapsed_ns;
};

struct client {
	int fd;
	uint64_t deadline_ms; /* 0 once it has been cut off */
	bool is_answered;

	TAILQ_ENTRY(client) link;
};

struct server {
	const struct hfk_monitor *monitor;
	struct MHD_Daemon *daemon;
	struct page pages[PAGE_KINDS];

	TAILQ_HEAD(, client) clients; /* the oldest first */
	uint64_t next_complaint_ms;
};

int load_server(void)
{
	void *library = dlopen(LIBRARY, RTLD_NOW);

	if (library && FIND(library, start_daemon) && FIND(library, stop_daemon) &&
	    FIND(library, run) && FIND(library, get_timeout) && FIND(library, get_daemon_info) &&
	    FIND(library, get_connection_info) && FIND(library, lookup_connection_value) &&
	    FIND(library, create_response_from_buffer) && FIND(library, add_response_header) &&
	    FIND(library, queue_response) && FIND(library, destroy_response))
		return STATUS_OK;
	return fail("monitor needs libmicrohttpd: %s; install it", dlerror());
}

static struct MHD_Response *new_response(const char *text, size_t size, const char *type)
{
	struct MHD_Response *response =
		mhd.create_response_from_buffer(size, (void *)text, MHD_RESPMEM_MUST_COPY);

	if (response) {
		mhd.add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
		mhd.add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
	}
	return response;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned int status,
			      const char *text)
{
	struct MHD_Response *response = new_response(text, strlen(text), PLAIN_TEXT);
	enum MHD_Result result;

	if (!response)
		return MHD_NO;
	if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
		mhd.add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	result = mhd.queue_response(connection, status, response);
	mhd.destroy_response(response);
	return result;
}

static void drop_page(struct page *page)
{
	if (page->response)
		mhd.destroy_response(page->response);
	page->response = NULL;
}

void forget_pages(struct server *server)
{
	size_t i;

	for (i = 0; i < PAGE_KINDS; i++)
		drop_page(&server->pages[i]);
}

static int write_page(const struct hfk_monitor *monitor, enum page_kind kind, FILE *out)
{
	if (kind == OPENMETRICS)
		return hfk_monitor_print(monitor, HFK_VIEW_OPENMETRICS, out);
	if (kind == PROMETHEUS)
		return hfk_monitor_print(monitor, HFK_VIEW_PROMETHEUS, out);
	return hfk_monitor_print(monitor, HFK_VIEW_SUMMARY, out) ||
	       hfk_monitor_print(monitor, HFK_VIEW_BLIND_SPOTS, out) || fputs(SIGNPOST, out) < 0;
}

/* Written at most once for each read of the monitor, however many ask. */
static struct MHD_Response *current_page(struct server *server, enum page_kind kind)
{
	uint64_t elapsed_ns = hfk_monitor_elapsed_ns(server->monitor);
	struct page *page = &server->pages[kind];
	char *text = NULL;
	size_t size;
	FILE *out;

	if (page->response && page->elapsed_ns == elapsed_ns)
		return page->response;
	drop_page(page);
	page->elapsed_ns = elapsed_ns;
	out = open_memstream(&text, &size);
	if (out && !(write_page(server->monitor, kind, out) | fclose(out)))
		page->response = new_response(text, size, page_types[kind]);
	free(text);
	return page->response;
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
	return mhd.lookup_connection_value(connection, MHD_HEADER_KIND, name) ?: "";
}

static enum page_kind format_for(struct MHD_Connection *connection)
{
	const char *accepted = header(connection, MHD_HTTP_HEADER_ACCEPT);

	return strstr(accepted, "application/openmetrics-text") ? OPENMETRICS : PROMETHEUS;
}

/* Answers at libmicrohttpd's first call, so that a request's body is never read. */
static enum MHD_Result answer(void *server, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version, const char *body,
			      size_t *body_size, void **state)
{
	struct client *client =
		mhd.get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
			->socket_context;
	const char *length = header(connection, MHD_HTTP_HEADER_CONTENT_LENGTH);
	struct MHD_Response *response;

	(void)version;
	(void)body;
	(void)body_size;
	(void)state;
	if (!client)
		return MHD_NO;
	client->is_answered = true;
	if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
		return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Use GET.\n");
	if (length[strspn(length, "0")] || *header(connection, MHD_HTTP_HEADER_TRANSFER_ENCODING))
		return refuse(connection, CONTENT_TOO_LARGE, "Send no body.\n");
	if (!strcmp(path, "/"))
		response = current_page(server, OVERVIEW);
	else if (!strcmp(path, "/metrics"))
		response = current_page(server, format_for(connection));
	else
		return refuse(connection, MHD_HTTP_NOT_FOUND, SIGNPOST);
	return response ? mhd.queue_response(connection, MHD_HTTP_OK, response) :
			  refuse(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "Out of memory.\n");
}

/*
 * libmicrohttpd sends no status for what is not even a request line, so this message is the only
 * sign.
 */
static void complain_if_malformed(struct server *server, const struct client *client)
{
	struct tcp_info info = { 0 };
	socklen_t size = sizeof(info);

	/* The closing of the connection counts as one byte. */
	if (client->is_answered || now_ms() < server->next_complaint_ms ||
	    getsockopt(client->fd, IPPROTO_TCP, TCP_INFO, &info, &size) ||
	    info.tcpi_bytes_received <= 1)
		return;
	server->next_complaint_ms = now_ms() + COMPLAINT_SPACING_MS;
	notify("refused a malformed or oversized request; send GET /metrics in plain HTTP");
}

static void on_connection(void *owner, struct MHD_Connection *connection, void **context,
			  enum MHD_ConnectionNotificationCode code)
{
	struct client *client = *context;
	struct server *server = owner;
	int fd;

	if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
		if (client && client->deadline_ms) {
			complain_if_malformed(server, client);
			TAILQ_REMOVE(&server->clients, client, link);
		}
		free(client);
		return;
	}
	fd = mhd.get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
	client = malloc(sizeof(*client));
	*context = client;
	if (!client) {
		shutdown(fd, SHUT_RDWR);
		return;
	}
	*client = (struct client){ .fd = fd, .deadline_ms = now_ms() + DEADLINE_MS };
	TAILQ_INSERT_TAIL(&server->clients, client, link);
}

struct server *start_server(int fd, const struct hfk_monitor *monitor)
{
	struct server *server = calloc(1, sizeof(*server));

	if (server) {
		server->monitor = monitor;
		TAILQ_INIT(&server->clients);
		server->daemon = mhd.start_daemon(
			MHD_USE_EPOLL, 0, NULL, NULL, answer, server, MHD_OPTION_LISTEN_SOCKET, fd,
			MHD_OPTION_CONNECTION_LIMIT, MAX_CLIENTS,
			MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CLIENT_MEMORY,
			MHD_OPTION_NOTIFY_CONNECTION, on_connection, server, MHD_OPTION_END);
	}
	if (server && server->daemon)
		return server;
	free(server);
	fail("libmicrohttpd cannot start; check ulimit -n, and that it was built with epoll");
	return NULL;
}

int server_fd(const struct server *server)
{
	return mhd.get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

/* libmicrohttpd has no timeouts of its own here, so it asks for a call only at once. */
int server_timeout_ms(const struct server *server)
{
	const struct client *oldest = TAILQ_FIRST(&server->clients);
	MHD_UNSIGNED_LONG_LONG wanted;
	uint64_t now = now_ms();

	if (mhd.get_timeout(server->daemon, &wanted) == MHD_YES)
		return 0;
	if (!oldest)
		return -1;
	return oldest->deadline_ms > now ? (int)(oldest->deadline_ms - now) : 0;
}

/* libmicrohttpd's timeout starts anew with each byte, so a client could trickle for hours. */
static void cut_off_slow_clients(struct server *server)
{
	uint64_t now = now_ms();
	struct client *client;

	while ((client = TAILQ_FIRST(&server->clients)) && client->deadline_ms <= now) {
		if (!client->is_answered)
			send(client->fd, TOO_SLOW, strlen(TOO_SLOW), MSG_NOSIGNAL | MSG_DONTWAIT);
		shutdown(client->fd, SHUT_RDWR);
		client->deadline_ms = 0;
		TAILQ_REMOVE(&server->clients, client, link);
	}
}

void serve(struct server *server)
{
	mhd.run(server->daemon);
	cut_off_slow_clients(server);
}

void stop_server(struct server *server)
{
	if (!server)
		return;
	mhd.stop_daemon(server->daemon);
	forget_pages(server);
	free(server);
}
#endif
