/* SPDX-License-Identifier: GPL-2.0 */
/* The vfio-user server, for one client. */
#ifndef MODEL_VFIO_H
#define MODEL_VFIO_H

#include "model.h"

#define VFIO_FDS_MAX 16
#define VFIO_DATA_MAX 4096
#define VFIO_BODY_MAX (16 + VFIO_DATA_MAX)

/* Serve @fd; when its client leaves, the loop ends. */
void vfio_attach(int fd);

/* Act on the posted writes that have already arrived. */
void vfio_drain(void);

/* Whether the client was dropped for breaking the protocol. */
bool vfio_failed(void);

/* A message without its header. A request that keeps an fd sets it to -1. */
struct vfio_request {
	u16 command;
	const u8 *body;
	size_t len;
	int *fds;
	size_t fd_count;
	u8 *reply; /* VFIO_BODY_MAX bytes */
	size_t reply_len;
};

/* Returns 0 or a negative errno. */
int vfio_execute(struct vfio_request *req);

#endif
