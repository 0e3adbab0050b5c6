/* SPDX-License-Identifier: LGPL-2.1 */
/* A table of the busiest rings: what a capture without paging still tells. */
#ifndef HFK_OUTPUT_TEXT_RINGS_H
#define HFK_OUTPUT_TEXT_RINGS_H

#include <stdio.h>

#include "model/model.h"

void hfk_print_rings(FILE *out, const struct hfk_model *model);

#endif
