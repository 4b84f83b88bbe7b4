/* SPDX-License-Identifier: GPL-2.0 */
/* The control socket: a line in; lines out, the last "ok" or "error: why". */
#ifndef CONTROL_H
#define CONTROL_H

void control_attach(int fd);

#endif
