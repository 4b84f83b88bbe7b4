/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The contexts of queue pairs, CQs, SRQs and memory regions.
 *
 * This is a table and holds no code, so that decoders can share it. Outside
 * the kernel, define HR_FIELD(type, hi, lo) before using a field.
 *
 * An address is stored without its low bits: each comment gives the shift.
 * A _PAGE_SIZE or _TABLE_SIZE is the log2 of the bytes, less 12. Fields that
 * the driver neither sets nor clears are listed only if they help debugging.
 */
#ifndef HR_HW_CTX_H
#define HR_HW_CTX_H

#include <linux/types.h>

#ifdef __KERNEL__
#include "field.h"
#endif

/* clang-format off */

/* A queue pair. HIP08 has only the first half. */
struct hr_qpc {
	__le32 w[128];
};

enum hr_qpc_transport {
	HR_TRANSPORT_RC		= 0,
	HR_TRANSPORT_UD		= 3,
	HR_TRANSPORT_XRC	= 5,
};

/* Up to ERR, the numbers of enum ib_qp_state. */
enum hr_qpc_state {
	HR_QPS_RESET		= 0,
	HR_QPS_INIT		= 1,
	HR_QPS_RTR		= 2,
	HR_QPS_RTS		= 3,
	HR_QPS_SQD		= 4,
	HR_QPS_SQE		= 5,
	HR_QPS_ERR		= 6,
	HR_QPS_SQ_DRAINING	= 7,
};

/* Identity and state */
#define HR_QPC_TRANSPORT		HR_FIELD(struct hr_qpc,    2,    0)
#define HR_QPC_PD			HR_FIELD(struct hr_qpc,  127,  104)
#define HR_QPC_STATE			HR_FIELD(struct hr_qpc,  479,  477)
#define HR_QPC_QKEY			HR_FIELD(struct hr_qpc,  511,  480) /* UD */
#define HR_QPC_XRCD			HR_FIELD(struct hr_qpc,  511,  480) /* XRC target */
#define HR_QPC_SRQN			HR_FIELD(struct hr_qpc,  599,  576)
#define HR_QPC_SRQ_EN			HR_FIELD(struct hr_qpc,  600,  600)
#define HR_QPC_RECV_CQN			HR_FIELD(struct hr_qpc,  631,  608)
#define HR_QPC_XRC_TARGET		HR_FIELD(struct hr_qpc,  632,  632)
#define HR_QPC_SEND_CQN			HR_FIELD(struct hr_qpc, 2007, 1984)
#define HR_QPC_SIGNAL_ON_REQUEST	HR_FIELD(struct hr_qpc, 2008, 2008)
#define HR_QPC_FAST_REG_EN		HR_FIELD(struct hr_qpc, 1351, 1351)
#define HR_QPC_OWNER_MODE		HR_FIELD(struct hr_qpc, 1536, 1536) /* HIP09 */
#define HR_QPC_STASH			HR_FIELD(struct hr_qpc, 2130, 2130)

/* The three rings, which share one tree of address tables */
#define HR_QPC_TABLE			HR_FIELD(struct hr_qpc,   92,   32) /* >> 3 */
#define HR_QPC_TABLE_SIZE		HR_FIELD(struct hr_qpc,   99,   96)
#define HR_QPC_PAGE_SIZE		HR_FIELD(struct hr_qpc,  103,  100)
#define HR_QPC_SQ_HOPS			HR_FIELD(struct hr_qpc,   94,   93)
#define HR_QPC_SQ_LOG_DEPTH		HR_FIELD(struct hr_qpc,  139,  136)
#define HR_QPC_SQ_HEAD			HR_FIELD(struct hr_qpc, 1263, 1248)
#define HR_QPC_SQ_TAIL			HR_FIELD(struct hr_qpc, 1279, 1264)
#define HR_QPC_SQ_PAGE			HR_FIELD(struct hr_qpc, 1331, 1280) /* >> 12 */
#define HR_QPC_SQ_ACK_PAGE		HR_FIELD(struct hr_qpc, 1843, 1792) /* >> 12 */
#define HR_QPC_SGE_HOPS			HR_FIELD(struct hr_qpc,  131,  130)
#define HR_QPC_SGE_LOG_DEPTH		HR_FIELD(struct hr_qpc,    7,    3)
#define HR_QPC_SGE_PAGE			HR_FIELD(struct hr_qpc, 1459, 1408) /* >> 12 */
#define HR_QPC_RQ_HOPS			HR_FIELD(struct hr_qpc,  129,  128)
#define HR_QPC_RQ_LOG_SGES		HR_FIELD(struct hr_qpc,  135,  132)
#define HR_QPC_RQ_LOG_DEPTH		HR_FIELD(struct hr_qpc,  143,  140)
#define HR_QPC_RQ_HEAD			HR_FIELD(struct hr_qpc,  655,  640)
#define HR_QPC_RQ_TAIL			HR_FIELD(struct hr_qpc,  671,  656)
#define HR_QPC_RQ_PAGE			HR_FIELD(struct hr_qpc,  723,  672) /* >> 12 */
#define HR_QPC_RQ_NEXT_PAGE		HR_FIELD(struct hr_qpc,  819,  768) /* >> 12; HIP08 */
#define HR_QPC_RQ_RECORD_EN		HR_FIELD(struct hr_qpc,  512,  512)
#define HR_QPC_RQ_RECORD		HR_FIELD(struct hr_qpc,  575,  513) /* >> 1 */

