// SPDX-License-Identifier: LGPL-2.1
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/heap.h"
#include "base/map.h"
#include "ftrace/binary.h"
#include "file/import/dat_child.h"

#ifdef HFK_HAVE_TRACECMD
#include <trace-cmd/trace-cmd.h>

/* After this much CPU time without progress, libtracecmd is taken to be in a loop. */
#define PATIENCE_S 10
#define RECORDS_PER_HEARTBEAT 65536
#define MAX_ID 0xffff

enum use {
	USE_UNKNOWN,
	USE_NONE,
	USE_SENT,
};

struct cursor {
	struct tracecmd_input *instance;
	struct tep_record *record;
	int slot;
	u32 cpu;
};

/* Nothing is freed, since the process ends. */
struct child {
	FILE *out;
	struct tep_handle *formats;
	struct cursor *heap;
	size_t count;
	size_t capacity;
	struct hfk_map named;
	u32 skipped;
	u8 uses[MAX_ID + 1];
	char buffer[HFK_MAX_DAT_PAYLOAD];
};

static void give_up(struct child *child)
{
	fflush(child->out);
	_exit(EXIT_FAILURE);
}

static void post(struct child *child, struct hfk_dat_message message, const void *payload)
{
	message.skipped = child->skipped;
	child->skipped = 0;
	if (!fwrite_unlocked(&message, sizeof(message), 1, child->out) ||
	    (message.size && !fwrite_unlocked(payload, message.size, 1, child->out)))
		_exit(EXIT_FAILURE);
}

static void renew_patience(void)
{
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = PATIENCE_S }, NULL);
}

/* Ties go to the lower CPU, as in trace-cmd's report. */
static bool is_earlier(const void *first, const void *second)
{
	const struct cursor *a = first, *b = second;

	return a->record->ts != b->record->ts ? a->record->ts < b->record->ts : a->cpu < b->cpu;
}

_Static_assert(sizeof(struct cursor) <= HFK_HEAP_MAX_ITEM, "the heap cannot move a cursor");

static void sift_down(struct child *child, size_t parent)
{
	hfk_heap_sift_down(child->heap, child->count, sizeof(struct cursor), parent, is_earlier);
}

static void add_instance(struct child *child, struct tracecmd_input *instance,
			 const struct hfk_dat_index *mended)
{
	int slot, slots = tep_get_cpus(tracecmd_get_tep(instance));

	for (slot = 0; slot < slots && slot < HFK_MAX_TRACE_CPUS; slot++) {
		struct cursor cursor = { instance, tracecmd_read_data(instance, slot), slot, slot };

		if (!cursor.record)
			continue;
		if (mended && (size_t)slot < mended->buffer_count)
			cursor.cpu = mended->buffers[slot].cpu;
		if (hfk_grow(&child->heap, &child->capacity, child->count, sizeof(cursor)))
			give_up(child);
		child->heap[child->count++] = cursor;
	}
}

static void send_loss(struct child *child, const struct cursor *cursor)
{
	long long missed = cursor->record->missed_events;

	/* The count is negative where the page had no room for it. */
	if (missed)
		post(child,
		     (struct hfk_dat_message){ cursor->record->ts, missed > 0 ? missed : 1,
					       HFK_DAT_LOSS, cursor->cpu, 0, 0 },
		     NULL);
}

static void send_begin(struct child *child)
{
	struct hfk_dat_message begin = { .type = HFK_DAT_BEGIN };
	size_t i;

	for (i = child->count / 2; i > 0; i--)
		sift_down(child, i - 1);
	for (i = 0; i < child->count; i++)
		begin.number = max_u64(begin.number, child->heap[i].record->ts);
	begin.time = child->count ? child->heap[0].record->ts : 0;
	post(child, begin, NULL);
	for (i = 0; i < child->count; i++)
		send_loss(child, &child->heap[i]);
}

static bool is_used(struct child *child, u32 id)
{
	struct hfk_trace_layout layout;
	struct tep_event *format;

	if (child->uses[id] == USE_UNKNOWN) {
		format = tep_find_event(child->formats, (int)id);
		child->uses[id] = format && hfk_trace_bind(&layout, format) ? USE_SENT : USE_NONE;
		if (child->uses[id] == USE_SENT)
			post(child,
			     (struct hfk_dat_message){
				     .number = id, .type = HFK_DAT_LAYOUT, .size = sizeof(layout) },
			     &layout);
	}
	return child->uses[id] == USE_SENT;
}

