/* SPDX-License-Identifier: LGPL-2.1 */
/* The report's lines on what profilers' files show. */
#ifndef HFK_OUTPUT_TEXT_PROFILERS_H
#define HFK_OUTPUT_TEXT_PROFILERS_H

#include <stdio.h>

#include "views/report/report.h"

/* The report must have such files. */
void hfk_print_profilers(FILE *out, const struct hfk_report *report);

#endif
