// SPDX-License-Identifier: LGPL-2.1
/*
 * Collects the completed jobs into stalls, findings, staged copies and slow jobs, and ranks them.
 */
#include <stdlib.h>

#include "hfk/hfk.h"
#include "base/text.h"
#include "model/model.h"
#include "model/selection.h"
#include "views/remedies/circumstances.h"
#include "views/report/calls.h"
#include "views/report/report.h"

static int compare_stalls(const void *first, const void *second)
{
	const struct hfk_stall *a = first, *b = second;
	int order = descending(hfk_rank_of(&a->path), hfk_rank_of(&b->path));

	order = order ?: descending(a->path.paging_ns, b->path.paging_ns);
	order = order ?: descending(a->path.inherited_ns, b->path.inherited_ns);
	return order ?: descending(b->end, a->end);
}

static int compare_slow(const void *first, const void *second)
{
	const struct hfk_stall *a = first, *b = second;

	return descending(a->end - a->start, b->end - b->start);
}

static int compare_charges(const void *first, const void *second)
{
	const struct hfk_charge *a = first, *b = second;

	return descending(a->paging.ns, b->paging.ns) ?: descending(b->paging.end, a->paging.end);
}

static int compare_unproven(const void *first, const void *second)
{
	const struct hfk_unproven *a = *(void *const *)first, *b = *(void *const *)second;

	return descending(a->ns, b->ns);
}

static void sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	if (count > 1)
		qsort(items, count, size, compare);
}

struct hfk_stall hfk_describe_job(const struct hfk_job *job, const struct hfk_path *path)
{
	return (struct hfk_stall){
		.task = job->task,
		.range = job->range,
		.engine = job->engine,
		.context = job->context,
		.seqno = job->seqno,
		.begin = hfk_path_begin(job, path),
		.submit = job->submit,
		.run = job->run,
		.start = hfk_job_start(job),
		.end = job->done,
		.dependency_context = job->dependency_context,
		.dependency_seqno = job->dependency_seqno,
		.inexact = hfk_is_inexact(job, path),
		.call = job->call,
	};
}

static struct hfk_stall stall_of(const struct hfk_job *job, const struct hfk_path *path)
{
	hfk_get(job->task);
	hfk_get(job->range);
	return hfk_describe_job(job, path);
}

static void release_stall(struct hfk_stall *stall)
{
	hfk_put(stall->task);
	hfk_put(stall->range);
	hfk_path_release(&stall->path);
}

/* Keeps the worst stalls, within this report's share of each limit among @reports. */
static void trim_stalls(struct hfk_report *report, size_t reports)
{
	sort(report->stalls, report->stall_count, sizeof(*report->stalls), compare_stalls);
	while (report->stall_count > HFK_MAX_STALLS / reports ||
	       report->stall_charges > HFK_MAX_STALL_CHARGES / reports) {
		struct hfk_stall *least = &report->stalls[--report->stall_count];

		report->stall_charges -= least->path.capacity;
		release_stall(least);
	}
}

static int add_stall(struct hfk_report *report, const struct hfk_job *job, struct hfk_path *path)
{
	struct hfk_stall *stall;

	report->delayed_jobs++;
	report->stall_paging_ns += path->paging_ns;

	/* Sort only now and then, by letting the list overshoot. */
	if (report->stall_count > mul_div(HFK_MAX_STALLS, 125, 100) ||
	    report->stall_charges > mul_div(HFK_MAX_STALL_CHARGES, 125, 100))
		trim_stalls(report, 1);
	if (hfk_grow(&report->stalls, &report->stall_capacity, report->stall_count, sizeof(*stall)))
		return -1;
	stall = &report->stalls[report->stall_count++];
	*stall = stall_of(job, path);
	stall->path = *path;
	*path = (struct hfk_path){ 0 };
	report->stall_charges += stall->path.capacity;
	sort(stall->path.charges, stall->path.count, sizeof(struct hfk_charge), compare_charges);
	return 0;
}

