/* SPDX-License-Identifier: LGPL-2.1 */
/* Samples of what watched threads run. The recorder makes these itself, so no ring holds them. */
#ifndef HFK_EVENT_SAMPLE_EVENT_H
#define HFK_EVENT_SAMPLE_EVENT_H

#include "base/base.h"

#define HFK_EVENT_SAMPLE 0x71
#define HFK_EVENT_SAMPLES_LOST 0x72 /* it has the fields of a loss, and is none to the model */

#define HFK_FACT_SAMPLE_HZ "sample_hz"

struct hfk_sample_event {
	/* The kernel's innermost frame, if the thread was there, and then the program's. */
	struct hfk_note *stack;
	u64 ns; /* of CPU time that it stands for */
};

#endif
