// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

#include "file/hfk/writer.h"
#include "blame/analysis.h"

#include "scene.h"

struct scene scene;

/* Events do not hold their names, so the scene keeps each until its end. */
static struct hfk_name *names[8192];
static size_t name_count;

void *keep_name(void *name)
{
	assert_non_null(name);
	assert_true(name_count < ARRAY_SIZE(names));
	names[name_count++] = name;
	return name;
}

static void name_task(enum actor actor, const char *comm, enum actor leader)
{
	struct hfk_task *task = keep_name(hfk_name_new(HFK_RECORD_TASK, sizeof(*task)));

	scene.tasks[actor] = task;
	task->start_time = actor;
	task->tid = 100 + actor;
	task->pid = 100 + leader;
	task->host_tid = 5000 + actor;
	task->host_pid = 5000 + leader;
	task->inner_pid = leader;
	snprintf(task->comm, sizeof(task->comm), "%s", comm);
	memcpy(task->process_comm, scene.tasks[leader]->comm, HFK_COMM_SIZE);
}

void name_buffer(enum buffer buffer, const char *name, u32 mode)
{
	struct hfk_mapping *mapping = keep_name(hfk_mapping_new(name, strlen(name)));

	mapping->start = 0x7f0000000000 + ((u64)buffer << 32);
	mapping->end = mapping->start + (1 << 30);
	mapping->inode = buffer;
	mapping->mode = HFK_MAPPING_READ | mode;
	mapping->owner_pid = scene.tasks[APP]->host_pid;
	scene.buffers[buffer] = mapping;
}

void use_ring(const char *driver, const char *name)
{
	scene.ring = keep_name(hfk_name_new(HFK_RECORD_TIMELINE, sizeof(*scene.ring)));
	snprintf(scene.ring->driver, sizeof(scene.ring->driver), "%s", driver);
	snprintf(scene.ring->name, sizeof(scene.ring->name), "%s", name);
}

int scene_setup(void **state)
{
	scene = (struct scene){ .fd = -1, .min_stall_ns = 1, .capture.begin = ORIGIN };
	name_task(APP, "app", APP);
	name_task(WORKER, "worker", APP);
	name_task(LOADER, "loader", APP);
	name_task(OTHER, "other", OTHER);
	name_task(CHILD, "child", CHILD);
	name_task(UNWATCHED, "stranger", UNWATCHED);
	name_task(KWORKER, "kworker/0:1", KWORKER);
	name_buffer(ANON, "[anon]", HFK_MAPPING_WRITE);
	name_buffer(MODEL, "/data/model.bin", HFK_MAPPING_FILE);
	name_buffer(LIBRARY, "/usr/lib/libGL.so.1", HFK_MAPPING_FILE);
	scene.buffers[NOWHERE] = keep_name(hfk_mapping_new(HFK_NO_MAPPING, sizeof(HFK_NO_MAPPING)));
	use_ring("msm", "gfx");
	return hfk_capture_note(&scene.capture, HFK_FACT_SOURCE, "module") ||
	       hfk_capture_note(&scene.capture, HFK_FACT_PAGE_SIZE, "4096");
}

int scene_teardown(void **state)
{
	while (name_count)
		hfk_put(names[--name_count]);
	hfk_capture_release(&scene.capture);
	hfk_profiler_files_free(scene.with);
	json_object_put(scene.json);
	free(scene.events);
	free(scene.text);
	if (scene.fd >= 0)
		close(scene.fd);
	scene = (struct scene){ .fd = -1 };
	return 0;
}

void new_scene(void)
{
	assert_int_equal(scene_teardown(NULL), 0);
	assert_int_equal(scene_setup(NULL), 0);
}

struct hfk_event *happens(enum actor actor, u8 type, double at)
{
	static const u8 flags[ACTORS] = {
		[IRQ] = HFK_CONTEXT_INTERRUPT,	[APP] = HFK_CONTEXT_WATCHED,
		[WORKER] = HFK_CONTEXT_WATCHED, [LOADER] = HFK_CONTEXT_WATCHED,
		[OTHER] = HFK_CONTEXT_WATCHED,	[CHILD] = HFK_CONTEXT_WATCHED,
		[KWORKER] = HFK_CONTEXT_KERNEL,
	};
	struct hfk_event *event;

