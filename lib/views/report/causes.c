// SPDX-License-Identifier: LGPL-2.1
/* The words for each cause. This file does not compile unless each cause has its ID_words. */
#include "shared/causes.h"
#include "base/base.h"
#include "views/report/causes.h"

static const struct hfk_cause_words SWAP_IN_words = {
	"read", "back from swap", .faultless = "waited for pages to come back from swap"
};
static const struct hfk_cause_words FILE_READ_words = {
	"waited for a file to be read", .faultless = "waited in a read call for a file's pages"
};
static const struct hfk_cause_words FILE_MAP_words = { .before = "mapped cached pages" };
static const struct hfk_cause_words FIRST_TOUCH_words = { "touched", .after = "of new memory" };
static const struct hfk_cause_words HUGE_PAGE_words = { .before = "waited for new huge pages" };
static const struct hfk_cause_words COPY_ON_WRITE_words = { "wrote to",
							    .after = "that was copy-on-write" };
static const struct hfk_cause_words DEVICE_MAP_words = { .before = "mapped a driver's buffer" };
static const struct hfk_cause_words USERFAULTFD_words = {
	.before = "waited for a userfaultfd handler to fill memory"
};
static const struct hfk_cause_words NUMA_words = {
	"took NUMA hint faults", .without_faults = "scanned its memory for NUMA balancing"
};
static const struct hfk_cause_words MIGRATION_words = { "waited for pages to be moved",
							.without_faults =
								"waited for pages to be moved" };
static const struct hfk_cause_words FILE_WRITE_words = {
	.before = "waited for writeback in a shared file"
};
static const struct hfk_cause_words RECLAIM_words = { .without_faults = "had to reclaim memory" };
static const struct hfk_cause_words COMPACTION_words = { .without_faults =
								 "had to compact memory" };
static const struct hfk_cause_words MEMORY_LIMIT_words = { .without_faults =
								   "was held at its memory limit" };
static const struct hfk_cause_words MMAP_LOCK_words = { .without_faults =
								"waited for its mmap lock" };
static const struct hfk_cause_words PINNING_words = {
	.without_faults = "waited for its pages to be pinned or mirrored"
};
static const struct hfk_cause_words INVALIDATION_words = {
	.without_faults = "was held up as the device's view of its memory was invalidated"
};
static const struct hfk_cause_words FAULT_SERVICE_words = {
	.without_faults = "waited for a driver to serve its device's faults"
};
static const struct hfk_cause_words BUFFER_MOVE_words = {
	.without_faults = "waited for a driver to move buffers"
};
static const struct hfk_cause_words FORK_words = { .without_faults =
							   "had its memory copied by fork" };
static const struct hfk_cause_words UNMAP_words = { .without_faults = "freed memory" };
static const struct hfk_cause_words BUFFER_ALLOC_words = {
	.without_faults = "waited for a driver to allocate and clear buffers"
};
static const struct hfk_cause_words SWAP_OUT_words = {
	.without_faults = "waited for a driver to push other buffers out"
};
static const struct hfk_cause_words DEVICE_MIGRATION_words = { "fetched",
							       .after = "back from the GPU" };
static const struct hfk_cause_words UNKNOWN_words = { "faulted in memory",
						      .without_faults = "paged" };

/* clang-format off */
#define CAUSE(id, name) \
	[HFK_CAUSE_##id] = &id##_words,
/* clang-format on */

static const struct hfk_cause_words *const words[HFK_CAUSE_COUNT] = { HFK_FOR_EACH_CAUSE(CAUSE) };

const struct hfk_cause_words *hfk_cause_words(unsigned int cause)
{
	return cause < HFK_CAUSE_COUNT ? words[cause] : &UNKNOWN_words;
}
