/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A stack of frames for each task, by which a call finds its caller's context through a
 * hook that cannot pass it on. Not exported.
 */
#ifndef _KARENA_INTERNAL_TASK_H
#define _KARENA_INTERNAL_TASK_H

#include <karena/types.h>

struct ka_task_frame {
	struct ka_task_frame *next;
	const void *task;
};

#pragma GCC visibility push(hidden)
void ka_task_push(struct ka_task_frame *frame);
void ka_task_pop(struct ka_task_frame *frame);
struct ka_task_frame *ka_task_top(void);
#pragma GCC visibility pop

#endif