	assert_false(hfk_grow(&scene.events, &scene.capacity, scene.count, sizeof(*event)));
	event = &scene.events[scene.count++];
	memset(event, 0, sizeof(*event));
	event->time = AT(at);
	event->type = type;
	event->flags = flags[actor];
	event->task = scene.tasks[actor];
	return event;
}

struct hfk_paging *faults_in(enum actor actor, double begin, double end, u8 cause,
			     enum buffer buffer)
{
	struct hfk_paging *paging = &happens(actor, HFK_RECORD_PAGING, end)->paging;

	paging->mapping = scene.buffers[buffer];
	paging->cause = cause;
	paging->begin = AT(begin);
	paging->end = AT(end);
	paging->ns = paging->end - paging->begin;
	paging->faults = max_u64(paging->ns / NS_PER_MS, 1);
	paging->address = paging->mapping->start;
	paging->length = paging->faults * UINT64_C(4096);
	return paging;
}

struct hfk_paging *faults(enum actor actor, double begin, double end)
{
	return faults_in(actor, begin, end, HFK_CAUSE_SWAP_IN, ANON);
}

struct hfk_paging *calls(enum actor actor, double begin, double end, u8 cause)
{
	struct hfk_paging *paging = faults_in(actor, begin, end, cause, NOWHERE);

	paging->faults = 0;
	paging->length = 0;
	paging->calls = 1;
	return paging;
}

struct hfk_fence_event *fence(enum actor actor, u8 type, double at, u64 seqno)
{
	struct hfk_fence_event *event = &happens(actor, type, at)->fence;

	event->id = 0xfe0000 + seqno;
	event->context = 1;
	event->seqno = seqno;
	if (type == HFK_RECORD_FENCE_INIT)
		event->timeline = scene.ring;
	if (type == HFK_RECORD_FENCE_INIT || type == HFK_RECORD_FENCE_EMIT)
		event->ioctl = IOCTL_SUBMIT;
	return event;
}

struct hfk_fence_event *submits(enum actor actor, double at, u64 seqno)
{
	return fence(actor, HFK_RECORD_FENCE_INIT, at, seqno);
}

void signals(enum actor actor, double at, u64 seqno)
{
	fence(actor, HFK_RECORD_FENCE_SIGNAL, at, seqno);
}

void job(enum actor actor, double at, u64 seqno)
{
	submits(actor, at, seqno);
	signals(IRQ, at + 1, seqno);
}

void wakes(enum actor actor, double at, enum actor target)
{
	happens(actor, HFK_RECORD_WAKE, at)->target = scene.tasks[target];
}

void forks(enum actor actor, double at, enum actor target)
{
	happens(actor, HFK_RECORD_FORK, at)->target = scene.tasks[target];
}

void sleeps(enum actor actor, double begin, double end, enum actor waker)
{
	happens(actor, HFK_RECORD_SLEEP, begin);
	wakes(waker, end, actor);
}

void blocks(enum actor actor, double begin, double end, enum actor waker)
{
	happens(actor, HFK_RECORD_BLOCK, begin);
	wakes(waker, end, actor);
}

void loses(double begin, double end, u64 count)
{
	struct hfk_event *event = happens(IRQ, HFK_RECORD_LOST, begin);

	event->flags = 0;
	event->lost.count = count;
	event->lost.until = AT(end);
}

/* Events of one time keep their order, and a scene that is nearly sorted costs little. */
static void sort_events(void)
{
	size_t i, j;

	for (i = 1; i < scene.count; i++) {
		struct hfk_event event = scene.events[i];

		for (j = i; j && scene.events[j - 1].time > event.time; j--)
			scene.events[j] = scene.events[j - 1];
		scene.events[j] = event;
	}
}

void write_bytes(const void *bytes, size_t length)
{
	if (scene.fd >= 0)
		close(scene.fd);
	scene.fd = memfd_create("scene", MFD_CLOEXEC);
	assert_int_equal(write(scene.fd, bytes, length), length);
}