/* The path */
#define HR_QPC_SGID_INDEX		HR_FIELD(struct hr_qpc,  159,  144)
#define HR_QPC_HOP_LIMIT		HR_FIELD(struct hr_qpc,  167,  160)
#define HR_QPC_TCLASS			HR_FIELD(struct hr_qpc,  175,  168) /* v2: the DSCP */
#define HR_QPC_VLAN			HR_FIELD(struct hr_qpc,  187,  176)
#define HR_QPC_MTU			HR_FIELD(struct hr_qpc,  191,  188)
#define HR_QPC_FLOW_LABEL		HR_FIELD(struct hr_qpc,  211,  192)
#define HR_QPC_SL			HR_FIELD(struct hr_qpc,  215,  212)
#define HR_QPC_LOOPBACK			HR_FIELD(struct hr_qpc,  218,  218)
#define HR_QPC_DGID			HR_FIELD(struct hr_qpc,  351,  224) /* bytes */
#define HR_QPC_DMAC			HR_FIELD(struct hr_qpc,  399,  352) /* bytes */
#define HR_QPC_UDP_SPORT		HR_FIELD(struct hr_qpc,  415,  400)
#define HR_QPC_DQPN			HR_FIELD(struct hr_qpc,  439,  416)
#define HR_QPC_RQ_VLAN_EN		HR_FIELD(struct hr_qpc,  606,  606) /* HIP08 */
#define HR_QPC_SQ_VLAN_EN		HR_FIELD(struct hr_qpc, 1336, 1336) /* HIP08 */

/* Congestion control, on HIP09 */
#define HR_QPC_CONG_TEMPLATE		HR_FIELD(struct hr_qpc,  455,  448)
#define HR_QPC_CONG_WINDOW		HR_FIELD(struct hr_qpc, 2048, 2048) /* LDCP or HC3 */
#define HR_QPC_CONG_HC3			HR_FIELD(struct hr_qpc, 2049, 2049)
#define HR_QPC_CONG_DIP			HR_FIELD(struct hr_qpc, 2050, 2050)
#define HR_QPC_CONG_DIP_INDEX		HR_FIELD(struct hr_qpc, 2070, 2051)
#define HR_QPC_CONG_NO_LIMIT		HR_FIELD(struct hr_qpc, 2071, 2071)

