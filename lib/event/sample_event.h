/* SPDX-License-Identifier: LGPL-2.1 */
/* CPU samples of watched threads. The recorder makes these itself, so no ring holds them. */
#ifndef HFK_EVENT_SAMPLE_EVENT_H
#define HFK_EVENT_SAMPLE_EVENT_H

#include "base/base.h"

#define HFK_EVENT_SAMPLE 0x71
#define HFK_EVENT_SAMPLES_LOST 0x72 /* has the fields of a loss, but the model ignores it */

#define HFK_FACT_SAMPLE_HZ "sample_hz"

struct hfk_sample_event {
	/* The kernel's innermost frame, if the thread was there, the program's, and any of Python. */
	struct hfk_note *stack;
	u64 ns; /* the CPU time that the sample stands for */
};

#endif
