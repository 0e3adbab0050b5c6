// SPDX-License-Identifier: LGPL-2.1
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hfk/hfk.h"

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
	char file_name[HFK_LIBRARY_NAME_SIZE]; /* empty for a free place */
	u32 number;
	int fd; /* or a negative errno */
	u32 flags;
	struct hfk_map places; /* of its probes, by offset */
};

struct choice {
	char file_name[HFK_LIBRARY_NAME_SIZE];
	char symbol[MAX_SYMBOL];
};

struct hfk_call_probes {
	const struct hfk_session *session;
	u32 flags;
	bool may_probe;
	pthread_mutex_t lock; /* for the probes, and for each library's number and flags */
	struct library libraries[HFK_MAX_LIBRARIES];
	struct choice choices[MAX_CHOICES];
	size_t choice_count;
	struct probe *probes; /* by id */
	size_t probe_count;
	size_t probe_capacity;
	struct hfk_map ids; /* each plus 1, by name and by the library's place */
	struct hfk_note *library_name; /* of the latest event */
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

static bool traces_runtimes(const struct hfk_call_probes *call_probes)
{
	return !(call_probes->flags & HFK_WITHOUT_RUNTIME_CALLS);
}

static bool probes_runtimes(const struct hfk_call_probes *call_probes)
{
	return !(call_probes->flags & (HFK_WITHOUT_RUNTIME_CALLS | HFK_WITHOUT_BREAKPOINTS));
}

static bool yields(const struct hfk_call_probes *call_probes)
{
	return !(call_probes->flags & HFK_ONLY_BREAKPOINTS);
}

/* Takes the name of @probe. Libraries come and go, so ids are used again. */
static int find_id(struct hfk_call_probes *call_probes, const struct library *library,
		   struct probe probe, u32 *id)
{
	u64 key = hfk_hash_string(library->number % HFK_MAX_LIBRARIES, probe.name->text);
	u32 *known = hfk_map_get_or_add(&call_probes->ids, key, sizeof(*known));