static void add_slow_job(struct hfk_report *report, const struct hfk_job *job,
			 const struct hfk_path *path)
{
	struct hfk_stall *least = &report->slow[min_u64(report->slow_jobs, HFK_MAX_SLOW_JOBS - 1)];

	report->slow_jobs++;
	if (job->done - hfk_job_start(job) <= least->end - least->start)
		return;
	release_stall(least);
	*least = stall_of(job, path);
	sort(report->slow, hfk_slow_count(report), sizeof(*least), compare_slow);
}

/* These are the jobs for which paging has been ruled out. */
static void forget_slow_jobs(struct hfk_report *report)
{
	size_t i;

	while (report->copies_count)
		release_stall(&report->copies[--report->copies_count].slowest);
	for (i = 0; i < hfk_slow_count(report); i++)
		release_stall(&report->slow[i]);
	report->slow_jobs = 0;
}

static int compare_copies(const void *first, const void *second)
{
	const struct hfk_copies *a = first, *b = second;

	return descending(a->ns, b->ns);
}

/* Adds a staged copy to the sums of its process and function. False past HFK_MAX_COPIES. */
static bool add_copy(struct hfk_report *report, const struct hfk_job *job,
		     const struct hfk_path *path)
{
	struct hfk_copies *copies = report->copies, *end = copies + report->copies_count;
	const struct hfk_traits *traits =
		hfk_map_get(&report->analysis.traits.by_pid, job->task->host_pid);
	struct hfk_call_paging paging = hfk_call_paging(path);
	u64 ns = job->done - job->submit;

	while (copies < end && (copies->slowest.engine != job->engine ||
				copies->slowest.task->host_pid != job->task->host_pid))
		copies++;
	if (copies == report->copies + HFK_MAX_COPIES)
		return false;
	report->copies_count += copies == end;
	if (ns > copies->slowest.end - copies->slowest.submit) {
		release_stall(&copies->slowest);
		copies->slowest = stall_of(job, path);
	}
	copies->is_torch = traits && traits->flags & HFK_USES_TORCH;
	copies->calls++;
	copies->bytes += job->call.bytes;
	copies->ns += ns;
	copies->inside_ns += paging.inside_ns;
	copies->faults_inside += paging.faults_inside;
	return true;
}

/*
 * Paging is ruled out only for a job that was watched throughout, and whose own paging was small.
 * The job's wait behind other jobs does not count, since that may be their paging.
 */
static bool is_slow_without_paging(const struct hfk_report *report, const struct hfk_job *job,
				   const struct hfk_path *path)
{
	/* Start-up hides some of the paging inside such a call. */
	if (job->call.in_startup)
		return false;
	/* A profiler's file shows what such a call waited for. */
	if (job->call.only_waits && job->call.device_idle_since)
		return false;
	/* The device's paging holds up more jobs than the one that is charged. */
	if (job->process && hfk_device_paging_total_ns(&job->process->device_paging) -
					    job->device_paging_before_ns >=
				    path->paging_ns + NS_PER_MS)
		return false;
	return job->submitter && !job->within_wait && !hfk_is_inexact(job, path) &&
	       job->done - hfk_job_start(job) >= HFK_SLOW_JOB_NS + 2 * path->paging_ns &&
	       report->analysis.model.worker_paging_ns - job->worker_paging_before_ns < NS_PER_MS;
}

static bool selects(const struct hfk_analysis *analysis, const struct hfk_task *task, u64 begin,
		    u64 end)
{
	const struct hfk_read_options *selection = analysis->listener.selection;

	return !selection || (hfk_selects_task(selection, task) &&
			      hfk_selects_time(selection, &analysis->capture, begin, end));
}

static int on_event(void *owner, const struct hfk_event *event)
{
	struct hfk_report *report = owner;
	const struct hfk_profiled *profiled = report->analysis.capture.profiled;

	if (event->type == HFK_RECORD_PAGING && profiled &&
	    selects(&report->analysis, event->task, event->paging.begin, event->paging.end) &&
	    hfk_device_delays_add_paging(&report->device_delays, &profiled->operators, event))
		return -1;
	return report->also.on_event ? report->also.on_event(report->also.owner, event) : 0;
}

static int pass_on(const struct hfk_report *report, const struct hfk_job *job,
		   struct hfk_path *path)
{
	return report->also.on_job ? report->also.on_job(report->also.owner, job, path) : 0;
}

