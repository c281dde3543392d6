// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Copying elements through their hooks, for clone, union and append.
 *
 * A caller runs ka_copier_begin(), ka_copy() for each element, and ka_copier_end(). After a
 * failure it calls ka_copier_undo(), and destroys the finished copies, before the end.
 *
 * A copy hook gets a zeroed element. If that is or holds a container, the container has no heap
 * or arena yet, and the hook has none to give it. So the copier is pushed on a per-task stack,
 * where the clone of the inner container finds it and picks an allocator.
 */
#include "internal.h"

static size_t len_of(struct ka_ref ref)
{
	return ref.type->kind == KA_CHUNKED ? ka_chunked_len(ref) : ka_entries_len(ref);
}

/* The copier whose hook this call comes from, if there is one. */
static struct ka_copier *current_copier(void)
{
	struct ka_task_frame *top = ka_task_top(KA_COPIER_STACK);

	return top ? container_of(top, struct ka_copier, frame) : NULL;
}

/* A chunked array's elements never move, so it has no address to compare. */
static const void *data_of(struct ka_ref ref)
{
	return ref.type->kind == KA_CHUNKED ? NULL : ka_array_data(ref);
}

/* @to must be idle. */
void ka_copier_begin(struct ka_copier *copier, struct ka_ref to, struct ka_ref from)
{
	ka_enter(to, KA_FROZEN);
	copier->to = to;
	copier->from = from;
	copier->unfinished = NULL;
	if (!ka_copies(to.type))
		return;
	copier->outer = current_copier();
	copier->from_data = data_of(from);
	copier->from_changes = ka_state(from)->changes;
	copier->from_len = len_of(from);
	ka_task_push(KA_COPIER_STACK, &copier->frame);
}

/*
 * After a failure: destroy the unfinished element, and let destroy hooks remove from @to. So
 * @to must be consistent, and hold none of the copies.
 */
void ka_copier_undo(struct ka_copier *copier)
{
	const struct ka_type *type = copier->to.type;

	ka_leave(copier->to, KA_DESTROYING);
	if (copier->unfinished && copier->has_value)
		ka_destroy(type, copier->unfinished);
	else if (copier->unfinished && type->key.destroy)
		type->key.destroy(copier->unfinished);
}

void ka_copier_end(struct ka_copier *copier)
{
	if (ka_copies(copier->to.type))
		ka_task_pop(KA_COPIER_STACK, &copier->frame);
	ka_leave(copier->to, KA_IDLE);
}

/* A part with no hook has been copied as bytes already. */
static int copy_part(const struct ka_part *part, void *to, const void *from, gfp_t gfp)
{
	if (!part->copy)
		return 0;
	return part->copy(memset(to + part->at, 0, part->size), from + part->at, gfp);
}

/* The source cannot be frozen, since other readers may share it. So look for a change. */
static bool source_is_unchanged(const struct ka_copier *copier)
{
	const struct ka_ref from = copier->from;

	return ka_loop_check(from, ka_state(from)->changes == copier->from_changes &&
				   len_of(from) == copier->from_len &&
				   data_of(from) == copier->from_data);
}

/*
 * Copy the key and then the value. Each hook may have changed the source, and so moved @from. A
 * failure records how much of @to must be destroyed.
 */
static noinline int copy_with_hooks(struct ka_copier *copier, void *to, const void *from, gfp_t gfp)
{
	const struct ka_type *type = copier->to.type;
	int err = copy_part(&type->key, to, from, gfp);

	if (err)
		return err;
	err = source_is_unchanged(copier) ? copy_part(&type->value, to, from, gfp) : -EBUSY;
	if (!err && source_is_unchanged(copier))
		return 0;
	copier->unfinished = to;
	copier->has_value = !err;
	return err ?: -EBUSY;
}

/* After a failure, ka_copier_undo() destroys what there is in @to. */
int ka_copy(struct ka_copier *copier, void *to, const void *from, gfp_t gfp)
{
	const struct ka_type *type = copier->to.type;

	if (type->elem_size == sizeof(u64))
		memcpy(to, from, sizeof(u64));
	else
		memcpy(to, from, type->elem_size);
	return ka_copies(type) ? copy_with_hooks(copier, to, from, gfp) : 0;
}

static bool has_same_allocator(struct ka_ref a, struct ka_ref b)
{
	const struct ka_arena_owner *x = ka_allocator(a), *y = ka_allocator(b);

	if (a.type->elems.backing != b.type->elems.backing)
		return false;
	return a.type->elems.backing == KA_BACKING_ARENA ? x->arena == y->arena : x == y;
}

/*
 * The allocator for a copy of @from. If @from shares that of an enclosing container, the copy
 * shares that of the enclosing copy. Otherwise it uses the same one as @from.
 */
static void *allocator_for_copy(struct ka_ref from, const struct ka_copier *copier)
{
	for (; copier; copier = copier->outer)
		if (has_same_allocator(from, copier->from) &&
		    copier->to.type->elems.backing == from.type->elems.backing)
			return ka_allocator(copier->to);
	return ka_allocator(from);
}

/* If @to has no heap or arena yet, and a copy hook is cloning into it, give it one. */
static void inherit_allocator(struct ka_ref to, struct ka_ref from)
{
	const bool in_arena = to.type->elems.backing == KA_BACKING_ARENA;
	struct ka_arena_owner *owner = in_arena ? ka_allocator(to) : NULL;
	struct ka_heap **heap = to.type->own_heap ? to.c + to.type->raw_size : NULL;
	const struct ka_copier *copier;

	if (!(heap && !*heap) && !(owner && !owner->arena))
		return;
	copier = current_copier();
	if (copier && heap)
		*heap = allocator_for_copy(from, copier);
	else if (copier)
		*owner = *(struct ka_arena_owner *)allocator_for_copy(from, copier);
}

int __ka_clone(struct ka_ref to, struct ka_ref from, size_t len, void (*release)(void *c),
	       int (*fill)(struct ka_ref to, struct ka_ref from, gfp_t gfp), gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);
	int err;

	if (!ka_check_busy(to, KA_IDLE) || !ka_check_busy(from, KA_FROZEN) || len)
		return -EBUSY;
	if (to.c == from.c)
		return 0;
	inherit_allocator(to, from);
	err = fill(to, from, gfp);
	if (err && release)
		release(to.c);
	return err;
}
EXPORT_SYMBOL_KARENA(__ka_clone);