	pthread_mutex_lock(&call_probes->lock);
	if (known && !*known &&
	    !hfk_grow(&call_probes->probes, &call_probes->probe_capacity, call_probes->probe_count,
		      sizeof(probe))) {
		call_probes->probes[call_probes->probe_count++] = probe;
		*known = call_probes->probe_count;
		probe.name = NULL;
	}
	pthread_mutex_unlock(&call_probes->lock);
	hfk_put(probe.name);
	*id = known ? *known - 1 : 0;
	return known && *known ? 0 : -1;
}

static int place(struct placing *placing, const struct hfk_function *function, const char *runtime,
		 const struct hfk_signature *signature)
{
	struct hfk_call_probes *call_probes = placing->call_probes;
	struct library *library = placing->library;
	struct hfk_call_probe request = {
		.offset = function->offset,
		.library = library->number,
		.flags = hfk_probe_flags(signature) | HFK_PROBE_RATE_LIMITED |
			 (placing->runtime && yields(call_probes) ? HFK_PROBE_YIELDS : 0),
	};
	struct probe probe = { .signature = *signature };

	/* If a function has several symbols, the first names its probe. */
	if (hfk_map_get(&library->places, function->offset))
		return 0;
	probe.name = name_within(runtime, function->name);
	if (!probe.name || find_id(call_probes, library, probe, &request.id))
		return -1;
	memcpy(request.addresses, signature->addresses, sizeof(request.addresses));
	memcpy(request.values, signature->values, sizeof(request.values));
	if (!ioctl(call_probes->session->fd, HFK_IOC_PROBE, &request))
		return hfk_map_put(&library->places, function->offset, library);
	placing->error = placing->error == ENOSPC ? ENOSPC : errno;
	return 0;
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
static bool may_be_rewritten(const char *file_name)
{
	const struct hfk_runtime *runtime = hfk_runtime_of(file_name);

	return runtime && !strcmp(runtime->name, HFK_RUNTIME_GL) &&
	       !access("/sys/module/nvidia", F_OK);
}

/* Why not all of its calls are traced, after a search with that result. */
static u32 shortfall(const struct placing *placing, int result)
{
	if (result)
		return HFK_LIBRARY_UNREADABLE;
	if (!placing->found)
		return HFK_LIBRARY_STRIPPED;
	if (placing->error == ENOSPC)
		return HFK_LIBRARY_PAST_LIMIT;
	return placing->unsafe || placing->error ? HFK_LIBRARY_PARTLY_PROBED : 0;
}

static int probe_library(struct placing *placing)
{
	struct library *library = placing->library;
	int result = 0;
	u32 flags;

	placing->fd = library->fd;
	if (library->fd == -EPERM) {
		flags = HFK_LIBRARY_FORBIDDEN;
	} else if (may_be_rewritten(library->file_name)) {
		flags = HFK_LIBRARY_REWRITTEN;
	} else {
		result = search_file(placing, library->file_name);
		flags = shortfall(placing, result);
	}
	pthread_mutex_lock(&placing->call_probes->lock);
	library->flags |= flags;
	pthread_mutex_unlock(&placing->call_probes->lock);
	return result < 0 ? -1 : 0;
}

static int add_library(struct hfk_call_probes *call_probes, const struct hfk_found_library *found)
{
	struct library *library = &call_probes->libraries[found->library % HFK_MAX_LIBRARIES];
	struct placing placing = { .call_probes = call_probes, .library = library };
	size_t i;

	pthread_mutex_lock(&call_probes->lock);
	*library = (struct library){ .number = found->library, .fd = found->fd };
	pthread_mutex_unlock(&call_probes->lock);
	snprintf(library->file_name, sizeof(library->file_name), "%.63s", found->name);
	placing.runtime = probes_runtimes(call_probes) ? hfk_runtime_of(library->file_name) : NULL;
	if (placing.runtime && placing.runtime->signatures && probe_library(&placing))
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

/* Its number and its flags stay, for the records that are yet to be read. */
static void close_library(struct library *library)
{
	if (library->file_name[0] && library->fd >= 0)
		close(library->fd);
	library->file_name[0] = '\0';
	hfk_map_clear(&library->places, NULL);
}

static void release_unused(struct hfk_call_probes *call_probes)
{
	u32 number;

	while (!ioctl(call_probes->session->fd, HFK_IOC_RELEASE_LIBRARY, &number))
		close_library(&call_probes->libraries[number % HFK_MAX_LIBRARIES]);
}

int hfk_call_probes_update(struct hfk_call_probes *call_probes)
{
	struct hfk_found_library found;

	while (!ioctl(call_probes->session->fd, HFK_IOC_NEXT_LIBRARY, &found))
		if (add_library(call_probes, &found))
			return -1;
	/* The second error says that the session has stopped. */
	if (errno != EAGAIN && errno != ENODATA)
		return hfk_fail("cannot ask hfkmod for libraries: %s", strerror(errno));
	release_unused(call_probes);
	return 0;
}

static int seek(const struct hfk_call_probes *call_probes, const char *prefix, u32 flags)
{
	struct hfk_seek request = { .flags = flags };

	snprintf(request.sought.prefix, sizeof(request.sought.prefix), "%s", prefix);
	if (ioctl(call_probes->session->fd, HFK_IOC_SEEK, &request))
		return hfk_fail("cannot have hfkmod look for %s: %s; trace fewer libraries",
				hfk_printable(prefix).s, strerror(errno));
	return 0;
}

static int seek_runtime(const struct hfk_call_probes *call_probes,
			const struct hfk_runtime *runtime)
{
	u32 flags = yields(call_probes) ? HFK_SEEK_YIELDS : 0;
	const char *const *file;

	if (!runtime->signatures || !probes_runtimes(call_probes) || !call_probes->may_probe)
		flags |= HFK_SEEK_NAME_ONLY;
	for (file = runtime->files; *file; file++)
		if (seek(call_probes, *file, flags))
			return -1;
	return 0;
}

/* This and the next send an invalid request, and learn from how it is refused. */
bool hfk_call_probes_supported(const struct hfk_session *session)
{
	struct hfk_seek request = { 0 };

	return !ioctl(session->fd, HFK_IOC_SEEK, &request) || errno != ENOTTY;
}

static bool may_probe(const struct hfk_session *session)
{
	struct hfk_call_probe request = { .library = HFK_NO_LIBRARY };

	return !ioctl(session->fd, HFK_IOC_PROBE, &request) || errno != EPERM;
}

struct hfk_call_probes *hfk_call_probes_new(const struct hfk_session *session, u32 flags)
{
	struct hfk_call_probes *call_probes = hfk_zalloc(sizeof(*call_probes));
	size_t i;

	if (!call_probes)
		return NULL;
	call_probes->session = session;
	call_probes->flags = flags;
	call_probes->may_probe = may_probe(session);
	pthread_mutex_init(&call_probes->lock, NULL);
	for (i = 0; traces_runtimes(call_probes) && i < hfk_runtime_count; i++) {
		if (seek_runtime(call_probes, &hfk_runtimes[i])) {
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
	for (i = 0; i < HFK_MAX_LIBRARIES; i++)
		close_library(&call_probes->libraries[i]);
	while (call_probes->probe_count)
		hfk_put(call_probes->probes[--call_probes->probe_count].name);
	free(call_probes->probes);
	hfk_map_clear(&call_probes->ids, free);
	hfk_put(call_probes->library_name);
	pthread_mutex_destroy(&call_probes->lock);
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

	if (seek(call_probes, choice->file_name, 0) || hfk_call_probes_update(call_probes))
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
	if (!may_probe(call_probes->session))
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
		.kind = hfk_call_kind(&probe->signature, record->values),
		.memory = record->memory,
		.node_number = record->node_number,
		.serial = record->serial,
		.flags = record->flags,
	};
	return 1;
}

static bool is_chosen(const struct hfk_call_probes *call_probes, const char *file_name)
{
	size_t i;

	for (i = 0; i < call_probes->choice_count; i++)
		if (hfk_file_has_name(file_name, call_probes->choices[i].file_name))
			return true;
	return false;
}

/* @runtime is NULL for a library that is only chosen. */
static u32 flags_of(const struct hfk_call_probes *call_probes, const struct hfk_runtime *runtime,
		    const struct hfk_record_library *record)
{
	const struct library *library =
		&call_probes->libraries[record->library % HFK_MAX_LIBRARIES];
	u32 flags = record->flags & ~HFK_LIBRARY_PRELOADED;

	if (record->library != HFK_NO_LIBRARY)
		return flags | (library->number == record->library ? library->flags : 0);
	if (runtime && record->flags & HFK_LIBRARY_PRELOADED && yields(call_probes))
		return flags & HFK_LIBRARY_IN_USE;
	if (runtime && !probes_runtimes(call_probes))
		/* GL's work still has its fences. */
		return strcmp(runtime->name, HFK_RUNTIME_GL) ? HFK_LIBRARY_NO_PRELOAD : 0;
	return flags | (call_probes->may_probe ? 0 : HFK_LIBRARY_FORBIDDEN);
}

static int read_library(struct hfk_call_probes *call_probes,
			const struct hfk_record_named_library *record,
			struct hfk_library_event *event)
{
	char file_name[sizeof(record->name)] = "";
	const struct hfk_runtime *runtime;

	if (record->library.process.header.size < sizeof(*record))
		return 0;
	memcpy(file_name, record->name, sizeof(file_name) - 1);
	runtime = traces_runtimes(call_probes) ? hfk_runtime_of(file_name) : NULL;
	if (!runtime && !is_chosen(call_probes, file_name))
		return 0;
	hfk_put(call_probes->library_name);
	call_probes->library_name =
		name_within(runtime ? runtime->name : HFK_RUNTIME_CHOSEN, file_name);
	event->name = call_probes->library_name;
	event->flags = flags_of(call_probes, runtime, &record->library);
	return event->name ? 1 : -1;
}

int hfk_call_probes_read(struct hfk_call_probes *call_probes, const struct hfk_record *record,
			 struct hfk_event *event)
{
	const struct hfk_record_return *exit = (const void *)record;
	int result;

	if (!call_probes || !event->task)
		return 0;
	if (record->type != HFK_RECORD_RETURN) {
		pthread_mutex_lock(&call_probes->lock);
		result = record->type == HFK_RECORD_CALL ?
				 read_call(call_probes, (const void *)record, &event->call) :
				 read_library(call_probes, (const void *)record, &event->library);
		pthread_mutex_unlock(&call_probes->lock);
		return result;
	}
	event->call = (struct hfk_call_event){
		.address = exit->address,
		.bytes = HFK_UNKNOWN,
		.serial = exit->serial,
		.flags = exit->flags,
	};
	return 1;
}
