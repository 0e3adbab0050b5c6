/* SPDX-License-Identifier: LGPL-2.1 */
/* What takes the place of a private name. Each folder and each cgroup becomes a number. */
#ifndef HFK_FILE_REDACTION_H
#define HFK_FILE_REDACTION_H

#include "base/map.h"
#include "event/capture.h"

/* Ready for use when zeroed. */
struct hfk_redaction {
	struct hfk_map numbers; /* by a hash of the path */
	bool failed;
};

/* A new task, mapping, limit or note. */
void *hfk_redact_name(struct hfk_redaction *redaction, const void *name, bool is_stack);
/* Notes in @to what may be told of a fact of @from. */
int hfk_redact_fact(struct hfk_redaction *redaction, const struct hfk_capture *from, size_t index,
		    struct hfk_capture *to);
void hfk_redaction_release(struct hfk_redaction *redaction);

#endif
