/* SPDX-License-Identifier: LGPL-2.1 */
/* The parts of the text report that a merged capture's has too. A host is NULL if there is one. */
#ifndef HFK_OUTPUT_TEXT_REPORT_H
#define HFK_OUTPUT_TEXT_REPORT_H

#include <stdio.h>

#include "views/report/report.h"

#define HFK_SHOWN_STALLS 3

struct hfk_shown_stall {
	const struct hfk_report *report;
	size_t index;
	const char *host;
};

void hfk_print_stalls(FILE *out, const struct hfk_shown_stall shown[], size_t count, u64 total);
void hfk_print_labelled(FILE *out, const struct hfk_labelled *worst,
			const struct hfk_labelled *next, const char *host);

#endif
