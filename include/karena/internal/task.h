/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * State that belongs to the calling task for the length of one call. An outer function pushes
 * a frame, and an inner one finds it, even if a user's hook lies between them and cannot pass
 * it on. None of this is exported.
 */
#ifndef _KARENA_INTERNAL_TASK_H
#define _KARENA_INTERNAL_TASK_H

#include <karena/types.h>

enum ka_task_stack { KA_COPIER_STACK, KA_CALLER_STACK, KA_TRAP_STACK, KA_TASK_STACKS };

struct ka_task_frame {
	struct ka_task_frame *next;
	const void *key;	/* in the kernel: which task, context and stack it is on */
};

#pragma GCC visibility push(hidden)
void ka_task_push(enum ka_task_stack stack, struct ka_task_frame *frame);
/* @frame need not be the newest, or be there at all. */
void ka_task_pop(enum ka_task_stack stack, struct ka_task_frame *frame);
struct ka_task_frame *ka_task_top(enum ka_task_stack stack);

struct ka_caller {
	struct ka_task_frame frame;
	unsigned long address;
};

extern long ka_callers_wanted;
struct ka_caller *ka_caller_push(struct ka_caller *caller, unsigned long address);
#pragma GCC visibility pop

static __always_inline void ka_caller_pop(struct ka_caller *const *pushed)
{
	if (ka_unlikely(*pushed))
		ka_task_pop(KA_CALLER_STACK, &(*pushed)->frame);
}

/*
 * The first declaration in each exported function of the arena or a container that may allocate,
 * with _RET_IP_. Until the scope ends, tracking attributes this task's allocations to @address.
 * If such calls nest, the outermost counts. See mm/base/caller.c. Without the __aligned(), gcc
 * would spend instructions on aligning the stack.
 */
#define ka_attribute_to(address)						\
	struct ka_caller __ka_caller __aligned(sizeof(long)) __ka_uninitialized; \
	struct ka_caller *const __ka_pushed __ka_cleanup(ka_caller_pop) =	\
		ka_unlikely(READ_ONCE(ka_callers_wanted)) ?			\
		ka_caller_push(&__ka_caller, address) : NULL

#endif
