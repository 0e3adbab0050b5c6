/* SPDX-License-Identifier: LGPL-2.1 */
/* The verdict, in words and as JSON. */
#ifndef HFK_OUTPUT_VERDICT_H
#define HFK_OUTPUT_VERDICT_H

#include "views/report/report.h"
#include "output/json/json.h"
#include "output/print.h"

/* A sentence for any state but HFK_VERDICT_UNKNOWN. @whom is a program's name, or "the run". */
struct hfk_long_text hfk_cost_text(const struct hfk_report *report, const char *whom);
/* The first sentences of one host's report. */
struct hfk_long_text hfk_headline(const struct hfk_report *report);
enum hfk_style hfk_verdict_style(const struct hfk_verdict *verdict, bool is_incomplete);
/* Time that no recorded paging explains, and that may have been paging. Empty if it is little. */
struct hfk_long_text hfk_unseen_text(const struct hfk_report *report);
void hfk_json_verdict(struct hfk_json *json, json_object *object,
		      const struct hfk_verdict *verdict);

#endif
