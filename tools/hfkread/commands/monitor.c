// SPDX-License-Identifier: GPL-2.0
/* hfkread monitor serves metrics, and saves captures of long stalls. */
#include <unistd.h>

#include "../listen_socket.h"
#include "../privileges.h"
#include "../server.h"
#include "../watching.h"

#ifdef HFK_HAVE_MICROHTTPD
/* hfkmod checks the right to record only when its device is opened. */
static uint64_t needed_capabilities(const struct watching *watching)
{
	const struct hfk_recorder *recorder = hfk_monitor_recorder(watching->monitor);
	const struct options *options = watching->options;

	if (!recorder)
		return 0;
	/* To read the mappings of any process, and to clean up in tracefs. */
	if (hfk_recorder_backend(recorder) == HFK_BACKEND_TRACEFS)
		return CAPABILITY(CAP_SYS_PTRACE) | CAPABILITY(CAP_DAC_OVERRIDE);
	/* To place probes in the libraries that programs load later. */
	return (!options->no_calls && options->call_way != CALLS_PRELOAD) || options->call_count ?
		       CAPABILITY(CAP_SYS_ADMIN) :
		       0;
}

static void pass_on(void *context, const char *message)
{
	(void)context;
	notify("%s", message);
}

static int keep_captures(const struct watching *watching)
{
	struct hfk_flight_options flight = watching->options->live.flight;

	flight.notify = pass_on;
	return flight.folder && hfk_monitor_keep_captures(watching->monitor, &flight) ?
		       fail_in_library() :
		       STATUS_OK;
}

static void save(struct watching *watching, struct server *server)
{
	watching->wants_save = false;
	if (!watching->options->live.flight.folder)
		notify("SIGUSR1 saves nothing, since there is no folder; start with --dir");
	else if (hfk_monitor_save(watching->monitor))
		fail_in_library();
	forget_pages(server);
}

static int follow(struct watching *watching, struct server *server)
{
	while (!watching->must_stop) {
		int timeout_ms = server_timeout_ms(server);
		bool had_ended = watching->has_ended;

		if (keep_watching(watching, server_fd(server), timeout_ms))
			return fail_in_library();
		if (watching->wants_save)
			save(watching, server);
		if (watching->has_ended && !had_ended) {
			forget_pages(server);
			notify("the capture has ended; its totals are served until Ctrl-C");
		}
		if (watching->is_ready || timeout_ms >= 0)
			serve(server);
	}
	return hfk_monitor_finish(watching->monitor) ? fail_in_library() : STATUS_OK;
}

static int watch(const struct options *options, int fd, const char *name)
{
	struct server *server = NULL;
	struct listen_socket listen_socket;
	struct watching watching;
	struct user user;
	int status = find_user(&user, options->user);

	status = status ?:
			  open_listen_socket(&listen_socket, options->live.listen ?: DEFAULT_LISTEN);
	if (status)
		return status;
	status = start_watching(&watching, options, 0, fd, name);
	status = status ?: drop_privileges(&user, needed_capabilities(&watching));
	status = status ?: keep_captures(&watching);
	status = status ?: load_server();
	if (status)
		close(listen_socket.fd);
	else
		server = start_server(listen_socket.fd, watching.monitor);
	if (server) {
		notify("serving %s%s", listen_socket.url,
		       listen_socket.is_loopback ? "" : ", to anyone who can reach it");
		status = follow(&watching, server);
	}
	stop_server(server);
	stop_watching(&watching);
	return server ? status : STATUS_FAILURE;
}

static int monitor(const struct options *options)
{
	if (options->live.shapes_captures && !options->live.flight.folder)
		return fail_usage("monitor", "--dir is missing, in which to save captures");
	return options->file ? reread_capture(options, watch) : watch(options, -1, NULL);
}
#else
static int monitor(const struct options *options)
{
	(void)options;
	return fail(
		"this hfkread was built without libmicrohttpd; install its headers, and build again");
}
#endif

const struct subcommand monitor_command = {
	.name = "monitor",
	.synopsis = " [OPTION...] [FILE]",
	.summary = "serve metrics for Prometheus, and save captures of long stalls",
	.details = "Watches every process that does GPU work, or replays the capture FILE, and\n"
		   "serves http://" DEFAULT_LISTEN "/metrics. With --dir, SIGUSR1 or a stall over\n"
		   "--trigger saves the seconds around it. TIME has a unit: 500us, 5ms, 1s, 10min.",
	.takes = TAKES_LIVE | TAKES_MONITOR | TAKES_MIN_STALL,
	.run = monitor,
};
