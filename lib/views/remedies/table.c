// SPDX-License-Identifier: LGPL-2.1
/* Makes the table of rows.h, and chooses from it. It does not compile if a cause has no row. */
#include "shared/causes.h"
#include "event/capture.h"
#include "views/remedies/table.h"

/* The rows name causes and conditions by these short words. */
#define OF(cause) (1U << HFK_CAUSE_##cause)
#define IF(condition) HFK_IF(condition)
#define ALL_CAUSES ((1U << HFK_CAUSE_COUNT) - 1)

/* clang-format off */
#define REMEDY(id, audience, ...) { id, HFK_FOR_##audience, __VA_ARGS__ },
const struct hfk_remedy hfk_remedies[] = {
#include "views/remedies/rows.h"
};
#undef REMEDY

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the rows join into one expression */
#define REMEDY(id, audience, causes, needs, ...) ((needs) == IF(DEVICE_FAULT) ? 0 : (causes)) |
enum {
	REMEDIED =
#include "views/remedies/rows.h"
	0
};
/* clang-format on */

_Static_assert(REMEDIED == ALL_CAUSES, "a cause has no remedy");
_Static_assert(HFK_CONDITIONS <= 64, "the conditions do not fit their mask");

const size_t hfk_remedy_count = ARRAY_SIZE(hfk_remedies);

const struct hfk_remedy *hfk_next_remedy(const struct hfk_circumstances *circumstances,
					 const struct hfk_remedy *previous)
{
	static const struct hfk_remedy upgrade = {
		"upgrade", HFK_FOR_ADMIN,
		.text = "A later release of hfk knows this cause; read the capture with it."
	};
	const struct hfk_remedy *remedy;

	if (circumstances->cause >= HFK_CAUSE_COUNT)
		return previous ? NULL : &upgrade;
	for (remedy = previous ? previous + 1 : hfk_remedies;
	     remedy < hfk_remedies + hfk_remedy_count; remedy++)
		if (remedy->causes & 1U << circumstances->cause &&
		    (circumstances->conditions & (remedy->needs | remedy->excludes)) ==
			    remedy->needs)
			return remedy;
	return NULL;
}

const char *hfk_audience_name(enum hfk_audience audience)
{
	return audience == HFK_FOR_ADMIN ? "admin" : "developer";
}
