/* SPDX-License-Identifier: GPL-2.0 */
/* What hfkmod takes from other modules. The files in drivers/ have a table for each module. */
#ifndef HFK_HOOKS_HOOKS_H
#define HFK_HOOKS_HOOKS_H

#include <linux/types.h>

#include "shared/drivers.h"
#include "sources/faultless.h"
#include "uapi/hfk.h"

#define HFK_MAX_HOOK_ARGUMENTS 4

enum hfk_argument_type {
	HFK_ARGUMENT_U32,
	HFK_ARGUMENT_U64, /* a number or a user address, and never the kernel's */
	HFK_ARGUMENT_POINTER, /* recorded as a hash */
	HFK_ARGUMENT_MM, /* this and a vma are recorded as the host pid of their owner */
	HFK_ARGUMENT_VMA,
};

/* hfk_hook.flags, besides those of hfk_hook_status */
#define HFK_HOOK_IN_IMAGE 0x100 /* the kernel's own function, probed while the module is loaded */
#define HFK_HOOK_WORKERS_ONLY 0x200 /* only calls by kernel threads */
#define HFK_HOOK_WATCHED_ONLY 0x400 /* only calls by a watched thread, or on watched memory */
#define HFK_HOOK_RETURNS_POINTER 0x800 /* and not an int */
#define HFK_HOOK_RETURNS_MM \
	0x1000 /* the result is recorded as the host pid of the mm's owner, or 0 */
/* Only calls in an MMU notifier, which is then recorded too, or by a watched thread. */
#define HFK_HOOK_INVALIDATES 0x2000

/*
 * A function's calls become the events NAME__enter, with the arguments, and NAME__return,
 * with the arguments, ns and result.
 */
struct hfk_hook {
	enum hfk_hook_kind kind;
	const char *name;
	const char *purpose; /* as in "cannot see ..."; rows that share one are alternatives */
	unsigned int flags;
	struct hfk_hook_argument {
		const char *name;
		u8 index;
		u8 type;
	} arguments[HFK_MAX_HOOK_ARGUMENTS];
	kretprobe_handler_t record_paging; /* if set, its calls become paging records instead */
};

/* Makes a hook of a row of mm/faultless.h. */
#define HFK_PAGING_HOOK(step, function, what, is_optional)                      \
	{ HFK_HOOK_CALL, function, what, (is_optional) ? HFK_HOOK_OPTIONAL : 0, \
	  .record_paging = hfk_record_##step },

struct hfk_hooked_module {
	const char *name;
	const char *system; /* of its trace events */
	const struct hfk_hook *hooks;
	size_t count;
	bool any_module; /* a vendor's build has the same events under another module name */
};

#define HFK_DECLARE_HOOK_TABLE(id) extern const struct hfk_hooked_module hfk_hooks_##id;
HFK_FOR_EACH_HOOK_TABLE(HFK_DECLARE_HOOK_TABLE)

/* Does not compile unless shared/drivers.h lists @id. Further fields' initializers may follow. */
#define HFK_DEFINE_HOOK_TABLE(id, table, ...)                                 \
	typeof(hfk_hooks_##id) hfk_hooks_##id = { .hooks = (table),           \
						  .count = ARRAY_SIZE(table), \
						  __VA_ARGS__ }

/* Call while the modules source is attached. -ENOENT past the last hook. */
int hfk_hook_status(struct hfk_hook_status *status);

#endif
