// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: verbs register|on-demand
 * Real libibverbs, on the first RDMA device. One queue pair writes to itself.
 */
#include <infiniband/verbs.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/common.h"
#include "common/gpu.h"

#define SIZE (2 * MIB)
#define PORT 1
#define GID_INDEX 1 /* that of the link's address */

static struct ibv_context *context;
static struct ibv_pd *domain;
static struct ibv_comp_channel *channel;
static struct ibv_qp *pair;
static struct ibv_mr *source, *sink;
static struct buffer buffer;

static void open_device(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);

	REQUIRE(devices && devices[0]);
	context = ibv_open_device(devices[0]);
	REQUIRE(context);
	ibv_free_device_list(devices);
	domain = ibv_alloc_pd(context);
	REQUIRE(domain);
}

static void register_timed(const char *role)
{
	struct ibv_mr *region;
	struct truth truth;

	begin_truth(&truth);
	region = ibv_reg_mr(domain, buffer.bytes, buffer.size, IBV_ACCESS_LOCAL_WRITE);
	end_truth(&truth);
	REQUIRE(region && !ibv_dereg_mr(region));
	print_truth_and(&truth, &buffer, "\"role\": \"%s\"", role);
}

static void connect_to_itself(void)
{
	struct ibv_qp_init_attr wanted = { .cap = { 1, 1, 1, 1 }, .qp_type = IBV_QPT_RC };
	struct ibv_qp_attr state = {
		.qp_state = IBV_QPS_INIT,
		.port_num = PORT,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.path_mtu = IBV_MTU_4096,
		.ah_attr = { .grh = { .sgid_index = GID_INDEX, .hop_limit = 1 },
			     .is_global = 1,
			     .port_num = PORT },
	};

	channel = ibv_create_comp_channel(context);
	REQUIRE(channel);
	wanted.send_cq = ibv_create_cq(context, 2, NULL, channel, 0);
	wanted.recv_cq = wanted.send_cq;
	REQUIRE(wanted.send_cq);
	pair = ibv_create_qp(domain, &wanted);
	REQUIRE(pair && !ibv_query_gid(context, PORT, GID_INDEX, &state.ah_attr.grh.dgid));
	REQUIRE(!ibv_modify_qp(pair, &state,
			       IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
				       IBV_QP_ACCESS_FLAGS));
	state.qp_state = IBV_QPS_RTR;
	state.dest_qp_num = pair->qp_num;
	REQUIRE(!ibv_modify_qp(pair, &state,
			       IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				       IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
				       IBV_QP_MIN_RNR_TIMER));
	state.qp_state = IBV_QPS_RTS;
	REQUIRE(!ibv_modify_qp(pair, &state,
			       IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
				       IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC));
}

static void transfer(const char *role, int other_tid)
{
	struct ibv_sge piece = { (uintptr_t)buffer.bytes, buffer.size, source->lkey };
	struct ibv_send_wr *refused, request = {
		.sg_list = &piece,
		.num_sge = 1,
		.opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.rdma = { (uintptr_t)sink->addr, sink->rkey },
	};
	struct ibv_wc completion;
	struct ibv_cq *queue;
	struct truth truth;
	void *unused;

	REQUIRE(!ibv_req_notify_cq(pair->send_cq, 0));
	begin_truth(&truth);
	REQUIRE(!ibv_post_send(pair, &request, &refused));
	REQUIRE(!ibv_get_cq_event(channel, &queue, &unused));
	end_truth(&truth);
	ibv_ack_cq_events(queue, 1);
	REQUIRE(ibv_poll_cq(queue, 1, &completion) == 1 && completion.status == IBV_WC_SUCCESS);
	REQUIRE(!memcmp(sink->addr, buffer.bytes, buffer.size));
	print_truth_and(&truth, &buffer, "\"role\": \"%s\", \"other_tid\": %d", role, other_tid);
	sleep_ms(30);
}

static void *discard(void *tid)
{
	*(int *)tid = gettid();
	pthread_setname_np(pthread_self(), "discarder");
	REQUIRE(!madvise(buffer.bytes, buffer.size, MADV_DONTNEED));
	return NULL;
}

/* As ibv_advise_mr() without a flush, which Debian 12's provider for Soft-RoCE does not pass on. */
static void start_prefetch(void)
{
	struct ibv_sge piece = { (uintptr_t)buffer.bytes, buffer.size, source->lkey };
	const struct ib_uverbs_attr attributes[] = {
		{ .attr_id = UVERBS_ATTR_ADVISE_MR_PD_HANDLE, .data = domain->handle },
		{ .attr_id = UVERBS_ATTR_ADVISE_MR_ADVICE,
		  .len = sizeof(uint64_t),
		  .data = IBV_ADVISE_MR_ADVICE_PREFETCH },
		{ .attr_id = UVERBS_ATTR_ADVISE_MR_FLAGS, .len = sizeof(uint64_t) },
		{ .attr_id = UVERBS_ATTR_ADVISE_MR_SGE_LIST,
		  .len = sizeof(piece),
		  .data = (uintptr_t)&piece },
	};
	struct ib_uverbs_ioctl_hdr *request = malloc(sizeof(*request) + sizeof(attributes));

	REQUIRE(request);
	*request = (struct ib_uverbs_ioctl_hdr){ .length = sizeof(*request) + sizeof(attributes),
						 .object_id = UVERBS_OBJECT_MR,
						 .method_id = UVERBS_METHOD_ADVISE_MR,
						 .num_attrs = ARRAY_SIZE(attributes),
						 .driver_id = RDMA_DRIVER_RXE };
	memcpy(request->attrs, attributes, sizeof(attributes));
	REQUIRE(!ioctl(context->cmd_fd, RDMA_VERBS_IOCTL, request));
	free(request);
}

static void fetch_ahead(void)
{
	unsigned char resident = 0;
	struct truth truth;

	begin_truth(&truth);
	start_prefetch();
	while (!(resident & 1)) {
		sleep_ms(10);
		REQUIRE(!mincore(buffer.bytes + buffer.size - getpagesize(), 1, &resident));
	}
	end_truth(&truth);
	print_truth_and(&truth, &buffer, "\"role\": \"prefetch\"");
	sleep_ms(200);
}

static void transfer_on_demand(void)
{
	struct buffer target = make_buffer("warm", SIZE);
	uint32_t syncobj;
	int discarder;

	source = ibv_reg_mr(domain, buffer.bytes, SIZE,
			    IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_ON_DEMAND);
	sink = ibv_reg_mr(domain, target.bytes, SIZE,
			  IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
	REQUIRE(source && sink);
	connect_to_itself();
	sleep_ms(30);

	/* A GPU job is in flight meanwhile, and does not wait for the NIC. */
	open_gpus();
	syncobj = queue_timer_job(0, 800);
	transfer("swapped", 0);
	await_syncobj(syncobj, 0);
	transfer("warm", 0);

	swap_out(&buffer);
	fetch_ahead();
	transfer("prefetched", 0);

	pthread_join(start_small_thread(discard, &discarder), NULL);
	transfer("discarded", discarder);
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	open_device();
	buffer = make_buffer("swap", SIZE);
	if (!strcmp(argv[1], "on-demand")) {
		transfer_on_demand();
		return 0;
	}
	register_timed("swapped");
	register_timed("warm");
	return 0;
}
