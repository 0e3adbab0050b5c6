// SPDX-License-Identifier: LGPL-2.1
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "file/hfk/writer.h"
#include "output/live/flight.h"
#include "output/live/quota.h"

#define MOST_KEPT (8U << 20)
/*
 * The seconds before a stall count back from the stall's beginning, which is known only at its
 * end.
 */
#define LONGEST_STALL_NS (60 * NS_PER_S)
/* For a file's last chunk, and for the facts in its first. */
#define SPARE_BYTES (16U << 10)

/* Each kind of capture has a rate limit of its own, so that neither kind hides the other. */
enum reason {
	STALL,
	REQUEST,
	REASONS
};

struct draft {
	int folder;
	int fd;
	struct hfk_capture_writer *writer;
	struct hfk_text name;
	char draft_name[sizeof(struct hfk_text) + sizeof(HFK_DRAFT_SUFFIX)];
	char why[200];
	u64 begin;
	u64 until;
};

struct hfk_flight {
	struct hfk_flight_options options;
	char *folder;
	const struct hfk_capture *capture;

	TAILQ_HEAD(, hfk_span) spans;
	size_t kept;
	u64 forgotten_until; /* the end of the latest span that has gone */
	u64 next_allowed[REASONS];
	bool is_saving;
	struct draft draft;
	struct hfk_flight_counts counts;
};

static __printf(2, 3) void tell(const struct hfk_flight *flight, const char *format, ...)
{
	struct hfk_long_text message;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message.s, sizeof(message.s), format, arguments);
	va_end(arguments);
	if (flight->options.notify)
		flight->options.notify(flight->options.context, hfk_printable(message.s).s);
}

static int cannot_save(const struct hfk_flight *flight, int error)
{
	struct hfk_long_text step = { "" };

	if (error == ENOENT)
		hfk_append(&step, "create that folder");
	else if (error == ENOSPC || error == EDQUOT)
		hfk_append(&step, "make room, or lower the quota");
	else
		hfk_append(&step, "choose a writable folder that uid %u owns", geteuid());
	return hfk_fail("cannot save captures in %s: %s; %s", hfk_printable(flight->folder).s,
			strerror(error), step.s);
}

static void close_draft(struct hfk_flight *flight, bool remove)
{
	struct draft *draft = &flight->draft;

	hfk_capture_writer_free(draft->writer);
	if (draft->fd >= 0 && remove)
		unlinkat(draft->folder, draft->draft_name, 0);
	if (draft->fd >= 0)
		close(draft->fd);
	if (draft->folder >= 0)
		close(draft->folder);
	flight->is_saving = false;
}

