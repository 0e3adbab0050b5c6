/* SPDX-License-Identifier: LGPL-2.1 */
/* Feeds an analysis the part of an input that its listener needs. */
#ifndef HFK_BLAME_EXTENT_H
#define HFK_BLAME_EXTENT_H

#include "blame/analysis.h"

/* Ends @input, which has begun, and the model. */
int hfk_read_extent(struct hfk_analysis *analysis, struct hfk_input *input);

#endif
