/* SPDX-License-Identifier: LGPL-2.1 */
/* Lists hfkmod's hooks in the loaded drivers: those that attached, and those that are absent. */
#ifndef HFK_RECORD_MODULE_HOOKS_H
#define HFK_RECORD_MODULE_HOOKS_H

#include "event/capture.h"
#include "record/module/session.h"

struct hfk_hooks {
	struct hfk_hook_status *items; /* those of one module together */
	size_t count;
	size_t capacity;
};

/* Call hfk_hooks_release() even if this fails. */
int hfk_hooks_read(struct hfk_hooks *hooks, const struct hfk_session *session);
void hfk_hooks_release(struct hfk_hooks *hooks);
/* Whether @hook is absent, is needed, and has no alternative that attached. */
bool hfk_hook_is_missed(const struct hfk_hooks *hooks, const struct hfk_hook_status *hook);
/* Notes the drivers, and what is missed, as facts. It may be called again. */
int hfk_note_hooks(const struct hfk_session *session, struct hfk_capture *capture);

#endif
