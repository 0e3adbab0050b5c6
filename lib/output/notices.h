/* SPDX-License-Identifier: LGPL-2.1 */
/* The devices' own reports, in the report. */
#ifndef HFK_OUTPUT_NOTICES_H
#define HFK_OUTPUT_NOTICES_H

#include <stdio.h>

#include "model/device/notices.h"
#include "output/json/json.h"

/* A few lines, or none. Times count from @origin. */
void hfk_print_notices(FILE *out, const struct hfk_notices *notices, u64 origin);
void hfk_json_notice(struct hfk_json *json, struct json_object *item,
		     const struct hfk_notice *notice);

#endif
