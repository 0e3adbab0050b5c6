/* SPDX-License-Identifier: GPL-2.0 */
/* The handlers that turn faultless calls into paging records. The hooks use them too. */
#ifndef HFK_SOURCES_FAULTLESS_H
#define HFK_SOURCES_FAULTLESS_H

#include "mm/faultless.h"
#include "sources/timed.h"

struct hfk_timed_faultless {
	struct hfk_timed timed;
	u8 ending;
};

#define HFK_DECLARE_RECORDER(step, source) \
	int hfk_record_##step(struct kretprobe_instance *instance, struct pt_regs *regs);
HFK_FOR_EACH_FAULTLESS_STEP(HFK_DECLARE_RECORDER)

int hfk_record_faultless_return(struct kretprobe_instance *instance, struct pt_regs *regs);

#endif
