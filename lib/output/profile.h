/* SPDX-License-Identifier: LGPL-2.1 */
/* What ran on a job's path, summed by thread and function, as text or as JSON. */
#ifndef HFK_OUTPUT_PROFILE_H
#define HFK_OUTPUT_PROFILE_H

#include "views/explain/explanation.h"
#include "output/json/json.h"

/* Prints nothing for a capture without samples. */
int hfk_print_profile(FILE *out, struct hfk_symbols *symbols,
		      const struct hfk_explanation *explanation);
/* Prints a comma and the member "samples". */
int hfk_json_print_profile(struct hfk_json *json, const struct hfk_explanation *explanation);

#endif
