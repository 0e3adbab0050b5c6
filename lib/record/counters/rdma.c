// SPDX-License-Identifier: LGPL-2.1
/* Counts the traffic and the errors of RDMA ports. */
#include <string.h>

#include "record/counters/source.h"

#define DEVICES "/sys/class/infiniband"
/* InfiniBand counts data in words. */
#define WORD_SIZE 4

static const struct hfk_counter_field standard[] = {
	{ "port_rcv_data", HFK_READS_TOTAL, HFK_UNIT_BYTES, WORD_SIZE, "port_rcv_bytes" },
	{ "port_xmit_data", HFK_READS_TOTAL, HFK_UNIT_BYTES, WORD_SIZE, "port_xmit_bytes" },
	{ .key = "port_rcv_packets" },
	{ .key = "port_xmit_packets" },
	{ .key = "port_rcv_errors" },
	{ .key = "port_xmit_discards" },
	{ .key = "port_xmit_wait" },
};

static const struct hfk_counter_field of_drivers[] = {
	/* mlx5. A sender is told "receiver not ready" while the receiver pages. */
	{ .key = "out_of_buffer" },
	{ .key = "rnr_nak_retry_err" },
	{ .key = "local_ack_timeout_err" },
	{ .key = "packet_seq_err" },
	/* Soft-RoCE, which has none of the standard ones. */
	{ .key = "rcvd_pkts" },
	{ .key = "sent_pkts" },
	{ .key = "rcvd_rnr_err" },
};

static void add_port(struct hfk_round *round, const char *folder)
{
	const char *device = folder + strlen(round->root) + strlen(DEVICES "/");
	char of[128];

	snprintf(of, sizeof(of), "%.*s/%s", (int)strcspn(device, "/"), device, basename(folder));
	hfk_round_add_files(round, hfk_path_text("%s/counters", folder).s, of, standard,
			    ARRAY_SIZE(standard));
	hfk_round_add_files(round, hfk_path_text("%s/hw_counters", folder).s, of, of_drivers,
			    ARRAY_SIZE(of_drivers));
}

static void read_rdma(void *state, struct hfk_round *round)
{
	(void)state;
	hfk_round_each(round, DEVICES, hfk_path_text("%s/ports/*", round->argument ?: "*").s,
		       add_port);
}

const struct hfk_counter_source hfk_rdma_counters = {
	.name = "rdma",
	.argument = "DEVICE",
	.if_empty = "no such port with counters is in " DEVICES,
	.read = read_rdma,
};
