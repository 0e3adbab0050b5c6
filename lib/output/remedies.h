/* SPDX-License-Identifier: LGPL-2.1 */
/* A finding's remedies, with the names that only an output can look up. */
#ifndef HFK_OUTPUT_REMEDIES_H
#define HFK_OUTPUT_REMEDIES_H

#include "views/remedies/advice.h"
#include "output/json/json.h"

/* @symbols may be NULL. The subject borrows @group and @capture. */
struct hfk_subject hfk_subject_of(const struct hfk_finding_group *group,
				  const struct hfk_capture *capture, struct hfk_symbols *symbols);
/* Adds the keys "advice" and "remedies". */
void hfk_json_remedies(struct hfk_json *json, json_object *item,
		       const struct hfk_finding_group *group, const struct hfk_capture *capture);

#endif
