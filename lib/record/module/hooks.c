// SPDX-License-Identifier: LGPL-2.1
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "record/module/hooks.h"

int hfk_hooks_read(struct hfk_hooks *hooks, const struct hfk_session *session)
{
	struct hfk_hook_status hook = { 0 };

	*hooks = (struct hfk_hooks){ 0 };
	/* An older module, or a session without that source, has none. */
	for (; !ioctl(session->fd, HFK_IOC_HOOK, &hook); hook.index++) {
		if (hook.error == ENODEV)
			continue;
		if (hfk_grow(&hooks->items, &hooks->capacity, hooks->count, sizeof(hook)))
			return -1;
		hooks->items[hooks->count++] = hook;
	}
	return 0;
}

void hfk_hooks_release(struct hfk_hooks *hooks)
{
	free(hooks->items);
}

static bool same_purpose(const struct hfk_hook_status *a, const struct hfk_hook_status *b)
{
	return !strcmp(a->module, b->module) && !strcmp(a->purpose, b->purpose);
}

bool hfk_hook_is_missed(const struct hfk_hooks *hooks, const struct hfk_hook_status *hook)
{
	size_t i;

	for (i = 0; i < hooks->count; i++)
		if (same_purpose(&hooks->items[i], hook) && !hooks->items[i].error)
			return false;
	return !(hook->flags & HFK_HOOK_OPTIONAL);
}

static int note_hook(const struct hfk_hooks *hooks, const struct hfk_hook_status *hook,
		     struct hfk_capture *capture)
{
	const struct hfk_hook_status *first = hooks->items;
	char key[64], value[256];

	snprintf(key, sizeof(key), HFK_FACT_DRIVER "%s", hook->module);
	if (hfk_capture_note(capture, key, "hooked"))
		return -1;
	if (!hfk_hook_is_missed(hooks, hook))
		return 0;
	while (!same_purpose(first, hook))
		first++;
	snprintf(key, sizeof(key), HFK_FACT_UNSEEN "%u", first->index);
	snprintf(value, sizeof(value), "In %s, hfk could not see %s: %s %s.", hook->module,
		 hook->purpose, hook->name,
		 hook->error == ENOENT ? "is absent from this build" : "did not attach");
	return hfk_capture_note(capture, key, value);
}

int hfk_note_hooks(const struct hfk_session *session, struct hfk_capture *capture)
{
	struct hfk_hooks hooks;
	int result = hfk_hooks_read(&hooks, session);
	size_t i;

	for (i = 0; i < hooks.count && !result; i++)
		result = note_hook(&hooks, &hooks.items[i], capture);
	hfk_hooks_release(&hooks);
	return result;
}