/* The requester */
#define HR_QPC_ACK_TIMEOUT		HR_FIELD(struct hr_qpc,  223,  219)
#define HR_QPC_LOG_BURST_PACKETS	HR_FIELD(struct hr_qpc,  447,  444)
#define HR_QPC_LOG_BURST_SGES		HR_FIELD(struct hr_qpc, 1335, 1334)
#define HR_QPC_LOG_ACK_INTERVAL		HR_FIELD(struct hr_qpc, 1349, 1344) /* packets */
#define HR_QPC_SQ_PSN			HR_FIELD(struct hr_qpc, 1375, 1352)
#define HR_QPC_IRRL_HEAD		HR_FIELD(struct hr_qpc, 1543, 1536)
#define HR_QPC_SQ_MAX_PSN		HR_FIELD(struct hr_qpc, 1567, 1544)
#define HR_QPC_IRRL			HR_FIELD(struct hr_qpc, 1657, 1600) /* >> 6 */
#define HR_QPC_PEER_CREDITS		HR_FIELD(struct hr_qpc, 1660, 1660)
#define HR_QPC_LOG_RD_ATOMIC		HR_FIELD(struct hr_qpc, 1663, 1661)
#define HR_QPC_RETRY_LIMIT		HR_FIELD(struct hr_qpc, 1690, 1688)
#define HR_QPC_CHECK_FLAGS		HR_FIELD(struct hr_qpc, 1692, 1691)
#define HR_QPC_RETRIES_LEFT		HR_FIELD(struct hr_qpc, 1695, 1693)
#define HR_QPC_RETRY_MSN		HR_FIELD(struct hr_qpc, 1743, 1728)
#define HR_QPC_RETRY_PSN		HR_FIELD(struct hr_qpc, 1767, 1744)
#define HR_QPC_RETRY_FIRST_PSN		HR_FIELD(struct hr_qpc, 1791, 1768)
#define HR_QPC_IRRL_SGE_INDEX		HR_FIELD(struct hr_qpc, 1851, 1844)
#define HR_QPC_IRRL_TAIL		HR_FIELD(struct hr_qpc, 1895, 1888)
#define HR_QPC_ACK_MSN			HR_FIELD(struct hr_qpc, 1919, 1904)
#define HR_QPC_ACK_EXPECTED_PSN		HR_FIELD(struct hr_qpc, 1943, 1920)
#define HR_QPC_RNR_RETRY_LIMIT		HR_FIELD(struct hr_qpc, 1946, 1944)
#define HR_QPC_RNR_RETRIES_LEFT		HR_FIELD(struct hr_qpc, 1949, 1947)
#define HR_QPC_IRRL_PSN			HR_FIELD(struct hr_qpc, 1975, 1952)
#define HR_QPC_ACK_LAST_OP		HR_FIELD(struct hr_qpc, 1978, 1977)
#define HR_QPC_IRRL_PSN_VALID		HR_FIELD(struct hr_qpc, 1979, 1979)
#define HR_QPC_RNR_RETRYING		HR_FIELD(struct hr_qpc, 1980, 1980)

/* The responder */
#define HR_QPC_REMOTE_READ		HR_FIELD(struct hr_qpc,  601,  601)
#define HR_QPC_REMOTE_WRITE		HR_FIELD(struct hr_qpc,  602,  602)
#define HR_QPC_REMOTE_ATOMIC		HR_FIELD(struct hr_qpc,  603,  603)
#define HR_QPC_RQ_INLINE		HR_FIELD(struct hr_qpc,  604,  604)
#define HR_QPC_REMOTE_EXT_ATOMIC	HR_FIELD(struct hr_qpc,  605,  605)
#define HR_QPC_CQE_INLINE		HR_FIELD(struct hr_qpc,  633,  633)
#define HR_QPC_CQE_INLINE_SIZE		HR_FIELD(struct hr_qpc,  634,  634)
#define HR_QPC_MIN_RNR_TIMER		HR_FIELD(struct hr_qpc,  639,  635)
#define HR_QPC_RQ_MSN			HR_FIELD(struct hr_qpc,  759,  736)
#define HR_QPC_NO_CREDITS		HR_FIELD(struct hr_qpc,  832,  832)
#define HR_QPC_RQ_PSN_ERROR		HR_FIELD(struct hr_qpc,  835,  835)
#define HR_QPC_RQ_LAST_OP		HR_FIELD(struct hr_qpc,  838,  836)
#define HR_QPC_RQ_PSN			HR_FIELD(struct hr_qpc,  863,  840) /* expected */
#define HR_QPC_RQ_RNR_TIMER		HR_FIELD(struct hr_qpc,  895,  864)
#define HR_QPC_TRRL_HEAD		HR_FIELD(struct hr_qpc, 1031, 1024)
#define HR_QPC_TRRL_TAIL		HR_FIELD(struct hr_qpc, 1039, 1032)
#define HR_QPC_TRRL			HR_FIELD(struct hr_qpc, 1099, 1040) /* >> 4 */
#define HR_QPC_LOG_DEST_RD_ATOMIC	HR_FIELD(struct hr_qpc, 1102, 1100)
#define HR_QPC_RQ_ACKED_PSN		HR_FIELD(struct hr_qpc, 1207, 1184)

