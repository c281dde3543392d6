// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Whom tracking and the tracepoints attribute a request to.
 *
 * Each public call of a heap passes its return address down in its request. If that call was
 * made by the arena or a container, the address is karena's own. So their exported functions put
 * their return address on the task's stack of callers, with ka_attribute_to(). That address then
 * also counts for whatever a copy hook allocates. The kernel's allocation profiling passes its
 * tags down through the task in the same way.
 */
#include "base.h"

/* The tracked heaps and the enabled tracepoints. While there are none, nothing is pushed. */
long ka_callers_wanted;

void ka_want_callers(long change)
{
	long was;

	do {
		was = READ_ONCE(ka_callers_wanted);
	} while (cmpxchg(&ka_callers_wanted, was, was + change) != was);
}

/* Returns @caller; or NULL, and pushes nothing, if this call is inside another. */
struct ka_caller *ka_caller_push(struct ka_caller *caller, unsigned long address)
{
	if (ka_task_top(KA_CALLER_STACK))
		return NULL;
	caller->address = address;
	ka_task_push(KA_CALLER_STACK, &caller->frame);
	return caller;
}

/* Whom to name for a call of the heap that returns to @address. */
unsigned long ka_caller_of(unsigned long address)
{
	const struct ka_task_frame *top = NULL;

	if (READ_ONCE(ka_callers_wanted))
		top = ka_task_top(KA_CALLER_STACK);
	return top ? container_of(top, struct ka_caller, frame)->address : address;
}
