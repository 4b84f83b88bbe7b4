/* SPDX-License-Identifier: GPL-2.0 */
/* An event with no fields: the least that any event can cost. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM verbs_bench

#if !defined(BENCH_EMPTY_H) || defined(TRACE_HEADER_MULTI_READ)
#define BENCH_EMPTY_H

#include <linux/tracepoint.h>

/* clang-format off */
TRACE_EVENT(bench_empty,
	TP_PROTO(int unused),
	TP_ARGS(unused),
	TP_STRUCT__entry(),
	TP_fast_assign(),
	TP_printk("%s", "")
);
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE empty
#include <trace/define_trace.h>
