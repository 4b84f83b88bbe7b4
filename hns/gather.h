/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HR_GATHER_H
#define HR_GATHER_H

#include "wq.h"

int hr_inline_len(struct hr_sq *sq, const struct ib_send_wr *wr);
void hr_gather(const struct ib_send_wr *wr, u8 *dst, size_t size);
u64 hr_gather_short(const struct ib_send_wr *wr);
u32 hr_gather_ext(struct hr_sq *sq, const struct ib_send_wr *wr);

#endif /* HR_GATHER_H */
