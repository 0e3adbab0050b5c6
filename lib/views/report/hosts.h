/* SPDX-License-Identifier: LGPL-2.1 */
/* A merged capture's report: one for each host, worked out as if it were alone. */
#ifndef HFK_VIEWS_REPORT_HOSTS_H
#define HFK_VIEWS_REPORT_HOSTS_H

#include "views/report/report.h"

#define HFK_HOST_BINS 40

struct hfk_host_report {
	const struct hfk_member *member;
	struct hfk_report *report;
	/* The paging of the host's stalls, over the whole merged capture. */
	u64 bins[HFK_HOST_BINS];
};

struct hfk_hosts {
	struct hfk_merged merged;
	size_t count;
	struct hfk_host_report items[];
};

/* Must fill in @report, which is zeroed, from the input's present host. */
typedef int (*hfk_host_filler)(void *owner, struct hfk_input *input, struct hfk_report *report);

/*
 * Has @fill_host fill in @report. For a merged input, it fills in a report for each host under
 * @report.
 */
int hfk_read_each_host(struct hfk_report *report, int fd, const char *name,
		       hfk_host_filler fill_host, void *owner);
void hfk_hosts_free(struct hfk_hosts *hosts);

#define hfk_for_each_host(host, hosts) \
	for ((host) = (hosts)->items; (host) < (hosts)->items + (hosts)->count; (host)++)

#endif
