// SPDX-License-Identifier: LGPL-2.1
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/map.h"
#include "base/text.h"
#include "elf/functions.h"
#include "elf/loader.h"
#include "event/runtimes.h"
#include "record/module/call_probes.h"

#define MAX_CHOICES 32
#define MAX_SYMBOL 1024

struct probe {
	struct hfk_note *name;
	struct hfk_signature signature;
};

struct library {
	char file_name[HFK_LIBRARY_NAME_SIZE];
	struct hfk_note *name; /* NULL while nothing in it is wanted */
	int fd; /* or a negative errno */
	u32 flags;
};

struct choice {
	char file_name[HFK_LIBRARY_NAME_SIZE];
	char symbol[MAX_SYMBOL];
};

struct hfk_call_probes {
	const struct hfk_session *session;
	bool built_in;
	struct library libraries[HFK_MAX_LIBRARIES];
	struct choice choices[MAX_CHOICES];
	size_t choice_count;
	struct probe *probes; /* by id */
	size_t probe_count;
	size_t probe_capacity;
	struct hfk_map places; /* of the probes, by library and offset */
};

/* One pass over a file, for a runtime's calls or for a chosen one. */
struct placing {
	struct hfk_call_probes *call_probes;
	struct library *library; /* NULL to place nothing */
	int fd;
	const struct hfk_runtime *runtime;
	const char *symbol;
	unsigned int found;
	unsigned int unsafe;
	int error; /* of the last probe that could not be placed */
};

static struct hfk_note *name_within(const char *runtime, const char *name)
{
	char text[MAX_SYMBOL + HFK_FENCE_NAME_SIZE];

	snprintf(text, sizeof(text), "%s %s", runtime, name);
	return hfk_note_new(text, sizeof(text));
}

static int place(struct placing *placing, const struct hfk_function *function, const char *runtime,
		 const struct hfk_signature *signature)
{
	struct hfk_call_probes *call_probes = placing->call_probes;
	struct hfk_call_probe request = { .offset = function->offset,
					  .library = placing->library - call_probes->libraries,
					  .id = call_probes->probe_count,
					  .flags = hfk_probe_flags(signature) };
	u64 key = function->offset * HFK_MAX_LIBRARIES + request.library;
	struct probe *probe;

	/* If a function has several symbols, the first names its probe. */
	if (hfk_map_get(&call_probes->places, key))
		return 0;
	if (hfk_grow(&call_probes->probes, &call_probes->probe_capacity, call_probes->probe_count,
		     sizeof(*probe)))
		return -1;
	memcpy(request.addresses, signature->addresses, sizeof(request.addresses));
	memcpy(request.values, signature->values, sizeof(request.values));
	if (ioctl(call_probes->session->fd, HFK_IOC_PROBE, &request)) {
		placing->error = errno;
		return 0;
	}
	probe = &call_probes->probes[call_probes->probe_count++];
	*probe = (struct probe){ name_within(runtime, function->name), *signature };
	return probe->name ? hfk_map_put(&call_probes->places, key, call_probes) : -1;
}

/* A runtime's function keeps its meaning wherever it is linked in. */
static const char *describe_chosen(const char *symbol, struct hfk_signature *signature)
{
	const struct hfk_runtime *runtime = hfk_find_function(symbol, signature);

	if (runtime && signature->kind != HFK_CALL_LAUNCH)
		return runtime->name;
	*signature = (struct hfk_signature){ .kind = HFK_CALL_OTHER };
	return HFK_RUNTIME_CHOSEN;
}

static int visit(void *owner, const struct hfk_function *function)
{
	struct placing *placing = owner;
	struct hfk_signature signature;
	const char *runtime;

	/* A breakpoint would cost more than a launch does. */
	if (placing->runtime ? !hfk_find_signature(placing->runtime, function->name, &signature) ||
				       signature.kind == HFK_CALL_LAUNCH :
			       strcmp(function->name, placing->symbol) != 0)
		return 0;
	runtime = placing->runtime ? placing->runtime->name :
				     describe_chosen(function->name, &signature);
	placing->found++;
	if (!hfk_is_safe_to_probe(placing->fd, function)) {
		placing->unsafe++;
		return 0;
	}
	return placing->library ? place(placing, function, runtime, &signature) : 0;
}