static void send_name(struct child *child, struct tep_record *record)
{
	int tid = tep_data_pid(child->formats, record);
	const char *name;

	if (hfk_map_get(&child->named, tid) || !tep_is_pid_registered(child->formats, tid))
		return;
	if (hfk_map_put(&child->named, tid, child))
		give_up(child);
	name = tep_data_comm_from_pid(child->formats, tid);
	post(child,
	     (struct hfk_dat_message){ .type = HFK_DAT_NAME,
				       .size = strnlen(name, HFK_COMM_SIZE - 1) },
	     name);
}

static void send_record(struct child *child, const struct cursor *cursor)
{
	struct tep_record *record = cursor->record;
	u32 id = tep_data_type(child->formats, record) & MAX_ID;

	if (record->size < 0 || record->size > HFK_MAX_DAT_PAYLOAD || !is_used(child, id)) {
		child->skipped++;
		return;
	}
	send_name(child, record);
	post(child,
	     (struct hfk_dat_message){ record->ts, id, HFK_DAT_RECORD, cursor->cpu, 0,
				       record->size },
	     record->data);
}

static void send_records(struct child *child)
{
	struct hfk_dat_message end = { .type = HFK_DAT_END };
	u64 count = 0;

	while (child->count) {
		struct cursor *cursor = child->heap;

		if (!(++count % RECORDS_PER_HEARTBEAT))
			renew_patience();
		end.time = cursor->record->ts;
		send_record(child, cursor);
		tracecmd_free_record(cursor->record);
		cursor->record = tracecmd_read_data(cursor->instance, cursor->slot);
		if (cursor->record)
			send_loss(child, cursor);
		else
			*cursor = child->heap[--child->count];
		sift_down(child, 0);
	}
	/* The library takes a damaged page for its CPU's end, and only complains. */
	fflush(stderr);
	end.number = lseek(STDERR_FILENO, 0, SEEK_CUR) > 0;
	post(child, end, NULL);
}

/* Resets the program's signal handlers, and keeps libtracecmd's messages from the terminal. */
static void isolate(void)
{
	int complaints = memfd_create("complaints", 0), number;
	sigset_t none;

	for (number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	dup2(complaints, STDOUT_FILENO);
	dup2(complaints, STDERR_FILENO);
	renew_patience();
}

static void run_child(int fd, const struct hfk_dat_index *mended, int to)
{
	struct child *child = hfk_zalloc(sizeof(*child));
	struct tracecmd_input *top, *instance;
	int i;

	if (!child || lseek(fd, 0, SEEK_SET))
		return;
	/* Either descriptor may have the number of a standard stream, if that was closed. */
	child->out = fdopen(fcntl(to, F_DUPFD, STDERR_FILENO + 1), "w");
	fd = fcntl(fd, F_DUPFD, STDERR_FILENO + 1);
	isolate();
	top = tracecmd_open_fd(fd, TRACECMD_FL_LOAD_NO_PLUGINS);
	if (!top || !child->out)
		return;
	setvbuf(child->out, child->buffer, _IOFBF, sizeof(child->buffer));
	child->formats = tracecmd_get_tep(top);
	add_instance(child, top, mended);
	for (i = 0; i < tracecmd_buffer_instances(top); i++) {
		instance = tracecmd_buffer_instance_handle(top, i);
		if (!instance)
			return;
		add_instance(child, instance, NULL);
	}
#ifdef HFK_HAVE_TRACECMD_LOG_LEVELS
	tracecmd_set_loglevel(TEP_LOG_WARNING);
#endif
	lseek(STDERR_FILENO, 0, SEEK_SET);
	send_begin(child);
	send_records(child);
	fflush(child->out);
}

pid_t hfk_dat_child_start(int fd, const struct hfk_dat_index *mended, int *from)
{
	int ends[2];
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return hfk_fail("cannot make a pipe: %s", strerror(errno));
	child = fork();
	if (!child) {
		close(ends[0]);
		run_child(fd, mended, ends[1]);
		_exit(EXIT_SUCCESS);
	}
	if (child < 0) {
		hfk_fail("cannot start the process that reads a trace.dat: %s", strerror(errno));
		close(ends[0]);
	}
	close(ends[1]);
	*from = ends[0];
	return child;
}
#else
#pragma GCC diagnostic ignored "-Wunused-parameter"

pid_t hfk_dat_child_start(int fd, const struct hfk_dat_index *mended, int *from)
{
	return hfk_fail(
		"this hfk was built without libtracecmd; use 'trace-cmd report -t FILE | hfkread report -'");
}
#endif

/*
 * The child dies at its next write. A signal could hit another process, if the program has reaped
 * it.
 */
void hfk_dat_child_end(pid_t child, int from)
{
	close(from);
	while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
		;
}