void write_scene(void)
{
	struct hfk_capture_writer *writer;
	u64 end = ORIGIN;
	size_t i;

	sort_events();
	write_bytes("", 0);
	/* An earlier writer has left its marks. */
	for (i = 0; i < name_count; i++)
		names[i]->stamp.chunk = 0;
	writer = hfk_capture_writer_new(scene.fd, &scene.capture);
	assert_non_null(writer);
	for (i = 0; i < scene.count; i++) {
		assert_false(hfk_capture_writer_add(writer, &scene.events[i]));
		if (scene.events_per_chunk && (i + 1) % scene.events_per_chunk == 0)
			assert_false(hfk_capture_writer_flush(writer));
		end = scene.events[i].time;
	}
	assert_false(hfk_capture_writer_finish(writer, end));
	hfk_capture_writer_free(writer);
}

static int print_view(enum view view, enum hfk_format format, FILE *out)
{
	struct hfk_report *result;
	int status;

	if (view == EVENTS)
		return hfk_print_events(scene.fd, "scene.hfk", out);
	if (view == FENCES_JSON || view == FENCES_TEXT)
		return hfk_print_fences(scene.fd, "scene.hfk", format, out);
	result = hfk_report_read_with(scene.fd, "scene.hfk",
				      &(struct hfk_read_options){ sizeof(struct hfk_read_options),
								  scene.min_stall_ns,
								  .with = scene.with });
	status = result ? hfk_report_print(result, format, out) : -1;
	hfk_report_free(result);
	return status;
}