static int search_file(struct placing *placing, const char *file_name)
{
	struct hfk_function_search search = { visit, placing, 0 };

	if (placing->symbol)
		search.flags |= HFK_WITH_LOCAL_FUNCTIONS;
	if (hfk_file_has_name(file_name, HFK_GL_DISPATCH))
		search.flags |= HFK_WITH_DISPATCH_STUBS;
	return hfk_each_function(placing->fd, &search);
}

/* NVIDIA's GL rewrites libglvnd's stubs, and a probe would then run an instruction that has gone. */
static bool may_be_rewritten(const struct library *library)
{
	const struct hfk_runtime *runtime = hfk_runtime_of(library->file_name);

	return runtime && !strcmp(runtime->name, HFK_RUNTIME_GL) &&
	       !access("/sys/module/nvidia", F_OK);
}

/* Probes one library. Whatever keeps its calls from being traced goes into its flags. */
static int probe_library(struct placing *placing)
{
	struct library *library = placing->library;
	int result;

	if (!library->name)
		library->name =
			name_within(placing->runtime ? placing->runtime->name : HFK_RUNTIME_CHOSEN,
				    library->file_name);
	if (!library->name || (placing->runtime && !placing->runtime->signatures))
		return library->name ? 0 : -1;
	if (library->fd == -EPERM || may_be_rewritten(library)) {
		library->flags |=
			library->fd == -EPERM ? HFK_LIBRARY_FORBIDDEN : HFK_LIBRARY_REWRITTEN;
		return 0;
	}
	placing->fd = library->fd;
	result = search_file(placing, library->file_name);
	if (result > 0)
		library->flags |= HFK_LIBRARY_UNREADABLE;
	else if (!placing->found)
		library->flags |= HFK_LIBRARY_STRIPPED;
	else if (placing->unsafe || placing->error)
		library->flags |= HFK_LIBRARY_PARTLY_PROBED;
	return result < 0 ? -1 : 0;
}

static int add_library(struct hfk_call_probes *call_probes, const struct hfk_found_library *found)
{
	struct library *library = &call_probes->libraries[found->library % HFK_MAX_LIBRARIES];
	struct placing placing = { .call_probes = call_probes, .library = library };
	size_t i;

	snprintf(library->file_name, sizeof(library->file_name), "%.63s", found->name);
	library->fd = found->fd;
	placing.runtime = call_probes->built_in ? hfk_runtime_of(library->file_name) : NULL;
	if (placing.runtime && probe_library(&placing))
		return -1;
	for (i = 0; i < call_probes->choice_count; i++) {
		placing = (struct placing){ call_probes, library,
					    .symbol = call_probes->choices[i].symbol };
		if (hfk_file_has_name(library->file_name, call_probes->choices[i].file_name) &&
		    probe_library(&placing))
			return -1;
	}
	return 0;
}

int hfk_call_probes_update(struct hfk_call_probes *call_probes)
{
	struct hfk_found_library found;

	while (!ioctl(call_probes->session->fd, HFK_IOC_NEXT_LIBRARY, &found))
		if (add_library(call_probes, &found))
			return -1;
	return errno == EAGAIN ? 0 :
				 hfk_fail("cannot ask hfkmod for libraries: %s", strerror(errno));
}

static int seek(const struct hfk_call_probes *call_probes, const char *prefix)
{
	struct hfk_sought sought = { "" };

	snprintf(sought.prefix, sizeof(sought.prefix), "%s", prefix);
	if (ioctl(call_probes->session->fd, HFK_IOC_SEEK_LIBRARY, &sought))
		return hfk_fail("cannot have hfkmod look for %s: %s; trace fewer libraries",
				hfk_printable(prefix).s, strerror(errno));
	return 0;
}

