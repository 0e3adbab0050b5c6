// SPDX-License-Identifier: LGPL-2.1
/* Counts the I/O of whole block devices. */
#include <string.h>

#include "record/counters/source.h"
#include "record/host.h"

/* sysfs counts in sectors of this size, whatever the device's own are. */
#define SECTOR_SIZE 512

/* By their columns in the file "stat". */
static const struct hfk_counter_field columns[] = {
	[0] = { .key = "reads" },
	[2] = { .key = "read_bytes", .unit = HFK_UNIT_BYTES, .factor = SECTOR_SIZE },
	[3] = { .key = "read_time", .unit = HFK_UNIT_NS, .factor = NS_PER_MS },
	[4] = { .key = "writes" },
	[6] = { .key = "write_bytes", .unit = HFK_UNIT_BYTES, .factor = SECTOR_SIZE },
	[7] = { .key = "write_time", .unit = HFK_UNIT_NS, .factor = NS_PER_MS },
	[9] = { .key = "busy_time", .unit = HFK_UNIT_NS, .factor = NS_PER_MS },
};

static void add_device(struct hfk_round *round, const char *folder)
{
	const char *at;
	char text[512];
	u64 value;
	size_t i;

	/* Loop devices that are not set up, and drives without a medium. */
	if (hfk_read_text(hfk_path_text("%s/size", folder).s, text, sizeof(text)) &&
	    !strcmp(text, "0"))
		return;
	if (!hfk_read_text(hfk_path_text("%s/stat", folder).s, text, sizeof(text)))
		return;
	for (i = 0, at = text; i < ARRAY_SIZE(columns) && (at = hfk_parse_count(at, &value)); i++)
		if (columns[i].key)
			hfk_round_add(round, &columns[i], basename(folder), value);
}

static void read_block(void *state, struct hfk_round *round)
{
	(void)state;
	hfk_round_each(round, "/sys/block", round->argument ?: "*", add_device);
}

const struct hfk_counter_source hfk_block_counters = {
	.name = "block",
	.argument = "DEVICE",
	.if_empty = "no such device is in /sys/block",
	.read = read_block,
};