/* Errors, as the device reports them */
#define HR_QPC_SQ_TX_ERROR		HR_FIELD(struct hr_qpc,  440,  440)
#define HR_QPC_SQ_RX_ERROR		HR_FIELD(struct hr_qpc,  441,  441)
#define HR_QPC_RQ_TX_ERROR		HR_FIELD(struct hr_qpc,  442,  442)
#define HR_QPC_RQ_RX_ERROR		HR_FIELD(struct hr_qpc,  443,  443)
#define HR_QPC_CQ_ERROR			HR_FIELD(struct hr_qpc, 1983, 1983)
#define HR_QPC_ERROR_TYPE		HR_FIELD(struct hr_qpc, 2015, 2009)
#define HR_QPC_RQ_CQE_INDEX		HR_FIELD(struct hr_qpc, 2031, 2016)
#define HR_QPC_SQ_FLUSH_INDEX		HR_FIELD(struct hr_qpc, 2047, 2032)

/* A queue pair's congestion state. Its layout is not public. */
struct hr_sccc {
	__le32 w[16];
};

/* A completion queue */
struct hr_cqc {
	__le32 w[16];
};

#define HR_CQC_VALID			HR_FIELD(struct hr_cqc,   1,   0)
#define HR_CQC_ARM_STATE		HR_FIELD(struct hr_cqc,   7,   6)
#define HR_CQC_LOG_DEPTH		HR_FIELD(struct hr_cqc,  12,   8)
#define HR_CQC_ARM_SN			HR_FIELD(struct hr_cqc,  14,  13)
#define HR_CQC_EQN			HR_FIELD(struct hr_cqc,  23,  15)
#define HR_CQC_CQN			HR_FIELD(struct hr_cqc,  55,  32)
#define HR_CQC_CQE_64			HR_FIELD(struct hr_cqc,  60,  59)
#define HR_CQC_STASH			HR_FIELD(struct hr_cqc,  63,  63)
#define HR_CQC_PAGE			HR_FIELD(struct hr_cqc, 115,  64) /* >> 12 */
#define HR_CQC_HOPS			HR_FIELD(struct hr_cqc, 127, 126)
#define HR_CQC_NEXT_PAGE		HR_FIELD(struct hr_cqc, 179, 128) /* >> 12 */
#define HR_CQC_TABLE_SIZE		HR_FIELD(struct hr_cqc, 187, 184)
#define HR_CQC_PAGE_SIZE		HR_FIELD(struct hr_cqc, 191, 188)
#define HR_CQC_HEAD			HR_FIELD(struct hr_cqc, 215, 192)
#define HR_CQC_TAIL			HR_FIELD(struct hr_cqc, 247, 224)
#define HR_CQC_TABLE			HR_FIELD(struct hr_cqc, 316, 256) /* >> 3 */
#define HR_CQC_RECORD_EN		HR_FIELD(struct hr_cqc, 320, 320)
#define HR_CQC_RECORD			HR_FIELD(struct hr_cqc, 383, 321) /* >> 1 */
#define HR_CQC_UNREPORTED		HR_FIELD(struct hr_cqc, 407, 384)
#define HR_CQC_MODERATION_COUNT		HR_FIELD(struct hr_cqc, 431, 416)
#define HR_CQC_MODERATION_PERIOD	HR_FIELD(struct hr_cqc, 447, 432)

/* A shared receive queue: an array of WQEs, and a ring of indices into it */
struct hr_srqc {
	__le32 w[16];
};

