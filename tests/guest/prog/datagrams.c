// SPDX-License-Identifier: GPL-2.0
/*
 * UD over a link that loses packets, where a ping-pong would hang.
 *
 * datagrams              print our QPN; check what arrives until an end mark
 * datagrams ADDRESS QPN  send numbered datagrams, then end marks
 */
#include <arpa/inet.h>
#include <err.h>
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MESSAGES 1000
#define END_MARKS 10
#define SLOTS (MESSAGES + END_MARKS)
#define GRH 40
#define PAYLOAD_MAX 1024
#define QKEY 0x1234

static uint8_t buffers[SLOTS][GRH + PAYLOAD_MAX];
static struct ibv_qp *qp;
static struct ibv_mr *mr;

static void *need(void *object, const char *what)
{
	if (!object)
		errx(1, "no %s", what);
	return object;
}

static unsigned int length_of(unsigned int number)
{
	return 1 + number * 37 % PAYLOAD_MAX;
}

static uint8_t byte_of(unsigned int number, unsigned int offset)
{
	return (number * PAYLOAD_MAX + offset) * 2654435761U >> 24;
}

static void move_to(enum ibv_qp_state state, int mask)
{
	struct ibv_qp_attr attr = { .qp_state = state,
				    .port_num = 1,
				    .qkey = QKEY };

	if (ibv_modify_qp(qp, &attr, IBV_QP_STATE | mask))
		errx(1, "cannot enter state %d", state);
}

static void set_up(void)
{
	struct ibv_device **devices =
		need(ibv_get_device_list(NULL), "devices");
	struct ibv_context *context =
		need(ibv_open_device(need(*devices, "device")), "context");
	struct ibv_pd *pd = need(ibv_alloc_pd(context), "PD");
	struct ibv_cq *cq =
		need(ibv_create_cq(context, SLOTS, NULL, NULL, 0), "CQ");
	struct ibv_qp_init_attr attr = {
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { 64, SLOTS, 1, 1 },
		.qp_type = IBV_QPT_UD,
		.sq_sig_all = 1,
	};

	mr = need(ibv_reg_mr(pd, buffers, sizeof(buffers),
			     IBV_ACCESS_LOCAL_WRITE),
		  "MR");
	qp = need(ibv_create_qp(pd, &attr), "queue pair");
	move_to(IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY);
	move_to(IBV_QPS_RTR, 0);
	move_to(IBV_QPS_RTS, IBV_QP_SQ_PSN);
}

static struct ibv_wc completion(void)
{
	struct ibv_wc wc;
	int n;

	while (!(n = ibv_poll_cq(qp->send_cq, 1, &wc)))
		usleep(1000);
	if (n < 0 || wc.status)
		errx(1, "a request failed");
	return wc;
}

static void send_all(const char *address, uint32_t qpn)
{
	struct ibv_ah_attr path = {
		.grh.dgid.raw = { [10] = 0xff, 0xff },
		.grh.sgid_index = atoi(need(getenv("GID_INDEX"), "$GID_INDEX")),
		.grh.hop_limit = 64,
		.is_global = 1,
		.port_num = 1,
	};
	struct ibv_sge sge = { .addr = (uintptr_t)buffers, .lkey = mr->lkey };
	struct ibv_send_wr *bad, wr = {
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = IBV_WR_SEND_WITH_IMM,
		.wr.ud = { .remote_qpn = qpn, .remote_qkey = QKEY },
	};

	if (inet_pton(AF_INET, address, path.grh.dgid.raw + 12) != 1)
		errx(1, "%s is not an IPv4 address", address);
	wr.wr.ud.ah = need(ibv_create_ah(qp->pd, &path), "address handle");

	for (unsigned int number = 0; number < SLOTS; number++) {
		/* Let the delayed ones arrive. */
		if (number == MESSAGES)
			usleep(200000);
		sge.length = length_of(number);
		for (unsigned int i = 0; i < sge.length; i++)
			buffers[0][i] = byte_of(number, i);
		wr.imm_data = htonl(number);
		if (ibv_post_send(qp, &wr, &bad))
			errx(1, "cannot send");
		completion();
	}
}

static void receive_all(void)
{
	static bool seen[MESSAGES];
	unsigned int arrived = 0;

	for (unsigned int slot = 0; slot < SLOTS; slot++) {
		struct ibv_sge sge = { (uintptr_t)buffers[slot],
				       sizeof(*buffers), mr->lkey };
		struct ibv_recv_wr *bad,
			wr = { .wr_id = slot, .sg_list = &sge, .num_sge = 1 };

		if (ibv_post_recv(qp, &wr, &bad))
			errx(1, "cannot post a receive");
	}
	printf("%u\n", qp->qp_num);
	fflush(stdout);

	for (;; arrived++) {
		struct ibv_wc wc = completion();
		unsigned int number = ntohl(wc.imm_data);

		if (number >= MESSAGES)
			break;
		if (seen[number] || wc.byte_len != GRH + length_of(number))
			errx(1,
			     "datagram %u came twice, or with a wrong length",
			     number);
		seen[number] = true;
		for (unsigned int i = 0; i < length_of(number); i++)
			if (buffers[wc.wr_id][GRH + i] != byte_of(number, i))
				errx(1, "byte %u of datagram %u is wrong", i,
				     number);
	}
	printf("%u of %d arrived\n", arrived, MESSAGES);
}

int main(int argc, char **argv)
{
	set_up();
	if (argc == 3)
		send_all(argv[1], atoi(argv[2]));
	else
		receive_all();
	return 0;
}
