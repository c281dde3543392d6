/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Where a container keeps its elements. Each of these is an argument for a
 * KA_DEFINE_*_IN() line, and changes none of the container's calls.
 */
#ifndef _KARENA_STORAGE_H
#define _KARENA_STORAGE_H

#include <karena/arena.h>

/* The most elements that any container holds, so that an index fits in an int. */
#define KA_MAX_LEN	((size_t)0x7fffffff)

/* In @heap, an expression that is evaluated whenever memory is taken or given back. */
#define KA_HEAP(heap)		(KA_NAMED_, KA_NO_ROOM_, 0, heap)

#define KA_DEFAULT_HEAP		KA_HEAP(ka_default_heap)

/* In the heap given to name_init(container, heap); until then, in the default heap. */
#define KA_OWN_HEAP		(KA_CARRIED_, KA_NO_ROOM_, 0, NULL)

/* In the arena given to name_init(container, arena). */
#define KA_ARENA		(KA_ARENA_, KA_NO_ROOM_, 0, NULL)

/* Up to @n inside the container, and -ENOSPC beyond. It never allocates. */
#define KA_FIXED(n)		(KA_FIXED_, KA_ROOM_, n, NULL)

/* Up to @n inside the container. With more, all of them are in @storage. */
#define KA_INLINE_THEN(n, storage)	(__ka_kind storage, KA_ROOM_, n, __ka_heap storage)

#define KA_INLINE(n)		KA_INLINE_THEN(n, KA_DEFAULT_HEAP)

enum ka_backing { KA_BACKING_HEAP, KA_BACKING_ARENA, KA_BACKING_NONE };

/* A storage is (kind, with or without room inside, elements of room, heap). */
#define __ka_kind(kind, room, n, heap)		kind
#define __ka_room(kind, room, n, heap)		room
#define __ka_count(kind, room, n, heap)		(n)
#define __ka_heap(kind, room, n, heap)		(heap)

#define __KA_BY_KIND(what, storage)		__ka_expand(what, __ka_kind storage)
#define __KA_BY_ROOM(what, storage)		__ka_expand(what, __ka_room storage)

#define __KA_SUPPLY(storage)			__KA_BY_KIND(__KA_SUPPLY_, storage)
#define __KA_SUPPLY_KA_NAMED_			KA_BACKING_HEAP
#define __KA_SUPPLY_KA_CARRIED_			KA_BACKING_HEAP
#define __KA_SUPPLY_KA_ARENA_			KA_BACKING_ARENA
#define __KA_SUPPLY_KA_FIXED_			KA_BACKING_NONE

/* The member, if any, by which a container finds its heap or arena. */
#define __KA_CARRIER(storage)			__KA_BY_KIND(__KA_CARRIER_, storage)
#define __KA_CARRIER_KA_NAMED_
#define __KA_CARRIER_KA_CARRIED_		struct ka_heap *heap;
#define __KA_CARRIER_KA_ARENA_		struct ka_arena_owner owner;
#define __KA_CARRIER_KA_FIXED_

/* The heap or owner of container @c. */
#define __KA_ALLOCATOR(storage, c)		__KA_BY_KIND(__KA_ALLOCATOR_, storage)(c, __ka_heap storage)
#define __KA_ALLOCATOR_KA_NAMED_(c, named)	((struct ka_heap *){ named })
#define __KA_ALLOCATOR_KA_CARRIED_(c, named)	((c)->heap ?: ka_default_heap)
#define __KA_ALLOCATOR_KA_ARENA_(c, named)	(&(c)->owner)
#define __KA_ALLOCATOR_KA_FIXED_(c, named)	NULL

#define __KA_CARRIES_HEAP(storage)		__KA_BY_KIND(__KA_CARRIES_, storage)
#define __KA_CARRIES_KA_NAMED_			false
#define __KA_CARRIES_KA_CARRIED_		true
#define __KA_CARRIES_KA_ARENA_			false
#define __KA_CARRIES_KA_FIXED_			false

#define __KA_INIT(storage, name)		__KA_BY_KIND(__KA_INIT_, storage)(name)
#define __KA_INIT_KA_NAMED_(name)
#define __KA_INIT_KA_FIXED_(name)
#define __KA_INIT_KA_CARRIED_(name)						\
	__KA_COLD(void, name##_init, (struct name *c, struct ka_heap *heap),	\
		  (memset(&c->raw, 0, sizeof(c->raw)), (void)(c->heap = heap)))
#define __KA_INIT_KA_ARENA_(name)						\
	__KA_COLD(void, name##_init, (struct name *c, struct ka_arena *arena),	\
		  (memset(&c->raw, 0, sizeof(c->raw)), (void)(c->owner = ka_arena_owner(arena))))

/* A member with room for @n of @type, if the storage has room; and its offset. */
#define __KA_ROOM(storage, type, member, n)	__KA_BY_ROOM(__KA_ROOM_, storage)(type, member, n)
#define __KA_ROOM_KA_ROOM_(type, member, n)	__typeof__(type) member[n];
#define __KA_ROOM_KA_NO_ROOM_(type, member, n)

#define __KA_ROOM_AT(storage, name, member)	__KA_BY_ROOM(__KA_ROOM_AT_, storage)(name, member)
#define __KA_ROOM_AT_KA_ROOM_(name, member)	offsetof(struct name, member)
#define __KA_ROOM_AT_KA_NO_ROOM_(name, member)	0

#endif
