/* SPDX-License-Identifier: LGPL-2.1 */
/* What a capture could not see, in sentences, so that silence never reads as health. */
#ifndef HFK_VIEWS_REPORT_BLIND_SPOTS_H
#define HFK_VIEWS_REPORT_BLIND_SPOTS_H

#include "blame/analysis.h"

struct hfk_blind_spots {
	char sentences[32][320];
	size_t count;
};

bool hfk_has_blind_spot(const struct hfk_blind_spots *spots, const char *sentence);
void hfk_add_blind_spot(struct hfk_blind_spots *spots, const char *format, ...) __printf(2, 3);
void hfk_find_blind_spots(struct hfk_blind_spots *spots, const struct hfk_analysis *analysis);

#endif