struct hfk_call_probes *hfk_call_probes_new(const struct hfk_session *session, bool built_in)
{
	struct hfk_call_probes *call_probes = hfk_zalloc(sizeof(*call_probes));
	const char *const *file;
	size_t i;

	if (!call_probes)
		return NULL;
	call_probes->session = session;
	call_probes->built_in = built_in;
	for (i = 0; i < HFK_MAX_LIBRARIES; i++)
		call_probes->libraries[i].fd = -ENOENT;
	for (i = 0; built_in && i < hfk_runtime_count; i++) {
		for (file = hfk_runtimes[i].files; *file; file++) {
			if (!seek(call_probes, *file))
				continue;
			hfk_call_probes_free(call_probes);
			return NULL;
		}
	}
	return call_probes;
}

void hfk_call_probes_free(struct hfk_call_probes *call_probes)
{
	size_t i;

	if (!call_probes)
		return;
	for (i = 0; i < HFK_MAX_LIBRARIES; i++) {
		hfk_put(call_probes->libraries[i].name);
		if (call_probes->libraries[i].fd >= 0)
			close(call_probes->libraries[i].fd);
	}
	while (call_probes->probe_count)
		hfk_put(call_probes->probes[--call_probes->probe_count].name);
	free(call_probes->probes);
	hfk_map_clear(&call_probes->places, NULL);
	free(call_probes);
}

/* What the copies of a chosen library have shown so far. */
struct resolution {
	struct choice *choice;
	unsigned int copies;
	struct placing sum;
};

static void count_copy(struct resolution *resolution, const struct placing *placing)
{
	resolution->copies++;
	resolution->sum.found += placing->found;
	resolution->sum.unsafe += placing->unsafe;
	resolution->sum.error = placing->error ?: resolution->sum.error;
}

