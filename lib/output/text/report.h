/* SPDX-License-Identifier: LGPL-2.1 */
/* The parts of the text report that a merged capture's has too. A host is NULL if there is one. */
#ifndef HFK_OUTPUT_TEXT_REPORT_H
#define HFK_OUTPUT_TEXT_REPORT_H

#include <stdio.h>

#include "views/report/report.h"

#define HFK_SHOWN_STALLS 4

struct hfk_shown_stall {
	const struct hfk_report *report;
	size_t index;
	const char *host;
};

void hfk_print_stalls(FILE *out, const struct hfk_shown_stall shown[], size_t count, u64 total);

/* Ready for use once the first two fields are set, and the rest is zero. */
struct hfk_finding_printer {
	FILE *out;
	struct hfk_symbols *symbols;
	size_t offered;
	size_t shown;
	u64 first_ns;
	u64 left_ns;
};

/*
 * Takes every finding, the worst first. Prints the findings that matter, and then sums up the
 * rest.
 */
void hfk_offer_finding(struct hfk_finding_printer *printer, const struct hfk_report *report,
		       size_t index, const char *host);
void hfk_end_findings(const struct hfk_finding_printer *printer, const struct hfk_report *report);

#endif
