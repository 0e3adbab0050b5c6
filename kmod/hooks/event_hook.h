/* SPDX-License-Identifier: GPL-2.0 */
/* A module's trace event, taken as its own serialized record through perf. This pins the module. */
#ifndef HFK_HOOKS_EVENT_HOOK_H
#define HFK_HOOKS_EVENT_HOOK_H

#include "hooks/layout.h"

struct hfk_event_hook;

/* An ERR_PTR if there is no such event in a live module. */
struct hfk_event_hook *hfk_event_hook_find(const char *system, const char *name);
/* Adds the same event of every other live module, as where two GPU schedulers are loaded. */
int hfk_event_hook_add_twins(struct hfk_event_hook *event);
/* @is_new says that the CPU has been offline, which killed its counter. */
int hfk_event_hook_open(struct hfk_event_hook *event, int cpu, bool is_new);
/* Closes the counters. Free the hook after a grace period, and while its module cannot go. */
void hfk_event_hook_close(struct hfk_event_hook *event);
void hfk_event_hook_free(struct hfk_event_hook *event);

#endif