#define HR_SRQC_VALID			HR_FIELD(struct hr_srqc,   1,   0)
#define HR_SRQC_WQE_HOPS		HR_FIELD(struct hr_srqc,   3,   2)
#define HR_SRQC_LOG_DEPTH		HR_FIELD(struct hr_srqc,   7,   4)
#define HR_SRQC_SRQN			HR_FIELD(struct hr_srqc,  31,   8)
#define HR_SRQC_LIMIT			HR_FIELD(struct hr_srqc,  47,  32)
#define HR_SRQC_XRCD			HR_FIELD(struct hr_srqc,  87,  64)
#define HR_SRQC_HEAD			HR_FIELD(struct hr_srqc, 111,  96)
#define HR_SRQC_TAIL			HR_FIELD(struct hr_srqc, 127, 112)
#define HR_SRQC_WQE_TABLE		HR_FIELD(struct hr_srqc, 188, 128) /* >> 3 */
#define HR_SRQC_XRC			HR_FIELD(struct hr_srqc, 191, 191)
#define HR_SRQC_PD			HR_FIELD(struct hr_srqc, 215, 192)
#define HR_SRQC_LOG_SGES		HR_FIELD(struct hr_srqc, 219, 216)
#define HR_SRQC_INDEX_TABLE		HR_FIELD(struct hr_srqc, 284, 224) /* >> 3 */
#define HR_SRQC_INDEX_PAGE		HR_FIELD(struct hr_srqc, 339, 288) /* >> 12 */
#define HR_SRQC_INDEX_HOPS		HR_FIELD(struct hr_srqc, 343, 342)
#define HR_SRQC_INDEX_TABLE_SIZE	HR_FIELD(struct hr_srqc, 347, 344)
#define HR_SRQC_INDEX_PAGE_SIZE		HR_FIELD(struct hr_srqc, 351, 348)
#define HR_SRQC_INDEX_NEXT_PAGE		HR_FIELD(struct hr_srqc, 403, 352) /* >> 12 */
#define HR_SRQC_XRC_CQN			HR_FIELD(struct hr_srqc, 439, 416)
#define HR_SRQC_WQE_TABLE_SIZE		HR_FIELD(struct hr_srqc, 443, 440)
#define HR_SRQC_WQE_PAGE_SIZE		HR_FIELD(struct hr_srqc, 447, 444)
#define HR_SRQC_RECORD_EN		HR_FIELD(struct hr_srqc, 448, 448)
#define HR_SRQC_RECORD			HR_FIELD(struct hr_srqc, 511, 449) /* >> 1 */

/* A memory region. Its number is its key without the low byte. */
struct hr_mpt {
	__le32 w[16];
};

#define HR_KEY_INDEX_SHIFT	8

enum hr_mpt_state {
	HR_MR_INVALID		= 0,
	HR_MR_VALID		= 1,
	HR_MR_FREE		= 2,	/* waiting for a REG_MR */
};

#define HR_MPT_STATE			HR_FIELD(struct hr_mpt,   1,   0)
#define HR_MPT_HOPS			HR_FIELD(struct hr_mpt,   3,   2)
#define HR_MPT_TABLE_SIZE		HR_FIELD(struct hr_mpt,   7,   4)
#define HR_MPT_PD			HR_FIELD(struct hr_mpt,  31,   8)
#define HR_MPT_REMOTE_ACCESS		HR_FIELD(struct hr_mpt,  32,  32)
#define HR_MPT_REMOTE_INVALIDATE	HR_FIELD(struct hr_mpt,  33,  33)
#define HR_MPT_LOCAL_INVALIDATE		HR_FIELD(struct hr_mpt,  34,  34)
#define HR_MPT_REMOTE_ATOMIC		HR_FIELD(struct hr_mpt,  36,  36)
#define HR_MPT_REMOTE_READ		HR_FIELD(struct hr_mpt,  37,  37)
#define HR_MPT_REMOTE_WRITE		HR_FIELD(struct hr_mpt,  38,  38)
#define HR_MPT_LOCAL_WRITE		HR_FIELD(struct hr_mpt,  39,  39)
#define HR_MPT_FAST_REG			HR_FIELD(struct hr_mpt,  64,  64)
#define HR_MPT_PHYSICAL			HR_FIELD(struct hr_mpt,  65,  65)
#define HR_MPT_BOUND_TO_PD		HR_FIELD(struct hr_mpt,  69,  69)
#define HR_MPT_PAGES_VALID		HR_FIELD(struct hr_mpt,  71,  71) /* PAGE0 and PAGE1 */
#define HR_MPT_LEN			HR_FIELD(struct hr_mpt, 191, 128)
#define HR_MPT_KEY			HR_FIELD(struct hr_mpt, 223, 192)
#define HR_MPT_VA			HR_FIELD(struct hr_mpt, 287, 224)
#define HR_MPT_NPAGES			HR_FIELD(struct hr_mpt, 319, 288)
#define HR_MPT_TABLE			HR_FIELD(struct hr_mpt, 380, 320) /* >> 3 */
#define HR_MPT_PAGE0			HR_FIELD(struct hr_mpt, 441, 384) /* >> 6 */
#define HR_MPT_PAGE1			HR_FIELD(struct hr_mpt, 505, 448) /* >> 6 */
#define HR_MPT_PAGE_SIZE		HR_FIELD(struct hr_mpt, 511, 508)

/* clang-format on */

#endif /* HR_HW_CTX_H */
