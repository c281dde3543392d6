// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Whom tracking attributes an object to.
 *
 * Each public call of a heap passes its return address down in its request. If that call was
 * made by the arena or a container, the address is karena's own. So their exported functions put
 * their return address on the task's stack of callers, with ka_attribute_to(). That address then
 * also counts for whatever a copy hook allocates. The kernel's allocation profiling passes its
 * tags down through the task in the same way.
 */
#include "debug.h"

unsigned int ka_nr_tracked_heaps;	/* changes under ka_heaps_mutex */

/* Returns @caller; or NULL, and pushes nothing, if this call is inside another. */
struct ka_caller *ka_caller_push(struct ka_caller *caller, unsigned long address)
{
	if (ka_task_top(KA_CALLER_STACK))
		return NULL;
	caller->address = address;
	ka_task_push(KA_CALLER_STACK, &caller->frame);
	return caller;
}

unsigned long ka_caller_of(const struct ka_request *req)
{
	const struct ka_task_frame *top = ka_task_top(KA_CALLER_STACK);

	return top ? container_of(top, struct ka_caller, frame)->address : req->caller;
}
