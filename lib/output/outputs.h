/* SPDX-License-Identifier: LGPL-2.1 */
#ifndef HFK_OUTPUT_OUTPUTS_H
#define HFK_OUTPUT_OUTPUTS_H

#include <stdio.h>

#include "hfk/hfk.h"

#include "base/text.h"
#include "views/comparison.h"

int hfk_report_text(const struct hfk_report *report, FILE *out);
int hfk_report_json(const struct hfk_report *report, FILE *out);
int hfk_hosts_text(const struct hfk_report *report, FILE *out);
int hfk_hosts_json(const struct hfk_report *report, FILE *out);
int hfk_fences_text(int fd, const char *name, const struct hfk_read_options *options, FILE *out);
int hfk_fences_json(int fd, const char *name, const struct hfk_read_options *options, FILE *out);
int hfk_explain_text(int fd, const char *name, const struct hfk_job_choice *choice, FILE *out);
int hfk_explain_json(int fd, const char *name, const struct hfk_job_choice *choice, FILE *out);
int hfk_diff_text(const struct hfk_comparison *comparison, FILE *out);
int hfk_diff_json(const struct hfk_comparison *comparison, FILE *out);

#endif
