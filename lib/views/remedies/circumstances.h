/* SPDX-License-Identifier: LGPL-2.1 */
/* Tells which conditions hold of a finding, from its paging, its process and the capture's facts. */
#ifndef HFK_VIEWS_REMEDIES_CIRCUMSTANCES_H
#define HFK_VIEWS_REMEDIES_CIRCUMSTANCES_H

#include "blame/analysis.h"
#include "views/report/findings.h"

/* Fills in the circumstances of the findings that have remedies, once they are ranked. */
int hfk_find_circumstances(struct hfk_findings *findings, const struct hfk_analysis *analysis);

#endif
