/* SPDX-License-Identifier: LGPL-2.1 */
/* The findings of a text report, one paragraph for each fix. A host is NULL if there is one. */
#ifndef HFK_OUTPUT_TEXT_FINDINGS_H
#define HFK_OUTPUT_TEXT_FINDINGS_H

#include <stdio.h>

#include "views/report/report.h"

#define HFK_SHOWN_FIXES 3

struct hfk_symbols;

/* Ready for use once the first three fields are set, and the rest is zero. */
struct hfk_finding_printer {
	FILE *out;
	struct hfk_symbols *symbols;
	const struct hfk_report *whole;
	const struct hfk_finding *first_of[HFK_SHOWN_FIXES]; /* each fix that was shown */
	size_t shown;
	size_t left;
	u64 first_ns;
	u64 left_ns;
	u64 last_remedy; /* a hash of its text */
};

/* Takes every finding, the worst first. Prints the fixes that matter, and then counts the rest. */
void hfk_offer_finding(struct hfk_finding_printer *printer, const struct hfk_report *report,
		       size_t index, const char *host);
void hfk_end_findings(const struct hfk_finding_printer *printer);
void hfk_print_possible(struct hfk_finding_printer *printer, const struct hfk_report *report,
			const char *host);

#endif