/* The kernel knows a file by its real name, which a link need not begin with. */
static int try_copy(void *owner, const char *path)
{
	struct resolution *resolution = owner;
	struct choice *choice = resolution->choice;
	struct placing placing = { .symbol = choice->symbol };
	char real[PATH_MAX];
	struct stat status;
	int result;

	if (!realpath(path, real) || stat(real, &status) || !S_ISREG(status.st_mode))
		return 0;
	placing.fd = open(real, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (placing.fd < 0)
		return 0;
	result = search_file(&placing, basename(real));
	close(placing.fd);
	if (result)
		return result < 0 ? -1 : 0;
	count_copy(resolution, &placing);
	if (placing.found && !hfk_file_has_name(basename(real), choice->file_name))
		snprintf(choice->file_name, sizeof(choice->file_name), "%s", basename(real));
	return !!placing.found;
}

static int probe_copies_in_use(struct hfk_call_probes *call_probes, struct resolution *resolution)
{
	const struct choice *choice = resolution->choice;
	struct library *library;

	if (seek(call_probes, choice->file_name) || hfk_call_probes_update(call_probes))
		return -1;
	for (library = call_probes->libraries; library < call_probes->libraries + HFK_MAX_LIBRARIES;
	     library++) {
		struct placing placing = { call_probes, library, .symbol = choice->symbol };

		if (!hfk_file_has_name(library->file_name, choice->file_name))
			continue;
		if (probe_library(&placing))
			return -1;
		count_copy(resolution, &placing);
	}
	return 0;
}

static int judge_resolution(const struct resolution *resolution, const char *library)
{
	struct hfk_long_text symbol = hfk_printable(resolution->choice->symbol);
	const struct placing *sum = &resolution->sum;

	if (!resolution->copies)
		return hfk_fail(
			"cannot trace %s: found no 64-bit library or program %s; give the path of a copy",
			symbol.s, hfk_printable(library).s);
	if (!sum->found)
		return hfk_fail(
			"%s has no function %s, or is stripped; check the name with nm, and give a C++ name mangled",
			hfk_printable(library).s, symbol.s);
	if (sum->unsafe == sum->found)
		return hfk_fail(
			"cannot trace %s: it is an IFUNC, or begins with a vector instruction; trace its caller",
			symbol.s);
	return sum->error ? hfk_fail("cannot place a probe on %s: %s; trace its caller", symbol.s,
				     strerror(sum->error)) :
			    0;
}

/*
 * Sends an invalid request: hfkmod checks the capability first, so EPERM shows that it is missing.
 */
static bool may_probe(const struct hfk_call_probes *call_probes)
{
	struct hfk_call_probe request = { .library = HFK_MAX_LIBRARIES };

	return !ioctl(call_probes->session->fd, HFK_IOC_PROBE, &request) || errno != EPERM;
}

int hfk_call_probes_choose(struct hfk_call_probes *call_probes, const char *library,
			   const char *symbol)
{
	struct choice *choice = &call_probes->choices[call_probes->choice_count];
	struct resolution resolution = { .choice = choice };
	const char *file_name = basename(library);

	if (call_probes->choice_count == MAX_CHOICES)
		return hfk_fail("a recording traces at most %d chosen calls; choose fewer",
				MAX_CHOICES);
	if (!*file_name || strlen(file_name) >= sizeof(choice->file_name) || !*symbol ||
	    strlen(symbol) >= sizeof(choice->symbol))
		return hfk_fail(
			"cannot trace that call; give a file's name of 1 to %zu bytes, and a symbol of 1 to %zu",
			sizeof(choice->file_name) - 1, sizeof(choice->symbol) - 1);
	if (!may_probe(call_probes))
		return hfk_fail(
			"no permission to trace calls; run under sudo, or with CAP_SYS_ADMIN");
	snprintf(choice->file_name, sizeof(choice->file_name), "%s", file_name);
	snprintf(choice->symbol, sizeof(choice->symbol), "%s", symbol);
	if (hfk_each_candidate(library, try_copy, &resolution) < 0 ||
	    probe_copies_in_use(call_probes, &resolution) || judge_resolution(&resolution, library))
		return -1;
	call_probes->choice_count++;
	return 0;
}

static int read_call(const struct hfk_call_probes *call_probes,
		     const struct hfk_record_call *record, struct hfk_call_event *call)
{
	const struct probe *probe;

	if (record->probe >= call_probes->probe_count)
		return 0;
	probe = &call_probes->probes[record->probe];
	*call = (struct hfk_call_event){
		.name = probe->name,
		.address = record->address,
		.bytes = hfk_call_bytes(&probe->signature, record->values),
		.kind = probe->signature.kind,
		.memory = record->memory,
		.node_number = record->node_number,
		.serial = record->serial,
		.flags = record->flags,
	};
	return 1;
}

static int read_library(const struct hfk_call_probes *call_probes,
			const struct hfk_record_library *record, struct hfk_library_event *event)
{
	const struct library *library =
		&call_probes->libraries[record->library % HFK_MAX_LIBRARIES];

	event->flags = record->flags;
	if (record->flags & HFK_LIBRARY_PAST_LIMIT) {
		event->name = NULL;
		return 1;
	}
	event->name = library->name;
	event->flags |= library->flags;
	return !!library->name;
}

int hfk_call_probes_read(const struct hfk_call_probes *call_probes, const struct hfk_record *record,
			 struct hfk_event *event)
{
	const struct hfk_record_return *exit = (const void *)record;

	if (!call_probes || !event->task)
		return 0;
	if (record->type == HFK_RECORD_CALL)
		return read_call(call_probes, (const void *)record, &event->call);
	if (record->type == HFK_RECORD_LIBRARY)
		return read_library(call_probes, (const void *)record, &event->library);
	event->call = (struct hfk_call_event){
		.address = exit->address,
		.bytes = HFK_UNKNOWN,
		.serial = exit->serial,
		.flags = exit->flags,
	};
	return 1;
}
