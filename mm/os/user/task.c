// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The stacks of frames that <karena/internal/task.h> describes, in thread-local storage. */
#include "../platform.h"

static __thread struct ka_task_frame *tops[KA_TASK_STACKS] __ka_initial_exec;

void ka_task_push(enum ka_task_stack stack, struct ka_task_frame *frame)
{
	frame->next = tops[stack];
	tops[stack] = frame;
}

void ka_task_pop(enum ka_task_stack stack, struct ka_task_frame *frame)
{
	struct ka_task_frame **link = &tops[stack];

	while (*link && *link != frame)
		link = &(*link)->next;
	if (*link)
		*link = frame->next;
}

struct ka_task_frame *ka_task_top(enum ka_task_stack stack)
{
	return tops[stack];
}
