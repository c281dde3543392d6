// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Each thread's stack of frames. */
#include "../internal.h"

#include <karena/internal/task.h>

static __thread struct ka_task_frame *top __ka_initial_exec;

void ka_task_push(struct ka_task_frame *frame)
{
	frame->next = top;
	top = frame;
}

void ka_task_pop(struct ka_task_frame *frame)
{
	top = frame->next;
}

struct ka_task_frame *ka_task_top(void)
{
	return top;
}
