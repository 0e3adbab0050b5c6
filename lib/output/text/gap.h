/* SPDX-License-Identifier: LGPL-2.1 */
/* What explain shows for a time between two jobs. */
#ifndef HFK_OUTPUT_TEXT_GAP_H
#define HFK_OUTPUT_TEXT_GAP_H

#include <stdio.h>

#include "views/explain/explanation.h"

/* Whether the time that was asked for lies in a gap, of which no job's path covers the most. */
bool hfk_gap_says_more(const struct hfk_job_lookup *lookup);
int hfk_explain_gap_text(const struct hfk_explanation *explanation, FILE *out);

#endif
