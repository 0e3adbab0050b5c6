/* SPDX-License-Identifier: LGPL-2.1 */
/* A gap and its parts, in words and as JSON. */
#ifndef HFK_OUTPUT_GAPS_H
#define HFK_OUTPUT_GAPS_H

#include "base/text.h"
#include "views/report/report.h"
#include "output/json/json.h"

/* As in "waiting for a CPU, which tar 812 had". Names are as they were recorded. */
struct hfk_long_text hfk_part_text(const struct hfk_gap_part *part);
/* The largest parts, each with its time. */
struct hfk_long_text hfk_parts_text(const struct hfk_gap *gap);
/* The same for the sums of all gaps, but for paging. Empty if none is a tenth of the span. */
struct hfk_long_text hfk_other_reasons_text(const struct hfk_report *report);
void hfk_json_gap(struct hfk_json *json, json_object *item, const struct hfk_gap *gap);

#endif