static int on_job(void *owner, const struct hfk_job *job, struct hfk_path *path)
{
	bool sees_idleness = hfk_shows_idleness(job, path), is_staged;
	struct hfk_report *report = owner;
	size_t i;

	if (!hfk_is_programs_job(job, path))
		return pass_on(report, job, path);
	hfk_far_buffers_add(&report->far_buffers, job);
	is_staged = hfk_is_staged_copy(job, path) && add_copy(report, job, path);
	for (i = 0; i < path->count; i++)
		if (!hfk_is_inherited(&path->charges[i]) &&
		    hfk_findings_add(&report->findings, &path->charges[i], job, sees_idleness,
				     report->analysis.watched_jobs))
			return -1;
	report->worst_ns = max_u64(report->worst_ns, path->paging_ns);
	if (!sees_idleness)
		path->starved_ns = HFK_UNKNOWN;
	if (pass_on(report, job, path) ||
	    (job->task && hfk_labelled_add_job(&report->labelled, job->task,
					       hfk_is_stall(report, path) ? path->paging_ns : 0)))
		return -1;
	if (hfk_is_stall(report, path))
		return add_stall(report, job, path);
	if (!is_staged && is_slow_without_paging(report, job, path))
		add_slow_job(report, job, path);
	return 0;
}

static int on_gap(void *owner, const struct hfk_gap *gap)
{
	struct hfk_report *report = owner;

	if (!selects(&report->analysis, gap->task, gap->begin, gap->end))
		return 0;
	if (report->also.on_gap && report->also.on_gap(report->also.owner, gap))
		return -1;
	return hfk_gap_list_add(&report->gaps, gap);
}

static int on_delay(void *owner, const struct hfk_device_delay *delay,
		    const struct hfk_gap *reasons)
{
	struct hfk_report *report = owner;

	if (!selects(&report->analysis, delay->task, delay->begin, delay->end))
		return 0;
	if (report->also.on_delay && report->also.on_delay(report->also.owner, delay, reasons))
		return -1;
	return hfk_device_delays_add(&report->device_delays, delay, reasons);
}

static void check_for_unwatched_wakers(struct hfk_report *report)
{
	const struct hfk_gap_part *part = hfk_largest_part(&report->gaps, HFK_KIND_UNWATCHED);

	if (part && part->by && part->ns >= HFK_FREEZE_NS)
		hfk_add_blind_spot(
			&report->blind_spots,
			"Jobs waited for %s %u, which was not watched. Record with --all to see its paging.",
			part->by->process_comm, part->by->pid);
}

static int conclude(struct hfk_report *report)
{
	const struct hfk_map *unproven = &report->analysis.walker.unproven.entries;
	struct hfk_blind_spots *spots = &report->blind_spots;

	/*
	 * An imported file shows only at its end that it lacks paging, which then cannot be ruled
	 * out.
	 */
	if (hfk_capture_fact(&report->analysis.capture, HFK_FACT_ABSENT "paging"))
		forget_slow_jobs(report);
	trim_stalls(report, 1);
	sort(report->copies, report->copies_count, sizeof(*report->copies), compare_copies);
	report->verdict = hfk_verdict_of(&report->analysis, report->delayed_jobs);
	report->unproven = hfk_map_sorted(unproven, compare_unproven);
	if (!report->unproven || hfk_device_delays_rank(&report->device_delays) ||
	    hfk_findings_rank(&report->findings, &report->analysis.replay.fixes,
			      report->min_stall_ns) ||
	    hfk_find_circumstances(&report->findings, &report->analysis))
		return -1;
	hfk_far_buffers_rank(&report->far_buffers, &report->analysis.capture);
	hfk_labelled_rank(&report->labelled, &report->analysis.capture);
	while (report->unproven_count < unproven->count &&
	       report->unproven[report->unproven_count]->ns)
		report->unproven_count++;

	check_for_unwatched_wakers(report);
	hfk_find_blind_spots(spots, &report->analysis);
	if (report->delayed_jobs > report->stall_count)
		hfk_add_blind_spot(spots, "Only the worst %s of %s stalls are listed.",
				   hfk_format_count(report->stall_count).s,
				   hfk_format_count(report->delayed_jobs).s);
	if (report->findings.unlisted_ns)
		hfk_add_blind_spot(spots, "Past the limit of %s findings, %s of paging is in none.",
				   hfk_format_count(HFK_MAX_FINDINGS).s,
				   hfk_format_duration(report->findings.unlisted_ns).s);
	return 0;
}

