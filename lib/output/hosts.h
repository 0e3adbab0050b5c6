/* SPDX-License-Identifier: LGPL-2.1 */
/* What the outputs of a merged capture share. Each takes the report that has the hosts. */
#ifndef HFK_OUTPUT_HOSTS_H
#define HFK_OUTPUT_HOSTS_H

#include "views/report/hosts.h"
#include "output/json/items.h"

#define HFK_NO_COLLECTIVES \
	"hfk sees no collectives, so nothing here says that one host waited for another."

/* An item of one host's list. */
struct hfk_ranked {
	const struct hfk_host_report *host;
	size_t index;
	u64 keys[3];
};

/* Every host's @list as one list, in the order of any report. The caller frees it. */
struct hfk_ranked *hfk_rank_items(const struct hfk_report *report, enum hfk_list list,
				  size_t *count);
struct hfk_long_text hfk_hosts_verdict(const struct hfk_report *report);
/* Whether any host lost something, or had no job to judge. */
const struct hfk_host_report *hfk_worst_host(const struct hfk_report *report);
bool hfk_hosts_are_incomplete(const struct hfk_report *report);
/* Each blind spot once, after the names of the hosts that have it. */
void hfk_each_hosts_spot(const struct hfk_report *report,
			 void (*take)(void *owner, const char *sentence), void *owner);

#endif
