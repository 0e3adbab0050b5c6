// SPDX-License-Identifier: LGPL-2.1
/* Network interfaces, as the recorder's /sys shows them. */
#include <string.h>
#include <unistd.h>

#include "record/counters/source.h"

static const struct hfk_counter_field fields[] = {
	{ .key = "rx_bytes", .unit = HFK_UNIT_BYTES },
	{ .key = "tx_bytes", .unit = HFK_UNIT_BYTES },
	{ .key = "rx_packets" },
	{ .key = "tx_packets" },
	{ .key = "rx_dropped" },
	{ .key = "tx_dropped" },
	{ .key = "rx_errors" },
	{ .key = "tx_errors" },
};

static void add_interface(struct hfk_round *round, const char *folder)
{
	/* Virtual interfaces must be named, since a host of containers has hundreds. */
	if (round->argument || !access(hfk_path_text("%s/device", folder).s, F_OK))
		hfk_round_add_files(round, hfk_path_text("%s/statistics", folder).s,
				    basename(folder), fields, ARRAY_SIZE(fields));
}

static void read_net(void *state, struct hfk_round *round)
{
	(void)state;
	hfk_round_each(round, "/sys/class/net", round->argument ?: "*", add_interface);
}

const struct hfk_counter_source hfk_net_counters = {
	.name = "net",
	.argument = "INTERFACE",
	.if_empty = "no such NIC is in /sys/class/net; a virtual one must be named",
	.read = read_net,
};
