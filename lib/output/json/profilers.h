/* SPDX-License-Identifier: LGPL-2.1 */
/* The lists of report --json that come from profilers' files. They are empty without such files. */
#ifndef HFK_OUTPUT_JSON_PROFILERS_H
#define HFK_OUTPUT_JSON_PROFILERS_H

#include "views/report/report.h"
#include "output/json/json.h"

/* Prints a comma before each. */
int hfk_json_print_profilers(struct hfk_json *json, const struct hfk_report *report);

#endif
