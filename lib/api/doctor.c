// SPDX-License-Identifier: LGPL-2.1
/* Reports what can be recorded on this machine, by starting a small session. */
#include <glob.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "hfk/hfk.h"
#include "shared/sources.h"

#include "api/doctor_memory.h"
#include "elf/loader.h"
#include "record/backend.h"
#include "record/module/hooks.h"
#include "record/host.h"
#include "output/print.h"

/* clang-format off */
#define PURPOSE(id, symbol, name, by_default, purpose) \
	[HFK_SOURCE_##id] = (purpose),
/* clang-format on */

static const char *const purposes[] = { HFK_FOR_EACH_SOURCE(PURPOSE) };

static int print_settings(FILE *out)
{
	struct hfk_capture host = { 0 };
	int result = hfk_host_describe(&host);
	size_t i;

	fputs("Machine\n", out);
	for (i = 0; i < host.fact_count; i++)
		fprintf(out, "  %-29s %s\n", host.facts[i].key,
			hfk_printable(host.facts[i].value).s);
	hfk_print_memory_state(out, &host);
	hfk_capture_release(&host);
	return result;
}

static const char *name_linked(const char *card, const char *link, char target[PATH_MAX])
{
	char path[PATH_MAX];
	ssize_t length;

	snprintf(path, sizeof(path), "%s/%s", card, link);
	length = readlink(path, target, PATH_MAX - 1);
	target[length < 0 ? 0 : length] = '\0';
	return basename(target);
}

static void print_gpu(FILE *out, const char *card)
{
	char target[PATH_MAX];
	const char *driver = name_linked(card, "device/driver", target);

	/* A virtual device has no driver or a generic one, but bears its real driver's name. */
	if (!*driver || !strcmp(driver, "faux_driver"))
		driver = name_linked(card, "device", target);
	fprintf(out, "  %-11s %s\n", basename(card), hfk_printable(driver).s);
}

static void print_gpus(FILE *out)
{
	glob_t nodes = { 0 };
	size_t i;

	fputs("GPUs\n", out);
	glob("/sys/class/drm/renderD*", 0, NULL, &nodes);
	for (i = 0; i < nodes.gl_pathc; i++)
		print_gpu(out, nodes.gl_pathv[i]);
	if (!nodes.gl_pathc)
		fputs("  no DRM render node, so there may be no fences to record\n", out);
	globfree(&nodes);
	if (!access("/sys/module/nvidia", F_OK))
		fputs("  nvidia      CUDA makes no fences, so only its calls are seen\n", out);
	if (!access("/sys/class/kfd", F_OK))
		fputs("  kfd         ROCm and HIP make no fences, so only their calls are seen\n",
		      out);
}

static int print_sources(FILE *out, const struct hfk_session *session)
{
	struct hfk_source_status status;
	char reason[160];
	u32 id;

	for (id = 0; id < session->version.sources; id++) {
		if (hfk_session_source(session, id, &status))
			return -1;
		hfk_describe_absence(&status, reason, sizeof(reason));
		if (status.error)
			hfk_print_styled(out, HFK_STYLE_WARNING, 2, 25, "%-12s ABSENT    %s",
					 status.name, reason);
		else
			hfk_print_wrapped(out, 2, 25, "%-12s attaches  %s", status.name,
					  id < ARRAY_SIZE(purposes) ? purposes[id] : "");
	}
	return 0;
}

static void print_hook(FILE *out, const struct hfk_hooks *hooks, const struct hfk_hook_status *hook)
{
	const char *note = "";

	if (hook->error && !hfk_hook_is_missed(hooks, hook))
		note = hook->flags & HFK_HOOK_OPTIONAL ? " (optional)" : " (another serves)";
	fprintf(out, "  %-8s  %s%s\n", hook->error ? "absent" : "attaches", hook->name, note);
	if (hfk_hook_is_missed(hooks, hook))
		hfk_print_styled(out, HFK_STYLE_WARNING, 12, 14, "CANNOT SEE %s", hook->purpose);
}

static int print_hooks(FILE *out, const struct hfk_session *session)
{
	const char *module = "";
	struct hfk_hooks hooks;
	int result = hfk_hooks_read(&hooks, session);
	size_t i;

	for (i = 0; i < hooks.count; i++) {
		if (strcmp(module, hooks.items[i].module) != 0)
			fprintf(out, "Driver %s\n", hooks.items[i].module);
		module = hooks.items[i].module;
		print_hook(out, &hooks, &hooks.items[i]);
	}
	hfk_hooks_release(&hooks);
	return result;
}

static void print_fallback(FILE *out)
{
	fputs("Without hfkmod\n", out);
	if (hfk_tracefs_backend_check())
		hfk_print_styled(out, HFK_STYLE_WARNING, 2, 14, "tracefs     CANNOT RECORD: %s",
				 hfk_last_error());
	else
		fputs("  tracefs     would record fences and paging, but no calls or stacks\n",
		      out);
}

static int stop_at_copy(void *owner, const char *path)
{
	(void)owner;
	return !access(path, X_OK);
}

static void warn_of_checkpoints(FILE *out)
{
	if (hfk_each_candidate("criu", stop_at_copy, NULL) > 0 || !access("/usr/sbin/criu", X_OK) ||
	    hfk_each_candidate("cuda-checkpoint", stop_at_copy, NULL) > 0)
		hfk_print_styled(
			out, HFK_STYLE_WARNING, 0, 2,
			"WARNING: CRIU or cuda-checkpoint is installed. A process that has had breakpoints may fail to be checkpointed or restored. Record with --calls preload.");
}

static int try_module(FILE *out, struct hfk_session *session)
{
	const u32 needed = 1U << HFK_SOURCE_PAGING | 1U << HFK_SOURCE_FENCES;
	struct hfk_start start = { .sources = HFK_ALL_SOURCES };

	hfk_host_device_majors(start.majors);
	if (hfk_session_open(session) || hfk_session_start(session, &start, HFK_MIN_RING_SIZE))
		return -1;
	fprintf(out, "Sources of hfkmod %s\n", session->version.release);
	if (print_sources(out, session) || print_hooks(out, session))
		return -1;
	if (!hfk_session_fires(session))
		return hfk_fail(HFK_SILENT_PROBES);
	if ((start.sources & needed) != needed)
		return hfk_fail(
			"this kernel hides its fences or its faults; boot one with kprobes and dma-buf");
	hfk_print_styled(out, HFK_STYLE_GOOD, 0, 0, "Ready to record. Try: hfkread run -- PROGRAM");
	return 0;
}

int hfk_print_doctor(FILE *out)
{
	struct hfk_session session;
	int result;

	if (print_settings(out))
		return -1;
	print_gpus(out);
	print_fallback(out);
	warn_of_checkpoints(out);
	result = try_module(out, &session);
	hfk_session_close(&session);
	return hfk_check_output(out, true) ?: result;
}
