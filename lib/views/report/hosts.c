// SPDX-License-Identifier: LGPL-2.1
/* Reads each host of a merged capture into a report of its own. */
#include <stdlib.h>
#include <string.h>

#include "views/report/hosts.h"
#include "views/report/stall_histogram.h"

static const char *boot_of(const struct hfk_host_report *host)
{
	return hfk_capture_fact(&host->report->analysis.capture, HFK_FACT_BOOT) ?: "";
}

/* Two sessions on one machine may have watched the same process. */
static void check_for_twin(const struct hfk_hosts *hosts, const struct hfk_host_report *host)
{
	const struct hfk_host_report *other;

	for (other = hosts->items; other < host && *boot_of(host); other++) {
		if (strcmp(boot_of(other), boot_of(host)) != 0 ||
		    other->member->begin >= host->member->end ||
		    host->member->begin >= other->member->end)
			continue;
		hfk_add_blind_spot(
			&host->report->blind_spots,
			"%s was recorded on the same machine meanwhile, so a job may count twice.",
			other->member->name);
		return;
	}
}

static int read_hosts(struct hfk_report *whole, struct hfk_input *input, hfk_host_filler fill_host,
		      void *owner)
{
	size_t count = input->merged->count;
	struct hfk_hosts *hosts = hfk_zalloc(sizeof(*hosts) + count * sizeof(hosts->items[0]));
	struct hfk_host_report *host;

	whole->hosts = hosts;
	if (!hosts)
		return -1;
	hosts->merged = *input->merged;
	while (hosts->count < count) {
		host = &hosts->items[hosts->count];
		host->member = &hosts->merged.members[hosts->count++];
		host->report = hfk_zalloc(sizeof(*host->report));
		input->member = host->member;
		if (!host->report || fill_host(owner, input, host->report))
			return -1;
		hfk_stall_histogram_fill(host->report, hosts->merged.span, host->bins,
					 HFK_HOST_BINS);
		check_for_twin(hosts, host);
		hfk_report_shrink(host->report, count);
		if (hfk_verdict_is_worse(&host->report->verdict, &whole->verdict))
			whole->verdict = host->report->verdict;
		whole->worst_ns = max_u64(whole->worst_ns, host->report->worst_ns);
		whole->min_stall_ns = host->report->min_stall_ns;
		whole->delayed_jobs += host->report->delayed_jobs;
		whole->stall_paging_ns += host->report->stall_paging_ns;
		whole->analysis.watched_jobs += hfk_report_jobs(host->report);
	}
	return 0;
}

int hfk_read_each_host(struct hfk_report *report, int fd, const char *name,
		       hfk_host_filler fill_host, void *owner)
{
	struct hfk_input input;
	int result;

	if (hfk_input_start(&input, fd, name))
		return -1;
	result = input.merged ? read_hosts(report, &input, fill_host, owner) :
				fill_host(owner, &input, report);
	hfk_input_close(&input);
	return result;
}

void hfk_hosts_free(struct hfk_hosts *hosts)
{
	while (hosts && hosts->count)
		hfk_report_free_single(hosts->items[--hosts->count].report);
	free(hosts);
}
