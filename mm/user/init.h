/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The top layer in userspace: the places where the C library calls karena, at load and fork(). */
#ifndef KA_USER_INIT_H
#define KA_USER_INIT_H

#include "../core/user/thread.h"
#include "../report/report.h"

#pragma GCC visibility push(hidden)
extern bool ka_started;

void ka_start(void);
void ka_fork_init(void);
#pragma GCC visibility pop

#endif