int hfk_report_fill_from(struct hfk_report *report, struct hfk_input *input,
			 const struct hfk_read_options *options, const struct hfk_listener *also)
{
	struct hfk_listener listener = {
		.on_job = on_job,
		.on_gap = on_gap,
		.on_delay = on_delay,
		.wants_fixes = true,
		.owner = report,
		.with = hfk_read_with(options),
	};

	report->min_stall_ns = options->min_stall_ns;
	report->is_filtered = !hfk_selects_all(options);
	if (also)
		report->also = *also;
	listener.on_event = report->also.on_event || listener.with ? on_event : NULL;
	listener.wants_every_job = report->also.wants_every_job;
	if (report->is_filtered) {
		listener.selection = options;
		hfk_add_blind_spot(
			&report->blind_spots,
			"Only the jobs %s are shown. What is lost or not charged is of all jobs.",
			hfk_selection_text(options).s);
	}
	return hfk_analyse_input(&report->analysis, input, &listener) ?: conclude(report);
}

int hfk_report_fill(struct hfk_report *report, int fd, const char *name,
		    const struct hfk_read_options *options, const struct hfk_listener *also)
{
	struct hfk_input input;
	int result;

	if (hfk_input_start(&input, fd, name))
		return -1;
	result = hfk_report_fill_from(report, &input, options, also);
	hfk_input_close(&input);
	return result;
}

void hfk_report_shrink(struct hfk_report *report, size_t reports)
{
	size_t stalls = report->stall_count, findings = report->findings.proven.count;

	hfk_dependencies_release(&report->analysis.dependencies);
	hfk_model_shrink(&report->analysis.model);
	hfk_fixes_release(&report->analysis.replay.fixes);
	hfk_traits_release(&report->analysis.traits);
	trim_stalls(report, reports);
	if (report->stall_count < stalls) {
		report->stall_capacity = report->stall_count + 1;
		report->stalls =
			reallocarray(report->stalls, report->stall_capacity, sizeof(*report->stalls)) ?:
				report->stalls;
	}
	hfk_finding_list_trim(&report->findings.proven, HFK_MAX_FINDINGS / reports);
	if (report->stall_count < stalls || report->findings.proven.count < findings)
		hfk_add_blind_spot(
			&report->blind_spots,
			"Only the worst of its stalls and findings are listed beside those of the other hosts; --host lists more.");
}

uint64_t hfk_report_worst_ns(const struct hfk_report *report)
{
	return report->worst_ns;
}

void hfk_report_delay(const struct hfk_report *report, uint64_t *least_ns, uint64_t *most_ns,
		      uint64_t *span_ns)
{
	*least_ns = report->verdict.delay.least;
	*most_ns = report->verdict.delay.most;
	*span_ns = report->verdict.span_ns;
}

uint64_t hfk_report_jobs(const struct hfk_report *report)
{
	const struct hfk_analysis *analysis = &report->analysis;

	return hfk_capture_fact(&analysis->capture, HFK_FACT_ABSENT "paging") ?
		       0 :
		       analysis->watched_jobs;
}

void hfk_report_free_single(struct hfk_report *report)
{
	size_t i;

	if (!report)
		return;
	for (i = 0; i < report->stall_count; i++)
		release_stall(&report->stalls[i]);
	forget_slow_jobs(report);
	free(report->stalls);
	free(report->unproven);
	hfk_findings_release(&report->findings);
	hfk_far_buffers_release(&report->far_buffers);
	hfk_labelled_release(&report->labelled);
	hfk_gap_list_release(&report->gaps);
	hfk_device_delays_release(&report->device_delays);
	hfk_analysis_release(&report->analysis);
	free(report);
}
