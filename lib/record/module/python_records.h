/* SPDX-License-Identifier: LGPL-2.1 */
/* Makes Python frames of what hfkmod has copied. */
#ifndef HFK_RECORD_MODULE_PYTHON_RECORDS_H
#define HFK_RECORD_MODULE_PYTHON_RECORDS_H

#include "uapi/hfk_stacks.h"

#include "base/recent.h"
#include "event/event.h"

/* A name that holds a copy of the record, or an empty one if that is malformed. */
void *hfk_python_code_new(const struct hfk_record_python_code *record);
/*
 * @codes has those names by their ids. @interpreter is the path of the process's Python, or NULL.
 * The note is empty if that is not a known one.
 */
struct hfk_note *hfk_python_stack_new(const struct hfk_record_python_stack *record,
				      const struct hfk_recent *codes, const char *interpreter);

#endif