/* The folder is looked up each time, since it may have been made anew. */
static int create_draft(struct hfk_flight *flight)
{
	struct draft *draft = &flight->draft;

	*draft = (struct draft){ .fd = -1, .name = hfk_name_for_capture() };
	snprintf(draft->draft_name, sizeof(draft->draft_name), "%s" HFK_DRAFT_SUFFIX,
		 draft->name.s);
	draft->folder = open(flight->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (draft->folder >= 0)
		draft->fd = openat(draft->folder, draft->draft_name,
				   O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return draft->fd < 0 ? cannot_save(flight, errno) : 0;
}

static int make_room(const struct hfk_flight *flight, u64 more)
{
	const struct draft *draft = &flight->draft;
	u64 size = lseek(draft->fd, 0, SEEK_CUR) + more + SPARE_BYTES;
	int error;

	if (size > flight->options.quota)
		return hfk_fail("one capture would pass the quota of %s; raise it",
				hfk_format_size(flight->options.quota).s);
	error = hfk_trim_captures(draft->folder, draft->draft_name, flight->options.quota - size);
	return error ? cannot_save(flight, error) : 0;
}

static int write_span(const struct hfk_flight *flight, const struct hfk_span *span)
{
	return hfk_capture_writer_add_chunks(flight->draft.writer, span->bytes, span->size) ?
		       cannot_save(flight, errno) :
		       0;
}

static int write_past(struct hfk_flight *flight, u64 begin)
{
	const struct hfk_span *first = TAILQ_FIRST(&flight->spans), *span;
	struct hfk_capture excerpt = *flight->capture;
	struct draft *draft = &flight->draft;
	u64 size = flight->kept;

	for (; first && first->end <= begin && TAILQ_NEXT(first, link);
	     first = TAILQ_NEXT(first, link))
		size -= first->size;
	draft->begin = max_u64(max_u64(begin, flight->forgotten_until), excerpt.begin);
	if (first)
		draft->begin = min_u64(draft->begin, first->begin);
	excerpt.begin = draft->begin;
	if (make_room(flight, size))
		return -1;
	draft->writer = hfk_capture_writer_new(draft->fd, &excerpt);
	if (!draft->writer ||
	    hfk_capture_writer_skip(draft->writer, first ? first->events_before : 0))
		return cannot_save(flight, errno);
	for (span = first; span; span = TAILQ_NEXT(span, link))
		if (write_span(flight, span))
			return -1;
	return 0;
}

static void give_up(struct hfk_flight *flight, const char *why)
{
	flight->counts.failed++;
	tell(flight, "nothing was saved of %s: %s", why, hfk_last_error());
	close_draft(flight, true);
}

/*
 * The capture's subject is in the file by now, so the file stays even if the rest cannot be
 * written.
 */
static void publish(struct hfk_flight *flight, u64 end, bool has_failed)
{
	struct draft *draft = &flight->draft;
	struct hfk_long_text shortfall = { "" };

	if (has_failed)
		hfk_append(&shortfall, ". It is cut short: %s", hfk_last_error());
	if (hfk_capture_writer_finish(draft->writer, end) && !has_failed)
		hfk_append(&shortfall, ". It is cut short: %s", hfk_last_error());
	if (renameat(draft->folder, draft->draft_name, draft->folder, draft->name.s)) {
		cannot_save(flight, errno);
		give_up(flight, draft->why);
		return;
	}
	flight->counts.saved++;
	tell(flight, "saved %s s around %s in %s/%s%s",
	     hfk_format_seconds(sub_sat(end, draft->begin), 1).s, draft->why, flight->folder,
	     draft->name.s, shortfall.s);
	close_draft(flight, false);
}

static void save(struct hfk_flight *flight, u64 begin, u64 end, const char *why)
{
	if (!flight->is_saving) {
		if (create_draft(flight) ||
		    write_past(flight, sub_sat(begin, flight->options.before_ns))) {
			give_up(flight, why);
			return;
		}
		snprintf(flight->draft.why, sizeof(flight->draft.why), "%s", why);
		flight->is_saving = true;
	}
	flight->draft.until = max_u64(flight->draft.until, end + flight->options.after_ns);
}

static bool is_allowed(struct hfk_flight *flight, enum reason reason, u64 time)
{
	if (time < flight->next_allowed[reason]) {
		flight->counts.skipped++;
		return false;
	}
	flight->next_allowed[reason] = time + flight->options.spacing_ns;
	return true;
}

void hfk_flight_see_job(struct hfk_flight *flight, const struct hfk_job *job,
			const struct hfk_path *path)
{
	char why[sizeof(flight->draft.why)];

	if (path->paging_ns <= flight->options.trigger_ns || !is_allowed(flight, STALL, job->done))
		return;
	snprintf(why, sizeof(why), "a stall of %s by %s %u", hfk_format_duration(path->paging_ns).s,
		 job->task->process_comm, job->task->pid);
	save(flight, hfk_path_begin(job, path), job->done, why);
}

void hfk_flight_request(struct hfk_flight *flight, u64 now)
{
	if (is_allowed(flight, REQUEST, now))
		save(flight, now, now, "a request");
	else
		tell(flight, "a request comes too soon after the last; try again in %s s",
		     hfk_format_seconds(flight->next_allowed[REQUEST] - now, 1).s);
}

static void forget_oldest(struct hfk_flight *flight)
{
	struct hfk_span *span = TAILQ_FIRST(&flight->spans);

	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): TAILQ_REMOVE moves the head on */
	TAILQ_REMOVE(&flight->spans, span, link);
	flight->kept -= span->size;
	flight->forgotten_until = span->end;
	free(span);
}

void hfk_flight_add(struct hfk_flight *flight, struct hfk_span *span)
{
	/* The other half of the quota is for what comes after. */
	u64 most = min_u64(MOST_KEPT, flight->options.quota / 2);

	if (flight->is_saving && (make_room(flight, span->size) || write_span(flight, span)))
		publish(flight, span->begin, true);
	while (flight->kept && flight->kept + span->size > most)
		forget_oldest(flight);
	TAILQ_INSERT_TAIL(&flight->spans, span, link);
	flight->kept += span->size;
}

void hfk_flight_advance(struct hfk_flight *flight, u64 now, bool is_last)
{
	u64 horizon = sub_sat(now, flight->options.before_ns + LONGEST_STALL_NS);

	if (flight->is_saving && (is_last || now >= flight->draft.until))
		publish(flight, now, false);
	while (flight->kept && TAILQ_FIRST(&flight->spans)->end < horizon)
		forget_oldest(flight);
}

const struct hfk_flight_counts *hfk_flight_counts(const struct hfk_flight *flight)
{
	return &flight->counts;
}

struct hfk_flight *hfk_flight_new(const struct hfk_flight_options *options,
				  const struct hfk_capture *capture)
{
	struct hfk_flight *flight = hfk_zalloc(sizeof(*flight));
	int result;

	if (!flight)
		return NULL;
	flight->options = *options;
	flight->capture = capture;
	TAILQ_INIT(&flight->spans);
	flight->folder = strdup(options->folder);
	result = flight->folder ? create_draft(flight) : hfk_out_of_memory();
	if (flight->folder)
		close_draft(flight, true);
	if (!result)
		return flight;
	hfk_flight_free(flight);
	return NULL;
}

void hfk_flight_free(struct hfk_flight *flight)
{
	if (!flight)
		return;
	if (flight->is_saving)
		close_draft(flight, false);
	while (flight->kept)
		forget_oldest(flight);
	free(flight->folder);
	free(flight);
}
