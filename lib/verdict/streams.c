// SPDX-License-Identifier: LGPL-2.1
/*
 * Each stream has the lead of its latest work. Work can begin no earlier than its launch, nor than
 * the end of the work ahead of it. So a thread's lead reaches the device only where that was idle.
 */
#include "verdict/streams.h"

#define STREAMS 16
/* Work that begins this much later than it could has waited for something else. */
#define UNEXPLAINED_NS NS_PER_MS

struct stream {
	u64 id;
	u64 done; /* 0 if it is unused */
	struct hfk_lead lead[HFK_SLOTS];
};

struct hfk_streams {
	struct stream *last; /* that was given work */
	struct stream items[STREAMS];
};

#define for_each_stream(stream, streams) \
	for ((stream) = (streams)->items; (stream) < (streams)->items + STREAMS; (stream)++)

/* Its place, or else the place that was done longest ago, emptied. */
static struct stream *stream_of(struct hfk_streams *streams, u64 id)
{
	struct stream *stream, *oldest = streams->items;

	for_each_stream(stream, streams) {
		if (stream->done && stream->id == id)
			return stream;
		if (stream->done < oldest->done)
			oldest = stream;
	}
	*oldest = (struct stream){ .id = id };
	return oldest;
}

/* The other stream that was done soonest after about @time, or NULL. */
static const struct stream *awaited_stream(const struct hfk_streams *streams, u64 time)
{
	const struct stream *stream, *found = NULL;

	for_each_stream(stream, streams)
		if (stream->done + UNEXPLAINED_NS >= time && (!found || stream->done < found->done))
			found = stream;
	return found;
}

int hfk_streams_add(const struct hfk_replay *replay, struct hfk_thread *thread,
		    const struct hfk_device_work *work)
{
	struct hfk_replayed_process *process = thread->process->replayed;
	u64 given = min_u64(work->call_end, work->begin), ahead_done;
	u64 before[HFK_SLOTS], after[HFK_SLOTS], during[HFK_SLOTS];
	const struct hfk_replayed_thread *own = thread->replayed;
	const struct stream *ahead;
	struct stream *stream;
	unsigned int slot;

	process->streams = process->streams ?: hfk_zalloc(sizeof(*process->streams));
	if (!process->streams)
		return -1;
	stream = stream_of(process->streams, work->stream);
	ahead = stream;
	ahead_done = min_u64(stream->done, work->begin);
	if (work->begin > max_u64(given, ahead_done) + UNEXPLAINED_NS) {
		ahead = awaited_stream(process->streams, work->begin);
		ahead_done = work->begin;
	}
	hfk_growth_within(replay, own, work->call_begin, given, before);
	hfk_growth_since(replay, own, given, after);
	/* A staged copy goes on only as fast as its thread can page. */
	hfk_growth_within(replay, own, given, work->is_copy ? work->end : given, during);
	hfk_for_each_slot(slot, replay) {
		u64 queued_ns = sub_sat(ahead_done, work->call_begin + before[HFK_ALL_PAGING]);
		u64 idle_ns = sub_sat(given, ahead_done);
		struct hfk_lead lead = own->lead[slot];
		u64 least = sub_sat(lead.least, after[slot]),
		    most = sub_sat(lead.most, after[slot]);

		if (ahead) {
			least = min_u64(least + queued_ns, ahead->lead[slot].least + idle_ns);
			most = min_u64(most + queued_ns, ahead->lead[slot].most + idle_ns);
		} else {
			least = min_u64(least, process->slots[slot].mark.least);
		}
		hfk_lead_set(&lead, least + during[slot], most + during[slot],
			     ahead && ahead->done ? ahead->lead[slot].doubt : HFK_DOUBT_DEVICE);
		stream->lead[slot] = lead;
	}
	stream->done = max_u64(stream->done, work->end);
	process->streams->last = stream;
	return 0;
}

static bool is_done_by(const struct stream *stream, u64 time)
{
	return stream->done && stream->done <= time + HFK_DEVICE_CLOCK_NS;
}

static const struct stream *last_done_by(const struct hfk_streams *streams, u64 time)
{
	const struct stream *stream, *last = NULL;

	for_each_stream(stream, streams)
		if (is_done_by(stream, time) && (!last || stream->done > last->done))
			last = stream;
	return last;
}

/* A file does not tell which streams a call waited for. The least allows for all that were done. */
static u64 least_reach(const struct hfk_streams *streams, unsigned int slot, u64 done, u64 ready)
{
	const struct stream *stream;
	u64 reach = UINT64_MAX / 2;

	for_each_stream(stream, streams)
		if (is_done_by(stream, done))
			reach = min_u64(reach,
					stream->lead[slot].least + sub_sat(ready, stream->done));
	return reach;
}

void hfk_streams_wait(const struct hfk_replay *replay, struct hfk_thread *thread,
		      const struct hfk_job *job)
{
	const struct hfk_streams *streams = thread->process->replayed->streams;
	const struct stream *awaited = last_done_by(streams, job->done);
	u64 inside[HFK_SLOTS], after[HFK_SLOTS], ready, waited_ns;
	struct hfk_replayed_thread *own = thread->replayed;
	unsigned int slot;

	if (job->call.kind != HFK_CALL_SYNCHRONISE && job->call.kind != HFK_CALL_SYNCHRONISE_ALL &&
	    (!hfk_has_copied(&job->call) || !is_done_by(streams->last, job->done)))
		return;
	hfk_growth_since(replay, own, job->submit, inside);
	ready = min_u64(max_u64(job->submit, awaited ? awaited->done : 0), job->done);
	/* It has waited for an event, behind which the stream has more work. */
	if (!is_done_by(streams->last, job->done) &&
	    job->done >= ready + inside[HFK_ALL_PAGING] + HFK_DEVICE_WAIT_NS) {
		awaited = streams->last;
		ready = job->done;
	}
	if (!awaited)
		return;
	hfk_growth_since(replay, own, ready, after);
	waited_ns = sub_sat(ready + after[HFK_ALL_PAGING], job->submit + inside[HFK_ALL_PAGING]);
	hfk_for_each_slot(slot, replay) {
		const struct hfk_lead *other = &awaited->lead[slot];
		u64 spare_ns = sub_sat(ready, awaited->done);
		u64 least = min_u64(other->least + spare_ns,
				    least_reach(streams, slot, job->done, ready));
		struct hfk_lead *lead = &own->lead[slot];

		hfk_lead_set(lead, min_u64(lead->least + waited_ns, least + after[slot]),
			     min_u64(lead->most + waited_ns, other->most + spare_ns + after[slot]),
			     other->doubt);
	}
}

void hfk_streams_limit(const struct hfk_replay *replay, const struct hfk_thread *thread,
		       struct hfk_job *job)
{
	const struct stream *last = thread->process->replayed->streams->last;
	u64 idle_ns = sub_sat(job->done, last->done);
	unsigned int slot;

	hfk_for_each_slot(slot, replay) {
		struct hfk_lead *lead = &job->replayed->lead[slot];
		const struct hfk_lead *other = &last->lead[slot];

		hfk_lead_set(lead, min_u64(lead->least, other->least + idle_ns),
			     min_u64(lead->most, other->most + idle_ns), other->doubt);
	}
}