static json_object *parse_strictly(const char *text, size_t length)
{
	json_tokener *parser = json_tokener_new();
	json_object *json;

	json_tokener_set_flags(parser, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	json = json_tokener_parse_ex(parser, text, (int)length);
	json_tokener_free(parser);
	if (!json)
		fail_msg("not JSON: %s", text);
	return json;
}

/* For tests/fuzz, which starts from the small inputs of the unit tests. */
static void keep_input(const char *folder)
{
	static unsigned int count;
	char path[PATH_MAX], bytes[16384];
	ssize_t length = pread(scene.fd, bytes, sizeof(bytes), 0);
	FILE *copy;

	if (length <= 0 || length == sizeof(bytes) || count++ >= 300)
		return;
	snprintf(path, sizeof(path), "%s/%s-%u", folder, program_invocation_short_name, count);
	copy = fopen(path, "w");
	assert_true(copy && fwrite(bytes, length, 1, copy) && !fclose(copy));
}

int read_view(enum view view)
{
	bool is_json = view == REPORT_JSON || view == FENCES_JSON;
	size_t length;
	int status;
	FILE *out;

	if (getenv("HFK_KEEP_INPUTS"))
		keep_input(getenv("HFK_KEEP_INPUTS"));
	json_object_put(scene.json);
	scene.json = NULL;
	free(scene.text);
	out = open_memstream(&scene.text, &length);
	assert_non_null(out);
	assert_int_equal(lseek(scene.fd, 0, SEEK_SET), 0);
	status = print_view(view, is_json ? HFK_FORMAT_JSON : HFK_FORMAT_TEXT, out);
	assert_false(fclose(out));
	if (!status && is_json)
		scene.json = parse_strictly(scene.text, length);
	return status;
}

void show(enum view view)
{
	write_scene();
	if (read_view(view))
		fail_msg("%s", hfk_last_error());
}

json_object *json_at(const char *path, ...)
{
	json_object *value = NULL;
	va_list arguments;
	char pointer[128];

	va_start(arguments, path);
	vsnprintf(pointer, sizeof(pointer), path, arguments);
	va_end(arguments);
	if (json_pointer_get(scene.json, pointer, &value))
		fail_msg("no %s in %s", pointer, scene.text);
	return value;
}

u64 number_of(json_object *value)
{
	assert_true(json_object_is_type(value, json_type_int));
	return json_object_get_uint64(value);
}

static u64 sum_causes(size_t stall, const char *link)
{
	u64 sum = 0;
	size_t i;

	for (i = 0; i < count_at("/stalls/%zu/causes", stall); i++)
		if (!link || !strcmp(string_at("/stalls/%zu/causes/%zu/link", stall, i), link))
			sum += number_at("/stalls/%zu/causes/%zu/ns", stall, i);
	return sum;
}

/* No nanosecond is charged twice, whichever driver or call a scene has. */
static void check_that_it_lasted_so_long(size_t stall)
{
	u64 end = number_at("/stalls/%zu/end_ns", stall);

	assert_in_range(number_at("/stalls/%zu/paging_ns", stall), 0,
			end - number_at("/stalls/%zu/begin_ns", stall));
	assert_in_range(sum_causes(stall, "call") + sum_causes(stall, "execution"), 0,
			end - number_at("/stalls/%zu/submit_ns", stall));
}

void report(void)
{
	u64 paging = 0, stalls = 0, findings = 0, uncharged;
	size_t i;

	show(REPORT_JSON);
	for (i = 0; i < scene.count; i++)
		if (scene.events[i].type == HFK_RECORD_PAGING)
			paging += scene.events[i].paging.ns;
	paging = scene.paging_ns ?: paging;
	for (i = 0; i < count_at("/stalls"); i++) {
		u64 ns = number_at("/stalls/%zu/paging_ns", i);

		assert_int_equal(sum_causes(i, "dependency"),
				 number_at("/stalls/%zu/inherited_ns", i));
		assert_int_equal(sum_causes(i, NULL) - sum_causes(i, "dependency"), ns);
		assert_in_range(json_object_get_uint64(json_at("/stalls/%zu/starved_ns", i)), 0,
				ns);
		check_that_it_lasted_so_long(i);
		stalls += ns;
	}
	for (i = 0; i < count_at("/findings"); i++)
		findings += number_at("/findings/%zu/ns", i);
	uncharged = number_at("/capture/uncharged_ns");
	assert_in_range(uncharged, 0, paging);
	assert_int_equal(findings + uncharged, paging);
	if (scene.min_stall_ns == 1)
		assert_int_equal(stalls, findings);
	assert_in_range(number_at("/capture/startup_ns"), 0, uncharged);
	assert_in_range(number_at("/capture/unproven_ns"), 0,
			uncharged - number_at("/capture/startup_ns"));
}

struct job_search {
	u64 seqno;
	bool found;
};

static int note_job(void *owner, const struct hfk_job *job, struct hfk_path *path)
{
	struct job_search *search = owner;

	search->found |= job->seqno == search->seqno && hfk_was_watched(job, path);
	return 0;
}

/* The report lists only stalls, so the capture is analysed again for the other jobs. */
static bool was_judged(u64 seqno)
{
	struct job_search search = { .seqno = seqno };
	const struct hfk_listener listener = { .on_job = note_job, .owner = &search };
	struct hfk_analysis analysis;

	assert_int_equal(lseek(scene.fd, 0, SEEK_SET), 0);
	assert_false(hfk_analyse(&analysis, scene.fd, "scene.hfk", &listener));
	hfk_analysis_release(&analysis);
	return search.found;
}

u64 charged_by(u64 seqno, const char *link)
{
	size_t i;

	for (i = 0; i < count_at("/stalls"); i++)
		if (number_at("/stalls/%zu/seqno", i) == seqno)
			return sum_causes(i, link);
	/* Or else a job that went unseen would pass for one with no paging. */
	if (!was_judged(seqno))
		fail_msg("no finished job of a watched program has the seqno %" PRIu64, seqno);
	return 0;
}

u64 charged(u64 seqno)
{
	return charged_by(seqno, NULL);
}

bool has_blind_spot(const char *words)
{
	return strstr(string_at("/capture/blind_spots"), words);
}

bool contains(const char *text, const char *words)
{
	if (strstr(text, words))
		return true;
	print_error("\"%s\" is not in:\n%s\n", words, text);
	return false;
}

u64 next_random(u64 *seed)
{
	*seed ^= *seed << 13;
	*seed ^= *seed >> 7;
	*seed ^= *seed << 17;
	return *seed;
}
