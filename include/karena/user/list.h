/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Doubly linked lists, for <karena/user/basics.h>. */
#ifndef _KARENA_USER_LIST_H
#define _KARENA_USER_LIST_H

struct list_head {
	struct list_head *next, *prev;
};

#define LIST_HEAD_INIT(name)	{ &(name), &(name) }
#define LIST_HEAD(name)		struct list_head name = LIST_HEAD_INIT(name)
#define list_entry(node, type, member)		container_of(node, type, member)
#define list_first_entry(head, type, member)	list_entry((head)->next, type, member)
#define list_last_entry(head, type, member)	list_entry((head)->prev, type, member)

#define list_next_entry(pos, member)	list_entry((pos)->member.next, __typeof__(*(pos)), member)
#define list_prev_entry(pos, member)	list_entry((pos)->member.prev, __typeof__(*(pos)), member)

#define list_first_entry_or_null(head, type, member) \
	(list_empty(head) ? NULL : list_first_entry(head, type, member))

/* These never make an entry of the head, which a sanitizer would object to. */
#define __ka_list_walk(pos, head, member, way, step)					\
	for (struct list_head *__at = (head)->way, *__after;				\
	     __at != (head) && ((pos) = list_entry(__at, __typeof__(*(pos)), member),	\
				__after = __at->way);					\
	     __at = (step))

#define list_for_each(pos, head)	for (pos = (head)->next; pos != (head); pos = pos->next)
#define list_for_each_entry(pos, head, member) \
	__ka_list_walk(pos, head, member, next, __at->next)
#define list_for_each_entry_reverse(pos, head, member) \
	__ka_list_walk(pos, head, member, prev, __at->prev)
#define list_for_each_entry_safe(pos, following, head, member) \
	__ka_list_walk(pos, head, member, next, ((following) = NULL, (void)(following), __after))

static inline void INIT_LIST_HEAD(struct list_head *head)
{
	*head = (struct list_head){ head, head };
}

static inline bool list_empty(const struct list_head *head)
{
	return head->next == head;
}

static inline void list_add(struct list_head *node, struct list_head *after)
{
	*node = (struct list_head){ after->next, after };
	node->next->prev = node;
	after->next = node;
}

static inline void list_add_tail(struct list_head *node, struct list_head *head)
{
	list_add(node, head->prev);
}

static inline void list_del(struct list_head *node)
{
	node->prev->next = node->next;
	node->next->prev = node->prev;
}

static inline void list_del_init(struct list_head *node)
{
	list_del(node);
	INIT_LIST_HEAD(node);
}

static inline void list_move(struct list_head *node, struct list_head *after)
{
	list_del(node);
	list_add(node, after);
}

static inline void list_move_tail(struct list_head *node, struct list_head *head)
{
	list_del(node);
	list_add_tail(node, head);
}

#endif
